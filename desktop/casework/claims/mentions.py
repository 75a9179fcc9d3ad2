"""Find the values in one statement that can be checked: by their format, or because a result has them in a cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from casework.analysis import indicators, times
from casework.claims import numbers, terms, vocabulary
from casework.claims.statements import CODE, QUOTATION, Statement, StatementKind
from casework.claims.tables import ResultRow, ResultTable

# Replaces each character of a value that has been found, so that no later rule reads it again.
MASK = "\ufffc"

_PATH = re.compile(
    r"(?i)(?<![\w/.:<\ufffc])(?:(?:~|\.{1,2})?/[\w.@%+~-]*[a-z][\w./@%+~=?&-]*|(?:[a-z]:|\\|%\w+%|hk[a-z_]+)\\[\w\\.$~{}-]+)"
)
_TOKEN = re.compile(r"(?<![\w.$-])\w(?:[\w.$-]{0,180}[\w$])?")
# A SID, a GUID, a hardware address, a code in hexadecimal, and a hash with its middle left out.
_GROUPED = re.compile(
    r"(?i)(?<![\w:/\\-])(?<![/\\]\{)(?:s-1(?:-\d+)+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]+"
    r"|[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}|(?=[a-f]*\d)[0-9a-f]{8,}(?:\.\.\.|…)[0-9a-f]*)(?![\w-]|[:.@]\w)"
)
_MARKS = re.compile(r"""[*`"“”]|(?<![^\s(*])['‘_]+|['’_]+(?![\w/]|\.\w)""")
# A line of a syslog or of a web log, after the number that a preview or a search put before it.
_LOG_LINE = re.compile(r"\s*(?:\d+[|:-] )*((?:[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d |\S+ - \S+ \[).*\S)")
# In code marks, these are still read as numbers, ids, networks and ports.
_NOT_WORDING = re.compile(r"\d[\d,]*|E\d+|\S+/\d\d?|[\d.\[\]]+:\d+|\W*")
_WORDS_IN_A_NAME = 4


@dataclass(eq=False)
class Mention:
    """One value in a statement, at offsets within that statement, and the term with which to search for it."""

    kind: str
    start: int
    end: int
    value: str
    term: terms.SearchTerm
    # Whether it might not be a claim. Such a value is left unmarked if it is not found.
    optional: bool = False
    number: numbers.StatedNumber | None = None
    readings: tuple[times.PartialTime, ...] = ()
    _rows: dict[ResultTable, list[ResultRow]] = field(default_factory=dict)

    @property
    def is_name(self) -> bool:
        """Tell whether it picks out records, as an address, an account or a port does."""
        return self.kind not in ("count", "time")

    @property
    def is_day(self) -> bool:
        return bool(self.readings) and self.readings[0].hour is None

    @cached_property
    def in_any_zone(self) -> terms.SearchTerm:
        return terms.time(self.readings, any_zone=True) if self.readings and not self.is_day else self.term

    def is_at(self, moment: datetime) -> bool:
        return self.in_any_zone.is_in(f"{moment:%Y-%m-%dt%H:%M:%Sz}")

    def is_like(self, other: "Mention", tables: Sequence[ResultTable]) -> bool:
        """Tell whether the two are values of one sort, such as two accounts."""
        own, theirs = self.columns_in(*tables), other.columns_in(*tables)
        return bool(own & theirs) or (self.kind == other.kind and (self.kind != "name" or not (own and theirs)))

    def rows_in(self, table: ResultTable) -> list[ResultRow]:
        """Return the rows that hold the value. They all do if the call asked for it and does not show it."""
        if table not in self._rows:
            held = {row for _, row in self._cells(table)}
            if not (self.number and (held or len(self.value) <= 2)):
                held.update(table.holding(self.term) or table.holding(self.in_any_zone))
                # A program is named without its ending, also where a command has it.
                held.update(table.holding(terms.phrase(f"{self.value}.exe")) if self.kind == "name" else ())
            is_implied = not held and self.is_name and self.was_sought_by(table)
            self._rows[table] = table.rows if is_implied else sorted(held, key=lambda row: row.line)
        return self._rows[table]

    def was_sought_by(self, table: ResultTable) -> bool:
        return self.term.is_in(f"{table.evidence.provenance.searched_for}\n{table.evidence.provenance.paths}")

    def columns_in(self, *tables: ResultTable) -> set[str]:
        """Return the columns in which the value is a whole cell."""
        return {column for table in tables for column, _ in self._cells(table)}

    def _cells(self, table: ResultTable) -> list[tuple[str, ResultRow]]:
        evidence, cells = table.evidence, table.cells_named.get(terms.fold(self.value), [])
        is_sent = cells and self.term.is_in(evidence.provenance.sent)
        return [] if is_sent and not (table.holding(self.term) or evidence.counted(self.term)) else cells


def read(statement: Statement, tables: Sequence[ResultTable]) -> tuple[list[Mention], str]:
    """Return the values of a statement in order, and its text with them masked and its emphasis blanked."""
    masked, found = statement.text, list[Mention]()
    finders = [_verbatim, _grouped, _indicators, _times, _paths, _names, _numbers]
    for finder in [_log_line, _indicators] if statement.kind is StatementKind.LISTING else finders:
        for mention in list(finder(masked, statement, tables)):
            if MASK not in masked[mention.start : mention.end]:
                found.append(mention)
                masked = masked[: mention.start] + MASK * (mention.end - mention.start) + masked[mention.end :]
        if finder is _verbatim:
            masked = _MARKS.sub(lambda marks: " " * len(marks[0]), masked)
    return sorted(found, key=lambda mention: mention.start), masked


def _literal(kind: str, statement: Statement, start: int, end: int, *, optional: bool = False) -> Mention:
    return Mention(kind, start, end, statement.text[start:end], terms.phrase(statement.text[start:end]), optional)


def _log_line(masked: str, statement: Statement, _: object) -> Iterator[Mention]:
    if found := _LOG_LINE.match(masked):
        yield _literal("quotation", statement, *found.span(1))


def _verbatim(masked: str, statement: Statement, _: object) -> Iterator[Mention]:
    for kind, pattern in (("code", CODE), ("quotation", QUOTATION)):
        for match in pattern.finditer(masked):
            inside = match[match.lastindex or 0].strip().rstrip(",.;" * (kind != "code"))
            if _NOT_WORDING.fullmatch(inside) or times.readings(inside) or indicators.parse(inside.strip("*`")):
                continue
            is_path = _PATH.fullmatch(inside) or (" " not in inside and indicators.is_file_name(inside))
            # A manner of speaking, a pattern or a setting is not offered as the words of a record.
            is_loose = kind != "code" and not vocabulary.closes("quoting", masked[: match.start()].rstrip(" :,"))
            optional = is_loose or bool(re.search(r"[*<%|]|\$\w|\w=|\w: ", inside))
            start = masked.index(inside, match.start())
            yield _literal("path" if is_path else kind, statement, start, start + len(inside), optional=optional)


def _grouped(masked: str, statement: Statement, _: object) -> Iterator[Mention]:
    """Yield these before addresses, hashes and times, since a part of one can look like any of those."""
    for match in _GROUPED.finditer(masked):
        yield _literal("hash" if re.search("[.…]", match[0]) else "identifier", statement, *match.span())


def _indicators(masked: str, statement: Statement, _: object) -> Iterator[Mention]:
    for found in indicators.find(masked):
        # A network summarises addresses, and some addresses are common knowledge.
        optional = bool(re.match(r"/\d", masked[found.end :]) or re.match(r"0\.|127\.|169\.254\.", found.value))
        value = statement.text[found.start : found.end]
        yield Mention(found.kind.value, found.start, found.end, value, terms.indicator(found), optional)


def _times(masked: str, statement: Statement, _: object) -> Iterator[Mention]:
    found = times.find(masked)
    for each in found:
        moment, value = each.readings[0], statement.text[each.start : each.end]
        is_round = (
            not moment.second and (moment.minute or 0) % 5 == 0 and (moment.hour is not None or not statement.own)
        )
        # With no zone, it may be another time of the sentence, in a zone that the check does not know.
        is_repeated = moment.minute is not None and [x.readings[0].minute for x in found].count(moment.minute) > 1
        is_local = moment.offset is None and (is_repeated or vocabulary.opens("local_time", masked[each.end :]))
        optional = bool(is_round or is_local or vocabulary.closes("bound", masked[: each.start].replace("~", "about")))
        yield Mention("time", each.start, each.end, value, terms.time(each.readings), optional, None, each.readings)


def _paths(masked: str, statement: Statement, _: object) -> Iterator[Mention]:
    for match in _PATH.finditer(masked):
        yield _literal("path", statement, match.start(), match.start() + len(match[0].rstrip(".?")))


def _names(masked: str, statement: Statement, tables: Sequence[ResultTable]) -> Iterator[Mention]:
    """Yield the words that a result has as a cell, the longest first, and then those that can only be names."""
    tokens = list(_TOKEN.finditer(masked))
    for length in range(_WORDS_IN_A_NAME, 0, -1):
        for first, last in zip(tokens, tokens[length - 1 :], strict=False):
            words = masked[first.start() : last.end()]
            is_account = masked.endswith(("account ", "user "), 0, first.start()) and words not in ("account", "user")
            is_name = any(table.has_name(words, is_account=is_account) for table in tables)
            if not is_name and any(x == "method" for y in tables for x, _ in y.cells_named.get(words, ())[:1]):
                is_name = bool(vocabulary.closes("means", masked[: first.start()]))
            if is_name and not masked.startswith(" cause", last.end()):
                kind = "path" if indicators.is_file_name(words) else "name"
                yield _literal(kind, statement, first.start(), last.end(), optional=True)
    for token in tokens:
        if indicators.is_file_name(token[0]):
            yield _literal("path", statement, *token.span())
        elif vocabulary.is_one("identifier", token[0]) and not vocabulary.is_one("standard", token[0]):
            yield _literal("identifier", statement, *token.span())
        elif re.fullmatch(r"[a-z]+(?:_[a-z\d]+)+|(?:[A-Z][a-z]+){3,}|[A-Z]{6,}", token[0]):
            yield _literal("name", statement, *token.span(), optional="_" not in token[0])
    for match in re.finditer(rf"{vocabulary.either('account')} +([a-z][\w.-]*\w) *(?:[,.]| from | \w+ed )", masked):
        yield _literal("name", statement, *match.span(1), optional=vocabulary.is_one("ordinary", match[1]))


def _numbers(masked: str, statement: Statement, tables: Sequence[ResultTable]) -> Iterator[Mention]:
    def is_key(digits: str) -> bool:
        sought = " ".join(table.evidence.provenance.searched_for for table in tables)
        is_named = any(digits in table.cells_named for table in tables) or re.search(rf"\b{digits}\b", sought)
        return bool(is_named) and not any(int(digits) in row.figures.values() for x in tables for row in x.rows)

    # A port after an address is read as a labelled number, with as many characters.
    labelled = re.sub(rf"{MASK}{{6}}:(?=\d)", lambda found: " port :", masked)
    for start, end, number in numbers.find(labelled, statement.columns, is_key):
        is_place = masked[:start].endswith(f"{MASK}:") and not re.search(r"[\d\]]:$", statement.text[:start])
        kind, term = "count" if number.is_count else "number", terms.number(number.value)
        yield from [] if is_place else [Mention(kind, start, end, statement.text[start:end], term, False, number)]
