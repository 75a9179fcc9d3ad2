"""Decode the entries of an NTFS master file table.

The library `mft` (0.7) is not used. It panics if the first entry is zeros, drops a last entry that is cut short
without saying so, and reports a partly written one only as a warning. Only its JSON has the size of an alternate
stream that lies outside the entry, and reading that takes six times as long.
"""

import struct
from codecs import utf_16_le_decode
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from casework.logs.artefacts.ntfs_paths import ENTRY_BITS, Folders

# The signature, the place and count of the fix-ups, the sequence number, the first attribute, flags and base entry.
_HEADER = struct.Struct("<4sHH8xH2xHH8xQ")
_ATTRIBUTE = struct.Struct("<IIBBH4xIH")
_TIMES = struct.Struct("<4Q")
_FILE_NAME = struct.Struct("<QQ48xBB")
_STANDARD_INFORMATION, _NAME, _DATA = 0x10, 0x30, 0x80
_END = b"\xff\xff\xff\xff"
_IN_USE, _IS_FOLDER = 1, 2
_SHORT_NAME = 2
_SECTOR = 512
_SIZES = (1024, 2048, 4096)
_PROBED = 16


class MftName(Struct, frozen=True, order=True, gc=False):
    """One name of a file. Names sort with the short ones of DOS last."""

    is_short: bool
    text: str
    parent: int
    created: int


class MftEntry(Struct, gc=False):
    """One entry. Its times are FILETIME values."""

    number: int
    sequence: int
    in_use: bool
    is_folder: bool
    # The reference of the entry whose attributes this one continues, or 0.
    base: int
    names: list[MftName] = []
    # From the standard information: created, modified, entry changed and accessed.
    times: tuple[int, ...] = ()
    # The size of each data stream. The file's own content has no name.
    streams: dict[str, int] = {}
    zone_identifier: bytes = b""
    damage: str = ""

    @property
    def reference(self) -> int:
        """Return the reference by which others know the file. Deleting it raised the sequence number by one."""
        return max(0, self.sequence - (not self.in_use)) << ENTRY_BITS | self.number


def entry_size(head: bytes) -> int:
    """Return the size of the entries in a table that begins with these bytes, or 0 if it is not such a table."""
    for size in _SIZES:
        for start in range(0, min(len(head) - _SECTOR, _PROBED * size), size):
            signature, place, count, allocated, number = struct.unpack_from("<4sHH20xI12xI", head, start)
            # The first entry may be damaged. A later one must know its place, since other files hold entries too.
            is_placed = not start or (place == 48 and number == start // size)
            if signature == b"FILE" and allocated == size and count == size // _SECTOR + 1 and is_placed:
                return size
    return 0


def slots(path: Path, size: int) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the bytes of each entry, except those that were never written."""
    empty = bytes(size)
    with path.open("rb") as stream:
        for number, data in enumerate(iter(lambda: stream.read(size), b"")):
            if not empty.startswith(data):
                yield number, data


def structure(path: Path, size: int) -> tuple[Folders, dict[int, list[MftEntry]]]:
    """Return the table's folders, and the entries that continue another, by the reference of that one."""
    folders: list[MftEntry] = []
    continued: dict[int, list[MftEntry]] = {}
    for number, data in slots(path, size):
        if len(data) == size and (data[22] & _IS_FOLDER or any(data[32:40])) and (entry := decoded(number, data, size)):
            (continued.setdefault(entry.base, []) if entry.base else folders).append(entry)
    names = ((each.reference, min(completed(each, continued).names, default=None)) for each in folders)
    return {reference: (name.text, name.parent) for reference, name in names if name}, continued


def completed(entry: MftEntry, continued: dict[int, list[MftEntry]]) -> MftEntry:
    """Return the entry, after adding the names and streams that did not fit in it."""
    for more in continued.get(entry.reference, ()):
        # A file that is in use no longer has what a freed entry holds.
        if more.in_use == entry.in_use:
            entry.names += more.names
            entry.streams |= more.streams
            entry.zone_identifier = entry.zone_identifier or more.zone_identifier
    return entry


def decoded(number: int, data: bytes, size: int) -> MftEntry | None:
    """Return an entry, or None if the bytes are not one. A damaged entry has the attributes before the damage."""
    if len(data) < _HEADER.size or not data.startswith((b"FILE", b"BAAD")):
        return None
    signature, place, _, sequence, position, flags, base = _HEADER.unpack_from(data)
    entry = MftEntry(number, sequence, bool(flags & _IN_USE), bool(flags & _IS_FOLDER), base)
    # NTFS puts a check value at the end of each sector, and keeps the real bytes in the header. Some tools undo that.
    fixed, check = bytearray(data), data[place : place + 2]
    for sector in range(1, len(data) // _SECTOR + 1):
        end, real = sector * _SECTOR, data[place + 2 * sector : place + 2 * sector + 2]
        if data[end - 2 : end] not in (check, real) or len(real) < 2:
            entry.damage = "only partly written"
            del fixed[end - _SECTOR if sector > 1 else end - 2 :]
            break
        fixed[end - 2 : end] = real
    if signature == b"BAAD" or len(data) < size:
        entry.damage = "marked as bad" if len(data) == size else "cut short"
    data = bytes(fixed)
    try:
        while not data.startswith(_END, position):
            position += _add_attribute(entry, data, position)
    except (struct.error, ValueError):
        entry.damage = entry.damage or "an attribute is not valid"
    return entry


def _add_attribute(entry: MftEntry, data: bytes, start: int) -> int:
    """Add an attribute to the entry, and return its length. Raises `ValueError` or `struct.error` if it is damaged."""
    kind, length, is_outside, name_length, name_start, size, value_start = _ATTRIBUTE.unpack_from(data, start)
    if length < _ATTRIBUTE.size or start + length > len(data):
        raise ValueError("The attribute does not fit in its entry.")
    value = b"" if is_outside else data[start + value_start : start + min(length, value_start + size)]
    if kind == _STANDARD_INFORMATION:
        entry.times = _TIMES.unpack_from(value)
    elif kind == _NAME:
        parent, created, characters, name_space = _FILE_NAME.unpack_from(value)
        text = utf_16_le_decode(value[_FILE_NAME.size : _FILE_NAME.size + 2 * characters], "replace", True)[0]
        entry.names.append(MftName(name_space == _SHORT_NAME, text, parent, created))
    elif kind == _DATA:
        name = utf_16_le_decode(data[start + name_start : start + name_start + 2 * name_length], "replace", True)[0]
        first_cluster, size = struct.unpack_from("<Q24xQ", data, start + 16) if is_outside else (0, size)
        # Only the first piece of a stream has its size.
        if not first_cluster:
            entry.streams[name] = size
        if name.lower() == "zone.identifier":
            entry.zone_identifier = value
    return int(length)
