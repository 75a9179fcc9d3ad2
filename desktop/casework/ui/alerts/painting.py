"""Measure and paint the rows of the Alerts view. All text is drawn as plain text."""

from collections.abc import Container
from datetime import datetime, tzinfo
from functools import cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPen, QPolygonF

from casework.records.coverage import LogActivity
from casework.records.formatting import counted, visible
from casework.ui.alerts.rows import (
    ButtonsRow,
    CardRow,
    ContextRow,
    FoldRow,
    HeadRow,
    OutlineRow,
    StepRow,
    StripRow,
    TextRow,
    day_text,
    gaps_text,
    link_text,
    local,
    part_text,
    tactic_text,
)
from casework.ui.widgets import theme
from casework.ui.widgets.eliding import fitted_summary, two_lines
from casework.ui.widgets.levels import level_tones
from casework.workspace.alerts import AlertLine
from casework.workspace.incidents import context_sentence

ALERT_HEIGHT = 46
# The space beside a card, above it, and inside it.
SIDE, GAP, PADDING = 20, 10, 16
_LINK_HEIGHT, _LINE, _TIME_WIDTH, _RIGHT_WIDTH = 20, 19, 84, 84
_OUTLINE_GAP, _LABEL_WIDTH, _CLOCK_WIDTH, _STEP_LINK_WIDTH = 14, 68, 46, 52
_LONGEST = 2000
# In a narrower list, the tactic and the host go under the title instead of in a column of their own.
_WIDE = 880
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WRAPPED = int(Qt.TextFlag.TextWordWrap) | int(Qt.AlignmentFlag.AlignTop)


@cache
def _font(size: int = 13, bold: bool = False, mono: bool = False) -> QFont:
    return theme.font(size, bold=bold, mono=mono)


@cache
def _metrics(size: int = 13, bold: bool = False, mono: bool = False) -> QFontMetrics:
    return QFontMetrics(_font(size, bold, mono))


def _shown(text: str, limit: int = 400) -> str:
    return visible(" ".join(text[:limit].split()))


def _title_lines(row: HeadRow, width: int) -> int:
    return 2 if row.is_open and _metrics(14, True).horizontalAdvance(_shown(row.title)) > width - 200 else 1


def _is_long(row: OutlineRow, width: int) -> bool:
    return _metrics(12).horizontalAdvance(_shown(row.line.text())) >= width


def height_of(row: CardRow, width: int, *, is_last: bool) -> int:
    """Return the height of a row in a list of this width. The last row of a card has room for the card's edge."""
    inner, edge = width - 2 * (SIDE + PADDING), 8 if is_last else 0
    match row:
        case HeadRow():
            return GAP + 43 + _LINE * _title_lines(row, inner) + (4 if is_last else 0)
        case StepRow():
            return ALERT_HEIGHT + (_LINK_HEIGHT if row.step.joined else 0) + (17 if width < _WIDE else 0) + edge
        case ContextRow():
            return ALERT_HEIGHT + (17 if width < _WIDE else 0)
        case OutlineRow():
            lines = 1 + _is_long(row, inner - _LABEL_WIDTH - (_CLOCK_WIDTH + _STEP_LINK_WIDTH if row.line.step else 0))
            return 6 + lines * _metrics(12).lineSpacing() + _OUTLINE_GAP * row.is_last
        case TextRow(wrapped=True):
            return _metrics().boundingRect(0, 0, inner, 0, _WRAPPED, _shown(row.text, _LONGEST)).height() + 8 + edge
        case TextRow() | FoldRow() | StripRow(log=None):
            return 26 + edge
        case ButtonsRow():
            return 42 + edge
    return ALERT_HEIGHT + edge


def events_area(row: CardRow, area: QRect) -> QRect:
    """Return where the link to a row's events, or from the outline to a step, is. It is empty if there is none."""
    if isinstance(row, OutlineRow) and row.line.step:
        return QRect(area.right() - SIDE - PADDING - _STEP_LINK_WIDTH, area.top(), _STEP_LINK_WIDTH, _LINE + 2)
    if not isinstance(row, StepRow | ContextRow | AlertLine):
        return QRect()
    top = area.top() + (_LINK_HEIGHT if isinstance(row, StepRow) and row.step.joined else 0)
    return QRect(area.right() - SIDE - PADDING - _RIGHT_WIDTH, top + 24, _RIGHT_WIDTH, _LINE)


class AlertRowPainter:
    """Paints one row, with its part of the card around it."""

    def __init__(self, painter: QPainter, area: QRect, zone: tzinfo, harmless: Container[int], by_values: bool) -> None:
        self._by_values = by_values
        self._painter, self._area, self._zone, self._harmless = painter, area, zone, harmless
        self._left, self._right = area.left() + SIDE + PADDING, area.right() - SIDE - PADDING

    def paint(self, row: CardRow, *, is_last: bool, selected: bool, focused: bool) -> None:
        painter, is_head = self._painter, isinstance(row, HeadRow)
        painter.setClipRect(self._area)
        # The style sheet has already filled a selected row from edge to edge.
        painter.fillRect(self._area, theme.colour("page"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        card = QRectF(self._area).adjusted(
            SIDE + 0.5, GAP + 0.5 if is_head else -20, -SIDE - 0.5, -0.5 if is_last else 20
        )
        self._box(card, "page", 8, "border")
        if selected and is_head:
            inside = QRectF(self._area).adjusted(SIDE + 4, GAP + 4, -SIDE - 4, -4 if is_last else -1)
            self._box(inside, "well", 6, "accent" if focused else "")
        elif selected:
            link = _LINK_HEIGHT if isinstance(row, StepRow) and row.step.joined else 0
            below = 8 if is_last else _OUTLINE_GAP if isinstance(row, OutlineRow) and row.is_last else 0
            inside = QRectF(self._area).adjusted(SIDE + 6.5, link + 0.5, -SIDE - 6.5, -below - 0.5)
            self._box(inside, "accent_soft", 6, "accent" if focused else "")
        self._content(row, is_last)

    def _content(self, row: CardRow, is_last: bool) -> None:
        top = self._area.top()
        match row:
            case HeadRow():
                self._head(row, top + GAP + 12)
            case StepRow():
                self._step(row, top)
            case OutlineRow():
                self._outline(row, top + 1)
            case ContextRow():
                self._context(row, top)
            case AlertLine():
                self._alert(row, top)
            case FoldRow():
                left = self._left + (_TIME_WIDTH + 20 if row.among_steps else 0)
                if row.among_steps and not is_last:
                    self._rail(top, self._area.bottom() + 1)
                self._arrow(left + 4, top + 13, row.is_open, "accent")
                self._text(row.text, left + 14, top + 3, self._right, "accent", 12)
            case TextRow(wrapped=True):
                self._wrapped(row.text, QRect(self._left, top + 4, self._right - self._left + 1, 2000), row.tone)
            case TextRow():
                self._text(row.text, self._left, top + 3, self._right, row.tone)
            case StripRow():
                self._strip(row, top)

    def _head(self, row: HeadRow, top: int) -> None:
        left, right = self._left, self._right
        if row.level:
            left += self._pill(row.level, left, top, dimmed=row.dimmed) + 8
        if row.key:
            self._arrow(right - 4, top + 10, row.is_open, "muted")
            right -= 20
        lines, tone = _title_lines(row, self._right - self._left + 1), "muted" if row.dimmed else "text"
        if lines > 1:
            text = _metrics(14, True).elidedText(
                _shown(row.title), Qt.TextElideMode.ElideRight, 2 * (right - left) - 90
            )
            self._wrapped(text, QRect(left, top + 1, right - left, 2 * _LINE), tone, 14, True)
        else:
            self._text(row.title, left, top, right, tone, 14, bold=True)
        top, (state, state_tone) = top + 4 + _LINE * lines, row.state
        self._text(state, self._left, top, self._right, state_tone, 12, bold=True, align=_RIGHT)
        taken = _metrics(12, True).horizontalAdvance(state) + 12 if state else 0
        self._text(row.detail(), self._left, top, self._right - taken, "muted", 12)

    def _outline(self, row: OutlineRow, top: int) -> None:
        line, left, right = row.line, self._left + _LABEL_WIDTH, self._right
        self._text(line.label if row.is_first else "", self._left, top, left, "text", 12, bold=True)
        if line.step:
            at = f"{local(line.time, self._zone):%H:%M}" if line.time else ""
            self._text(at, left, top, left + _CLOCK_WIDTH, "muted", 12, mono=True)
            self._text(f"Step {line.step.step}", left, top, self._right, "accent", 12, align=_RIGHT)
            left, right = left + _CLOCK_WIDTH, right - _STEP_LINK_WIDTH
        first, rest = two_lines(
            fitted_summary(_shown(line.text()), _metrics(12), 2 * (right - left)), _metrics(12), right - left
        )
        for text, down in ((first, 0), (rest, _metrics(12).lineSpacing())):
            self._text(text, left, top + down, right, "text" if line.step else "muted", 12)
        if row.is_last:
            self._painter.fillRect(
                SIDE + 1, self._area.bottom() - 6, self._area.width() - 2 * SIDE - 2, 1, theme.colour("border")
            )

    def _context(self, row: ContextRow, top: int) -> None:
        self._rail(top if row.before else top + 14, self._area.bottom() + 1)
        self._box(QRectF(self._left + _TIME_WIDTH - 5, top + 9, 10, 10), "page", 5, "muted")
        self._time(row.record.time, row.before, top)
        place = "Logon" if row.record.kind.is_logon else "File", row.step.host or ""
        left, about = self._left + _TIME_WIDTH + 20, context_sentence(row.record, row.step)
        if self._area.width() < _WIDE:
            self._text(about, left, top + 40, self._right, "muted", 12)
        self._body(row.record.summary, place, about if self._area.width() >= _WIDE else "", left, top, False)
        self._text("1 event", self._left, top + 24, self._right, "accent", 12, align=_RIGHT)

    def _step(self, row: StepRow, top: int) -> None:
        step, link = row.step, row.step.joined
        middle = top + 14 + (_LINK_HEIGHT if link else 0)
        self._rail(top if step.step > 1 or row.before else middle, middle, weak=bool(link and link.only_time))
        if not row.is_last:
            self._rail(middle, self._area.bottom() + 1)
        left = self._left + _TIME_WIDTH + 20
        if link:
            arrow = "⋯" if link.only_time else "↓"
            self._painter.setOpacity(0.75 if link.only_time else 1)
            self._text(f"{arrow} {link_text(row)}", left, top, self._right, "muted", 11, italic=link.only_time)
            self._painter.setOpacity(1)
            top += _LINK_HEIGHT
        self._time(step.start, row.before, top)
        tone = level_tones("" if row.harmless else step.level)[0]
        dot = QRectF(self._left + _TIME_WIDTH - 9, middle - 9, 18 + 4 * (step.step > 99), 18)
        self._box(dot.translated(-2 * (step.step > 99), 0), tone, 9)
        self._painter.setPen(theme.colour("page"))
        self._painter.setFont(_font(10, True))
        self._painter.drawText(dot.translated(-2 * (step.step > 99), 0), Qt.AlignmentFlag.AlignCenter, str(step.step))
        place = tactic_text(step.tactics), step.host or step.user or ""
        if self._area.width() < _WIDE:
            self._text(step.summary, left, top + 40, self._right, "muted", 12, is_summary=True)
        about = step.summary if self._area.width() >= _WIDE else ""
        self._body(step.title, place, about, left, top, row.harmless)
        self._badges("harmless" if row.harmless else step.level, step.events, top)

    def _alert(self, alert: AlertLine, top: int) -> None:
        self._time(alert.timestamp, None, top)
        harmless, place = alert.offset in self._harmless, (tactic_text(alert.tactics), alert.host or "")
        about = f"{part_text(alert)} · {alert.ref} · {alert.source.rpartition('/')[2]}"
        self._body(
            (self._by_values and alert.matched) or alert.title,
            place,
            about,
            self._left + _TIME_WIDTH + 4,
            top,
            harmless,
        )
        self._badges("harmless" if harmless else alert.level, len(alert.records), top)

    def _time(self, stamp: str | None, before: str | None, top: int) -> None:
        at, right = local(stamp, self._zone) if stamp else None, self._left + _TIME_WIDTH - 10
        self._text(f"{at:%H:%M:%S}" if at else "No time", self._left, top + 4, right, "muted", 12, mono=True)
        if at and not (before and local(before, self._zone).date() == at.date()):
            self._text(day_text(at), self._left, top + 23, right, "muted", 11)

    def _body(self, title: str, place: tuple[str, str], about: str, left: int, top: int, harmless: bool) -> None:
        if self._area.width() < _WIDE:
            about = " · ".join(filter(None, (*place, about)))
        else:
            self._text(place[0], left, top + 4, left + 140, "muted", 12)
            self._text(place[1], left, top + 23, left + 140, "muted", 11)
            left += 150
        self._text(
            title, left, top + 4, self._right - _RIGHT_WIDTH + 8, "muted" if harmless else "text", is_summary=True
        )
        self._text(about, left, top + 23, self._right - _RIGHT_WIDTH, "muted", 12, is_summary=True)

    def _badges(self, level: str, events: int, top: int) -> None:
        self._pill(level, self._right, top + 4, from_right=True)
        self._text(counted(events, "event"), self._left, top + 24, self._right, "accent", 12, align=_RIGHT)

    def _strip(self, row: StripRow, top: int) -> None:
        left, span = self._left + 180, row.span
        if not row.log:
            for stamp, align in ((span.start, _LEFT), (span.end, _RIGHT)):
                at = local(stamp, self._zone)
                self._text(f"{day_text(at)}, {at:%H:%M}", left, top + 4, self._right, "muted", 11, align=align)
            return
        self._text(row.name, self._left, top + 3, left - 10, "text", 12)
        self._text(row.kind, self._left, top + 22, left - 10, "muted", 11)
        self._cells(row, row.log, QRectF(left, top + 7, self._right - left, 13))
        gaps = gaps_text(row.log, self._zone)
        self._text(
            gaps or counted(row.log.events, "event"), left, top + 22, self._right, "warn" if gaps else "muted", 11
        )

    def _cells(self, row: StripRow, log: LogActivity, track: QRectF) -> None:
        self._box(track, "pill", 2)
        start, end = (datetime.fromisoformat(each) for each in (row.span.start, row.span.end))
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

        def fill(first: float, last: float, tone: str) -> None:
            left, right = (round(track.left() + track.width() * min(1, max(0, each))) for each in (first, last))
            self._painter.fillRect(QRectF(left, track.top(), max(1, right - left), track.height()), theme.colour(tone))

        for gap in log.gaps:
            first, last = ((datetime.fromisoformat(each) - start).total_seconds() for each in (gap.start, gap.end))
            length = max(1, (end - start).total_seconds())
            fill(first / length, last / length, "warn_edge")
        parts, first_part = set(log.parts), 0
        for part in log.parts:
            first_part = first_part if part - 1 in parts else part
            if part + 1 not in parts:
                fill(first_part / row.span.parts, (part + 1) / row.span.parts, "accent_fill")

    def _pill(self, level: str, x: int, top: int, *, from_right: bool = False, dimmed: bool = False) -> int:
        text, (ink, fill) = (
            "Info" if level == "informational" else level.capitalize(),
            level_tones("" if dimmed else level),
        )
        width = _metrics(11, True).horizontalAdvance(text) + 14
        left = x - width if from_right else x
        self._box(QRectF(left, top, width, _LINE), fill, 5)
        self._text(text, left + 7, top, left + width, ink, 11, bold=True)
        return width

    def _rail(self, top: int, bottom: int, *, weak: bool = False) -> None:
        self._painter.setPen(QPen(theme.colour("edge"), 2, Qt.PenStyle.DotLine if weak else Qt.PenStyle.SolidLine))
        self._painter.drawLine(self._left + _TIME_WIDTH, top, self._left + _TIME_WIDTH, bottom)

    def _arrow(self, x: int, y: int, is_open: bool, tone: str) -> None:
        points = ((-4, -2), (0, 2), (4, -2)) if is_open else ((-2, -4), (2, 0), (-2, 4))
        self._painter.setPen(QPen(theme.colour(tone), 1.5))
        self._painter.drawPolyline(QPolygonF([QPointF(x + across, y + down) for across, down in points]))

    def _box(self, area: QRectF, fill: str, radius: int, edge: str = "") -> None:
        self._painter.setPen(QPen(theme.colour(edge)) if edge else QPen(Qt.PenStyle.NoPen))
        self._painter.setBrush(theme.colour(fill))
        self._painter.drawRoundedRect(area, radius, radius)

    def _wrapped(self, text: str, area: QRect, tone: str, size: int = 13, bold: bool = False) -> None:
        self._painter.setPen(theme.colour(tone))
        self._painter.setFont(_font(size, bold))
        self._painter.drawText(area, _WRAPPED, _shown(text, _LONGEST))

    def _text(
        self,
        text: str,
        left: int,
        top: int,
        right: int,
        tone: str,
        size: int = 13,
        *,
        bold: bool = False,
        mono: bool = False,
        italic: bool = False,
        is_summary: bool = False,
        align: Qt.AlignmentFlag = _LEFT,
    ) -> None:
        font = QFont(_font(size, bold, mono))
        font.setItalic(italic)
        self._painter.setFont(font)
        self._painter.setPen(theme.colour(tone))
        metrics, text = _metrics(size, bold, mono), _shown(text)
        text = fitted_summary(text, metrics, right - left) if is_summary else text
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, right - left)
        self._painter.drawText(QRect(left, top, right - left, _LINE), align, text)
