"""Split a statement into clauses, whose values belong together, and find the rows that a clause is about."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from itertools import pairwise

from casework.claims import vocabulary
from casework.claims.evidence import CitedEvidence
from casework.claims.mentions import MASK, Mention
from casework.claims.statements import Statement, StatementKind
from casework.claims.tables import ResultRow, ResultTable
from casework.records.claims import STATEMENT, Claim, Verdict

_LISTED = re.compile(r" *(?:,|,? *(?:and|or|nor|&|to|until|[-–/]))? *")
_NO_YEAR = 2000
_MOST_COMPARED = 300
_ASIDE = re.compile(r"\([^()]*\)")


@dataclass(eq=False)
class Clause:
    """A part of a statement. `masked` is as long as the statement, with its values masked and its other parts blank."""

    statement: Statement
    masked: str
    mentions: list[Mention]
    # All the values of its statement.
    siblings: list[Mention]
    cited: Sequence[CitedEvidence]
    # The results that can be read as rows, the cited ones first.
    tables: Sequence[ResultTable]
    # The values named before it in its paragraph, its heading or the question. It may speak of any of them.
    context: list[Mention]
    # Values outside it that it does speak of, such as the first cell of its table row.
    inherited: list[Mention] = field(default_factory=list)
    # The clauses of the statement before its own, in the same paragraph or list.
    previous: Sequence["Clause"] = ()

    @cached_property
    def words(self) -> str:
        """Return its words, with a comma for each value and the word that says what it is, as in "the account ana"."""
        noun = vocabulary.either("classifier")
        masked = self.masked if self.counts else re.sub(rf"\b{noun} +(?={MASK})|(?<={MASK}) +{noun}\b", "", self.masked)
        return " ".join(re.sub(f"{MASK}+", ",", re.sub(r"\bE\d+\b", "", masked)).split())

    @cached_property
    def is_unsure(self) -> bool:
        """Tell whether it is advice, a question, a guess or general knowledge."""
        is_advice = self.statement.advises and not self.statement.own
        return is_advice or self.statement.text.rstrip(" *").endswith("?") or self.says("unsure")

    @property
    def is_negated(self) -> bool:
        return self.says("negation") or [each.number and each.number.value for each in self.counts] == [0]

    @property
    def counts(self) -> list[Mention]:
        return [each for each in self.mentions if each.kind == "count"]

    @property
    def names(self) -> list[Mention]:
        return [each for each in [*self.inherited, *self.mentions] if each.is_name]

    @property
    def times(self) -> list[Mention]:
        return [each for each in [*self.inherited, *self.mentions] if each.readings]

    @cached_property
    def cited_tables(self) -> list[ResultTable]:
        return [table for table in self.tables if any(each.evidence is table.evidence for each in self.cited)]

    def says(self, name: str) -> bool:
        return vocabulary.within(name, self.words)

    def statement_says(self, name: str) -> bool:
        return vocabulary.within(name, self.statement.text)

    def claim(
        self, on: Mention | None, verdict: Verdict, note: str, source: str = "", line: int | None = None
    ) -> Claim:
        """Return a verdict on one value, or on the whole clause. In `note`, {} stands for the evidence id `source`."""
        start = on.start if on else len(self.masked) - len(self.masked.lstrip(" ,;:|("))
        end = on.end if on else len(self.masked.rstrip(" .,;:|)"))
        return Claim(
            value=self.statement.text[start:end],
            kind=on.kind if on else STATEMENT,
            verdict=verdict,
            evidence=(source,) if source else (),
            start=self.statement.start + start,
            end=self.statement.start + end,
            line=line,
            note=note.replace("{}", source, 1),
        )

    def fault(self, note: str, table: ResultTable, row: ResultRow | None = None, on: Mention | None = None) -> Claim:
        """Return a warning on one value that the result has with another meaning, or else on the whole clause."""
        return self.claim(
            on, Verdict.SEPARATE if on else Verdict.UNSUPPORTED, note, table.id, row.line if row else None
        )


def outcome_in(words: str) -> bool | None:
    """Return whether the words speak of success or of failure, or None if they speak of both or neither."""
    succeeded, failed = vocabulary.within("succeeded", words), vocabulary.within("failed", words)
    is_tried = succeeded and vocabulary.within("attempted", words) and "succe" not in words
    return None if succeeded == failed or is_tried else succeeded


def rows_about(names: Iterable[Mention], table: ResultTable) -> list[ResultRow]:
    """Return the rows that hold all the names. Names of one column are a list, and a row need hold only one of them."""
    lists: dict[object, set[ResultRow]] = {}
    for name in names:
        lists.setdefault(min(name.columns_in(table), default=name), set()).update(name.rows_in(table))
    return [row for row in table.rows if all(row in rows for rows in lists.values())]


def described_by(words: str, rows: Iterable[ResultRow]) -> list[ResultRow]:
    """Return the rows that account for every word that narrows what a clause is about."""
    wanted, outcome = vocabulary.topics(words) - vocabulary.concepts("attempt succeed"), outcome_in(words)
    allowed = (True, False, None) if outcome is None else (True,) if outcome else (False, None)
    fitting = (row for row in rows if row.succeeded in allowed)
    return [row for row in fitting if wanted <= row.concepts] if wanted else list(fitting)


def moments_of(parts: Sequence[Clause]) -> dict[datetime, ResultTable]:
    """Return when the rows have the times of some clauses, or else the times of the cited rows most like them."""
    values = [x for part in parts for x in (*part.names, *part.times)]
    if exact := [x for x in values if x.readings and not x.is_day]:
        held = ((x, table, row) for x in exact for table in reversed(parts[0].tables) for row in x.rows_in(table))
        return {at: table for x, table, row in held for at in row.moments if x.is_at(at)}
    topics = vocabulary.topics(" ".join(part.words for part in parts))
    counts, scores = {x.number.value for part in parts for x in part.counts if x.number}, {}
    for table in (x for part in parts[:1] for x in part.cited_tables if x.shows_events):
        named = Counter(row for x in values for row in x.rows_in(table))
        for row in (x for x in table.rows if len(table.rows) <= _MOST_COMPARED and x.moments):
            shared = topics & (row.concepts | vocabulary.concepts(", ".join(row.names.values())))
            scores[table, row] = 2 * (named[row] + len(counts & {*row.figures.values()})) + len(shared)
    best = max([1, *scores.values()])
    found = {at: table for (table, row), score in scores.items() if score == best for at in row.moments}
    return {} if any(table.is_cut and not table.rows[0].figures for table in found.values()) else found


def elapsed(start: datetime, end: datetime) -> timedelta:
    """Return the time from one moment to another. A line of text with no year is taken to be of the other's."""
    return end.replace(_NO_YEAR) - start.replace(_NO_YEAR) if _NO_YEAR in (start.year, end.year) else end - start


def split(whole: Clause) -> list[Clause]:
    """Return the clauses of a statement, given as one clause. What stands in brackets is a clause of its own."""
    outer = _ASIDE.sub(lambda found: " " * len(found[0]), whole.masked)
    found = list(
        _row(whole, outer) if whole.statement.kind is StatementKind.ROW else _prose(whole, outer, 0, len(outer))
    )
    for aside in _ASIDE.finditer(whole.masked):
        inner = list(_prose(whole, whole.masked, aside.start() + 1, aside.end() - 1))
        if inner and inner[0].mentions == inner[0].counts:
            before = [each for each in _inside(whole, outer, 0, aside.start()) if each.kind != "count"]
            inner[0].inherited = [each for each in before if not outer[each.end : aside.start()].strip()]
        elif [bool(x.number and x.is_name) for part in inner for x in part.mentions] == [True]:
            # In "no network (type 3) logons", the number says exactly what the word before it means.
            for outer_part in (x for x in found if re.search(r"(?i)\bno \w+ $", x.masked[: aside.start()])):
                word = outer_part.masked.rindex(" ", 0, aside.start() - 1)
                outer_part.masked = outer_part.masked[:word].ljust(aside.start()) + outer_part.masked[aside.start() :]
                outer_part.inherited += inner[0].mentions
        found += inner
    # "It" and "that address" stand for the only such name of the sentence before.
    named = (x for part in whole.previous for x in part.names)
    meant = {x.value: x for x in named if x.kind == "ip" or x.columns_in(*whole.tables) & {"user", " user", "actor"}}
    for part in found[:1] if len(meant) == 1 and vocabulary.within("referring", found[0].masked) else ():
        part.inherited += [x for x in meant.values() if not any(x.is_like(y, whole.tables) for y in part.names)]
    return found or [whole]


def _inside(whole: Clause, masked: str, start: int, end: int) -> list[Mention]:
    return [each for each in whole.mentions if start <= each.start < end and masked[each.start] == MASK]


def _part(whole: Clause, masked: str, start: int, end: int) -> Clause:
    context = whole.context + [each for each in whole.mentions if each.end <= start and each.kind != "count"]
    text = (" " * start + masked[start:end]).ljust(len(masked))
    return replace(whole, masked=text, mentions=_inside(whole, masked, start, end), context=context, inherited=[])


def _row(whole: Clause, masked: str) -> Iterator[Clause]:
    """Yield the cells that hold only values as one clause. Each cell with words speaks of those values."""
    worded = [cell for cell in re.finditer(r"[^|]+", masked) if re.search("[a-z]{2}", cell[0])]
    for cell in worded:
        masked = masked[: cell.start()] + " " * len(cell[0]) + masked[cell.end() :]
    yield (keys := _part(whole, masked, 0, len(masked)))
    for cell in worded:
        for index, clause in enumerate(_prose(whole, cell.string, *cell.span())):
            clause.inherited += [] if index else [each for each in keys.mentions if each.kind != "count"]
            yield clause


def _prose(whole: Clause, masked: str, start: int, end: int) -> Iterator[Clause]:
    inside = _inside(whole, masked, start, end)
    lists = [range(one.end, other.start) for one, other in pairwise(inside) if _are_listed(whole, masked, one, other)]
    cuts, subject = [start], list[Mention]()
    for found in _separators().finditer(masked, start, end):
        kinds = {each.kind for each in _inside(whole, masked, cuts[-1], found.start())}
        # "At 02:46, deploy logged in, from 10.0.0.1" is one clause, and so is "10.0.0.1: 86 failures".
        lead, rest = masked[cuts[-1] : found.start()], masked[found.end() : end]
        is_opening = kinds and "count" not in kinds and len(re.findall(r"\w+", lead)) <= 2
        is_opening = is_opening and ("time" in kinds or not vocabulary.opens("ordering", lead))
        is_apposed = re.fullmatch(rf" *{MASK}+[ .]*", rest) and _inside(whole, masked, found.end(), end)[0].is_name
        is_joined = found["soft"] and (is_opening or is_apposed or vocabulary.opens("adding", rest))
        cuts += [] if is_joined or any(found.start() in gap for gap in lists) else [found.start()]
    for begin, stop in pairwise([*cuts, end]):
        clause = _part(whole, masked, begin, stop)
        # "A had 157 failures and 47 successes" gives both numbers for A.
        if re.match(rf"(?:, *|and +){MASK}", masked[begin:stop]) and clause.mentions == clause.counts:
            clause.inherited = [*subject]
        subject = [x for x in clause.names if not any(0 <= x.start - y.end <= 2 for y in clause.counts)]
        yield from [clause] if masked[begin:stop].strip() else []


def _are_listed(whole: Clause, masked: str, one: Mention, other: Mention) -> bool:
    """Tell whether two values are items of one list. In "86 came from A and B made 12", A and B are not."""
    between, after = masked[one.end : other.start], whole.masked[other.end :]
    if "count" in (one.kind, other.kind) or one.is_name != other.is_name or not _LISTED.fullmatch(between):
        return False
    # In "ana from A and ben from B", ben begins a second pair.
    if (alike := [x for x in whole.names if x.end <= one.end and x.is_like(other, whole.tables)]) and one not in alike:
        return False
    has_own_count = re.match(rf" *\(|(?: +[a-z]+)? +{MASK}", after) and any(x.end <= one.start for x in whole.counts)
    return not has_own_count and not (", and" in between and re.match(r" +[a-z]", after))


@cache
def _separators() -> re.Pattern[str]:
    return re.compile(rf"(?i);|, +and\b|\b{vocabulary.either('turn')}\b|(?P<soft>,|: | [-–—] |—)")
