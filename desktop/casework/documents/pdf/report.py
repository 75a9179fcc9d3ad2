"""Build the output of `pdf__read`."""

from collections import Counter

from casework.documents.output import format_report, passages
from casework.documents.pdf.document import PageProblem, PdfDocument, read_document
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.errors import FileError
from casework.records.formatting import counted, shortened

PAGES_IN_A_CALL = 200
_LONGEST_DETAIL = 2000


def describe(data: bytes, first_page: int) -> tuple[bytes, ToolOutcome]:
    """Return the report on a PDF, and the call's outcome. Raises `FileError` if it cannot be read."""
    document = read_document(data, range(first_page, first_page + PAGES_IN_A_CALL))
    if not document.pages:
        raise FileError(f"The PDF has only {counted(document.page_count, 'page')}.")
    gaps = _gaps(document)
    text = [{"page": page.number, "text": piece} for page in document.pages for piece in passages(page.text)]
    report = {
        "pages": document.page_count,
        **document.properties,
        "encrypted": document.encrypted,
        "active_content": [
            {"kind": each.kind, "detail": shortened(each.detail, _LONGEST_DETAIL)} for each in document.active
        ],
        "unread": [{"page": page.number, "why": page.gap} for page in document.pages if page.gap],
        "links": [{"page": page, "target": target} for target, page in document.links.items()],
        "text": text,
    }
    kinds = ", ".join(f"{kind} ({count})" for kind, count in Counter(each.kind for each in document.active).items())
    blank = not (text or gaps or document.links or document.active)
    sentences = [
        f"{counted(document.page_count, 'page')}, {counted(len(document.links), 'link')}.",
        f"Active content, none of it run: {kinds}." if kinds else "No active content was noticed.",
        *(["It is encrypted, but opens without a password."] if document.encrypted else []),
        *(["Its pages are blank."] if blank else []),
        *gaps,
    ]
    status, counts = CallStatus.EMPTY if blank else CallStatus.OK, (document.page_count, len(document.links))
    return format_report(report), ToolOutcome(" ".join(sentences), status, partial=bool(gaps), counts=counts)


def _gaps(document: PdfDocument) -> list[str]:
    pages = Counter(page.gap for page in document.pages)
    gaps = [f"{counted(pages[gap], 'page has', 'pages have')} {gap}." for gap in PageProblem if pages[gap]]
    if document.damaged:
        gaps.append("The file is damaged. It was read as far as it could be, and something may be missing.")
    if len(document.pages) < document.page_count:
        first, last = document.pages[0].number, document.pages[-1].number
        rest = f"; give first_page {last + 1} for more" if last < document.page_count else ""
        gaps.append(f"The text is that of pages {first}-{last}{rest}.")
    return gaps
