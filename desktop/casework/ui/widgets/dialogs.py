"""Dialogs that can be awaited. `exec()` is never used, because its nested event loop would freeze other tasks."""

import asyncio
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from casework.records.approvals import Confirmation
from casework.ui.widgets.controls import STRETCH, Item, Label, button, column, line_edit, row

MARGINS = (22, 20, 22, 18)


async def run_dialog(dialog: QDialog, *, modal: bool = True) -> bool:
    """Show a dialog until it closes, and return whether it was accepted. Cancelling the wait closes it."""
    result: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(
        lambda code: None if result.done() else result.set_result(code == QDialog.DialogCode.Accepted)
    )
    if modal:
        dialog.open()
    else:
        dialog.show()
    try:
        return await result
    finally:
        dialog.hide()
        # Delete it later, because the caller still has to read what was typed.
        asyncio.get_running_loop().call_soon(dialog.deleteLater)


class FieldsDialog(QDialog):
    """A dialog with a question, some fields and two buttons. Enter accepts, unless `risky` is true."""

    def __init__(self, parent: QWidget, question: Confirmation, *fields: Item, risky: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle(question.title)
        self.setMinimumWidth(460)
        cancel = button(question.decline, self.reject)
        accept = button(question.accept, self.accept, "primary")
        text = Label(wrap=True)
        text.set_text(question.text)
        layout = column(Label(question.title, "title"), text, *fields, spacing=12, margins=MARGINS)
        layout.addLayout(row(STRETCH, cancel, accept))
        self.setLayout(layout)
        text.setVisible(bool(question.text))
        # Qt would take the height that the wrapped text needs in a narrower dialog.
        self.ensurePolished()
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))
        (cancel if risky else accept).setDefault(True)
        (self.findChild(QLineEdit) or cancel).setFocus(Qt.FocusReason.OtherFocusReason)


async def confirm(parent: QWidget, question: Confirmation, *, risky: bool = False) -> bool:
    return await run_dialog(FieldsDialog(parent, question, risky=risky))


async def ask_text(parent: QWidget, question: Confirmation, initial: str = "") -> str | None:
    field = line_edit(question.title)
    field.setText(initial)
    field.selectAll()
    return field.text() if await run_dialog(FieldsDialog(parent, question, field)) else None


async def choose_files(parent: QWidget, title: str, mode: QFileDialog.FileMode, kinds: str = "") -> list[Path]:
    dialog = QFileDialog(parent, title, "", kinds)
    dialog.setFileMode(mode)
    return [Path(name) for name in dialog.selectedFiles()] if await run_dialog(dialog) else []


async def choose_destination(parent: QWidget, title: str, name: str) -> Path | None:
    dialog = QFileDialog(parent, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    return Path(dialog.selectedFiles()[0]) if await run_dialog(dialog) else None
