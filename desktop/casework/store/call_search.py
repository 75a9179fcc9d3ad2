"""Finding calls by their text. The index is only a cache: each search brings it up to date, and nothing else does."""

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
from casework.system.home import resource_text
from casework.system.text import whole_lines

# Reading a larger output at each search costs less than indexing it.
LARGEST_INDEXED = 256 * 10**3
_BATCH = 200
_TRIGRAMS_ASKED = 64
_WAIT_FOR_OTHER_SEARCHES = 60


def search(folder: Path, text: str, condition: str, parameters: Sequence[Any], limit: int) -> list[Call]:
    """The newest calls that meet an SQL condition and hold the text, in any letter case."""
    path = folder / CACHE / "search.db"
    with closing(Database(folder / FILE_NAME)) as database, database.snapshot():
        finder = _Finder(database, text)
        # A read-only case has no place for an index, so every call is read.
        hits, whole = (set(), set()) if database.read_only else _from_index(finder, path)
        rows = database.rows(f"SELECT number FROM calls WHERE {condition} ORDER BY number DESC", parameters)
        candidates = (row["number"] for row in rows if row["number"] in hits or row["number"] not in whole)
        found = (number for number in candidates if number in hits or finder.reads_in(number))
        return [finder.call(number) for number in islice(found, limit)]


def _from_index(finder: "_Finder", path: Path) -> tuple[set[int], set[int]]:
    """Consult the index, and build it again if it is damaged."""
    make_private_folder(path.parent)
    try:
        return finder.consult(path)
    except sqlite3.DatabaseError:
        path.unlink(missing_ok=True)
        return finder.consult(path)


class _Finder:
    def __init__(self, database: Database, text: str) -> None:
        self._database, self._ledger = database, Ledger(database)
        self._calls = RecordTable(table_specs.CALLS, database, self._ledger)
        self._blobs = BlobStore(database.path.parent, database)
        # Arguments, and many outputs, are JSON, in which a path's backslashes are doubled.
        spellings = {text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        self._needles = {_folded(spelling) for spelling in spellings}

    def call(self, number: int) -> Call:
        return self._calls.get(f"{table_specs.CALLS.prefix}{number}")

    def consult(self, path: Path) -> tuple[set[int], set[int]]:
        """The calls in which the index finds the text, and those for which it has the last word."""
        with closing(sqlite3.connect(path, timeout=_WAIT_FOR_OTHER_SEARCHES)) as index:
            index.executescript(resource_text("review/index.sql"))
            self._forget_if_stale(index)
            self._catch_up(index)
            hits = {number for needle in self._needles for (number,) in index.execute(*_query(needle))}
            return hits, {number for (number,) in index.execute("SELECT number FROM indexed WHERE whole")}

    def reads_in(self, number: int) -> bool:
        with suppress(StoreError, FileError):
            return any(needle in text for text in self._texts(self.call(number)) for needle in self._needles)
        return False

    def _forget_if_stale(self, index: sqlite3.Connection) -> None:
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

    def _catch_up(self, index: sqlite3.Connection) -> None:
        """In batches, so that a search which is called off still leaves less for the next."""
        ended = self._database.each("SELECT number FROM calls WHERE status != ?", [CallStatus.RUNNING])
        new = sorted({row["number"] for row in ended} - {n for (n,) in index.execute("SELECT number FROM indexed")})
        for start in range(0, len(new), _BATCH):
            with index:
                for number in new[start : start + _BATCH]:
                    text = self._to_index(self.call(number))
                    index.execute("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", [number, text or ""])
                    index.execute("INSERT OR REPLACE INTO indexed VALUES (?, ?)", [number, text is not None])

    def _to_index(self, call: Call) -> str | None:
        with suppress(StoreError, FileError):
            return "".join(self._texts(call)) if call.size <= LARGEST_INDEXED else None
        return None

    def _texts(self, call: Call) -> Iterator[str]:
        yield _folded(f"{call.arguments_raw}\n{call.error or ''}\n")
        if call.sha256:
            with self._blobs.get(call.sha256).open() as stream:
                yield from map(_folded, whole_lines(blocks(stream)))


def _folded(text: str) -> str:
    # The index takes a NUL for the end of the text.
    return text.casefold().replace("\0", " ")


def _query(needle: str) -> tuple[str, list[str]]:
    """The index narrows by runs of three characters, each quoted so that none is syntax. `instr` decides."""
    query = "SELECT rowid FROM words WHERE instr(text, ?)"
    trigrams = [needle[at : at + 3].replace('"', '""') for at in range(min(len(needle) - 2, _TRIGRAMS_ASKED))]
    if not trigrams:
        return query, [needle]
    return f"{query} AND words MATCH ?", [needle, " ".join(f'"{trigram}"' for trigram in trigrams)]
