"""The Activity tab, which charts the case's turns and calls over time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, cycle

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from casework.records.conversations import StopReason
from casework.records.formatting import duration
from casework.records.review import ActivityBucket
from casework.records.updates import EngineUpdate, TurnChanged
from casework.ui.evidence.chart import BarChart, ChartSeries
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Label, clear_layout, column, scrolling
from casework.ui.widgets.statuses import STOP_REASONS
from casework.workspace import search

_COLOURS = ("bad", "warn", "violet", "accent", "muted", "edge", "warn_edge", "accent_fill", "text")
_MAX_TOOLS = 5


class ActivityView(QWidget):
    """Shows charts of stop reasons, tool errors, durations and tokens. It loads data only while it is visible."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._charts = column(spacing=14)
        self.setLayout(column(scrolling("Charts", column(self._charts, STRETCH, margins=(16, 12, 18, 12)))))
        session.moved.connect(self._refresh)
        session.happened.connect(self._handle_update)

    def showEvent(self, _: QShowEvent) -> None:
        self._refresh()

    def _handle_update(self, event: EngineUpdate) -> None:
        if isinstance(event, TurnChanged) and event.turn.stop_reason:
            self._refresh()

    def _refresh(self) -> None:
        self._session.tasks.replace(self, self._load() if self.isVisible() else None)

    async def _load(self) -> None:
        activity = await search.activity(self._session.case) if self._session.case else None
        clear_layout(self._charts)
        if activity is None or not activity.buckets:
            self._charts.addWidget(
                Label(
                    "Nothing has run yet. After you ask a question, its time and tokens are shown here.",
                    tone="muted",
                    wrap=True,
                )
            )
            return
        self._charts.addWidget(Label(f"Each bar covers {_span(activity.bucket_seconds)}. Times are UTC.", tone="muted"))
        for chart in _charts(activity.buckets):
            self._charts.addWidget(chart)


def _span(seconds: int) -> str:
    unit, size = next(pair for pair in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)) if seconds >= pair[1])
    return "1 day" if seconds == 86400 else f"{seconds / size:g} {unit}"


def _charts(buckets: Sequence[ActivityBucket]) -> Iterator[BarChart]:
    times = [bucket.start[:16].replace("T", " ") for bucket in buckets]

    def summed(name: str, colour: str, values: list[int]) -> ChartSeries:
        return ChartSeries(name, colour, values, f"{sum(values):,}")

    reasons = zip(StopReason, chain(["good"], cycle(_COLOURS)), strict=False)
    stops = [
        summed(STOP_REASONS[why], colour, [b.stop_reasons.get(why, 0) for b in buckets]) for why, colour in reasons
    ]
    yield BarChart("Turns, by how they ended", stops, times, "{:,}".format)

    failing = [tool for tool, _ in sum((Counter(b.tool_errors) for b in buckets), Counter()).most_common()]
    groups = {tool: [tool] for tool in failing[:_MAX_TOOLS]} | {"Other tools": failing[_MAX_TOOLS:]}
    errors = [
        summed(name, colour, [sum(b.tool_errors.get(tool, 0) for tool in tools) for b in buckets])
        for (name, tools), colour in zip(groups.items(), _COLOURS, strict=False)
    ]
    yield BarChart("Tool errors", errors, times, "{:,}".format)
    yield BarChart(
        "Duration of a turn", [ChartSeries("Average", "accent", [b.mean_turn_ms for b in buckets])], times, duration
    )
    yield BarChart(
        "Duration of a call", [ChartSeries("Average", "accent", [b.mean_call_ms for b in buckets])], times, duration
    )
    read = summed("Input", "accent", [b.input_tokens for b in buckets])
    yield BarChart(
        "Tokens", [read, summed("Output", "violet", [b.output_tokens for b in buckets])], times, "{:,}".format
    )
