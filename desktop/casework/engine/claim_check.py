"""Run and store the claim check of each answer, and have the model mend an answer that fails it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.claims import AnswerBasis, Assessment, ClaimCheck
from casework.records.conversations import Message
from casework.records.errors import CaseworkError, ToolError
from casework.records.formatting import now
from casework.records.updates import AnswerChecked, Progress
from casework.store.case import Case
from casework.store.evidence_reader import StoredEvidenceReader
from casework.system import workers
from casework.system.home import resource_table
from casework.system.threads import in_thread

if TYPE_CHECKING:
    from casework.engine.answer_repair import FaultySentence

# With so few calls and bytes, starting a worker would take longer than the check.
_FEW_CALLS = 50
_FEW_BYTES = 200_000


class AnswerReview:
    """Checks the answers of one turn. It sends the model back at most once to measure, and once to repair sentences."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._asked_to_measure = self._asked_to_repair = False
        # The answer whose sentences the model's next reply replaces.
        self._repairing: tuple[str, list[FaultySentence]] | None = None
        self._is_unanswered = False

    async def take(self, message: Message, *, may_ask: bool) -> Message | None:
        """Check a reply that has no calls. Return the stored request to the model, or None if the turn can end.

        Casework is the request's author, so the values in it never count as given by the analyst.
        """
        from casework.engine import answer_repair

        if not message.text.strip():
            return None
        if self._repairing:
            whole = await in_thread(answer_repair.repaired, *self._repairing, message.text)
            self._repairing = None
            if whole != message.text:
                message, _ = await self._turn.answer(
                    Author.ASSEMBLED, whole if whole.strip() else _wording("nothing_left")
                )
        result = await _check(self._turn, message)
        self._is_unanswered = result.basis is AnswerBasis.OWN_WORDING
        if not may_ask:
            return None
        if self._is_unanswered:
            if self._asked_to_measure:
                return None
            self._asked_to_measure = True
            return (await self._turn.answer(Author.HARNESS, _wording("measure")))[0]
        if self._asked_to_repair or not (
            faults := await in_thread(answer_repair.faulty_sentences, message.text, result)
        ):
            return None
        self._asked_to_repair, self._repairing = True, (message.text, faults)
        listed = ("\n- ".join([f"R{number}: {each.text}", *each.remarks]) for number, each in enumerate(faults, 1))
        request = Template(_wording("repair")).substitute(sentences="\n\n".join(listed))
        return (await self._turn.answer(Author.HARNESS, request))[0]

    async def take_cut(self, message: Message) -> None:
        """Check a reply that was cut off. Part of a repair replaces nothing, so the answer before it stands."""
        if not (self._repairing or self._is_unanswered):
            await self.take(message, may_ask=False)

    async def close(self) -> None:
        """Say that the question was not answered, if the last answer rests only on a search for its words."""
        if self._is_unanswered:
            self._is_unanswered = False
            notice, _ = await self._turn.answer(Author.ASSEMBLED, _wording("not_answered"))
            await _store(self._turn, notice, Assessment(basis=AnswerBasis.NOT_ANSWERED))


async def check_answer(turn: Turn, message: Message) -> None:
    """Check an answer that cannot be sent back, and store the result. Raises `ToolError` if the check cannot run."""
    review = AnswerReview(turn)
    await review.take(message, may_ask=False)
    await review.close()


async def _check(turn: Turn, message: Message) -> Assessment:
    case = turn.services.case
    turn.services.emit(Progress("Checking the answer against the evidence"))
    query = "SELECT text FROM messages WHERE conversation = ? AND author = ? ORDER BY number"
    typed = await in_thread(case.database.rows, query, [message.conversation, Author.ANALYST])
    compute = in_thread if _is_small(case, message) else workers.compute
    try:
        result = await compute(_assess, case.folder, message, [each["text"] for each in typed])
    except CaseworkError as error:
        raise ToolError(f"The answer could not be checked against the evidence. {error}") from error
    await _store(turn, message, result)
    return result


async def _store(turn: Turn, message: Message, result: Assessment) -> None:
    case = turn.services.case
    check = ClaimCheck(turn=message.turn, message=message.id, result=result, checked_at=now())
    turn.services.emit(AnswerChecked(await case.write(case.checks.add, "checked", check)))


def _wording(name: str) -> str:
    return str(resource_table("prompts/review.toml")[name]).strip()


def _assess(folder: Path, message: Message, given: Sequence[str]) -> Assessment:
    from casework.claims import check

    with closing(StoredEvidenceReader(folder)) as evidence_reader:
        if message.author is Author.COMMAND:
            return check(message.text, evidence_reader, given, is_report=True)
        return check(message.text, evidence_reader, given, message.turn)


def _is_small(case: Case, message: Message) -> bool:
    sizes = [row["size"] for row in case.database.rows("SELECT size FROM calls LIMIT ?", [_FEW_CALLS])]
    return len(sizes) < _FEW_CALLS and sum(sizes) + 20 * len(message.text) < _FEW_BYTES
