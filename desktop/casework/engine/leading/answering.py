"""Run the turn of a small model: each part of the question gets one fact, one tool's result, or a refusal."""

from casework.engine.claim_check import check_answer
from casework.engine.leading import question as questions
from casework.engine.leading.measuring import AskedQuestion, case_values, following, measured_answer
from casework.engine.leading.other_tools import fitting_tools, tool_answer
from casework.engine.leading.question import said
from casework.engine.turn import Turn
from casework.records.calls import Author, Call
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.facts import MEASURE_TOOL, VALUES_TOOL
from casework.records.interfaces import Provider
from casework.store import sources
from casework.system.threads import in_thread

_MOST_PARTS = 3
_LONGEST_QUESTION = 1500


async def answer(turn: Turn, provider: Provider) -> TurnOutcome:
    """Answer the analyst's message of this turn. The model must have been prepared."""
    case = turn.services.case
    asked = case.messages.last("turn = ? AND author = ?", [turn.state.turn.id, Author.ANALYST])
    text = asked.text.strip() if asked else ""
    parts = questions.parts(text)
    if text.startswith("/") or len(text) > _LONGEST_QUESTION or not 0 < len(parts) <= _MOST_PARTS:
        answers = [said("too_much")]
    else:
        answers, (earlier, call) = [], _earlier(turn)
        for number, part in enumerate(parts):
            question = await following(turn, part, earlier, call, same_message=number > 0)
            told, latest = await _answer_part(turn, provider, question)
            is_repeat = number and call and latest and latest.arguments_raw == call.arguments_raw
            answers += [] if is_repeat else [told]
            earlier, call = part, latest
    message, _ = await turn.answer(Author.MODEL, "\n\n".join(dict.fromkeys(answers)))
    await check_answer(turn, message)
    return TurnOutcome(StopReason.COMPLETED)


async def _answer_part(turn: Turn, provider: Provider, question: AskedQuestion) -> tuple[str, Call | None]:
    """Return the answer to one question, and the call that measured it, if one did."""
    enabled = turn.services.catalog.specs(turn.state.conversation())
    attached = [each.name for each in await in_thread(sources.current, turn.services.case)]
    may_measure = attached and {MEASURE_TOOL, VALUES_TOOL} <= {each.name for each in enabled}
    values = await case_values(turn, question) if may_measure else None
    documents = values.documents if values else attached
    has_events = len(documents) < len(attached)
    fitting = await in_thread(fitting_tools, question.text, enabled, documents, has_events)
    if fitting and (told := await tool_answer(turn, provider, question.text, fitting, has_events)):
        return told, None
    if not (values and has_events):
        return said("cannot"), None
    measured = await measured_answer(turn, provider, question, values)
    return measured.text, measured.call


def _earlier(turn: Turn) -> tuple[str, Call | None]:
    """Return the question before this turn's, and the last measure that was made for it."""
    case, here = turn.services.case, [turn.conversation, turn.state.turn.id]
    asked = case.messages.last("conversation = ? AND turn != ? AND author = ?", [*here, Author.ANALYST])
    if asked is None or len(asked.text) > _LONGEST_QUESTION:
        return "", None
    return asked.text, case.calls.last("turn = ? AND tool = ?", [asked.turn, MEASURE_TOOL])
