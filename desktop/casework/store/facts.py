"""Read the facts of a case from the outputs of its calls, and decide whether each still holds.

Nothing else is stored. A fact is worked out again by a later call with the same arguments, so the ledger, bundles and
redaction cover facts as they cover any call.
"""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.fact_output import fact_in, gives_fact
from casework.analysis.placements import placements
from casework.records.calls import Author, Call, CallStatus
from casework.records.conversations import Message
from casework.records.errors import CaseworkError
from casework.records.facts import MEASURE_TOOL, Fact
from casework.records.memory import Finding, MemoryItem
from casework.records.placed_facts import FactStanding, PlacedFact, PlacedText, ShownFact
from casework.store import table_specs
from casework.store.blobs import BlobStore
from casework.store.case import Case
from casework.store.database import Database
from casework.store.ledger import FOR_ITEM, Ledger
from casework.store.redaction_mask import MASK_WORD
from casework.store.tables import RecordTable

# A call that was only stopped has not failed, and is made again.
_STOPPED = (CallStatus.CANCELLED, CallStatus.INTERRUPTED)
# The tool's name is written out, so that SQLite uses the partial index `measures_by_arguments`.
_SAME_MEASURE = f"tool = '{MEASURE_TOOL}' AND arguments_raw = ? AND number > ?"
_SUCCEEDED = "status IN ('ok', 'empty')"
# The findings that are in force and may be made of facts.
WITH_PLACEMENTS = "NOT removed AND state IN ('draft', 'confirmed') AND instr(observation || interpretation, '{{')"


class _Measurement(Struct, frozen=True):
    call: Call
    fact: Fact
    # The hash of the records or groups that follow the fact in the output.
    rows: bytes

    def agrees_with(self, later: "_Measurement") -> bool:
        """Return whether a later run gave the same result, though it may say more about what was searched."""
        old, new = self.fact, later.fact
        same_numbers = (old.value, old.events) == (new.value, new.events)
        return old.sentence == new.sentence or (same_numbers and self.rows == later.rows)


def read_fact(case: Case, evidence: str) -> Fact | None:
    """Return the fact that a call worked out, or None if there is no such call or it gave no fact."""
    return FactReader(case.database).fact(evidence)


def placed_evidence(finding: Finding) -> list[str]:
    """Return the evidence ids of the facts that a finding is made of."""
    named = (each.evidence for text in (finding.observation, finding.interpretation) for each in placements(text))
    return [each for each in dict.fromkeys(named) if each in finding.evidence]


class FactReader:
    """Reads facts, and the texts that place them. It keeps what it has read, so use a new one after the case changes.

    `mask` is applied to every sentence.
    """

    def __init__(self, database: Database, mask: Callable[[str], str] = str) -> None:
        self._database, self._mask = database, mask
        self._calls = RecordTable(table_specs.CALLS, database, Ledger(database))
        self._measurement = cache(self._read)
        self.shown = cache(self._shown)

    def fact(self, evidence: str) -> Fact | None:
        """Return a call's fact, or None if it gave none or its output is damaged."""
        return found.fact if (found := self._measurement(evidence)) else None

    def in_text(self, text: str, may_place: Callable[[str], bool] = bool) -> PlacedText:
        """Return a text with its facts. `may_place` says whether an evidence id may be shown as a fact there."""
        return PlacedText(
            text,
            tuple(
                PlacedFact(x.start, x.end, x.evidence, self.shown(x.evidence) if may_place(x.evidence) else None)
                for x in placements(text)
            ),
        )

    def in_message(self, message: Message) -> PlacedText:
        """Return an answer with its facts. A call that was made later is not one, since the author never saw it."""
        if message.author not in (Author.MODEL, Author.COMMAND, Author.ASSEMBLED):
            return PlacedText(message.text)
        return self.in_text(message.text, lambda evidence: self._seq(evidence) < self._seq(message.id))

    def in_finding(self, finding: Finding) -> tuple[PlacedText, PlacedText]:
        """Return a finding's observation and its interpretation, with their facts."""
        cited = finding.evidence.__contains__
        return self.in_text(finding.observation, cited), self.in_text(finding.interpretation, cited)

    def of_finding(self, finding: Finding) -> list[ShownFact]:
        return list(filter(None, map(self.shown, placed_evidence(finding))))

    def headline(self, item: MemoryItem) -> str:
        """Return an item's headline as plain text, with the sentences of its facts."""
        return self.in_finding(item)[0].plain(" ") if isinstance(item, Finding) else item.headline

    def to_repeat(self, evidence: str, index_key: str = "") -> Call | None:
        """Return the last call that worked a fact out, if it should be made again.

        `index_key`, if given, is the key that a call would have now. A call that has failed, or is running, is not made
        again until the sources change once more.
        """
        if not (first := self._measurement(evidence)):
            return None
        last = self._latest(first).call
        if not (self._change_since(last) or index_key not in ("", last.index_key)) or MASK_WORD in last.arguments_raw:
            return None
        attempt = self._later_call(last)
        return None if attempt and attempt.status not in _STOPPED and attempt.started_at > self._changed_at else last

    def _shown(self, evidence: str) -> ShownFact | None:
        if not (first := self._measurement(evidence)):
            return None
        last = self._latest(first)
        if not first.agrees_with(last):
            note = f"The sources have changed, and it was worked out again as {last.call.id}."
            kept_in = self._findings.get(last.call.id) or self._findings.get(evidence, "")
            now = replace(self._as_last_worked_out(last), finding=kept_in)
            return ShownFact(first.fact, FactStanding.NO_LONGER_HOLDS, note, now)
        shown = replace(self._as_last_worked_out(last), fact=first.fact, finding=self._findings.get(evidence, ""))
        if shown.holds and last.call.index_key != first.call.index_key:
            wording = f"{last.call.id} says: {last.fact.sentence}" * (last.fact.sentence != first.fact.sentence)
            note = f"The sources have changed, and {last.call.id} gave the same result. {wording}"
            return replace(shown, note=note.rstrip())
        return shown

    def _as_last_worked_out(self, last: _Measurement) -> ShownFact:
        attempt, since = self._later_call(last.call), "It has not been worked out again."
        # Casework repeats a call only if it has seen a change.
        was_due = attempt is not None and attempt.asked_by is Author.HARNESS and attempt.rerun_of == last.call.id
        if not (change := self._change_since(last.call, known=was_due)):
            return ShownFact(last.fact)
        if MASK_WORD in last.call.arguments_raw:
            since = "It cannot be worked out again, because its request was redacted."
        elif attempt and attempt.ended_at and attempt.status not in _STOPPED:
            since = f"It could not be worked out again: see {attempt.id}."
        return ShownFact(last.fact, FactStanding.OUTDATED, f"{self._mask(change)} {since}")

    def _change_since(self, call: Call, *, known: bool = False) -> str:
        """Return a sentence that says how the sources have changed since a call ran, or "" if they have not."""
        if call.affected:
            return call.affected
        if self._last_attachment > self._seq(call.id):
            return f"After {call.id} ran, a source was added or replaced."
        # Only the index key shows a change of the usual time zone, of a format or of the parser.
        if known or (self._newest_measure and self._newest_measure.index_key != call.index_key):
            return f"After {call.id} ran, the reading of the sources changed."
        return ""

    def _latest(self, first: _Measurement) -> _Measurement:
        # Two different requests can be the same after a redaction.
        later = None if MASK_WORD in first.call.arguments_raw else self._later_call(first.call, _SUCCEEDED)
        return (later and self._measurement(later.id)) or first

    def _later_call(self, call: Call, condition: str = "1") -> Call | None:
        return self._calls.last(f"{_SAME_MEASURE} AND {condition}", [call.arguments_raw, int(call.id[1:])])

    def _read(self, evidence: str) -> _Measurement | None:
        if (call := self._calls.find(evidence)) and gives_fact(call):
            # Verification reports an output that is missing or altered. Here it only stops being a fact.
            with suppress(CaseworkError):
                blob = BlobStore(self._database.path.parent, self._database).get(call.sha256 or "")
                output = io.BytesIO(b"".join(blob.checked(call.sha256, call.id)))
                if fact := fact_in(call, output):
                    masked = replace(fact, sentence=self._mask(fact.sentence))
                    return _Measurement(call, masked, hashlib.sha256(output.read()).digest())
        return None

    def _seq(self, item: str) -> int:
        """Return the number of the ledger entry that created a record, or 0 if there is none."""
        return int(self._database.value(f"SELECT min(seq) FROM ledger WHERE {FOR_ITEM}", [item]) or 0)

    @cached_property
    def _findings(self) -> dict[str, str]:
        """Return the id of the first finding that places each fact, by the fact's id."""
        query = f"SELECT number, observation, interpretation FROM findings WHERE {WITH_PLACEMENTS} ORDER BY number DESC"
        return {
            each.evidence: f"F{row['number']}"
            for row in self._database.rows(query)
            for each in (*placements(row["observation"]), *placements(row["interpretation"]))
        }

    @cached_property
    def _last_attachment(self) -> int:
        return self._seq(f"S{self._database.value('SELECT max(number) FROM sources')}")

    @cached_property
    def _newest_measure(self) -> Call | None:
        newest = f"SELECT max(number) FROM calls WHERE tool = '{MEASURE_TOOL}' AND {_SUCCEEDED}"
        return self._calls.find(f"E{self._database.value(newest)}")

    @cached_property
    def _changed_at(self) -> str:
        times = "SELECT attached_at AS at FROM sources UNION ALL SELECT changed_at FROM source_options"
        return str(self._database.value(f"SELECT max(at) FROM ({times})") or "")
