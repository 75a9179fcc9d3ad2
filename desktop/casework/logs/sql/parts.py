"""Take a parsed query apart, and run small queries that are made of its parts."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec

from casework.logs.index.connection import Connection, literal

Node = dict[str, Any]

_ONE = {"class": "CONSTANT", "type": "VALUE_CONSTANT", "literal": {"kind": "INTEGER", "text": "1"}}
_SELECT_ONE = {
    "type": "SELECT_NODE",
    "select_list": [_ONE],
    "from_table": {"type": "EMPTY"},
    "cte_map": {"map": []},
    "aggregate_handling": "STANDARD_HANDLING",
}
_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE")


def nodes(tree: Any, *, subqueries: bool = True) -> Iterator[Node]:
    """Yield every node of a parse tree, each before those inside it."""
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            if subqueries or node.get("type") not in _QUERIES:
                waiting += reversed(node.values())
        elif isinstance(node, list):
            waiting += reversed(node)


def column_names(tree: Any) -> set[str]:
    """Return the columns that some expressions name outside their subqueries, in lower case."""
    return {each["column_names"][-1].lower() for each in nodes(tree, subqueries=False) if "column_names" in each}


class QueryPart:
    """One SELECT or set operation of a query, with the WITH clauses that it can see.

    A method that runs SQL raises DuckDB's errors, as it does for a subquery that depends on the query around it.
    """

    def __init__(self, connection: Connection, node: Node, outer: Sequence[Node] | None = None) -> None:
        self._connection, self.node, self.inner = connection, node, outer is not None
        self._outer = list(outer or ())
        self._own = node["cte_map"]["map"]
        self._defined = list({each["key"].lower(): each for each in (*self._outer, *self._own)}.values())

    def parts(self) -> Iterator["QueryPart"]:
        """Yield the parts inside this one, the innermost first, and then itself."""
        scopes = [(each, self._outer + self._own[:number]) for number, each in enumerate(self._own)]
        scopes.append(([value for key, value in self.node.items() if key != "cte_map"], self._defined))
        for tree, scope in scopes:
            for node in nodes(tree, subqueries=False):
                if node.get("type") in _QUERIES:
                    yield from QueryPart(self._connection, node, scope).parts()
        yield self

    def narrowed(self, condition: Node) -> "QueryPart":
        """Return this part with one more condition in WHERE."""
        both = {"type": "CONJUNCTION_AND", "children": [*self.conditions, condition]}
        return QueryPart(self._connection, self.node | {"where_clause": both}, self._outer if self.inner else None)

    @property
    def table(self) -> Node:
        """Return what follows FROM."""
        return self.node.get("from_table") or {"type": "EMPTY"}

    def is_events(self, table: Node) -> bool:
        """Return whether a table is `events` itself, and not a WITH clause of that name."""
        hidden = any(each["key"].lower() == "events" for each in self._defined)
        return table.get("table_name", "").lower() == "events" and not hidden

    @cached_property
    def conditions(self) -> list[Node]:
        """Return the conditions that AND joins in WHERE."""
        found, waiting = [], [self.node.get("where_clause")]
        while waiting:
            if (node := waiting.pop()) and node["type"] == "CONJUNCTION_AND":
                waiting += reversed(node["children"])
            elif node:
                found.append(node)
        return found

    def text(self, expression: Node) -> str:
        """Return the SQL of an expression."""
        return self._sql(_SELECT_ONE | {"select_list": [expression | {"alias": ""}]}).removeprefix("SELECT ")

    def table_text(self, table: Node) -> str:
        """Return the SQL of what can follow FROM."""
        return self._sql(_SELECT_ONE | {"from_table": table}).removeprefix("SELECT 1 FROM ")

    def parsed_table(self, sql: str) -> Node:
        """Return the parse tree of what can follow FROM."""
        tree = self._value(f"json_serialize_sql({literal(f'FROM {sql}')})")
        return dict(msgspec.json.decode(tree)["statements"][0]["node"]["from_table"])

    def select(
        self, columns: Sequence[str], where: Sequence[str] = (), rest: str = "", table: Node | None = None
    ) -> list[tuple[Any, ...]]:
        """Return the rows of other columns and conditions on this part's tables."""
        source = self.table_text(table) if table else self._source
        sql = f"{self._with}SELECT {', '.join(columns)} FROM {source} WHERE {all_of(where)} {rest}"
        return self._connection.execute(f"FROM query({literal(sql)})").fetchall()

    def count(self, **changes: Any) -> int:
        """Return how many rows this part gives after some of its clauses are changed."""
        sql = self._sql(self.node | {"cte_map": {"map": self._defined}} | changes)
        return int(self._value(f"count(*) FROM query({literal(sql)})"))

    @cached_property
    def where(self) -> list[str]:
        """Return the SQL of each of `conditions`."""
        return [self.text(each) for each in self.conditions]

    @cached_property
    def columns(self) -> set[str]:
        """Return the columns of this part's tables, in lower case."""
        planned = self._connection.sql(f"FROM query({literal(f'{self._with}FROM {self._source}')})")
        return set(map(str.lower, planned.columns))

    def resolve_aliases(self) -> None:
        """Put each expression that SELECT names in the place of that name in WHERE, unless a column has the name."""
        aliases = {each["alias"].lower(): each for each in self.node.get("select_list", ()) if each["alias"]}
        if not aliases.keys() & column_names(self.conditions):
            return
        for node in list(nodes(self.conditions, subqueries=False)):
            name = ".".join(node.get("column_names", ())).lower()
            if name in aliases and name not in self.columns:
                node.clear()
                node.update(aliases[name] | {"alias": ""})

    @cached_property
    def _source(self) -> str:
        return self.table_text(self.table)

    @cached_property
    def _with(self) -> str:
        defined = {"cte_map": {"map": self._defined}}
        return self._sql(_SELECT_ONE | defined).removesuffix("SELECT 1") if self._defined else ""

    def _sql(self, node: Node) -> str:
        tree = msgspec.json.encode({"error": False, "statements": [{"node": node}]}).decode()
        return str(self._value(f"json_deserialize_sql({literal(tree)})"))

    def _value(self, expression: str) -> Any:
        return self._connection.execute(f"SELECT {expression}").fetchall()[0][0]


def all_of(conditions: Sequence[str]) -> str:
    """Return the SQL that holds if all of some conditions do."""
    return " AND ".join(f"({each})" for each in conditions) or "true"
