"""The form for one MCP server."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QFormLayout, QPlainTextEdit, QWidget

from casework.records.errors import UsageError
from casework.records.servers import Scalar, ServerConfig, as_text
from casework.ui.widgets.controls import Label, line_edit

_PAIR = re.compile(r"\s*([^\s=:]+)\s*[=:]\s*(.*?)\s*")


class ServerForm(QWidget):
    """Edits a server's name, its command or address, and its environment or headers."""

    def __init__(self) -> None:
        super().__init__()
        self._config: ServerConfig | None = None
        self.name = line_edit("Name", "Used as the prefix of its tool names")
        self.target = line_edit("Command or URL", "uvx mcp-server-time, or https://example.org/mcp")
        self.arguments = _lines("Arguments", "One on each line")
        self.values = _lines("Environment", "NAME=value, one on each line. Secrets are stored in the keyring")
        self.enabled = QCheckBox("Connect when Casework starts")
        self._values_label = Label()
        self._form = QFormLayout(self, verticalSpacing=7, horizontalSpacing=12)
        self._form.setContentsMargins(0, 0, 0, 0)
        for field in (self.name, self.target, self.arguments):
            self._form.addRow(field.accessibleName(), field)
        self._form.addRow(self._values_label, self.values)
        self._form.addRow("", self.enabled)
        self.target.textChanged.connect(self._follow_target)

    def present(self, name: str, config: ServerConfig | None) -> None:
        self._config = config
        self.name.setText(name)
        self.name.setEnabled(not name)
        self.target.setText(config.url or config.command if config else "")
        self.arguments.setPlainText("\n".join(map(as_text, config.args)) if config else "")
        values: Mapping[str, Scalar] = (config.headers if config.url else config.env) if config else {}
        self.values.setPlainText("\n".join(f"{key}={as_text(value)}" for key, value in values.items()))
        self.enabled.setChecked(not (config and config.disabled))
        self._follow_target()

    def entered(self) -> tuple[str, ServerConfig]:
        """Return the name and the configuration, or raise `UsageError`. Settings with no field are unchanged."""
        name, target, values = self.name.text().strip(), self.target.text().strip(), dict[str, Scalar]()
        if not (name and target):
            raise UsageError("Give the server a name, and a command or an address.")
        for number, line in enumerate(self.values.toPlainText().splitlines(), 1):
            if pair := _PAIR.fullmatch(line):
                values[pair[1]] = pair[2]
            elif line.strip():
                raise UsageError(f"Line {number} of the {self._values_label.text().lower()} is not NAME=value.")
        base = replace(self._config or ServerConfig(command=target), disabled=not self.enabled.isChecked())
        if self._is_remote:
            return name, replace(base, url=target, headers=values, command="", args=(), env={})
        try:
            whole = Path(target).expanduser().is_file() or (self._config and target == self._config.command)
            program, *words = [target] if whole else shlex.split(target.replace("\\", "\\\\"))
        except (ValueError, OSError, RuntimeError) as error:
            raise UsageError(f"The command cannot be read: {str(error).lower()}.") from error
        words += filter(None, map(str.strip, self.arguments.toPlainText().splitlines()))
        return name, replace(base, command=program, args=tuple(words), env=values, url="", headers={})

    @property
    def _is_remote(self) -> bool:
        return bool(re.match(r"\s*https?://", self.target.text(), re.IGNORECASE))

    def _follow_target(self) -> None:
        self._form.setRowVisible(self.arguments, not self._is_remote)
        self._values_label.setText("Headers" if self._is_remote else "Environment")


def _lines(name: str, placeholder: str) -> QPlainTextEdit:
    made = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
    made.setAccessibleName(name)
    made.setFixedHeight(66)
    return made
