"""The types that a log format's parser receives and returns."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from casework.documents.file_types import HEAD
from casework.logs.report import LoadNote
from casework.logs.timestamps import Time, TimestampParser
from casework.records.formatting import counted
from casework.records.logs import ParseOptions
from casework.system.files import blocks
from casework.system.text import whole_lines

_SAMPLED = 200

Fields = dict[str, Any]


class LogRecord(NamedTuple):
    """One record of a log: its number, its original text, its time and its fields."""

    record: int
    raw: str
    time: Time
    fields: Fields
    parse_error: str | None = None


def unparsed(record: int, raw: str, why: str) -> LogRecord:
    """Return a record that could not be parsed. It keeps its raw text, and `why` becomes its `parse_error`."""
    return LogRecord(record, raw, None, {}, why)


class LogFormat(Struct, frozen=True):
    """The name, title and fixed columns of a log format."""

    # Also the name of its table.
    name: str
    title: str
    # The columns that the table always has, with their types. The types of others follow from their values.
    columns: Mapping[str, str] = {}
    # Whether its numbers may be in a regional format, such as 1.234,5.
    localised: bool = False


class ParseResult(Struct, frozen=True):
    """The format that a file was recognised as, and its records, which are parsed as they are read."""

    format: LogFormat
    # None where `resources/logs/NAME.sql` parses the lines, which is several times quicker.
    rows: Iterator[LogRecord] | None = None


class LoadContext:
    """The options of one load, with its progress, its notes and its counts of damage and of skipped lines."""

    def __init__(self, options: ParseOptions) -> None:
        self.options = options
        self.timestamps = TimestampParser(options)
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

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(HEAD)

    @cached_property
    def head_text(self) -> str:
        return "".join(map(self._with_newlines, whole_lines([self.head], self.context.options.encoding)))

    @cached_property
    def sample(self) -> list[str]:
        """Return the first lines that are not blank."""
        lines = self.head_text.split("\n")[: -2 if len(self.head) == HEAD else None] or [self.head_text]
        return [line for line in map(str.strip, lines) if line][:_SAMPLED]

    def most_lines_match(self, fits: Callable[[str], object]) -> bool:
        """Return whether at least half of the sample fits. The other lines may be a heading, or wrapped messages."""
        return 2 * sum(1 for line in self.sample if fits(line)) >= len(self.sample) > 0

    def text_blocks(self, *, counting: bool = True) -> Iterator[str]:
        """Yield the text in blocks of whole lines. With `counting`, they count towards the load's progress."""
        with self.path.open("rb") as stream:
            done = 0
            for text in whole_lines(blocks(stream), self.context.options.encoding):
                if counting:
                    self.context.bytes_read += stream.tell() - done
                    done = stream.tell()
                if "\ufffd" in text:
                    self.context.note(
                        "Some bytes are not text, and show as \ufffd (set encoding, such as windows-1252)."
                    )
                yield self._with_newlines(text)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, including empty lines."""
        first = 1
        for text in self.text_blocks():
            lines = text.split("\n")[:-1]
            yield from enumerate(lines, first)
            first += len(lines)

    def non_blank_lines(self) -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in self.lines() if line and not line.isspace())

    def drop_head(self) -> None:
        """Free the cached start of the file, since an archive may hold thousands of files."""
        for name in ("head", "head_text", "sample"):
            vars(self).pop(name, None)

    @cached_property
    def _ends_in_returns(self) -> bool:
        return b"\n" not in self.head.rstrip(b"\n\0")

    def _with_newlines(self, text: str) -> str:
        """Return the text with carriage returns as line ends, if the file has no other line ends.

        In any other file a carriage return is data. If it ended a line, anyone who can write to a log could forge a
        record.
        """
        return text.replace("\r", "\n") if self._ends_in_returns else text
