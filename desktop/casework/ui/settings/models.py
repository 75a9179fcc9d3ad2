"""The Models page of the settings."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from casework.records.errors import CaseworkError, SecretsError, UsageError
from casework.records.formatting import byte_size, visible
from casework.records.models import UNKNOWN_DESTINATION, ProviderPreset
from casework.records.settings import EMBEDDED, ModelProfile
from casework.records.updates import Announcement, EngineUpdate, Progress
from casework.ui.session import ConversationRef, WindowSession
from casework.ui.widgets.controls import STRETCH, Label, add_action, button, column, line_edit, row, temporary_menu
from casework.ui.widgets.dialogs import MARGINS, choose_files
from casework.ui.widgets.tasks import Work

_NEW = ""
_OWN_INSTRUCTIONS = "Leave empty to use the default. You can use $sources, $date, $system, $steps and $minutes."
_SMALLEST_WINDOW = 256
_ABOUT_DESTINATIONS = {
    "": "Case data stays on this computer.",
    UNKNOWN_DESTINATION: (
        "Case data goes to this server. If it is Ollama and the model runs in the cloud, you are asked first."
    ),
}


class ModelsPage(QWidget):
    """Lets the analyst choose the embedded model or a server, enter its key, and test the connection."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._preferences, self._models = session.workspace.preferences, session.workspace.models
        self._announced: list[str] = []
        self.profiles, self.catalogue = QComboBox(), QComboBox()
        self.catalogue.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.name = line_edit("Name", "A name to show in Casework")
        self.address = line_edit("Address", "http://localhost:1234/v1")
        self.service = QComboBox()
        self.service.addItem("Any Chat Completions server", "")
        self._presets = self._models.presets()
        for preset in self._presets.values():
            self.service.addItem(preset.title, preset.id)
        self.model = line_edit("Model", "The model's name on the server")
        self._model_row = row(self.model, button("List…", lambda: self._start(self._list_models())))
        self.instructions = QPlainTextEdit(placeholderText=_OWN_INSTRUCTIONS, tabChangesFocus=True)
        self.instructions.setAccessibleName("Instructions")
        self.instructions.setFixedHeight(90)
        self.key = line_edit("API key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.tokens = line_edit("Context window", "Size in tokens. Leave empty to detect it")
        self.outcome, self._about = Label(wrap=True), Label(tone="muted", wrap=True)
        self._about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._file_row = row(self.catalogue, button("GGUF file…", lambda: session.tasks.start(self._choose_file())))
        self._form = QFormLayout(verticalSpacing=9, horizontalSpacing=14)
        self._form.addRow("Use", self.profiles)
        self._form.addRow("Model", self._file_row)
        self._form.addRow("Service", self.service)
        for field in (self.name, self.address, self.key):
            self._form.addRow(field.accessibleName(), field)
        self._form.addRow("Model", self._model_row)
        for other in (self.tokens, self.instructions):
            self._form.addRow(other.accessibleName(), other)
        self._form.addRow("", self._about)
        self._remove = button("Remove", lambda: self._start(self._remove_profile()), tone="bad")
        test = button("Test connection", lambda: self._start(self._test()))
        save = button("Save and use", lambda: self._start(self._save()), "primary")
        self.setLayout(
            column(self._form, self.outcome, STRETCH, row(self._remove, STRETCH, test, save), margins=MARGINS)
        )
        self._list_profiles()
        self.profiles.currentIndexChanged.connect(self._load)
        self.catalogue.currentIndexChanged.connect(self._describe)
        self.service.activated.connect(self._apply_preset)
        self.address.textChanged.connect(self._describe)
        self.model.textChanged.connect(self._describe)

    def cancel_tasks(self) -> None:
        self._session.tasks.replace(self, None)

    def select_service(self, service: str) -> None:
        """Select the embedded model, or start a new server from the preset with this id."""
        self.profiles.setCurrentIndex(self.profiles.findData(EMBEDDED if service == EMBEDDED else _NEW))
        if service != EMBEDDED:
            self.service.setCurrentIndex(self.service.findData(service))
            self._apply_preset()
            self.service.setFocus()

    @property
    def _embedded(self) -> bool:
        return self._saved_profile().provider == "embedded"

    def _saved_profile(self) -> ModelProfile:
        return self._known.get(self.profiles.currentData(), ModelProfile())

    def _list_profiles(self) -> None:
        settings = self._preferences.read()
        self._known = settings.profiles
        self.profiles.blockSignals(True)
        self.profiles.clear()
        for name in self._known:
            self.profiles.addItem("The model built into Casework" if name == EMBEDDED else name, name)
        self.profiles.addItem("Add a server…", _NEW)
        self.profiles.setCurrentIndex(self.profiles.findData(settings.model))
        self.profiles.blockSignals(False)
        self._load()

    def _load(self) -> None:
        self.cancel_tasks()
        profile, chosen = self._saved_profile(), self.profiles.currentData()
        self._form.setRowVisible(self._file_row, self._embedded)
        for field, text in (
            (self.name, chosen),
            (self.address, profile.base_url),
            (self.key, ""),
        ):
            field.setText(text)
            self._form.setRowVisible(field, not self._embedded)
        self.model.setText(profile.model)
        self.instructions.setPlainText(profile.instructions)
        self.service.setCurrentIndex(max(self.service.findData(profile.preset), 0))
        self._protocol = profile.provider
        self._form.setRowVisible(self.service, not self._embedded)
        self._form.setRowVisible(self._model_row, not self._embedded)
        self.name.setEnabled(chosen == _NEW)
        self.key.setPlaceholderText(
            "Saved in the keyring; type to replace it" if profile.needs_key else "If the server needs one"
        )
        self.tokens.setText(str(profile.context_window or ""))
        self._remove.setVisible(chosen not in (_NEW, EMBEDDED))
        self.catalogue.clear()
        self.catalogue.addItem("The best model that fits this computer", "")
        for entry, present in self._models.catalogue():
            self.catalogue.addItem(
                f"{entry.title}, {'installed' if present else byte_size(entry.size) + ' to download'}", entry.id
            )
        self._select_model(profile.model if self._embedded else "")
        self.outcome.set_text("")
        self._describe()

    def _apply_preset(self) -> None:
        preset = self._presets.get(self.service.currentData(), ProviderPreset())
        self._protocol = preset.provider
        self.address.setText(preset.base_url)
        if self.name.isEnabled() and self.name.text() in ("", *(each.title for each in self._presets.values())):
            self.name.setText(preset.title)

    async def _list_models(self) -> None:
        if self._models.takes_deployments(self._entered_profile()):
            self._show_status("Type the name of your deployment. This service does not list deployments.", "warn")
            return
        self._show_status("Asking the server…", "muted")
        names = await self._models.listed(self._entered_profile(), self.key.text())
        self._show_status("" if names else "The server lists no models.", "warn")
        matching = [name for name in names if self.model.text().strip().lower() in name.lower()]
        menu = temporary_menu(self)
        for name in names if self.model.text() in names or not matching else matching:
            add_action(menu, visible(name), partial(self.model.setText, name))
        menu.popup(self.model.mapToGlobal(self.model.rect().bottomLeft()))

    def _select_model(self, model: str) -> None:
        if self.catalogue.findData(model) < 0:
            self.catalogue.addItem(model, model)
        self.catalogue.setCurrentIndex(self.catalogue.findData(model))

    def _describe(self) -> None:
        if self._embedded:
            about = [
                entry.description for entry, _ in self._models.catalogue() if entry.id == self.catalogue.currentData()
            ]
            self._about.set_text(" ".join([*about, "It runs on this computer, so case data stays here."]))
            return
        try:
            host = self._models.destination(
                replace(self._saved_profile(), base_url=self.address.text().strip(), model=self.model.text().strip())
            )
        except UsageError:
            self._about.set_text("Choose a service, or type a server's address.")
        else:
            going = f"Case data will go to {host}, after you agree for each case."
            self._about.set_text(_ABOUT_DESTINATIONS.get(host, going))

    def _entered_profile(self) -> ModelProfile:
        typed = self.tokens.text().strip().replace(",", "").replace(" ", "")
        if typed and not (typed.isdecimal() and int(typed) >= _SMALLEST_WINDOW):
            raise UsageError(f"The context window must be a whole number of tokens, {_SMALLEST_WINDOW} or more.")
        window = int(typed) if typed else None
        kept = replace(
            self._saved_profile(), context_window=window, instructions=self.instructions.toPlainText().strip()
        )
        if self._embedded:
            return replace(kept, model=self.catalogue.currentData())
        profile = replace(
            kept,
            provider=self._protocol,
            preset=self.service.currentData(),
            base_url=self.address.text().strip(),
            model=self.model.text().strip(),
            needs_key=bool(self.key.text().strip())
            or self._models.keeps_key(self._saved_profile(), self.address.text()),
        )
        self._models.destination(profile)
        return profile

    def _start(self, work: Work) -> None:
        async def run() -> None:
            try:
                await work
            except CaseworkError as error:
                self._show_status(f"✗ {error}", "bad")

        self._announced = []
        self._session.tasks.replace(self, run())

    def _show_status(self, text: str, tone: str) -> None:
        self.outcome.set_text("\n".join([*self._announced, text]), tone)

    def _handle_update(self, event: EngineUpdate) -> None:
        if isinstance(event, Announcement):
            self._announced.append(event.text)
        elif isinstance(event, Progress):
            self._show_status(event.text + ("…" if event.fraction is None else f", {event.fraction:.0%}"), "muted")

    async def _test(self) -> None:
        self._show_status("Testing…", "muted")
        prompter = self._session.frontend(ConversationRef(None, None)).prompter
        self._show_status(
            f"✓ {await self._models.test(self._entered_profile(), self.key.text(), self._handle_update, prompter)}",
            "good",
        )

    async def _save(self) -> None:
        profile, name, warning = self._entered_profile(), self.name.text().strip(), ""
        name = name or profile.model
        if not name or (self.profiles.currentData() == _NEW and name in self._known):
            raise UsageError("Give the server a name that is not already in use.")
        if self.key.text().strip():
            try:
                await self._models.save_key(profile.base_url, self.key.text())
            except SecretsError as error:
                warning = f"Saved, but the key is kept only until you quit. {error}"
        self._preferences.update(models=self._preferences.read().models | {name: profile}, model=name)
        self._session.tasks.start(self._session.workspace.release_unused_models())
        self._list_profiles()
        self._show_status(warning or "✓ Saved. The next question goes to this model.", "warn" if warning else "good")
        self._session.changed.emit()

    async def _remove_profile(self) -> None:
        settings, name, profile = self._preferences.read(), self.profiles.currentData(), self._saved_profile()
        rest = {other: each for other, each in settings.models.items() if other != name}
        self._preferences.update(models=rest, model=EMBEDDED if settings.model == name else settings.model)
        self._session.tasks.start(self._models.forget_key(profile))
        self._list_profiles()
        self._session.changed.emit()

    async def _choose_file(self) -> None:
        for path in await choose_files(
            self, "Choose a model", QFileDialog.FileMode.ExistingFile, "GGUF models (*.gguf)"
        ):
            self._select_model(str(path))
