"""Read a call's output as rows and cells, so that a value can be tied to the record that holds it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from casework.analysis import times
from casework.claims import vocabulary
from casework.claims.evidence import CallEvidence
from casework.claims.output import NUMBERED
from casework.claims.provenance import arguments_of, filter_as_sql
from casework.claims.terms import SearchTerm, fold
from casework.claims.tool_traits import traits_of
from casework.records.query_notes import QueryNote, QueryNoteKind

_LONGEST_NAME = 200
_LONGEST_LINE = 4000
_DEEPEST = 4
# The cells that a line of text has, by their format or their label. Their names cannot be those of real columns.
_IN_TEXT = {
    " ip": re.compile(r"(?<![\w./])(\d{1,3}(?:\.\d{1,3}){3})(?![\w-]|\.\w)"),
    " user": re.compile(
        r"(?:(?:password|publickey) for (?:invalid user )?|(?:[Ii]nvalid|for) user |\b(?:user|name)=)([\w.$-]+)"
    ),
    " port": re.compile(r"\bfrom \S+ port (\d+)"),
    " path": re.compile(r'"[A-Z]{3,7} (/[^\s"?]*)'),
    " status": re.compile(r'HTTP/[\d.]+" (\d{3}) '),
}
_COUNTED = re.compile(r"\s*(\d{1,15})(?:\s+(\S+))?\s*")
_KEYED = re.compile(r'\s*"([^"]*)": (.*?),?\s*')
_EQUALITY = re.compile(r"\s*(?:\w+(?:\.|->>'))?\"?(\w+)[\"']?\s*=\s*(?:'([^']*)'|(\d+))\s*")


@dataclass(eq=False)
class ResultRow:
    """One line of output. `names` holds its texts and the numbers that name something, and `figures` its amounts."""

    line: int
    text: str
    names: dict[str, str]
    figures: dict[str, float]

    @property
    def is_text(self) -> bool:
        return not self.text.startswith(("{", '"')) and not self.figures

    @property
    def kind(self) -> frozenset[tuple[str, str]]:
        """Return the cells that say what kind of event the row is."""
        return frozenset(cell for cell in self.names.items() if vocabulary.is_one("kind_columns", cell[0]))

    @cached_property
    def concepts(self) -> set[str]:
        """Return the words that say what happened. A column of amounts is among them unless its amount is 0."""
        told = [value for column, value in self.names.items() if vocabulary.is_one("telling_columns", column.strip())]
        # In a sentence, a word such as SubjectLogonId names a field and is not split into its parts.
        told = [value.lower() if " " in value else value for value in told]
        told += [column for column, figure in self.figures.items() if figure]
        is_error = re.fullmatch(r"[45]\d\d", self.names.get("status") or self.names.get(" status", ""))
        # The words of a path that was requested do not say what happened.
        told += ["request" if " path" in self.names else self.text] * self.is_text
        return vocabulary.concepts(", ".join([*told, "fail" * bool(is_error)]))

    @cached_property
    def succeeded(self) -> bool | None:
        """Return whether the row is about a success or about a failure, or None if it does not say."""
        # A column that counts failures does not make its row a failure.
        told = self.concepts - vocabulary.concepts(" ".join(self.figures)) if "outcome" not in self.names else set()
        words = (told or vocabulary.concepts(self.names.get("outcome", ""))) & vocabulary.concepts("succeed fail")
        return "fail" not in words if len(words) == 1 else None

    @cached_property
    def moments(self) -> list[datetime]:
        """Return the times of the row that have a date, in UTC. A row about several events has its first and last."""
        timed = [value for value in self.names.values() if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d", value)]
        # A whole hour is the start of the hour or the day by which the rows were grouped.
        timed = [value for value in timed if not value.endswith(":00:00Z")] or [self.text[:100]] * self.is_text
        found = [each.readings[0] for text in timed for each in times.find(text)[:1]]
        return sorted(each.in_zone(0).wall_clock for each in found if each.day and each.second is not None)


class ResultTable:
    """The rows of one call's output. A condition of the call that every row meets is a cell of every row."""

    def __init__(self, evidence: CallEvidence) -> None:
        self.evidence, self.call, self.id = evidence, evidence.call, evidence.id
        self.counts = [*self.call.counts, *(note.actual for note in self.call.notes if note.actual)]
        self.query = conditions(evidence)
        self.fixed = _fixed_values(self.query)
        original = "".join(evidence.output.texts()).split("\n")
        # One JSON document, such as a mail, is one record over many lines.
        self.is_document = original[:1] == ["{"]
        mark = evidence.provenance.request_mark
        lines = [(each, original[each.number - 1]) for each in evidence.lines() if each.number <= len(original)]
        # The first line of a measure holds its totals.
        self.totals = [self._row(each.number, text) for each, text in lines if mark and mark in each.text]
        self.rows = [
            self._row(
                each.number, text[found.end() :] if each.source_number and (found := NUMBERED.match(text)) else text
            )
            for each, text in lines
            if text.strip() and not each.is_context and not (mark and mark in each.text)
        ]
        if self.is_document:
            self.totals = [ResultRow(1, "", {}, _lengths("\n".join(original)))]
        self._holding: dict[SearchTerm, list[ResultRow]] = {}

    def note(self, kind: QueryNoteKind) -> QueryNote | None:
        return next((each for each in self.call.notes if each.kind is kind), None)

    @cached_property
    def is_cut(self) -> bool:
        """Tell whether rows were left out, by a LIMIT, by `head`, or because a measure lists only so many."""
        head = re.search(r"\| *head -n? ?(\d+)\s*$", self.evidence.provenance.sent)
        listed = sum(row.figures.get("events") or row.figures.get("repeats", 1) for row in self.rows)
        return bool(
            self.note(QueryNoteKind.LIMIT)
            or (head and int(head[1]) == len(self.rows))
            or (not self.is_document and any(listed < row.figures.get("events", 0) for row in self.totals))
        )

    @cached_property
    def cells_named(self) -> dict[str, list[tuple[str, ResultRow]]]:
        """Return the column and the row of each name, also under its short forms."""
        found: dict[str, list[tuple[str, ResultRow]]] = {}
        for row in self.rows:
            for column, value in row.names.items():
                for name in _short_forms(column, value) if len(value) <= _LONGEST_NAME else ():
                    found.setdefault(fold(name), []).append((column, row))
        return found

    @cached_property
    def distinct_of(self) -> dict[str, str]:
        """Return the columns that count different values, each with the column whose values it counts."""
        found = re.findall(r'(?i)count\(distinct (\w+)\) +(?:as +)?"?(\w+)', self.query[:_LONGEST_LINE])
        return {name: counted for counted, name in found}

    @cached_property
    def columns(self) -> set[str]:
        return {column for row in self.rows for column in row.names}

    @property
    def shows_events(self) -> bool:
        """Tell whether a row shows that something happened. Other tools also list rules and what is missing."""
        return bool(self.query or self.evidence.provenance.searched_for) and not self.is_document

    def has_column(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, column.lower()) for column in self.columns)

    def has_name(self, words: str, *, is_account: bool) -> bool:
        """Tell whether words of an answer are a cell, and are not only ordinary words that a cell has too."""
        if not (cells := self.cells_named.get(words.lower())) or not re.search(r"[^\W\d]", words):
            return False
        if vocabulary.is_one("ambiguous", words) and not (is_account or (words.isupper() and len(words) > 1)):
            return False
        is_plain = re.fullmatch("[a-z ]+", words.lower() if words.istitle() else words)
        # A plain word is a name if a cell has it with the same capitals, or in a column of names.
        is_named = (
            vocabulary.is_one("named_columns", x.strip()) and " " not in words and not row.names[x].istitle()
            for x, row in cells
        )
        return not is_plain or (words.istitle() and any(words in row.names[x] for x, row in cells)) or any(is_named)

    def mentions(self, term: SearchTerm, value: int) -> bool:
        """Tell whether the summary or a row has a number, other than as a name such as a port."""
        rows = self.holding(term) * (f" {value} " not in self._constants)
        named = re.compile(rf"(?i)(?:{vocabulary.either('label')}\W{{1,3}}|\[|\b[a-z]{{3}} +(?=\d+ \d\d:)){value}\b")
        is_stated = term.is_in(" ".join([self.call.summary, *(row.text for row in self.totals)]))
        return is_stated or any(str(value) not in row.names.values() and not named.search(row.text) for row in rows)

    def holding(self, term: SearchTerm) -> list[ResultRow]:
        """Return the rows whose text holds a value."""
        if term not in self._holding:
            numbers = {line.number for line in self.evidence.lines([term])}
            self._holding[term] = [row for row in self.rows if row.line in numbers] if numbers else []
        return self._holding[term]

    def _row(self, line: int, text: str) -> ResultRow:
        row = ResultRow(line, text[:_LONGEST_LINE], dict(self.fixed), {})
        for column, value in _cells(text):
            if isinstance(value, str) or vocabulary.is_one("key_columns", column):
                row.names[column] = str(value)[:_LONGEST_LINE]
            elif f" {value} {column} " not in self._constants:
                row.figures[column] = value
        own = set(row.names.values())
        for column, pattern in _IN_TEXT.items():
            if (found := pattern.search(row.text)) and found[1] not in own:
                row.names[column] = found[1]
        return row

    @cached_property
    def _constants(self) -> str:
        """Return the query's own text in a form in which `SELECT 5 AS n` can be found as " 5 n "."""
        return " " + re.sub(r"(?:\s|,|\bas\b)+", " ", self.evidence.provenance.echoed) + " "


@lru_cache(maxsize=20_000)
def _short_forms(column: str, value: str) -> set[str]:
    """Return a cell and what people call it: `ana` for `CORP\\ana` or an ARN, `ws-1` for `ws-1.corp.example`."""
    if vocabulary.is_one("unnamed_columns", column):
        return set()
    last = re.split(r"[/\\]", value)[-1] if " " not in value or not re.search(r" [-/]|\.exe\W", value) else value
    if column == "command" and (program := re.match(r"(?:\S*[/\\])?([\w.-]+\.exe|[a-z][\w.-]*) ", value)):
        return {value, last, program[1], program[1].removesuffix(".exe")}
    is_host = re.search("(?i)host|computer", column) and not last[:1].isdigit()
    is_account = re.search("(?i)user|actor|account|principal", column)
    return {
        value,
        last,
        last.split(".")[0] if is_host else last.split("@")[0] if is_account else re.sub(r"(?i)\.exe$", "", last),
    }


def conditions(evidence: CallEvidence) -> str:
    """Return the query of a call, or its filter written as one, or "" if it has neither."""
    arguments, traits = arguments_of(evidence.call), traits_of(evidence.call.tool)
    return filter_as_sql(arguments) if traits.request_mark else str(arguments.get(traits.sql, ""))


def _fixed_values(query: str) -> dict[str, str]:
    """Return the value of each column that the call's outermost conditions allow only one value for."""
    sql, inner = re.sub(r"\((\w+\s*->>\s*'\w+')\)", r"\1", query[:_LONGEST_LINE]), 1
    while inner:
        sql, inner = re.subn(r"\([^()]*\)", " ? ", sql)
    _, *parts = re.split(r"(?i)\bwhere\b", sql)
    where = re.split(r"(?i)\b(?:group by|order by|having|limit)\b", parts[0])[0] if len(parts) == 1 else ""
    tests = () if re.search(r"(?i)\b(?:or|union)\b", where) else re.split(r"(?i)\band\b", where)
    return {found[1]: found[2] or found[3] or "" for found in map(_EQUALITY.fullmatch, tests) if found}


def _lengths(document: str) -> dict[str, float]:
    """Return the length of each list in a JSON document, such as the links of a mail."""
    try:
        return {key: len(value) for key, value in msgspec.json.decode(document).items() if isinstance(value, list)}
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}


def _cells(text: str) -> Iterable[tuple[str, Any]]:
    if counted := _COUNTED.fullmatch(text):
        return [("count", int(counted[1])), *([("name", counted[2])] if counted[2] else [])]
    keyed = _KEYED.fullmatch(text[:_LONGEST_LINE])
    try:
        parsed = msgspec.json.decode(keyed[2] if keyed else text.strip().removesuffix(","))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return ()
    return _flattened(parsed, keyed[1] if keyed else "", _DEEPEST) if keyed or isinstance(parsed, dict) else ()


def _flattened(value: Any, column: str, depth: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items() if depth and column != "filter" else ():
            yield from _flattened(inner, key, depth - 1)
    elif isinstance(value, list):
        yield column, ", ".join(map(str, value))
    elif value not in (None, "", "-") and not isinstance(value, bool):
        yield column, value
