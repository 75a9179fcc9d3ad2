"""The four ports. `CaseT` stands for the store's case, which this layer cannot name."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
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
    """The person. With nobody there, it declines."""

    @property
    def name(self) -> str:
        """Who answers, as the record should name them."""

    async def approve(self, request: ApprovalRequest) -> Sequence[Approval]:
        """One answer for each call, in order."""

    async def confirm(self, question: Confirmation) -> bool: ...

    async def fill(self, form: InputForm) -> FormAnswer: ...


class Provider(Protocol):
    @property
    def destination(self) -> str:
        """The host that requests go to, or "" when they stay on this computer. It may be `UNKNOWN_DESTINATION`."""

    async def check_destination(self) -> None:
        """Bring `destination` up to date, since a server may pass requests on. No case data is sent."""

    async def prepare(self, emit: Emit, prompter: UserPrompter) -> ModelFacts:
        """Become ready to stream, which may mean a download and a start. No case data is sent."""

    def stream(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        """Deltas, then one `ReplyEnd`. Raises `ProviderError` if no reply began."""

    async def close(self) -> None: ...


class CallContext(Protocol[CaseT_co]):
    """All that a running tool may use. Its plain methods may be called from any thread."""

    @property
    def case(self) -> CaseT_co: ...

    @property
    def call(self) -> Call:
        """The record of the running call."""

    @property
    def effects(self) -> Sequence[Effect]:
        """What policy judged, and so all that the tool may do."""

    @property
    def output_limit(self) -> int: ...

    def settings(self) -> Settings:
        """As they stand now. It may block."""

    async def permit(self, effect: Effect) -> None:
        """Put a further effect, such as a redirect, to policy and the person. Raises `ToolError` if refused."""

    def permit_blocking(self, effect: Effect) -> None:
        """Do as `permit` does, from a tool's own thread."""

    async def ask(self, form: InputForm) -> FormAnswer:
        """Put a form to the person. The call's time limit pauses meanwhile."""

    async def credential(self) -> str:
        """The one that its integration names, and no other. Raises `SecretsError` if it is not there."""

    def available(self) -> Sequence[ToolSpec]:
        """The tools that are switched on in this conversation."""

    async def activate(self, tools: Sequence[str]) -> None:
        """Have these tools' schemas sent from the next request on."""

    def extended_timeout(self) -> AbstractContextManager[None]:
        """For long groundwork, such as loading a log: it has a job's time limit, and the call's own waits."""

    def move_to_background(self) -> None:
        """Become a job: the turn goes on, and the result reaches the conversation later."""

    def progress(self, text: str, fraction: float | None = None) -> None: ...

    def check_cancelled(self) -> None:
        """Raise `ToolError` if the call has been stopped."""

    def write(self, chunk: bytes) -> None:
        """Append to the raw output. Raises once the call has been stopped, or past the output limit."""

    def written(self) -> tuple[str, int, int]:
        """Once all is written: its SHA-256, its bytes and its lines."""

    def on_stop(self, action: Callable[[], object]) -> None:
        """Have `action` run if the call is stopped; at once, if it already has been."""

    def stop(self) -> None: ...


class Tool(Protocol[CaseT_contra]):
    @property
    def spec(self) -> ToolSpec: ...

    def effects(self, arguments: Arguments, case: CaseT_contra) -> Sequence[Effect]:
        """What running would do, with paths resolved. Changes nothing."""

    async def run(self, arguments: Arguments, context: CallContext[CaseT_contra]) -> ToolOutcome: ...


class Integration(Struct, Generic[CaseT], frozen=True):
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
    # Changes with its configuration. A result that comes back under another is stale.
    revision: str = ""
    # The name, in the keyring, of the one credential that its tools may use.
    credential: str | None = None
    # Added to the model's instructions while it is on.
    guidance: str = ""
