"""The stored record of a tool call, and its parts."""

from enum import StrEnum

from msgspec import Struct

from casework.records.query_notes import QueryNote


class CallStatus(StrEnum):
    """Whether a tool call is still running, or how it ended."""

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
    """Who wrote a message, asked for a call or changed an item. `HARNESS` is Casework itself."""

    ANALYST = "analyst"
    MODEL = "model"
    HARNESS = "harness"
    # The code of a slash command. Its text is built from evidence, so it holds untrusted data.
    COMMAND = "command"
    # A summary that replaces earlier messages when they no longer fit the context window.
    SUMMARY = "summary"
    # The report of a background job, which holds untrusted data.
    JOB = "job"
    # An answer that code put together after the claim check. The model is not sent it.
    ASSEMBLED = "assembled"


class EffectKind(StrEnum):
    """The kinds of action that a tool call can take. Policy decides on each of them."""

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
    # A form that the analyst was asked to fill in while the call ran.
    ASK_PERSON = "ask_person"


class Decision(StrEnum):
    """Whether a call may run, needs approval first, or may not run."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class PolicyDecision(Struct, frozen=True):
    """The decision of policy on a call, the rule that gave it, and the approver if approval was needed."""

    decision: Decision
    rule: str
    reason: str
    approver: str | None = None
    # Whether the analyst may approve the call's hosts for the rest of the conversation.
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
    # Extra information for the approver, such as the folder that a command runs in.
    note: str = ""
    # For a send: the host to connect to, in canonical form.
    host: str = ""
    # For an MCP server's tool: the hash of its definition. A saved rule allows only that definition.
    definition: str = ""
    # For an effect that came up while the call ran, such as a redirect: the decision on it, and its approver.
    ruling: PolicyDecision | None = None
    # For a read: whether the file is a source of the case, and whether it holds keys or passwords.
    attached: bool = False
    secret: bool = False
    # For running a skill's script: the hash that the script had when policy judged it.
    sha256: str = ""

    @property
    def read_only(self) -> bool:
        return self.kind in (EffectKind.READ, EffectKind.READ_CASE, EffectKind.LOOK_UP, EffectKind.QUERY)


class FileRead(Struct, frozen=True):
    """The hash and size of the bytes that a call read from one file."""

    path: str
    sha256: str
    size: int
    source: str | None = None


class ToolOutcome(Struct, frozen=True):
    """A tool's report on its own run. The output itself is written with `CallContext.write`."""

    # The model sees this without the untrusted-data markers, so it may hold only the tool's own words and numbers.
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
    # For a result that came from parsed logs: the key of the parser and the options that gave it.
    index_key: str = ""
    # For a run of the detection rules: the SHA-256 of each set.
    rule_sets: tuple[str, ...] = ()
    # For a SQL result: what is easy to misread in it.
    notes: tuple[QueryNote, ...] = ()


class CallRequest(Struct, frozen=True):
    """A call exactly as it was received."""

    tool: str
    arguments_raw: str
    wire_id: str = ""
    rerun_of: str | None = None


class Call(Struct, frozen=True, kw_only=True):
    """The stored record of one tool call: its request, policy decision, outcome and preview.

    Its `id` is the evidence id, such as E2. The raw output is stored separately, under `sha256`.
    """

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
    index_key: str = ""
    rule_sets: tuple[str, ...] = ()
    notes: tuple[QueryNote, ...] = ()
    # A sentence that says how the reading of its sources has changed since it ran. Empty if it has not.
    affected: str = ""
    sha256: str | None = None
    size: int = 0
    lines: int = 0
    ended_at: str | None = None
    duration_ms: int = 0
    preview: str | None = None
    truncated: bool = False

    @property
    def note_details(self) -> list[str]:
        """Return the parts of the notes that quote the logs. They are untrusted, and are not in the summary."""
        return [note.detail for note in self.notes if note.detail]

    @property
    def reaches_model(self) -> bool:
        """Return whether a model is shown the output.

        Triage and `casework call` make calls that belong to no message, which no model sees.
        """
        return self.asked_by is Author.MODEL or self.message is not None

    @property
    def grantable(self) -> bool:
        """Return whether the call can be approved for the rest of the conversation, and not only once."""
        return self.conversation is not None and self.policy is not None and self.policy.grantable
