"""The warning that some marked records are no longer among the events."""

from collections.abc import Iterator, Mapping

from PySide6.QtWidgets import QFrame

from casework.records.approvals import Confirmation
from casework.records.formatting import counted, visible
from casework.records.marks import RecordMarks
from casework.ui.record_actions import VerificationDialog
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, button, row
from casework.ui.widgets.dialogs import confirm, run_dialog

_WHY = "Their source was replaced, or is now read differently. The marks were not moved to other records."
_CLEARING = "The warning goes. The ledger keeps the marks, and they return if their records do."


class LostMarksLink(QFrame):
    """Says how many marked records were lost, and lists their marks on a click. It is hidden if there are none."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._lost: Mapping[str, RecordMarks] = {}
        self._link = button("", self._list, "link", "warn")
        clear = button("Clear…", lambda: session.tasks.replace(self, self._clear()), "link")
        self.setLayout(row(self._link, clear, STRETCH))
        self.hide()

    def present(self, lost: Mapping[str, RecordMarks]) -> None:
        self._lost = lost
        self._link.setText(f"{counted(len(lost), 'marked record')} cannot be found")
        self.setVisible(bool(lost))

    def _list(self) -> None:
        lines = [_WHY, "", *(f"{ref}: {'; '.join(_described(marks))}" for ref, marks in self._lost.items())]
        self._session.tasks.start(run_dialog(VerificationDialog(self.window(), self._link.text(), "warn", lines)))

    async def _clear(self) -> None:
        marks, refs = self._session.marks, list(self._lost)
        if marks and await confirm(self.window(), Confirmation("Clear the lost marks", _CLEARING, "Clear")):
            await marks.clear_lost(refs)
            self._session.catch_up()


def _described(marks: RecordMarks) -> Iterator[str]:
    if marks.starred:
        yield "starred"
    yield from (f"tagged {visible(tag)}" for tag in marks.tags)
    yield from (visible(f"{each.author} wrote: {' '.join(each.text.split())}") for each in marks.comments)
