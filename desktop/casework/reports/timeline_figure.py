"""Lay out the picture of an incident's steps, as shapes that each format can draw."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, timedelta

from msgspec import Struct

from casework.records.detection import LEVELS
from casework.records.formatting import counted, visible
from casework.reports.document import TextSpan, TimelineFigure, TimelineMark
from casework.reports.shapes import Box, Drawing, Label, Stroke, moved
from casework.reports.styles import styles
from casework.reports.text_layout import lines
from casework.reports.time_axis import TimeAxis

_Shapes = Iterator[Box | Stroke | Label]
_MARK = 13
_ROW = 14.5
_LANE_PADDING = 3
_TOP = 12
_WIDEST_NAME = 118
_MARGIN = 26
_TICKS_APART = 50
_NARROW_GAP = 24
# These keep the figure on one page.
_MOST_LANES = 24
_MOST_ROWS = 30
_MOST_ROWS_IN_A_LANE = 6


class _Badge(Struct):
    """The circle of one step, or of several that have no room of their own. `end` is where the last of them ends."""

    x: float
    end: float
    marks: list[TimelineMark]

    @property
    def text(self) -> str:
        numbers = sorted(mark.number for mark in self.marks)
        if len(numbers) == 1:
            return str(numbers[0])
        unbroken = numbers[-1] - numbers[0] == len(numbers) - 1
        return f"{numbers[0]}–{numbers[-1]}" if unbroken else f"{numbers[0]} +{len(numbers) - 1}"

    @property
    def right(self) -> float:
        return self.x - _MARK / 2 + max(_MARK, 4.4 * len(self.text) + 4)


def drawing(figure: TimelineFigure, width: float) -> Drawing:
    """Return the picture of a figure that has at least one mark."""
    marks = sorted(map(_normalised, figure.marks), key=lambda mark: (mark.start, mark.number))
    lanes = _lanes(marks)
    names = {lane: _name_lines(lane) for lane in lanes}
    left = max(40, *(_width(line, "lane") for name in names.values() for line in name)) + 12
    times = (time for mark in marks for time in (mark.start, mark.end))
    axis = TimeAxis.fitting(times, left + _MARGIN, width - left - 2 * _MARGIN, _MARK)
    for limit in range(_MOST_ROWS_IN_A_LANE, 0, -1):
        rows = {lane: _rows(steps, axis, limit) for lane, steps in lanes.items()}
        if sum(map(len, rows.values())) <= _MOST_ROWS:
            break
    behind: list[Box | Stroke | Label] = []
    before: list[Box | Stroke | Label] = []
    y: float = _TOP
    for index, (lane, name) in enumerate(names.items()):
        height = max(len(rows[lane]) * _ROW, len(name) * 9.5, _ROW if len(lanes) > 8 else 20) + 2 * _LANE_PADDING
        middle = y + height / 2
        behind.append(Box(0, y, width, height, "page" if index % 2 else "panel"))
        behind += [Label(6, middle + 2.7 + 9.5 * (n - (len(name) - 1) / 2), x, "lane") for n, x in enumerate(name)]
        before += _badges(rows[lane], middle - (len(rows[lane]) - 1) * _ROW / 2)
        y += height
    legend = list(
        _legend(marks, axis, [badge for lane in rows.values() for row in lane for badge in row], y + 41, width)
    )
    shapes = [*behind, *_gaps(axis, y), *_axis(axis, y, width), *before, *legend]
    return Drawing(width, max(x.y for x in legend if isinstance(x, Label)) + 6, shapes, _description(marks))


def _normalised(mark: TimelineMark) -> TimelineMark:
    start, end = mark.start.astimezone(UTC), max(mark.start, mark.end).astimezone(UTC)
    level = mark.level if mark.level in LEVELS else LEVELS[0]
    return TimelineMark(mark.number, visible(mark.lane) or "No host", start, end, level)


def _lanes(marks: Sequence[TimelineMark]) -> dict[str, list[TimelineMark]]:
    """Return each lane's marks. If there are too many hosts, those with the fewest steps share the last lane."""
    counts = Counter(mark.lane for mark in marks)
    own = dict(counts.most_common(_MOST_LANES - (len(counts) > _MOST_LANES)))
    lanes: dict[str, list[TimelineMark]] = {lane: [] for lane in counts if lane in own}
    for mark in marks:
        lanes.setdefault(mark.lane if mark.lane in own else f"{len(counts) - len(own):,} other hosts", []).append(mark)
    return lanes


def _name_lines(name: str) -> list[str]:
    """Return a host's name on one or two lines. A longer one loses its middle, since names often differ at the end."""
    first = _fitting(name)
    if (rest := name[len(first) :]) and _fitting(rest) != rest:
        rest = _fitting("…" + rest[::-1])[1:][::-1]
        return [first, f"…{rest}"]
    return [first, rest] if rest else [first]


def _fitting(text: str) -> str:
    length = min(len(text), 60)
    while length > 1 and _width(text[:length], "lane") > _WIDEST_NAME:
        length -= 1
    return text[:length]


def _width(text: str, kind: str) -> float:
    return lines([TextSpan(text)], kind)[0].width


def _rows(marks: Sequence[TimelineMark], axis: TimeAxis, limit: int) -> list[list[_Badge]]:
    """Stack a lane's marks in at most `limit` rows, so that no two overlap."""
    rows: list[list[_Badge]] = []
    for mark in marks:
        badge = _Badge(axis.place(mark.start), axis.place(mark.end), [mark])
        free = [row for row in rows if row[-1].right + 0.5 <= badge.x - _MARK / 2]
        if clear := [row for row in free if row[-1].end < badge.x - _MARK / 2]:
            clear[0].append(badge)
        elif len(rows) < limit:
            rows.append([badge])
        elif free:
            free[0].append(badge)
        else:
            shared = max((row[-1] for row in reversed(rows)), key=lambda each: each.x)
            shared.marks.append(mark)
            shared.end = max(shared.end, badge.end)
    return rows


def _badges(rows: Sequence[Sequence[_Badge]], first: float) -> _Shapes:
    for index, row in enumerate(rows):
        y = first + index * _ROW
        for badge in row:
            level = next(each for each in reversed(LEVELS) if any(mark.level == each for mark in badge.marks))
            fill, ink = styles()["levels"][level]
            left = badge.x - _MARK / 2
            if badge.end > badge.right:
                yield Stroke([(badge.x, y), (badge.end, y)], fill, 1.6)
                yield Stroke([(badge.end, y - 3), (badge.end, y + 3)], fill, 1.2)
            yield Box(left, y - _MARK / 2, badge.right - left, _MARK, fill, _MARK / 2)
            yield Label((left + badge.right) / 2, y + 2.5, badge.text, "mark", "middle", ink)


def _axis(axis: TimeAxis, bottom: float, width: float) -> _Shapes:
    yield Stroke([(0, _TOP), (width, _TOP)], "border")
    yield Stroke([(0, bottom), (width, bottom)], "muted", 0.7)
    yield Label(6, bottom + 13, "Time (UTC)", "axis")
    ticks, day = axis.ticks(_TICKS_APART), None
    for x, time in ticks:
        yield Stroke([(x, _TOP), (x, bottom)], "border")
        yield Stroke([(x, bottom), (x, bottom + 4)], "muted", 0.7)
        yield Label(x, bottom + 13, f"{time:%H:%M:%S}", "axis", "middle", "text")
        if day != (day := time.date()):
            yield Label(x, bottom + 22.5, day.isoformat(), "axis", "middle")


def _gaps(axis: TimeAxis, bottom: float) -> _Shapes:
    bands: list[tuple[float, float, timedelta]] = []
    for left, right, duration in axis.gaps():
        # Narrow gaps that follow one another are drawn as one band.
        if bands and right - left < _NARROW_GAP and left - bands[-1][1] < 1:
            left, _, earlier = bands.pop()
            duration += earlier
        bands.append((left, right, duration))
    for left, right, duration in bands:
        middle, inset = (left + right) / 2, max(0, min(_MARK, axis.gap_width / 2 - 4))
        yield Box(left + inset, _TOP, right - left - 2 * inset, bottom - _TOP, "gap")
        yield from _break_sign(middle, bottom)
        if _width(text := _duration(duration), "axis") + 3 <= right - left:
            yield Label(middle, _TOP - 4, text, "axis", "middle")


def _break_sign(x: float, y: float) -> _Shapes:
    for side in (x - 1.5, x + 1.5):
        yield Stroke([(side - 1.2, y + 3), (side + 1.2, y - 3)], "muted", 0.7)


def _duration(duration: timedelta) -> str:
    minutes = round(duration.total_seconds() / 60)
    days, hours = divmod(round(minutes / 60), 24)
    if days:
        return f"{days:,} d" + (f" {hours} h" if hours and days < 10 else "")
    return f"{minutes / 60:.1f} h".replace(".0", "") if minutes >= 90 else f"{minutes} min"


def _legend(marks: Sequence[TimelineMark], axis: TimeAxis, badges: Sequence[_Badge], y: float, width: float) -> _Shapes:
    x = 6.0
    entries: list[tuple[str, list[Box | Stroke | Label]]] = [
        (level.capitalize(), [Box(0, -6.5, 8, 8, styles()["levels"][level][0], 4)])
        for level in reversed(LEVELS)
        if any(mark.level == level for mark in marks)
    ]
    if any(badge.end > badge.right for badge in badges):
        bar = [Stroke([(0, -2.5), (8, -2.5)], "muted", 1.6), Stroke([(8, -5.5), (8, 0.5)], "muted", 1.2)]
        entries.append(("Duration", [*bar]))
    if any(axis.gaps()):
        entries.append(("Time shortened", [Box(0, -7, 9, 9, "gap"), *_break_sign(4.5, -2.5)]))
    if shared := next((badge for badge in badges if len(badge.marks) > 1), None):
        entries.append((f"{shared.text}: {len(shared.marks):,} steps together, coloured by the highest level", []))
    for text, sign in entries:
        indent = 12 if sign else 0
        if x + indent + _width(text, "axis") > width:
            x, y = 6, y + 12
        yield from (moved(each, x, y) for each in sign)
        yield Label(x + indent, y, text, "axis")
        x += indent + _width(text, "axis") + 12


def _description(marks: Sequence[TimelineMark]) -> str:
    hosts = list(dict.fromkeys(mark.lane for mark in marks))
    named = ", ".join(hosts[:5]) + (f" and {len(hosts) - 5:,} more" if len(hosts) > 5 else "")
    first, last = (f"{time:%Y-%m-%d %H:%M:%S}" for time in (marks[0].start, max(mark.end for mark in marks)))
    return f"Timeline of {counted(len(marks), 'step')} on {named}, from {first} to {last} UTC."
