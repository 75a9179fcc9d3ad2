"""The words of closed cases, kept in memory, so that a search opens only the stores that could match."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from casework.records.wording import well_formed
from casework.store.database import FILE_NAME, Database
from casework.store.memory.matching import searched
from casework.store.tables import Layout
from casework.system import files
from casework.system.files import Stamp

_MOST_ROWS, _MOST_CHARACTERS = 2000, 250_000
# Some file systems keep times no finer than this, so a newer file could change again and look the same.
_SETTLED_SECONDS = 2


class Glance(Struct, frozen=True):
    stamp: Stamp
    # By a table's noun. One that is too large is left out, and so may hold anything.
    texts: dict[str, str]

    def may_hold(self, noun: str, ways: Sequence[Sequence[str]]) -> bool:
        """Whether the table has every word of one of the ways. The words must be `folded`."""
        text = self.texts.get(noun)
        return text is None or any(all(word in text for word in words) for words in ways)


def folded(text: str) -> str:
    """Letters that SQL's search takes as the same come out the same."""
    return well_formed(text).upper().casefold()


def stamp_of(folder: Path) -> Stamp | None:
    """None while the case is in use or was just changed. Its file then says too little of what it holds."""
    found = files.stamp(folder / FILE_NAME)
    settled = found and time.time() - found.changed_ns / 1e9 > _SETTLED_SECONDS
    return found if settled and not (folder / f"{FILE_NAME}-wal").exists() else None


def take(database: Database, places: Sequence[Layout[Any]], stamp: Stamp) -> Glance:
    texts = {}
    for layout in places:
        rows = f"SELECT {searched(layout)} AS words FROM {layout.name} LIMIT {_MOST_ROWS}"
        if database.value(
            f"SELECT count(*) < {_MOST_ROWS} AND total(length(words)) < {_MOST_CHARACTERS} FROM ({rows})"
        ):
            texts[layout.noun] = folded(database.value(f"SELECT group_concat(words, ' ') FROM ({rows})") or "")
    return Glance(stamp, texts)
