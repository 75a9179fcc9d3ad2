"""Calls that go on in the background, and the schedules that repeat a command."""

from msgspec import Struct

from casework.records.calls import Author, CallStatus


class Job(Struct, frozen=True, kw_only=True):
    """A call that outlives its turn."""

    id: str = ""
    call: str
    conversation: str | None
    # Who moved it to the background.
    owner: Author
    limit_seconds: int
    started_at: str
    # Set by any process, and obeyed by the one that runs the job.
    called_off: bool = False
    status: CallStatus = CallStatus.RUNNING
    ended_at: str | None = None
    # The message that told the conversation of the result.
    message: str | None = None


class Schedule(Struct, frozen=True, kw_only=True):
    id: str = ""
    # Where its runs are shown.
    conversation: str
    # As it would be typed.
    command: str
    every_seconds: int
    created_at: str
    active: bool = True
    # When its latest run began.
    last_run_at: str | None = None
