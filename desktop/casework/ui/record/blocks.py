"""A box of text that is as tall as its content, and a part of the pane that folds."""

from collections.abc import Callable

from PySide6.QtGui import QResizeEvent, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from casework.records.formatting import counted, visible
from casework.ui.widgets import theme
from casework.ui.widgets.controls import button, column, restyle

_LONGEST = 40_000
# Qt lays out a whole paragraph at once, which stalls the window for a very long one.
_LONGEST_LINE = 4000


class TextBlock(QPlainTextEdit):
    """Shows text that can be selected, and scrolls beyond `most_lines`."""

    def __init__(self, name: str, most_lines: int, *, mono: bool = True) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self._most_lines = most_lines
        # The whole text, of which only the start may be shown.
        self.value = ""
        self.setAccessibleName(name)
        restyle(self, role="block")
        self.setFont(theme.font(12, mono=True) if mono else theme.font())
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.hide()

    def present(self, text: str) -> None:
        """Show a text with its control characters made visible, or hide the box if it is empty."""
        if text != self.value:
            self.value = text
            lines = visible(text[:_LONGEST].replace("\r\n", "\n"), keep="\n\t").split("\n")
            cut = [line[at : at + _LONGEST_LINE] for line in lines for at in range(0, len(line) or 1, _LONGEST_LINE)]
            rest = [f"… and {counted(len(text) - _LONGEST, 'more character')}"] if len(text) > _LONGEST else []
            self.setPlainText("\n".join(cut + rest))
            self.setVisible(bool(text))
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        most, height = self._most_lines * self.fontMetrics().lineSpacing(), 0.0
        block = self.document().firstBlock()
        while block.isValid() and height < most:
            height, block = height + self.blockBoundingRect(block).height(), block.next()
        self.setFixedHeight(round(min(height, most)) + 2 * self.frameWidth() + 6)


class FoldedPart(QWidget):
    """A link that shows or hides some widgets. They are filled only while they are shown."""

    def __init__(self, *content: QWidget) -> None:
        super().__init__()
        self._title = ""
        self._fill: Callable[[], None] = lambda: None
        self._link = button("", self._update, "link")
        self._link.setCheckable(True)
        self._body = QWidget()
        self._body.setLayout(column(*content, spacing=4))
        self.setLayout(column(self._link, self._body, spacing=4))
        self.hide()

    def present(self, title: str, fill: Callable[[], None]) -> None:
        """Offer the content that `fill` puts into the widgets, or hide this part if the title is empty."""
        self._title, self._fill = title, fill
        self.setVisible(bool(title))
        if not (title and self._link.isChecked()):
            for each in self._body.findChildren(TextBlock):
                each.present("")
        self._update()

    def _update(self) -> None:
        is_open = self._link.isChecked()
        self._link.setText(f"{'▾' if is_open else '▸'} {self._title}")
        self._link.setAccessibleName(self._title)
        self._body.setVisible(is_open)
        if is_open:
            self._fill()
