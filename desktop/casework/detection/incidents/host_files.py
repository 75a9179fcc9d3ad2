"""Tell which files of a host an event names, and find what its artefacts say about them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from casework.detection.incidents.alerts import Alert, stamp
from casework.detection.incidents.hosts import HostMap
from casework.logs.event_rows import NO_TIME, EventRow, event_rows, program_name
from casework.records.coverage import ARTEFACT_FORMATS
from casework.records.incidents import ContextKind, ContextRecord
from casework.system.home import resource_table

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

LONGEST_TEXT = 4000
_PATH = re.compile(r'"([^"]++)"|([^\s"\';,|<>]++)')
_FOLDER = re.compile(r"(?:[a-z]:|/volume\{[^}]*\}|/device/harddiskvolume\d+|(?=/))(/[^%~]*/|/)[^/]*")
_KINDS = {
    "download": ContextKind.DOWNLOADED,
    "file_create": ContextKind.CREATED,
    "program_ran": ContextKind.RAN,
    "autostart": ContextKind.AUTOSTART,
}
_NAME = r"lower(regexp_extract(if(action IN ('download', 'file_create'), target, process), '[^\\/]*$'))"
_FILES_OF_AN_ALERT = 3


class HostFile(NamedTuple):
    """A file's name and its folder, in lower case. The folder is empty if the record does not give all of it."""

    name: str
    folder: str


def command_words(event: EventRow) -> list[str]:
    return [quoted or bare for quoted, bare in _PATH.findall((event.command or "")[:LONGEST_TEXT])]


def own_files(event: EventRow, attachments: Sequence[str] = ()) -> list[HostFile]:
    """Return the documents, scripts, archives and programs that an event names, without those of the system."""
    is_file = (event.action or "").startswith("file_") or event.action in ("share_access", "download")
    paths = filter(None, [event.process, event.target if is_file else None, *attachments, *command_words(event)])
    own, system = _pattern("own_file"), _pattern("system_file")
    return list(dict.fromkeys(_file(path) for path in paths if own.search(path) and not system.search(path)))


def add_traces(connection: "Connection", groups: Sequence[list[Alert]], hosts: HostMap) -> None:
    """Add to the context of serious alerts that their files were downloaded, created, run or set to start."""
    named = {alert: own_files(alert.event)[:_FILES_OF_AN_ALERT] for group in groups for alert in group}
    names = (file.name for alert, files in named.items() if alert.is_serious for file in files)
    condition = f"format IN {ARTEFACT_FORMATS} AND action IN {tuple(_KINDS)}"
    traces: dict[tuple[str | None, str], list[EventRow]] = {}
    for row in event_rows(connection, _NAME, names, condition):
        traces.setdefault((hosts.logger_of(row), program_name(_path(row))), []).append(row)
    for group in groups if traces else ():
        told = {(alert.host, file.name, alert.event.action) for alert in group for file in named[alert]}
        sought = set[object]()
        for alert, file in ((each, file) for each in group if each.is_serious for file in named[each]):
            if (alert.host, file) not in sought:
                sought.add((alert.host, file))
                for row in _nearest(traces.get((alert.host, file.name), ()), file, alert):
                    if (key := (alert.host, file.name, row.action)) not in told:
                        told.add(key)
                        kind, time = _KINDS[row.action or ""], stamp(row.timestamp)
                        alert.context.append(ContextRecord(kind, row.ref, time, row.summary, file=_path(row)))


def _nearest(rows: Sequence[EventRow], file: HostFile, alert: Alert) -> Iterator[EventRow]:
    """Yield the rows that can be about a file, the nearest in time to an alert first, or else the latest."""
    at = alert.start or NO_TIME
    for row in sorted(rows, key=lambda row: (not row.timestamp, abs((row.timestamp or at) - at), row.ref)):
        if not file.folder or _file(_path(row)).folder in ("", file.folder):
            yield row


def _path(row: EventRow) -> str:
    return (row.target if row.action in ("download", "file_create") else row.process) or ""


def _file(path: str) -> HostFile:
    whole = _FOLDER.fullmatch(path.replace("\\", "/").casefold())
    return HostFile(program_name(path), whole[1] if whole else "")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(resource_table("detection/incidents.toml")[name], re.IGNORECASE)
