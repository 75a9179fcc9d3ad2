"""Find the records that raised no alert but explain one: its logon, and a file that it may have sent."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from casework.detection.incidents.alerts import Alert, stamp
from casework.detection.incidents.clues import ClueFinder
from casework.detection.incidents.hosts import HostMap, is_outside_address
from casework.logs.event_rows import NO_TIME, EventRow, event_rows, program_name
from casework.records.incidents import ContextKind, ContextRecord
from casework.system.home import resource_table

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_BEFORE_SENDING = timedelta(hours=1)
_FILES_SEARCHED = 100


def add_context(connection: "Connection", groups: Sequence[list[Alert]], finder: ClueFinder, hosts: HostMap) -> None:
    """Fill in the `context` of the alerts of each incident."""
    found = [each for group in groups for each in _logons(group, finder, hosts)]
    rows = {row.ref: row for row in event_rows(connection, "ref", (ref for _, _, ref in found))}
    for alert, kind, ref in found:
        row = rows[ref]
        origin = hosts.at(row.source_ip) or row.source_ip
        alert.context.append(ContextRecord(kind, ref, stamp(row.timestamp), row.summary, row.user, origin))
    senders = [(group, [alert for alert in group if _sends_unnamed_data(alert)]) for group in groups]
    files = _packed_files(connection, hosts) if any(alerts for _, alerts in senders) else {}
    for group, alerts in (each for each in senders if each[1] and files):
        commands, told = "\n".join(alert.event.command or "" for alert in group).casefold(), set[str]()
        for alert in alerts:
            if (sent := _file_before(alert, files.get(alert.host, []), commands)) and sent.ref not in told:
                told.add(sent.ref)
                alert.context.append(
                    ContextRecord(ContextKind.FILE, sent.ref, stamp(sent.timestamp), sent.summary, file=sent.target)
                )


def _logons(group: Sequence[Alert], finder: ClueFinder, hosts: HostMap) -> Iterator[tuple[Alert, ContextKind, str]]:
    """Yield the first alert after a logon of each account from each address to each host, with that logon's ref."""
    serious = [alert for alert in group if alert.is_serious and not alert.is_routine]
    places, refs = {alert.host for alert in serious}, {row.ref for alert in group for row in alert.rows}
    told = set[object]()
    for alert in serious:
        if alert.event.action == "login" or not (found := finder.logon_of(alert)):
            continue
        logon, is_exact = found
        origin = hosts.at(logon.address)
        # An account's last logon can be its owner's, so that is shown only if it also comes from a place in question.
        in_question = origin in places if origin else is_outside_address(logon.address)
        if (is_exact or in_question) and (key := (alert.host, logon.account, logon.address)) not in told:
            told.add(key)
            if logon.ref in refs:
                alert.origin = alert.origin or (origin if origin in places else None)
            else:
                yield alert, ContextKind.LOGON if is_exact else ContextKind.LAST_LOGON, logon.ref


def _sends_unnamed_data(alert: Alert) -> bool:
    return alert.is_serious and "exfiltration" in alert.matches[0].tactics and not alert.event.command


def _packed_files(connection: "Connection", hosts: HostMap) -> dict[str | None, list[EventRow]]:
    """Return each host's records of an archive or a dump being read or written, the latest first."""
    pattern = resource_table("detection/incidents.toml")["packed_file"]
    condition = f"timestamp IS NOT NULL AND regexp_matches(target, '{pattern}')"
    rows = event_rows(connection, "action", ("file_read", "file_create"), condition)
    by_host: dict[str | None, list[EventRow]] = {}
    for row in sorted(rows, key=lambda each: (each.timestamp, each.ref), reverse=True):
        if host := hosts.logger_of(row):
            by_host.setdefault(host, []).append(row)
    return by_host


def _file_before(alert: Alert, files: Sequence[EventRow], commands: str) -> EventRow | None:
    """Return the last file before an alert that a command of its incident names, or else the last that was read."""
    if not (alert.start and alert.end):
        return None
    near = [row for row in files if alert.start - _BEFORE_SENDING <= (row.timestamp or NO_TIME) <= alert.end]
    named = (row for row in near[:_FILES_SEARCHED] if program_name(row.target) in commands)
    return next(named, None) or next((row for row in near if row.action == "file_read"), None)
