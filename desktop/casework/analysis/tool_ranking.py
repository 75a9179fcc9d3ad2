"""Rank tools for a task, with SQLite's FTS5 over their names and descriptions, and a table of synonyms."""

import re
import sqlite3
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache

from casework.records.tools import ToolSpec
from casework.system.home import resource_table

_MOST_WORDS = 60
# What a match is worth: by a synonym, by a verb, and for a tool that changes something when the task is a question.
_SYNONYM, _VERB, _CHANGING = 0.75, 0.6, 0.6
# The factor for each better tool of the same server that matches the same words.
# Without it, five tools for one noun would fill the list.
_ALIKE = 0.7
# bm25 is negative, and a lower value is better. The weights are those of the columns of `tools`.
_SCORES = "SELECT rowid, -bm25(tools, 5, 3, 2, 2, 0.3) FROM tools WHERE tools MATCH ?"
_INSERT = "INSERT INTO tools (rowid, name, title, keywords, description, arguments) VALUES (?, ?, ?, ?, ?, ?)"
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])\d*|[A-Z]?[a-z]+\d*|[^\W\d_]+")


def rank(task: str, tools: Sequence[ToolSpec]) -> list[tuple[ToolSpec, float]]:
    """Return the matching tools with their scores, the best first. A score is the sum of each word's best match."""
    vocabulary = resource_table("tools/words.toml")
    task = task[:10_000]
    for meaning, pattern in vocabulary["shapes"].items():
        task = re.sub(pattern, f" {meaning} ", task)
    ignored = vocabulary["ignored"].split()
    words = [word for word in dict.fromkeys(_words(task).split()) if word not in ignored]
    matches = _index().matches(words[:_MOST_WORDS], tools)
    totals = {number: sum(scores.values()) for number, scores in matches.items()}
    if is_question(task):
        for number in totals:
            totals[number] *= _CHANGING if changes(tools[number]) else 1
    seen: Counter[tuple[str, ...]] = Counter()
    for number in _best_first(totals):
        likeness = tools[number].integration, *sorted(matches[number])
        totals[number] *= _ALIKE ** seen[likeness]
        seen[likeness] += 1
    return [(tools[number], totals[number]) for number in _best_first(totals)]


def is_question(task: str) -> bool:
    return bool(re.search(resource_table("tools/words.toml")["question"], task))


def changes(tool: ToolSpec) -> bool:
    """Guess from its name whether a tool changes something. Never use this guess for policy."""
    return bool(set(resource_table("tools/words.toml")["changing"].split()) & set(_words(tool.original_name).split()))


def _best_first(totals: dict[int, float]) -> list[int]:
    return sorted(totals, key=lambda each: (-totals[each], each))


def _words(text: str) -> str:
    """Split names into lower-case words, so that `getUser`, `get_user` and `get-user` are the same."""
    return " ".join(_WORD.findall(text)).lower()


class _Index:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._indexed: list[tuple[str, str]] = []
        self._sql = sqlite3.connect(":memory:", check_same_thread=False)
        self._sql.executescript(
            "CREATE VIRTUAL TABLE tools USING fts5(name, title, keywords, description, arguments, tokenize=porter);"
            "CREATE VIRTUAL TABLE synonyms USING fts5(words, weight UNINDEXED, tokenize=porter);"
        )
        for kind, weight in (("verbs", _VERB), ("nouns", 1)):
            groups = resource_table("tools/words.toml")[kind].strip().splitlines()
            self._sql.executemany("INSERT INTO synonyms VALUES (?, ?)", [(group, weight) for group in groups])

    def matches(self, words: Sequence[str], tools: Sequence[ToolSpec]) -> dict[int, dict[str, float]]:
        """Return the matching words and their scores, by the index of each tool."""
        found: dict[int, dict[str, float]] = {}
        with self._lock:
            self._load(tools)
            for word in words:
                best: dict[int, tuple[float, str]] = {}
                for term, weight in self._terms(word).items():
                    for number, score in self._sql.execute(_SCORES, [f'"{term}"']):
                        best[number] = max(best.get(number, (0, "")), (score * weight, term))
                for number, (score, term) in best.items():
                    # Two words of the task that lead to one word of the tool count once.
                    scores = found.setdefault(number, {})
                    scores[term] = max(scores.get(term, 0), score)
        return found

    def _terms(self, word: str) -> dict[str, float]:
        query = "SELECT words, weight FROM synonyms WHERE synonyms MATCH ? ORDER BY weight"
        groups = self._sql.execute(query, [f'"{word}"']).fetchall()
        others = {other: _SYNONYM * weight for group, weight in groups for other in group.split()}
        return others | {word: groups[-1][1] if groups else 1}

    def _load(self, tools: Sequence[ToolSpec]) -> None:
        wanted = [(tool.name, tool.definition) for tool in tools]
        if wanted != self._indexed:
            self._sql.execute("DELETE FROM tools")
            for number, tool in enumerate(tools):
                name = f"{tool.integration} {tool.original_name}"
                arguments = " ".join(tool.schema.get("properties") or ())
                texts = map(_words, (name, tool.title, tool.keywords, tool.description, arguments))
                self._sql.execute(_INSERT, [number, *texts])
            self._indexed = wanted


@cache
def _index() -> _Index:
    return _Index()
