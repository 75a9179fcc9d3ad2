"""The Lookups and SIEM page of the settings."""

from contextlib import suppress

from PySide6.QtWidgets import QFileDialog, QWidget

from casework.records.errors import SettingsError
from casework.records.formatting import counted
from casework.records.services import ServiceInfo
from casework.records.settings import ServiceSettings, SiemSettings
from casework.ui.session import WindowSession
from casework.ui.settings.service_form import ServiceForm
from casework.ui.widgets.controls import STRETCH, Label, button, column, row
from casework.ui.widgets.dialogs import MARGINS, choose_files
from casework.ui.widgets.status_list import StatusList, list_with_details
from casework.ui.widgets.tasks import Work, show_errors_in

_ABOUT = (
    "A lookup sends one indicator to a third party, and asks you first. It never submits anything for analysis. "
    "It refuses private addresses, and the ranges and domains that you list under Preferences."
)


class ServicesPage(QWidget):
    """Lets the analyst switch each lookup and the SIEM on or off, and enter its key and address."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self._services = session, session.workspace.services
        self._infos, self._chosen = self._services.infos(), 0
        self.status_list = StatusList("Lookups and SIEM")
        self.form = ServiceForm(self._info, lambda: session.tasks.start(self._choose_ca_file()))
        self._title, self._about = Label(role="title"), Label(tone="muted", wrap=True)
        self.outcome = Label(wrap=True)
        self._forget = button("Forget key", lambda: self._start(self._forget_key()), tone="bad")
        self._test = button("Test", lambda: self._start(self._test_siem()))
        buttons = row(self._forget, STRETCH, self._test, button("Save", lambda: self._start(self._save()), "primary"))
        heading = column(self._title, self._about, spacing=4)
        details = column(heading, self.form, self.outcome, STRETCH, buttons, spacing=14)
        about = Label(_ABOUT, tone="muted", wrap=True)
        self.setLayout(column(about, list_with_details(self.status_list, row(), details), spacing=12, margins=MARGINS))
        self.status_list.picked.connect(self._pick)
        self.form.edited.connect(lambda: self.outcome.set_text("Not saved yet.", "warn"))
        self._list()
        self._present()

    def cancel_tasks(self) -> None:
        self._session.tasks.replace(self, None)

    @property
    def _info(self) -> ServiceInfo:
        return self._infos[self._chosen]

    def _pick(self) -> None:
        self.cancel_tasks()
        self._chosen = self.status_list.currentIndex().row()
        # A cancelled save still finishes on its thread, so read the settings again.
        with suppress(SettingsError):
            self._infos = self._services.infos()
        self._present()

    def _list(self) -> None:
        self.status_list.present([(each.kind.title, *_state(each)) for each in self._infos], self._chosen)

    def _present(self) -> None:
        info = self._info
        self._title.set_text(info.kind.title)
        self._about.set_text(info.kind.about)
        self.form.present(info)
        self._forget.setVisible(info.credential is not None)
        self._test.setVisible(isinstance(info.saved, SiemSettings))
        self.outcome.set_text(f"It still needs {info.lacks}." if info.saved.on and info.lacks else "", "warn")

    def _start(self, work: Work) -> None:
        self._session.tasks.replace(self, show_errors_in(work, self.outcome))

    async def _save(self) -> None:
        saved = await self._store(*self.form.entered())
        self.outcome.set_text("✓ Saved. It can be used from now on." if saved.ready else "✓ Saved. It is off.", "good")

    async def _forget_key(self) -> None:
        await self._store(self._info.without_key, "")
        self.outcome.set_text("✓ The key is deleted from the keyring.", "good")

    async def _store(self, service: ServiceSettings, key: str) -> ServiceInfo:
        self.outcome.set_text("Saving…", "muted")
        self._infos[self._chosen] = saved = await self._services.save(self._info.kind.name, service, key)
        self._list()
        self._present()
        self._session.changed.emit()
        return saved

    async def _test_siem(self) -> None:
        entered, key = self.form.entered()
        assert isinstance(entered, SiemSettings)
        self.outcome.set_text("Testing…", "muted")
        names = await self._services.test(entered, key)
        self.outcome.set_text(f"✓ Connected. You can search {counted(names, 'index', 'indices')}.", "good")

    async def _choose_ca_file(self) -> None:
        kinds = "Certificates (*.pem *.crt *.cer);;All files (*)"
        for path in await choose_files(self, "Choose a CA file", QFileDialog.FileMode.ExistingFile, kinds):
            self.form.ca_file.setText(str(path))
            self.form.edited.emit()


def _state(info: ServiceInfo) -> tuple[str, str]:
    if info.saved.on:
        return ("on", "good") if info.ready else ("not set up", "warn")
    return "off", "muted"
