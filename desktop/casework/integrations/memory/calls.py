"""What the memory and to-do tools share: writing for a running call, and showing the item afterwards."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from casework.integrations.definition import Context
from casework.integrations.memory.scribe import OWN_NOTES, Scribe
from casework.records.calls import Author, Call, Effect, EffectKind, Outcome, Status
from casework.records.errors import CaseworkError
from casework.records.memory import NOUNS, Conflict, Entry, Finding, Item, Writer
from casework.records.ports import Arguments
from casework.records.wording import counted
from casework.store.case import Case
from casework.store.ledger import compact_json
from casework.store.memory import revisions
from casework.system.threads import in_thread

_UNSHOWN = ("writer", "created_at", "conversation", "assessment")


class _OutOfDateError(CaseworkError):
    pass


def writes(arguments: Arguments, _: Case) -> list[Effect]:
    return [Effect(EffectKind.WRITE_MEMORY, arguments.get("id", ""))]


def line(item: Item) -> bytes:
    """One item as a line of JSON, with no empty field. It begins with the id and the generation."""
    fields: dict[str, Any] = msgspec.to_builtins(item)
    if isinstance(item, Finding) and item.assessment:
        fields["not_found"] = [f"{claim.value} {claim.note}" for claim in item.assessment.claims if claim.verdict.warns]
    shown = {name: value for name, value in fields.items() if (value or name == "generation") and name not in _UNSHOWN}
    return f"{compact_json(shown)}\n".encode()


async def add(context: Context, kind: type[Item], entry: Entry) -> Outcome:
    async def write(scribe: Scribe) -> Outcome:
        item = await scribe.add(kind, entry)
        is_new = item.generation == 0 and item.writer == scribe.writer
        return _saved(context, item, f"Recorded {NOUNS[kind]} {item.id}." if is_new else f"That is {item.id} already.")

    return await _unless_out_of_date(context, write)


async def edit(context: Context, current: Item, entry: Entry) -> Outcome:
    async def write(scribe: Scribe) -> Outcome:
        seen = await in_thread(_generation_seen, context.case, context.call, current)
        result = await scribe.edit(current, seen, entry)
        if isinstance(result, Conflict):
            context.write(line(context.case.memory.get(current.id)))
            cause = f"{current.id} was changed meanwhile, and is now as shown. Your change is kept as {result.id}."
            return Outcome("Nothing was changed.", Status.ERROR, error=cause)
        if result.id != current.id:
            return _saved(context, result, f"{current.id} stays as it is. Proposed {result.id} to replace it.")
        changed = result.generation != current.generation
        return _saved(context, result, f"Updated {result.id}." if changed else f"{result.id} was like that already.")

    return await _unless_out_of_date(context, write)


async def _unless_out_of_date(context: Context, write: Callable[[Scribe], Awaitable[Outcome]]) -> Outcome:
    case, call = context.case, context.call

    def state() -> object:
        conversation = case.conversations.get(call.conversation) if call.conversation else None
        return conversation and (conversation.generation, conversation.switch(call.integration or ""))

    def guard() -> None:
        if state() != at_first or context.call.status is not Status.RUNNING:
            raise _OutOfDateError("The conversation was stopped, archived or switched, so nothing was written.")

    at_first = call.conversation and (
        call.generation,
        case.conversations.get(call.conversation).switch(call.integration or ""),
    )
    own = await in_thread(context.settings)
    try:
        return await write(
            Scribe(case, Writer(call.asked_by, call.conversation, call.id), own.analyst.time_zone, guard)
        )
    except _OutOfDateError as error:
        return Outcome("", Status.STALE, error=str(error))


def _saved(context: Context, item: Item, summary: str) -> Outcome:
    context.write(line(item))
    if isinstance(item, Finding):
        summary += f" Its state is {item.state}, and only the analyst changes that."
        if doubted := sum(claim.verdict.warns for claim in item.assessment.claims) if item.assessment else 0:
            summary += (
                f" The cited evidence does not support {counted(doubted, 'value')}: see not_found, and correct it."
            )
    return Outcome(summary)


def _generation_seen(case: Case, call: Call, item: Item) -> int:
    """A small model cannot be trusted to quote a generation, so it is taken from what the model was shown."""
    earlier = case.calls.where("turn = ? AND integration IN (?, ?)", [call.turn, *OWN_NOTES])
    if call.asked_by is not Author.MODEL or item.writer.call in {each.id for each in earlier}:
        return item.generation
    shown = re.compile(rf'^\d+\| \{{"id":"{item.id}","generation":(\d+)', re.MULTILINE)
    generations = [int(found) for each in earlier for found in shown.findall(each.preview or "")]
    return max([revisions.generation_before(case.memory, item, call.turn), *generations])
