"""Turn an `EventFilter` into SQL over `event_rows`. This runs in a worker."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.identities import account_of, may_be_one_account, may_be_one_host
from casework.logs.browsing.filter_text import FIELDS, unknown_field
from casework.logs.browsing.values import (
    PROGRAM_FIELDS,
    alike_sql,
    among,
    field_sql,
    folded_value,
    is_number,
    number_value,
    shown_sql,
    sort_keys,
    text_value,
    time_span,
    time_value,
)
from casework.logs.index.connection import Connection
from casework.logs.index.event_table import EventTable
from casework.logs.query import require_condition
from casework.records.browsing import MEMORY_SOURCE, OWN_FIELD, Comparison, EventCondition, EventFilter, EventView
from casework.records.detection import LEVELS
from casework.records.errors import UsageError
from casework.records.formatting import shortened
from casework.records.logs import quoted

# The names that stand for several columns.
GROUPS = {"account": ("user", "actor"), "address": ("source_ip", "dest_ip", "proxy_ip")}
MARK_FIELDS = ("tag", "starred", "alert")
# A format can make these from the record without its fields having the same text.
_SEARCHED_COLUMNS = ("host", "user")
# What is read to learn how the values of a column are spelled.
_SPELLINGS = {"host": "host", "user": '"user", domain', "actor": "actor, NULL"}
_WHOLE_COLUMNS = ("actor", "dest_ip", "action", "event_type", "method", "outcome", "format", "source", "logon_id")
# A text with one of these may be a piece of the original record that no single field holds.
_SPANS_FIELDS = re.compile(r'[\s="\[\]<>,|]')
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")

# For each of `MARK_FIELDS`, the refs of the records that have each value.
MarkedRefs = Mapping[str, Mapping[str, Collection[str]]]


class FilterClause(Struct, frozen=True):
    """One part of a filter as SQL, and the spellings of accounts and hosts that it matches."""

    sql: str
    spellings: tuple[str, ...] = ()
    # If it only tests whether a row is one of some records: their refs.
    refs: Collection[str] | None = None
    negated: bool = False
    # Whether the analyst wrote the SQL, which may then need `fields` to have the type JSON.
    is_analysts: bool = False

    @property
    def test(self) -> str:
        """Return the SQL with any negation, which keeps the rows that have no value."""
        return f"({self.sql}) IS NOT TRUE" if self.negated else f"({self.sql})"


class FilterCompiler:
    """Writes filters as SQL. It asks the connection's `event_rows` how accounts, hosts and addresses are spelled."""

    def __init__(self, connection: Connection, events: EventTable, marked: MarkedRefs | None = None) -> None:
        self._connection, self.marked = connection, marked or {}
        names = (name for file in events.files for names in file.field_names.values() for name in names)
        self.own_fields = sorted({OWN_FIELD + unicodedata.normalize("NFC", name) for name in names}, key=str.lower)
        self._distinct: dict[str, list[Any]] = {}

    def where(self, wanted: EventFilter, *, with_duplicates: bool = False) -> str:
        """Return the whole filter as one condition. Raises `UsageError`, or `ToolError` if its SQL is refused."""
        tests = [clause.test for clause in self.clauses(wanted)]
        tests += [f"timestamp >= {time_value(wanted.after)}"] if wanted.after else []
        tests += [f"timestamp < {time_value(wanted.before)}"] if wanted.before else []
        tests += ["duplicate_of IS NULL"] if wanted.refs is None and not with_duplicates else []
        return "\n  AND ".join(tests) or "true"

    def clauses(self, wanted: EventFilter) -> list[FilterClause]:
        """Return the parts of a filter, other than its times and the test for duplicates. It raises as `where` does."""
        found = [replace(clause := self._clause(c), negated=c.negated != clause.negated) for c in wanted.conditions]
        if names := [name.rstrip("/") for name in wanted.sources]:
            below = (f"starts_with(source, {text_value(name + '/')})" for name in names)
            found.append(FilterClause(_any([among("source", names), *below])))
        if wanted.refs is not None:
            found.append(_records(wanted.refs))
        if wanted.sql.strip():
            require_condition(self._connection, wanted.sql)
            # This only checks its names. A browser's rows also have an `id`, which is not the analyst's to use.
            self._connection.sql(f"SELECT 1 FROM event_rows AS events WHERE {wanted.sql}")
            # The line end closes any comment.
            found.append(FilterClause(f"{wanted.sql.strip()}\n", is_analysts=True))
        return found

    def select(self, view: EventView) -> str:
        """Return a SELECT of a view's records in order, with their refs and its columns."""
        names = dict.fromkeys(("ref", *view.columns))
        columns = (f"{field_sql(name)} AS {quoted(name)}" if OWN_FIELD in name else field_sql(name) for name in names)
        rows = f"FROM event_rows AS events\nWHERE {self.where(view.filter)}"
        return f"SELECT {', '.join(columns)}\n{rows}\nORDER BY {order_sql(view, 'file', 'number')}"

    def known_field(self, field: str) -> str:
        """Return a field's name, with an own field in the records' letter case. Raises `UsageError` if unknown."""
        if field in FIELDS or field in self.own_fields:
            return field
        if found := next((each for each in self.own_fields if each.lower() == field.lower()), None):
            return found
        if field.startswith(OWN_FIELD) and self._values(f"{field_sql(field)} IS NOT NULL") not in ([], [(False,)]):
            return field
        raise unknown_field(field, (*FIELDS, *self.own_fields))

    def _clause(self, condition: EventCondition) -> FilterClause:
        field, test, values = self.known_field(condition.field), condition.test, condition.values
        if field in MARK_FIELDS:
            return self._marked(field, test, values)
        if field in ("text", "anywhere"):
            if test in (Comparison.AT_LEAST, Comparison.AT_MOST):
                raise UsageError(f"{field} cannot be compared by size. Name a field, as in dest_port>=1024.")
            whole = field == "anywhere" and test is Comparison.IS
            return _either(self._anywhere(each) if whole else self._text(each) for each in values or ("",))
        columns = GROUPS.get(field, (field,))
        if test is Comparison.EXISTS:
            return FilterClause(_any(f"{shown_sql(column)} != ''" for column in columns))
        if test is Comparison.IS:
            clauses = [self._equal(column, values) for column in columns]
            if field == "address":
                clauses += [FilterClause(_whole("lower(forwarded_for)", each)) for each in values if each]
            return _either(clauses)
        return FilterClause(_any(_compared(column, test, value) for column in columns for value in values))

    def _equal(self, column: str, values: Sequence[str]) -> FilterClause:
        given = [unicodedata.normalize("NFC", each) for each in values if each]
        clauses = [FilterClause(f"coalesce({shown_sql(column)}, '') = ''")] if "" in values else []
        if column in GROUPS["account"]:
            clauses.append(self._accounts(column, given))
        elif column == "host":
            clauses.append(self._hosts(given))
        elif column in GROUPS["address"]:
            clauses.append(FilterClause(among(column, {found for each in given for found in self._in(column, each)})))
        elif column == "source":
            clauses.append(FilterClause(among(column, {found for each in given for found in self._sources(each)})))
        elif column == "ref":
            clauses.append(_records([each.upper() for each in given]))
        else:
            clauses += [FilterClause(_same(column, each)) for each in given]
        return _either(clauses)

    def _accounts(self, column: str, wanted: Sequence[str]) -> FilterClause:
        by_domain: dict[str | None, set[str]] = {}
        spellings = set[str]()
        known = self._values(_SPELLINGS[column])
        for value in wanted:
            name = account_of(value).name
            for spelling, domain in (each for each in known if each[0] and name in each[0].casefold()):
                if may_be_one_account(value, spelling, domain):
                    by_domain.setdefault(domain, set()).add(spelling)
                    spellings.add(f"{domain}\\{spelling}" if domain and not set(spelling) & set("\\@") else spelling)
        others = {each for each, domain in known if each not in by_domain.get(domain, ())}
        # A name is tested with its domain only where some other domain has the same name.
        tests = [among(quoted(column), {each for names in by_domain.values() for each in names} - others)]
        for domain, names in by_domain.items():
            same = "domain IS NULL" if domain is None else f"domain = {text_value(domain)}"
            tests += [f"({among(quoted(column), names & others)} AND {same})"] if names & others else []
        return FilterClause(_any(tests), tuple(sorted(spellings)))

    def known_hosts(self) -> list[str]:
        return [each for (each,) in self._values("host") if each]

    def _hosts(self, wanted: Sequence[str]) -> FilterClause:
        found = sorted(each for each in self.known_hosts() if any(may_be_one_host(value, each) for value in wanted))
        # As in an incident, a record that names no host is that of the host whose folder it is in.
        sources = [
            source
            for (source,) in (self._values("source") if found else ())
            if any(may_be_one_host(value, folder) for folder in source.split("/")[:-1] for value in wanted)
        ]
        in_folders = [f"host IS NULL AND {among('source', sources)}"] if sources else []
        return FilterClause(_any([among("host", found), *in_folders]), tuple(found))

    def _sources(self, value: str) -> list[str]:
        """Return the file with this path, or else those whose paths hold the text."""
        known, wanted = [each for (each,) in self._values("source")], value.casefold()
        return [x for x in (*known, MEMORY_SOURCE) if x.casefold() == wanted] or [
            x for x in known if wanted in x.casefold()
        ]

    def _in(self, column: str, value: str) -> list[str]:
        """Return the address that a value spells, or the addresses in a column that are in its range."""
        try:
            network = ip_network(value.strip(), strict=False)
        except ValueError as error:
            raise UsageError(
                f"{shortened(value, 60)} is neither an address nor a range such as 10.0.0.0/8. "
                f"To match a part, write {column}:*part*."
            ) from error
        if network.num_addresses == 1:
            return [str(getattr(network[0], "ipv4_mapped", None) or network[0])]
        known = (each for (each,) in self._values(column) if each and (":" in each) == (network.version == 6))
        return [each for each in known if ip_address(each) in network]

    def _text(self, value: str) -> FilterClause:
        tests = [f"contains(text, {folded_value(each)})" for each in _forms(value)]
        if _SPANS_FIELDS.search(value):
            tests.append(f"contains(lower(raw), {folded_value(value)})")
        part = unicodedata.normalize("NFC", value).lower()
        for column in _SEARCHED_COLUMNS:
            if any(part in each.lower() for each, *_ in self._values(_SPELLINGS[column]) if each):
                tests.append(f"contains(lower({quoted(column)}), {folded_value(value)})")
        return FilterClause(_any(tests))

    def _anywhere(self, value: str) -> FilterClause:
        value = unicodedata.normalize("NFC", value)
        tests = [_whole("text", value), *(_same(column, value) for column in _WHOLE_COLUMNS)]
        with suppress(ValueError):
            ip_network(value, strict=False)
            return _either([FilterClause(tests[0]), *(self._equal(each, [value]) for each in GROUPS["address"])])
        accounts = [self._accounts(column, [value]) for column in GROUPS["account"] if account_of(value).name]
        return _either([FilterClause(_any(tests)), self._hosts([value]), *accounts])

    def _marked(self, field: str, test: Comparison, values: Sequence[str]) -> FilterClause:
        wanted, held = [each.casefold() for each in values], self.marked.get(field, {})
        allowed = {"alert": LEVELS, "starred": (*_YES, *_NO)}.get(field)
        if allowed and (wrong := next((each for each in wanted if each not in allowed), None)) is not None:
            raise UsageError(f"{field} cannot be {shortened(wrong, 40)}. It is one of: {', '.join(allowed)}.")
        if field != "alert" and test in (Comparison.AT_LEAST, Comparison.AT_MOST):
            raise UsageError(f"{field} cannot be compared by size.")
        rank: Callable[[Any], int] = LEVELS.index
        passes: dict[Comparison, Callable[[str, str], bool]] = {
            Comparison.IS: str.__eq__,
            Comparison.CONTAINS: str.__contains__,
            Comparison.AT_LEAST: lambda value, given: rank(value) >= rank(given),
            Comparison.AT_MOST: lambda value, given: rank(value) <= rank(given),
        }
        every = test is Comparison.EXISTS or field == "starred"
        chosen = (each for each in held if every or any(passes[test](each.casefold(), given) for given in wanted))
        clause = _records({ref for each in chosen for ref in held[each]})
        return replace(clause, negated=field == "starred" and bool(wanted) and wanted[0] in _NO)

    def _values(self, columns: str) -> list[Any]:
        if columns not in self._distinct:
            self._distinct[columns] = self._connection.execute(f"SELECT DISTINCT {columns} FROM event_rows").fetchall()
        return self._distinct[columns]


def order_sql(view: EventView, *ties: str) -> str:
    """Return the keys of a view's ORDER BY. Rows with no value come last, and equal rows are in time order."""
    # The name of the table keeps a key from meaning a column of the result.
    value = field_sql(view.sort) if view.sort.startswith((OWN_FIELD, "fields")) else f"events.{field_sql(view.sort)}"
    keys = [*sort_keys(view.sort, value), *([] if view.sort == "timestamp" else ["events.timestamp"])]
    direction = " DESC" if view.descending else ""
    return ", ".join(key + direction for key in (*keys, *ties))


def _any(tests: Iterable[str]) -> str:
    return " OR ".join(each for each in tests if each != "false") or "false"


def _either(clauses: Iterable[FilterClause]) -> FilterClause:
    if len(listed := list(clauses)) == 1:
        return listed[0]
    spellings = dict.fromkeys(spelling for each in listed for spelling in each.spellings)
    return FilterClause(_any(each.sql for each in listed), tuple(spellings))


def _records(refs: Collection[str]) -> FilterClause:
    return FilterClause(among("ref", refs), refs=refs)


def _forms(value: str) -> Iterator[str]:
    """Yield a value, and then its form inside a list if that differs. The index holds a list as JSON."""
    yield from dict.fromkeys([value, json.dumps(value, ensure_ascii=False)[1:-1]])


def _whole(text: str, value: str) -> str:
    """Return SQL that finds a value in some lower-case text, unless it is only part of a longer name or address."""
    inner = r"\pL\pN_:" if value.count(":") > 1 else r"\pL\pN_"
    # A dash joins the parts of a name, but it separates the two addresses of a range.
    inner += "" if re.fullmatch(r"[\d.]+", value) else r"\-"
    before = rf"(?:^|[^{inner}.]|(?:^|[^{inner}])\.)" if value[:1].isalnum() else ""
    after = rf"(?:$|[^{inner}.]|\.(?:$|[^{inner}]))" if value[-1:].isalnum() else ""
    return _any(
        f"CASE WHEN contains({text}, {form}) THEN regexp_matches({text}, '{before}' || regexp_escape({form}) || "
        f"'{after}') END"
        for form in map(folded_value, _forms(value))
    )


def _same(field: str, value: str) -> str:
    """Return SQL that tests whether a field has a value. A program may be named without its folder."""
    if field == "timestamp":
        return "(timestamp >= {} AND timestamp < {})".format(*time_span(value))
    if is_number(field):
        return f"{field} = {number_value(field, value)}"
    if written := PROGRAM_FIELDS.get(field):
        # Each spelling is rewritten once, and not once for each of its records.
        spellings = f"(SELECT DISTINCT {written} AS spelling FROM event_rows)"
        is_same = f"{alike_sql('spelling')} = {alike_sql(text_value(value))}"
        return f"{written} IN (SELECT spelling FROM {spellings} WHERE {is_same})"
    text = f"lower({field_sql(field)})"
    if field.startswith(OWN_FIELD):
        # One test, so that the record's JSON is parsed once. The value is the whole field or an item of its list.
        whole, item = (f"regexp_escape({folded_value(each)})" for each in (value, [*_forms(value)][-1]))
        pattern = rf"""{whole} || '|\[(?:.*,)?(?:"' || {item} || '"|' || {item} || ')(?:,.*)?\]'"""
        return _if_in_text(value, f"regexp_full_match({text}, {pattern})")
    tests = [f"{text} = {folded_value(value)}"]
    if field in ("process", "parent") and not set(value) & set("/\\"):
        tests += [f"ends_with({text}, {folded_value(separator + value)})" for separator in "/\\"]
    return _any(tests)


def _if_in_text(value: str, test: str) -> str:
    """Return a test of an own field that is made only if the record holds the value, since parsing JSON is slow."""
    if value.isascii() and value.isdecimal():
        # Digits have no letter case, so the column `text` need not be read as well.
        return f"CASE WHEN contains(fields, '{value}') THEN {test} END"
    held = _any([*(f"contains(text, {folded_value(each)})" for each in _forms(value)), "parse_error IS NOT NULL"])
    return f"CASE WHEN {held} THEN {test} END"


def _compared(field: str, test: Comparison, value: str) -> str:
    if test is Comparison.CONTAINS:
        forms = _forms(value) if field.startswith("fields") else [value]
        return _any(f"contains(lower({shown_sql(field)}), {folded_value(each)})" for each in forms)
    if field == "timestamp":
        start, end = time_span(value)
        return f"timestamp >= {start}" if test is Comparison.AT_LEAST else f"timestamp < {end}"
    sign, held = ">=" if test is Comparison.AT_LEAST else "<=", field_sql(field)
    if not is_number(field):
        held = f"coalesce(try_cast({held} AS DOUBLE), try_cast({held} AS UBIGINT))"
    return f"{held} {sign} {number_value(field, value)}"
