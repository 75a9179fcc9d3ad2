"""Calls that continue in the background, and schedules that repeat a command."""

from msgspec import Struct

from casework.records.calls import Author, CallStatus


class Job(Struct, frozen=True, kw_only=True):
    """A call that runs in the background and can continue after its turn has ended."""

    id: str = ""
    call: str
    conversation: str | None
    # Who moved it to the background.
    owner: Author
    limit_seconds: int
    started_at: str
    # Whether the job should be cancelled. Any process may set this, and the process that runs the job then stops it.
    called_off: bool = False
    status: CallStatus = CallStatus.RUNNING
    ended_at: str | None = None
    # The message that told the conversation of the result.
    message: str | None = None


class Schedule(Struct, frozen=True, kw_only=True):
    """A command that is repeated at a fixed interval."""

    id: str = ""
    # The conversation that shows its runs.
    conversation: str
    # The command as the analyst would type it.
    command: str
    every_seconds: int
    created_at: str
    active: bool = True
    # When its latest run began.
    last_run_at: str | None = None
