"""Answer one question about the events with a fact that a small model chooses."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from string import Template

import msgspec
from msgspec import Struct

from casework.analysis.periods import AskedPeriod, asked_period
from casework.engine.leading import question as questions
from casework.engine.leading.choices import choice_of, choose
from casework.engine.leading.measure_offer import ChosenMeasure, MeasureOffer, named_fields
from casework.engine.leading.question import MOST_WORDS, QuestionWord, said, wording
from casework.engine.leading.word_fields import holds_always, is_surely_a_name
from casework.engine.turn import Turn
from casework.logs.measuring.phrases import quotation
from casework.logs.measuring.request import PERIODS
from casework.records.browsing import Comparison
from casework.records.calls import Author, Call, CallRequest, CallStatus
from casework.records.errors import UsageError
from casework.records.facts import ANY_ACTION, MEASURE_TOOL, VALUES_TOOL, CaseValues, Measure
from casework.records.formatting import series
from casework.records.interfaces import Provider
from casework.store.facts import read_fact
from casework.system.home import resource_text
from casework.system.threads import in_thread


class AskedQuestion(Struct, frozen=True):
    """A question with the names that it refers to, and the earlier question that it follows from, if any."""

    text: str
    earlier: str = ""
    names: tuple[str, ...] = ()


class MeasuredAnswer(Struct, frozen=True):
    """The text of an answer, and the call that it places, if the model chose one."""

    text: str
    call: Call | None = None


async def case_values(turn: Turn, question: AskedQuestion) -> CaseValues | None:
    """Return what the events hold of a question's words, by a recorded call. Return None if that call failed."""
    now = datetime.now(UTC)
    text = " ".join([_without_times(question.text, now), *(f"`{each}`" for each in question.names)])
    words = [each.text for each in questions.words(text)[:MOST_WORDS]]
    (call,) = await turn.call_without_message([CallRequest(VALUES_TOOL, json.dumps({"words": words}))], Author.HARNESS)
    if call.status is not CallStatus.OK:
        return None

    def read() -> CaseValues:
        with turn.services.case.output(call).open() as stream:
            return msgspec.json.decode(stream.read(), type=CaseValues)

    return await in_thread(read)


async def measured_answer(
    turn: Turn, provider: Provider, question: AskedQuestion, values: CaseValues
) -> MeasuredAnswer:
    """Let the model choose a measure for a question, run it, and return the answer."""
    if questions.shows("beyond_the_logs", question.text):
        return MeasuredAnswer(said("cannot"))
    now = datetime.now(UTC)
    span = [datetime.fromisoformat(each) if each else now for each in (values.first, values.last)]
    try:
        period = asked_period(question.text, *span)
        if question.earlier and not (period.start or period.end):
            period = msgspec.structs.replace(asked_period(question.earlier, *span), rest=period.rest)
    except UsageError as error:
        return MeasuredAnswer(said("unclear", reason=str(error)))
    words = questions.words(" ".join([period.rest, *(f"`{each}`" for each in question.names)]))
    names, ignored = await _names(turn, provider, question.text, words, values)
    offer = MeasureOffer(question.text, question.earlier, names, values)
    if ignored and offer.is_a_guess and questions.shows("yes_or_no", question.text):
        return MeasuredAnswer(said("cannot"))
    prompt = Template(wording()["follow_up" if question.earlier else "question"]).substitute(
        actions=" ".join(offer.logged_actions), earlier=question.earlier, question=question.text
    )
    choice = await choose(turn, provider, _instructions(), prompt, offer.schema())
    if not (chosen := offer.chosen(choice.fields)):
        await choice.store(turn)
        return MeasuredAnswer(said("cannot"))
    request = CallRequest(MEASURE_TOOL, json.dumps(chosen.arguments | _bounds(period), ensure_ascii=False))
    (call,) = await turn.pipeline.run_calls((await choice.store(turn, calls=[request]))[1])
    if not call.status.succeeded:
        return MeasuredAnswer(said("failed", id=call.id, status=call.status), call)
    untested = questions.untested_phrases(question.text, is_timed=bool(period.start or period.end))
    kind = next((each for each in values.actions if each.action == choice.fields["action"]), None)
    left = (each.text for each in ignored if not (kind and holds_always(each, kind)))
    untested[:0] = [each for each in left if not any(each in phrase for phrase in untested)]
    return MeasuredAnswer(_told(chosen, call, untested), call)


async def following(turn: Turn, text: str, earlier: str, call: Call | None, *, same_message: bool) -> AskedQuestion:
    """Return a question with what it takes from the one before, as "Did it ever log in?" takes an address."""
    refers_back = questions.shows("refers_back", text)
    has_names = any(each.is_name for each in questions.words(_without_times(text, datetime.now(UTC))))
    if not call or has_names or not (refers_back or same_message):
        return AskedQuestion(text)
    fact = await in_thread(read_fact, turn.services.case, call.id)
    if fact is None:
        return AskedQuestion(text)
    arguments = json.loads(call.arguments_raw)
    kept = (each for each in fact.filter.conditions if each.field not in ("action", "outcome", "format"))
    kept = (each for each in kept if each.test in (Comparison.IS, Comparison.CONTAINS) and not each.negated)
    names = [value for each in kept for value in each.values]
    if arguments["measure"] == Measure.TOP and arguments["of"] not in PERIODS and fact.value is not None:
        names.append(str(fact.value))
    return AskedQuestion(text, earlier, tuple(each for each in names if "`" not in each))


async def _names(
    turn: Turn, provider: Provider, question: str, words: Sequence[QuestionWord], values: CaseValues
) -> tuple[list[QuestionWord], list[QuestionWord]]:
    """Return the words that name something, and the other words. The model decides where code cannot."""
    every = next((each for each in values.actions if each.action == ANY_ACTION), None)
    # A word such as "regions" asks for an own field, and is not a value to look for.
    of_fields = questions.name_words(" ".join(named_fields(question, every)))
    words = [each for each in words if each.is_name or not questions.name_words(each.text) <= of_fields]
    names = {each.text for each in words[:MOST_WORDS] if is_surely_a_name(each, every)}
    if doubtful := [each.text for each in words[:MOST_WORDS] if each.text not in names]:
        prompt = Template(wording()["names"]).substitute(question=question, words=", ".join(doubtful))
        schema = choice_of(**{each: ["name", "word"] for each in doubtful})
        choice = await choose(turn, provider, _instructions(), prompt, schema)
        await choice.store(turn)
        names |= {each for each in doubtful if choice.fields.get(each) == "name"}
    return [each for each in words if each.text in names], [each for each in words if each.text not in names]


def _instructions() -> str:
    return resource_text("prompts/choose-measure.md").strip()


def _told(chosen: ChosenMeasure, call: Call, untested: Sequence[str]) -> str:
    """Return the answer that places a call's fact, with what the fact leaves open."""

    def listed(words: Sequence[str]) -> str:
        return series([quotation(each) for each in words], "or")

    parts = [f"{{{{{call.id}}}}}"]
    if not chosen.is_logged:
        parts.insert(0, said("not_logged"))
    elif chosen.searched and call.status is CallStatus.EMPTY:
        parts.insert(0, said("searched", words=listed(chosen.searched)))
    if ignored := [*chosen.unfitted, *untested]:
        parts.append(said("ignored", words=listed(ignored)))
    return "\n\n".join(parts)


def _bounds(period: AskedPeriod) -> dict[str, str]:
    named = {"after": period.start, "before": period.end}
    return {name: at.isoformat().replace("+00:00", "Z") for name, at in named.items() if at}


def _without_times(text: str, now: datetime) -> str:
    try:
        return asked_period(text, now, now).rest
    except UsageError:
        return text
