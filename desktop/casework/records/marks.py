"""The analyst's stars, tags and comments on records, and saved views of the events."""

from enum import StrEnum

from msgspec import Struct

from casework.records.browsing import EventView

# The most records that one action can mark, and that one call can cite.
MOST_MARKED = 50_000
MOST_CITED = 1_000


class MarkKind(StrEnum):
    """What a mark does to its records."""

    STAR = "star"
    UNSTAR = "unstar"
    TAG = "tag"
    UNTAG = "untag"
    COMMENT = "comment"
    # Ends the warning about records that can no longer be found. It leaves the marks of all others.
    CLEAR_LOST = "clear_lost"


class RecordIdentity(Struct, frozen=True, array_like=True):
    """What a record is known by, if its ref comes to mean another. An event of case memory has only its id."""

    ref: str
    # The hash of the record's text.
    sha256: str = ""
    # A hash of its file's path inside the source and of its line or own number there. Empty if it has neither.
    position: str = ""


class Mark(Struct, frozen=True, kw_only=True):
    """One action of the analyst on some records. Marks are only ever added, and a later one can undo an earlier one."""

    id: str = ""
    kind: MarkKind
    # The tag or the comment.
    text: str = ""
    records: tuple[RecordIdentity, ...]
    # The hash of each of the records' sources, by its id.
    sources: dict[str, str]
    # The key of the table of events in which the refs were chosen.
    index_key: str
    author: str
    created_at: str


class RecordComment(Struct, frozen=True):
    """A comment on a record."""

    text: str
    author: str
    created_at: str


class RecordMarks(Struct, frozen=True):
    """The marks that are in force on one record."""

    starred: bool = False
    tags: tuple[str, ...] = ()
    comments: tuple[RecordComment, ...] = ()


class SavedView(Struct, frozen=True, kw_only=True):
    """A view of the events that the analyst has named."""

    id: str = ""
    name: str
    view: EventView
    author: str
    saved_at: str
    removed: bool = False


class ViewExport(Struct, frozen=True, kw_only=True):
    """The record that a view of the events was written to a CSV file."""

    id: str = ""
    view: EventView
    path: str
    rows: int
    file_sha256: str
    author: str
    exported_at: str
