"""Run an approved call within its limits, and save whatever it produced."""

import asyncio
import logging
from collections.abc import Callable

from msgspec.structs import asdict, replace

from casework.engine.call_context import RunningCall
from casework.engine.credential_mask import CredentialMask
from casework.engine.timer import TICK
from casework.engine.turn_state import TurnState
from casework.engine.validation import CheckedCall
from casework.records.calls import Call, CallStatus, ToolOutcome
from casework.records.conversations import StopReason
from casework.records.errors import CaseworkError
from casework.records.formatting import now
from casework.system.files import explain
from casework.system.threads import in_thread, uninterruptible

log = logging.getLogger(__name__)


class ToolExecution:
    """One run of a tool. The tool starts as soon as this object is created."""

    def __init__(self, state: TurnState, call: Call, checked: CheckedCall) -> None:
        self.call = call
        self._case = state.services.case
        self._checked = checked
        self._writer = self._case.blobs.new_writer()
        self._context = RunningCall(state, call, checked.effects, self._writer)
        self._began = state.timer.read()
        self._work = asyncio.create_task(self._attempt())

    @property
    def state(self) -> TurnState:
        return self._context.state

    def move_to(self, state: TurnState) -> None:
        """Continue under another state, such as a job's, keeping the time already spent."""
        self._began = state.timer.read() - self._elapsed
        self._context.state = state

    async def wait(self, seconds: float, stop_waiting: Callable[[], bool], if_stopped: str = "Stopped.") -> bool:
        """Wait up to `seconds` for the tool to end, save the result, and return True.

        The result is also saved if the waiting task is cancelled. If `stop_waiting` returns true first, return False
        and leave the tool running.
        """
        cut_short = None
        try:
            while not (await asyncio.wait([self._work], timeout=TICK))[0] and not self._is_late(seconds):
                if stop_waiting():
                    return False
            if not self._work.done():
                cut_short = _failure(CallStatus.TIMEOUT, f"The call passed its time limit of {seconds:g} s.")
        except BaseException:
            halt = self.state.halt
            status = CallStatus.TIMEOUT if halt and halt.reason is StopReason.TIME_BUDGET else CallStatus.CANCELLED
            await self.end(status, halt.cause if halt else if_stopped)
            raise
        await uninterruptible(asyncio.create_task(self._finish(cut_short)))
        return True

    async def end(self, status: CallStatus, cause: str) -> None:
        """Stop the tool, and save its output so far with this status. If it has already ended, save its own result."""
        failure = _failure(status, f"{cause} The call had begun, so its effect is unknown.")
        await uninterruptible(asyncio.create_task(self._finish(failure)))

    @property
    def _elapsed(self) -> float:
        return self.state.timer.read() - self._began

    def _is_late(self, seconds: float) -> bool:
        return self._elapsed >= seconds + self._context.extra_seconds

    async def _attempt(self) -> ToolOutcome:
        try:
            outcome = await self._checked.registered.tool.run(self._checked.arguments, self._context)
        except CaseworkError as error:
            outcome = _failure(CallStatus.ERROR, str(error))
        except OSError as error:
            outcome = _failure(CallStatus.ERROR, explain(error))
        except Exception as error:
            log.exception("A tool failed unexpectedly")
            outcome = _failure(CallStatus.ERROR, f"The tool failed unexpectedly. {type(error).__name__}: {error}")
        if any(note.detail for note in outcome.notes):
            notes = [replace(note, detail=await self._masked(note.detail)) for note in outcome.notes]
            outcome = replace(outcome, notes=tuple(notes))
        return replace(outcome, error=await self._masked(outcome.error)) if outcome.error else outcome

    async def _masked(self, text: str) -> str:
        """Return an error or a note with credentials hidden. Unlike raw output, it is stored in the call's fields."""
        try:
            return await in_thread(lambda: CredentialMask(self.state.services.credentials()).over(text))
        except CaseworkError as error:
            return f"The tool's error is withheld, since it could not be checked for credentials. {error}"

    async def _finish(self, cut_short: ToolOutcome | None) -> None:
        if cut_short and self._work.cancel():
            await asyncio.wait([self._work])
            outcome = cut_short
        else:
            outcome = self._work.result()
        elapsed, writer = round(self._elapsed * 1000), self._writer
        try:
            if writer.inline is None:
                with self._case.database.translating_errors():
                    await in_thread(writer.seal)
            else:
                writer.seal()
            await self._case.write(self._save, outcome, elapsed)
        finally:
            writer.discard()

    def _save(self, outcome: ToolOutcome, elapsed: int) -> None:
        output = self._writer.digest
        is_stale = self.state.out_of_date() or self.state.tool_config(self.call.tool) != self._checked.tool_config
        if is_stale and (outcome.status.succeeded or outcome.status is CallStatus.ERROR):
            cause = "It finished after the conversation was stopped or archived, or its integration was changed."
            outcome = replace(outcome, status=CallStatus.STALE, error=f"{cause} {outcome.error or ''}".strip())
        # A call that ended early has written only the start of its output.
        ended_early = not outcome.summary and output.size > 0
        # A source that was made from a partial result lacks records, whichever tool reads it.
        read = {each.source for each in outcome.reads if each.source}
        incomplete = bool(read) and any(source.id in read for source in self._case.sources.where("partial"))
        self._case.blobs.keep(self._writer)
        self._case.calls.change(
            "ended",
            self.call.id,
            expect={"status": CallStatus.RUNNING},
            **asdict(replace(outcome, partial=outcome.partial or ended_early or incomplete)),
            sha256=output.sha256,
            size=output.size,
            lines=output.lines,
            ended_at=now(),
            duration_ms=elapsed,
        )


def _failure(status: CallStatus, cause: str) -> ToolOutcome:
    return ToolOutcome("", status, error=cause)
