"""The Raw output tab of the evidence pane."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from casework.records.errors import CaseworkError
from casework.ui.evidence.pages import TextPages
from casework.ui.evidence.views import VIEWS
from casework.ui.widgets.controls import Label, restyle
from casework.ui.widgets.tasks import TaskRunner
from casework.workspace import EvidenceViewer

_TEXT = "Text"


class OutputView(QStackedWidget):
    """Shows raw output as text, or in another view that the analyst chooses."""

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._tasks = tasks
        self._evidence: EvidenceViewer | None = None
        self.text = TextPages(tasks)
        self.addWidget(self.text)
        # The parent widget adds this to its own layout.
        self.chooser = QComboBox()
        restyle(self.chooser, role="small")
        self.chooser.setAccessibleName("View the output as")
        self.chooser.addItems([_TEXT, *VIEWS])
        self.chooser.currentTextChanged.connect(self._choose)

    def present(self, evidence: EvidenceViewer | None, cited: tuple[int, int] | None = None, absent: str = "") -> None:
        self._evidence = evidence
        self.chooser.setCurrentText(_TEXT)
        self.chooser.setEnabled(evidence is not None)
        self.text.present(evidence, cited, absent)

    def _choose(self, name: str) -> None:
        self._replace_view(None)
        self._tasks.replace(self, self._build(name, self._evidence) if self._evidence and name in VIEWS else None)

    async def _build(self, name: str, evidence: EvidenceViewer) -> None:
        try:
            view = await VIEWS[name](evidence, self._tasks)
        except CaseworkError as error:
            view = label = Label(tone="muted", wrap=True)
            label.set_text(str(error))
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._replace_view(view)

    def _replace_view(self, view: QWidget | None) -> None:
        if earlier := self.widget(1):
            self.removeWidget(earlier)
            earlier.deleteLater()
        if view is not None:
            self.setCurrentIndex(self.addWidget(view))
