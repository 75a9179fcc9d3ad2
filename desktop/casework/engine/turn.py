"""Run one turn from start to end. However the turn ends, exactly one stop reason is stored."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from casework.engine import jobs
from casework.engine.limits import USUAL_PREVIEW
from casework.engine.pipeline import CallPipeline
from casework.engine.read_access import typed_path_keys
from casework.engine.timer import TICK
from casework.engine.turn_state import TurnServices, TurnState
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import Message, StopReason, TurnOutcome, TurnRecord
from casework.records.errors import CaseworkError, ContextOverflowError, DeclinedError, ProviderError, SecretsError
from casework.records.formatting import duration, now
from casework.records.models import TokenUsage
from casework.records.updates import MessageSaved, TurnChanged
from casework.store import conversations, turns
from casework.store.grants import add_grants
from casework.system.locks import ProcessLock
from casework.system.threads import in_thread, uninterruptible

log = logging.getLogger(__name__)

STOPPED = TurnOutcome(StopReason.CANCELLED, "The analyst stopped the turn.")
_STOPPED_ELSEWHERE = TurnOutcome(StopReason.CANCELLED, "The conversation was stopped or archived from elsewhere.")


@dataclass
class TurnTotals:
    """The steps and tokens that a turn has used so far. They are stored in its `TurnRecord` when it ends."""

    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    schema_tokens: int = 0
    token_scale: int = 0

    def add(self, usage: TokenUsage) -> None:
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.cached_tokens += usage.cached_tokens


class Turn:
    """All the work done for one question or command.

    `run` stores the start of the turn, runs a body such as `loop.converse` within the limits, and stores the end.
    """

    state: TurnState
    pipeline: CallPipeline

    def __init__(self, services: TurnServices, conversation: str | None, replaces: str | None = None) -> None:
        self.services = services
        self._replaces = replaces
        self.conversation = conversation
        self.totals = TurnTotals()
        # Whether the model's last reply held a tool call as text.
        self.wrote_a_call = False
        self._lock: ProcessLock | None = None
        self._work: asyncio.Task[TurnOutcome] | None = None
        self._halt: TurnOutcome | None = None
        self._deadline: tuple[float, float] | None = None

    async def run(self, body: Callable[["Turn"], Awaitable[TurnOutcome]], question: str | None = None) -> TurnRecord:
        """Run `body` as this turn, and return the turn's final record.

        An error in the body becomes the stop reason. Raises `BusyError`, and stores nothing, if the conversation
        already has a running turn.
        """
        try:
            await self.services.case.write(self._admit, question)
            self.services.emit(TurnChanged(self.state.turn))
            for message in self.services.case.messages.where("turn = ?", [self.state.turn.id]):
                self.services.emit(MessageSaved(message))
            if self._halt is None:
                self._work = asyncio.create_task(self._run_body(body, question))
                with self.services.case.throttled_checkpoint():
                    await self._watch(self._work)
        finally:
            if self._lock is not None:
                await uninterruptible(asyncio.create_task(self._end(self._lock)))
        return self.state.turn

    def stop(self, outcome: TurnOutcome = STOPPED) -> None:
        """Cancel the turn's body. If this is called more than once, the first outcome is kept."""
        if self._halt is None:
            self._halt = outcome
            if self._work is not None:
                self.state.halt = outcome
                self._work.cancel()

    def check(self) -> None:
        """Raise `CancelledError` if the turn has been stopped, has used its time budget or is out of date."""
        self._check_limits()
        if self._halt:
            raise asyncio.CancelledError

    def start_time_budget(self, seconds: float) -> None:
        """Start the time budget of the turn."""
        self._deadline = (self.state.timer.read() + seconds, seconds)

    async def answer(
        self,
        author: Author,
        text: str,
        requests: Sequence[CallRequest] = (),
        reasoning: str = "",
        reasoning_ms: int = 0,
        opaque: str = "",
    ) -> tuple[Message, list[Call]]:
        """Store a message and the calls that it asks for in one transaction, and return them."""
        assert self.conversation is not None
        draft = Message(
            conversation=self.conversation,
            turn=self.state.turn.id,
            author=author,
            text=text,
            reasoning=reasoning,
            reasoning_ms=reasoning_ms,
            opaque=opaque,
            assignment=self.state.assignment,
            created_at=now(),
        )

        def save() -> tuple[Message, list[Call]]:
            message = self.services.case.messages.add("said", draft)
            return message, self.pipeline.record(requests, author, message.id)

        async def save_and_emit() -> tuple[Message, list[Call]]:
            message, calls = await self.services.case.write(save)
            self.services.emit(MessageSaved(message))
            self.pipeline.announce(calls)
            return message, calls

        return await uninterruptible(asyncio.create_task(save_and_emit()))

    async def call(self, request: CallRequest, asked_by: Author = Author.ANALYST) -> Call:
        """Make one call that no model asked for, by the same path as any other, and return it with its preview."""
        ended = await self.call_without_message([request], asked_by)
        return (await self.pipeline.show(ended, self.services.limits.preview_tokens or USUAL_PREVIEW))[0]

    async def call_without_message(self, requests: Sequence[CallRequest], asked_by: Author) -> list[Call]:
        """Make calls that belong to no message, and return them. They take no room in the model's history."""
        calls = await self.services.case.write(self.pipeline.record, requests, asked_by, None)
        self.pipeline.announce(calls)
        return await self.pipeline.run_calls(calls)

    async def activate(self, tools: Sequence[str]) -> None:
        """Send the schemas of these tools from the next request on. Unknown names are ignored."""
        if self.conversation and (known := list(filter(self.services.catalog.resolve, tools))):
            await self.services.case.write(conversations.activate, self.services.case, self.conversation, known)

    def _admit(self, question: str | None) -> None:
        record, lock = turns.admit(self.services.case, self.conversation, question, self._replaces)
        self.state = TurnState(self.services, record)
        self.pipeline = CallPipeline(self.state)
        self.services.case.database.after_commit(lambda: setattr(self, "_lock", lock))

    async def _grant_typed_paths(self, question: str | None) -> None:
        case, analyst = self.services.case, self.services.prompter.name
        if not (question and self.conversation):
            return
        if keys := await in_thread(typed_path_keys, case, self.conversation, question):
            await case.write(add_grants, case, keys, analyst, self.conversation)

    async def _run_body(self, body: Callable[["Turn"], Awaitable[TurnOutcome]], question: str | None) -> TurnOutcome:
        try:
            await self._grant_typed_paths(question)
            return await body(self)
        except ContextOverflowError as error:
            return TurnOutcome(StopReason.CONTEXT_OVERFLOW, str(error))
        except (ProviderError, SecretsError) as error:
            return TurnOutcome(StopReason.PROVIDER_ERROR, str(error))
        except DeclinedError as error:
            return TurnOutcome(StopReason.CANCELLED, str(error))
        except CaseworkError as error:
            return TurnOutcome(StopReason.INTERRUPTED, str(error))
        except Exception as error:
            log.exception("A turn failed unexpectedly")
            return TurnOutcome(StopReason.INTERRUPTED, f"Casework failed unexpectedly. {type(error).__name__}: {error}")

    async def _watch(self, work: asyncio.Task[TurnOutcome]) -> None:
        while not (await asyncio.wait([work], timeout=TICK))[0]:
            self._check_limits()

    def _check_limits(self) -> None:
        spent = self.state.timer.read()
        if self._deadline and spent > self._deadline[0]:
            budget = duration(round(self._deadline[1] * 1000))
            self.stop(TurnOutcome(StopReason.TIME_BUDGET, f"The turn used its time budget of {budget}."))
        elif self.state.out_of_date():
            self.stop(_STOPPED_ELSEWHERE)

    async def _end(self, lock: ProcessLock) -> None:
        try:
            outcome = self._halt or STOPPED
            if self._work is not None:
                if not self._work.done():
                    self.stop()
                with suppress(asyncio.CancelledError):
                    outcome = await self._work
                if self._work.cancelled():
                    outcome = self._halt or STOPPED
            elapsed = round(self.state.timer.read() * 1000)
            self.state.turn, closed = await self.services.case.write(
                turns.end,
                self.services.case,
                self.state.turn.id,
                outcome,
                self.state.begun,
                duration_ms=elapsed,
                **vars(self.totals),
            )
        finally:
            lock.release()
        self.pipeline.announce(closed)
        self.services.emit(TurnChanged(self.state.turn))
        # If a job's result cannot be reported now, it is reported before the next request.
        with suppress(CaseworkError):
            await jobs.report(self.state, in_turn=False)
