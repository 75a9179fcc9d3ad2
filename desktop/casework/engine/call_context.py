"""The context object through which a running tool writes output, reports progress and asks for permission."""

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

    def __init__(self, state: TurnState, call: Call, effects: tuple[Effect, ...], writer: BlobWriter) -> None:
        self.case = state.services.case
        self.effects = effects
        self.home_folder = state.services.policy.home.root
        self.output_limit = state.services.limits.output_bytes
        self.state = state
        # Seconds that are added to the call's time limit.
        self.extra_seconds = 0.0
        self._id = call.id
        self._writer = writer
        self._loop = asyncio.get_running_loop()
        self._asked_by = call.asked_by
        self._lock = threading.Lock()
        self._stopped = False
        self._on_stop: list[Callable[[], object]] = []

    @property
    def call(self) -> Call:
        return self.case.calls.get(self._id)

    def settings(self) -> Settings:
        return self.state.services.policy.settings()

    async def permit(self, effect: Effect) -> None:
        await approval.permit(self.state, self.call, effect)

    def permit_blocking(self, effect: Effect) -> None:
        waiting = asyncio.run_coroutine_threadsafe(self.permit(effect), self._loop)
        self.on_stop(waiting.cancel)
        try:
            waiting.result()
        except CancelledError:
            raise ToolError("The call was stopped.") from None

    async def ask(self, form: InputForm) -> FormAnswer:
        return await approval.fill_form(self.state, self.call, form)

    async def credential(self) -> str:
        name = self.call.credential
        if not (value := name and await in_thread(self.state.services.secret, name)):
            raise SecretsError("Its key is not in the keyring. Enter it in the settings.")
        return value

    def available(self) -> Sequence[ToolSpec]:
        return self.state.services.catalog.specs(self.state.conversation())

    async def activate(self, tools: Sequence[str]) -> None:
        if conversation := self.state.turn.conversation:
            await self.case.write(conversations.activate, self.case, conversation, tools)

    @contextmanager
    def extended_timeout(self) -> Iterator[None]:
        before, began = self.extra_seconds, time.monotonic()
        self.extra_seconds += self.state.services.limits.job_timeout
        try:
            yield
        finally:
            self.extra_seconds = before + time.monotonic() - began

    def move_to_background(self) -> None:
        self.state.services.background.wanted.setdefault(self._id, self._asked_by)

    def progress(self, text: str, fraction: float | None = None) -> None:
        if not self._stopped:
            self._loop.call_soon_threadsafe(self.state.services.emit, CallProgress(self._id, Progress(text, fraction)))

    def check_cancelled(self) -> None:
        if self._stopped:
            raise ToolError("The call was stopped.")

    def write(self, chunk: bytes) -> None:
        self.check_cancelled()
        room = self.output_limit - self._writer.digest.size
        self._writer.write(chunk[:room])
        if len(chunk) > room:
            raise ToolError(f"The output passed the limit of {byte_size(self.output_limit)}, so the call was ended.")

    def written(self) -> tuple[str, int, int]:
        output = self._writer.digest
        return output.sha256, output.size, output.lines

    def on_stop(self, action: Callable[[], object]) -> None:
        with self._lock:
            if not self._stopped:
                self._on_stop.append(action)
                return
        action()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            actions, self._on_stop = self._on_stop, []
        for action in actions:
            action()
