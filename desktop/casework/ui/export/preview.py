"""The preview in the Export dialog."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QStackedWidget, QTextBrowser

from casework.records.exports import HtmlPreview
from casework.records.logs import TextGrid
from casework.records.report import PrintedPages
from casework.ui.evidence.lines import LineView
from casework.ui.widgets import theme
from casework.ui.widgets.controls import Label, restyle
from casework.ui.widgets.grid import GridView
from casework.ui.widgets.page_view import PageView
from casework.ui.widgets.tasks import TaskRunner


class _HtmlView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Preview of the report")
        self.setStyleSheet(theme.sheet("paper.qss"))
        self.setFont(theme.font(14))
        self.document().setDocumentMargin(26)
        # With links reachable by keyboard, Tab would visit every citation before it left the page.
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.anchorClicked.connect(lambda link: self.scrollToAnchor(link.fragment()))

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        return QImage()


class ExportPreview(QStackedWidget):
    """Shows an export as its reader will see it: as a page, a table or text."""

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._printed = PageView(tasks)
        self._message = Label(wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setMargin(40)
        restyle(self._message, role="card")
        self._page, self._table, self._text = (
            _HtmlView(),
            GridView("Preview of the table"),
            LineView("Preview of the text"),
        )
        self._table.setTabKeyNavigation(False)
        for page in (self._message, self._printed, self._page, self._table, self._text):
            self.addWidget(page)

    def set_text(self, text: str, tone: str = "muted") -> None:
        self._message.set_text(text, tone)
        self.setCurrentWidget(self._message)

    def present(self, preview: HtmlPreview | PrintedPages | TextGrid | str) -> None:
        match preview:
            case PrintedPages():
                self._printed.present(preview)
                self.setCurrentWidget(self._printed)
            case HtmlPreview():
                self._page.setHtml(preview.html)
                self.setCurrentWidget(self._page)
            case TextGrid(rows=()):
                self.set_text("The case has no data for this table yet. The file would contain only the column names.")
            case TextGrid():
                self._table.present(preview)
                self.setCurrentWidget(self._table)
            case str():
                self._text.present(preview.split("\n"))
                self.setCurrentWidget(self._text)
