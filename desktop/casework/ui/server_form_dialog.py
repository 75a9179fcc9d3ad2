"""The dialog for a question from an MCP server."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from casework.records import forms
from casework.records.approvals import FormAnswer, InputForm
from casework.records.errors import UsageError
from casework.records.formatting import shortened, visible
from casework.ui.approval import VerbatimText
from casework.ui.widgets.controls import (
    STRETCH,
    Label,
    button,
    column,
    escape_mnemonics,
    frame,
    line_edit,
    row,
    scrolling,
)
from casework.ui.widgets.dialogs import MARGINS

_WARNING = "What you enter goes to that server, not to the model. Never give it a password or a key here."
_VISIT = "This opens in your browser. Check the address first."

Reader = Callable[[], str | list[str]]


class FormDialog(QDialog):
    """Asks the analyst to fill in a server's form or to open its address. The result is in `answer`."""

    def __init__(self, parent: QWidget, form: InputForm) -> None:
        super().__init__(parent)
        self.setWindowTitle("Question from a server")
        self.answer = FormAnswer("cancel")
        self._url = QUrl(form.url)
        self._readers: list[tuple[forms.FormField, Reader]] = []
        title, message, self._error = Label(role="title"), Label(wrap=True), Label(tone="bad", wrap=True)
        title.set_text(f"The server {shortened(form.asked_by, 40)} has a question")
        message.set_text(shortened(form.message, 4000))
        body = column(message, spacing=10)
        if form.url:
            body.addWidget(VerbatimText("Address", form.url))
        for field in forms.fields(form):
            name, about = Label(role="strong", wrap=True), Label(tone="muted", wrap=True)
            name.set_text(f"{field.title} (required)" if field.required else field.title)
            about.set_text(shortened(str(field.schema.get("description", "")), 600))
            widget, read = _input_for(field)
            widget.setAccessibleName(field.title)
            body.addLayout(column(name, *([about] if about.text() else []), widget, spacing=3))
            self._readers.append((field, read))
        body.addStretch(1)
        accept = button("Open in browser" if form.url else "Send", self._send, "primary")
        accept.setEnabled(not form.url or self._url.scheme() in ("http", "https"))
        # Neither button is the default, so an Enter that was meant for the composer does nothing.
        decline = button("Decline", self._decline)
        advice = Label(_VISIT if form.url else _WARNING, tone="muted", wrap=True)
        foot = row(STRETCH, decline, accept)
        self.setLayout(column(title, scrolling("Fields", body), self._error, advice, foot, spacing=10, margins=MARGINS))
        self.resize(520, min(250 + 70 * len(self._readers), 660))

    def _send(self) -> None:
        values: dict[str, Any] = {}
        try:
            for field, read in self._readers:
                values |= field.value(read())
        except UsageError as error:
            self._error.set_text(str(error))
            return
        if not self._url.isEmpty():
            QDesktopServices.openUrl(self._url)
        self.answer = FormAnswer("accept", values)
        self.accept()

    def _decline(self) -> None:
        self.answer = FormAnswer("decline")
        self.reject()


def _input_for(field: forms.FormField) -> tuple[QWidget, Reader]:
    if field.kind == "boolean":
        box = QCheckBox("Yes")
        box.setChecked(field.default == "true")
        return box, lambda: str(box.isChecked())
    if field.kind == "array" and field.choices:
        boxes = {value: QCheckBox(escape_mnemonics(title)) for value, title in field.choices.items()}
        for value, each in boxes.items():
            each.setChecked(value in field.schema.get("default", ()))
        return frame(column(*boxes.values(), spacing=4)), lambda: [v for v, each in boxes.items() if each.isChecked()]
    if field.choices:
        combo = QComboBox()
        for value, title in ({"": ""} | field.choices).items():
            combo.addItem(visible(title), value)
        combo.setCurrentIndex(max(combo.findData(field.default), 0))
        return combo, combo.currentData
    line = line_edit(field.title)
    line.setText(field.default)
    return line, line.text
