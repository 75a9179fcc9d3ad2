"""The Timeline tab."""

from datetime import datetime
from functools import partial

from PySide6.QtGui import QResizeEvent

from casework.records.formatting import counted, shortened
from casework.records.memory import ChangeAuthor, TimelineEvent
from casework.ui.memory.card import ENTER, CardAction, MemoryCard
from casework.ui.memory.card_list import CardList
from casework.ui.memory.cards import affected_mark
from casework.ui.memory.flow_layout import FlowItem, FlowLine
from casework.ui.memory.phrases import who
from casework.ui.memory_tab import MemoryTab, zoom_buttons
from casework.ui.session import WindowSession
from casework.ui.timeline.histogram import Histogram
from casework.ui.timeline.scale import TimeRange, from_time, to_time
from casework.ui.widgets.controls import STRETCH, ElidedLabel, button, column, row
from casework.workspace.memory import CaseMemory

PAGE = 50
_BAR_ROOM = 5
_EMPTY = (
    "No events yet",
    "Select a line of evidence and right-click it, ask the assistant for a timeline, or add an event here.",
)
_LONGEST = 280


class TimelineView(MemoryTab):
    """Shows the histogram above one page of the events in its period."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__(session, "Timeline", _EMPTY, TimelineEvent)
        # None shows every event, so the period grows as events are added.
        self._zoom: TimeRange | None = None
        self._offset = 0
        self._listed: tuple[TimeRange | None, int] = (None, 0)
        self.histogram, self.list = Histogram(), CardList("Events")
        self._times: dict[str, int] = {}
        self._period, self._count = ElidedLabel(), ElidedLabel(tone="muted")
        self._all = button("All", lambda: self._go(self.histogram.whole), "small")
        self._all.setAccessibleName("Show all events")
        self._earlier = button("Earlier", partial(self._move_by, -PAGE), "link")
        self._later = button("Later", partial(self._move_by, PAGE), "link")
        add = button("Add event…", partial(self.add, TimelineEvent), "link")
        self.content.setLayout(
            column(
                column(
                    row(self._period, STRETCH, *zoom_buttons(self.histogram.zoom, 2), self._all, spacing=4),
                    self.histogram,
                    spacing=4,
                    margins=(16, 10, 16, 0),
                ),
                self.list,
                row(self._count, STRETCH, self._earlier, self._later, add, spacing=12, margins=(16, 0, 16, 8)),
                spacing=4,
            )
        )
        self.histogram.wanted.connect(self._go)
        self.list.selectionModel().currentChanged.connect(self._mark)
        self.content.setFocusProxy(self.list)
        self.list.commands = [CardAction("Add event…", add.click, "N"), CardAction("Show all", self._all.click, "0")]

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.refresh()

    def forget(self) -> None:
        self._zoom, self._offset = None, 0
        self.list.present([])

    async def load(self, memory: CaseMemory) -> bool:
        if (span := await memory.span()) is None:
            return False
        self.histogram.whole = whole = TimeRange.covering(*span)
        self.histogram.period = period = (self._zoom or whole).within(whole)
        asked = self._zoom, self._offset
        covered, step = period.bars(self.width() // _BAR_ROOM)
        start, end = to_time(period.start), to_time(period.end)
        bars = await memory.histogram(to_time(covered.start), to_time(covered.end), covered.length // step)
        total = (await memory.histogram(start, end, 1))[0].count
        offset = min(asked[1], max(total - 1, 0) // PAGE * PAGE)
        events = await memory.events(start, end, PAGE, offset)
        if asked == (self._zoom, self._offset):
            self._offset = offset
        self.histogram.present(bars)
        self._list(events, elsewhere=asked != self._listed)
        self._listed = asked
        shown = f"{offset + 1:,}–{offset + len(events):,} of " if total > PAGE else ""
        count = f"{shown}{counted(total, 'event')}"
        self._count.set_text(count if total else "No events in this period. Zoom out to see more.")
        for link, possible in ((self._earlier, offset > 0), (self._later, offset + PAGE < total)):
            link.setVisible(total > PAGE)
            link.setEnabled(possible)
        self._caption()
        return True

    def _go(self, wanted: TimeRange) -> None:
        period = wanted.within(self.histogram.whole)
        if period != self.histogram.period:
            self._zoom, self._offset = None if period == self.histogram.whole else period, 0
            self.histogram.period = period
            self._caption()
            self.refresh()

    def _caption(self) -> None:
        self._period.set_text(str(self.histogram.period))
        self._all.setEnabled(self._zoom is not None)
        self.histogram.update()

    def _move_by(self, by: int) -> None:
        self._offset = max(0, self._offset + by)
        self.refresh()

    def _list(self, events: list[TimelineEvent], *, elsewhere: bool) -> None:
        chosen = self.list.current
        self._times = {event.id: from_time(datetime.fromisoformat(event.at)) for event in events}
        self.list.present([self._card(event) for event in events], select_next=False)
        if elsewhere:
            self.list.scrollToTop()
            self.list.choose(chosen.key if chosen else "")
        self._mark()

    def _card(self, event: TimelineEvent) -> MemoryCard:
        chips, opening = self.evidence_of(event)
        edit = CardAction("Edit…", partial(self.edit, event), ENTER)
        closer = CardAction("Zoom to this event", partial(self._zoom_to, self._times[event.id]), "Z")
        mark, clear = affected_mark(event, partial(self.change, event))
        return MemoryCard(event.id, event_lines(event, chips) + mark, [*opening, closer, edit, *clear], frame=event.id)

    def _zoom_to(self, at: int) -> None:
        reach = self.histogram.period.length // 8
        self._go(TimeRange(at - reach, at + reach))

    def _mark(self) -> None:
        chosen = self.list.current
        self.histogram.mark(self._times.get(chosen.key) if chosen else None)


def event_lines(event: TimelineEvent, chips: list[FlowItem]) -> list[FlowLine]:
    utc = FlowItem(f"{event.at[:10]} {event.at[11:23].removesuffix('.000')} UTC", "strong")
    byline = FlowItem(f"{event.id}, by {who(ChangeAuthor(event.author))}", tone="muted")
    text = FlowItem(shortened(event.text, _LONGEST), tip=event.text if len(event.text) > _LONGEST else "")
    origin = [FlowItem(f"Written as “{event.time_text}”", tone="muted")]
    if event.assumed_zone:
        origin.append(FlowItem(f"{event.assumed_zone} assumed", "pill", "warn", "The original time has no time zone."))
    return [FlowLine([utc, byline]), FlowLine([text, *chips]), FlowLine(origin)]
