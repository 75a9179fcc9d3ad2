"""Count a case's turns and tool calls in equal periods of time."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from casework.records.conversations import StopReason
from casework.records.review import ActivityBucket, CaseActivity
from casework.store.database import Database
from casework.system.home import resource_text

MOST_BUCKETS = 60
_DAY = 86_400
_WIDTHS = (60, 300, 900, 3600, 6 * 3600, _DAY, 7 * _DAY)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_Rows = list[dict[str, Any]]


def activity(database: Database) -> CaseActivity:
    """Return the counts for each period, using the shortest period that gives at most `MOST_BUCKETS` of them."""
    with database.snapshot():
        first, last = database.rows(resource_text("review/span.sql"))[0].values()
        if first is None:
            return CaseActivity(_WIDTHS[0], ())
        fallback_width = ((last - first) // (_DAY * (MOST_BUCKETS - 1)) + 1) * _DAY
        width = next((each for each in _WIDTHS if last // each - first // each < MOST_BUCKETS), fallback_width)
        turns, calls = (_by_bucket(database, name, width) for name in ("turns", "calls"))
    numbers = range(first // width, last // width + 1)
    return CaseActivity(width, tuple(_bucket(number * width, turns[number], calls[number]) for number in numbers))


def _by_bucket(database: Database, name: str, width: int) -> defaultdict[int, _Rows]:
    found: defaultdict[int, _Rows] = defaultdict(list)
    for row in database.each(resource_text(f"review/{name}.sql"), [width]):
        found[row["bucket"]].append(row)
    return found


def _bucket(start: int, turns: _Rows, calls: _Rows) -> ActivityBucket:
    return ActivityBucket(
        start=f"{_EPOCH + timedelta(seconds=start):%Y-%m-%dT%H:%M:%S}.000Z",
        stop_reasons={StopReason(row["stop_reason"]): row["count"] for row in turns},
        mean_turn_ms=_total(turns, "ms") // (_total(turns, "count") or 1),
        input_tokens=_total(turns, "input_tokens"),
        output_tokens=_total(turns, "output_tokens"),
        calls=_total(calls, "count"),
        tool_errors={row["tool"]: row["errors"] for row in calls if row["errors"]},
        mean_call_ms=_total(calls, "ms") // (_total(calls, "ran") or 1),
    )


def _total(rows: _Rows, column: str) -> int:
    return int(sum(row[column] for row in rows))
