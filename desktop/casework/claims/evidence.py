"""A case's calls as witnesses: what each can vouch for."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.citations import Citation
from casework.claims import vocabulary
from casework.claims.output import MemoryBudget, OutputLine, SearchableOutput
from casework.claims.provenance import ModelWrittenFile, Provenance, copied, drafts_of, ends_in_search, provenance_of
from casework.claims.terms import SearchTerm
from casework.records.calls import Call, CallStatus
from casework.records.claims import EvidenceReader
from casework.records.errors import CaseworkError

_TOKEN = re.compile(r"[^\W_]+")
# A line that holds dictated text needs this many words from elsewhere to count as a record.
_OWN_WORDS = 3
_OPENING_LINES = 20
# All that a search with no match prints: nothing, or a count of 0 for each file.
_NO_MATCH = re.compile(rb"(?:(?:[^\n]*:)?0\r?\n)*\[exit status 1\]\n")
_LONGEST_EMPTY = 100_000


class CallEvidence(Struct, frozen=True, eq=False, dict=True):
    call: Call
    provenance: Provenance
    output: SearchableOutput

    @property
    def id(self) -> str:
        return self.call.id

    def lines(self, wanted: Sequence[SearchTerm] = (), within: Sequence[range] = ()) -> Iterator[OutputLine]:
        """The lines that hold every term, less those that only echo one of them."""
        if self.provenance.excluded_because:
            return
        sent = [term for term in wanted if term.is_in(self.provenance.sent)]
        echoed = [term for term in sent if term.is_in(self.provenance.echoed)]
        unsought = [term for term in sent if not term.is_in(self.provenance.searched_for)]
        if any(term in unsought for term in echoed) or (unsought and not self._tells_something):
            return
        ranged = (line for numbers in within for line in self.output.lines_within(wanted, numbers))
        for line in ranged if within else self.output.lines(wanted):
            # A search's own prefix is no part of the record.
            if line.source_number and len(line.text) < 1000 and not all(term.is_in(line.text) for term in wanted):
                continue
            if echoed and len(self._new_words(line.text)) < _OWN_WORDS:
                continue
            if not (unsought and vocabulary.within("nothing", line.text)):
                yield line

    def first(self, *wanted: SearchTerm) -> OutputLine | None:
        return next(self.lines(wanted), None)

    def counted(self, term: SearchTerm) -> bool:
        """Whether the call searched for the term and gave, in place of the lines, a count above nought."""
        if (
            self.provenance.excluded_because
            or not term.is_in(self.provenance.searched_for)
            or term.is_in(self.provenance.echoed)
        ):
            return False
        has_alternatives = re.search(r"\||\bor\b|\bin ?\(|\bnot\b|!=|<>| -\w*[ve]\b", self.provenance.searched_for)
        return not (has_alternatives or self.output.numbered) and self._tells_something

    @cached_property
    def _tells_something(self) -> bool:
        opening = [line.text for line in islice(self.output.lines(), _OPENING_LINES)]
        told = " ".join(text for text in opening if not vocabulary.within("nothing", text))
        # A JSON key is the tool's wording, and no finding.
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
    """An exhibit, and the ranges of its lines that a statement points to. With none, it points to all."""

    call_evidence: CallEvidence
    ranges: tuple[range, ...] = ()

    def covers(self, line: OutputLine) -> bool:
        """Models cite a search's line by its number in the file as often as by its number in the output."""
        return not self.ranges or any(line.number in each or (line.source_number or 0) in each for each in self.ranges)


class EvidenceSet:
    def __init__(self, evidence_reader: EvidenceReader, given: str = "") -> None:
        self._evidence_reader = evidence_reader
        self._given = given
        self._allowance = MemoryBudget()
        self._known: dict[str, CallEvidence] = {}

    def find(self, evidence: str) -> CallEvidence | None:
        if evidence in self._known:
            return self._known[evidence]
        call = self._evidence_reader.find(evidence)
        return self._admit(call) if call else None

    def cited(self, citations: Sequence[Citation]) -> list[CitedEvidence]:
        found = []
        for evidence in dict.fromkeys(citation.evidence for citation in citations):
            if call_evidence := self.find(evidence):
                own = [citation for citation in citations if citation.evidence == evidence]
                ranges = tuple(range(each.first, (each.last or 0) + 1) for each in own if each.first is not None)
                found.append(CitedEvidence(call_evidence, ranges if len(ranges) == len(own) else ()))
        return found

    def others(self, cited: Sequence[CitedEvidence]) -> Iterator[CallEvidence]:
        """The rest of the case, newest first."""
        taken = {each.call_evidence.id for each in cited}
        return (self._known.get(call.id) or self._admit(call) for call in self._calls if call.id not in taken)

    def is_recent(self, call_evidence: CallEvidence) -> bool:
        return call_evidence.call.turn == self._calls[0].turn

    @cached_property
    def _calls(self) -> list[Call]:
        return list(self._evidence_reader.newest_first())

    @cached_property
    def _drafts(self) -> list[tuple[int, ModelWrittenFile]]:
        return [(_place(call), draft) for call in self._calls for draft in drafts_of(call)]

    def _admit(self, call: Call) -> CallEvidence:
        if self._found_nothing(call):
            call = replace(call, status=CallStatus.EMPTY, counts=(0,))
        found = provenance_of(call, [draft for place, draft in self._drafts if place < _place(call)])
        if not all(self._was_known(premise, call) for premise in found.premises):
            found = replace(found, excluded_because="which worked on text that is in no earlier evidence")
        origin = self.find(call.origin) if call.origin else None
        numbered = call.tool == "files__search" or bool(origin and (found.searched_for or origin.output.numbered))
        output = SearchableOutput(
            partial(self._evidence_reader.open, call), call.size, self._allowance, numbered=numbered
        )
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
        if premise in self._given:
            return True
        term = SearchTerm(re.compile(re.escape(premise.encode(errors="replace"))))
        # Oldest first, so that a long chain of such calls is not followed by recursion.
        earlier = (each for each in reversed(self._calls) if _place(each) < _place(call))
        return any((self._known.get(each.id) or self._admit(each)).first(term) for each in earlier)


def _place(call: Call) -> int:
    return int(call.id.removeprefix("E"))
