"""The interfaces that the engine works through: the analyst, a model provider, a tool, and a tool's context.

`CaseT` represents the store's `Case`, which this layer may not import.
"""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from casework.records.approvals import Approval, ApprovalRequest, Confirmation, FormAnswer, InputForm
from casework.records.calls import Call, Effect, ToolOutcome
from casework.records.models import ModelFacts, ModelRequest, ReplyEnd
from casework.records.settings import Settings
from casework.records.tools import Readiness, ToolSpec
from casework.records.updates import Emit, Progress, ReasoningDelta, TextDelta

Arguments = Mapping[str, Any]
StreamItem = TextDelta | ReasoningDelta | Progress | ReplyEnd

CaseT = TypeVar("CaseT")
CaseT_co = TypeVar("CaseT_co", covariant=True)
CaseT_contra = TypeVar("CaseT_contra", contravariant=True)


class UserPrompter(Protocol):
    """Asks the analyst questions. If nobody is there to answer, it declines."""

    @property
    def name(self) -> str:
        """Return the name to store as the approver."""

    async def approve(self, request: ApprovalRequest) -> Sequence[Approval]:
        """Ask for approval, and return one answer for each call, in order."""

    async def confirm(self, question: Confirmation) -> bool: ...

    async def fill(self, form: InputForm) -> FormAnswer: ...


class Provider(Protocol):
    """A connection to one model."""

    @property
    def destination(self) -> str:
        """Return the host that requests go to, "" if they stay on this computer, or `UNKNOWN_DESTINATION`."""

    async def check_destination(self) -> None:
        """Update `destination`, since a server may forward requests to another host. No case data is sent."""

    async def prepare(self, emit: Emit, prompter: UserPrompter) -> ModelFacts:
        """Make the model ready and return its facts. This may download and start it. No case data is sent."""

    def stream(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        """Send a request, and yield deltas and then one `ReplyEnd`. Raises `ProviderError` if no reply began."""

    async def close(self) -> None: ...


class CallContext(Protocol[CaseT_co]):
    """Everything that a running tool may use. The methods that are not async may be called from any thread."""

    @property
    def case(self) -> CaseT_co: ...

    @property
    def call(self) -> Call:
        """Return the current record of the running call."""

    @property
    def effects(self) -> Sequence[Effect]:
        """Return the effects that policy allowed. The tool may do nothing else."""

    @property
    def home_folder(self) -> Path:
        """Return Casework's home, which holds the analyst's own formats and rules."""

    @property
    def output_limit(self) -> int: ...

    def settings(self) -> Settings:
        """Return the current settings. This may block."""

    async def permit(self, effect: Effect) -> None:
        """Ask policy, and if needed the analyst, to allow a further effect such as a redirect.

        Raises `ToolError` if it is refused.
        """

    def permit_blocking(self, effect: Effect) -> None:
        """Do the same as `permit`. Blocking: call it from a thread."""

    async def ask(self, form: InputForm) -> FormAnswer:
        """Show the analyst a form and return the answer. The call's time limit is paused meanwhile."""

    async def credential(self) -> str:
        """Return the one credential that the tool's integration names. Raises `SecretsError` if it is missing."""

    def available(self) -> Sequence[ToolSpec]:
        """Return the tools that are switched on in this conversation."""

    async def activate(self, tools: Sequence[str]) -> None:
        """Send the schemas of these tools to the model from the next request on."""

    def extended_timeout(self) -> AbstractContextManager[None]:
        """Pause `call_timeout` inside this block and apply `job_timeout` instead.

        Use it for long preparation, such as loading a log.
        """

    def move_to_background(self) -> None:
        """Turn the call into a job. The turn continues, and the result reaches the conversation later."""

    def progress(self, text: str, fraction: float | None = None) -> None: ...

    def check_cancelled(self) -> None:
        """Raise `ToolError` if the call has been stopped."""

    def write(self, chunk: bytes) -> None:
        """Append to the raw output. Raises `ToolError` if the call has been stopped or passes the output limit."""

    def written(self) -> tuple[str, int, int]:
        """Return the SHA-256, byte count and line count of the output. Call it after the last write."""

    def on_stop(self, action: Callable[[], object]) -> None:
        """Run `action` when the call is stopped, or at once if it has already been stopped."""

    def stop(self) -> None:
        """Mark the call as stopped, and run the actions given to `on_stop`."""


class Tool(Protocol[CaseT_contra]):
    """Something that the model or the analyst can call. It declares its effects before it runs."""

    @property
    def spec(self) -> ToolSpec: ...

    def effects(self, arguments: Arguments, case: CaseT_contra) -> Sequence[Effect]:
        """Return what a run with these arguments would do, with paths resolved. This changes nothing."""

    async def run(self, arguments: Arguments, context: CallContext[CaseT_contra]) -> ToolOutcome: ...


class Integration(Struct, Generic[CaseT], frozen=True):
    """A named group of tools, either built in or from one MCP server."""

    name: str
    title: str
    # The system that its tools call, as the execution record names it.
    system: str
    tools: tuple[Tool[CaseT], ...]
    # Whether it is an MCP server, and not built in.
    server: bool = False
    state: Readiness = Readiness.READY
    # Why it is not ready, and what to do about it.
    problem: str = ""
    # Changes with the configuration. A result is stale if this changed while its call ran.
    revision: str = ""
    # The name, in the keyring, of the one credential that its tools may use.
    credential: str | None = None
    # Added to the model's instructions while it is on.
    guidance: str = ""
