"""Where a value that is not a count stands in the evidence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from casework.claims import fields, terms, vocabulary
from casework.claims.clauses import Clause, role
from casework.claims.evidence import Cited, Exhibit, Exhibits
from casework.claims.mentions import Mention
from casework.claims.output import Line
from casework.claims.terms import Term
from casework.records.calls import Status
from casework.records.claims import Verdict

# How many of a word's lines are read to learn whether it is an account's name.
_SAMPLE = 50


class Finding(Struct, frozen=True):
    verdict: Verdict
    # In `note`, {} stands for the evidence.
    note: str
    exhibit: Exhibit | None = None
    line: Line | None = None
    # The spelling that was found on that line.
    term: Term | None = None

    def as_uncited(self) -> "Finding":
        return Finding(Verdict.UNCITED, f"{self.note}, which is not cited here", self.exhibit, self.line, self.term)


class Scope(Struct, frozen=True):
    """What one statement is checked against."""

    exhibits: Exhibits
    cited: Sequence[Cited]
    # What the analyst typed, folded.
    given: str

    def others(self) -> Iterator[Exhibit]:
        return self.exhibits.others(self.cited)

    def everything(self) -> Iterator[Exhibit]:
        """Yield the cited evidence, and then the rest of the case."""
        yield from (each.exhibit for each in self.cited)
        yield from self.others()


def look_up(mention: Mention, clause: Clause, scope: Scope) -> Finding | None:
    """None if the value turns out to be no claim."""
    found = [finding for cited in scope.cited if (finding := _in_exhibit(mention, clause, cited))]
    if found:
        return min(found, key=lambda finding: finding.verdict is Verdict.UNCITED)
    if mention.kind == "name" and mention.optional and scope.cited:
        return None
    if clause.merely_names(mention) or any(_reports_the_call(mention, clause, each.exhibit) for each in scope.cited):
        return None
    for exhibit in scope.others():
        if finding := _in_exhibit(mention, clause, Cited(exhibit)):
            return finding.as_uncited()
    if mention.optional:
        return None
    if mention.term.is_in(scope.given):
        return Finding(Verdict.GIVEN, "is only in what the analyst typed")
    if clause.denies(mention) or any(_reports_the_call(mention, clause, exhibit) for exhibit in scope.others()):
        return None
    return unsupported(mention, scope, "is in no evidence of this case")


def as_a_name(mention: Mention, scope: Scope) -> Finding | None:
    """Find a number with no label where the evidence has it as an event id, a status, a port or a process id."""
    assert mention.amount
    # "4625 events" can name a code, but never a port or a process.
    kinds = [
        each
        for words, each in vocabulary.meanings("labels")
        if not mention.amount.words or words.search("event status")
    ]
    term = terms.labelled("|".join(kinds), int(mention.amount.value))
    for exhibit in scope.everything():
        line = exhibit.first(term) or exhibit.first(terms.counted_key(int(mention.amount.value)))
        if line or (not exhibit.standing.void and term.is_in(exhibit.standing.sought)):
            finding = Finding(
                Verdict.SUPPORTED, "is in {} as an id, a code or a port, and not as a count", exhibit, line
            )
            return finding if any(exhibit is each.exhibit for each in scope.cited) else finding.as_uncited()
    return None


def unsupported(mention: Mention, scope: Scope, otherwise: str) -> Finding:
    """Says why, where the value can be seen in a cited call and still has no support."""
    for exhibit in (cited.exhibit for cited in scope.cited):
        if exhibit.standing.void:
            return Finding(Verdict.UNSUPPORTED, f"cannot rest on {exhibit.id}, {exhibit.standing.void}")
        if not mention.amount and mention.term.is_in(exhibit.standing.sent):
            return Finding(Verdict.UNSUPPORTED, f"is only in what the assistant itself put into {exhibit.id}")
    return Finding(Verdict.UNSUPPORTED, otherwise)


def _in_exhibit(mention: Mention, clause: Clause, cited: Cited) -> Finding | None:
    exhibit, outside = cited.exhibit, None
    places = exhibit.standing.places
    is_a_place = (
        mention.term.is_in(places) if mention.kind == "path" else terms.fold(mention.value) in places.split("\n")
    )
    if mention.kind in ("path", "code") and is_a_place and not exhibit.standing.void:
        return Finding(Verdict.SUPPORTED, "is what {} read", exhibit)
    if mention.kind == "name" and mention.optional and not _is_an_account(mention, exhibit):
        return None
    for term, verdict, note in _spellings(mention, exhibit):
        if line := next(exhibit.lines([term], cited.ranges), None):
            return Finding(verdict, note, exhibit, line, term)
        if cited.ranges and not outside and (line := exhibit.first(term)):
            outside = Finding(Verdict.UNCITED, "is in {}, but outside the cited lines", exhibit, line, term)
    return outside or _in_request(mention, clause, exhibit)


def _spellings(mention: Mention, exhibit: Exhibit) -> Iterator[tuple[Term, Verdict, str]]:
    term = mention.term
    if mention.amount:
        label, value = role(mention), mention.amount.value
        spellings = next((each for words, each in vocabulary.meanings("labels") if words.search(label)), "")
        yield terms.labelled(spellings or re.escape(label), int(value)), Verdict.SUPPORTED, "is in {}"
        if "pid" in spellings:
            yield terms.phrase(hex(int(value))), Verdict.DERIVED, "is in {}, in hexadecimal"
        # Where the output has no such label, as with a status in a web log, a long enough number speaks for itself.
        if label in ("line", "row") or (label == "port" and exhibit.first(terms.phrase(label))):
            return
        if value < 100:
            if not exhibit.first(terms.labelled(spellings or re.escape(label))):
                yield terms.field(int(value)), Verdict.SUPPORTED, "is in {}"
            return
    yield term, Verdict.SUPPORTED, "is in {}"
    for derived, note in mention.derivations:
        yield derived, Verdict.DERIVED, note


def _is_an_account(mention: Mention, exhibit: Exhibit) -> bool:
    lines = islice(exhibit.lines([mention.term]), _SAMPLE)
    return any(mention.value.lower() in fields.values_in("name", line.text) for line in lines)


def _in_request(mention: Mention, clause: Clause, exhibit: Exhibit) -> Finding | None:
    """Support from the record of the call, where its output does not spell the value."""
    standing = exhibit.standing
    if standing.void:
        return None
    if mention.amount and mention.amount.words.startswith(("line", "row")):
        return _numbered_line(int(mention.amount.value), exhibit)
    # "200 responses" may count them.
    if mention.amount and mention.amount.words == "status" and mention.amount.value in exhibit.call.counts:
        return Finding(Verdict.SUPPORTED, "is a count that {} gives", exhibit)
    was_sent = mention.term.is_in(standing.sent) and not mention.term.is_in(standing.dictated)
    negated = clause.negated or clause.denies(mention) or vocabulary.closes("asked", clause.before(mention))
    if was_sent and exhibit.call.status is Status.EMPTY:
        return Finding(Verdict.SUPPORTED, "is what {} looked for and did not find", exhibit) if negated else None
    if terms.fold(mention.value) in standing.sought.splitlines() or exhibit.counted(mention.term):
        return Finding(Verdict.SUPPORTED, "is what {} searched for", exhibit)
    return None


def _numbered_line(number: int, exhibit: Exhibit) -> Finding | None:
    lines = exhibit.output.lines_within((), range(number, number + 1))
    line = min(lines, key=lambda line: line.source_number != number, default=None)
    return Finding(Verdict.SUPPORTED, "is the number of a line in {}", exhibit, line) if line else None


def reports_failure(mention: Mention, clause: Clause, exhibit: Exhibit) -> bool:
    """Tell whether the statement says that this call failed, and the value is from its request or its error."""
    call, term = exhibit.call, mention.term
    if call.status.succeeded:
        return False
    was_sent = term.is_in(f"{exhibit.standing.sent}\n{call.tool}")
    in_error = term.is_in(terms.fold(f"{call.summary}\n{call.error}"))
    # To quote the tool's own error message is to report the failure.
    if in_error and not was_sent and role(mention) == "text":
        return True
    said = clause.reading.statement.text
    if not (vocabulary.within("failure", said) or vocabulary.within("nothing", said)):
        return False
    return in_error or (was_sent and not mention.is_figure) or any(exhibit.output.lines([term]))


def _reports_the_call(mention: Mention, clause: Clause, exhibit: Exhibit) -> bool:
    """Whether the statement tells what a call was asked or how it ended, which the record itself shows."""
    call, frame = exhibit.call, clause.reading.frame
    if reports_failure(mention, clause, exhibit):
        return True
    on_record = mention.term.is_in(terms.fold(f"{exhibit.standing.sent}\n{call.tool}\n{call.summary}\n{call.error}"))
    if not on_record:
        return False
    if call.status is Status.EMPTY and vocabulary.within("nothing", frame):
        return True
    is_command = mention.kind == "code" and call.tool == "shell__run" and call.status.succeeded
    is_command = is_command and not mention.term.is_in(exhibit.standing.dictated)
    asked = vocabulary.closes("asked", clause.before(mention))
    return bool(asked) or clause.negated or mention.value == call.tool or is_command
