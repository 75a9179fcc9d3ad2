"""The Export dialog and the menu that opens it."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QDialog, QListWidget, QListWidgetItem, QMenu, QWidget

from casework.records.errors import CaseworkError, UsageError
from casework.records.exports import FORMATS, Export, ExportFormat
from casework.records.formatting import byte_size
from casework.ui.export.preview import ExportPreview
from casework.ui.record_actions import RecordActions
from casework.ui.saving import save_export
from casework.ui.session import WindowSession
from casework.ui.widgets.banner import Banner
from casework.ui.widgets.controls import ElidedLabel, Label, add_action, button, clear_layout, column, frame, row
from casework.ui.widgets.dialogs import run_dialog
from casework.ui.widgets.tasks import Work
from casework.workspace import OpenCase, exports

_FORMATS = list(FORMATS.values())
_SIZE = QSize(1040, 760)
_SCREEN_MARGIN = QSize(40, 60)
_NOTE, _WORD = FORMATS["note"], FORMATS["docx"]
_ABOUT_WORD = "This is the document's content. Word lays out its pages."


class ExportDialog(QDialog):
    """Lets the analyst choose a format, preview the export and save it."""

    def __init__(self, parent: QWidget, session: WindowSession, case: OpenCase, first: ExportFormat) -> None:
        super().__init__(parent)
        self._session, self._case = session, case
        self._export: Export | None = None
        self.setWindowTitle("Export")
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - _SCREEN_MARGIN))
        self.formats = QListWidget()
        self.formats.setAccessibleName("Format")
        for each in _FORMATS:
            item = QListWidgetItem(each.title, self.formats)
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, each.purpose)
            item.setSizeHint(QSize(0, 32))
        side = frame(column(Label("Export as", "strong", "muted"), self.formats, margins=(14, 22, 14, 14)), "panel")
        side.setFixedWidth(190)
        self._title, self._purpose = Label(role="title"), Label(tone="muted", wrap=True)
        self._alerts, self.preview = column(), ExportPreview(session.tasks)
        self._remarks, self._outcome = Label(tone="muted", wrap=True), ElidedLabel()
        self._copy, self._save = button("Copy", self._copy_note), button("Save…", self._begin_saving, "primary")
        self._save.setDefault(True)
        actions = row(self._outcome, button("Close", self.reject), self._copy, self._save)
        main = column(column(self._title, self._purpose, spacing=2), self._alerts, spacing=10, margins=(20, 18, 20, 16))
        main.addWidget(self.preview, 1)
        main.addLayout(column(self._remarks, actions, spacing=10))
        self.setLayout(row(side, main, spacing=0))
        self.formats.currentRowChanged.connect(lambda index: self._choose(_FORMATS[index]))
        self.formats.setCurrentRow(_FORMATS.index(first))
        self.formats.setFocus()
        self.finished.connect(self._cancel_tasks)

    def _choose(self, chosen: ExportFormat) -> None:
        self._export = None
        self._title.set_text(chosen.title)
        self._purpose.set_text(chosen.purpose)
        self._copy.setVisible(chosen == _NOTE)
        for action in (self._copy, self._save):
            action.setEnabled(False)
        for label in (self._remarks, self._outcome):
            label.set_text("")
        clear_layout(self._alerts)
        self.preview.set_text("Verifying the record and preparing the export…")
        self._session.tasks.replace((self, "render"), self._render(chosen))

    def _cancel_tasks(self) -> None:
        for work in ("render", "save"):
            self._session.tasks.replace((self, work), None)

    async def _render(self, chosen: ExportFormat) -> None:
        try:
            self._export = export = await exports.render(self._session.workspace, self._case, chosen)
        except CaseworkError as error:
            self.preview.set_text(f"✗ The export could not be made. {error}", "bad")
            return
        rendering = export.rendering
        self.preview.present(rendering.preview)
        remarks = [
            _ABOUT_WORD if chosen == _WORD else "",
            "The preview shows only the beginning." if rendering.preview_cut else "",
            *rendering.omissions,
        ]
        self._remarks.set_text(" ".join(filter(None, remarks)))
        if export.verification.ok:
            size = f" · {byte_size(len(rendering.content))}" if rendering.content else ""
            self._outcome.set_text(f"✓ The record is intact{size}", "good")
        else:
            headline = "✗ The record failed verification. The export includes this warning"
            self._alerts.addWidget(Banner("bad", headline, export.verification.problems[0][:300]))
        for action in (self._copy, self._save):
            action.setEnabled(True)

    def _copy_note(self) -> None:
        if self._export:
            QApplication.clipboard().setText(self._export.rendering.content.decode())
            self._outcome.set_text("✓ Copied to the clipboard", "good")

    def _begin_saving(self) -> None:
        if self._export:
            self._session.tasks.replace((self, "save"), self._write(self._export))

    async def _write(self, export: Export) -> None:
        def write(path: Path, force: bool) -> Awaitable[None]:
            self._outcome.set_text("Saving…")
            return exports.save(self._session.workspace, self._case, export, path, force=force)

        name, before = self._case.folder.name + export.format.ending, self._outcome.text()
        try:
            saved = await save_export(self, f"Save the {export.format.title}", name, write)
        except CaseworkError as error:
            self._outcome.set_text(f"✗ Not saved. {error}", "bad")
            return
        if saved is None:
            self._outcome.set_text(before, "good")
            return
        if copied := export.format == _NOTE:
            self._copy_note()
        self._outcome.set_text(f"✓ {'Copied to the clipboard, and saved' if copied else 'Saved'} as {saved[0]}", "good")


def fill_export_menu(menu: QMenu, window: QWidget, session: WindowSession) -> None:
    def offer(text: str, action: Callable[[], Work]) -> None:
        add_action(menu, f"{text}…", lambda: session.tasks.start(action()))

    if (case := session.case) is None:
        menu.addAction("Open a case to export it").setEnabled(False)
        return
    for each in FORMATS.values():
        offer(each.title, partial(export_case, window, session, each.name))
    menu.addSeparator()
    offer("Sealed bundle", partial(RecordActions(window, session).export_bundle, case))


async def export_case(window: QWidget, session: WindowSession, name: str = "pdf") -> None:
    """Show the Export dialog with the named format selected. Raise `UsageError` if no case is open."""
    if session.case is None:
        raise UsageError("Open a case to export it.")
    await run_dialog(ExportDialog(window, session, session.case, FORMATS[name]))
