"""The window that shows the manual."""

import re
from itertools import pairwise

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from casework.ui.widgets import theme
from casework.ui.widgets.controls import Label, column, frame, line_edit, row
from casework.workspace import manual


def anchor(heading: str) -> str:
    """Return the anchor of a heading. It is the same as on GitHub, so that the same links work there."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _html(markdown: str) -> str:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default")
    tokens = parser.parse(markdown)
    for opening, text in pairwise(tokens):
        if opening.type == "heading_open":
            opening.attrSet("id", anchor(text.content))
        elif opening.type == "table_open":
            opening.attrSet("width", "100%")
    return str(parser.renderer.render(tokens, parser.options, {})).replace("\n</code></pre>", "</code></pre>")


class ManualWindow(QDialog):
    """Shows the manual with its table of contents and a search of every page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The Casework manual")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.resize(min(1080, parent.width()), min(760, parent.height()))
        self._pages = manual.pages()
        self.search, self.contents = line_edit("Search the manual", "Search the manual"), QListWidget()
        self.contents.setAccessibleName("Contents")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for page in self._pages:
            QListWidgetItem(page.title, self.contents).setSizeHint(QSize(0, 30))
        self._none = Label("No page contains this text. Try fewer words.", tone="muted", wrap=True)
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName("Page")
        self.page.document().setDocumentMargin(26)
        self.page.document().setIndentWidth(22)
        side = frame(column(self.search, self._none, self.contents, margins=(12, 14, 12, 12)), "panel")
        side.setFixedWidth(236)
        self.setLayout(row(side, self.page, spacing=0))
        self._none.hide()
        self.contents.currentRowChanged.connect(self._show)
        self.page.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._filter_pages)
        self.search.returnPressed.connect(self._find_next)
        self.contents.setCurrentRow(0)

    def _show(self, number: int) -> None:
        if number >= 0:
            self.page.document().setDefaultStyleSheet(theme.sheet("answer.css") + theme.sheet("manual.css"))
            self.page.setHtml(_html(self._pages[number].markdown))
            self._find_next()

    def _follow(self, address: QUrl) -> None:
        if address.scheme() == "https":
            QDesktopServices.openUrl(address)
            return
        self.search.clear()
        if address.path():
            self.contents.setCurrentRow([page.name for page in self._pages].index(address.path()))
        self.page.scrollToAnchor(address.fragment())

    def _filter_pages(self, text: str) -> None:
        matching = [text.strip().lower() in " ".join(page.markdown.lower().split()) for page in self._pages]
        for number, matches in enumerate(matching):
            self.contents.setRowHidden(number, not matches)
        self._none.setVisible(not any(matching))
        if any(matching) and not matching[self.contents.currentRow()]:
            self.contents.setCurrentRow(matching.index(True))
        elif text.strip():
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        if (text := self.search.text().strip()) and not self.page.find(text):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(text)
