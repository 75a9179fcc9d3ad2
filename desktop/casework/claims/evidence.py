"""Decide which lines of a tool call's output may support a claim."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.citations import Citation
from casework.claims import vocabulary
from casework.claims.output import REACH, MemoryBudget, OutputLine, SearchableOutput
from casework.claims.provenance import (
    ModelWrittenFile,
    Provenance,
    copied,
    ends_in_search,
    files_written_by,
    provenance_of,
)
from casework.claims.terms import SearchTerm, anywhere
from casework.claims.tool_traits import traits_of
from casework.records.calls import Call, CallStatus
from casework.records.claims import EvidenceReader
from casework.records.errors import CaseworkError

_TOKEN = re.compile(r"[^\W_]+")
# A line that repeats the model's text needs this many other words to count as a record.
_OWN_WORDS = 3
_OPENING_LINES = 20
# All that a search with no match prints: nothing, or a count of 0 for each file.
_NO_MATCH = re.compile(rb"(?:(?:[^\n]*:)?0\r?\n)*\[exit status 1\]\n")
_LONGEST_EMPTY = 100_000


class CallEvidence(Struct, frozen=True, eq=False, dict=True):
    """One call with its output, and with what is known about where that output came from."""

    call: Call
    provenance: Provenance
    output: SearchableOutput

    @property
    def id(self) -> str:
        return self.call.id

    def lines(self, wanted: Sequence[SearchTerm] = (), within: Sequence[range] = ()) -> Iterator[OutputLine]:
        """Yield the lines that hold every term, except those that only repeat what the model sent."""
        if self.provenance.excluded_because:
            return
        sent = [term for term in wanted if term.is_in(self.provenance.sent)]
        echoed = [term for term in sent if term.is_in(self.provenance.echoed)]
        unsought = [term for term in sent if not term.is_in(self.provenance.searched_for)]
        if any(term in unsought for term in echoed) or (unsought and not self._tells_something):
            return
        marks = [self.provenance.not_found_mark, self.provenance.not_sought_mark]
        marks += [self.provenance.request_mark] * bool(sent)
        for line in self.output.lines(wanted):
            # Models cite a line by its number in the output, or in the searched file.
            if within and not any(line.number in each or (line.source_number or 0) in each for each in within):
                continue
            # The prefix that a search adds is not part of the record.
            if line.source_number and len(line.text) < 1000 and not all(term.is_in(line.text) for term in wanted):
                continue
            # Only a part of a long line is read, which may leave out its mark.
            is_cut = bool(sent) and len(line.text.encode()) > REACH
            if any(mark and (mark in line.text or is_cut) for mark in marks):
                continue
            if echoed and len(self._new_words(line.text)) < _OWN_WORDS:
                continue
            if not (unsought and vocabulary.within("nothing", line.text)):
                yield line

    def first(self, *wanted: SearchTerm) -> OutputLine | None:
        return next(self.lines(wanted), None)

    def counted(self, term: SearchTerm) -> bool:
        """Tell whether the call searched for the term and returned a count above zero instead of the lines."""
        if (
            self.provenance.excluded_because
            or not term.is_in(self.provenance.searched_for)
            or term.is_in(self.provenance.echoed)
        ):
            return False
        has_alternatives = re.search(r"\||\bor\b|\bin ?\(|\bnot\b|!=|<>| -\w*[ve]\b", self.provenance.searched_for)
        is_copy = self.call.origin and self.provenance.request_mark
        found = self.call.status is CallStatus.OK and not is_copy and self._tells_something
        return found and not (has_alternatives or self.output.numbered)

    @cached_property
    def _tells_something(self) -> bool:
        """Tell whether the start of the output holds any word that is not filler and that the model did not send."""
        opening = [line.text for line in islice(self.output.lines(), _OPENING_LINES)]
        told = " ".join(text for text in opening if not vocabulary.within("nothing", text))
        # A JSON key is the tool's own wording, not a result.
        return bool(self._new_words(re.sub(r'"[^"]*"\s*:', "", told)))

    @cached_property
    def _sent_words(self) -> set[str]:
        return set(_TOKEN.findall(self.provenance.sent))

    def _new_words(self, text: str) -> set[str]:
        words = set(_TOKEN.findall(text))
        # A count may happen to equal a part of the address that was searched for.
        new = words if text.strip(" {}").isdigit() else words - self._sent_words
        return {word for word in new if not vocabulary.is_one("filler", word)}


class CitedEvidence(Struct, frozen=True):
    """A call's evidence, and the ranges of its lines that a statement cites. No ranges means all lines."""

    evidence: CallEvidence
    ranges: tuple[range, ...] = ()

    def covers(self, line: int) -> bool:
        return any(line in each for each in self.ranges)


class EvidenceSet:
    """The calls of one case, each loaded when it is first needed. `given` is what the analyst typed, case-folded."""

    def __init__(self, evidence_reader: EvidenceReader, given: str = "") -> None:
        self._evidence_reader = evidence_reader
        self.given = given
        self._budget = MemoryBudget()
        self._known: dict[str, CallEvidence] = {}

    def find(self, evidence_id: str) -> CallEvidence | None:
        if evidence_id in self._known:
            return self._known[evidence_id]
        call = self._evidence_reader.find(evidence_id)
        return self._load(call) if call else None

    def cited(self, citations: Sequence[Citation]) -> list[CitedEvidence]:
        found = []
        for evidence_id in dict.fromkeys(citation.evidence for citation in citations):
            if evidence := self.find(evidence_id):
                own = [citation for citation in citations if citation.evidence == evidence_id]
                ranges = tuple(range(each.first, (each.last or 0) + 1) for each in own if each.first is not None)
                found.append(CitedEvidence(evidence, ranges if len(ranges) == len(own) else ()))
        return found

    def others(self, cited: Sequence[CitedEvidence] = ()) -> Iterator[CallEvidence]:
        """Yield the evidence that is not cited, newest first."""
        taken = {each.evidence.id for each in cited}
        return (self._known.get(call.id) or self._load(call) for call in self._calls if call.id not in taken)

    def of_turn(self, turn: str) -> list[CallEvidence]:
        """Return the calls of one turn, newest first."""
        return [self._known.get(call.id) or self._load(call) for call in self._calls if call.turn == turn]

    @cached_property
    def _calls(self) -> list[Call]:
        return list(self._evidence_reader.newest_first())

    @cached_property
    def _written_files(self) -> list[tuple[int, ModelWrittenFile]]:
        return [(_call_number(call), file) for call in self._calls for file in files_written_by(call)]

    def _load(self, call: Call) -> CallEvidence:
        if self._found_nothing(call):
            call = replace(call, status=CallStatus.EMPTY, counts=(0,))
        found = provenance_of(call, [file for number, file in self._written_files if number < _call_number(call)])
        if not all(self._was_known(premise, call) for premise in found.premises):
            found = replace(found, excluded_because="which worked on text that is in no earlier evidence")
        origin = self.find(call.origin) if call.origin else None
        numbered = traits_of(call.tool).numbers_lines or bool(origin and (found.searched_for or origin.output.numbered))
        output = SearchableOutput(partial(self._evidence_reader.open, call), call.size, self._budget, numbered=numbered)
        self._known[call.id] = CallEvidence(call, copied(found, origin.provenance) if origin else found, output)
        return self._known[call.id]

    def _found_nothing(self, call: Call) -> bool:
        """Tell whether a command is a search with no match. `grep` then exits with status 1, although it worked."""
        if call.status is not CallStatus.ERROR or not 0 < call.size <= _LONGEST_EMPTY or not ends_in_search(call):
            return False
        try:
            with self._evidence_reader.open(call) as stream:
                return bool(_NO_MATCH.fullmatch(stream.read()))
        except (CaseworkError, OSError):
            return False

    def _was_known(self, premise: str, call: Call) -> bool:
        """Tell whether the analyst typed the text, or the evidence before this call holds it."""
        if premise in self.given:
            return True
        term = anywhere(premise)
        # Oldest first, so that a long chain of such calls is not followed by recursion.
        earlier = (each for each in reversed(self._calls) if _call_number(each) < _call_number(call))
        return any((self._known.get(each.id) or self._load(each)).first(term) for each in earlier)


def _call_number(call: Call) -> int:
    return int(call.id.removeprefix("E"))
