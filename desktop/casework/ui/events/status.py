"""Say what a view holds and leaves out, and why it shows no rows."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from casework.records.browsing import ViewSummary
from casework.records.formatting import counted, duration, shortened
from casework.ui.indexing import BackgroundIndexer
from casework.ui.widgets.controls import STRETCH, Handler, Label, button, clear_layout, column, row

_MOST_NAMED = 6


def count_text(summary: ViewSummary, selected: int, milliseconds: int) -> str:
    whole = counted(summary.total, "event")
    shown = whole if summary.rows == summary.total else f"{summary.rows:,} of {whole}"
    return f"{shown}, {duration(milliseconds)}" + (f". {selected:,} selected" if selected > 1 else "")


def omissions(summary: ViewSummary) -> Iterator[str]:
    """Yield a sentence for what the filter left out, and one for the spellings that it matched."""
    left_out = [
        *([counted(summary.duplicates, "duplicate")] if summary.duplicates else []),
        *([f"{counted(summary.untimed, 'event')} with no time"] if summary.untimed else []),
    ]
    if left_out:
        yield f"Left out: {' and '.join(left_out)}."
    if summary.uncharted:
        yield f"Outside the histogram: {counted(summary.uncharted, 'far-off time')} of artefacts."
    if summary.spellings:
        yield f"Matched as {_some(summary.spellings)}."


def blind_spots(summary: ViewSummary, indexer: BackgroundIndexer) -> Iterator[str]:
    """Yield a sentence for the sources and the files whose events no view can show."""
    if summary.unindexed:
        state = "Still being read" if indexer.progress else "Not read yet"
        yield f"{state}, so missing here: {_some(summary.unindexed)}."
    if unread := [file.name for files in indexer.files.values() for file in files if file.is_unread]:
        yield f"Could not be read, so missing here: {_some(unread)}."


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(shortened(name, 60) for name in names[:_MOST_NAMED]) + more


class GridNotice(QFrame):
    """Stands in the empty grid, says why it is empty, and offers what to do next."""

    def __init__(self) -> None:
        super().__init__()
        self._headline, self._text, self._offers = Label(role="strong"), Label(tone="muted", wrap=True), row()
        for label in (self._headline, self._text):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._offered: list[str] = []
        parts = STRETCH, self._headline, self._text, row(STRETCH, self._offers, STRETCH), STRETCH, STRETCH
        self.setLayout(column(*parts, spacing=10, margins=(40, 8, 40, 8)))

    def present(self, headline: str, text: str, offers: dict[str, Handler], tone: str = "") -> None:
        self._headline.set_text(headline, tone)
        self._text.set_text(shortened(text, 900))
        if self._offered != list(offers):
            self._offered = list(offers)
            clear_layout(self._offers)
            for label, handler in offers.items():
                self._offers.addWidget(button(label, handler))
        self.setVisible(bool(headline))
