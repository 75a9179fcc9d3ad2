"""Read an NTFS master file table, `$MFT`, as a record for each distinct time of each entry."""

import re
from collections.abc import Iterator

from casework.logs.artefacts.entries import entry_record
from casework.logs.artefacts.mft_entries import MftEntry, completed, decoded, entry_size, slots, structure
from casework.logs.artefacts.ntfs_paths import UNKNOWN_FOLDER, FolderPaths, reference_text
from casework.logs.artefacts.windows_values import filetime
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.system.text import decode

_FORMAT = "mft"
_STANDARD_TIMES = ("created", "modified", "entry_changed", "accessed")
# Of several times in one second, the first in this order gives the record its own time and its kind.
_TIMES = ("created", "name_created", "modified", "entry_changed", "accessed")
_TICKS_IN_A_SECOND = 10_000_000
_MOST_LISTED = 20
_ZONE_FIELDS = {"zoneid": "zone", "hosturl": "url", "referrerurl": "referrer"}
_ZONE_LINE = re.compile(rf"(?im)^({'|'.join(_ZONE_FIELDS)})=([^\r\n\0]+)", re.ASCII)


def recognise(log_file: LogFile) -> ParseResult | None:
    size = entry_size(log_file.head)
    return ParseResult(_FORMAT, _records(log_file, size)) if size else None


def _records(log_file: LogFile, size: int) -> Iterator[LogRecord]:
    folders, continued = structure(log_file.path, size)
    paths, context = FolderPaths(log_file, folders), log_file.context
    for number, data in slots(log_file.path, size):
        context.bytes_read = offset = number * size
        if not (entry := decoded(number, data, size)):
            context.damaged += 1
            yield unparsed(number, f"Entry {number}, at offset {offset}", "not an entry of a master file table")
            continue
        context.damaged += bool(entry.damage)
        fields: Fields = {"entry": number, "sequence": entry.sequence, "offset": offset, "in_use": entry.in_use}
        if entry.damage:
            fields["damage"] = entry.damage
        if entry.base:
            yield entry_record(number, fields | {"kind": "continuation", "base": reference_text(entry.base)}, _FORMAT)
            continue
        fields |= _file_fields(completed(entry, continued), paths)
        if fields.get("path", "").startswith(UNKNOWN_FOLDER):
            context.note(f"A path begins with {UNKNOWN_FOLDER} where the table no longer has one of its folders.")
        yield from (entry_record(number, each | fields, _FORMAT) for each in _moments(entry, fields))


def _file_fields(entry: MftEntry, paths: FolderPaths) -> Fields:
    fields: Fields = {"is_folder": entry.is_folder}
    ticks = dict(zip(_STANDARD_TIMES, entry.times, strict=False))
    if entry.names:
        name, *others = sorted(entry.names)
        fields |= {"path": paths.path(name.parent, name.text), "parent": reference_text(name.parent)}
        if links := [paths.path(each.parent, each.text) for each in others[:_MOST_LISTED] if not each.is_short]:
            fields["other_paths"] = links
        ticks["name_created"] = name.created
        # A program can set the standard times, but not those of the name. Installers and archivers do so too.
        fields["created_before_name"] = ticks.get("created", name.created) < name.created
    if ticks.get("created"):
        fields["created_on_whole_second"] = ticks["created"] % _TICKS_IN_A_SECOND == 0
    texts = {each: filetime(each) for each in set(ticks.values())}
    fields |= {name: texts[each] for name, each in ticks.items()}
    if "" in entry.streams:
        fields["size"] = entry.streams[""]
    if streams := [name for name in entry.streams if name]:
        fields |= {"streams": streams, "stream_sizes": [entry.streams[name] for name in streams]}
    if entry.zone_identifier:
        lines = _ZONE_LINE.findall(decode(entry.zone_identifier))
        fields |= {_ZONE_FIELDS[name.lower()]: value for name, value in lines}
    return fields


def _moments(entry: MftEntry, fields: Fields) -> Iterator[Fields]:
    """Yield the fields that differ among the records of an entry. There is at least one record."""
    by_second: dict[str, list[str]] = {}
    for name in _TIMES:
        if time := fields.get(name):
            by_second.setdefault(time[:19], []).append(name)
    for first, *others in by_second.values():
        yield {"kind": first, "time": fields[first], "also": [name for name in others if name != "name_created"]}
    if entry.names and not entry.in_use:
        yield {"kind": "deleted"}
    elif not by_second:
        yield {"kind": "no_time" if entry.names else "empty"}
