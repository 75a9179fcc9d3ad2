"""Find real values that a clause ties together, or gives a role or an outcome, against the rows that hold them."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import combinations, pairwise, product

from casework.claims import vocabulary
from casework.claims.clauses import Clause, outcome_in, rows_about
from casework.claims.mentions import Mention
from casework.claims.tables import ResultRow, ResultTable
from casework.claims.terms import fold
from casework.records.claims import Claim

_ROUNDING = timedelta(minutes=5)
# Two logs of one event may differ by this much.
_SKEW = timedelta(seconds=2)


def faults(clause: Clause) -> Iterator[Claim]:
    """Yield a warning for each wrong pair of values, wrong role or wrong outcome in a clause."""
    if not (clause.is_negated or clause.is_unsure or "respectively" in clause.statement.text):
        for finder in (_pairs, _whole, _direction, _label, _outcome, _mail_checks):
            yield from finder(clause)


def _pairs(clause: Clause) -> Iterator[Claim]:
    times = [each for each in clause.times if not vocabulary.closes("bound", clause.masked[: each.start])]
    groups = [*_by_column(clause), [x for x in times if x.is_day], [x for x in times if not x.is_day]]
    for one, other in combinations(filter(None, groups), 2):
        # Of several values on both sides, it is not clear which goes with which. One pair is then enough.
        is_list = all(re.fullmatch(r" *(?:,|,? *and) *", clause.masked[a.end : b.start]) for a, b in pairwise(other))
        for values in [[each] for each in other] if is_list and len(one) == 1 and other[0].is_name else [other]:
            if any(_together(each, values, table) for each in one for table in clause.tables):
                continue
            value, partner = (values[0], one[0]) if values[0] in clause.mentions else (one[0], values[0])
            tables = clause.cited_tables if clause.cited_tables and values[0].is_name else clause.tables
            is_apart = any(_apart(value, partner, each, clause) for each in tables)
            if is_apart and value in clause.mentions and (found := [x for x in clause.tables if value.rows_in(x)]):
                note = f"is in {{}}, but never on one record with {partner.value}"
                yield clause.fault(note, found[0], value.rows_in(found[0])[0], value)


def _whole(clause: Clause) -> Iterator[Claim]:
    """Yield a warning where no row has all the names of a clause, and the cited rows have another in place of one."""
    names, spans = clause.names, (clause.masked[a.end : b.start] for a, b in pairwise(clause.mentions))
    is_plain = names[1:] and clause.statement.own and sum(not x.is_day for x in clause.times) < 2
    is_held = (set(table.rows).intersection(*(x.rows_in(table) for x in names)) for table in clause.tables)
    if not is_plain or any(re.search(r"\b(?:and|or)\b|^ *[,/] *$", each) for each in spans) or any(is_held):
        return
    for table, name in product(clause.cited_tables, (x for x in reversed(names) if x in clause.mentions)):
        others, columns = [x for x in names if x is not name], name.columns_in(*clause.tables)
        rows = sorted(set(table.rows).intersection(*(x.rows_in(table) for x in others)), key=lambda row: row.line)
        is_free = not any(columns & x.columns_in(table) for x in others) and (len(others) > 1 or not table.is_cut)
        if rows and is_free and not table.is_document and all(columns & row.names.keys() for row in rows):
            yield clause.fault(
                f"is not what {{}} has for {' with '.join(x.value for x in others)}", table, rows[0], name
            )
            return


def _by_column(clause: Clause) -> list[list[Mention]]:
    """Group the clause's names. Two names that can fill the same column are in one group."""
    groups: list[tuple[set[str], list[Mention]]] = []
    for name in clause.names:
        if not (columns := _columns(name, clause.cited_tables) or _columns(name, clause.tables)):
            continue
        if any(not name.columns_in(table) and table.holding(name.term) for table in clause.cited_tables):
            # A part of a command or a summary may stand for what ran, or for what it ran on.
            columns |= {"process", "parent", "command", "target"}
        if name.kind in ("email", "hash") or (name.kind == "ip" and len(columns) > 1):
            columns |= {name.kind}
        shared = [group for group in groups if group[0] & columns]
        joined = (columns.union(*(x[0] for x in shared)), [*(each for x in shared for each in x[1]), name])
        groups = [*(group for group in groups if group not in shared), joined]
    return [names for _, names in groups]


def _columns(name: Mention, tables: Sequence[ResultTable]) -> set[str]:
    """Return the columns that a name fills, or else the command or summary that it is a part of."""
    if (whole := name.columns_in(*tables)) or name.number:
        return {column.strip() for column in whole}
    cells = (cell for table in tables for row in table.holding(name.term)[:20] for cell in row.names.items())
    return {column for column, value in cells if column in ("command", "summary") and name.term.is_in(fold(value))}


def _together(one: Mention, others: Sequence[Mention], table: ResultTable) -> bool:
    rows = one.rows_in(table)
    for held in filter(None, (each.rows_in(table) for each in others if rows)):
        # All of a mail is one record, apart from its attachments.
        if not set(rows).isdisjoint(held) or (table.is_document and not all("sha256" in x.names for x in rows + held)):
            return True
    # A day, a rounded time or a range need only meet the span of a row that stands for several events.
    is_loose = not others[0].is_name and (len(others) > 1 or others[0].readings[0].second is None)
    spans = (row for row in rows if len(row.moments) == 1 or (is_loose and row.moments))
    return not others[0].is_name and any(_meets(others, row) for row in spans)


def _meets(times: Sequence[Mention], row: ResultRow) -> bool:
    """Tell whether the time from the earliest of these times to the latest overlaps the span of a row."""
    first, last, ends = row.moments[0], row.moments[-1], []
    for moment in (each.readings[0].in_zone(0) for each in times):
        if first.date() != last.date() and not moment.day:
            return True
        at = moment.wall_clock.replace(moment.year or first.year, moment.month or first.month, 1)
        at += timedelta((moment.day or first.day) - 1)
        slack = timedelta() if moment.hour is None else _ROUNDING if moment.second is None else _SKEW
        ends += [at - slack, at + slack + timedelta(days=moment.hour is None, hours=moment.minute is None)]
    return min(ends) <= last and first <= max(ends)


def _apart(one: Mention, other: Mention, table: ResultTable, clause: Clause) -> bool:
    """Tell whether the records give each of the two values some other partner. An empty cell contradicts nothing."""

    def has_another(value: Mention, missing: Mention, *, always: bool = True) -> bool:
        rows, columns = value.rows_in(table), _columns(missing, [table]) or _columns(missing, clause.tables)
        if not rows or missing.readings:
            return bool(rows) and all(row.moments for row in rows)
        filled = [
            columns.intersection(map(str.strip, row.names)) for row in (table.rows if table.is_document else rows)
        ]
        return any(filled) if table.is_document or value.readings or rows[0].is_text or not always else all(filled)

    if one.rows_in(table) and other.rows_in(table):
        return any(has_another(a, b) and has_another(b, a, always=False) for a, b in ((one, other), (other, one)))
    # The two are in different results. A value that a result was cut before, or not asked for, may be in its source.
    pairs = [(a, b) for a, b in ((one, other), (other, one)) if table.is_document or a.rows_in(table) != table.rows]
    return one.is_name and other.is_name and not table.is_cut and any(has_another(*pair) for pair in pairs)


def _direction(clause: Clause) -> Iterator[Claim]:
    """Yield a warning where the rows have two values the other way round, such as a source and a destination."""
    for one, other in pairwise(each for each in clause.mentions if each.is_name):
        for pattern, (first, second) in vocabulary.meanings("directions"):
            if pattern.fullmatch(" ".join(clause.masked[one.end : other.start].split())):
                found = [(table, row) for table in clause.tables for row in one.rows_in(table)]
                turned = [x for x in found if _fills(one, second, x[1]) and _fills(other, first, x[1])]
                if turned and not any(_fills(one, first, row) and _fills(other, second, row) for _, row in found):
                    yield clause.fault(f"is in {{}}, but with {one.value} the other way round", *turned[0], other)


def _label(clause: Clause) -> Iterator[Claim]:
    """Yield a warning where a value follows the name of a field, such as Reply-To, and is only in other fields."""
    for name in (each for each in clause.mentions if each.kind in ("ip", "email", "domain", "path", "name")):
        lead = " ".join(vocabulary.without("linking", clause.masked[: name.start][-80:]).split()).rstrip(",: ")
        for pattern, columns in vocabulary.meanings("labels"):
            if any(found.end() == len(lead) for found in pattern.finditer(lead)):
                found = [(table, row) for table in clause.tables for row in table.holding(name.term)]
                cited = [x for x in found if x[0] in clause.cited_tables and x[0].has_column(columns)]
                if cited and not any(_fills(name, columns, row) for _, row in found):
                    yield clause.fault("is in {}, but in another field", *cited[0], name)


def _fills(mention: Mention, columns: str, row: ResultRow) -> bool:
    return any(re.fullmatch(columns, x.lower()) and mention.term.is_in(fold(value)) for x, value in row.names.items())


def _outcome(clause: Clause) -> Iterator[Claim]:
    """Yield a warning where a success is told as a failure, or the reverse."""
    is_done = clause.says("done") and not (clause.statement_says("failed") or clause.statement_says("attempted"))
    succeeded = is_done or outcome_in(clause.words)
    exact = [each for each in clause.times if each.readings[0].second is not None and not each.optional]
    values = clause.names + (exact if len(exact) == 1 else [])
    if succeeded is None or not values:
        return
    found = [(table, row) for table in clause.tables if not table.is_document for row in rows_about(values, table)]
    cited = [(table, row) for table, row in found if table in clause.cited_tables]
    # Without a time, other records than those in the results may bear the clause out.
    is_pinned = len(exact) == 1 or (clause.statement.own and not any(table.is_cut for table, _ in cited))
    is_opposite = {row.succeeded for _, row in cited} == {not succeeded}
    if is_pinned and is_opposite and not any(row.succeeded is succeeded for _, row in found):
        yield clause.fault(f"does not fit {{}}, which has it as a {'failure' if succeeded else 'success'}", *cited[0])


def _mail_checks(clause: Clause) -> Iterator[Claim]:
    """Yield a warning where a mail is said to have passed or failed a check that gave no such result."""
    mails = [table for table in clause.cited_tables if table.is_document and table.has_column("from")]
    text = "".join(x for x, mark in zip(clause.statement.text, clause.masked, strict=True) if mark != " ")
    passed = outcome_in(clause.words)
    for check in re.findall("SPF|DKIM|DMARC", text) if mails and passed is not None else ():
        results = " ".join(row.names.get(check.lower(), "") for table in mails for row in table.rows)
        if not re.search("pass" if passed else "fail|error", results):
            yield clause.fault(f"does not fit {{}}, which has no such result for {check}", mails[0])
