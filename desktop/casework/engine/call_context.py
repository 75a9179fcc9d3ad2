"""All that a running tool may use."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager

from casework.engine import approval
from casework.engine.turn_state import TurnState
from casework.records.approvals import FormAnswer, InputForm
from casework.records.calls import Call, Effect
from casework.records.errors import SecretsError, ToolError
from casework.records.formatting import byte_size
from casework.records.settings import Settings
from casework.records.tools import ToolSpec
from casework.records.updates import CallProgress, Progress
from casework.store import conversations
from casework.store.blobs import BlobWriter
from casework.system.threads import in_thread


class RunningCall:
    """The `CallContext` that a tool is given."""

    def __init__(self, scope: TurnState, call: Call, effects: tuple[Effect, ...], spool: BlobWriter) -> None:
        self.case = scope.setup.case
        self.effects = effects
        self.output_limit = scope.setup.limits.output_bytes
        self.scope = scope
        # Seconds that are added to the call's time limit.
        self.grace = 0.0
        self._id = call.id
        self._spool = spool
        self._loop = asyncio.get_running_loop()
        self._asked_by = call.asked_by
        self._guard = threading.Lock()
        self._stopped = False
        self._on_stop: list[Callable[[], object]] = []

    @property
    def call(self) -> Call:
        return self.case.calls.get(self._id)

    def settings(self) -> Settings:
        return self.scope.setup.policy.settings()

    async def permit(self, effect: Effect) -> None:
        await approval.permit(self.scope, self.call, effect)

    def permit_blocking(self, effect: Effect) -> None:
        waiting = asyncio.run_coroutine_threadsafe(self.permit(effect), self._loop)
        self.on_stop(waiting.cancel)
        try:
            waiting.result()
        except CancelledError:
            raise ToolError("The call was stopped.") from None

    async def ask(self, form: InputForm) -> FormAnswer:
        return await approval.fill_form(self.scope, self.call, form)

    async def credential(self) -> str:
        name = self.call.credential
        if not (value := name and await in_thread(self.scope.setup.secret, name)):
            raise SecretsError("Its key is not in the keyring. Enter it in the settings.")
        return value

    def available(self) -> Sequence[ToolSpec]:
        return self.scope.setup.catalog.specs(self.scope.conversation())

    async def activate(self, tools: Sequence[str]) -> None:
        if conversation := self.scope.turn.conversation:
            await self.case.write(conversations.activate, self.case, conversation, tools)

    @contextmanager
    def extended_timeout(self) -> Iterator[None]:
        before, began = self.grace, time.monotonic()
        self.grace += self.scope.setup.limits.job_timeout
        try:
            yield
        finally:
            self.grace = before + time.monotonic() - began

    def move_to_background(self) -> None:
        self.scope.setup.background.wanted.setdefault(self._id, self._asked_by)

    def progress(self, text: str, fraction: float | None = None) -> None:
        if not self._stopped:
            self._loop.call_soon_threadsafe(self.scope.setup.emit, CallProgress(self._id, Progress(text, fraction)))

    def check_cancelled(self) -> None:
        if self._stopped:
            raise ToolError("The call was stopped.")

    def write(self, chunk: bytes) -> None:
        self.check_cancelled()
        room = self.output_limit - self._spool.tally.size
        self._spool.write(chunk[:room])
        if len(chunk) > room:
            raise ToolError(f"The output passed the limit of {byte_size(self.output_limit)}, so the call was ended.")

    def written(self) -> tuple[str, int, int]:
        tally = self._spool.tally
        return tally.sha256, tally.size, tally.lines

    def on_stop(self, action: Callable[[], object]) -> None:
        with self._guard:
            if not self._stopped:
                self._on_stop.append(action)
                return
        action()

    def stop(self) -> None:
        with self._guard:
            self._stopped = True
            actions, self._on_stop = self._on_stop, []
        for action in actions:
            action()
