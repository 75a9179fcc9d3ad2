"""A turn's life on record: admission, ending, and recovery after a crash."""

import textwrap
from collections.abc import Collection

from msgspec.structs import replace

from casework.records.calls import Author, Call, CallStatus, EffectKind
from casework.records.conversations import Message, StopReason, TurnOutcome, TurnRecord
from casework.records.errors import BusyError, ConflictError, UsageError
from casework.records.formatting import now
from casework.store import conversations, jobs
from casework.store.case import Case
from casework.system.locks import ProcessLock, claim, is_held

_TITLE_LENGTH = 60
_CRASH = TurnOutcome(StopReason.INTERRUPTED, "Casework ended before this turn did.")


def admit(
    case: Case, conversation: str | None, question: str | None = None, replaces: str | None = None
) -> tuple[TurnRecord, ProcessLock]:
    """Begin a turn, unless the conversation has one. The lease shows other processes that it is alive."""
    with case.database.transaction():
        generation = 0
        if conversation is not None:
            recover(case)
            current = case.conversations.get(conversation)
            if current.archived:
                raise UsageError(f"Conversation {conversation} is archived. Restore it to go on.")
            if any(turn.conversation == conversation for turn in running(case)):
                raise BusyError(f"A turn is already running in conversation {conversation}.")
            if replaces and replaces not in [
                each.id for each in case.turns.where("conversation = ?", [conversation], order="number DESC", limit=1)
            ]:
                raise ConflictError("The conversation has moved on, so that is no longer its last question.")
            generation = (conversations.call_off(case, conversation) if replaces else current).generation
        turn = case.turns.add(
            "admitted",
            TurnRecord(conversation=conversation, generation=generation, replaces=replaces, started_at=now()),
        )
        if conversation is not None and question is not None:
            asked = Message(
                conversation=conversation, turn=turn.id, author=Author.ANALYST, text=question, created_at=now()
            )
            case.messages.add("said", asked)
            if not current.title:
                # Whole words only: half of a pasted secret would slip past its redaction.
                title = textwrap.shorten(question[:1000], _TITLE_LENGTH, placeholder="…", break_on_hyphens=False)
                case.conversations.change("titled", conversation, title=title)
        lock = claim(case.lock_path(turn.id), f"turn {turn.id}")
    return turn, lock


def withdrawn(case: Case, conversation: str) -> set[str]:
    """The replaced turns that a model need not be shown. It must know of one that did something beyond the case."""
    replaced = {turn.replaces for turn in case.turns.where("conversation = ? AND replaces NOT NULL", [conversation])}
    return {turn for turn in replaced if turn and not any(map(_reached_out, case.calls.where("turn = ?", [turn])))}


def running(case: Case) -> list[TurnRecord]:
    """List the turns that have not ended. In a read-only case, one that was cut off can never be marked as ended."""
    return [] if case.database.read_only else case.turns.where("stop_reason IS NULL")


def end(
    case: Case, turn: str, ending: TurnOutcome, begun: Collection[str] | None = None, **totals: int
) -> tuple[TurnRecord, list[Call]]:
    """Write the stop reason, and give each call that is still open its result. After a crash, `begun` is unknown."""
    status = CallStatus.INTERRUPTED if ending.reason is StopReason.INTERRUPTED else CallStatus.CANCELLED
    with case.database.transaction():
        closed = [
            case.calls.change("ended", call.id, status=status, error=_fate(call, ending, begun), ended_at=now())
            for call in case.calls.where("turn = ? AND status = ? AND job IS NULL", [turn, CallStatus.RUNNING])
        ]
        record = case.turns.change(
            "stopped", turn, expect=None, stop_reason=ending.reason, cause=ending.cause, ended_at=now(), **totals
        )
    return record, closed


def as_shown(case: Case, turn: TurnRecord) -> TurnRecord:
    """Give a turn that was cut off in a read-only case the ending that `recover` would have recorded."""
    if turn.stop_reason is None and case.database.read_only:
        return replace(turn, stop_reason=_CRASH.reason, cause=_CRASH.cause)
    return turn


def recover(case: Case) -> None:
    """End, as interrupted, each turn and job whose process is gone. A living one is left alone."""
    jobs.recover(case)
    if running(case):
        with case.database.transaction():
            for turn in running(case):
                if not is_held(case.lock_path(turn.id)):
                    steps = case.messages.count("turn = ? AND author = ?", [turn.id, Author.MODEL])
                    end(case, turn.id, _CRASH, steps=steps)


def is_idle(case: Case) -> bool:
    """Whether no process has a turn or a job running in the case."""
    recover(case)
    return not (running(case) or jobs.running(case))


def _reached_out(call: Call) -> bool:
    ran = call.policy is not None and call.policy.permits
    return ran and not all(each.read_only or each.kind is EffectKind.WRITE_MEMORY for each in call.effects)


def _fate(call: Call, ending: TurnOutcome, begun: Collection[str] | None) -> str:
    cleared = call.policy is not None and call.policy.permits and (begun is None or call.id in begun)
    effect = "The call may have run, so its effect is unknown." if cleared else "The call never ran."
    return f"{ending.cause} {effect}".strip()
