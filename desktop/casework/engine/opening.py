"""Before a turn's first request: consent, a ready model, the time budget, and the history so far."""

from casework.engine import brief, instructions, offering
from casework.engine.coaching import Coach
from casework.engine.context import Context, preview_tokens
from casework.engine.masking import Mask
from casework.engine.preview import without_marks
from casework.engine.turn import Turn
from casework.records.approvals import Question
from casework.records.calls import Author
from casework.records.cases import Grant, Tlp
from casework.records.errors import DeclinedError
from casework.records.events import TurnChanged
from casework.records.memory import Brief
from casework.records.models import UNKNOWN_DESTINATION, ModelFacts
from casework.records.ports import Provider
from casework.records.settings import Limits
from casework.records.wording import now
from casework.store import sources
from casework.system.threads import in_thread

TIME_BUDGET = 10 * 60
SLOW_TIME_BUDGET = 30 * 60


async def open_context(turn: Turn, provider: Provider) -> Context:
    case, limits = turn.setup.case, turn.setup.limits
    with turn.scope.clock.paused():
        await provider.check_destination()
        require_may_send(turn, provider)
        await _obtain_consent(turn, provider.destination)
        require_may_send(turn, provider)
        model = await provider.prepare(turn.setup.emit, turn.setup.asker)
    seconds = time_budget(model, limits)
    turn.allow(seconds)
    turn.scope.preview_tokens = preview_tokens(model, limits.preview_tokens)
    turn.scope.instruction_tokens = min(turn.scope.instruction_tokens, model.window // 4)
    told = {"model": model.name, "destination": model.destination}
    turn.scope.turn = await case.write(lambda: case.turns.change("began", turn.scope.turn.id, expect=None, **told))
    turn.setup.emit(TurnChanged(turn.scope.turn))
    here = [turn.conversation]
    if model.small:
        turn.scope.coach = await in_thread(_coach, turn, turn.scope.preview_tokens)
    # A command, a stop or a crash leaves calls that have ended but were never shown. Each needs its result now.
    if unshown := case.calls.where("conversation = ? AND preview IS NULL AND message IS NOT NULL", here):
        await turn.pipeline.show(unshown, preview_tokens(model, limits.preview_tokens, len(unshown)))
    text, news = await in_thread(instructions.compose, case, turn.conversation, model, limits.max_steps, seconds)
    await _brief(turn, model, news)
    if not model.small:
        await turn.activate(await in_thread(_guess_tools, turn, model))
    measured = case.turns.last("conversation = ? AND model = ? AND token_scale > 0", [*here, model.name])
    context = Context(turn.scope, model, text, measured.token_scale / 100 if measured else 1)
    await context.load()
    context.take_stock()
    return context


def time_budget(model: ModelFacts, limits: Limits) -> float:
    return limits.time_budget or (SLOW_TIME_BUDGET if model.slow else TIME_BUDGET)


def require_may_send(turn: Turn, provider: Provider) -> None:
    """Call before each request, since a case can turn RED in mid-turn. Raises `DeclinedError`."""
    if provider.destination and turn.setup.case.info.tlp is Tlp.RED:
        place = _recipient(provider.destination)
        raise DeclinedError(f"The case is TLP:RED, so it may not be sent to {place}. Choose a model on this computer.")


def _recipient(destination: str) -> str:
    return "a server that did not say where its model runs" if destination == UNKNOWN_DESTINATION else destination


def _guess_tools(turn: Turn, model: ModelFacts) -> list[str]:
    names = [each.name for each in sources.latest(turn.setup.case)]
    return offering.guess(_question(turn), names, turn.setup.catalog.specs(turn.scope.conversation()), model)


def _coach(turn: Turn, preview_tokens: int) -> Coach:
    case = turn.setup.case
    earlier = case.messages.first("conversation = ? AND turn != ?", [turn.conversation, turn.scope.turn.id])
    coach = Coach(_question(turn), sources.latest(case), preview_tokens, has_history=earlier is not None)
    coach.pick(turn.setup.catalog.specs(turn.scope.conversation()))
    return coach


def _question(turn: Turn) -> str:
    asked = turn.setup.case.messages.where("turn = ? AND author = ?", [turn.scope.turn.id, Author.ANALYST])
    return " ".join(each.text for each in asked)


async def _brief(turn: Turn, model: ModelFacts, news: str) -> None:
    """On record before the model sees it."""
    setup = turn.setup

    def compose() -> str:
        analyst = setup.policy.settings().analyst
        text = brief.compose(setup.case, turn.conversation, analyst, brief.budget(model), Mask(setup.credentials()))
        return without_marks(text) if model.small else text

    if text := "\n".join(filter(None, [news, await in_thread(compose)])):
        await setup.case.write(setup.case.memory.briefs.add, "briefed", Brief(turn=turn.scope.turn.id, text=text))


async def _obtain_consent(turn: Turn, destination: str) -> None:
    case, asker = turn.setup.case, turn.setup.asker
    info, key = case.info, f"model:{destination}"
    if not destination or case.grants.count("case_uid = ? AND destination = ?", [info.uid, key]):
        return
    place = _recipient(destination)
    going = "may leave this computer through" if destination == UNKNOWN_DESTINATION else "will leave this computer for"
    question = Question(
        "Send this case to a hosted model?",
        f"Your questions and previews of the evidence in “{info.title}” {going} {place}. "
        "You are asked once for each case and host.",
        "Send",
    )
    if not await asker.confirm(question):
        raise DeclinedError(f"Nothing was sent: this case has no consent to go to {place}.")
    await case.write(
        case.grants.add, "granted", Grant(case_uid=info.uid, destination=key, approver=asker.name, granted_at=now())
    )
