"""Prepare a turn for its first request: consent, the model, the time budget, the instructions and the history."""

import json
import platform
from collections.abc import Sequence
from string import Template

from msgspec.structs import replace

from casework.engine import memory_prompt, tool_selection
from casework.engine.context_window import ContextWindow
from casework.engine.credential_mask import CredentialMask
from casework.engine.limits import has_room, max_steps, preview_tokens, recovery_reads, time_budget
from casework.engine.preview import escape_chat_markup
from casework.engine.turn import Turn
from casework.records.approvals import Confirmation
from casework.records.calls import Author
from casework.records.cases import Source, Tlp
from casework.records.errors import DeclinedError
from casework.records.formatting import duration, now, shortened
from casework.records.interfaces import Provider
from casework.records.memory import MemoryPrompt
from casework.records.models import UNKNOWN_DESTINATION, ModelFacts
from casework.records.updates import TurnChanged
from casework.store import sources
from casework.store.case import Case
from casework.store.grants import add_grants
from casework.store.sources import current, without_version
from casework.system.home import resource_table, resource_text
from casework.system.threads import in_thread

_SOURCES_NAMED = 30


async def prepare_model(turn: Turn, provider: Provider) -> ModelFacts:
    """Get consent, prepare the model, and start the turn's limits. Return the facts about the model.

    Raises `DeclinedError` if the case may not be sent to the model, and `ProviderError` if the model cannot be used.
    """
    case, limits = turn.services.case, turn.services.limits
    with turn.state.timer.paused():
        await provider.check_destination()
        require_may_send(turn, provider)
        await _obtain_consent(turn, provider.destination)
        require_may_send(turn, provider)
        model = await provider.prepare(turn.services.emit, turn.services.prompter)
    turn.start_time_budget(time_budget(model, limits))
    turn.state.preview_tokens = preview_tokens(model, limits)
    turn.state.recovery_reads = recovery_reads(model, limits)
    turn.state.instruction_tokens = min(turn.state.instruction_tokens, model.window // 4)
    fields = {"model": model.name, "destination": model.destination}
    turn.state.turn = await case.write(lambda: case.turns.change("began", turn.state.turn.id, expect=None, **fields))
    turn.services.emit(TurnChanged(turn.state.turn))
    return model


async def open_context(turn: Turn, model: ModelFacts) -> ContextWindow:
    """Return the context window for the turn's first request to a prepared model."""
    case, limits, here = turn.services.case, turn.services.limits, [turn.conversation]
    # A command, a stop or a crash leaves calls that have ended but were never shown. Each needs its result now.
    sent = "message IN (SELECT 'M' || number FROM messages WHERE conversation = ?1 AND assignment = '')"
    if unshown := case.calls.where(f"conversation = ?1 AND preview IS NULL AND {sent}", here):
        await turn.pipeline.show(unshown, preview_tokens(model, limits, len(unshown)))
    text, news = await in_thread(
        compose_instructions, case, turn.conversation, model, max_steps(model, limits), time_budget(model, limits)
    )
    await _save_memory_prompt(turn, model, news)
    await turn.activate(await in_thread(_guess_tools, turn, model))
    return await _loaded(turn, model, text)


async def open_assignment(turn: Turn, model: ModelFacts, steps: int, seconds: float) -> ContextWindow:
    """Return the context window for the turn's assignment. It has the analyst's notes, and nothing of case memory."""
    services = turn.services

    def compose() -> str:
        analyst, mask = services.policy.settings().analyst, CredentialMask(services.credentials())
        notes = memory_prompt.analyst_text(analyst, memory_prompt.budget(model), mask)
        parts = compose_instructions(services.case, turn.conversation, model, steps, seconds)
        return "\n".join(filter(None, [*parts, notes]))

    await turn.activate(await in_thread(_guess_tools, turn, model))
    return await _loaded(turn, model, await in_thread(compose))


async def _loaded(turn: Turn, model: ModelFacts, instructions: str) -> ContextWindow:
    same = "conversation = ? AND model = ? AND token_scale > 0"
    measured = turn.services.case.turns.last(same, [turn.conversation, model.name])
    context = ContextWindow(turn.state, model, instructions, measured.token_scale / 100 if measured else 1)
    await context.load()
    context.refresh_tools()
    return context


def require_may_send(turn: Turn, provider: Provider) -> None:
    """Raise `DeclinedError` if the case is TLP:RED and the model is not on this computer.

    Call it before each request, since the level can change during a turn.
    """
    if provider.destination and turn.services.case.info.tlp is Tlp.RED:
        recipient = _recipient(provider.destination)
        raise DeclinedError(
            f"The case is TLP:RED, so it may not be sent to {recipient}. Choose a model on this computer."
        )


def _recipient(destination: str) -> str:
    return "a server that did not say where its model runs" if destination == UNKNOWN_DESTINATION else destination


def _guess_tools(turn: Turn, model: ModelFacts) -> list[str]:
    names = [each.name for each in sources.current(turn.services.case)]
    return tool_selection.guess(_question(turn), names, turn.services.catalog.specs(turn.state.conversation()), model)


def _question(turn: Turn) -> str:
    asked = turn.services.case.messages.where("turn = ? AND author = ?", [turn.state.turn.id, Author.ANALYST])
    return " ".join(each.text for each in asked)


async def _save_memory_prompt(turn: Turn, model: ModelFacts, news: str) -> None:
    """Store the turn's memory prompt, so that it is in the ledger before the model sees it."""
    services = turn.services

    def compose() -> str:
        analyst = services.policy.settings().analyst
        return memory_prompt.compose(
            services.case,
            turn.conversation,
            analyst,
            memory_prompt.budget(model),
            CredentialMask(services.credentials()),
        )

    if text := "\n".join(filter(None, [news, await in_thread(compose)])):
        await services.case.write(
            services.case.memory.briefs.add, "briefed", MemoryPrompt(turn=turn.state.turn.id, text=text)
        )


async def _obtain_consent(turn: Turn, destination: str) -> None:
    case, prompter = turn.services.case, turn.services.prompter
    info, key = case.info, f"model:{destination}"
    if not destination or case.grants.count("case_uid = ? AND destination = ?", [info.uid, key]):
        return
    recipient = _recipient(destination)
    going = "may leave this computer through" if destination == UNKNOWN_DESTINATION else "will leave this computer for"
    question = Confirmation(
        "Send this case to a hosted model?",
        f"Your questions and previews of the evidence in “{info.title}” {going} {recipient}. "
        "You are asked once for each case and host.",
        "Send",
    )
    if not await prompter.confirm(question):
        raise DeclinedError(f"Nothing was sent: this case has no consent to go to {recipient}.")
    await case.write(add_grants, case, [key], prompter.name)


def compose_instructions(
    case: Case, conversation: str | None, model: ModelFacts, steps: int, seconds: float
) -> tuple[str, str]:
    """Return the instructions, and a note of any new date and new sources.

    Blocking: call it from a thread. The instructions give the date and sources of the conversation's first turn, so
    that the provider's prompt cache stays valid.
    """
    (first,) = case.turns.where("conversation = ? AND model != ''", [conversation], limit=1)
    since, today = first.started_at, now()[:10]
    attached = _sources_by_arrival(case)
    before, after = ([each for each in attached if (each.attached_at <= since) is early] for early in (True, False))
    system, wording = platform.system(), resource_table("prompts/brief.toml")
    bundled = resource_text("prompts/instructions.md").strip()
    if attached and has_room(model):
        bundled = f"{bundled}\n\n{resource_text('prompts/method.md').strip()}\n"
    text = Template(model.instructions.strip() or bundled).safe_substitute(
        system={"Darwin": "macOS"}.get(system, system),
        date=min(since[:10], today),
        steps=steps,
        minutes=duration(round(seconds * 1000)).removesuffix(" 0 s"),
        sources=_named(before) if before else "none yet",
    )
    news = [Template(wording["date"]).substitute(text=today)] if since[:10] < today else []
    news += [Template(wording["sources"]).substitute(text=_named(after))] if after else []
    return text, "\n".join(news)


def _sources_by_arrival(case: Case) -> list[Source]:
    """Return each source with the time at which its name appeared. `auth.log@1` appears with the next version."""
    every = case.sources.where(order="name")
    arrived = {(each.name, each.version): each.attached_at for each in every}
    names = {each.name for each in every}
    rotated = (each for each in current(case) if each.name not in names)
    earlier = [replace(each, attached_at=arrived[without_version(each), each.version + 1]) for each in rotated]
    return [*(each for each in every if each.version == 1), *earlier]


def _named(sources: Sequence[Source]) -> str:
    # As JSON strings, so that a file's name cannot end the list and go on as instructions.
    names = escape_chat_markup(
        json.dumps([shortened(s.name, 200) for s in sources[:_SOURCES_NAMED]], ensure_ascii=False)
    )
    if len(sources) > _SOURCES_NAMED:
        folders = sorted({shortened(s.name.partition("/")[0], 200) for s in sources if "/" in s.name})
        names += f" and {len(sources) - _SOURCES_NAMED} more"
        names += f", in the folders {escape_chat_markup(json.dumps(folders[:_SOURCES_NAMED]))}" if folders else ""
    return names
