"""Number the original records that a report cites, and quote them as its exhibits."""

from collections.abc import Iterable, Iterator

from casework.analysis.citations import Citation, citations_in
from casework.records.formatting import byte_size
from casework.records.logs import source_of
from casework.records.memory import Finding, MemoryItem
from casework.reports.appendix import EvidenceAppendix
from casework.reports.document import Block, CodeListing, Heading, Paragraph, TextSpan, sentence
from casework.reports.material import ExhibitRecord
from casework.reports.phrases import inert
from casework.reports.snapshot import CaseSnapshot
from casework.reports.wording import said

_MOST_CITATIONS_IN_A_CELL = 2
# The table of sources has the whole hash.
_HASH_DIGITS = 16


class ExhibitList:
    """Turns citations into links while a report is built. A result that is not of records is quoted as it was saved."""

    def __init__(self, snapshot: CaseSnapshot, *, is_printed: bool) -> None:
        self._material, self._is_printed = snapshot.material, is_printed
        self._results = EvidenceAppendix(snapshot)
        self._numbers: dict[str, int] = {}

    def record(self, ref: str) -> TextSpan:
        """Return the link to a record's exhibit, or its ref if it has none."""
        if not (self._is_printed and ref in self._material.originals):
            return TextSpan(inert(ref), "code")
        return TextSpan(f"Exhibit {self._numbers.setdefault(ref, len(self._numbers) + 1)}", "citation")

    def cite(self, citations: Iterable[Citation]) -> list[TextSpan]:
        """Return the links for some citations, each link once."""
        links: list[TextSpan] = []
        for citation in citations:
            traced = self._material.traced.get(str(citation))
            links += map(self.record, traced.refs if traced else ())
            if not traced or traced.is_derived:
                links.append(self._results.cite(citation))
            elif traced.has_more:
                links.append(TextSpan(f"and more in {citation.evidence}", "muted"))
        return [span for link in dict.fromkeys(links) for span in (TextSpan(" "), link)][1:]

    def cite_for(self, item: MemoryItem) -> list[TextSpan]:
        """Cite an item's evidence: all of it for a finding, and only the first few citations for other items."""
        citations, traced = shown_citations(item), self._material.traced
        of_records = [each for each in citations if str(each) in traced and not traced[str(each)].is_derived]
        return self.cite(citations if isinstance(item, Finding) else of_records or citations)

    def blocks(self) -> Iterator[Block]:
        """Yield the exhibits and the saved results. Call it after everything has been cited."""
        if self._numbers:
            yield sentence(said("exhibits", "about"), "muted")
        for ref, number in self._numbers.items():
            yield Heading(f"Exhibit {number}", 3)
            yield from _exhibit(ref, self._material.originals[ref])
        yield from self._results.blocks()


def shown_citations(item: MemoryItem) -> list[Citation]:
    """Return the citations of an item that a report shows."""
    citations = citations_in(item.evidence)
    return citations if isinstance(item, Finding) else citations[:_MOST_CITATIONS_IN_A_CELL]


def _exhibit(ref: str, record: ExhibitRecord) -> Iterator[Block]:
    if record.problem:
        yield sentence(inert(f"The record {ref} could not be read again. {record.problem}"), "bad")
        return
    source = f" · {ref} · SHA-256 of {source_of(ref)}: {record.source_sha256[:_HASH_DIGITS]}…"
    yield Paragraph(
        [TextSpan(inert(record.file, 600)), TextSpan(f", {record.position}", "strong"), TextSpan(source, "muted")]
    )
    yield CodeListing([("", inert(line.expandtabs(4))) for line in record.lines or ("",)])
    if record.whole_size:
        yield sentence(f"This is the start of the record, which has {byte_size(record.whole_size)}.", "muted")
