"""Record stars, tags and comments on records, and work out which of them are in force."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from casework.records.errors import UsageError
from casework.records.formatting import now
from casework.records.logs import source_of
from casework.records.marks import MOST_MARKED, Mark, MarkKind, RecordComment, RecordIdentity, RecordMarks
from casework.store.case import Case

LONGEST_TAG = 60
LONGEST_COMMENT = 4000
_UNMARKED = RecordMarks()

# The refs that each marked record has now. A record with none is lost, and one that is not listed has not moved.
MarkPlaces = Mapping[RecordIdentity, tuple[str, ...]]


def checked_text(kind: MarkKind, text: str, records: int) -> str:
    """Return the tidied text of a mark on so many records. Raises `UsageError` if the mark cannot be made."""
    if not 0 < records <= MOST_MARKED:
        raise UsageError(f"Select from 1 to {MOST_MARKED:,} records to mark. Save a view to keep more.")
    if kind is MarkKind.COMMENT:
        if not 0 < len(text := text.strip()) <= LONGEST_COMMENT:
            raise UsageError(f"A comment must have from 1 to {LONGEST_COMMENT:,} characters.")
    elif kind in (MarkKind.TAG, MarkKind.UNTAG) and not 0 < len(text := " ".join(text.split())) <= LONGEST_TAG:
        raise UsageError(f"A tag must have from 1 to {LONGEST_TAG} characters.")
    return text


def add(case: Case, kind: MarkKind, text: str, records: Sequence[RecordIdentity], index_key: str, author: str) -> Mark:
    """Store one mark on some records, and return it. Raises `UsageError`, or `NotFoundError` for an unknown source."""
    text = checked_text(kind, text, len(records))
    with case.database.transaction():
        if kind is MarkKind.TAG:
            # A tag keeps the letter case in which it was first written.
            text = next((tag for tag in used_tags(case) if tag.casefold() == text.casefold()), text)
        ids = dict.fromkeys(source_of(record.ref) for record in records if record.sha256)
        mark = Mark(
            kind=kind,
            text=text,
            records=tuple(records),
            sources={each: case.sources.get(each).sha256 for each in ids},
            index_key=index_key,
            author=author,
            created_at=now(),
        )
        return case.marks.add("marked", mark)


def used_tags(case: Case) -> list[str]:
    """Return every tag that has been given in the case, the latest first."""
    query = "SELECT text FROM marks WHERE kind = ? GROUP BY text ORDER BY max(number) DESC"
    return [row["text"] for row in case.database.rows(query, [MarkKind.TAG])]


def marked(case: Case) -> dict[str, RecordMarks]:
    """Return the marks in force, by the refs that their records had when they were marked."""
    return in_force(case.marks.where(), {})[0]


def in_force(marks: Iterable[Mark], places: MarkPlaces) -> tuple[dict[str, RecordMarks], dict[str, RecordMarks]]:
    """Return the marks in force by their records' present refs, and those of lost records by their old refs."""
    found, lost = dict[str, RecordMarks](), dict[str, RecordMarks]()
    for mark in marks:
        if mark.kind is MarkKind.CLEAR_LOST:
            lost |= dict.fromkeys((record.ref for record in mark.records), _UNMARKED)
            continue
        # Most records of one mark had the same marks before it, so each outcome is worked out once.
        outcomes: dict[RecordMarks, RecordMarks] = {}
        now_at = {record: places.get(record, (record.ref,)) for record in mark.records}
        placed = dict.fromkeys(ref for refs in now_at.values() for ref in refs)
        for held, refs in ((found, placed), (lost, [record.ref for record, at in now_at.items() if not at])):
            for ref in refs:
                if (before := held.get(ref, _UNMARKED)) not in outcomes:
                    outcomes[before] = _after(before, mark)
                held[ref] = outcomes[before]
    return _without_empty(found), _without_empty(lost)


def _without_empty(held: dict[str, RecordMarks]) -> dict[str, RecordMarks]:
    return {ref: marks for ref, marks in held.items() if marks != _UNMARKED}


def _after(before: RecordMarks, mark: Mark) -> RecordMarks:
    if mark.kind in (MarkKind.STAR, MarkKind.UNSTAR):
        return replace(before, starred=mark.kind is MarkKind.STAR)
    if mark.kind is MarkKind.COMMENT:
        return replace(before, comments=(*before.comments, RecordComment(mark.text, mark.author, mark.created_at)))
    others = tuple(tag for tag in before.tags if tag.casefold() != mark.text.casefold())
    return replace(before, tags=(*others, mark.text) if mark.kind is MarkKind.TAG else others)
