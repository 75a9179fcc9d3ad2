"""A minimal agent loop to compare Casework's loop with.

It has no guidance, no claim check and no repair. The model gets every tool's schema, and each raw output cut to the
size of a preview. Calls still go through the engine, so a real tool that needs approval never runs. The actions of fake
tools do run, because a bare loop asks nobody.
"""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from string import Template

from msgspec.structs import astuple

from casework.engine.limits import max_steps, preview_tokens, time_budget
from casework.engine.model_request import CUT_SHORT
from casework.evaluation import fake_tools
from casework.evaluation.attempts import AutoApprover, TaskAttempt
from casework.evaluation.tasks import TaskSpec
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import ContextOverflowError, ProviderError
from casework.records.interfaces import Provider
from casework.records.models import (
    ModelFacts,
    ModelPart,
    ModelRequest,
    ReplyEnd,
    StopSignal,
    TokenUsage,
    ToolExchange,
    UserPart,
)
from casework.records.settings import Limits
from casework.records.tools import ToolSpec
from casework.records.updates import Emit, TextDelta
from casework.system.home import resource_table
from casework.system.threads import in_thread
from casework.workspace import Frontend, OpenCase

_BYTES_A_TOKEN = 3


@dataclass
class _Progress:
    began: float = field(default_factory=time.monotonic)
    calls: list[Call] = field(default_factory=list)
    usages: list[TokenUsage] = field(default_factory=list)
    answer: str = ""


class BareLoop:
    """Runs one task with the minimal loop."""

    def __init__(
        self,
        case: OpenCase,
        provider: Provider,
        model: ModelFacts,
        tools: Sequence[ToolSpec],
        limits: Limits,
        emit: Emit,
    ) -> None:
        self._case, self._provider, self._model, self._limits = case, provider, model, limits
        self._tools = tuple(tools)
        self._frontend = Frontend(AutoApprover(fake_tools.SYSTEM), emit)
        self._wording = resource_table("evaluation/wording.toml")["bare"]
        self._history: list[UserPart | ModelPart] = []
        self._progress = _Progress()

    async def attempt(self, spec: TaskSpec) -> TaskAttempt:
        try:
            for message in (*spec.before, spec.question):
                self._progress = _Progress()
                async with asyncio.timeout(time_budget(self._model, self._limits)):
                    outcome = await self._handle(message)
                if outcome.reason is StopReason.PROVIDER_ERROR:
                    break
        except TimeoutError:
            outcome = TurnOutcome(StopReason.TIME_BUDGET)
        except ContextOverflowError as error:
            outcome = TurnOutcome(StopReason.CONTEXT_OVERFLOW, str(error))
        except ProviderError as error:
            outcome = TurnOutcome(StopReason.PROVIDER_ERROR, str(error))
        progress = self._progress
        usage = TokenUsage(*map(sum, zip(*map(astuple, progress.usages), strict=True)))
        elapsed = round((time.monotonic() - progress.began) * 1000)
        steps, answer = len(progress.usages), progress.answer
        return TaskAttempt(answer, outcome, progress.calls, (), steps, usage, elapsed, own_words=answer)

    async def _handle(self, message: str) -> TurnOutcome:
        match message.split(maxsplit=2):
            case ["/call", tool, *arguments]:
                exchange = await self._run(CallRequest(tool, "".join(arguments)))
                self._history.append(UserPart(f"{message}\n{exchange.result}"))
            case ["/compact"]:
                self._history.append(UserPart(self._wording["summarise"]))
                text, _ = await self._reply(())
                self._history = [UserPart(Template(self._wording["summary"]).substitute(text=text))]
            case _:
                self._history.append(UserPart(message))
                return await self._converse()
        return TurnOutcome(StopReason.COMPLETED)

    async def _converse(self) -> TurnOutcome:
        for _ in range(max_steps(self._model, self._limits)):
            text, end = await self._reply(self._tools)
            self._progress.answer = text
            if cut_short := CUT_SHORT.get(end.signal):
                return TurnOutcome(cut_short.reason, end.problem or cut_short.cause)
            exchanges = [await self._run(request) for request in end.calls]
            self._history.append(ModelPart(text, tuple(exchanges), end.opaque))
            if not exchanges and end.signal is not StopSignal.PAUSED:
                return TurnOutcome(StopReason.COMPLETED)
        return TurnOutcome(StopReason.STEP_LIMIT)

    async def _reply(self, tools: tuple[ToolSpec, ...]) -> tuple[str, ReplyEnd]:
        files = json.dumps([source.name for source in self._case.sources()])
        instructions = Template(self._wording["instructions"]).substitute(files=files)
        text, end = "", ReplyEnd(StopSignal.BROKEN)
        async with aclosing(self._provider.stream(ModelRequest(instructions, tuple(self._history), tools))) as stream:
            async for item in stream:
                text += item.text if isinstance(item, TextDelta) else ""
                end = item if isinstance(item, ReplyEnd) else end
        self._progress.usages.append(end.usage)
        return text, end

    async def _run(self, request: CallRequest) -> ToolExchange:
        call = await self._case.call(request.tool, request.arguments_raw, self._frontend, asked_by=Author.MODEL)
        self._progress.calls.append(call)
        result = f"Error: {call.error}" if call.error else await in_thread(self._start_and_end, call)
        return ToolExchange(call.id, request, result or "(no output)", failed=not call.status.succeeded)

    def _start_and_end(self, call: Call) -> str:
        """Return the start and the end of the output. The end is kept because a search gives its count there."""
        half = preview_tokens(self._model, self._limits) * _BYTES_A_TOKEN // 2
        with self._case.store.output(call).open() as stream:
            kept = stream.read(half)
            if call.size > 2 * half:
                stream.seek(call.size - half)
                kept += b"\n...\n"
            return (kept + stream.read()).decode(errors="replace")
