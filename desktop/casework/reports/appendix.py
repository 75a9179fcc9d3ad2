"""Build a report's evidence appendix, which quotes the lines that the report cites."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from casework.analysis.citations import Citation, brackets
from casework.engine import arguments
from casework.records.calls import Call
from casework.records.errors import CaseworkError
from casework.records.formatting import byte_size, counted, moment, shortened
from casework.records.memory import Finding, MemoryItem
from casework.reports.document import BREAK, Block, CodeListing, Heading, Paragraph, TextSpan, sentence
from casework.reports.phrases import inert
from casework.reports.snapshot import CaseSnapshot

MOST_LINES = 2000
MOST_LINES_EACH = 40
WIDTH = 600
_LONGEST_REQUEST = 4000
_OPENING_LINES = 5
_MOST_CITATIONS_IN_A_CELL = 6


def outcome(call: Call) -> TextSpan:
    """Return a call's status, styled as a success or a failure."""
    return TextSpan(f"{call.status}{', partial' if call.partial else ''}", "good" if call.status.succeeded else "bad")


class EvidenceAppendix:
    """Collects citations while a report is built, and then quotes the cited lines."""

    def __init__(self, snapshot: CaseSnapshot) -> None:
        self._snapshot = snapshot
        # In the order of citing, so that a finding's lines are quoted before an answer's.
        self._cited: dict[str, dict[Citation, None]] = {}

    def cite(self, citations: Iterable[Citation]) -> list[TextSpan]:
        """Remember the citations, and return their links. A citation of evidence that does not exist is marked."""
        spans = []
        for citation in citations:
            if citation.evidence in self._snapshot.calls:
                self._cited.setdefault(citation.evidence, {})[citation] = None
                spans += [TextSpan(" "), TextSpan(str(citation), "citation")]
            else:
                spans += [TextSpan(" "), TextSpan(f"[{citation}: no such evidence]", "doubt")]
        return spans[1:]

    def cite_for(self, item: MemoryItem) -> list[TextSpan]:
        """Cite an item's evidence: all of it for a finding, and only the first few citations for other items."""
        citations = [each for bracket in brackets(f"[{', '.join(item.evidence)}]") for each in bracket.citations]
        shown = citations if isinstance(item, Finding) else citations[:_MOST_CITATIONS_IN_A_CELL]
        rest = len(citations) - len(shown)
        return self.cite(shown) + ([TextSpan(f" and {rest:,} more", "muted")] if rest > 0 else [])

    def blocks(self) -> Iterator[Block]:
        """Yield the appendix. Call it after everything has been cited."""
        yield Heading("Evidence appendix", new_page=bool(self._cited))
        if not self._cited:
            yield sentence("Nothing in this report cites evidence.", "muted")
            return
        yield sentence(
            "Each cited call's request, and the cited lines of its raw output, by their numbers there. "
            "They are defanged here; each hash is of the whole output as it was saved.",
            "muted",
        )
        remaining, quotes = MOST_LINES, {}
        for evidence, citations in self._cited.items():
            call = self._snapshot.calls[evidence]
            wanted = _cited_line_numbers(call, citations)
            numbers = set(islice(wanted, min(remaining, MOST_LINES_EACH)))
            remaining -= len(numbers)
            quotes[evidence] = list(self._quote(call, numbers, cut=next(wanted, None) is not None))
        for call in self._snapshot.calls.values():
            if call.id in quotes:
                yield from (Heading(call.id, 3), *_request(call), _description(call), *quotes[call.id])

    def _quote(self, call: Call, numbers: set[int], *, cut: bool) -> Iterator[Block]:
        try:
            lines = list(self._snapshot.lines(call, numbers, WIDTH)) if numbers else []
        except CaseworkError:
            yield sentence("Its output is missing from the case, or cannot be read.", "bad")
            return
        if lines:
            yield CodeListing(
                [
                    (str(each.number), inert(each.text.expandtabs(4)) + (" … [cut]" if each.cut else ""))
                    for each in lines
                ]
            )
        if cut:
            yield sentence(f"Cut after {counted(len(lines), 'line')}: more are cited, and are in the case.", "warn")
        if any((citation.last or 0) > call.lines for citation in self._cited[call.id]):
            yield sentence(f"A citation goes beyond the output, which has {counted(call.lines, 'line')}.", "bad")
        elif not cut and len(lines) < call.lines:
            yield sentence(f"Shown: {len(lines):,} of {counted(call.lines, 'line')}.", "muted")


def _cited_line_numbers(call: Call, citations: Iterable[Citation]) -> Iterator[int]:
    """Yield the number of each cited line once. A citation of the whole output gives its first lines."""
    seen = set()
    for citation in sorted(citations, key=lambda citation: citation.first is None):
        last = _OPENING_LINES if citation.last is None else citation.last
        for number in range(citation.first or 1, min(last, call.lines) + 1):
            if number not in seen:
                seen.add(number)
                yield number


def _request(call: Call) -> Iterator[Block]:
    yield Paragraph([TextSpan(inert(call.tool, 80), "strong"), TextSpan(f" · {moment(call.started_at)}", "muted")])
    try:
        given = arguments.parse(call.arguments_raw)
    except CaseworkError:
        given = {"as sent": call.arguments_raw}
    text = "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value)}" for name, value in given.items()
    )
    if lines := shortened(text, _LONGEST_REQUEST).splitlines():
        yield CodeListing([("", inert(line.expandtabs(4))) for line in lines])


def _description(call: Call) -> Paragraph:
    spans = [outcome(call), TextSpan(f" · {byte_size(call.size) if call.sha256 else 'no output'}", "muted")]
    if message := call.error or call.summary:
        spans += [BREAK, TextSpan(inert(message, 400))]
    if call.sha256:
        spans += [BREAK, TextSpan("SHA-256 ", "muted"), TextSpan(inert(call.sha256), "code")]
    if call.affected:
        spans += [BREAK, TextSpan(inert(call.affected), "warn")]
    if call.index_key:
        spans += [BREAK, TextSpan("Index key ", "muted"), TextSpan(inert(call.index_key, 200), "code")]
    return Paragraph(spans)
