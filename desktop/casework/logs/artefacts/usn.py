"""Read the change journal of NTFS or ReFS, `$UsnJrnl:$J`, with the path that each file had at the time."""

import re
import struct
from codecs import utf_16_le_decode
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from casework.logs.artefacts.entries import entry_record
from casework.logs.artefacts.mft_entries import entry_size, structure
from casework.logs.artefacts.ntfs_paths import UNKNOWN_FOLDER, FolderPaths, Folders, reference_text
from casework.logs.artefacts.windows_values import filetime
from casework.logs.parser import LoadContext, LogFile, LogRecord, ParseResult
from casework.records.logs import ParseOptions

# A record's offset, file, parent, sequence number in the journal, time, reasons and file attributes, and its name.
_Change = tuple[int, int, int, int, int, int, int, str]

_FORMAT = "usn"
_VERSION_2 = struct.Struct("<IIQQqQI8xIHH")
_VERSION_3 = struct.Struct("<II16s16sqQI8xIHH")
_RECORD_START = re.compile(rb"(?s).[\0-\x0f]\0\0[\x02-\x04]\0\0\0")
_NAME = re.compile(r"(?i)(?:\$|%24)J(?:\.\w+)?$|usnjrnl")
_PAGE, _BLOCK = 4096, 1 << 20
_ZEROS = bytes(_BLOCK + _PAGE)
_FOLDER = 0x10
_CREATE, _DELETE, _OLD_NAME, _NEW_NAME, _CLOSE = 0x100, 0x200, 0x1000, 0x2000, 0x8000_0000
_NOT_CHANGES = _CREATE | _DELETE | _OLD_NAME | _NEW_NAME | _CLOSE
# By bit, from the lowest.
_REASONS = """
    data_overwrite data_extend data_truncation - named_data_overwrite named_data_extend named_data_truncation -
    file_create file_delete ea_change security_change rename_old_name rename_new_name indexable_change basic_info_change
    hard_link_change compression_change encryption_change object_id_change reparse_point_change stream_change
    transacted_change integrity_change desired_storage_class_change - - - - - - close
"""
_PATH_NOTE = (
    f"A path begins with {UNKNOWN_FOLDER} where the journal does not name one of its folders. "
    "The volume's $MFT gives more of them, if it is attached with the journal."
)


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records of a journal, or None. Damage may come before the first only if the name is a journal's."""
    is_named = bool(_NAME.search(log_file.known_path.rpartition("/")[2]))
    if b"\0" not in log_file.head[:8] and not is_named:
        return None
    first = next(_changes(log_file.path, LoadContext(ParseOptions()), stop_at_damage=not is_named), None)
    return ParseResult(_FORMAT, _records(log_file)) if first else None


def _records(log_file: LogFile) -> Iterator[LogRecord]:
    paths = FolderPaths(log_file, _first_folders(log_file))
    # Each record repeats the reasons of those before it, until the file is closed.
    so_far: dict[int, int] = {}
    old_paths: dict[int, str] = {}
    last_ticks, time, has_gaps = 0, None, False
    for offset, file, parent, usn, ticks, reasons, attributes, name in _changes(log_file.path, log_file.context):
        if ticks != last_ticks:
            last_ticks, time = ticks, filetime(ticks)
        kind, path = _kind(so_far.pop(file, 0), reasons), paths.path(parent, name)
        if not reasons & _CLOSE:
            so_far[file] = reasons
        fields = {
            "kind": kind,
            "time": time,
            "path": path,
            "reasons": _reason_names(reasons),
            "file": reference_text(file),
            "parent": reference_text(parent),
            "attributes": attributes,
            "usn": usn,
            "offset": offset,
        }
        if attributes & _FOLDER:
            fields["is_folder"] = True
            paths.place(file, name, parent)
        if reasons & _OLD_NAME:
            old_paths[file] = path
        elif kind == "rename":
            fields["old_path"] = old_paths.pop(file, None)
        has_gaps = has_gaps or path.startswith(UNKNOWN_FOLDER)
        yield entry_record(offset, fields, _FORMAT)
    if has_gaps:
        log_file.context.note(_PATH_NOTE)


@lru_cache(maxsize=4096)
def _kind(before: int, reasons: int) -> str:
    """Return the operation that a record is the first to show, or "continued" or "close" if it shows no new one."""
    new = reasons & ~before
    if new & (_DELETE | _CREATE):
        return "delete" if new & _DELETE else "create"
    if reasons & _OLD_NAME and not new & _NEW_NAME:
        return "old_name"
    if reasons & _NEW_NAME and (new & _NEW_NAME or before & _OLD_NAME):
        return "rename"
    # Writing a new file is part of creating it.
    if new & ~_NOT_CHANGES and not before & (~_NOT_CHANGES | _CREATE):
        return "change"
    return "close" if reasons & _CLOSE else "continued"


@lru_cache(maxsize=4096)
def _reason_names(reasons: int) -> str:
    names = enumerate(_REASONS.split())
    return " ".join(hex(1 << bit) if name == "-" else name for bit, name in names if reasons >> bit & 1)


def _first_folders(log_file: LogFile) -> Folders:
    """Return the folders as they were when the journal began.

    A folder's first record shows that, since renaming it earlier would have left a record. The table has the others.
    """
    first: Folders = {}
    last: Folders = {}
    for _, file, parent, _, _, _, attributes, name in _changes(log_file.path, LoadContext(ParseOptions())):
        if attributes & _FOLDER:
            last[file] = name, parent
            first.setdefault(file, last[file])
    if not (table := log_file.siblings.get("$mft")):
        return first
    with table.open("rb") as stream:
        size = entry_size(stream.read(_BLOCK))
    listed = structure(table, size)[0] if size else {}
    agree = [listed[file] in (first[file], last[file]) for file in first.keys() & listed.keys()]
    if 2 * sum(agree) < len(agree):
        log_file.context.note("The $MFT beside the journal names its folders differently, so it was not used.")
        return first
    return listed | first


def _changes(path: Path, context: LoadContext, *, stop_at_damage: bool = False) -> Iterator[_Change]:
    """Yield each record that names a file. Zeros are passed over, and any other stretch counts as damage."""
    data, start, at, in_damage = b"", 0, 0, False
    with path.open("rb") as stream:
        while True:
            block = stream.read(_BLOCK)
            data, start, at, context.bytes_read = data[at:] + block, start + at, 0, stream.tell()
            # A record is shorter than a page, so one that begins before the limit is whole unless the file ends.
            limit = len(data) - _PAGE if block else len(data)
            if _ZEROS.startswith(data):
                at = max(0, limit)
            while at < limit:
                length, change = _decoded(data, at, start + at)
                if change:
                    yield change
                elif length:
                    context.note("Records of version 4, which only list the changed parts of a file, are left out.")
                else:
                    found = _RECORD_START.search(data, at + 1)
                    end = min(found.start(), limit) if found else limit
                    if data.count(0, at, end) < end - at and not in_damage:
                        if stop_at_damage:
                            return
                        context.damaged, in_damage = context.damaged + 1, True
                    at = end
                    continue
                at, in_damage = at + length, False
            if not block:
                return


def _decoded(data: bytes, at: int, offset: int) -> tuple[int, _Change | None]:
    """Return the length of the record at a place, or 0 if there is none, and the record unless it is of version 4."""
    try:
        length, version, file, parent, usn, ticks, reasons, attributes, size, start = _VERSION_2.unpack_from(data, at)
        if version == 3:
            _, _, file, parent, usn, ticks, reasons, attributes, size, start = _VERSION_3.unpack_from(data, at)
            file, parent = int.from_bytes(file, "little"), int.from_bytes(parent, "little")
        elif version == 4:
            ranges, range_size = struct.unpack_from("<HH", data, at + 60)
            return length if range_size == 16 and length == 64 + 16 * ranges <= _PAGE else 0, None
        elif version != 2:
            return 0, None
    except struct.error:
        return 0, None
    end = start + size
    if start != (60 if version == 2 else 76) or not end <= length <= min(end + 16, _PAGE) or at + end > len(data):
        return 0, None
    name = utf_16_le_decode(data[at + start : at + end], "replace", True)[0]
    return min(length, len(data) - at), (offset, file, parent, usn, ticks, reasons, attributes, name)
