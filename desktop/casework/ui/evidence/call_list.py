"""The Calls tab, which lists every call of the case."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec.structs import astuple
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QTreeWidget, QTreeWidgetItem, QWidget

from casework.records.calls import Call, CallStatus
from casework.records.errors import CaseworkError
from casework.records.formatting import counted, moment, shortened, visible
from casework.records.review import CallFilter
from casework.records.updates import CallChanged, EngineUpdate
from casework.ui.session import WindowSession
from casework.ui.widgets import theme
from casework.ui.widgets.controls import ElidedLabel, as_tooltip, button, column, line_edit, restyle, row
from casework.ui.widgets.statuses import STATUSES, argument_summary, style_of
from casework.workspace import search

_PAGE = 200
_PAUSE = 0.2
_CUSTOM = -1
_PERIODS = {"Any time": 0, "Last hour": 1, "Last 24 hours": 24, "Last 7 days": 168, "Between…": _CUSTOM}


def _combo(name: str) -> QComboBox:
    combo = QComboBox()
    restyle(combo, role="small")
    combo.setAccessibleName(name)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return combo


def _offer(combo: QComboBox, everything: str, choices: Iterable[tuple[str, str]]) -> None:
    wanted = [(everything, ""), *((visible(shortened(text, 60)), value) for text, value in choices)]
    if wanted != [(combo.itemText(index), combo.itemData(index)) for index in range(combo.count())]:
        chosen = combo.currentData()
        combo.clear()
        for text, value in wanted:
            combo.addItem(text, value)
        combo.setCurrentIndex(max(0, combo.findData(chosen)))


class CallList(QWidget):
    """A list of calls with a search field and filters for tool, status, conversation and time."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._calls: list[Call] = []
        self.text = line_edit("Search the calls", "Search arguments, errors and raw output")
        self.tool, self.status, self.conversation, self.period = map(_combo, ("Tool", "Status", "Conversation", "Time"))
        self.since = line_edit("From", "From 2026-03-09 06:00 UTC", "small")
        self.until = line_edit("Until", "Until 2026-03-10", "small")
        _offer(self.status, "Any status", ((style.words, status.value) for status, style in STATUSES.items()))
        for text, hours in _PERIODS.items():
            self.period.addItem(text, hours)
        filters = QGridLayout()
        filters.setSpacing(6)
        for index, control in enumerate(
            (self.tool, self.status, self.conversation, self.period, self.since, self.until)
        ):
            filters.addWidget(control, *divmod(index, 2))
            filters.setColumnStretch(index % 2, 1)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setAccessibleName("Calls")
        self.table.setHeaderLabels(["", "Id", "When (UTC)", "Request"])
        for index, width in enumerate((26, 56, 118)):
            self.table.setColumnWidth(index, width)
        self.count = ElidedLabel(tone="muted")
        self._more = button("Show older", lambda: session.tasks.replace(self, self._load(older=True)), "link")
        self.setLayout(column(self.text, filters, self.table, row(self.count, self._more), margins=(16, 12, 16, 10)))
        for combo in (self.tool, self.status, self.conversation, self.period):
            combo.activated.connect(self.refresh)
        for field in (self.text, self.since, self.until):
            field.textChanged.connect(self.refresh)
        self.table.itemClicked.connect(self._open)
        self.table.itemActivated.connect(self._open)
        session.moved.connect(self.refresh)
        session.rewritten.connect(self.refresh)
        session.happened.connect(self._handle_update)
        self.refresh()

    def showEvent(self, _: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        for field in (self.since, self.until):
            field.setVisible(self.period.currentData() == _CUSTOM)
        self._session.tasks.replace(self, self._load() if self.isVisible() else None)

    def _handle_update(self, event: EngineUpdate) -> None:
        if isinstance(event, CallChanged):
            self.refresh()

    def _wanted(self) -> CallFilter:
        hours, since, until = self.period.currentData(), "", ""
        if hours == _CUSTOM:
            since, until = self.since.text(), self.until.text()
        elif hours:
            since = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
        return CallFilter(
            text=self.text.text(),
            tool=self.tool.currentData(),
            status=CallStatus(self.status.currentData()) if self.status.currentData() else None,
            conversation=self.conversation.currentData(),
            since=since,
            until=until,
        )

    async def _load(self, *, older: bool = False) -> None:
        await asyncio.sleep(_PAUSE if self.text.text() else 0)
        case, found = self._session.case, []
        kept = self._calls if older else []
        _offer(self.tool, "Any tool", [(name, name) for name in await search.tools_used(case)] if case else [])
        _offer(
            self.conversation,
            "Any conversation",
            [(each.title or each.id, each.id) for each in case.conversations()] if case else [],
        )
        wanted = self._wanted()
        try:
            if case is not None:
                found = await search.find_calls(case, wanted, _PAGE + 1, kept[-1].id if kept else None)
        except CaseworkError as error:
            self.count.set_text(str(error), "bad")
            return
        self._calls = kept + found[:_PAGE]
        current = item.text(1) if (item := self.table.currentItem()) else ""
        if not older:
            self.table.clear()
        self.table.addTopLevelItems([_item(call) for call in found[:_PAGE]])
        if current and not older:
            for item in self.table.findItems(current, Qt.MatchFlag.MatchExactly, 1):
                self.table.setCurrentItem(item)
        self._more.setVisible(len(found) > _PAGE)
        none = (
            "No call matches. Try fewer filters."
            if any(astuple(wanted))
            else "No calls yet. They appear when a tool runs."
        )
        self.count.set_text(counted(len(self._calls), "call") if self._calls else none, "muted")

    def _open(self, item: QTreeWidgetItem) -> None:
        self._session.evidence_wanted.emit(item.text(1), None, None)


def _item(call: Call) -> QTreeWidgetItem:
    style, request = style_of(call), visible(shortened(f"{call.tool} {argument_summary(call)}", 300))
    item = QTreeWidgetItem([style.sign, call.id, moment(call.started_at)[5:-4], request])
    item.setForeground(0, theme.colour(style.tone))
    item.setData(0, Qt.ItemDataRole.AccessibleTextRole, style.words)
    item.setForeground(1, theme.colour("accent"))
    item.setForeground(2, theme.colour("muted"))
    for index in range(item.columnCount()):
        item.setToolTip(index, as_tooltip(f"{request}\n{style.words}. {call.error or call.summary}"))
    return item
