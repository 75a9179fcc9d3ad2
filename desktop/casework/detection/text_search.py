"""Search a text once for the literals or the regular expressions of many tests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import re2

from casework.detection.rules import RegexTest, TextTest

# RE2 takes this memory only as it needs it. When it is used up, RE2 clears its cache and goes on.
_SET_MEMORY = 64 * 2**20
_SET_CHARACTERS = 400_000
# A longer literal is searched for by its start, and then compared in full.
_LONGEST_LITERAL = 500
# Fewer expressions than this are quicker to run one by one.
_FEWEST_FILTERED = 4


@lru_cache(maxsize=4096)
def compiled_regex(pattern: str) -> Any:
    """Return an RE2 expression, which searches UTF-8 bytes. Raises `re2.error` if RE2 does not accept it."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    return re2.compile(pattern.encode(), options)


class LiteralSearch:
    """Finds which of many tests each text passes."""

    def __init__(self, tests: Iterable[TextTest]) -> None:
        self._equal: dict[str, list[TextTest]] = defaultdict(list)
        # For each pattern of a set, the tests that it stands for, each with any expression that must match too.
        patterns: dict[bytes, list[tuple[TextTest, str]]] = defaultdict(list)
        for test in tests:
            for text in test.equals:
                self._equal[text].append(test)
            for before, texts, after in ((b"^", test.starts, b""), (b"", test.ends, b"$"), (b"", test.contains, b"")):
                for text in texts:
                    pattern = before + re2.escape(text.encode()) + after
                    if len(text) > _LONGEST_LITERAL:
                        patterns[_start_of(text)].append((test, pattern.decode()))
                    else:
                        patterns[pattern].append((test, ""))
            for text, expression in test.wildcards:
                patterns[_start_of(text)].append((test, expression))
        self._sets = [(_pattern_set(part), [patterns[each] for each in part]) for part in _split(patterns)]

    def search(self, texts: Sequence[str]) -> dict[TextTest, list[int]]:
        """Return, for each test that any text passes, the positions of those texts."""
        passed: dict[TextTest, list[int]] = defaultdict(list)
        for position, text in enumerate(texts):
            folded = text.casefold()
            if self._equal:
                for test in self._equal.get(folded, ()):
                    passed[test].append(position)
            for pattern_set, meanings in self._sets:
                encoded = folded.encode()
                for found in pattern_set.Match(encoded) or ():
                    for test, expression in meanings[found]:
                        if not expression or compiled_regex(expression).search(encoded):
                            passed[test].append(position)
        return passed


class RegexFilter:
    """Finds which of many regular expressions could match each text, from the literals that they need."""

    def __init__(self, tests: Iterable[RegexTest]) -> None:
        self._tests = list(tests)
        self._filter = re2.Filter()
        if len(self._tests) < _FEWEST_FILTERED:
            self._tests = []
            return
        try:
            for test in self._tests:
                self._filter.Add(test.pattern.encode(), compiled_regex(test.pattern).options)
            self._filter.Compile()
        except re2.error:
            # Their literals are too many for RE2's memory.
            self._tests = []

    def candidates(self, texts: Sequence[str]) -> dict[RegexTest, list[int]]:
        """Return, for each test that is filtered, the positions of the texts that it could match."""
        found: list[list[int]] = [[] for _ in self._tests]
        for position, text in enumerate(texts if self._tests else ()):
            for number in self._filter.Match(text.encode(), potential=True) or ():
                found[number].append(position)
        return dict(zip(self._tests, found, strict=True))


def _start_of(text: str) -> bytes:
    escaped: bytes = re2.escape(text[:_LONGEST_LITERAL].encode())
    return escaped


def _split(patterns: Iterable[bytes]) -> list[list[bytes]]:
    """Return the patterns in parts that are each small enough for one set."""
    parts: list[list[bytes]] = []
    size = _SET_CHARACTERS
    for pattern in patterns:
        if size >= _SET_CHARACTERS:
            parts.append([])
            size = 0
        parts[-1].append(pattern)
        size += len(pattern) + 4
    return parts


def _pattern_set(patterns: list[bytes]) -> Any:
    options = re2.Options()
    options.max_mem = _SET_MEMORY
    options.encoding = re2.Options.Encoding.LATIN1
    pattern_set = re2.Set.SearchSet(options)
    for pattern in patterns:
        pattern_set.Add(pattern)
    pattern_set.Compile()
    return pattern_set
