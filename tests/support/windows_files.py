"""Build tiny Windows artefacts, and read a file without building an index."""

import struct
from datetime import UTC, date, datetime
from functools import reduce
from operator import xor
from pathlib import Path

from casework.logs.mapping.definitions import load_formats
from casework.logs.mapping.mapper import EventMapper
from casework.logs.parser import LoadContext, LogFile
from casework.logs.reading import recognise
from casework.records.logs import ParseOptions

SAMPLES = Path(__file__).parents[3] / "shared/samples/hosts"


def day(number):
    return datetime(2026, 3, number, 12, tzinfo=UTC)


def ticks(number):
    """Return noon of a day in March 2026 as the bytes of a FILETIME, or zeros for day 0."""
    return struct.pack("<Q", number and (int(day(number).timestamp()) + 11_644_473_600) * 10**7)


def wide(text):
    return text.encode("utf-16-le")


def placed(size, parts):
    """Return zeros with bytes, or numbers of four bytes, at the given offsets."""
    data = bytearray(size)
    for offset, part in parts.items():
        part = struct.pack("<I", part) if isinstance(part, int) else part
        data[offset : offset + len(part)] = part
    return bytes(data)


class ReadFile:
    """The events of one file, with its notes and its count of damaged parts."""

    def __init__(self, folder, content, name="file", **known):
        (path := folder / "content").write_bytes(content)
        self.file = LogFile(name, path, date(2026, 6, 1), context := LoadContext(ParseOptions()), **known)
        self.result, self.events = recognise(self.file), []
        if hasattr(self.result, "rows"):
            batches = EventMapper(self.file, self.result, load_formats(None)).batches()
            self.events = [event for batch in batches for event in batch]
        self.damaged, self.notes = context.damaged, " ".join(note.text for note in context.notes)

    def rows(self, columns):
        return [tuple(getattr(event, name) for name in columns.split()) for event in self.events]


def hive(tree, sequences=(1, 1)):
    """Return a hive whose keys were written on day 1. A name may be a path, and a dict is a key."""
    cells = bytearray(b"hbin".ljust(32, b"\0"))

    def cell(content):
        offset, size = len(cells), (len(content) + 11) // 8 * 8
        cells.extend((struct.pack("<i", -size) + content).ljust(size, b"\0"))
        return offset

    def offsets(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers)

    def value(name, data):
        kind = {str: 1, int: 4, bytes: 3}[type(data)]
        data = wide(data + "\0") if kind == 1 else offsets([data]) if kind == 4 else data
        if (size := len(data)) <= 4:
            size, place = size | 1 << 31, int.from_bytes(data, "little")
        elif size > 16_344:
            parts = [cell(data[at : at + 16_344]) for at in range(0, size, 16_344)]
            place = cell(b"db" + struct.pack("<HI", len(parts), cell(offsets(parts))))
        else:
            place = cell(data)
        return cell(b"vk" + struct.pack("<HIIIHH", len(wide(name)), size, place, kind, 0, 0) + wide(name))

    def key(name, content):
        keys = [key(*each) for each in content.items() if isinstance(each[1], dict)]
        values = [value(*each) for each in content.items() if not isinstance(each[1], dict)]
        listed = cell(b"ri\1\0" + offsets([cell(b"li" + struct.pack("<H", len(keys)) + offsets(keys))]))
        fixed = {0: b"nk\x20", 4: ticks(1), 20: len(keys), 28: listed, 36: len(values), 40: cell(offsets(values))}
        return cell(placed(76, fixed | {72: len(name)}) + name.encode("latin-1"))

    nested = {}
    for path, content in tree.items():
        inner = nested
        for name in path.split("\\"):
            inner = inner.setdefault(name, {})
        inner.update(content)
    root = key("ROOT", nested)
    bins = bytes(cells).ljust(-(-len(cells) // 4096) * 4096, b"\0")
    return hive_header({4: sequences[0], 8: sequences[1], 36: root, 40: len(bins)}).ljust(4096, b"\0") + bins


def hive_header(parts):
    header = placed(508, {0: b"regf", 20: 1, 24: 5, 48: wide(r"\??\C:\Users\kim\ntuser.dat")} | parts)
    return header + struct.pack("<I", reduce(xor, struct.unpack("<127I", header)))
