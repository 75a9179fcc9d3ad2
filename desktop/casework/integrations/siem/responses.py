"""The parts of a cluster's replies that are read."""

from typing import Any

from msgspec import Raw, Struct, field


class ErrorCause(Struct):
    type: str = ""
    reason: str | None = None
    root_cause: list["ErrorCause"] = []
    caused_by: "ErrorCause | None" = None

    @property
    def text(self) -> str:
        """The outermost is often only "all shards failed"."""
        inner = next(iter(self.root_cause), self.caused_by)
        return ": ".join(dict.fromkeys(filter(None, [self.reason or self.type, inner.text if inner else ""])))


class ErrorResponse(Struct):
    error: ErrorCause | str

    @property
    def text(self) -> str:
        return self.error if isinstance(self.error, str) else self.error.text


class NamedIndex(Struct):
    name: str
    # Of an alias: where it leads.
    indices: list[str] = []
    # Of an index: "open", "hidden" and the like.
    attributes: list[str] = []


class ResolvedIndices(Struct):
    indices: list[NamedIndex]
    aliases: list[NamedIndex] = []
    data_streams: list[NamedIndex] = []


class FieldCapability(Struct):
    aggregatable: bool = False
    # Given only where the indices differ.
    indices: list[str] = []


class FieldCapabilities(Struct):
    # By a field's name, and then by its type.
    fields: dict[str, dict[str, FieldCapability]]

    def types(self, name: str) -> dict[str, FieldCapability]:
        return {kind: each for kind, each in self.fields.get(name, {}).items() if kind != "unmapped"}

    def is_countable(self, name: str) -> bool:
        return bool(types := self.types(name)) and all(each.aggregatable for each in types.values())

    def lacking(self, name: str) -> int:
        """How many of the indices do not have a field that others have."""
        return len(self.fields.get(name, {}).get("unmapped", FieldCapability()).indices)


class ShardFailure(Struct):
    index: str | None = None
    reason: ErrorCause = field(default_factory=ErrorCause)


class ShardStatus(Struct):
    total: int
    successful: int
    failures: list[ShardFailure] = []


class SiemHit(Struct, rename={"index": "_index", "id": "_id", "source": "_source"}):
    index: str
    id: str = ""
    # Left as text, so that every value keeps its spelling.
    source: Raw = Raw(b"{}")


class HitTotal(Struct):
    value: int
    relation: str = "eq"


class SiemHits(Struct):
    total: HitTotal
    hits: list[SiemHit] = []


class MinMaxValue(Struct):
    value_as_string: str | None = None


class AggregationBucket(Struct):
    doc_count: int
    key: Any = None
    key_as_string: str | None = None
    first: MinMaxValue | None = None
    last: MinMaxValue | None = None


class AggregationBuckets(Struct):
    buckets: list[AggregationBucket]
    sum_other_doc_count: int = 0
    doc_count_error_upper_bound: int = 0


class Aggregations(Struct):
    groups: AggregationBuckets
    without: AggregationBucket


class SearchResponse(Struct, rename={"shards": "_shards", "cursor": "_scroll_id"}):
    shards: ShardStatus
    hits: SiemHits
    timed_out: bool = False
    cursor: str = ""
    aggregations: Aggregations | None = None
