"""The text view of raw output."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QWidget

from casework.records.formatting import counted
from casework.ui.evidence.lines import LineView
from casework.ui.widgets.controls import ElidedLabel, button, column, line_edit, row
from casework.ui.widgets.tasks import TaskRunner
from casework.workspace import EvidenceViewer

PAGE = 1000
_WIDTH = 2000
_CONTEXT_LINES = 20
_CUT_NOTE = " …(cut here; save a copy for the rest)"


class TextPages(QWidget):
    """Shows raw output one page at a time, with a search field. Only the visible page is held in memory."""

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._tasks = tasks
        self._evidence: EvidenceViewer | None = None
        self._found = 0
        self.view = LineView("Raw output")
        self.status = ElidedLabel(tone="muted")
        self.find_field = line_edit("Find in the output", "Find, or :line", "small")
        self.find_field.setFixedWidth(132)
        self.find_field.returnPressed.connect(lambda: tasks.replace(self, self._find(self.find_field.text())))
        wrap = QCheckBox("Wrap")
        wrap.toggled.connect(self.view.wrap)
        wrap.setChecked(True)
        self._back = button("‹", lambda: self._move_by(-PAGE), "small")
        self._forward = button("›", lambda: self._move_by(PAGE), "small")
        self._back.setAccessibleName("Earlier lines")
        self._forward.setAccessibleName("Later lines")
        foot = row(self._back, self._forward, spacing=6)
        foot.addWidget(self.status, 1)
        foot.addLayout(row(wrap, self.find_field))
        self.setLayout(column(self.view, foot, spacing=6))

    def present(self, evidence: EvidenceViewer | None, cited: tuple[int, int] | None = None, absent: str = "") -> None:
        """Show the evidence and highlight the `cited` lines. Show the text `absent` if there is no output."""
        self._evidence, self._found = evidence, 0
        self.view.present([])
        self.view.setPlaceholderText(absent)
        self.status.set_text("")
        for control in (self._back, self._forward):
            control.hide()
        self._tasks.replace(self, self._show_lines(cited) if evidence else None)

    def describe(self, lines: Sequence[str], status: str) -> None:
        """Show some lines about the evidence in place of its text, which a search still looks in."""
        self.present(self._evidence)
        self._tasks.replace(self, None)
        self.view.present(lines)
        self.status.set_text(status, "muted")

    async def _show_lines(self, cited: tuple[int, int] | None) -> None:
        assert self._evidence is not None
        if cited is None:
            await self._load(1)
        elif 1 <= cited[0] <= self._evidence.lines:
            await self._load(1 if cited[1] <= PAGE else max(1, cited[0] - _CONTEXT_LINES))
            self.view.highlight(*cited)
        else:
            await self._load(1)
            self.status.set_text(f"No line {cited[0]:,}: the last is {self._evidence.lines:,}", "warn")

    async def _load(self, first: int) -> None:
        assert self._evidence is not None
        self.status.set_text("Reading…", "muted")
        page = await self._evidence.page(first, PAGE, _WIDTH)
        self.view.present([line.text + _CUT_NOTE if line.cut else line.text for line in page.lines], first)
        last = first + len(page.lines) - 1
        whole = first == 1 and last >= page.total
        self.status.set_text(counted(page.total, "line") if whole else f"{first:,}–{last:,} of {page.total:,}")
        for control, usable in ((self._back, first > 1), (self._forward, last < page.total)):
            control.setVisible(not whole)
            control.setEnabled(usable)

    def _move_by(self, lines: int) -> None:
        self._tasks.replace(self, self._load(max(1, (self.view.first or 1) + lines)))

    async def _find(self, text: str) -> None:
        if self._evidence is None or not text:
            return
        if text.startswith(":") and (digits := text[1:].replace(",", "")).isdecimal():
            await self._show_lines((int(digits), int(digits)))
            return
        self.status.set_text("Searching…", "muted")
        line = await self._evidence.find(text, self._found)
        if line is None:
            self.status.set_text("Not found", "warn")
        else:
            self._found = line
            await self._show_lines((line, line))
