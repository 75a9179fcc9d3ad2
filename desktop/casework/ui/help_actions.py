"""What the Help menu does."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from casework import __version__
from casework.records.errors import NotFoundError
from casework.ui.kit.dialogs import answered
from casework.ui.manual import Manual
from casework.ui.record_actions import Report
from casework.ui.session import Session
from casework.workspace import in_thread, manual


class HelpActions:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        self._manual: Manual | None = None

    async def manual(self, page: str = "") -> None:
        """`page` is as a link gives it, such as window.md#keys."""
        dialog, opened_here = self._manual or Manual(self._window), self._manual is None
        dialog.show()
        dialog.activateWindow()
        if page:
            dialog.page.anchorClicked.emit(QUrl(page))
        if opened_here:
            self._manual = dialog
            try:
                await answered(dialog, modal=False)
            finally:
                self._manual = None

    async def check(self) -> None:
        from casework.workspace import doctor

        with self._session.working("Checking the keyring, model, servers and cases"):
            found = await doctor.examine(self._session.workspace)
        signs, faulty = {"ok": "✓", "note": "·", "fault": "✗"}, any(each.state == "fault" for each in found)
        lines = [f"{signs[each.state]} {each.subject}: {each.text}" for each in found]
        title, tone = ("✗ Something needs mending", "bad") if faulty else ("✓ Nothing is wrong", "good")
        await answered(Report(self._window, title, tone, lines))

    async def show_log(self) -> None:
        if not (log := self._session.workspace.home.error_log).exists():
            raise NotFoundError("There is no error log, since nothing has failed unexpectedly.")
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(log.parent)))

    async def about(self) -> None:
        lead = ["Casework sends no telemetry. It is built with the following, under their own licences.", ""]
        await answered(
            Report(self._window, f"Casework {__version__}", "", lead + (await in_thread(manual.licences)).splitlines())
        )
