"""Sum up an incident from its steps: the way in, the hosts and accounts, and the data that was gathered and sent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import chain

from msgspec import Struct
from msgspec.structs import asdict, replace

from casework.analysis.identities import account_of
from casework.detection.incidents.hosts import is_outside_address
from casework.records.detection import LEVELS, is_serious
from casework.records.incidents import ContextKind, ContextRecord, IncidentStep
from casework.system.home import resource_table
from casework.workflows.triage.sentences import wording
from casework.workflows.triage.templates import Values, filled

_MOST_PLACES, _MOST_LINES = 8, 3
_CALLING_OUT = {"command-and-control", "exfiltration"}
_LASTING = ("autostart", "account_present", "access_granted")


class OutlinePart(StrEnum):
    """The questions that an outline answers, in order. Each has its wording in `resources/triage/wording.toml`."""

    ENTRY = "entry"
    SPREAD = "spread"
    LASTING = "lasting"
    GATHERED = "gathered"
    SENT = "sent"


class OutlineLine(Struct, frozen=True):
    """One statement of an outline. One with no step says that something was not seen, or that there is more."""

    part: OutlinePart
    template: str
    values: Values = {}
    step: IncidentStep | None = None
    # The record that shows it, if that is not the step's own.
    record: ContextRecord | None = None

    @property
    def label(self) -> str:
        return str(wording("outline")[self.part]["label"])

    @property
    def time(self) -> str | None:
        return self.record.time if self.record else self.step.start if self.step else None

    def text(self, *, markdown: bool = False) -> str:
        return filled(self.template, self.values, markdown=markdown)


def outline(steps: Iterable[IncidentStep]) -> list[OutlineLine]:
    """Return the outline of an incident. Only downloads, and steps of the level medium and above, are used."""
    steps = list(steps)
    serious = without_relays([step for step in steps if is_serious(step.level)])
    lasting = sorted((step for step in serious if step.action in _LASTING), key=lambda step: -LEVELS.index(step.level))
    found = {
        OutlinePart.ENTRY: chain(_entries(serious), _downloads(steps)),
        OutlinePart.SPREAD: _places(serious),
        OutlinePart.LASTING: (_line(OutlinePart.LASTING, step) for step in lasting),
        OutlinePart.GATHERED: (_line(OutlinePart.GATHERED, step) for step in serious if "collection" in step.tactics),
        OutlinePart.SENT: _transfers(serious),
    }
    lines: list[OutlineLine] = []
    for part, every in found.items():
        words, most = wording("outline")[part], _MOST_PLACES if part is OutlinePart.SPREAD else _MOST_LINES
        distinct: dict[str, OutlineLine] = {}
        for line in every:
            distinct.setdefault(line.text(), line)
        lines += list(distinct.values())[:most]
        named = (line.values[name] for line in distinct.values() for name in ("host", "origin"))
        hosts = {each for each in named if each and not _outside(each)}
        if len(distinct) > most:
            lines.append(OutlineLine(part, wording("outline")["more"]))
        elif not distinct and "unseen" in words:
            lines.append(OutlineLine(part, words["unseen"]))
        elif len(hosts) == 1 and "one_host" in words:
            lines.append(OutlineLine(part, words["one_host"]))
    return lines


def _line(part: OutlinePart, step: IncidentStep, record: ContextRecord | None = None, say: str = "say") -> OutlineLine:
    values = asdict(step) | {"origin": step.origin or _outside(step.source_ip), "user": account_used(step)}
    values |= {name: value for name, value in asdict(record).items() if value} if record else {}
    return OutlineLine(part, wording("outline")[part][say], values, step, record)


def without_relays(steps: Sequence[IncidentStep]) -> list[IncidentStep]:
    """Return the steps without those of a proxy that only passes on the requests of other steps."""
    proxies = {step.dest_ip for step in steps if step.action == "http_request" and _CALLING_OUT & set(step.tactics)}
    return [step for step in steps if step.process or not step.source_ip or step.source_ip not in proxies]


def _downloads(steps: Sequence[IncidentStep]) -> Iterator[OutlineLine]:
    for step in steps:
        record = next((each for each in step.context if each.kind is ContextKind.DOWNLOADED), None)
        if record or step.action == "download":
            yield _line(OutlinePart.ENTRY, step, record, "download")


def _entries(steps: Sequence[IncidentStep]) -> Iterator[OutlineLine]:
    for step in steps:
        if logon := next((each for each in step.context if _outside(each.origin)), None):
            yield _line(OutlinePart.ENTRY, step, logon, "logon")
        got_in = _is_from_outside(step) and step.outcome == "success" and "reconnaissance" not in step.tactics
        if got_in or ("initial-access" in step.tactics and step.action != "download" and not _is_failed_login(step)):
            yield _line(OutlinePart.ENTRY, step)


def _places(steps: Sequence[IncidentStep]) -> Iterator[OutlineLine]:
    """Yield the first step of each account on each host. A host that was only attacked is left out."""
    first: dict[tuple[str | None, str], IncidentStep] = {}
    # An account that was only found on a host is not shown to have been used.
    for step in (replace(each, user=None) if each.action in _LASTING else each for each in steps):
        if not is_only_an_attempt(step) and step.action != "mail" and (step.host or account_used(step)):
            first.setdefault((step.host, account_of(account_used(step) or "").name), step)
    with_accounts = {host for host, account in first if account}
    for (host, account), step in first.items():
        if account or host not in with_accounts:
            logon = next((each for each in step.context if each.kind.is_logon), None)
            yield _line(OutlinePart.SPREAD, step, logon, "say" if host else "account")


def _transfers(steps: Sequence[IncidentStep]) -> Iterator[OutlineLine]:
    sending = (step for step in steps if "exfiltration" in step.tactics)
    # What went to an outside address matters more than a copy between two hosts, which a command may also be.
    for step in sorted(sending, key=lambda each: each.process is not None or each.action == "command"):
        yield _line(OutlinePart.SENT, step)
        files = (each for each in step.context if each.kind is ContextKind.FILE)
        yield from (_line(OutlinePart.SENT, step, each, "file") for each in files)


def is_only_an_attempt(step: IncidentStep) -> bool:
    """Return whether a step shows that its host was attacked, and not that anything ran or logged in there."""
    return _is_failed_login(step) or (_is_from_outside(step) and not (step.user or step.process))


def account_used(step: IncidentStep) -> str | None:
    """Return a step's account, unless it is the system's own."""
    pattern = resource_table("detection/incidents.toml")["system_account"]
    return step.user if step.user and not re.fullmatch(pattern, account_of(step.user).name) else None


def _outside(address: str | None) -> str | None:
    return address if is_outside_address(address) else None


def _is_from_outside(step: IncidentStep) -> bool:
    # A host of the case can have a public address, and then it is the source of what it sends.
    return bool(_outside(step.source_ip)) and not step.origin and not _CALLING_OUT & set(step.tactics)


def _is_failed_login(step: IncidentStep) -> bool:
    return step.action == "login" and step.outcome != "success"
