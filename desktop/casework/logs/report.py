"""The results that workers send back: the progress and report of a load, and the names in a query."""

from enum import StrEnum

from msgspec import Struct

from casework.records.formatting import counted


class SkipReason(StrEnum):
    """Why a file was left out of a log's table. Each value completes the sentence "The file is ..."."""

    MAIL = "mail or an Office document (try mail__read)"
    PDF = "a PDF (use pdf__read)"
    NOT_TEXT = "not text (if it is UTF-16 with no byte-order mark, set encoding to utf-16le)"
    DAMAGED_ARCHIVE = "a damaged archive"
    ENCRYPTED = "encrypted, or compressed by an unknown method"
    UNREADABLE = "unreadable"

    @property
    def may_lose_records(self) -> bool:
        """Return whether the file could be a log. Mail and PDF files hold no records."""
        return self not in (SkipReason.MAIL, SkipReason.PDF)


class SkippedFile(Struct, frozen=True):
    """The reason why a file was left out, with the parser's own message if it gave one."""

    reason: SkipReason
    message: str = ""

    @property
    def text(self) -> str:
        return self.message or self.reason.value


class LoadNote(Struct, frozen=True):
    """A sentence about how a log was read. It never quotes the log, so a tool's summary may hold it."""

    text: str
    # The parse option whose value had to be assumed, if any. The text then holds its `correction_hint`.
    assumed: str = ""


def correction_hint(option: str) -> str:
    """Return the words in a note that tell the analyst which option corrects an assumption."""
    return f" (correct it with {option}=)"


class LoadProgress(Struct, frozen=True):
    """How far a load has come."""

    text: str
    fraction: float | None = None


class QueryNames(Struct, frozen=True):
    """The names that a query uses, taken from its parse tree."""

    # In the order of the query. A name without quotes is a table of the log itself, such as syslog.
    quoted_tables: tuple[str, ...] = ()
    # In lower case, since SQL ignores case.
    columns: frozenset[str] = frozenset()


class ColumnInfo(Struct, frozen=True):
    """The name and type of a table's column, with an example value."""

    name: str
    type: str
    example: str | None = None
    # Why it has this type, if that may be a surprise.
    remark: str = ""


class TableInfo(Struct, frozen=True):
    """The table of one format: its counts of records, its time span and its columns."""

    name: str
    title: str
    records: int
    unparsed: int
    # Records that were parsed, but whose time was not.
    untimed: int
    first: str | None
    last: str | None
    columns: tuple[ColumnInfo, ...]


class FileResult(Struct, frozen=True):
    """What happened to one file: the table that holds its records, or the reason why it was skipped."""

    name: str
    # The table that its records are in. With none, `skipped` says why.
    table: str = ""
    skipped: SkippedFile | None = None
    # The archive that it came out of, if it holds keys or passwords.
    secret_in: str = ""


class LoadReport(Struct, frozen=True):
    """What a load found. It is cached beside the index, so raise `INDEX_VERSION` when its fields change."""

    tables: tuple[TableInfo, ...]
    files: tuple[FileResult, ...]
    notes: tuple[LoadNote, ...]
    # The number of damaged parts in which no record could be read.
    damaged: int = 0
    # Why `timestamp` cannot be relied on, if it cannot.
    ambiguity: str = ""

    @property
    def records(self) -> int:
        return sum(table.records for table in self.tables)

    @property
    def skipped(self) -> int:
        return sum(file.skipped is not None for file in self.files)

    @property
    def partial(self) -> bool:
        """Return whether records may be missing from the tables."""
        return bool(self.damaged) or any(file.skipped and file.skipped.reason.may_lose_records for file in self.files)

    @property
    def extent(self) -> str:
        """Return the number of records, their formats and their time span, as a phrase."""
        titles = ", ".join(table.title for table in self.tables)
        times = sorted(time for table in self.tables for time in (table.first, table.last) if time)
        span = f", {times[0][:19]}Z to {times[-1][:19]}Z" if times else ""
        return f"{counted(self.records, 'record')} ({titles}{span})"

    @property
    def caveats(self) -> list[LoadNote]:
        """Return every note on what could not be read, was left out or was assumed."""
        counts = {
            "{} could not be parsed: see raw and parse_error.": (sum(t.unparsed for t in self.tables), "record"),
            "No time could be read in {}.": (sum(table.untimed for table in self.tables), "record"),
            "Records may be missing from {} that could not be read.": (self.damaged, "damaged part"),
            "Left out, as no log could be read there: {}.": (self.skipped, "file"),
        }
        problems = [LoadNote(text.format(counted(count, noun))) for text, (count, noun) in counts.items() if count]
        return [*problems, *self.notes, *([LoadNote(self.ambiguity)] if self.ambiguity else [])]
