"""Turn the pages of a PDF that Casework wrote into pictures."""

import io
import threading
from contextlib import closing

import pypdfium2

from casework.records.report import PrintedPages

# PDFium must not be called from two threads at once, even for different files.
_LOCK = threading.Lock()


def printed(pdf: bytes) -> PrintedPages:
    """Return a PDF with its number of pages, and the pages of the main entries in its outline."""
    with _LOCK, closing(pypdfium2.PdfDocument(pdf)) as file:
        places = {each.get_title(): each.get_dest() for each in file.get_toc(max_depth=1)}
        return PrintedPages(pdf, len(file), {title: place.get_index() or 0 for title, place in places.items() if place})


def page_picture(pdf: bytes, index: int, width: int) -> bytes:
    """Return a page as a PNG that is `width` pixels wide. The first page is 0. Raises `IndexError` for no such page."""
    stream = io.BytesIO()
    with _LOCK, closing(pypdfium2.PdfDocument(pdf)) as file:
        if not 0 <= index < len(file):
            raise IndexError(f"There is no page {index + 1}.")
        page = file[index]
        # The size in pixels is rounded up.
        with closing(page.render(scale=(width - 0.01) / page.get_width())) as bitmap:
            picture = bitmap.to_pil().copy()
    picture.save(stream, "PNG", compress_level=3)
    return stream.getvalue()
