"""The parts of a cluster's replies that are read."""

from typing import Any

from msgspec import Raw, Struct, field


class Cause(Struct):
    type: str = ""
    reason: str | None = None
    root_cause: list["Cause"] = []
    caused_by: "Cause | None" = None

    @property
    def text(self) -> str:
        """The outermost is often only "all shards failed"."""
        inner = next(iter(self.root_cause), self.caused_by)
        return ": ".join(dict.fromkeys(filter(None, [self.reason or self.type, inner.text if inner else ""])))


class Complaint(Struct):
    error: Cause | str

    @property
    def text(self) -> str:
        return self.error if isinstance(self.error, str) else self.error.text


class Named(Struct):
    name: str
    # Of an alias: where it leads.
    indices: list[str] = []
    # Of an index: "open", "hidden" and the like.
    attributes: list[str] = []


class Resolved(Struct):
    indices: list[Named]
    aliases: list[Named] = []
    data_streams: list[Named] = []


class Capability(Struct):
    aggregatable: bool = False
    # Given only where the indices differ.
    indices: list[str] = []


class Capabilities(Struct):
    # By a field's name, and then by its type.
    fields: dict[str, dict[str, Capability]]

    def types(self, name: str) -> dict[str, Capability]:
        return {kind: each for kind, each in self.fields.get(name, {}).items() if kind != "unmapped"}

    def is_countable(self, name: str) -> bool:
        return bool(types := self.types(name)) and all(each.aggregatable for each in types.values())

    def lacking(self, name: str) -> int:
        """How many of the indices do not have a field that others have."""
        return len(self.fields.get(name, {}).get("unmapped", Capability()).indices)


class Failure(Struct):
    index: str | None = None
    reason: Cause = field(default_factory=Cause)


class Shards(Struct):
    total: int
    successful: int
    failures: list[Failure] = []


class Hit(Struct, rename={"index": "_index", "id": "_id", "source": "_source"}):
    index: str
    id: str = ""
    # Left as text, so that every value keeps its spelling.
    source: Raw = Raw(b"{}")


class Total(Struct):
    value: int
    relation: str = "eq"


class Hits(Struct):
    total: Total
    hits: list[Hit] = []


class Extreme(Struct):
    value_as_string: str | None = None


class Bucket(Struct):
    doc_count: int
    key: Any = None
    key_as_string: str | None = None
    first: Extreme | None = None
    last: Extreme | None = None


class Buckets(Struct):
    buckets: list[Bucket]
    sum_other_doc_count: int = 0
    doc_count_error_upper_bound: int = 0


class Aggregations(Struct):
    groups: Buckets
    without: Bucket


class Results(Struct, rename={"shards": "_shards", "cursor": "_scroll_id"}):
    shards: Shards
    hits: Hits
    timed_out: bool = False
    cursor: str = ""
    aggregations: Aggregations | None = None
