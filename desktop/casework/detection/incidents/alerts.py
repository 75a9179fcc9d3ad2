"""Turn matches into alerts: one for each thing that happened, with every rule that matched it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec.structs import replace

from casework.detection.incidents.hosts import HostMap
from casework.logs.event_rows import NO_TIME, EventRow, program_name
from casework.records.detection import LEVELS, DetectionMatch
from casework.records.incidents import ContextRecord

_MEDIUM = LEVELS.index("medium")
# Several logs of one host record the same process start, each by its own clock.
_SAME_START = timedelta(seconds=5)
_ROUTINE_PLACES, _ROUTINE_SPAN = 3, timedelta(hours=2)
# These can differ among the records of a correlation.
_VARYING = ("user", "actor", "source_ip", "dest_ip", "dest_port", "process", "process_id", "logon_id", "target")


@dataclass(eq=False, slots=True)
class Alert:
    """One event, or one burst of events, with the matches on it. The most serious match is first."""

    matches: list[DetectionMatch]
    # For a burst: its last record, with only the values that its records share.
    event: EventRow
    rows: list[EventRow]
    # The machine on which it happened, if that is known.
    host: str | None
    start: datetime | None
    end: datetime | None
    # The other host of the case that it came from, if any.
    origin: str | None = None
    # How many lines of the run it stands for.
    match_count: int = 1
    # See `mark_routine`.
    is_routine: bool = False
    # See `add_context`.
    context: list[ContextRecord] = field(default_factory=list)

    @property
    def shown(self) -> EventRow:
        """Return a record that the most serious rule matched. Another log of the same act may lack what it tests."""
        match = self.matches[0]
        return self.event if match.refs else next((row for row in self.rows if row.ref == match.ref), self.event)

    @property
    def rank(self) -> int:
        return LEVELS.index(self.matches[0].level)

    @property
    def is_serious(self) -> bool:
        """Return whether it can make an incident by itself."""
        return self.rank >= _MEDIUM

    @property
    def is_high(self) -> bool:
        return self.rank > _MEDIUM


def stamp(time: datetime | None) -> str | None:
    return f"{time.isoformat(timespec='seconds')}Z" if time else None


def to_alert(match: DetectionMatch, rows: list[EventRow], hosts: HostMap) -> Alert:
    """Return the alert for one match, given its records in time order."""
    event = rows[-1]
    # A burst that ends in a success is about that success.
    if len(rows) > 1 and not (event.action == "login" and event.outcome == "success"):
        differing = [name for name in _VARYING if len({getattr(row, name) for row in rows} - {None}) > 1]
        event = replace(event, **dict.fromkeys(differing))
    origin = hosts.at(event.source_ip)
    known = origin if origin != event.source_ip else None
    return Alert([match], event, rows, hosts.place_of(event), rows[0].timestamp, rows[-1].timestamp, known)


def clear_file_times(alerts: Sequence[Alert]) -> None:
    """Take the time from alerts on a date that a file brought with it, since nothing happened on the host then."""
    named = {(each.event.source, each.event.target) for each in alerts if each.event.event_type == "name_created"}
    for alert in alerts:
        kind = alert.event.format, alert.event.event_type
        is_replaced = kind == ("mft", "created") and (alert.event.source, alert.event.target) in named
        if is_replaced or kind == ("registry", "shimcache"):
            alert.start = alert.end = None


def merged(alerts: Iterable[Alert], rule_ids: Sequence[str]) -> list[Alert]:
    """Return the alerts in time order, with those on the same records or the same process start made one.

    Among rules of one level, the one that is earlier in `rule_ids` describes the alert.
    """
    places = {rule_id: place for place, rule_id in enumerate(rule_ids)}
    kept: list[Alert] = []
    known: dict[object, Alert] = {}
    for alert in sorted(alerts, key=lambda each: (each.start or NO_TIME, each.event.ref)):
        event, same = alert.event, known.get(records := tuple(row.ref for row in alert.rows))
        is_start = event.action == "process_start" and event.process_id and len(alert.rows) == 1
        process = (alert.host, event.process_id) if is_start else None
        if not same and (twin := known.get(process)) and twin.start and alert.start:
            other_log = (event.format, event.event_type) not in {(row.format, row.event_type) for row in twin.rows}
            same = twin if other_log and alert.start - twin.start <= _SAME_START else None
        if same:
            same.matches += alert.matches
            same.match_count += 1
            same.rows += [] if records in known else alert.rows
        else:
            kept.append(same := alert)
        known |= dict.fromkeys(filter(None, (records, process)), same)
    for alert in kept:
        by_rule = {match.rule_id: match for match in reversed(alert.matches)}
        alert.matches = sorted(
            by_rule.values(), key=lambda match: (-LEVELS.index(match.level), not match.refs, places[match.rule_id])
        )
    return kept


def mark_routine(alerts: Iterable[Alert]) -> None:
    """Mark the medium alerts that the same program raises on several hosts or days, hours apart.

    An updater or a management agent does that. An intruder's tool tends to reach many hosts within minutes.
    """
    alike: dict[object, list[Alert]] = {}
    for alert in alerts:
        if alert.rank == _MEDIUM and alert.start and alert.host and alert.event.process and not alert.event.source_ip:
            event = alert.event
            signature = (program_name(event.process), program_name(event.parent), event.command)
            alike.setdefault((alert.matches[0].rule_id, signature), []).append(alert)
    for group in alike.values():
        starts = [alert.start for alert in group if alert.start]
        places = {(alert.host, start.date()) for alert, start in zip(group, starts, strict=True)}
        for alert in group if len(places) >= _ROUTINE_PLACES and max(starts) - min(starts) >= _ROUTINE_SPAN else ():
            alert.is_routine = True
