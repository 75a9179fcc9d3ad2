"""Repeat commands while the window is open, and report what changed between runs."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from msgspec import Struct

from casework.analysis.fact_output import gives_fact
from casework.analysis.placements import disarmed, placement_of
from casework.engine.turn import Turn
from casework.records.calls import Author, Call
from casework.records.conversations import Conversation, StopReason, TurnOutcome, TurnRecord
from casework.records.errors import FileError, UsageError
from casework.records.formatting import counted, interval, now, shortened
from casework.records.jobs import Schedule
from casework.records.review import LineChange
from casework.records.workflows import CommandInfo
from casework.store import diff, jobs, turns
from casework.store.case import Case
from casework.system import workers
from casework.system.files import explain, make_private_folder, replacing
from casework.system.held_files import remove_leftover
from casework.system.home import Home
from casework.workflows.commands import DONE, Body, SlashCommand

_CHANGED = "Something has changed since the run before."
SHORTEST_SECONDS = 10
_EVERY = re.compile(r"(\d{1,6})\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)\s+(/.*)", re.DOTALL | re.I)
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LINES_QUOTED = 10


class ScheduleRun(Struct, frozen=True):
    """One run of a schedule. `changed` is true if it completed, and a result differs from that of the run before."""

    turn: TurnRecord
    changed: bool


class Scheduler:
    """Adds, lists and cancels schedules.

    A schedule runs only if it has a marker file in `CASEWORK_HOME`, so one in a case from elsewhere never runs.
    """

    def __init__(self, home: Home) -> None:
        self._folder = home.scheduled

    def commands(self, prepare: Callable[[str], Body]) -> list[SlashCommand]:
        every = CommandInfo("every", "15m /COMMAND", "Repeat a command while the window is open")
        cancel = CommandInfo("cancel", "ID", "Cancel a job or a schedule, such as J1 or P1")
        return [
            SlashCommand(every, partial(self._every, prepare)),
            SlashCommand(cancel, lambda text: partial(self._cancel, text)),
        ]

    def folders(self) -> set[Path]:
        """Return the folders of the cases that have schedules."""
        found = set()
        for marker in self._folder.glob("*-P*"):
            with suppress(OSError):
                found.add(Path(marker.read_text(encoding="utf-8", errors="surrogateescape")))
        return found

    def of(self, case: Case) -> list[Schedule]:
        """Return the case's active schedules that have a marker file."""
        return [each for each in case.schedules.where("active") if self._has_marker(case, each)]

    def add(self, case: Case, command: str, seconds: int) -> Schedule:
        """Add a schedule with its own conversation. Call it inside a transaction.

        Raises `FileError` if the marker file cannot be written.
        """
        title = shortened(f"Every {interval(seconds)}: {' '.join(command.split())}", 60)
        conversation = case.conversations.add("created", Conversation(title=title, created_at=now())).id
        schedule = Schedule(conversation=conversation, command=command, every_seconds=seconds, created_at=now())
        schedule = case.schedules.add("scheduled", schedule)
        try:
            make_private_folder(self._folder)
            with replacing(self._marker(case, schedule)) as stream:
                stream.write(str(case.folder).encode(errors="surrogateescape"))
        except OSError as error:
            raise FileError(f"Cannot save the schedule. {explain(error)}") from error
        return schedule

    def cancel(self, case: Case, item: str) -> None:
        """Cancel the schedule or the job whose id is `item`. Call it inside a transaction."""
        if item.startswith(case.jobs.spec.prefix):
            if case.jobs.get(item).ended_at is None:
                case.jobs.change("called_off", item, called_off=True)
        else:
            remove_leftover(self._marker(case, case.schedules.change("cancelled", item, active=False)))

    def forget(self, case: Case) -> None:
        """Delete the marker files of the case's schedules."""
        for schedule in self.of(case):
            remove_leftover(self._marker(case, schedule))

    def due(self, case: Case) -> Iterator[Schedule]:
        """Yield each schedule that is due, once, however many runs were missed.

        A schedule is not due while its last run is still going or is waiting for a person.
        """
        busy = {each.conversation for each in turns.running(case)} | {each.conversation for each in jobs.running(case)}
        for each in [] if case.info.archived else self.of(case):
            since = datetime.now(UTC) - datetime.fromisoformat(each.last_run_at or "2000-01-01T00:00Z")
            early = timedelta() <= since < timedelta(seconds=each.every_seconds)
            if not (early or each.conversation in busy or case.conversations.get(each.conversation).archived):
                yield each

    def _has_marker(self, case: Case, schedule: Schedule) -> bool:
        with suppress(OSError):
            return self._marker(case, schedule).read_bytes() == str(case.folder).encode(errors="surrogateescape")
        return False

    def _marker(self, case: Case, schedule: Schedule) -> Path:
        return self._folder / f"{case.info.uid}-{schedule.id}"

    def _every(self, prepare: Callable[[str], Body], text: str) -> Body:
        if not (typed := _EVERY.fullmatch(text)) or re.match(r"/(every|cancel)\b", typed[3], re.I):
            raise UsageError('Give an interval and a command, as in /every 15m /call files__list {"path": "."}')
        if re.match(r"/rules(?!\S)", typed[3], re.I):
            raise UsageError("/rules cannot be scheduled. Rules are downloaded or imported only when you ask.")
        seconds, command = int(typed[1]) * _UNITS[typed[2][0].lower()], typed[3]
        if seconds < SHORTEST_SECONDS:
            raise UsageError(f"The shortest interval is {SHORTEST_SECONDS} s.")
        prepare(command)

        async def body(turn: Turn) -> TurnOutcome:
            made = await turn.services.case.write(self.add, turn.services.case, command, seconds)
            await turn.answer(
                Author.COMMAND,
                f"Schedule {made.id} runs every {interval(seconds)} while the window is open, in its own "
                f"conversation, {made.conversation}. `/cancel {made.id}` ends it.",
            )
            return DONE

        return body

    async def _cancel(self, text: str, turn: Turn) -> TurnOutcome:
        await turn.services.case.write(self.cancel, turn.services.case, text.upper())
        await turn.answer(Author.COMMAND, f"{text.upper()} is called off.")
        return DONE


async def run_and_compare(command: Body, turn: Turn) -> tuple[TurnOutcome, bool]:
    """Run a command, and compare each call's result with that of the same call in the run before.

    Returns the turn's outcome, and whether the command completed with a result that differs.
    """
    case, here = turn.services.case, ("turn = ?", [turn.state.turn.id])
    outcome = await command(turn)
    tasks = turn.services.background.tasks
    if begun := [tasks[call.id] for call in case.calls.where(*here) if call.id in tasks]:
        await asyncio.wait(begun)
    compared = [await _compare(case, call) for call in case.calls.where(*here)]
    changes = [text for text in compared if text]
    first = None in compared and not any(text is not None for text in compared)
    quiet = "This is the first run. Later ones are compared with it." if first else "Nothing has changed."
    await turn.answer(Author.COMMAND, "\n\n".join(changes) or quiet)
    changed = bool(changes) and outcome.reason is StopReason.COMPLETED
    return TurnOutcome(StopReason.COMPLETED, _CHANGED) if changed else outcome, changed


async def _compare(case: Case, call: Call) -> str | None:
    """Describe how a call's result differs from the last one. Return "" if it is the same, or None if it is new."""
    earlier = case.calls.last(
        "conversation = ? AND tool = ? AND arguments_raw = ? AND turn != ?",
        [call.conversation, call.tool, call.arguments_raw, call.turn],
    )
    if earlier is None:
        return None
    if not (earlier.status.succeeded and call.status.succeeded):
        same = (earlier.status, earlier.sha256) == (call.status, call.sha256)
        return "" if same else f"The status is now {call.status} [{call.id}]. It was {earlier.status} [{earlier.id}]."
    if earlier.sha256 == call.sha256:
        return ""
    if gives_fact(earlier):
        return f"[{call.id}] differs from [{earlier.id}], which was: {placement_of(earlier.id)}"
    found = await workers.compute(diff.between, case.output(earlier), case.output(call))
    signs = {LineChange.ADDED: "+", LineChange.REMOVED: "-"}
    lines = [f"    {signs[line.change]} {shortened(line.text, 200)}" for line in found.lines if line.change in signs]
    extent = f"{counted(found.added, 'line')} added and {found.removed:,} removed"
    extent += ", or more" if found.partial else ""
    quoted = "\n".join(disarmed(" ".join(line.splitlines())) for line in lines[:_LINES_QUOTED])
    return f"[{call.id}] differs from [{earlier.id}]: {extent}.\n\n{quoted}".rstrip()
