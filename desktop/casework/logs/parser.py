"""The types that a log format's parser receives and returns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from casework.documents.file_types import HEAD
from casework.logs.binary import without_binary
from casework.logs.collections.host import HostFacts, profile_owner
from casework.logs.fields import Fields
from casework.logs.timestamps import TimestampParser, WrittenTime
from casework.logs.years import InferredOptions
from casework.records.coverage import LoadNote
from casework.records.formatting import counted
from casework.records.logs import ParseOptions
from casework.system.files import blocks
from casework.system.text import whole_lines

_SAMPLED = 200
_ZEROS = bytes(64)
# A header. It has no time, so it is no record in which a user could have put the carriage return.
_NAMES_AND_RETURN = re.compile(rb"(?:(?!\d[:.]\d|\d{5})[^\r\n]){1,5000}+\r(?![\r\0]*+\n)")
_QUOTED = re.compile(rb'"[^"]*+"?')


class LogRecord(Struct, gc=False):
    """One record of a log. A reader sets the first fields, and `logs.mapping` fills in the rest."""

    # The position that the manual documents, such as a line's number.
    record: int
    raw: str
    fields: Fields
    # The name of its format. If this is empty, the names of its fields decide.
    format: str = ""
    parse_error: str | None = None
    # Set by a reader only if the time is in none of the fields.
    time: WrittenTime | None = None
    # The number in its `ref`.
    number: int = 0
    # What its wrappers, such as a syslog header, say about it.
    table: str = ""
    outer_host: str | None = None
    outer_time: WrittenTime | None = None
    # Its text without the wrappers, if it had any.
    inner_text: str | None = None
    timestamp: datetime | None = None


def unparsed(record: int, raw: str, why: str) -> LogRecord:
    """Return a record that could not be parsed. It keeps its raw text, and `why` becomes its `parse_error`."""
    return LogRecord(record, raw, {}, parse_error=why)


class ParseResult(Struct, frozen=True):
    """The records of a file that a reader recognised. They are parsed as they are taken."""

    # The format of the records that no other format knows, such as "csv".
    format: str
    rows: Iterator[LogRecord]
    # Whether each record is whole lines of the file, of which `record` is the first and `raw` the text.
    by_line: bool = False
    # Returns the original of the record with this number, counting from 1, where `raw` is not the whole of it.
    original: Callable[[int], bytes] | None = None


class LoadContext:
    """The options for reading one file, with its progress, its notes and its counts of damage and of skipped lines.

    `usual_zone` is the analyst's own zone, and `formats_folder` holds the formats that the analyst added.
    `host_zone` is the zone of the host that the file was collected from, if that is known.
    """

    def __init__(
        self,
        options: ParseOptions,
        usual_zone: str = "UTC",
        inferred: InferredOptions | None = None,
        formats_folder: Path | None = None,
        host_zone: str = "",
    ) -> None:
        self.encoding = options.encoding or "utf-8"
        self.timestamps = TimestampParser(options, usual_zone, inferred or InferredOptions(), host_zone)
        self.formats_folder = formats_folder
        self.damaged = 0
        self.bytes_read = 0
        self._notes: dict[LoadNote, None] = {}
        self._skipped_lines: Counter[str] = Counter()

    def note(self, sentence: str, assumed: str = "") -> None:
        """Add a note to the report, once. `assumed` names the option whose value had to be assumed, if any."""
        self._notes[LoadNote(sentence, assumed)] = None

    def skip_line(self, what: str) -> None:
        """Count a line that is not a record, such as a title. `what` follows the count in a note."""
        self._skipped_lines[what] += 1

    @property
    def notes(self) -> tuple[LoadNote, ...]:
        skipped = (
            f"Not taken as records: {counted(count, 'line')} {what}." for what, count in self._skipped_lines.items()
        )
        return (*self._notes, *self.timestamps.notes, *map(LoadNote, skipped))


class LogFile(Struct, frozen=True, dict=True):
    """One file to parse, already unpacked from any archive that it came in."""

    name: str
    path: Path
    modified: date
    context: LoadContext
    # Its position in each archive around it, counting the files from 1.
    member: tuple[int, ...] = ()
    # The files that belong with it, by what their names add in lower case, such as ".log1" or "-wal". Never write to
    # them, and never let SQLite open them in place: they may be the case's own copies.
    siblings: Mapping[str, Path] = {}
    # Its path on the host that it was collected from, such as C:\Windows\x or /etc/x. Empty outside a collection.
    original_path: str = ""
    collection: HostFacts = HostFacts()

    @property
    def known_path(self) -> str:
        """Return the original path, or else the name, with forward slashes."""
        return (self.original_path or self.name).replace("\\", "/")

    @property
    def owner(self) -> str | None:
        """Return the user in whose home folder the file was, or None if its path does not show one."""
        return profile_owner(self.known_path)

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(HEAD)

    @cached_property
    def _start(self) -> bytes:
        """Return the first bytes after any run of zeros. A log that was cut while it was open begins with one."""
        if not self.head.startswith(_ZEROS):
            return self.head
        with self.path.open("rb") as stream:
            if not (rest := next(filter(None, (block.lstrip(b"\0") for block in blocks(stream))), b"")):
                return self.head
            # In UTF-16 a character begins at an even position.
            stream.seek((stream.tell() - len(rest)) // 2 * 2)
            return stream.read(HEAD)

    @cached_property
    def _decoded_head(self) -> str:
        return "".join(map(self._with_newlines, whole_lines([self._start], self.context.encoding)))

    @cached_property
    def head_text(self) -> str:
        """Return the start of the text. Lines of binary data are empty."""
        return without_binary(self._decoded_head)[0]

    @property
    def is_mostly_binary(self) -> bool:
        """Return whether more than half of the start is binary data, or all of it is zeros."""
        size = len(self._decoded_head.replace("\0", "").strip())
        return 2 * len(self.head_text.strip()) < size or (not size and "\0" in self._decoded_head)

    @cached_property
    def sample(self) -> list[str]:
        """Return the first lines that are not blank."""
        lines = self.head_text.split("\n")[: -2 if len(self._start) == HEAD else None] or [self.head_text]
        return [line for line in map(str.strip, lines) if line][:_SAMPLED]

    def most_lines_match(self, fits: Callable[[str], object]) -> bool:
        """Return whether at least half of the sample fits. The other lines may be a heading, or wrapped messages."""
        return 2 * sum(1 for line in self.sample if fits(line)) >= len(self.sample) > 0

    def text_blocks(self, read: Callable[[BinaryIO], Iterable[bytes]] = blocks) -> Iterator[str]:
        """Yield the text in blocks of whole lines. Lines of binary data are empty, and count as damage."""
        damaged = False
        with self.path.open("rb") as stream:
            for block in whole_lines(read(stream), self.context.encoding):
                self.context.bytes_read = stream.tell()
                text, binary_lines = without_binary(self._with_newlines(block))
                if binary_lines and not damaged:
                    self.context.note("A part of the file is binary data, which is left out.")
                    self.context.damaged += (damaged := True)
                if "\ufffd" in text:
                    self.context.note(
                        "Some bytes are not text, and show as \ufffd (set encoding, such as windows-1252)."
                    )
                yield text

    def lines(self, read: Callable[[BinaryIO], Iterable[bytes]] = blocks) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, including empty lines. `read` takes the bytes from the file."""
        first = 1
        for text in self.text_blocks(read):
            lines = text.split("\n")[:-1]
            yield from enumerate(lines, first)
            first += len(lines)

    def non_blank_lines(self) -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in self.lines() if line and not line.isspace())

    def drop_head(self) -> None:
        """Free the cached start of the file, since an archive may hold thousands of files."""
        for name in ("head", "_start", "_decoded_head", "head_text", "sample"):
            vars(self).pop(name, None)

    @cached_property
    def ends_in_returns(self) -> bool:
        """Return whether the file's lines end in a carriage return alone.

        A table's quoted cells may still hold line feeds, as in Excel's CSV for the Macintosh.
        """
        start = self._start.rstrip(b"\n\0")
        return b"\n" not in (_QUOTED.sub(b"", start) if _NAMES_AND_RETURN.match(start) else start)

    def _with_newlines(self, text: str) -> str:
        """Return the text with carriage returns as line ends, if the file has no other line ends.

        In any other file a carriage return is data. If it ended a line, anyone who can write to a log could forge a
        record.
        """
        return text.replace("\r", "\n") if self.ends_in_returns else text
