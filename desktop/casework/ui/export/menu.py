"""The ways into the export dialog."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from casework.records.errors import UsageError
from casework.records.exports import FORMATS
from casework.ui.export.dialog import ExportDialog
from casework.ui.kit.controls import add_action
from casework.ui.kit.dialogs import answered
from casework.ui.kit.tasks import Work
from casework.ui.record_actions import RecordActions
from casework.ui.session import Session


def fill_export_menu(menu: QMenu, window: QWidget, session: Session) -> None:
    def offer(text: str, action: Callable[[], Work]) -> None:
        add_action(menu, f"{text}…", lambda: session.tasks.start(action()))

    if (case := session.case) is None:
        menu.addAction("Open a case to export it").setEnabled(False)
        return
    for each in FORMATS.values():
        offer(each.title, partial(export_case, window, session, each.name))
    menu.addSeparator()
    offer("Sealed bundle", partial(RecordActions(window, session).export_bundle, case))


async def export_case(window: QWidget, session: Session, name: str = "pdf") -> None:
    if session.case is None:
        raise UsageError("Open a case to export it.")
    await answered(ExportDialog(window, session, session.case, FORMATS[name]))
