"""Steps 5 and 6 of a call: run it within its limits, and save whatever it produced."""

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
from casework.system.threads import in_thread, to_the_end

log = logging.getLogger(__name__)


class ToolExecution:
    """A tool at work, from the moment that this is made."""

    def __init__(self, scope: TurnState, call: Call, judgement: CheckedCall) -> None:
        self.call = call
        self._case = scope.setup.case
        self._judgement = judgement
        self._spool = self._case.blobs.spool()
        self._context = RunningCall(scope, call, judgement.effects, self._spool)
        self._began = scope.clock.read()
        self._work = asyncio.create_task(self._attempt())

    @property
    def scope(self) -> TurnState:
        return self._context.scope

    def move_to(self, scope: TurnState) -> None:
        self._began = scope.clock.read() - self._elapsed
        self._context.scope = scope

    async def see_through(self, seconds: float, let_go: Callable[[], bool], if_stopped: str = "Stopped.") -> bool:
        """Wait for the end and save it, also when cancelled. On `let_go`, return False with the tool still at work."""
        cut_short = None
        try:
            while not (await asyncio.wait([self._work], timeout=TICK))[0] and not self._is_late(seconds):
                if let_go():
                    return False
            if not self._work.done():
                cut_short = _failure(CallStatus.TIMEOUT, f"The call passed its time limit of {seconds:g} s.")
        except BaseException:
            halt = self.scope.halt
            status = CallStatus.TIMEOUT if halt and halt.reason is StopReason.TIME_BUDGET else CallStatus.CANCELLED
            await self.end(status, halt.cause if halt else if_stopped)
            raise
        await to_the_end(asyncio.create_task(self._wind_up(cut_short)))
        return True

    async def end(self, status: CallStatus, cause: str) -> None:
        failure = _failure(status, f"{cause} The call had begun, so its effect is unknown.")
        await to_the_end(asyncio.create_task(self._wind_up(failure)))

    @property
    def _elapsed(self) -> float:
        return self.scope.clock.read() - self._began

    def _is_late(self, seconds: float) -> bool:
        return self._elapsed >= seconds + self._context.grace

    async def _attempt(self) -> ToolOutcome:
        try:
            outcome = await self._judgement.published.tool.run(self._judgement.arguments, self._context)
        except CaseworkError as error:
            outcome = _failure(CallStatus.ERROR, str(error))
        except OSError as error:
            outcome = _failure(CallStatus.ERROR, explain(error))
        except Exception as error:
            log.exception("A tool failed unexpectedly")
            outcome = _failure(CallStatus.ERROR, f"The tool failed unexpectedly. {type(error).__name__}: {error}")
        return replace(outcome, error=await self._masked(outcome.error)) if outcome.error else outcome

    async def _masked(self, text: str) -> str:
        """An error can quote a credential, and unlike raw output it goes into the record's fields."""
        try:
            return await in_thread(lambda: CredentialMask(self.scope.setup.credentials()).over(text))
        except CaseworkError as error:
            return f"The tool's error is withheld, since it could not be checked for credentials. {error}"

    async def _wind_up(self, cut_short: ToolOutcome | None) -> None:
        if cut_short and self._work.cancel():
            await asyncio.wait([self._work])
            outcome = cut_short
        else:
            outcome = self._work.result()
        elapsed, spool = round(self._elapsed * 1000), self._spool
        try:
            if spool.inline is None:
                with self._case.database.explaining():
                    await in_thread(spool.seal)
            else:
                spool.seal()
            await self._case.write(self._save, outcome, elapsed)
        finally:
            spool.discard()

    def _save(self, outcome: ToolOutcome, elapsed: int) -> None:
        tally = self._spool.tally
        moved_on = self.scope.out_of_date() or self.scope.tool_config(self.call.tool) != self._judgement.tool_config
        if moved_on and (outcome.status.succeeded or outcome.status is CallStatus.ERROR):
            cause = "It finished after the conversation was stopped or archived, or its integration was changed."
            outcome = replace(outcome, status=CallStatus.STALE, error=f"{cause} {outcome.error or ''}".strip())
        # A call that broke off has kept only the start of what it would have said.
        broke_off = not outcome.summary and tally.size > 0
        self._case.blobs.keep(self._spool)
        self._case.calls.change(
            "ended",
            self.call.id,
            expect={"status": CallStatus.RUNNING},
            **asdict(replace(outcome, partial=outcome.partial or broke_off)),
            sha256=tally.sha256,
            size=tally.size,
            lines=tally.lines,
            ended_at=now(),
            duration_ms=elapsed,
        )


def _failure(status: CallStatus, cause: str) -> ToolOutcome:
    return ToolOutcome("", status, error=cause)
