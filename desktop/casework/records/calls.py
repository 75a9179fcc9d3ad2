"""The execution record of a tool call, and its parts."""

from enum import StrEnum

from msgspec import Struct


class CallStatus(StrEnum):
    RUNNING = "running"
    OK = "ok"
    EMPTY = "empty"
    ERROR = "error"
    TIMEOUT = "timeout"
    INVALID = "invalid"
    DENIED = "denied"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    STALE = "stale"

    @property
    def succeeded(self) -> bool:
        return self in (CallStatus.OK, CallStatus.EMPTY)


class Author(StrEnum):
    ANALYST = "analyst"
    MODEL = "model"
    HARNESS = "harness"
    # The fixed code of a slash command. What it says is made from evidence, and so holds untrusted data.
    COMMAND = "command"
    # What stands in for earlier messages once they no longer fit the model's window.
    SUMMARY = "summary"
    # The report of a background job, which holds untrusted data.
    JOB = "job"


class EffectKind(StrEnum):
    READ = "read"
    READ_CASE = "read_case"
    READ_OTHER_CASES = "read_other_cases"
    WRITE_MEMORY = "write_memory"
    LOOK_UP = "look_up"
    WRITE = "write"
    RUN = "run"
    SEND = "send"
    # A read-only query of the analyst's own system, such as their SIEM.
    QUERY = "query"
    # A call of an MCP server's tool, which may do anything.
    SERVER = "server"
    # A form that was put to the person while the call ran.
    ASK_PERSON = "ask_person"


class Decision(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class PolicyDecision(Struct, frozen=True):
    """What policy decided, by which rule, and who approved if it asked."""

    decision: Decision
    rule: str
    reason: str
    approver: str | None = None
    # Whether a grant of its hosts for the conversation would answer the question.
    grantable: bool = False
    # The grants that an approval gives for the rest of the conversation, so that the question is asked only once.
    grants: tuple[str, ...] = ()

    @property
    def permits(self) -> bool:
        return self.decision is Decision.ALLOW or (self.decision is Decision.ASK and bool(self.approver))


class Effect(Struct, frozen=True):
    """One thing that a call would do. `target` is a resolved path, a command, a whole URL or an id."""

    kind: EffectKind
    target: str
    # What an approver should be told besides, such as the folder a command runs in.
    note: str = ""
    # For a send: the host that is connected to, in its one canonical spelling.
    host: str = ""
    # For a server's tool: the hash of its definition, to which a standing approval is pinned.
    definition: str = ""
    # For an effect that came up while the call ran, such as a redirect: what was decided of it, and by whom.
    ruling: PolicyDecision | None = None
    # For a read: whether it is of a source of the case, and whether that source holds keys or passwords.
    attached: bool = False
    secret: bool = False

    @property
    def read_only(self) -> bool:
        return self.kind in (EffectKind.READ, EffectKind.READ_CASE, EffectKind.LOOK_UP, EffectKind.QUERY)


class FileRead(Struct, frozen=True):
    """The bytes that a call consumed from one file."""

    path: str
    sha256: str
    size: int
    source: str | None = None


class ToolOutcome(Struct, frozen=True):
    """What a tool says of its own run. The output itself goes to the sink."""

    # Shown to the model outside the untrusted boundary: the tool's own words and numbers, never data.
    summary: str
    status: CallStatus = CallStatus.OK
    error: str | None = None
    error_flag: bool = False
    partial: bool = False
    # What the tool itself counted, such as matches and lines searched.
    counts: tuple[int, ...] = ()
    reads: tuple[FileRead, ...] = ()
    # The evidence that this output was copied from, if any.
    origin: str | None = None


class CallRequest(Struct, frozen=True):
    """A call exactly as it was received."""

    tool: str
    arguments_raw: str
    wire_id: str = ""
    rerun_of: str | None = None


class Call(Struct, frozen=True, kw_only=True):
    id: str = ""
    turn: str
    conversation: str | None
    message: str | None
    generation: int
    asked_by: Author
    tool: str
    arguments_raw: str
    wire_id: str = ""
    rerun_of: str | None = None
    # The job that it became, if it moved to the background.
    job: str | None = None
    started_at: str
    valid: bool | None = None
    integration: str | None = None
    system: str | None = None
    credential: str | None = None
    effects: tuple[Effect, ...] = ()
    policy: PolicyDecision | None = None
    status: CallStatus = CallStatus.RUNNING
    summary: str = ""
    error: str | None = None
    error_flag: bool = False
    partial: bool = False
    counts: tuple[int, ...] = ()
    reads: tuple[FileRead, ...] = ()
    origin: str | None = None
    sha256: str | None = None
    size: int = 0
    lines: int = 0
    ended_at: str | None = None
    duration_ms: int = 0
    preview: str | None = None
    truncated: bool = False

    @property
    def reaches_model(self) -> bool:
        """Whether a model is shown its output. Triage and `casework call` make calls that belong to no message."""
        return self.asked_by is Author.MODEL or self.message is not None

    @property
    def grantable(self) -> bool:
        """Whether an approval may be given for the rest of the conversation, and not only this once."""
        return self.conversation is not None and self.policy is not None and self.policy.grantable
