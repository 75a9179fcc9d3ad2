"""Quote the cited lines of saved results that do not lead to single records, such as counts and lookups."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from casework.analysis.citations import Citation
from casework.engine import arguments
from casework.records.calls import Call
from casework.records.errors import CaseworkError
from casework.records.formatting import byte_size, counted, moment, shortened
from casework.reports.document import BREAK, Block, CodeListing, Heading, Paragraph, TextSpan, sentence
from casework.reports.phrases import inert
from casework.reports.snapshot import CaseSnapshot
from casework.reports.wording import said

MOST_LINES = 2000
MOST_LINES_EACH = 40
WIDTH = 600
_LONGEST_REQUEST = 4000
_OPENING_LINES = 5


def outcome(call: Call) -> TextSpan:
    """Return a call's status, styled as a success or a failure."""
    return TextSpan(f"{call.status}{', partial' if call.partial else ''}", "good" if call.status.succeeded else "bad")


class EvidenceAppendix:
    """Collects citations while a report is built, and then quotes the cited lines."""

    def __init__(self, snapshot: CaseSnapshot) -> None:
        self._snapshot = snapshot
        # In the order of citing, so that a finding's lines are quoted before an answer's.
        self._cited: dict[str, dict[Citation, None]] = {}

    def cite(self, citation: Citation) -> TextSpan:
        """Remember a citation, and return its link. A citation of evidence that does not exist is marked."""
        if citation.evidence not in self._snapshot.calls:
            return TextSpan(f"[{citation}: no such evidence]", "doubt")
        self._cited.setdefault(citation.evidence, {})[citation] = None
        return TextSpan(str(citation), "citation")

    def blocks(self) -> Iterator[Block]:
        """Yield the quoted results. Call it after everything has been cited."""
        if not self._cited:
            return
        yield Heading("Saved results", 3)
        yield sentence(said("exhibits", "results"), "muted")
        remaining, quotes = MOST_LINES, {}
        for evidence, citations in self._cited.items():
            call = self._snapshot.calls[evidence]
            wanted = _cited_line_numbers(call, citations)
            numbers = set(islice(wanted, min(remaining, MOST_LINES_EACH)))
            remaining -= len(numbers)
            quotes[evidence] = list(self._quote(call, numbers, cut=next(wanted, None) is not None))
        for call in self._snapshot.calls.values():
            if call.id in quotes:
                yield from (Heading(call.id, 4), *_request(call), _description(call), *quotes[call.id])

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
