"""Look up a value that is not a count in the evidence."""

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
from casework.claims.tool_traits import traits_of
from casework.records.calls import CallStatus
from casework.records.claims import Verdict

# How many of a word's lines are read to learn whether it is an account's name.
_SAMPLE = 50


class LookupResult(Struct, frozen=True):
    """The verdict on one value, with a note for the reader and the place where the value was found."""

    verdict: Verdict
    # In `note`, {} is replaced by the evidence id.
    note: str
    evidence: CallEvidence | None = None
    line: OutputLine | None = None
    # The format of the value that was found on that line.
    term: SearchTerm | None = None

    def as_uncited(self) -> "LookupResult":
        return LookupResult(
            Verdict.UNCITED, f"{self.note}, which is not cited here", self.evidence, self.line, self.term
        )


class LookupScope(Struct, frozen=True):
    """The evidence and the analyst's text that one statement is checked against."""

    evidence_set: EvidenceSet
    cited: Sequence[CitedEvidence]
    # What the analyst typed, case-folded.
    given: str

    def others(self) -> Iterator[CallEvidence]:
        return self.evidence_set.others(self.cited)

    def everything(self) -> Iterator[CallEvidence]:
        """Yield the cited evidence, and then the rest of the case."""
        yield from (each.evidence for each in self.cited)
        yield from self.others()


def look_up(mention: Mention, clause: Clause, scope: LookupScope) -> LookupResult | None:
    """Return the result for one value, or None if the value is not a claim."""
    found = [result for cited in scope.cited if (result := _in_evidence(mention, clause, cited))]
    if found:
        return min(found, key=lambda result: result.verdict is Verdict.UNCITED)
    if mention.kind == "name" and mention.optional and scope.cited:
        return None
    if clause.merely_names(mention) or any(_reports_the_call(mention, clause, each.evidence) for each in scope.cited):
        return None
    for evidence in scope.others():
        if result := _in_evidence(mention, clause, CitedEvidence(evidence)):
            return result.as_uncited()
    if mention.optional:
        return None
    if mention.term.is_in(scope.given):
        return LookupResult(Verdict.GIVEN, "is only in what the analyst typed")
    if clause.denies(mention) or any(_reports_the_call(mention, clause, evidence) for evidence in scope.others()):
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
    for evidence in scope.everything():
        line = evidence.first(term) or evidence.first(terms.counted_key(int(mention.amount.value)))
        if line or (not evidence.provenance.excluded_because and term.is_in(evidence.provenance.searched_for)):
            result = LookupResult(
                Verdict.SUPPORTED, "is in {} as an id, a code or a port, and not as a count", evidence, line
            )
            return result if any(evidence is each.evidence for each in scope.cited) else result.as_uncited()
    return None


def unsupported(mention: Mention, scope: LookupScope, otherwise: str) -> LookupResult:
    """Return an `UNSUPPORTED` result.

    Its note says why a cited call cannot support the value. If no cited call explains that, the note is `otherwise`.
    """
    for evidence in (cited.evidence for cited in scope.cited):
        if evidence.provenance.excluded_because:
            return LookupResult(
                Verdict.UNSUPPORTED, f"cannot rest on {evidence.id}, {evidence.provenance.excluded_because}"
            )
        if not mention.amount and mention.term.is_in(evidence.provenance.sent):
            return LookupResult(Verdict.UNSUPPORTED, f"is only in what the assistant itself put into {evidence.id}")
    return LookupResult(Verdict.UNSUPPORTED, otherwise)


def _in_evidence(mention: Mention, clause: Clause, cited: CitedEvidence) -> LookupResult | None:
    evidence, outside = cited.evidence, None
    paths = evidence.provenance.paths
    is_a_path = mention.term.is_in(paths) if mention.kind == "path" else terms.fold(mention.value) in paths.split("\n")
    if mention.kind in ("path", "code") and is_a_path and not evidence.provenance.excluded_because:
        return LookupResult(Verdict.SUPPORTED, "is what {} read", evidence)
    if mention.kind == "name" and mention.optional and not _is_an_account(mention, evidence):
        return None
    for term, verdict, note in _formats(mention, evidence):
        if line := next(evidence.lines([term], cited.ranges), None):
            return LookupResult(verdict, note, evidence, line, term)
        if cited.ranges and not outside and (line := evidence.first(term)):
            outside = LookupResult(Verdict.UNCITED, "is in {}, but outside the cited lines", evidence, line, term)
    return outside or _in_request(mention, clause, evidence)


def _formats(mention: Mention, evidence: CallEvidence) -> Iterator[tuple[SearchTerm, Verdict, str]]:
    term = mention.term
    if mention.amount:
        label, value = role(mention), mention.amount.value
        pattern = next((each for words, each in vocabulary.meanings("labels") if words.search(label)), "")
        yield terms.labelled(pattern or re.escape(label), int(value)), Verdict.SUPPORTED, "is in {}"
        if "pid" in pattern:
            yield terms.phrase(hex(int(value))), Verdict.DERIVED, "is in {}, in hexadecimal"
        # Where the output has no such label, as with a status in a web log, a long number is enough alone.
        if label in ("line", "row") or (label == "port" and evidence.first(terms.phrase(label))):
            return
        if value < 100:
            if not evidence.first(terms.labelled(pattern or re.escape(label))):
                yield terms.field(int(value)), Verdict.SUPPORTED, "is in {}"
            return
    yield term, Verdict.SUPPORTED, "is in {}"
    for derived, note in mention.derivations:
        yield derived, Verdict.DERIVED, note


def _is_an_account(mention: Mention, evidence: CallEvidence) -> bool:
    lines = islice(evidence.lines([mention.term]), _SAMPLE)
    return any(mention.value.lower() in fields.values_in("name", line.text) for line in lines)


def _in_request(mention: Mention, clause: Clause, evidence: CallEvidence) -> LookupResult | None:
    """Look for support in the call's arguments and status, for a value that its output does not hold."""
    provenance = evidence.provenance
    if provenance.excluded_because:
        return None
    if mention.amount and mention.amount.words.startswith(("line", "row")):
        return _numbered_line(int(mention.amount.value), evidence)
    # "200 responses" may count them.
    if mention.amount and mention.amount.words == "status" and mention.amount.value in evidence.call.counts:
        return LookupResult(Verdict.SUPPORTED, "is a count that {} gives", evidence)
    was_sent = mention.term.is_in(provenance.sent) and not mention.term.is_in(provenance.echoed)
    negated = clause.negated or clause.denies(mention) or vocabulary.closes("asked", clause.before(mention))
    if provenance.not_found_mark:
        if negated and (line := evidence.marked(mention.term, provenance.not_found_mark)):
            return LookupResult(Verdict.SUPPORTED, "is what {} looked for and did not find", evidence, line)
        line = evidence.marked(mention.term, provenance.not_sought_mark)
        is_said = line and vocabulary.within("not_sought", clause.parsed.statement.text)
        return LookupResult(Verdict.SUPPORTED, "is what {} did not look for", evidence, line) if is_said else None
    if was_sent and evidence.call.status is CallStatus.EMPTY:
        return LookupResult(Verdict.SUPPORTED, "is what {} looked for and did not find", evidence) if negated else None
    if terms.fold(mention.value) in provenance.searched_for.splitlines() or evidence.counted(mention.term):
        return LookupResult(Verdict.SUPPORTED, "is what {} searched for", evidence)
    return None


def _numbered_line(number: int, evidence: CallEvidence) -> LookupResult | None:
    lines = evidence.output.lines_within((), range(number, number + 1))
    line = min(lines, key=lambda line: line.source_number != number, default=None)
    return LookupResult(Verdict.SUPPORTED, "is the number of a line in {}", evidence, line) if line else None


def reports_failure(mention: Mention, clause: Clause, evidence: CallEvidence) -> bool:
    """Tell whether the statement says that this call failed, and the value is from its request or its error."""
    call, term = evidence.call, mention.term
    if call.status.succeeded:
        return False
    was_sent = term.is_in(f"{evidence.provenance.sent}\n{call.tool}")
    in_error = term.is_in(terms.fold(f"{call.summary}\n{call.error}"))
    # To quote the tool's own error message is to report the failure.
    if in_error and not was_sent and role(mention) == "text":
        return True
    said = clause.parsed.statement.text
    if not (vocabulary.within("failure", said) or vocabulary.within("nothing", said)):
        return False
    return in_error or (was_sent and not mention.is_figure) or any(evidence.output.lines([term]))


def _reports_the_call(mention: Mention, clause: Clause, evidence: CallEvidence) -> bool:
    """Tell whether the statement only says what a call was asked or how it ended, which its record shows."""
    call, masked = evidence.call, clause.parsed.masked
    if reports_failure(mention, clause, evidence):
        return True
    in_record = mention.term.is_in(terms.fold(f"{evidence.provenance.sent}\n{call.tool}\n{call.summary}\n{call.error}"))
    if not in_record:
        return False
    if call.status is CallStatus.EMPTY and vocabulary.within("nothing", masked):
        return True
    is_command = mention.kind == "code" and traits_of(call.tool).command is not None and call.status.succeeded
    is_command = is_command and not mention.term.is_in(evidence.provenance.echoed)
    asked = vocabulary.closes("asked", clause.before(mention))
    return bool(asked) or clause.negated or mention.value == call.tool or is_command
