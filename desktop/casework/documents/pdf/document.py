"""Read a PDF's pages, links and active content."""

import io
import logging
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from msgspec import Struct
from pypdf import PageObject, PdfReader
from pypdf.generic import ArrayObject

from casework.analysis import indicators
from casework.documents.pdf.actions import ActiveContent, active_in, dictionaries, entry, text_of
from casework.records.errors import FileError

MOST_PAGES = 20_000


class PageProblem(StrEnum):
    """Why a page gave no text, or may not have given all."""

    PICTURES = "pictures or drawings but no text, as in a scan; no text recognition is done"
    DAMAGED = "damaged content, so text may be missing"


class PdfPage(Struct, frozen=True):
    """The text of one page, and the reason if some of it may be missing."""

    number: int
    text: str
    gap: PageProblem | None


@dataclass
class PdfDocument:
    """A parsed PDF: its properties, its links and active content, and the pages that were asked for."""

    page_count: int
    encrypted: bool
    # Whether the parser had to repair or skip part of the file's structure.
    damaged: bool = False
    properties: dict[str, str | None] = field(default_factory=dict)
    pages: list[PdfPage] = field(default_factory=list)
    # Each target, with the first page that has it, if a page does.
    links: dict[str, int | None] = field(default_factory=dict)
    active: list[ActiveContent] = field(default_factory=list)


def is_pdf(data: bytes) -> bool:
    # Viewers accept the header anywhere in the first kilobyte.
    return b"%PDF-" in data[:1024]


def read_document(data: bytes, text_of_pages: range) -> PdfDocument:
    """Return a PDF with the text of some pages, and the clickable links and active content of the whole file.

    Raises `FileError` if it is not a PDF, needs a password, is too damaged to read or is over a limit.
    """
    if not is_pdf(data):
        raise FileError("This is not a PDF: it has no PDF header." if data else "The file is empty.")
    try:
        with _WarningDetector("pypdf") as warnings:
            reader = _opened(data)
            document = _read_structure(reader)
        document.damaged = warnings.logged
    except FileError:
        raise
    except Exception as error:
        # On a broken file the parser raises built-in errors of every kind besides its own.
        raise FileError(f"The PDF is damaged and cannot be read ({type(error).__name__}: {error}).") from error
    for number in range(text_of_pages.start, min(text_of_pages.stop, document.page_count + 1)):
        document.pages.append(page := _page(reader.pages[number - 1], number))
        for found in indicators.find(page.text):
            if found.kind is indicators.IndicatorKind.URL:
                document.links.setdefault(found.value, number)
    return document


def _opened(data: bytes) -> PdfReader:
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise FileError("The PDF is encrypted and needs a password, so its text, links and scripts are unknown.")
    if not reader.pages:
        raise FileError("The PDF is damaged: no page can be found in it.")
    if len(reader.pages) > MOST_PAGES:
        raise FileError(f"The PDF has more than the limit of {MOST_PAGES:,} pages.")
    return reader


def _read_structure(reader: PdfReader) -> PdfDocument:
    document = PdfDocument(len(reader.pages), reader.is_encrypted)
    for name in ("Title", "Author", "Creator", "Producer"):
        document.properties[name.lower()] = text_of(entry(entry(reader.trailer, "/Info"), f"/{name}")) or None
    for number, page in enumerate(reader.pages, 1):
        annotations = entry(page, "/Annots")
        for annotation in annotations if isinstance(annotations, ArrayObject) else ():
            if target := text_of(entry(entry(annotation.get_object(), "/A"), "/URI")):
                document.links.setdefault(target, number)
    active: list[ActiveContent] = []
    for dictionary in dictionaries(reader.trailer):
        active += active_in(dictionary)
        if target := text_of(entry(dictionary, "/URI")):
            document.links.setdefault(target, None)
    document.active = list(dict.fromkeys(active))
    return document


def _page(page: PageObject, number: int) -> PdfPage:
    try:
        with _WarningDetector("pypdf.filters") as warnings:
            text = page.extract_text().strip()
            drawn = not text and (contents := page.get_contents()) is not None and bool(contents.get_data().strip())
    except Exception:
        return PdfPage(number, "", PageProblem.DAMAGED)
    return PdfPage(number, text, PageProblem.DAMAGED if warnings.logged else PageProblem.PICTURES if drawn else None)


class _WarningDetector(logging.Handler):
    """Notices a warning from the parser, which reports what it skips only in its log."""

    def __init__(self, source: str) -> None:
        super().__init__(logging.WARNING)
        self._logger = logging.getLogger(source)
        self.logged = False

    def emit(self, record: logging.LogRecord) -> None:
        self.logged = True

    def __enter__(self) -> Self:
        self._logger.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._logger.removeHandler(self)
