"""Run and store the claim check of each answer, and ask the model to repair an answer that fails it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from string import Template

from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.claims import Assessment, Claim, ClaimCheck, remark
from casework.records.conversations import Message
from casework.records.errors import CaseworkError, ToolError
from casework.records.formatting import now
from casework.records.updates import AnswerChecked, Progress
from casework.store.case import Case
from casework.store.evidence_reader import StoredEvidenceReader
from casework.system import workers
from casework.system.home import resource_text
from casework.system.threads import in_thread

# With so few calls and bytes, starting a worker would take longer than the check.
_FEW_CALLS = 50
_FEW_BYTES = 200_000
_NAMED_IN_A_REPAIR = 12


async def check_answer(turn: Turn, message: Message) -> list[Claim]:
    """Check an answer against the evidence, store the result, and return the unsupported claims.

    Raises `ToolError` if the check cannot run.
    """
    if not message.text.strip():
        return []
    case = turn.services.case
    turn.services.emit(Progress("Checking the answer against the evidence"))
    query = "SELECT text FROM messages WHERE conversation = ? AND author = ? ORDER BY number"
    typed = await in_thread(case.database.rows, query, [message.conversation, Author.ANALYST])
    compute = in_thread if _is_small(case, message) else workers.compute
    try:
        result = await compute(_assess, case.folder, message.text, [each["text"] for each in typed])
    except CaseworkError as error:
        raise ToolError(f"The answer could not be checked against the evidence. {error}") from error
    check = ClaimCheck(turn=message.turn, message=message.id, result=result, checked_at=now())
    turn.services.emit(AnswerChecked(await case.write(case.checks.add, "checked", check)))
    return result.unsupported


async def request_repair(turn: Turn, unsupported: Sequence[Claim]) -> Message:
    """Store and return a message that asks the model to correct the unsupported claims.

    Casework is its author, so the values in it never count as given by the analyst.
    """
    faults = dict.fromkeys(f"- {remark(claim)}" for claim in unsupported)
    listed = "\n".join(list(faults)[:_NAMED_IN_A_REPAIR])
    text = Template(resource_text("prompts/repair.md").strip()).substitute(values=listed)
    return (await turn.answer(Author.HARNESS, text))[0]


def _assess(folder: Path, text: str, given: Sequence[str]) -> Assessment:
    from casework.claims import check

    with closing(StoredEvidenceReader(folder)) as evidence_reader:
        return check(text, evidence_reader, given)


def _is_small(case: Case, message: Message) -> bool:
    sizes = [row["size"] for row in case.database.rows("SELECT size FROM calls LIMIT ?", [_FEW_CALLS])]
    return len(sizes) < _FEW_CALLS and sum(sizes) + 20 * len(message.text) < _FEW_BYTES
