"""Count documents in the cluster, and write one line for each group."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from casework.integrations.definition import ToolContext
from casework.integrations.siem.cluster import SiemClient
from casework.integrations.siem.query import ResolvedQuery
from casework.integrations.siem.responses import AggregationBucket, Aggregations
from casework.records.calls import ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import counted, well_formed
from casework.system.threads import in_thread, stoppable


async def write_rows(context: ToolContext, rows: Iterable[Mapping[str, Any]]) -> None:
    def write() -> None:
        context.write(well_formed("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)).encode())

    await stoppable(in_thread(write), context.stop)


async def write_counts(
    context: ToolContext, cluster: SiemClient, resolved: ResolvedQuery, by: str, per: str, limit: int
) -> ToolOutcome:
    grouping = _by_time(resolved, per) if per else _by_value(resolved, by, limit) if by else {}
    results = await cluster.search(resolved.indices.names, {"query": resolved.clause, "size": 0, "aggs": grouping})
    resolved.report.check_response(results)
    total = results.hits.total.value
    if not total:
        return resolved.report.outcome("No document matches.", 0, found=False)
    fact = counted(total, "matching document")
    if not grouping:
        await write_rows(context, [{"count": total}])
        return resolved.report.outcome(f"{fact}.", total, found=True)
    if results.aggregations is None:
        raise ToolError("The cluster's reply holds no counts.")
    buckets = _buckets(resolved, results.aggregations)
    label = per or (by if by not in ("count", "first", "last") else "value")
    await write_rows(context, (_row(label, bucket) for bucket in buckets))
    return resolved.report.outcome(f"{fact}, in {counted(len(buckets), 'group')}.", total, len(buckets), found=True)


def _by_time(resolved: ResolvedQuery, per: str) -> dict[str, Any]:
    if not (field := resolved.time_field):
        raise ToolError("These indices have no time field to count by. It can be changed in the settings.")
    histogram = {"field": field, "calendar_interval": per, "min_doc_count": 1, "format": "strict_date_optional_time"}
    return {"groups": {"date_histogram": histogram}, "without": {"missing": {"field": field}}}


def _by_value(resolved: ResolvedQuery, by: str, limit: int) -> dict[str, Any]:
    # A text field cannot be aggregated, but by default it has a `.keyword` field that can.
    field = next(filter(resolved.capabilities.is_countable, (by, f"{by}.keyword")), None)
    if field is None:
        fault = "cannot be counted in all of these indices" if resolved.capabilities.types(by) else "is in no index"
        raise ToolError(f"The field {by} {fault}. Use siem__fields to choose another.")
    when = {"field": resolved.time_field, "format": "strict_date_optional_time"}
    span = {"aggs": {"first": {"min": when}, "last": {"max": when}}} if resolved.time_field else {}
    return {
        "groups": {"terms": {"field": field, "size": limit}, **span},
        "without": {"missing": {"field": field}, **span},
    }


def _buckets(resolved: ResolvedQuery, found: Aggregations) -> list[AggregationBucket]:
    groups, report = found.groups, resolved.report
    if groups.sum_other_doc_count:
        report.add_gap(f"the groups leave out {counted(groups.sum_other_doc_count, 'document')} with rarer values")
    if groups.doc_count_error_upper_bound:
        report.add_gap("the shards' counts were merged inexactly, so a count may be too low")
    if found.without.doc_count:
        report.notes.append("The group null holds those with no value.")
    return groups.buckets + ([found.without] if found.without.doc_count else [])


def _row(label: str, bucket: AggregationBucket) -> dict[str, Any]:
    span = {name: each.value_as_string for name, each in (("first", bucket.first), ("last", bucket.last)) if each}
    return {label: bucket.key_as_string or bucket.key, "count": bucket.doc_count, **span}
