"""Turn what is known about a record into the rows of the Record pane."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from casework.records.browsing import OWN_FIELD, RecordDetails, RelatedEvent
from casework.records.formatting import byte_size, counted, shortened
from casework.records.marks import RecordMarks
from casework.records.memory import MemoryItem, TimelineEvent
from casework.ui.record.rows import SheetRow
from casework.ui.record.wording import column_labels
from casework.ui.session import WindowSession
from casework.workspace import FactReader
from casework.workspace.memory import citations
from casework.workspace.record_reading import MailReading, RecordAlert

_MOST_ROWS, _MOST_CITING = 200, 12
_PROGRAMS = ("process", "parent")


def field_rows(session: WindowSession, details: RecordDetails) -> Iterator[SheetRow]:
    """Yield the main fields that have values, in words."""
    columns = details.columns
    values = columns | {OWN_FIELD + name: value for name, value in details.fields.items()}
    # A program's id is shown beside its name.
    beside = {f"{name}_id" for name in _PROGRAMS if name in columns}
    for name, label in column_labels(columns.get("action", ""), columns.get("format", "")).items():
        if not (value := values.get(name)) or (name, value) == ("repeats", "1") or name in beside:
            continue
        text, folder = value, ""
        if name == "timestamp":
            text = session.time_text(value, milliseconds=bool(datetime.fromisoformat(value).microsecond))
        elif name in _PROGRAMS:
            start = max(value.rfind("/", 0, -1), value.rfind("\\", 0, -1)) + 1
            folder, text = value[:start], value[start:] + (f" ({pid})" if (pid := columns.get(f"{name}_id")) else "")
        tone = "bad" if (name, value) == ("outcome", "failure") else "text"
        yield SheetRow(text, label, folder, tone=tone, mono=True, value=(name, value))
    if "timestamp" not in columns:
        yield SheetRow("The record does not say", "Time", tone="muted")
    if problem := columns.get("parse_error"):
        yield SheetRow(problem, "Not parsed", tone="warn")


def own_field_rows(fields: Mapping[str, str]) -> list[SheetRow]:
    rows = [SheetRow(value, name, mono=True, value=(OWN_FIELD + name, value)) for name, value in fields.items()]
    return _limited(rows, _MOST_ROWS, "in the original")


def alert_rows(session: WindowSession, alerts: Sequence[RecordAlert]) -> Iterator[SheetRow]:
    for alert in alerts:
        rule = alert.rule
        notes = [f"Rule by {rule.author or 'an unnamed author'}", rule.link]
        notes += [alert.incident and f"Incident {alert.incident}", alert.harmless and f"Harmless: {alert.harmless}"]
        yield SheetRow(
            rule.title,
            note=" · ".join(filter(None, notes)),
            badge=rule.level.capitalize(),
            level="informational" if alert.harmless else rule.level,
            action=partial(session.incident_wanted.emit, alert.incident) if alert.incident else None,
        )


def mark_rows(session: WindowSession, marks: RecordMarks) -> list[SheetRow]:
    tags = [SheetRow(tag, badge="Tag", value=("tag", tag)) for tag in marks.tags]
    said = [
        SheetRow(each.text, badge="Comment", note=f"{each.author}, {session.time_text(each.created_at)}", whole=True)
        for each in marks.comments
    ]
    return _limited(tags + said, _MOST_ROWS, "in the case's record")


def tree_rows(session: WindowSession, tree: Sequence[RelatedEvent], ref: str) -> Iterator[SheetRow]:
    """Yield a row for each process, which opens the record of its start unless that is the record `ref`."""
    for each in tree if len(tree) > 1 or any(each.ref not in (None, ref) for each in tree) else ():
        yield SheetRow(
            each.text,
            tone="text" if each.ref or each.is_current else "muted",
            mono=True,
            one_line=True,
            depth=each.depth,
            is_current=each.is_current,
            action=partial(session.record_wanted.emit, each.ref) if each.ref not in (None, ref) else None,
        )


def logon_rows(session: WindowSession, logon: RelatedEvent | None) -> Iterator[SheetRow]:
    if logon:
        opens = partial(session.record_wanted.emit, logon.ref) if logon.ref else None
        time = session.time_text(logon.timestamp) if logon.timestamp else ""
        yield SheetRow(logon.text, note=time, tone="accent" if opens else "text", action=opens)


def copy_rows(session: WindowSession, details: RecordDetails) -> list[SheetRow]:
    first, rows = details.columns.get("duplicate_of"), []
    for ref in details.duplicates:
        text = "The first copy, which is the one that is counted" if ref == first else "A copy, left out of counts"
        rows.append(SheetRow(text, badge=ref, action=partial(session.record_wanted.emit, ref)))
    return _limited(rows, _MOST_CITING, "in other files")


def citing_rows(items: Sequence[MemoryItem], facts: FactReader, reveal: Callable[[str], object]) -> list[SheetRow]:
    rows = [
        SheetRow(shortened(facts.headline(each).partition("\n")[0], 90), badge=each.id, action=partial(reveal, each.id))
        for each in items
    ]
    return _limited(rows, _MOST_CITING, "in case memory")


def memory_event_rows(session: WindowSession, event: TimelineEvent) -> Iterator[SheetRow]:
    yield SheetRow(session.time_text(event.at), "Time", mono=True, value=("timestamp", event.at))
    yield SheetRow(event.time_text, "As written", mono=True)
    if event.affected:
        yield SheetRow(event.affected, "Affected", tone="warn")
    for cited in citations(event):
        show = partial(session.evidence_wanted.emit, cited.evidence, cited.first, cited.last)
        yield SheetRow(str(cited), "Evidence", tone="accent", mono=True, action=show)
    if not event.evidence:
        yield SheetRow("None is cited", "Evidence", tone="warn")


def warning_rows(mail: MailReading) -> list[SheetRow]:
    rows = [
        SheetRow(text, badge="Alarm" if is_alarm else "Note", level="high" if is_alarm else "low")
        for is_alarm, text in mail.warnings
    ]
    return _limited(rows, _MOST_ROWS, "in the result of mail__read")


def link_rows(mail: MailReading) -> list[SheetRow]:
    rows = [
        SheetRow(
            target,
            note=f"Shown as: {text}" if text and text != target else "",
            mono=True,
            value=(f"{OWN_FIELD}link_urls", target),
        )
        for target, text in mail.links
    ]
    return _limited(rows, _MOST_ROWS, "in the original")


def attachment_rows(mail: MailReading) -> list[SheetRow]:
    rows = []
    for name, size, kind, sha256 in mail.attachments:
        about = ", ".join(filter(None, ("" if size is None else byte_size(size), kind)))
        rows.append(SheetRow(name, note=about, value=(f"{OWN_FIELD}attachment_names", name)))
        if sha256:
            rows.append(SheetRow(sha256, "SHA-256", mono=True, value=(f"{OWN_FIELD}attachment_sha256", sha256)))
    return _limited(rows, _MOST_ROWS, "in the original")


def _limited(rows: list[SheetRow], most: int, where: str) -> list[SheetRow]:
    rest = [SheetRow(f"{counted(len(rows) - most, 'more is', 'more are')} {where}.", tone="muted")]
    return rows if len(rows) <= most else rows[:most] + rest
