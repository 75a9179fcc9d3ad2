"""The parts of a cluster's replies that Casework reads."""

from typing import Any

from msgspec import Raw, Struct, field


class ErrorCause(Struct):
    """An error from the cluster, with the errors that caused it."""

    type: str = ""
    reason: str | None = None
    root_cause: list["ErrorCause"] = []
    caused_by: "ErrorCause | None" = None

    @property
    def text(self) -> str:
        """Return the reasons from the outside in. The outermost is often only "all shards failed"."""
        inner = next(iter(self.root_cause), self.caused_by)
        return ": ".join(dict.fromkeys(filter(None, [self.reason or self.type, inner.text if inner else ""])))


class ErrorResponse(Struct):
    """The body of a reply to a request that failed."""

    error: ErrorCause | str

    @property
    def text(self) -> str:
        return self.error if isinstance(self.error, str) else self.error.text


class NamedIndex(Struct):
    """An index, alias or data stream that a pattern resolved to."""

    name: str
    # Of an alias: where it leads.
    indices: list[str] = []
    # Of an index: "open", "hidden" and the like.
    attributes: list[str] = []


class ResolvedIndices(Struct):
    """The reply of `_resolve/index`."""

    indices: list[NamedIndex]
    aliases: list[NamedIndex] = []
    data_streams: list[NamedIndex] = []


class FieldCapability(Struct):
    """What can be done with a field in the indices where it has one type."""

    aggregatable: bool = False
    # Given only where the indices differ.
    indices: list[str] = []


class FieldCapabilities(Struct):
    """The reply of `_field_caps`."""

    # By a field's name, and then by its type.
    fields: dict[str, dict[str, FieldCapability]]

    def types(self, name: str) -> dict[str, FieldCapability]:
        return {kind: each for kind, each in self.fields.get(name, {}).items() if kind != "unmapped"}

    def is_countable(self, name: str) -> bool:
        return bool(types := self.types(name)) and all(each.aggregatable for each in types.values())

    def lacking(self, name: str) -> int:
        """Return how many of the indices lack a field that others have."""
        return len(self.fields.get(name, {}).get("unmapped", FieldCapability()).indices)


class ShardFailure(Struct):
    """The failure of one shard during a search."""

    index: str | None = None
    reason: ErrorCause = field(default_factory=ErrorCause)


class ShardStatus(Struct):
    """How many shards a search used, and which of them failed."""

    total: int
    successful: int
    failures: list[ShardFailure] = []


class SiemHit(Struct, rename={"index": "_index", "id": "_id", "source": "_source"}):
    """One document that a search found."""

    index: str
    id: str = ""
    # Left as text, so that every value keeps its original format.
    source: Raw = Raw(b"{}")


class HitTotal(Struct):
    """The number of matching documents. It is a lower bound unless `relation` is "eq"."""

    value: int
    relation: str = "eq"


class SiemHits(Struct):
    """One page of hits, and the total of all pages."""

    total: HitTotal
    hits: list[SiemHit] = []


class MinMaxValue(Struct):
    """The earliest or latest time in a bucket."""

    value_as_string: str | None = None


class AggregationBucket(Struct):
    """One group of documents, with its key, count and time span."""

    doc_count: int
    key: Any = None
    key_as_string: str | None = None
    first: MinMaxValue | None = None
    last: MinMaxValue | None = None


class AggregationBuckets(Struct):
    """The groups of an aggregation, and how much they leave out."""

    buckets: list[AggregationBucket]
    sum_other_doc_count: int = 0
    doc_count_error_upper_bound: int = 0


class Aggregations(Struct):
    """The groups that were asked for, and the group of documents that lack the field."""

    groups: AggregationBuckets
    without: AggregationBucket


class SearchResponse(Struct, rename={"shards": "_shards", "cursor": "_scroll_id"}):
    """The reply of `_search`, or of a scroll."""

    shards: ShardStatus
    hits: SiemHits
    timed_out: bool = False
    cursor: str = ""
    aggregations: Aggregations | None = None
