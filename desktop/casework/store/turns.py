"""Record the start and the end of a turn, and recover turns after a crash."""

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
    """Begin a turn.

    Return it, and the lock that shows other processes that it is running. Raises `UsageError` if the conversation is
    archived, `BusyError` if it has a running turn, and `ConflictError` if `replaces` is not its last turn.
    """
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
            generation = (conversations.cancel_running(case, conversation) if replaces else current).generation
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
                # Cut only between words, because a redaction would not find half of a pasted secret.
                title = textwrap.shorten(question[:1000], _TITLE_LENGTH, placeholder="…", break_on_hyphens=False)
                case.conversations.change("titled", conversation, title=title)
        lock = claim(case.lock_path(turn.id), f"turn {turn.id}")
    return turn, lock


def withdrawn(case: Case, conversation: str) -> set[str]:
    """Return the ids of the replaced turns that the model does not need to see.

    A turn that had an effect outside the case is not among them, because the model must know about that effect.
    """
    replaced = {turn.replaces for turn in case.turns.where("conversation = ? AND replaces NOT NULL", [conversation])}
    return {
        turn for turn in replaced if turn and not any(map(_had_outside_effect, case.calls.where("turn = ?", [turn])))
    }


def running(case: Case) -> list[TurnRecord]:
    """Return the turns that have not ended. A read-only case has none, since it cannot mark a crashed turn as ended."""
    return [] if case.database.read_only else case.turns.where("stop_reason IS NULL")


def end(
    case: Case, turn: str, outcome: TurnOutcome, begun: Collection[str] | None = None, **totals: int
) -> tuple[TurnRecord, list[Call]]:
    """Record the stop reason and end each call that is still open.

    Return the turn and those calls. `begun` holds the ids of the calls that started to run. It is None after a crash,
    when that is not known.
    """
    status = CallStatus.INTERRUPTED if outcome.reason is StopReason.INTERRUPTED else CallStatus.CANCELLED
    with case.database.transaction():
        closed = [
            case.calls.change("ended", call.id, status=status, error=_error_of(call, outcome, begun), ended_at=now())
            for call in case.calls.where("turn = ? AND status = ? AND job IS NULL", [turn, CallStatus.RUNNING])
        ]
        record = case.turns.change(
            "stopped", turn, expect=None, stop_reason=outcome.reason, cause=outcome.cause, ended_at=now(), **totals
        )
    return record, closed


def as_shown(case: Case, turn: TurnRecord) -> TurnRecord:
    """Return the turn. If it crashed in a read-only case, give it the outcome that `recover` would have recorded."""
    if turn.stop_reason is None and case.database.read_only:
        return replace(turn, stop_reason=_CRASH.reason, cause=_CRASH.cause)
    return turn


def recover(case: Case) -> None:
    """Mark each turn and job whose process no longer exists as interrupted. Running ones are not changed."""
    jobs.recover(case)
    if running(case):
        with case.database.transaction():
            for turn in running(case):
                if not is_held(case.lock_path(turn.id)):
                    steps = case.messages.count("turn = ? AND author = ?", [turn.id, Author.MODEL])
                    end(case, turn.id, _CRASH, steps=steps)


def is_idle(case: Case) -> bool:
    """Return whether no process has a turn or a job running in the case. Crashed ones are recovered first."""
    recover(case)
    return not (running(case) or jobs.running(case))


def _had_outside_effect(call: Call) -> bool:
    ran = call.policy is not None and call.policy.permits
    return ran and not all(each.read_only or each.kind is EffectKind.WRITE_MEMORY for each in call.effects)


def _error_of(call: Call, outcome: TurnOutcome, begun: Collection[str] | None) -> str:
    may_have_run = call.policy is not None and call.policy.permits and (begun is None or call.id in begun)
    effect = "The call may have run, so its effect is unknown." if may_have_run else "The call never ran."
    return f"{outcome.cause} {effect}".strip()
