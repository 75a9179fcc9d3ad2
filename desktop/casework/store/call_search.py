"""Find tool calls by their text.

The full-text index is only a cache. Each search brings it up to date, and nothing else writes to it.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from casework.records.calls import Call, CallStatus
from casework.records.cases import LedgerHead, NoticeKind
from casework.records.errors import FileError, StoreError
from casework.store import table_specs
from casework.store.blobs import CACHE, BlobStore
from casework.store.database import FILE_NAME, Database
from casework.store.ledger import Ledger
from casework.store.tables import RecordTable
from casework.system.files import blocks, make_private_folder
from casework.system.held_files import retry_while_held
from casework.system.home import resource_text
from casework.system.text import whole_lines

# Reading a larger output at each search costs less than indexing it.
LARGEST_INDEXED = 256 * 10**3
_BATCH = 200
_MOST_TRIGRAMS = 64
_WAIT_FOR_OTHER_SEARCHES = 60


def search(folder: Path, text: str, condition: str, parameters: Sequence[Any], limit: int) -> list[Call]:
    """Return the newest calls that meet an SQL condition and contain the text, in any letter case."""
    path = folder / CACHE / "search.db"
    with closing(Database(folder / FILE_NAME)) as database, database.snapshot():
        searcher = _CallSearch(database, text)
        # A read-only case has no place for an index, so every call is read.
        hits, indexed = (set(), set()) if database.read_only else _from_index(searcher, path)
        rows = database.rows(f"SELECT number FROM calls WHERE {condition} ORDER BY number DESC", parameters)
        candidates = (row["number"] for row in rows if row["number"] in hits or row["number"] not in indexed)
        found = (number for number in candidates if number in hits or searcher.scan(number))
        return [searcher.call(number) for number in islice(found, limit)]


def _from_index(searcher: "_CallSearch", path: Path) -> tuple[set[int], set[int]]:
    """Return the result of `search_index`. A damaged index is deleted and built again."""
    make_private_folder(path.parent)
    try:
        return searcher.search_index(path)
    except sqlite3.DatabaseError:
        retry_while_held(path.unlink, missing_ok=True)
        return searcher.search_index(path)


class _CallSearch:
    def __init__(self, database: Database, text: str) -> None:
        self._database, self._ledger = database, Ledger(database)
        self._calls = RecordTable(table_specs.CALLS, database, self._ledger)
        self._blobs = BlobStore(database.path.parent, database)
        # Arguments, and many outputs, are JSON, in which a path's backslashes are doubled.
        variants = {text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        self._needles = {_case_folded(variant) for variant in variants}

    def call(self, number: int) -> Call:
        return self._calls.get(f"{table_specs.CALLS.prefix}{number}")

    def search_index(self, path: Path) -> tuple[set[int], set[int]]:
        """Update the index, and return the numbers of the calls that match and of all the fully indexed calls."""
        with closing(sqlite3.connect(path, timeout=_WAIT_FOR_OTHER_SEARCHES)) as index:
            index.executescript(resource_text("review/index.sql"))
            self._clear_if_stale(index)
            self._index_new_calls(index)
            hits = {number for needle in self._needles for (number,) in index.execute(*_query(needle))}
            return hits, {number for (number,) in index.execute("SELECT number FROM indexed WHERE whole")}

    def scan(self, number: int) -> bool:
        """Read a call's text without the index, and return whether it matches. An unreadable output does not match."""
        with suppress(StoreError, FileError):
            return any(needle in text for text in self._texts(self.call(number)) for needle in self._needles)
        return False

    def _clear_if_stale(self, index: sqlite3.Connection) -> None:
        """Empty the index if the case was redacted or rolled back after the index was built."""
        head = self._ledger.head()
        redactions = self._database.value("SELECT count(*) FROM notices WHERE kind = ?", [NoticeKind.REDACTION])
        built = index.execute("SELECT seq, hash, redactions FROM built_at").fetchone()
        if built != (head.seq, head.hash, redactions):
            with index:
                if not (built and self._ledger.holds(LedgerHead(*built[:2])) and built[2] == redactions):
                    index.execute("DELETE FROM words")
                    index.execute("DELETE FROM indexed")
                index.execute("DELETE FROM built_at")
                index.execute("INSERT INTO built_at VALUES (?, ?, ?)", [head.seq, head.hash, redactions])

    def _index_new_calls(self, index: sqlite3.Connection) -> None:
        """Index the calls that have ended. Each batch is committed, so a cancelled search leaves less for the next."""
        ended = self._database.each("SELECT number FROM calls WHERE status != ?", [CallStatus.RUNNING])
        new = sorted({row["number"] for row in ended} - {n for (n,) in index.execute("SELECT number FROM indexed")})
        for start in range(0, len(new), _BATCH):
            with index:
                for number in new[start : start + _BATCH]:
                    text = self._indexable_text(self.call(number))
                    index.execute("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", [number, text or ""])
                    index.execute("INSERT OR REPLACE INTO indexed VALUES (?, ?)", [number, text is not None])

    def _indexable_text(self, call: Call) -> str | None:
        """Return a call's case-folded text, or None if its output is too large or cannot be read."""
        with suppress(StoreError, FileError):
            return "".join(self._texts(call)) if call.size <= LARGEST_INDEXED else None
        return None

    def _texts(self, call: Call) -> Iterator[str]:
        yield _case_folded(f"{call.arguments_raw}\n{call.error or ''}\n")
        if call.sha256:
            with self._blobs.get(call.sha256).open() as stream:
                yield from map(_case_folded, whole_lines(blocks(stream)))


def _case_folded(text: str) -> str:
    # The index would treat a NUL as the end of the text.
    return text.casefold().replace("\0", " ")


def _query(needle: str) -> tuple[str, list[str]]:
    """Return the SQL that finds a text in the index, and its parameters.

    The index narrows the search by trigrams, each quoted so that it is not read as syntax. `instr` makes the exact
    test.
    """
    query = "SELECT rowid FROM words WHERE instr(text, ?)"
    trigrams = [needle[at : at + 3].replace('"', '""') for at in range(min(len(needle) - 2, _MOST_TRIGRAMS))]
    if not trigrams:
        return query, [needle]
    return f"{query} AND words MATCH ?", [needle, " ".join(f'"{trigram}"' for trigram in trigrams)]
