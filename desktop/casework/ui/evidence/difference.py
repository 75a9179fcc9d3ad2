"""The Changes tab, which compares the output of a repeated call with the earlier output."""

from PySide6.QtWidgets import QWidget

from casework.records.calls import Call
from casework.records.formatting import counted
from casework.records.review import LineChange, OutputDiff
from casework.ui.evidence.lines import LineView
from casework.ui.widgets.controls import Label, column
from casework.workspace import OpenCase, search

_STYLES = {LineChange.SAME: (" ", ""), LineChange.REMOVED: ("-", "bad_soft"), LineChange.ADDED: ("+", "good_soft")}


class DifferenceView(QWidget):
    """Shows a one-line summary of how two outputs differ, and the added and removed lines."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.view = Label(wrap=True), LineView("Difference")
        self.setLayout(column(self.verdict, self.view, spacing=6))

    async def compare(self, case: OpenCase, earlier: Call, later: Call) -> None:
        self.view.present([])
        self.view.setPlaceholderText("")
        if later.sha256 is None:
            self.verdict.set_text(f"{later.id} has no output to compare with {earlier.id}.", "muted")
            return
        self.verdict.set_text("Comparing…", "muted")
        difference = await search.difference(case, earlier, later)
        status = (
            f" The status was {earlier.status}, and is now {later.status}." if earlier.status != later.status else ""
        )
        self.verdict.set_text(
            _describe(difference, earlier) + status, "good" if difference.identical and not status else "warn"
        )
        self.view.present([f"{_STYLES[line.change][0]} {line.text}" for line in difference.lines])
        self.view.setPlaceholderText("No line differs.")
        self.view.tint({at: tint for at, line in enumerate(difference.lines) if (tint := _STYLES[line.change][1])})


def _describe(difference: OutputDiff, earlier: Call) -> str:
    if difference.identical:
        return f"✓ The output is identical to {earlier.id}."
    if not (difference.lines or difference.partial):
        return f"The lines are the same as in {earlier.id}, but the encoding or the line endings differ."
    limit = " A limit was reached, so there may be more changes." if difference.partial else ""
    return (
        f"Compared with {earlier.id}: {counted(difference.added, 'line')} added, {difference.removed:,} removed.{limit}"
    )
