"""Tell what a record is known by, and find it again after a new parser or a grown log has changed the refs.

The public functions block, and run their queries in a worker.
"""

import hashlib
from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from casework.logs.index.event_table import EventTable
from casework.logs.loader import LogLoader
from casework.records.cases import Source
from casework.records.logs import source_of
from casework.records.marks import RecordIdentity, RecordMarks
from casework.store import record_marks
from casework.store.case import Case
from casework.store.sources import unredacted_hashes

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

# A long list is passed as one text, because DuckDB converts a Python list one item at a time.
ANY_OF = "(SELECT unnest(string_split(?, ' ')))"
TEXT_HASH = "sha256(coalesce(raw, ''))"
_POSITION_DIGITS = 16


class _Row(NamedTuple):
    identity: RecordIdentity
    duplicate_of: str | None
    # Whether a redaction has changed its text.
    masked: bool

    @property
    def refs(self) -> tuple[str, ...]:
        """Return its ref, and that of the copy which is shown in its place."""
        return (self.identity.ref, self.duplicate_of) if self.duplicate_of else (self.identity.ref,)


def identify(loader: LogLoader, events: EventTable, refs: Sequence[str]) -> dict[str, RecordIdentity]:
    """Return what each of these records is known by. A ref that `events` does not have is left out."""
    return {row.identity.ref: row.identity for row in _rows(loader, events, f"ref IN {ANY_OF}", refs)}


def current_marks(
    case: Case, loader: LogLoader, events: EventTable
) -> tuple[dict[str, RecordMarks], dict[str, RecordMarks]]:
    """Return the marks in force by their records' refs in `events`, and those of lost records by their old refs."""
    marks, places = case.marks.where(), _known_places(case.folder, events.key)
    chosen = {record for mark in marks if mark.index_key == events.key for record in mark.records}
    older = {record for mark in marks for record in mark.records if record.sha256} - chosen
    places.update(find_again(case, loader, events, older - places.keys()))
    return record_marks.in_force(marks, {record: places[record] for record in older})


@lru_cache(maxsize=4)
def _known_places(folder: Path, key: str) -> dict[RecordIdentity, tuple[str, ...]]:
    """Return the dictionary that remembers where marked records were found in one table of events."""
    return {}


def find_again(
    case: Case, loader: LogLoader, events: EventTable, records: Iterable[RecordIdentity]
) -> dict[RecordIdentity, tuple[str, ...]]:
    """Return the refs that each record has in `events`: its own, and that of any earlier copy. A lost one has none."""
    if not (records := list(records)):
        return {}
    sources, redacted = {source.id: source for source in case.sources.where()}, unredacted_hashes(case)
    at_ref = {row.identity.ref: row for row in _rows(loader, events, f"ref IN {ANY_OF}", [r.ref for r in records])}
    places = {}
    for record in records:
        if (row := at_ref.get(record.ref)) and (
            (record.position == row.identity.position and record.position)
            or (record.sha256 == row.identity.sha256 and not (record.position and row.identity.position))
            or (row.masked and sources[source_of(record.ref)].sha256 in redacted)
        ):
            places[record] = row.refs
    if moved := [record for record in records if record not in places]:
        same_text: dict[str, list[_Row]] = {}
        for row in _rows(loader, events, f"{TEXT_HASH} IN {ANY_OF}", [record.sha256 for record in moved]):
            same_text.setdefault(row.identity.sha256, []).append(row)
        in_view = {file.source for file in events.files}
        choices = {sha256: _Choices(rows) for sha256, rows in same_text.items()}
        heirs = {each: _heirs(each, sources, in_view) for each in {source_of(record.ref) for record in moved}}
        for record in moved:
            row = choices.get(record.sha256, _Choices(())).best(record, heirs[source_of(record.ref)])
            places[record] = row.refs if row else ()
    return places


def _heirs(source: str, sources: dict[str, Source], in_view: set[str]) -> list[set[str]]:
    """Return the ids of the sources that may now hold a source's records, in groups, the likeliest first."""
    if source in in_view or source not in sources:
        return [{source}]
    old, order = sources[source], list(sources)
    later = [sources[each] for each in order[order.index(source) + 1 :] if each in in_view]
    beside = [each for each in later if PurePosixPath(each.name).parent == PurePosixPath(old.name).parent]
    return [{each.id for each in beside if each.name == old.name}, {each.id for each in beside}]


class _Choices:
    """The records that have one text. A log can repeat a line many times, so they are looked up, not searched."""

    def __init__(self, rows: Sequence[_Row]) -> None:
        self._rows: dict[tuple[str, str], list[_Row]] = {}
        for row in rows:
            for key in {"", row.identity.position, _number(row.identity)}:
                self._rows.setdefault((source_of(row.identity.ref), key), []).append(row)

    def best(self, record: RecordIdentity, heirs: Sequence[set[str]]) -> _Row | None:
        """Return the one row that can be this record, or None if there is none or there are several."""
        for group in heirs:
            for key in (record.position or _number(record), _number(record), ""):
                rows = [row for source in group for row in self._rows.get((source, key), [])[:2]]
                if len({row.refs[-1] for row in rows}) == 1:
                    return rows[0]
        return None


def _number(record: RecordIdentity) -> str:
    return record.ref.rpartition(":")[2]


def _rows(loader: LogLoader, events: EventTable, condition: str, values: Sequence[str]) -> list[_Row]:
    rows: list[_Row] = []
    if values and events.parts:
        loader.run_on_events(events, partial(_select_rows, events, condition, " ".join(values)), rows.extend)
    return rows


def _select_rows(
    events: EventTable, condition: str, values: str, connection: "Connection"
) -> Generator[list[_Row], None, None]:
    has_own_number = "record != number OR (format = 'windows' AND (fields->>'EventRecordID') = record::VARCHAR)"
    columns = f"ref, {TEXT_HASH}, file, number, record, {has_own_number}, duplicate_of, contains(raw, 'REDACTED')"
    rows, found = connection.execute(f"SELECT {columns} FROM event_rows WHERE {condition}", [values]).fetchall(), []
    for ref, sha256, place, number, record, own_number, duplicate_of, masked in rows:
        file, position = events.files[place], ""
        # A count of the records before it is no position, because another parser may count differently.
        if file.by_line or own_number:
            # The path's first part is left out, since a source that is rotated gets another name.
            inner = file.name.partition("/")[2] if file.ref != file.source else ""
            text = f"{inner}\n{'line' if file.by_line else 'record'} {number if file.by_line else record}"
            position = hashlib.sha256(text.encode()).hexdigest()[:_POSITION_DIGITS]
        found.append(_Row(RecordIdentity(ref, sha256, position), duplicate_of, bool(masked)))
    yield found
