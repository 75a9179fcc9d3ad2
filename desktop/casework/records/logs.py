"""The options for reading a log, pointers to its records, and rows of text."""

import re

from msgspec import Struct

from casework.records.errors import UsageError
from casework.records.formatting import shortened

_REF = re.compile(r"([SE]\d{1,9})((?:\.\d{1,9}){0,20}):(\d{1,18})", re.ASCII)


class ParseOptions(Struct, frozen=True):
    """Facts that the analyst gives about a log. They apply where the log does not state them itself.

    An empty value means that the option was not given.
    """

    year: int = 0
    time_zone: str = ""
    date_order: str = ""
    encoding: str = ""


class RecordRef(Struct, frozen=True):
    """A pointer to one original record, written as S3:1042, or as S3.12:1042 in the twelfth file of an archive."""

    # The id of a source, or of a saved result.
    source: str
    # The file's position in each archive around it, from the outermost.
    member: tuple[int, ...]
    # The record's first line, or its position among the records if the file is not read by lines.
    number: int

    @classmethod
    def parse(cls, text: str) -> "RecordRef":
        """Return the pointer that a text spells. Raises `UsageError` if it spells none."""
        if not (found := _REF.fullmatch(text.strip().upper())):
            raise UsageError(f"{shortened(text, 60)} is not the ref of a record, such as S3:1042.")
        return cls(found[1], tuple(map(int, found[2].split(".")[1:])), int(found[3]))

    @property
    def file(self) -> str:
        return file_ref(self.source, self.member)

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


def file_ref(source: str, member: tuple[int, ...]) -> str:
    """Return what the refs of a file's records begin with."""
    return ".".join([source, *map(str, member)])


class OriginalRecord(Struct, frozen=True):
    """A record as read again from its source, whose hash was checked first."""

    ref: str
    # The file, with its path inside any archive.
    source: str
    # The hash of the source.
    sha256: str
    # The position that the file's format gives it, such as a line or an EventRecordID.
    record: int
    content: bytes


class TextGrid(Struct, frozen=True):
    """A table of text: column names and rows."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def quoted(name: str) -> str:
    """Return a name as a quoted SQL identifier. It is always quoted, since a column can be called `order` or `from`."""
    return '"' + name.replace('"', '""') + '"'


def source_of(ref: str) -> str:
    """Return the id that a ref begins with."""
    return ref.partition(":")[0].partition(".")[0]
