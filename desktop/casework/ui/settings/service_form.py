"""The form for one lookup service or for the SIEM."""

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from casework.records.errors import UsageError
from casework.records.services import KeyNeed, ServiceInfo
from casework.records.settings import ServiceSettings, SiemSettings
from casework.ui.widgets.controls import Handler, Label, button, line_edit, row, split_values

_ADDRESSES = {"dns": "This computer's resolver, or an IP address", "siem": "https://siem.example.org:9200"}


class ServiceForm(QWidget):
    """Edits a service's address and key. For the SIEM it also has a user, a CA file, indices and a time field."""

    # Emitted when the analyst changes a field, and not by `present`.
    edited = Signal()

    def __init__(self, info: ServiceInfo, choose_ca_file: Handler) -> None:
        super().__init__()
        self._info = info
        self.on = QCheckBox("Let the assistant use it")
        self.address, self.key = line_edit("Address"), line_edit("Key or password")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.user = line_edit("User", "Leave empty for an API key, a bearer token or no sign-in")
        self.ca_file = line_edit("CA file", "Leave empty for this computer's certificates")
        self.indices = line_edit("Allowed indices", "logs-*, alerts")
        self.time_field = line_edit("Time field", SiemSettings().time_field)
        self._key_label = Label()
        self._ca_row = row(self.ca_file, button("Choose…", choose_ca_file))
        self._form = QFormLayout(self, verticalSpacing=9, horizontalSpacing=14)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(self.on)
        for field in (self.address, self.user):
            self._form.addRow(field.accessibleName(), field)
        self._form.addRow(self._key_label, self.key)
        self._form.addRow(self.ca_file.accessibleName(), self._ca_row)
        for field in (self.indices, self.time_field):
            self._form.addRow(field.accessibleName(), field)
        self.user.textChanged.connect(self._name_key)
        self.on.clicked.connect(lambda: self.edited.emit())
        for field in self.findChildren(QLineEdit):
            field.textEdited.connect(lambda: self.edited.emit())
        self.key.textEdited.connect(self._switch_on_if_new)

    def present(self, info: ServiceInfo) -> None:
        self._info, saved = info, info.saved
        self.on.setChecked(saved.on)
        self.address.setText(saved.address)
        self.address.setPlaceholderText(info.kind.default_address or _ADDRESSES[info.kind.name])
        self.key.clear()
        unsaved = "Kept in the keyring" if info.kind.key is KeyNeed.REQUIRED else "Optional. Kept in the keyring"
        self.key.setPlaceholderText("Saved in the keyring; type to replace it" if saved.has_key else unsaved)
        self._form.setRowVisible(self.key, info.kind.key is not KeyNeed.NONE)
        self._form.setRowVisible(self._ca_row, isinstance(saved, SiemSettings))
        siem = saved if isinstance(saved, SiemSettings) else SiemSettings()
        self.ca_file.setText(siem.ca_file)
        texts = ((self.user, siem.user), (self.indices, ", ".join(siem.indices)), (self.time_field, siem.time_field))
        for field, text in texts:
            field.setText(text)
            self._form.setRowVisible(field, isinstance(saved, SiemSettings))
        self._name_key()

    def entered(self) -> tuple[ServiceSettings, str]:
        """Return the settings and any key that was typed, or raise `UsageError`.

        Settings with no field are unchanged.
        """
        service = replace(self._info.saved, on=self.on.isChecked(), address=self.address.text().strip())
        if not isinstance(service, SiemSettings):
            return service, self.key.text().strip()
        try:
            service = replace(
                service,
                user=self.user.text().strip(),
                ca_file=self.ca_file.text().strip(),
                indices=split_values(self.indices.text()),
                time_field=self.time_field.text().strip() or SiemSettings().time_field,
            )
        except ValueError as error:
            raise UsageError(f"{error}.") from error
        # A password may begin or end with a space.
        return service, self.key.text() if service.user else self.key.text().strip()

    def _name_key(self) -> None:
        self._key_label.setText("Password" if self.user.text().strip() else "API key")

    def _switch_on_if_new(self) -> None:
        """Switch the service on when its first key is typed, because the analyst then intends to use it."""
        if not self._info.saved.has_key:
            self.on.setChecked(True)
