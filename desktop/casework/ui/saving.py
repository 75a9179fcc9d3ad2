"""Ask where to save an export, and whether it may replace a file that is not an earlier export."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QFileDialog, QWidget

from casework.records.approvals import Confirmation
from casework.records.exports import ExistingFileError
from casework.ui.widgets.dialogs import confirm, run_dialog

T = TypeVar("T")


async def save_export(
    parent: QWidget, title: str, name: str, write: Callable[[Path, bool], Awaitable[T]]
) -> tuple[Path, T] | None:
    """Return the chosen path and the result of `write(path, force)`, or None if the analyst cancelled."""
    if (path := await choose_export_path(parent, title, name)) is None:
        return None
    try:
        return path, await write(path, False)
    except ExistingFileError as error:
        question = Confirmation("Replace this file?", f"{error} If you replace it, its content is lost.", "Replace")
    return (path, await write(path, True)) if await confirm(parent, question, risky=True) else None


async def choose_export_path(parent: QWidget, title: str, name: str) -> Path | None:
    chooser = QFileDialog(parent, title)
    chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog's own question would be the same for an earlier export as for the only copy of a log.
    chooser.setOption(QFileDialog.Option.DontConfirmOverwrite)
    chooser.selectFile(name)
    return Path(chooser.selectedFiles()[0]) if await run_dialog(chooser) else None
