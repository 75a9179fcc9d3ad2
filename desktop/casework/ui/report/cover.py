"""The title and the names on the report's first page, and the Word template."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from casework.records.report import LONGEST_NAME
from casework.records.settings import ReportSettings
from casework.ui.report.state import ReportState
from casework.ui.widgets.controls import STRETCH, ElidedLabel, Label, button, column, line_edit, row
from casework.ui.widgets.dialogs import run_dialog

_FIELDS = {
    "title": ("Title", "The name of the case"),
    "prepared_for": ("Prepared for", "The client"),
    "prepared_by": ("Prepared by", "You or your firm"),
}
_ABOUT_TEMPLATES = (
    "A Word report takes its styles, header, footer and logo from your own document. If a paragraph in it reads "
    "{{report}}, the report goes there and the rest is kept. This applies to every case."
)


class CoverPage(QWidget):
    """Edits the title and who the report is for and by, and chooses the firm's Word document."""

    def __init__(self, state: ReportState) -> None:
        super().__init__()
        self._state, layout = state, column(spacing=6)
        self.fields = {name: line_edit(*texts) for name, texts in _FIELDS.items()}
        for name, field in self.fields.items():
            field.setMaxLength(LONGEST_NAME)
            field.editingFinished.connect(partial(self._save, name))
            layout.addLayout(column(Label(field.accessibleName(), "strong"), field, spacing=4, margins=(0, 0, 0, 8)))
        self._template = ElidedLabel()
        choose = button("Choose…", lambda: state.session.tasks.start(self._choose()))
        self._remove = button("Use none", partial(self._set_template, ""), "link")
        about = Label(_ABOUT_TEMPLATES, "note", "muted", wrap=True)
        layout.addLayout(
            column(Label("Word template", "strong"), about, self._template, row(choose, self._remove, STRETCH))
        )
        layout.addStretch(1)
        self.setLayout(layout)
        state.changed.connect(self._update)
        state.leaving.connect(self.save)

    def save(self) -> None:
        for name in self.fields:
            self._save(name)

    def hideEvent(self, _: QHideEvent) -> None:
        self.save()

    def _save(self, name: str) -> None:
        if (field := self.fields[name]).isModified():
            field.setModified(False)
            values = {name: " ".join(field.text().split())}
            self._state.save(lambda report: report.change(**values))

    def _update(self) -> None:
        for name, field in self.fields.items():
            if not (field.isModified() or self._state.is_saving) and field.text() != getattr(self._state.plan, name):
                field.setText(getattr(self._state.plan, name))
        path = self._state.session.settings_or_defaults().report.template
        self._template.set_text(Path(path).name or "Casework's own styles")
        self._remove.setVisible(bool(path))

    async def _choose(self) -> None:
        chooser = QFileDialog(self, "Choose a Word template", filter="Word documents (*.docx *.dotx)")
        chooser.setFileMode(QFileDialog.FileMode.ExistingFile)
        if await run_dialog(chooser):
            self._set_template(chooser.selectedFiles()[0])

    def _set_template(self, path: str) -> None:
        self._state.session.workspace.preferences.update(report=ReportSettings(path))
        self._update()
