"""The dialog that corrects how a source is read: its year, time zone, date order and encoding."""

from zoneinfo import available_timezones

from msgspec.structs import asdict
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QWidget

from casework.records.approvals import Confirmation
from casework.records.coverage import correction_hint
from casework.records.formatting import shortened
from casework.records.logs import ParseOptions
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import Label, column, line_edit, row
from casework.ui.widgets.dialogs import FieldsDialog, confirm, run_dialog
from casework.ui.widgets.tasks import show_errors_in
from casework.workspace import OpenCase

_ABOUT = "These apply only where the log does not say. Leave a field empty to let Casework work it out."
_ORDERS = {"": "Work it out", "day": "The day is first", "month": "The month is first"}
_NOTES_SHOWN = 4


async def correct_reading(parent: QWidget, session: WindowSession, name: str) -> None:
    """Let the analyst change the options of a source, a folder or a path inside an archive, and offer a new triage."""
    if not (case := session.case):
        return
    in_force = await case.parse_options(name)
    shown = in_force.get(name) or next(iter(in_force.values()))
    dialog = ReadingOptionsDialog(parent, session, case, name, shown)
    if await run_dialog(dialog) and dialog.outdated:
        session.catch_up()
        if await confirm(parent, Confirmation("Triage again?", dialog.outdated, "Triage")):
            await session.ask("/triage")


class ReadingOptionsDialog(FieldsDialog):
    """Saves the options that the analyst changed. It stays open, and says why, if one is refused."""

    def __init__(self, parent: QWidget, session: WindowSession, case: OpenCase, name: str, shown: ParseOptions) -> None:
        self._session, self._case, self._name, self._shown = session, case, name, shown
        # What the change did to case memory, if it did anything.
        self.outdated = ""
        self.year = line_edit("The year in which it ends", "2026")
        self.zone = line_edit("Time zone", "Europe/Berlin")
        self.encoding = line_edit("Encoding", "utf-8")
        for field, value in ((self.year, shown.year), (self.zone, shown.time_zone), (self.encoding, shown.encoding)):
            field.setText(str(value or ""))
        zones = QCompleter(sorted(available_timezones()), self.zone)
        zones.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        zones.setFilterMode(Qt.MatchFlag.MatchContains)
        self.zone.setCompleter(zones)
        self.order = QComboBox()
        self.order.setAccessibleName("In a date such as 03/04/2026")
        self.order.addItems(list(_ORDERS.values()))
        self.order.setCurrentText(_ORDERS[shown.date_order])
        self._problem = Label(wrap=True)
        fields = (self.year, self.zone, self.order, self.encoding)
        labelled = [column(Label(each.accessibleName()), each, spacing=5) for each in fields]
        lines = row(*labelled[:2], spacing=12), row(*labelled[2:], spacing=12)
        for line in lines:
            line.setStretch(0, 1)
            line.setStretch(1, 1)
        question = Confirmation(f"How {shortened(name.rpartition('/')[2], 40)} is read", _ABOUT, "Save")
        super().__init__(
            parent, question, Label(_assumed(session, name), tone="muted", wrap=True), *lines, self._problem
        )

    def accept(self) -> None:
        self._session.tasks.replace(self, show_errors_in(self._save(), self._problem))

    async def _save(self) -> None:
        order = list(_ORDERS)[self.order.currentIndex()]
        typed = {
            "year": self.year.text(),
            "time_zone": self.zone.text(),
            "date_order": order,
            "encoding": self.encoding.text(),
        }
        given = {name: text for name, text in typed.items() if text.strip() != str(asdict(self._shown)[name] or "")}
        change = await self._case.set_parse_options(self._name, given, self._session.workspace.analyst)
        self.outdated = change.summary if change.withdrawn or change.affected else ""
        super().accept()


def _assumed(session: WindowSession, name: str) -> str:
    """Return what is assumed now about the files of that name."""
    files = (file for each in session.indexer.files.values() for file in each if f"{file.name}/".startswith(f"{name}/"))
    notes = dict.fromkeys(
        note.text.replace(correction_hint(note.assumed), "") for file in files for note in file.notes if note.assumed
    )
    return " ".join(list(notes)[:_NOTES_SHOWN]) or "Nothing had to be assumed so far."
