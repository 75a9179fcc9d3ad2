"""CSV in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from casework.records.exports import Rendering
from casework.records.logs import Grid
from casework.reports.dossier import Dossier
from casework.reports.phrases import one_line

_PREVIEWED = 1000
# Where the semicolon is the list separator, a spreadsheet begins a cell after each one, quotes or no quotes.
_FORMULA = re.compile(r"""^(?=[\s"]*[-=+@＝＋－＠])|(?<=;)(?="*[-=+@＝＋－＠])""")


def sheet(dossier: Dossier, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Rendering:
    """CSV has no heading, so every row carries the marking and says whether the record verified."""
    standing = dossier.marking, "yes" if dossier.verification.ok else "NO"
    names = (*columns, "tlp", "record_verified")
    cells = [(*map(_cell, row), *standing) for row in rows]
    text = io.StringIO()
    csv.writer(text).writerows([names, *cells])
    return Rendering(text.getvalue().encode(), Grid(names, tuple(cells[:_PREVIEWED])), len(cells) > _PREVIEWED)


def _cell(text: str) -> str:
    return text and _FORMULA.sub("'", one_line(text))
