"""Where a value that is not a count stands in the evidence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from casework.claims import fields, terms, vocabulary
from casework.claims.clauses import Clause, role
from casework.claims.evidence import CallEvidence, CitedEvidence, EvidenceSet
from casework.claims.mentions import Mention
from casework.claims.output import OutputLine
from casework.claims.terms import SearchTerm
from casework.records.calls import CallStatus
from casework.records.claims import Verdict

# How many of a word's lines are read to learn whether it is an account's name.
_SAMPLE = 50


class LookupResult(Struct, frozen=True):
    verdict: Verdict
    # In `note`, {} stands for the evidence.
    note: str
    call_evidence: CallEvidence | None = None
    line: OutputLine | None = None
    # The spelling that was found on that line.
    term: SearchTerm | None = None

    def as_uncited(self) -> "LookupResult":
        return LookupResult(
            Verdict.UNCITED, f"{self.note}, which is not cited here", self.call_evidence, self.line, self.term
        )


class LookupScope(Struct, frozen=True):
    """What one statement is checked against."""

    evidence_set: EvidenceSet
    cited: Sequence[CitedEvidence]
    # What the analyst typed, folded.
    given: str

    def others(self) -> Iterator[CallEvidence]:
        return self.evidence_set.others(self.cited)

    def everything(self) -> Iterator[CallEvidence]:
        """Yield the cited evidence, and then the rest of the case."""
        yield from (each.call_evidence for each in self.cited)
        yield from self.others()


def look_up(mention: Mention, clause: Clause, scope: LookupScope) -> LookupResult | None:
    """None if the value turns out to be no claim."""
    found = [finding for cited in scope.cited if (finding := _in_call_evidence(mention, clause, cited))]
    if found:
        return min(found, key=lambda finding: finding.verdict is Verdict.UNCITED)
    if mention.kind == "name" and mention.optional and scope.cited:
        return None
    if clause.merely_names(mention) or any(
        _reports_the_call(mention, clause, each.call_evidence) for each in scope.cited
    ):
        return None
    for call_evidence in scope.others():
        if finding := _in_call_evidence(mention, clause, CitedEvidence(call_evidence)):
            return finding.as_uncited()
    if mention.optional:
        return None
    if mention.term.is_in(scope.given):
        return LookupResult(Verdict.GIVEN, "is only in what the analyst typed")
    if clause.denies(mention) or any(
        _reports_the_call(mention, clause, call_evidence) for call_evidence in scope.others()
    ):
        return None
    return unsupported(mention, scope, "is in no evidence of this case")


def as_a_name(mention: Mention, scope: LookupScope) -> LookupResult | None:
    """Find a number with no label where the evidence has it as an event id, a status, a port or a process id."""
    assert mention.amount
    # "4625 events" can name a code, but never a port or a process.
    kinds = [
        each
        for words, each in vocabulary.meanings("labels")
        if not mention.amount.words or words.search("event status")
    ]
    term = terms.labelled("|".join(kinds), int(mention.amount.value))
    for call_evidence in scope.everything():
        line = call_evidence.first(term) or call_evidence.first(terms.counted_key(int(mention.amount.value)))
        if line or (
            not call_evidence.provenance.excluded_because and term.is_in(call_evidence.provenance.searched_for)
        ):
            finding = LookupResult(
                Verdict.SUPPORTED, "is in {} as an id, a code or a port, and not as a count", call_evidence, line
            )
            return finding if any(call_evidence is each.call_evidence for each in scope.cited) else finding.as_uncited()
    return None


def unsupported(mention: Mention, scope: LookupScope, otherwise: str) -> LookupResult:
    """Says why, where the value can be seen in a cited call and still has no support."""
    for call_evidence in (cited.call_evidence for cited in scope.cited):
        if call_evidence.provenance.excluded_because:
            return LookupResult(
                Verdict.UNSUPPORTED, f"cannot rest on {call_evidence.id}, {call_evidence.provenance.excluded_because}"
            )
        if not mention.amount and mention.term.is_in(call_evidence.provenance.sent):
            return LookupResult(
                Verdict.UNSUPPORTED, f"is only in what the assistant itself put into {call_evidence.id}"
            )
    return LookupResult(Verdict.UNSUPPORTED, otherwise)


def _in_call_evidence(mention: Mention, clause: Clause, cited: CitedEvidence) -> LookupResult | None:
    call_evidence, outside = cited.call_evidence, None
    places = call_evidence.provenance.places
    is_a_place = (
        mention.term.is_in(places) if mention.kind == "path" else terms.fold(mention.value) in places.split("\n")
    )
    if mention.kind in ("path", "code") and is_a_place and not call_evidence.provenance.excluded_because:
        return LookupResult(Verdict.SUPPORTED, "is what {} read", call_evidence)
    if mention.kind == "name" and mention.optional and not _is_an_account(mention, call_evidence):
        return None
    for term, verdict, note in _spellings(mention, call_evidence):
        if line := next(call_evidence.lines([term], cited.ranges), None):
            return LookupResult(verdict, note, call_evidence, line, term)
        if cited.ranges and not outside and (line := call_evidence.first(term)):
            outside = LookupResult(Verdict.UNCITED, "is in {}, but outside the cited lines", call_evidence, line, term)
    return outside or _in_request(mention, clause, call_evidence)


def _spellings(mention: Mention, call_evidence: CallEvidence) -> Iterator[tuple[SearchTerm, Verdict, str]]:
    term = mention.term
    if mention.amount:
        label, value = role(mention), mention.amount.value
        spellings = next((each for words, each in vocabulary.meanings("labels") if words.search(label)), "")
        yield terms.labelled(spellings or re.escape(label), int(value)), Verdict.SUPPORTED, "is in {}"
        if "pid" in spellings:
            yield terms.phrase(hex(int(value))), Verdict.DERIVED, "is in {}, in hexadecimal"
        # Where the output has no such label, as with a status in a web log, a long enough number speaks for itself.
        if label in ("line", "row") or (label == "port" and call_evidence.first(terms.phrase(label))):
            return
        if value < 100:
            if not call_evidence.first(terms.labelled(spellings or re.escape(label))):
                yield terms.field(int(value)), Verdict.SUPPORTED, "is in {}"
            return
    yield term, Verdict.SUPPORTED, "is in {}"
    for derived, note in mention.derivations:
        yield derived, Verdict.DERIVED, note


def _is_an_account(mention: Mention, call_evidence: CallEvidence) -> bool:
    lines = islice(call_evidence.lines([mention.term]), _SAMPLE)
    return any(mention.value.lower() in fields.values_in("name", line.text) for line in lines)


def _in_request(mention: Mention, clause: Clause, call_evidence: CallEvidence) -> LookupResult | None:
    """Support from the record of the call, where its output does not spell the value."""
    provenance = call_evidence.provenance
    if provenance.excluded_because:
        return None
    if mention.amount and mention.amount.words.startswith(("line", "row")):
        return _numbered_line(int(mention.amount.value), call_evidence)
    # "200 responses" may count them.
    if mention.amount and mention.amount.words == "status" and mention.amount.value in call_evidence.call.counts:
        return LookupResult(Verdict.SUPPORTED, "is a count that {} gives", call_evidence)
    was_sent = mention.term.is_in(provenance.sent) and not mention.term.is_in(provenance.echoed)
    negated = clause.negated or clause.denies(mention) or vocabulary.closes("asked", clause.before(mention))
    if was_sent and call_evidence.call.status is CallStatus.EMPTY:
        return (
            LookupResult(Verdict.SUPPORTED, "is what {} looked for and did not find", call_evidence)
            if negated
            else None
        )
    if terms.fold(mention.value) in provenance.searched_for.splitlines() or call_evidence.counted(mention.term):
        return LookupResult(Verdict.SUPPORTED, "is what {} searched for", call_evidence)
    return None


def _numbered_line(number: int, call_evidence: CallEvidence) -> LookupResult | None:
    lines = call_evidence.output.lines_within((), range(number, number + 1))
    line = min(lines, key=lambda line: line.source_number != number, default=None)
    return LookupResult(Verdict.SUPPORTED, "is the number of a line in {}", call_evidence, line) if line else None


def reports_failure(mention: Mention, clause: Clause, call_evidence: CallEvidence) -> bool:
    """Tell whether the statement says that this call failed, and the value is from its request or its error."""
    call, term = call_evidence.call, mention.term
    if call.status.succeeded:
        return False
    was_sent = term.is_in(f"{call_evidence.provenance.sent}\n{call.tool}")
    in_error = term.is_in(terms.fold(f"{call.summary}\n{call.error}"))
    # To quote the tool's own error message is to report the failure.
    if in_error and not was_sent and role(mention) == "text":
        return True
    said = clause.reading.statement.text
    if not (vocabulary.within("failure", said) or vocabulary.within("nothing", said)):
        return False
    return in_error or (was_sent and not mention.is_figure) or any(call_evidence.output.lines([term]))


def _reports_the_call(mention: Mention, clause: Clause, call_evidence: CallEvidence) -> bool:
    """Whether the statement tells what a call was asked or how it ended, which the record itself shows."""
    call, frame = call_evidence.call, clause.reading.frame
    if reports_failure(mention, clause, call_evidence):
        return True
    on_record = mention.term.is_in(
        terms.fold(f"{call_evidence.provenance.sent}\n{call.tool}\n{call.summary}\n{call.error}")
    )
    if not on_record:
        return False
    if call.status is CallStatus.EMPTY and vocabulary.within("nothing", frame):
        return True
    is_command = mention.kind == "code" and call.tool == "shell__run" and call.status.succeeded
    is_command = is_command and not mention.term.is_in(call_evidence.provenance.echoed)
    asked = vocabulary.closes("asked", clause.before(mention))
    return bool(asked) or clause.negated or mention.value == call.tool or is_command
