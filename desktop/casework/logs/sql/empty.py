"""Find the condition that left a query with no rows, and what the logs hold in its place."""

from contextlib import suppress

import duckdb
import msgspec
from msgspec.structs import replace

from casework.logs.index.connection import literal
from casework.logs.sql.parts import Node, QueryPart, all_of, nodes
from casework.records.formatting import counted, shortened
from casework.records.query_notes import QueryNote, QueryNoteKind

_MOST_CONDITIONS = 20
_MOST_VALUES = 8
_MANY_VALUES = 100
_LONGEST_VALUE = 120
_LONGEST_CONDITION = 300
_FIELD_READERS = ("->>", "->", "json_extract", "json_extract_string")
_RANGES = ("COMPARE_LESSTHAN", "COMPARE_GREATERTHAN", "COMPARE_BETWEEN")
_TEXT_SEARCHES = ("~~", "~~*", "~~~", "contains", "regexp_matches", "regexp_full_match")
# DuckDB writes these operators back in a form that few people know.
_OPERATORS = {" !~~* ": " NOT ILIKE ", " !~~ ": " NOT LIKE ", " ~~* ": " ILIKE ", " ~~ ": " LIKE "}
# The similarity, from 0 to 1, above which a value is listed before the commonest ones.
_NEAR = 0.8


def empty_note(part: QueryPart) -> QueryNote | None:
    """Return the reason why a SELECT found no rows, or None if it found some or had none to choose from."""
    if part.table["type"] == "EMPTY" or len(part.conditions) > _MOST_CONDITIONS:
        return None
    # Without the conditions that join its tables, a query could have to pair every row with every other.
    joining = [text for node, text in zip(part.conditions, part.where, strict=True) if _joins(part, node)]
    tested = {text: node for node, text in zip(part.conditions, part.where, strict=True) if text not in joining}
    others = {text: [each for each in tested if each != text] for text in tested}
    tests = ["true", all_of(list(tested)), *tested, *map(all_of, others.values())]
    total, kept, *counts = part.select([f"count(*) FILTER (WHERE {each})" for each in tests], joining)[0]
    if kept:
        return _having_note(part) or _filter_note(part)
    if not total:
        return _note(part, "The join matched no rows.") if part.table["type"] == "JOIN" else None
    alone, without = dict(zip(tested, counts, strict=False)), dict(zip(tested, counts[len(tested) :], strict=True))
    if not (suspects := [text for text in tested if not alone[text]] or [text for text in tested if without[text]]):
        return _note(part, "Each condition matches some rows, but no row meets them all.")
    times = [text for text in suspects if _is_time(part, _subject(tested[text]))]
    cause = (times or suspects)[-1]
    rows, beside = (without[cause], others[cause]) if without[cause] else (total, [])
    place = "The condition" if len(part.where) == 1 else f"Condition {part.where.index(cause) + 1} of {len(part.where)}"
    among = f"the {counted(rows, 'row')}" + (" that the other conditions keep" if beside else "")
    note = _note(part, f"{place} matched none of {among}.", rows)
    note = replace(note, detail=f"No match: {_readable(cause)}.")
    with suppress(duckdb.Error):
        describe = _with_span if times else _with_values
        note = describe(note, part, tested[cause], joining + beside)
    return note


def _note(part: QueryPart, text: str, actual: int | None = None) -> QueryNote:
    text = f"In a subquery, {text[0].lower()}{text[1:]}" if part.inner else text
    return QueryNote(QueryNoteKind.NO_MATCH, text, 0, actual, part.inner)


def _having_note(part: QueryPart) -> QueryNote | None:
    if not part.node["having"] or part.count(modifiers=[]):
        return None
    groups = part.count(modifiers=[], having=None)
    return _note(part, f"HAVING kept none of the {counted(groups, 'group')}.", groups) if groups else None


def _filter_note(part: QueryPart) -> QueryNote | None:
    """Return the reason why a count with FILTER is zero, although WHERE kept some rows."""
    filters = [each["filter"] for each in nodes(part.node["select_list"], subqueries=False) if each.get("filter")]
    for condition in filters[:_MOST_CONDITIONS]:
        if not (narrowed := part.narrowed(condition)).select(["1"], narrowed.where, "LIMIT 1"):
            note = empty_note(narrowed)
            # The query's other numbers do not rest on that condition.
            return note and replace(note, text=f"One FILTER, taken with WHERE, left no rows. {note.text}", inner=True)
    return None


def _joins(part: QueryPart, condition: Node) -> bool:
    names = [each["column_names"] for each in nodes(condition, subqueries=False) if "column_names" in each]
    return part.table["type"] == "JOIN" and len({each[0].lower() for each in names if len(each) > 1}) > 1


def _subject(condition: Node) -> Node | None:
    """Return the first column, or field of a record, that a condition tests."""
    found = nodes(condition, subqueries=False)
    return next((each for each in found if "column_names" in each or each.get("function_name") in _FIELD_READERS), None)


def _is_time(part: QueryPart, subject: Node | None) -> bool:
    if not subject or "column_names" not in subject:
        return False
    kind = part.select([f"typeof(any_value({part.text(subject)}))"], ["false"])[0][0]
    return bool(kind.startswith(("TIMESTAMP", "DATE")))


def _with_span(note: QueryNote, part: QueryPart, condition: Node, where: list[str]) -> QueryNote:
    column = part.text(_subject(condition) or condition)
    ends = [f"strftime({end}({column}), '%Y-%m-%dT%H:%M:%SZ')" for end in ("min", "max")]
    first, last = part.select(ends, where)[0]
    span = f"Those rows run from {first} to {last}." if first else "Those rows have no time."
    text = f"{note.text} It is a condition on time."
    return replace(
        note, kind=QueryNoteKind.OUTSIDE_SPAN, text=text, detail=f"{note.detail} {span}", first=first, last=last
    )


def _with_values(note: QueryNote, part: QueryPart, condition: Node, where: list[str]) -> QueryNote:
    if not (subject := _subject(condition)):
        return note
    column = part.text(subject)
    name, present = _readable(column), [*where, f"{column} IS NOT NULL"]
    if any(each.get("function_name") in _TEXT_SEARCHES for each in nodes(condition, subqueries=False)):
        note = replace(note, text=f"{note.text} It searches for text, and a log may use other words.")
        # A few of a great many messages say nothing, unless they have the text in another letter case.
        if part.select([f"approx_count_distinct({column})"], where)[0][0] > _MANY_VALUES:
            alike = [*where, f"contains(lower({column}::VARCHAR), {_wanted(condition)})"]
            values = _nearest(part, f"{column}::VARCHAR", condition, alike)
            return (
                replace(note, detail=f"{note.detail} In any letter case and place, it is in {values}.")
                if values
                else note
            )
    if condition["type"].startswith(_RANGES):
        least, most = part.select([f"min({column})::VARCHAR", f"max({column})::VARCHAR"], where)[0]
        found = least and f"{name} runs from {_shown(least)} to {_shown(most)}"
    else:
        values = _nearest(part, f"{column}::VARCHAR", condition, present)
        found = values and f"{name} has {values}"
    if not found:
        found = f"{name} is always null"
        if "arguments" in subject:
            keys = f"unnest(json_keys({part.text(subject['arguments'][0]['expression'])}))"
            listed = part.select(
                [f"DISTINCT {keys} AS field"], where, f"ORDER BY {_likeness('field', subject)} DESC, 1"
            )
            found += f". The nearest names of fields are {', '.join(_shown(row[0]) for row in listed[:_MOST_VALUES])}"
    return replace(note, detail=f"{note.detail} In those rows, {found}.")


def _nearest(part: QueryPart, value: str, condition: Node, where: list[str]) -> str:
    """Return a phrase that lists the values most like those in a condition, and then the commonest."""
    order = f"greatest({_likeness(value, condition)}, {_NEAR}) DESC, 2 DESC, 1"
    rows = part.select(
        [value, "count(*)", "count(*) OVER ()"], where, f"GROUP BY 1 ORDER BY {order} LIMIT {_MOST_VALUES}"
    )
    if not rows:
        return ""
    listed = ", ".join(f"{_shown(text)} ({counted(count, 'row')})" for text, count, _ in rows)
    return f"{counted(rows[0][2], 'value')}{', such as' if rows[0][2] > len(rows) else ':'} {listed}"


def _wanted(condition: Node) -> str:
    """Return as SQL the last constant of a condition, in lower case and without wildcards at its ends."""
    constants = [each["literal"].get("text", "") for each in nodes(condition, subqueries=False) if "literal" in each]
    return literal("".join(constants[-1:]).strip("%*").lower()[:_LONGEST_VALUE])


def _likeness(value: str, condition: Node) -> str:
    """Return the SQL for how like a value is to what a condition wants, from 0 to 1."""
    wanted = _wanted(condition)
    alike = f"jaro_winkler_similarity(lower(left({value}, {_LONGEST_VALUE})), {wanted})"
    return f"greatest({alike}, 0.95 * contains(lower({value}), {wanted})::INTEGER)"


def _shown(value: str) -> str:
    # A credential that was cut in the middle could no longer be found and masked.
    kept = value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE].rpartition(" ")[0] + "…"
    return msgspec.json.encode(kept).decode()


def _readable(sql: str) -> str:
    for written, usual in _OPERATORS.items():
        sql = sql.replace(written, usual)
    return shortened(sql, _LONGEST_CONDITION)
