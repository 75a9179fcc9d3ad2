"""Records for reviewing a case's calls: a filter, activity statistics, and the difference between two outputs."""

from enum import StrEnum

from msgspec import Struct

from casework.records.calls import CallStatus
from casework.records.conversations import StopReason


class CallFilter(Struct, frozen=True, kw_only=True):
    """Conditions that choose which calls to list. A field that is None or empty matches every call."""

    # Found as typed, in any letter case, in the arguments, the error or the raw output.
    text: str | None = None
    tool: str | None = None
    status: CallStatus | None = None
    conversation: str | None = None
    # ISO 8601, in UTC unless it says otherwise. Both ends count, and a date means its whole day.
    since: str | None = None
    until: str | None = None


class ActivityBucket(Struct, frozen=True, kw_only=True):
    """Statistics of the turns and calls that began in one period."""

    start: str
    stop_reasons: dict[StopReason, int] = {}
    mean_turn_ms: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    calls: int = 0
    # By tool: its calls that ended as `error`, `timeout` or `invalid`.
    tool_errors: dict[str, int] = {}
    # Counts only the calls that ran.
    mean_call_ms: int = 0


class CaseActivity(Struct, frozen=True):
    """A case's activity in periods of equal length, oldest first. Periods with no activity are included."""

    bucket_seconds: int
    buckets: tuple[ActivityBucket, ...]


class LineChange(StrEnum):
    """Whether a line of a diff is unchanged, removed or added."""

    SAME = "same"
    REMOVED = "removed"
    ADDED = "added"


class DiffLine(Struct, frozen=True):
    """One line of the difference between two outputs."""

    change: LineChange
    # Its number in each output that has it.
    earlier: int | None
    later: int | None
    text: str


class OutputDiff(Struct, frozen=True, kw_only=True):
    """The difference between the outputs of two calls."""

    # Compared by hash. Outputs that differ only in encoding or line endings are not identical, but have no `lines`.
    identical: bool
    # The changed lines, with a few unchanged ones around each run.
    lines: tuple[DiffLine, ...] = ()
    added: int = 0
    removed: int = 0
    # Whether a limit was reached, so that there may be more differences than these.
    partial: bool = False
