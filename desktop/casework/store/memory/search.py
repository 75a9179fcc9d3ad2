"""Search the memory and conversations of many cases.

The words of closed cases are cached in this process, so that a search opens only the cases that could match.
"""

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
from casework.store.memory.matching import searchable_text, words_in
from casework.store.memory.placed_texts import among, placed_texts
from casework.store.tables import TableSpec
from casework.system import files
from casework.system.files import FileStamp

_MOST_ROWS, _MOST_CHARACTERS = 2000, 250_000
# Some file systems keep times no finer than this, so a newer file could change again and look the same.
_SETTLED_SECONDS = 2
# Hits are listed in the order of these tables.
_TABLES: tuple[TableSpec[Any], ...] = (
    table_specs.INFO,
    table_specs.ENTITIES,
    table_specs.FINDINGS,
    table_specs.CONVERSATIONS,
    table_specs.TODOS,
    table_specs.QUESTIONS,
    table_specs.EVENTS,
    table_specs.MESSAGES,
)
_EXCERPT_LENGTH, _EXCERPT_LEAD = 200, 60


class CaseWordCache(Struct, frozen=True):
    """The searchable text of one case, and the stamp that its database file had when the text was read."""

    stamp: FileStamp
    # The text of each table, by the table's noun. A table that is too large is left out, and must always be searched.
    texts: dict[str, str]

    def may_hold(self, noun: str, alternatives: Sequence[Sequence[str]]) -> bool:
        """Return whether the table may have every word of one of the alternatives. The words must be case-folded."""
        text = self.texts.get(noun)
        return text is None or any(all(word in text for word in words) for words in alternatives)


def _case_folded(text: str) -> str:
    """Return the text case-folded, so that letters which the SQL search treats as equal become equal."""
    return well_formed(text).upper().casefold()


def _stable_stamp(folder: Path) -> FileStamp | None:
    """Return the stamp of a case's database file, or None if the case is in use or has just changed.

    In those states the stamp does not reliably show whether the content has changed.
    """
    found = files.stamp(folder / FILE_NAME)
    settled = found and time.time() - found.changed_ns / 1e9 > _SETTLED_SECONDS
    return found if settled and not (folder / f"{FILE_NAME}-wal").exists() else None


def _read_words(database: Database, specs: Sequence[TableSpec[Any]], stamp: FileStamp) -> CaseWordCache:
    texts = {}
    for spec in specs:
        rows = f"SELECT {searchable_text(spec)} AS words FROM {spec.name} LIMIT {_MOST_ROWS}"
        if database.value(
            f"SELECT count(*) < {_MOST_ROWS} AND total(length(words)) < {_MOST_CHARACTERS} FROM ({rows})"
        ):
            stored = database.value(f"SELECT group_concat(words, ' ') FROM ({rows})") or ""
            texts[spec.noun] = _case_folded(" ".join([stored, *placed_texts(database, spec).values()]))
    return CaseWordCache(stamp, texts)


class _SearchedCase(Struct, frozen=True):
    folder: Path
    info: CaseInfo
    database: Database

    def hit(self, spec: TableSpec[Any], row: dict[str, Any], excerpt: str) -> SearchHit:
        item = f"{spec.prefix}{row['number']}"
        conversation = item if spec is table_specs.CONVERSATIONS else row.get("conversation")
        info = self.info
        return SearchHit(self.folder, info.title, info.tlp, spec.noun, item, excerpt, conversation, row.get("turn"))


_Hits = defaultdict[str, list[SearchHit]]
_word_caches: dict[Path, CaseWordCache] = {}


def search(
    folders: Iterable[Path], variants: Sequence[str], limit: int, admits: Callable[[CaseInfo], bool] = lambda _: True
) -> SearchResults:
    """Return the rows that have every word of one of the variants, from the cases that `admits` accepts."""
    if not (words := [word for text in variants for word in text.split()]):
        return SearchResults()
    matches, patterns = words_in("words", variants)
    alternatives = [_case_folded(text).split() for text in variants]

    def may_match(cache: CaseWordCache, hits: _Hits) -> bool:
        totals = accumulate(len(hits[spec.noun]) for spec in _TABLES)
        return any(
            n <= limit and cache.may_hold(each.noun, alternatives) for each, n in zip(_TABLES, totals, strict=True)
        )

    def collect(case: _SearchedCase, hits: _Hits) -> None:
        remaining = limit + 1 if admits(case.info) else 0
        for spec in _TABLES:
            if (remaining := remaining - len(hits[spec.noun])) <= 0:
                return
            placed = placed_texts(case.database, spec)
            query = _query(spec, f"({matches} OR {among(case.database, placed, variants)})")
            rows = case.database.rows(query, [*patterns, remaining])
            hits[spec.noun] += [case.hit(spec, x, _excerpt(placed.get(x["number"], x["words"]), words)) for x in rows]
            remaining -= len(rows)

    hits, skipped = _visit(folders, may_match, collect)
    found = [hit for spec in _TABLES for hit in hits[spec.noun]]
    return SearchResults(tuple(found[:limit]), len(found) > limit, skipped)


def cross_case_matches(folders: Iterable[Path], entities: Sequence[Entity]) -> CrossCaseMatches:
    """Return, for each entity, the entities of the same kind and value in the given cases."""
    ids = {(entity.kind.value, entity.value): entity.id for entity in entities}
    wanted = compact_json([entity.value for entity in entities])
    query = "SELECT number, kind, value FROM entities WHERE NOT removed AND value IN (SELECT value FROM json_each(?))"

    def collect(case: _SearchedCase, hits: _Hits) -> None:
        for same, row in {(row["kind"], row["value"]): row for row in case.database.rows(query, [wanted])}.items():
            if entity := ids.get(same):
                hits[entity].append(case.hit(table_specs.ENTITIES, row, row["value"]))

    alternatives = [[_case_folded(entity.value)] for entity in entities]
    hits, skipped = _visit(folders, lambda cache, _: cache.may_hold(table_specs.ENTITIES.noun, alternatives), collect)
    return CrossCaseMatches({entity: tuple(each) for entity, each in hits.items()}, skipped)


def _visit(
    folders: Iterable[Path],
    may_match: Callable[[CaseWordCache, _Hits], bool],
    collect: Callable[[_SearchedCase, _Hits], None],
) -> tuple[_Hits, tuple[CaseEntry, ...]]:
    """Call `collect` for each case that may match. Return the collected hits, and the cases that cannot be read."""
    hits: _Hits = defaultdict(list)
    skipped, visited = [], set()
    for folder in folders:
        stamp = _stable_stamp(folder)
        visited.add(folder)
        if (cache := _word_caches.get(folder)) and cache.stamp != stamp:
            _word_caches.pop(folder, None)
        elif cache and not may_match(cache, hits):
            continue
        try:
            with closing(Database(folder / FILE_NAME)) as database, database.snapshot():
                migrations.check(database)
                if not (rows := database.rows("SELECT * FROM info")):
                    raise StoreError(f"The case in {folder} has lost its title.")
                collect(_SearchedCase(folder, table_specs.INFO.load(rows[0]), database), hits)
                if stamp and folder not in _word_caches:
                    _word_caches[folder] = _read_words(database, _TABLES, stamp)
        except CaseworkError as error:
            skipped.append(CaseEntry(folder, folder.name, problem=str(error)))
    for gone in set(_word_caches) - visited:
        _word_caches.pop(gone, None)
    return hits, tuple(skipped)


def _query(spec: TableSpec[Any], matches: str) -> str:
    extra = ", conversation, turn" if spec is table_specs.MESSAGES else ""
    columns = f"number, {searchable_text(spec)} AS words{extra}"
    live = "NOT removed" if "removed" in spec.columns else "1"
    return f"SELECT {columns} FROM {spec.name} WHERE {live} AND {matches} ORDER BY number DESC LIMIT ?"


def _excerpt(text: str, words: Sequence[str]) -> str:
    line = " ".join(text.split())
    lowered = line.lower()
    start = max(min((at for word in words if (at := lowered.find(word.lower())) >= 0), default=0) - _EXCERPT_LEAD, 0)
    return shortened(("…" if start else "") + line[start:], _EXCERPT_LENGTH)
