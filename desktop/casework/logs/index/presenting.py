"""Choose which indexed files give their events to a table, and what is said about the others."""

from collections.abc import Sequence

from msgspec.structs import replace

from casework.logs.index.event_table import IndexedFile
from casework.records.coverage import LoadNote, SkippedFile, SkipReason

_SIBLING = LoadNote("The log of a hive or a database goes with that file, and has no events of its own.")
_BOOKKEEPING = LoadNote("A collector's records of its own work are left out of the events.")


def with_helpers_settled(files: Sequence[IndexedFile]) -> list[IndexedFile]:
    """Return the files, with siblings and a collector's bookkeeping as files that were read and have no events.

    Bookkeeping keeps its events if nothing else was asked for.
    """
    siblings = {(file.source if file.ref != file.source else "", name) for file in files for name in file.siblings}
    has_others = not all(file.is_bookkeeping for file in files)

    def settled(file: IndexedFile) -> IndexedFile:
        place = ("", file.source) if file.ref == file.source else (file.source, file.name)
        if file.ref and place in siblings and not file.parts:
            return replace(_without_events(file), notes=(_SIBLING,))
        return replace(_without_events(file), notes=(_BOOKKEEPING,)) if file.is_bookkeeping and has_others else file

    return list(map(settled, files))


def without_secrets(files: Sequence[IndexedFile]) -> list[IndexedFile]:
    """Return the files, with those of keys and passwords as files that were not read."""
    secret = SkippedFile(SkipReason.SECRET)
    return [replace(_without_events(file), skipped=secret) if file.holds_secret else file for file in files]


def _without_events(file: IndexedFile) -> IndexedFile:
    return IndexedFile(file.name, file.ref, collected=file.collected, source=file.source)
