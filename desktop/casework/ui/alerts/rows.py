"""The kinds of row that the cards of the Alerts view are made of, and the words for their times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from casework.records.coverage import LogActivity, LoggedActivity
from casework.records.formatting import counted, in_zone, zoned_moment
from casework.records.incidents import ContextRecord, Incident, IncidentStep
from casework.ui.widgets.controls import Handler
from casework.workspace.alerts import AlertGroup, AlertLine
from casework.workspace.incidents import OutlineLine, context_sentence


class AlertCommand(NamedTuple):
    """A button or a menu item."""

    text: str
    run: Handler
    role: str = ""


@dataclass(slots=True, eq=False)
class HeadRow:
    """The first row of a card. A card with a `key` can be opened and closed."""

    title: str
    # The line under the title. It is a function, so that thousands of cards cost nothing until they are painted.
    detail: Callable[[], str]
    key: str = ""
    is_open: bool = False
    level: str = ""
    # A word at the right, and its colour.
    state: tuple[str, str] = ("", "muted")
    dimmed: bool = False
    subject: Incident | AlertGroup | None = None


@dataclass(slots=True, eq=False)
class StepRow:
    """A step of an incident. `before` is the start of the row before it."""

    step: IncidentStep
    before: str | None
    harmless: bool
    is_last: bool = False


@dataclass(slots=True, eq=False)
class ContextRow:
    """A record with no alert, which is shown among the steps because it explains `step`."""

    record: ContextRecord
    step: IncidentStep
    # The start of the row before it.
    before: str | None


@dataclass(slots=True, eq=False)
class OutlineRow:
    """A line of an incident's outline. Only the first line of a part shows its label."""

    line: OutlineLine
    is_first: bool
    is_last: bool


@dataclass(slots=True, eq=False)
class FoldRow:
    """Shows or hides the rows that `key` stands for."""

    text: str
    key: str
    is_open: bool
    among_steps: bool = False


@dataclass(slots=True, eq=False)
class TextRow:
    """A sentence. One that is not wrapped is cut short, and has its whole text as its tooltip."""

    text: str
    tone: str = "text"
    wrapped: bool = True


@dataclass(slots=True, eq=False)
class ButtonsRow:
    """A row of real buttons."""

    actions: Sequence[AlertCommand]


@dataclass(slots=True, eq=False)
class StripRow:
    """The activity of one log over the case's time span, or with no log the times of that span."""

    span: LoggedActivity
    log: LogActivity | None = None
    name: str = ""
    kind: str = ""


CardRow = HeadRow | OutlineRow | StepRow | ContextRow | FoldRow | TextRow | ButtonsRow | StripRow | AlertLine


def local(stamp: str, zone: tzinfo) -> datetime:
    return in_zone(datetime.fromisoformat(stamp), zone)


def day_text(at: datetime) -> str:
    return f"{at.day} {at:%b} {at.year}"


def span_text(start: str | None, end: str | None, zone: tzinfo, *, named: bool = True) -> str:
    """Return a time span, as in "9 Mar 2026, 09:11 to 10:42 UTC"."""
    if not (start and end):
        return "No time"
    first, last = local(start, zone), local(end, zone)
    names = [zoned_moment(each, zone)[19:] if named else "" for each in (start, end)]
    until = f"{last:%H:%M}" if first.date() == last.date() else f"{day_text(last)}, {last:%H:%M}"
    text = f"{day_text(first)}, {first:%H:%M}{names[0] if names[0] != names[1] else ''}"
    return (text if until == f"{first:%H:%M}" else f"{text} to {until}") + names[1]


def length_text(start: str, end: str) -> str:
    hours, minutes = divmod(
        int((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()) // 60, 60
    )
    return counted(hours // 24, "day") if hours >= 48 else f"{hours} h {minutes} min" if hours else f"{minutes} min"


def tactic_text(tactics: Sequence[str]) -> str:
    return tactics[0].replace("-", " ").capitalize() if tactics else ""


def link_text(row: StepRow) -> str:
    """Return why a step is part of its incident, with the number of the step that it is joined to."""
    if not (link := row.step.joined):
        return ""
    other = f"step {link.step}"
    return link.reason.replace("that step", other, 1) if "that step" in link.reason else f"{link.reason} ({other})"


def record_of(row: CardRow | None) -> str:
    """Return the ref of the record that a row is about, or "" if there is none."""
    match row:
        case AlertLine():
            return row.ref
        case ContextRow(record) | OutlineRow(OutlineLine(record=ContextRecord() as record)):
            return record.ref
        case StepRow(step) | OutlineRow(OutlineLine(step=IncidentStep() as step)):
            return step.ref
    return ""


def part_text(alert: AlertLine) -> str:
    return f"Step {alert.step.step} of {alert.step.incident}" if alert.step else "In no incident"


def gaps_text(log: LogActivity, zone: tzinfo) -> str:
    """Return the longest gaps of a log in words, or "" if it has none."""
    named = [
        f"Starts {length_text(gap.start, gap.end)} late"
        if gap.end == log.first
        else f"Ends {length_text(gap.start, gap.end)} early"
        if gap.start == log.last
        else f"Nothing for {length_text(gap.start, gap.end)}: {span_text(gap.start, gap.end, zone, named=False)}"
        for gap in log.gaps
    ]
    more = log.gap_count - len(named)
    return " · ".join(named + ([counted(more, "more gap")] if more else []))


def row_text(row: CardRow, zone: tzinfo) -> str:
    """Return all that a row says, for a screen reader, a tooltip or the clipboard."""
    parts: list[str | None] = []
    match row:
        case HeadRow():
            parts = [row.level.capitalize(), row.title, row.detail(), row.state[0]]
        case StepRow(step):
            parts = [f"Step {step.step}", zoned_moment(step.start, zone) if step.start else "No time"]
            parts += [step.level.capitalize(), tactic_text(step.tactics), step.title, step.host, step.summary]
            parts += [counted(step.events, "event"), link_text(row), "Marked harmless" if row.harmless else ""]
        case ContextRow(record, step):
            parts = [zoned_moment(record.time, zone) if record.time else "No time", record.summary, step.host]
            parts.append(context_sentence(record, step))
        case OutlineRow(line):
            parts = [line.label, line.time and zoned_moment(line.time, zone), line.text()]
            parts.append(f"Go to step {line.step.step}" if line.step else "")
        case AlertLine():
            parts = [zoned_moment(row.timestamp, zone) if row.timestamp else "No time", row.level.capitalize()]
            parts += [row.title, row.matched, row.host, part_text(row), f"{row.ref} in {row.source}"]
        case StripRow(span, None):
            parts = [span_text(span.start, span.end, zone)]
        case StripRow(_, LogActivity() as log):
            parts = [row.name, row.kind, counted(log.events, "event"), span_text(log.first, log.last, zone)]
            parts.append(gaps_text(log, zone))
        case TextRow() | FoldRow():
            parts = [row.text]
    return "\n".join(filter(None, parts))
