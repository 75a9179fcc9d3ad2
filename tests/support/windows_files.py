"""Build tiny Windows artefacts, and read a file without building an index."""

import struct
from datetime import UTC, date, datetime

from casework.logs.mapping.definitions import load_formats
from casework.logs.mapping.mapper import EventMapper
from casework.logs.parser import LoadContext, LogFile
from casework.logs.reading import recognise
from casework.records.logs import ParseOptions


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
