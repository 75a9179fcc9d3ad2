"""The Servers page of the settings."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from casework.records.approvals import Confirmation
from casework.records.formatting import counted
from casework.records.servers import ServerInfo
from casework.records.tools import Readiness
from casework.ui.evidence.lines import LineView
from casework.ui.session import WindowSession
from casework.ui.settings.server_form import ServerForm
from casework.ui.widgets.controls import STRETCH, Label, add_action, button, column, menu_button, row
from casework.ui.widgets.dialogs import MARGINS, choose_files, confirm
from casework.ui.widgets.status_list import StatusList, list_with_details
from casework.ui.widgets.tasks import Work, show_errors_in
from casework.workspace import other_programs_files

_TONES = {Readiness.READY: "good", Readiness.FAILED: "bad", Readiness.CONNECTING: "muted", Readiness.DISABLED: "muted"}
_ABOUT = (
    "A local server is a program that runs with your permissions. Each tool needs approval until you mark it as safe."
)
_REFRESH_MS = 300


class ServersPage(QWidget):
    """Lets the analyst add, edit, test, sign in to, import and remove MCP servers, and read their logs."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self._servers = session, session.workspace.servers
        self._servers.read()
        self._infos: list[ServerInfo] = []
        self._chosen = next((each.name for each in self._servers.infos()), "")
        self._shown: object = None
        # The log of the last test, which is shown in place of the server's own log.
        self._trial_log: str | None = None
        self._needs_sign_in = False
        self.status_list, self.form, self.log = StatusList("Servers"), ServerForm(), LineView("The server's log")
        self.log.setPlaceholderText("The server's log")
        self.state, self.outcome = Label(wrap=True), Label(wrap=True)
        self._remove = button("Remove", lambda: self._start(self._remove_server()), tone="bad")
        self._again = button("Reconnect", lambda: self._start(self._reconnect()))
        test, save = (
            button("Test", lambda: self._start(self._test())),
            button("Save", lambda: self._start(self._save()), "primary"),
        )
        buttons = row(button("New", partial(self._choose, "")), menu_button("Import", self._fill_import), STRETCH)
        right = column(
            self.form, self.state, self.log, self.outcome, row(self._remove, STRETCH, self._again, test, save)
        )
        self.setLayout(
            column(
                Label(_ABOUT, tone="muted", wrap=True),
                list_with_details(self.status_list, buttons, right),
                spacing=12,
                margins=MARGINS,
            )
        )
        self.status_list.picked.connect(lambda: self._choose(self._infos[self.status_list.currentIndex().row()].name))
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._refresh)
        timer.start()
        self._choose(self._chosen)

    def cancel_tasks(self) -> None:
        self._session.tasks.replace(self, None)

    def _choose(self, name: str) -> None:
        self._chosen, self._trial_log = name, None
        self.form.present(name, next((each.config for each in self._servers.infos() if each.name == name), None))
        self.outcome.set_text("")
        # Wait until the list's signal has been handled, because refreshing rebuilds the list.
        QTimer.singleShot(0, self, self._refresh)

    def _refresh(self) -> None:
        self._infos = infos = self._servers.infos()
        info = next((each for each in infos if each.name == self._chosen), None)
        log = self._trial_log or (self._servers.log(info.name) if info else "")
        if self._shown == (infos, info, log):
            return
        self._shown = infos, info, log
        entries = [(each.name, str(each.state), _TONES.get(each.state, "warn")) for each in infos]
        self.status_list.present(entries, infos.index(info) if info else -1)
        self.state.set_text(_described(info) if info else "", _TONES.get(info.state, "warn") if info else "")
        self.log.present(log.splitlines())
        self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())
        self._needs_sign_in = info is not None and info.state is Readiness.NEEDS_SIGN_IN
        self._again.setText("Sign in" if self._needs_sign_in else "Reconnect")
        for each in (self._again, self._remove, self.state):
            each.setVisible(info is not None)

    def _start(self, work: Work) -> None:
        self._session.tasks.replace(self, show_errors_in(work, self.outcome))

    async def _test(self) -> None:
        name, config = self.form.entered()
        self.outcome.set_text("Testing…", "muted")
        info, self._trial_log = await self._servers.test(name, config)
        self.outcome.set_text(f"Test: {_described(info)}", _TONES.get(info.state, "warn"))

    async def _save(self) -> None:
        name, config = self.form.entered()
        if not self._chosen and name in [each.name for each in self._infos]:
            self.outcome.set_text("✗ A server with that name already exists.", "bad")
            return
        await self._servers.save(name, config)
        self._servers.start()
        self._choose(name)
        self.outcome.set_text("✓ Saved.", "good")

    async def _reconnect(self) -> None:
        async def open_url(url: str) -> None:
            self.outcome.set_text(f"Sign in in your browser. If it did not open, go to {url}", "warn")
            QDesktopServices.openUrl(QUrl(url))

        self._trial_log = None
        await self._servers.reconnect(self._chosen, open_url if self._needs_sign_in else None)
        self.outcome.set_text("")

    async def _remove_server(self) -> None:
        text = f"“{self._chosen}” will be stopped, and its secrets deleted from the keyring. Its evidence is kept."
        if await confirm(self, Confirmation("Remove this server?", text, "Remove"), risky=True):
            await self._servers.remove(self._chosen)
            self._choose("")

    def _fill_import(self, menu: QMenu) -> None:
        for program, path in other_programs_files().items():
            add_action(menu, f"From {program}", partial(lambda file: self._start(self._import(file)), path))
        add_action(menu, "From a file…", lambda: self._start(self._import(None)))

    async def _import(self, known: Path | None) -> None:
        mode = QFileDialog.FileMode.ExistingFile
        for path in [known] if known else await choose_files(self, "Import servers", mode, "JSON (*.json)"):
            self._servers.read()
            before = len(self._servers.infos())
            # There is one line for each server in the file, and an import never replaces a server.
            lines = await self._servers.import_from(path)
            complete = len(self._servers.infos()) - before >= len(lines)
            self._servers.start()
            self.outcome.set_text("\n".join(lines), "good" if complete else "warn")


def _described(info: ServerInfo) -> str:
    if info.state is Readiness.READY:
        return f"✓ Ready, with {counted(len(info.tools), 'tool')}. Protocol {info.protocol}."
    return f"{info.state.capitalize()}. {info.problem}".strip()
