"""The words of closed cases, kept in memory, so that a search opens only the stores that could match."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from msgspec import Struct

from casework.records.cases import CaseEntry, CaseInfo
from casework.records.errors import CaseworkError, StoreError
from casework.records.formatting import shortened, well_formed
from casework.records.memory import Entity
from casework.records.search import CrossCaseMatches, SearchHit, SearchResults
from casework.store import migrations, table_specs
from casework.store.database import FILE_NAME, Database
from casework.store.ledger import compact_json
from casework.store.memory.matching import searched, words_in
from casework.store.tables import TableSpec
from casework.system import files
from casework.system.files import FileStamp

_MOST_ROWS, _MOST_CHARACTERS = 2000, 250_000
# Some file systems keep times no finer than this, so a newer file could change again and look the same.
_SETTLED_SECONDS = 2
# In the order that hits are listed in.
PLACES: tuple[TableSpec[Any], ...] = (
    table_specs.INFO,
    table_specs.ENTITIES,
    table_specs.FINDINGS,
    table_specs.CONVERSATIONS,
    table_specs.TODOS,
    table_specs.QUESTIONS,
    table_specs.EVENTS,
    table_specs.MESSAGES,
)
_EXCERPT, _LEAD = 200, 60


class CaseWordCache(Struct, frozen=True):
    stamp: FileStamp
    # By a table's noun. One that is too large is left out, and so may hold anything.
    texts: dict[str, str]

    def may_hold(self, noun: str, ways: Sequence[Sequence[str]]) -> bool:
        """Whether the table has every word of one of the ways. The words must be `folded`."""
        text = self.texts.get(noun)
        return text is None or any(all(word in text for word in words) for words in ways)


def folded(text: str) -> str:
    """Letters that SQL's search takes as the same come out the same."""
    return well_formed(text).upper().casefold()


def stamp_of(folder: Path) -> FileStamp | None:
    """None while the case is in use or was just changed. Its file then says too little of what it holds."""
    found = files.stamp(folder / FILE_NAME)
    settled = found and time.time() - found.changed_ns / 1e9 > _SETTLED_SECONDS
    return found if settled and not (folder / f"{FILE_NAME}-wal").exists() else None


def take(database: Database, places: Sequence[TableSpec[Any]], stamp: FileStamp) -> CaseWordCache:
    texts = {}
    for layout in places:
        rows = f"SELECT {searched(layout)} AS words FROM {layout.name} LIMIT {_MOST_ROWS}"
        if database.value(
            f"SELECT count(*) < {_MOST_ROWS} AND total(length(words)) < {_MOST_CHARACTERS} FROM ({rows})"
        ):
            texts[layout.noun] = folded(database.value(f"SELECT group_concat(words, ' ') FROM ({rows})") or "")
    return CaseWordCache(stamp, texts)


class _Visited(Struct, frozen=True):
    folder: Path
    info: CaseInfo
    database: Database

    def hit(self, layout: TableSpec[Any], row: dict[str, Any], excerpt: str) -> SearchHit:
        item = f"{layout.prefix}{row['number']}"
        conversation = item if layout is table_specs.CONVERSATIONS else row.get("conversation")
        info = self.info
        return SearchHit(self.folder, info.title, info.tlp, layout.noun, item, excerpt, conversation, row.get("turn"))


_Hits = defaultdict[str, list[SearchHit]]
_glances: dict[Path, CaseWordCache] = {}


def search(
    folders: Iterable[Path], spellings: Sequence[str], limit: int, admits: Callable[[CaseInfo], bool] = lambda _: True
) -> SearchResults:
    """Rows that hold every word of one of the spellings."""
    if not (words := [word for text in spellings for word in text.split()]):
        return SearchResults()
    queries = {layout.noun: _query(layout, spellings) for layout in PLACES}
    ways = [folded(text).split() for text in spellings]

    def worth(glance: CaseWordCache, hits: _Hits) -> bool:
        totals = accumulate(len(hits[layout.noun]) for layout in PLACES)
        return any(n <= limit and glance.may_hold(each.noun, ways) for each, n in zip(PLACES, totals, strict=True))

    def look(case: _Visited, hits: _Hits) -> None:
        room = limit + 1 if admits(case.info) else 0
        for layout in PLACES:
            query, patterns = queries[layout.noun]
            if (room := room - len(hits[layout.noun])) <= 0:
                return
            rows = case.database.rows(query, [*patterns, room])
            hits[layout.noun] += [case.hit(layout, row, _excerpt(row["words"], words)) for row in rows]
            room -= len(rows)

    hits, skipped = _visit(folders, worth, look)
    found = [hit for layout in PLACES for hit in hits[layout.noun]]
    return SearchResults(tuple(found[:limit]), len(found) > limit, skipped)


def sightings(folders: Iterable[Path], entities: Sequence[Entity]) -> CrossCaseMatches:
    ids = {(entity.kind.value, entity.value): entity.id for entity in entities}
    wanted = compact_json([entity.value for entity in entities])
    query = "SELECT number, kind, value FROM entities WHERE NOT removed AND value IN (SELECT value FROM json_each(?))"

    def look(case: _Visited, hits: _Hits) -> None:
        for same, row in {(row["kind"], row["value"]): row for row in case.database.rows(query, [wanted])}.items():
            if entity := ids.get(same):
                hits[entity].append(case.hit(table_specs.ENTITIES, row, row["value"]))

    ways = [[folded(entity.value)] for entity in entities]
    hits, skipped = _visit(folders, lambda glance, _: glance.may_hold(table_specs.ENTITIES.noun, ways), look)
    return CrossCaseMatches({entity: tuple(each) for entity, each in hits.items()}, skipped)


def _visit(
    folders: Iterable[Path], worth: Callable[[CaseWordCache, _Hits], bool], look: Callable[[_Visited, _Hits], None]
) -> tuple[_Hits, tuple[CaseEntry, ...]]:
    """Look into each case that may be worth it. Returns what `look` gathered, and the cases that cannot be read."""
    hits: _Hits = defaultdict(list)
    skipped, visited = [], set()
    for folder in folders:
        stamp = stamp_of(folder)
        visited.add(folder)
        if (glance := _glances.get(folder)) and glance.stamp != stamp:
            _glances.pop(folder, None)
        elif glance and not worth(glance, hits):
            continue
        try:
            with closing(Database(folder / FILE_NAME)) as database, database.snapshot():
                migrations.check(database)
                if not (rows := database.rows("SELECT * FROM info")):
                    raise StoreError(f"The case in {folder} has lost its title.")
                look(_Visited(folder, table_specs.INFO.load(rows[0]), database), hits)
                if stamp and folder not in _glances:
                    _glances[folder] = take(database, PLACES, stamp)
        except CaseworkError as error:
            skipped.append(CaseEntry(folder, folder.name, problem=str(error)))
    for gone in set(_glances) - visited:
        _glances.pop(gone, None)
    return hits, tuple(skipped)


def _query(layout: TableSpec[Any], spellings: Sequence[str]) -> tuple[str, list[str]]:
    matches, patterns = words_in("words", spellings)
    columns = f"number, {searched(layout)} AS words" + (
        ", conversation, turn" if layout is table_specs.MESSAGES else ""
    )
    live = "NOT removed" if "removed" in layout.columns else "1"
    query = f"SELECT {columns} FROM {layout.name} WHERE {live} AND {matches} ORDER BY number DESC LIMIT ?"
    return query, patterns


def _excerpt(text: str, words: Sequence[str]) -> str:
    line = " ".join(text.split())
    folded = line.lower()
    start = max(min((at for word in words if (at := folded.find(word.lower())) >= 0), default=0) - _LEAD, 0)
    return shortened(("…" if start else "") + line[start:], _EXCERPT)
