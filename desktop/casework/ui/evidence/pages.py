"""The text view of raw output."""

from PySide6.QtWidgets import QCheckBox, QWidget

from casework.records.formatting import counted
from casework.ui.evidence.lines import LineView
from casework.ui.widgets.controls import ElidedLabel, button, column, line_edit, row
from casework.ui.widgets.tasks import TaskRunner
from casework.workspace import EvidenceViewer

PAGE = 1000
_WIDTH = 2000
_LEAD = 20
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
        self.finder = line_edit("Find in the output", "Find, or :line", "small")
        self.finder.setFixedWidth(132)
        self.finder.returnPressed.connect(lambda: tasks.replace(self, self._find(self.finder.text())))
        wrap = QCheckBox("Wrap")
        wrap.toggled.connect(self.view.wrap)
        wrap.setChecked(True)
        self._back = button("‹", lambda: self._turn(-PAGE), "small")
        self._forward = button("›", lambda: self._turn(PAGE), "small")
        self._back.setAccessibleName("Earlier lines")
        self._forward.setAccessibleName("Later lines")
        foot = row(self._back, self._forward, spacing=6)
        foot.addWidget(self.status, 1)
        foot.addLayout(row(wrap, self.finder))
        self.setLayout(column(self.view, foot, spacing=6))

    def present(self, evidence: EvidenceViewer | None, cited: tuple[int, int] | None = None, absent: str = "") -> None:
        """Show the evidence and highlight the `cited` lines. Show the text `absent` if there is no output."""
        self._evidence, self._found = evidence, 0
        self.view.present([])
        self.view.setPlaceholderText(absent)
        self.status.say("")
        for control in (self._back, self._forward):
            control.hide()
        self._tasks.replace(self, self._show_lines(cited) if evidence else None)

    async def _show_lines(self, cited: tuple[int, int] | None) -> None:
        assert self._evidence is not None
        if cited is None:
            await self._load(1)
        elif 1 <= cited[0] <= self._evidence.lines:
            await self._load(1 if cited[1] <= PAGE else max(1, cited[0] - _LEAD))
            self.view.highlight(*cited)
        else:
            await self._load(1)
            self.status.say(f"No line {cited[0]:,}: it has {self._evidence.lines:,}", "warn")

    async def _load(self, first: int) -> None:
        assert self._evidence is not None
        self.status.say("Reading…", "muted")
        page = await self._evidence.page(first, PAGE, _WIDTH)
        self.view.present([line.text + _CUT_NOTE if line.cut else line.text for line in page.lines], first)
        last = first + len(page.lines) - 1
        whole = first == 1 and last >= page.total
        self.status.say(counted(page.total, "line") if whole else f"{first:,}–{last:,} of {page.total:,}")
        for control, usable in ((self._back, first > 1), (self._forward, last < page.total)):
            control.setVisible(not whole)
            control.setEnabled(usable)

    def _turn(self, lines: int) -> None:
        self._tasks.replace(self, self._load(max(1, (self.view.first or 1) + lines)))

    async def _find(self, text: str) -> None:
        if self._evidence is None or not text:
            return
        if text.startswith(":") and (digits := text[1:].replace(",", "")).isdecimal():
            await self._show_lines((int(digits), int(digits)))
            return
        self.status.say("Searching…", "muted")
        line = await self._evidence.find(text, self._found)
        if line is None:
            self.status.say("Not found", "warn")
        else:
            self._found = line
            await self._show_lines((line, line))
