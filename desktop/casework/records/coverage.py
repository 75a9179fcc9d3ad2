"""What a case's events cover: which files were read, over which times, and which kinds of event they log."""

from collections import Counter
from enum import StrEnum

from msgspec import Struct

from casework.records.formatting import counted

_TITLES_IN_A_PHRASE = 6
# What a note says of a time zone that was taken from a collection.
HOST_ZONE = "the zone of their host"

# A host has so many records of these formats that a timeline folds them.
FILE_SYSTEM_FORMATS = ("mft", "usn")
# The artefacts whose times are those of use, and not those of a file or a key.
_DATED_BY_USE = ("usn", "prefetch", "browser")
# These hold what was on a host when it was collected. Their times can be years old, and say nothing of what was logged.
ARTEFACT_FORMATS = (
    *_DATED_BY_USE,
    *("mft", "registry", "scheduled_task", "lnk", "jump_list", "recycle_bin"),
    *("cron", "systemd", "passwd", "group", "sudoers", "authorized_keys"),
)


class SkipReason(StrEnum):
    """Why a file gave no events. Each value completes the sentence "The file is ..."."""

    OFFICE = "in the older format of Office, but neither a message nor a workbook that can be read"
    DOCUMENT = "an Office document (try files__search)"
    PDF = "a PDF (use pdf__read)"
    NOT_TEXT = "not text (if it is UTF-16 with no byte-order mark, set encoding to utf-16le)"
    DAMAGED_ARCHIVE = "a damaged archive"
    ENCRYPTED = "encrypted, or compressed by an unknown method (unpack it yourself, and attach what it holds)"
    UNREADABLE = "unreadable"
    EMPTY = "empty"
    SECRET = "a file of keys or passwords"

    @property
    def may_lose_records(self) -> bool:
        """Return whether the file could be a log. The other kinds of file hold no records."""
        return self not in (SkipReason.DOCUMENT, SkipReason.PDF, SkipReason.EMPTY, SkipReason.SECRET)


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


class RecordCounts(Struct, frozen=True):
    """The records of one format in one file, with the times of the earliest and the latest."""

    format: str
    title: str
    # Whether the format says what its records mean. A table or a text that no format knows does not.
    understood: bool
    records: int
    unparsed: int
    # Records that were parsed, but have no time.
    untimed: int
    duplicates: int
    first: str | None
    last: str | None
    # Whether a sound record of the format may have no time, as a cron job or a scheduled task does.
    time_is_optional: bool = False

    @property
    def missing_times(self) -> int:
        """Return the number of records that should have a time, and have none."""
        return 0 if self.time_is_optional else self.untimed


class CollectedPlace(Struct, frozen=True):
    """Where a file of a collection came from."""

    # The full name of the collection's folder or archive. It is empty if the folders of its drives were attached.
    root: str
    host: str
    # Its path on the host. It is empty if the collector wrote the file.
    path: str


class FileCoverage(Struct, frozen=True):
    """What one file was read as, or why it was not read. It may be a source, or a file inside an archive."""

    name: str
    # What the `ref` of each of its records begins with, such as S3 or S3.12.
    ref: str
    # The commonest format first.
    formats: tuple[RecordCounts, ...] = ()
    skipped: SkippedFile | None = None
    # The number of damaged parts in which no record could be read.
    damaged: int = 0
    notes: tuple[LoadNote, ...] = ()
    # Why some of its dates have no timestamp, if they could be read in two ways.
    ambiguity: str = ""
    # The id of the source that it is, or is in.
    source: str = ""
    # Whether that source is an incomplete result, or a linked file that has changed. A note says which.
    incomplete: bool = False
    collected: CollectedPlace | None = None

    @property
    def shown_name(self) -> str:
        """Return its name, or for a host's file the collection's folder and then the path that it had on the host."""
        if not (place := self.collected) or not place.path:
            return self.name
        path = place.path.replace("\\", "/").removeprefix("//?").lstrip("/")
        return f"{place.root.removesuffix('/.') or place.host}/{path}"

    @property
    def records(self) -> int:
        return sum(each.records for each in self.formats)

    @property
    def first(self) -> str | None:
        return Coverage((self,)).first

    @property
    def last(self) -> str | None:
        return Coverage((self,)).last

    @property
    def is_unread(self) -> bool:
        """Return whether it holds something that gave no events. An empty file does not."""
        return self.skipped is not None and self.skipped.reason is not SkipReason.EMPTY

    @property
    def partial(self) -> bool:
        """Return whether records of this file may be missing."""
        return bool(self.incomplete or self.damaged or (self.skipped and self.skipped.reason.may_lose_records))

    @property
    def extent(self) -> str:
        return Coverage((self,)).extent

    @property
    def caveats(self) -> list[LoadNote]:
        """Return the notes on what of this file could not be read, and on what was assumed."""
        return [] if self.skipped else Coverage((self,)).caveats


class EventKind(Struct, frozen=True):
    """How many events of one action and outcome a host logged in one format, without duplicates, and when."""

    host: str | None
    format: str
    action: str | None
    outcome: str | None
    events: int
    first: str | None
    last: str | None


class Coverage(Struct, frozen=True):
    """What was read, its time span, what was skipped, and which kinds of event are logged.

    A statement that nothing was found holds only within it.
    """

    files: tuple[FileCoverage, ...] = ()
    kinds: tuple[EventKind, ...] = ()

    @property
    def records(self) -> int:
        return sum(file.records for file in self.files)

    @property
    def first(self) -> str | None:
        """Return when the logs begin. The times of artefacts count only if no log has any."""
        return min((each.first for each in self._spans if each.first), default=None)

    @property
    def last(self) -> str | None:
        return max((each.last for each in self._spans if each.last), default=None)

    @property
    def has_timed_logs(self) -> bool:
        return any(each.format not in ARTEFACT_FORMATS for each in self._spans)

    @property
    def partial(self) -> bool:
        """Return whether records may be missing."""
        return any(file.partial for file in self.files)

    @property
    def ambiguity(self) -> str:
        return next((file.ambiguity for file in self.files if file.ambiguity), "")

    def is_logged(self, action: str, outcome: str | None = None) -> bool | None:
        """Return whether any event has this action, and this outcome if one is given.

        The answer is None if none has, but one may be in a file, a record or an outcome that is not known.
        """
        outcomes = {kind.outcome for kind in self.kinds if kind.action == action}
        if outcome in outcomes or (outcomes and not outcome):
            return True
        unknown = any(each.unparsed or not each.understood for each in self._counts)
        return None if unknown or self.partial or None in outcomes else False

    @property
    def extent(self) -> str:
        """Return the number of records, their formats and their time span, as a phrase."""
        records: Counter[str] = Counter()
        for each in self._counts:
            records[each.title] += each.records
        titles = [title for title, _ in records.most_common()]
        if len(titles) > _TITLES_IN_A_PHRASE:
            titles[_TITLES_IN_A_PHRASE - 1 :] = [f"{len(titles) - _TITLES_IN_A_PHRASE + 1} more formats"]
        span = [f"{self.first} to {self.last}"] if self.first else []
        return counted(self.records, "record") + (f" ({', '.join([*titles, *span])})" if titles else "")

    @property
    def caveats(self) -> list[LoadNote]:
        """Return every note on what could not be read, was left out or was assumed."""
        counts = self._counts
        skipped = [file for file in self.files if file.skipped and file.is_unread]
        problems = {
            "{} could not be parsed: see raw and parse_error.": (sum(each.unparsed for each in counts), "record"),
            "No time could be read in {}.": (sum(each.missing_times for each in counts), "record"),
            "Records may be missing from {} that could not be read.": (
                sum(file.damaged for file in self.files),
                "damaged part",
            ),
            "Left out, as no log could be read there: {}.": (len(skipped), "file"),
            "Met before, and marked in duplicate_of so that counts can leave them out: {}.": (
                sum(each.duplicates for each in counts),
                "record",
            ),
        }
        found = [LoadNote(text.format(counted(count, noun))) for text, (count, noun) in problems.items() if count]
        notes = dict.fromkeys(note for file in self.files for note in file.notes)
        return [*found, *notes, *([LoadNote(self.ambiguity)] if self.ambiguity else [])]

    @property
    def _spans(self) -> list[RecordCounts]:
        timed = [each for each in self._counts if each.first]
        logs = [each for each in timed if each.format not in ARTEFACT_FORMATS]
        return logs or [each for each in timed if each.format in _DATED_BY_USE]

    @property
    def _counts(self) -> list[RecordCounts]:
        return [each for file in self.files for each in file.formats]


class LogGap(Struct, frozen=True):
    """A time in which a log has no event, and which is long for that log."""

    start: str
    end: str


class LogActivity(Struct, frozen=True):
    """When one host's log has events. `host` is None if the log names none, and `source` then says where it is."""

    host: str | None
    source: str | None
    format: str
    channel: str | None
    events: int
    first: str
    last: str
    # Which of the equal parts of the case's time span have events.
    parts: tuple[int, ...]
    # The longest gaps, the longest first, and how many there are in all. A late start or an early end is one.
    gaps: tuple[LogGap, ...]
    gap_count: int


class LoggedActivity(Struct, frozen=True):
    """When each log has events, from `start` to `end`. A few stray times outside count for the nearest part."""

    start: str
    end: str
    parts: int
    logs: tuple[LogActivity, ...]
