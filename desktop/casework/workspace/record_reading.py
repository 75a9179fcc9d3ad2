"""Read more about one record than the index holds: its alerts, what it encodes, and the mail that it is."""

from collections import defaultdict

import msgspec
from msgspec import Struct

from casework.integrations.decode.encoded_text import readable_layers
from casework.records.detection import LEVELS, MatchedRecords, RuleLevel
from casework.records.incidents import IncidentStep, MatchedRule, read_incident_lines
from casework.store import dismissals
from casework.system import workers
from casework.system.text import decode
from casework.system.threads import in_thread
from casework.workspace.open_case import OpenCase

_LONGEST_ORIGINAL = 200_000


class RecordAlert(Struct, frozen=True):
    """A rule that matched a record in the last triage."""

    rule: MatchedRule
    # The id of the incident that it is a step of, and the reason why it is marked as harmless. Either may be empty.
    incident: str
    harmless: str


class MailReading(Struct, frozen=True):
    """A mail as plain text. Links and attachments include those of attached messages."""

    headers: str
    body: str
    # Whether each is an alarm, and its text.
    warnings: tuple[tuple[bool, str], ...]
    # Where each link leads, and the text that it is shown with.
    links: tuple[tuple[str, str], ...]
    # The name, the size, the type and the SHA-256 of each.
    attachments: tuple[tuple[str, int | None, str, str], ...]


class _Match(Struct, MatchedRecords, frozen=True, gc=False):
    rule_id: str
    title: str
    level: RuleLevel
    author: str
    ref: str
    refs: tuple[str, ...] = ()
    link: str = ""


class RecordAlertIndex:
    """Finds the alerts of one case's records."""

    def __init__(self, case: OpenCase) -> None:
        self._store = case.store
        # The hashes of the last triage's outputs, the rules by ref, and the incidents by ref and rule.
        self._index: tuple[object, dict[str, list[MatchedRule]], dict[tuple[str, str], str]] = (None, {}, {})

    async def of(self, ref: str, program: str | None) -> list[RecordAlert]:
        """Return a record's alerts, the most serious first. Raises `StoreError` if triage's output was altered."""
        return await in_thread(self._of, ref, program)

    def _of(self, ref: str, program: str | None) -> list[RecordAlert]:
        rules, incidents = self._current()
        if ref not in rules:
            return []
        marks, alerts = dismissals.in_force(self._store), []
        for rule in sorted(dict.fromkeys(rules[ref]), key=lambda each: -LEVELS.index(each.level)):
            mark = marks.covering(rule.rule_id, [ref], program)
            alerts.append(RecordAlert(rule, incidents.get((ref, rule.rule_id), ""), mark.reason if mark else ""))
        return alerts

    def _current(self) -> tuple[dict[str, list[MatchedRule]], dict[tuple[str, str], str]]:
        store = self._store
        triage = store.calls.last("tool = 'detect__incidents' AND status = 'ok'")
        if not (triage and triage.origin and (run := store.calls.get(triage.origin)).sha256):
            return {}, {}
        if self._index[0] != (key := (run.sha256, triage.sha256)):
            rules, known = defaultdict[str, list[MatchedRule]](list), dict[str, MatchedRule]()
            decoder, rest = msgspec.json.Decoder(_Match), b""
            for block in store.output(run).checked(run.sha256, run.id):
                lines, _, rest = (rest + block).rpartition(b"\n")
                for match in decoder.decode_lines(lines):
                    rule = MatchedRule(match.rule_id, match.title, match.level, match.author, match.link)
                    for ref in match.records:
                        rules[ref].append(known.setdefault(match.rule_id, rule))
            told = read_incident_lines(b"".join(store.output(triage).checked(triage.sha256, triage.id)).splitlines())
            incidents = {
                (ref, rule_id): step.incident
                for step in told
                if isinstance(step, IncidentStep)
                for rule_id in (step.rule_id, *(other.rule_id for other in step.other_rules))
                for ref in step.refs
            }
            self._index = key, dict(rules), incidents
        return self._index[1:]


async def decoded_layers(text: str) -> list[tuple[str, str]]:
    """Return the steps and the result of each layer of encoding in a text. Nothing is run. Raises `ToolError`."""
    return await in_thread(readable_layers, text)


def original_text(content: bytes) -> tuple[str, bool]:
    """Return the start of an original record as text, and whether that is all of it."""
    return decode(content[:_LONGEST_ORIGINAL]).rstrip("\r\n"), len(content) <= _LONGEST_ORIGINAL


async def read_mail(content: bytes) -> MailReading:
    """Parse a mail in a worker. Nothing is fetched or opened. Raises `FileError` if it cannot be read."""
    return await workers.compute(_read_mail, content)


def _read_mail(content: bytes) -> MailReading:
    from casework.documents.mail.analysis import examine_file
    from casework.documents.mail.message import decoded
    from casework.documents.mail.signals import signals

    messages = examine_file(content)
    bodies = [messages[0].body]
    bodies += [f"Attached message: {decoded(each.mail.first('subject'))}\n\n{each.body}" for each in messages[1:]]
    warnings = [(signal.weight == "alarm", signal.text) for each in messages for signal in signals(each)]
    files = [attachment for each in messages for attachment in each.attachments]
    return MailReading(
        "\n".join(f"{name}: {decoded(value)}" for name, value in messages[0].mail.headers),
        "\n\n".join(bodies),
        tuple(sorted(warnings, key=lambda each: not each[0])),
        tuple(dict.fromkeys((link.target, link.text) for each in messages for link in each.links)),
        tuple(
            (f.label, None if f.part.data is None else len(f.part.data), f.type or "", f.sha256 or "") for f in files
        ),
    )
