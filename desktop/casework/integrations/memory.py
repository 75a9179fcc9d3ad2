"""The tools that read and write case memory and the to-do list."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec
from msgspec.structs import fields, replace

from casework.analysis.indicators import refang
from casework.integrations.definition import ToolContext, tool
from casework.memory.entries import ids_in
from casework.memory.values import quoted
from casework.memory.writer import OWN_NOTES, MemoryWriter
from casework.records.calls import Author, Call, CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.cases import Tlp
from casework.records.conversations import Conversation
from casework.records.errors import CaseworkError, ToolError
from casework.records.formatting import counted
from casework.records.interfaces import Arguments, Integration
from casework.records.memory import (
    NOUNS,
    ChangeAuthor,
    EditConflict,
    Entity,
    EntityKind,
    Finding,
    MemoryEntry,
    MemoryItem,
    Relation,
    Todo,
)
from casework.store.case import Case
from casework.store.case_list import CaseList
from casework.store.facts import FactReader
from casework.store.ledger import compact_json
from casework.store.memory import queries, revisions
from casework.store.memory import search as memory_search
from casework.system.home import Home
from casework.system.threads import in_thread

_UNSHOWN = ("writer", "created_at", "conversation", "assessment", "key")
_KINDS = {noun: kind for kind, noun in NOUNS.items()} | dict.fromkeys(EntityKind, Entity)
_FIELDS = [field.name for field in fields(MemoryEntry)]
# An item's names for the fields of an entry. The model reads items, and so uses these names too.
_ALIASES = dict.fromkeys(("value", "label", "observation", "title"), "text") | {"time_text": "time"}
MOST_OF_A_KIND = 200
MOST_IN_OTHER_CASES = 50
_LEVELS = list(Tlp)


class _OutOfDateError(CaseworkError):
    """The conversation changed after the call began, so the call must not write."""


def writes(arguments: Arguments, _: Case) -> list[Effect]:
    return [Effect(EffectKind.WRITE_MEMORY, arguments.get("id", ""))]


def line(case: Case, item: MemoryItem) -> bytes:
    """Return an item as a line of JSON without empty fields. It begins with the id and the generation."""
    fields: dict[str, Any] = msgspec.to_builtins(item)
    if isinstance(item, Finding):
        fields["facts"] = [each.plain for each in FactReader(case.database).of_finding(item)]
    if isinstance(item, Finding) and item.assessment:
        # It comes early, since a preview may cut the line.
        fields = {"id": item.id, "generation": item.generation, "not_found": item.assessment.doubts} | fields
    shown = {name: value for name, value in fields.items() if (value or name == "generation") and name not in _UNSHOWN}
    return f"{compact_json(shown)}\n".encode()


async def add(context: ToolContext, kind: type[MemoryItem], entry: MemoryEntry) -> ToolOutcome:
    async def write(memory_writer: MemoryWriter) -> ToolOutcome:
        item = await memory_writer.add(kind, entry)
        is_new = item.generation == 0 and item.writer == memory_writer.writer
        return _saved(context, item, f"Recorded {NOUNS[kind]} {item.id}." if is_new else f"That is {item.id} already.")

    return await _unless_out_of_date(context, write)


async def edit(context: ToolContext, current: MemoryItem, entry: MemoryEntry) -> ToolOutcome:
    async def write(memory_writer: MemoryWriter) -> ToolOutcome:
        seen = await in_thread(_generation_seen, context.case, context.call, current)
        result = await memory_writer.edit(current, seen, entry)
        if isinstance(result, EditConflict):
            context.write(line(context.case, context.case.memory.get(current.id)))
            cause = f"{current.id} was changed meanwhile, and is now as shown. Your change is kept as {result.id}."
            return ToolOutcome("Nothing was changed.", CallStatus.ERROR, error=cause)
        if result.id != current.id:
            return _saved(context, result, f"{current.id} stays as it is. Proposed {result.id} to replace it.")
        changed = result.generation != current.generation
        return _saved(context, result, f"Updated {result.id}." if changed else f"{result.id} was like that already.")

    return await _unless_out_of_date(context, write)


async def _unless_out_of_date(
    context: ToolContext, write: Callable[[MemoryWriter], Awaitable[ToolOutcome]]
) -> ToolOutcome:
    case, call = context.case, context.call

    def state() -> object:
        conversation = case.conversations.get(call.conversation) if call.conversation else None
        return conversation and (conversation.generation, conversation.switch(call.integration or ""))

    def guard() -> None:
        if state() != at_first or context.call.status is not CallStatus.RUNNING:
            raise _OutOfDateError("The conversation was stopped, archived or switched, so nothing was written.")

    at_first = call.conversation and (
        call.generation,
        case.conversations.get(call.conversation).switch(call.integration or ""),
    )
    own = await in_thread(context.settings)
    try:
        return await write(
            MemoryWriter(case, ChangeAuthor(call.asked_by, call.conversation, call.id), own.analyst.time_zone, guard)
        )
    except _OutOfDateError as error:
        return ToolOutcome("", CallStatus.STALE, error=str(error))


def _saved(context: ToolContext, item: MemoryItem, summary: str) -> ToolOutcome:
    context.write(line(context.case, item))
    if isinstance(item, Finding):
        summary += f" Its state is {item.state}, and only the analyst changes that."
        if doubted := len(item.assessment.doubts) if item.assessment else 0:
            summary += (
                f" The cited evidence does not support {counted(doubted, 'value')}: see not_found, and correct it."
            )
    return ToolOutcome(summary)


def _generation_seen(case: Case, call: Call, item: MemoryItem) -> int:
    """Return the generation of an item that the caller last saw.

    A small model cannot be trusted to quote a generation, so it is taken from what the model was shown.
    """
    earlier = case.calls.where("turn = ? AND integration IN (?, ?)", [call.turn, *OWN_NOTES])
    if call.asked_by is not Author.MODEL or item.writer.call in {each.id for each in earlier}:
        return item.generation
    shown = re.compile(rf'^\d+\| \{{"id":"{item.id}","generation":(\d+)', re.MULTILINE)
    generations = [int(found) for each in earlier for found in shown.findall(each.preview or "")]
    return max([revisions.generation_before(case.memory, item, call.turn), *generations])


@tool("memory__record", "Record in memory", writes, keywords="remember timeline indicator conclusion")
async def record(
    context: ToolContext, kind: str, text: str, links: str = "", interpretation: str = "", time: str = ""
) -> ToolOutcome:
    """Note a finding, entity, relation, question or event. links: ids, as E2:8."""
    if (kind := kind.strip().lower()) not in _KINDS:
        raise ToolError(f"{quoted(kind)} is not a kind of item. Choose from: {', '.join(_KINDS)}.")
    entry = MemoryEntry(text=text, links=links, interpretation=interpretation, time=time)
    if kind in list(EntityKind):
        entry = replace(entry, kind=kind)
    if _KINDS[kind] is Relation:
        ids = ids_in(links)
        if len(ends := [each for each in ids if context.case.memory.of(Entity).find(each)]) != 2:
            raise ToolError('A relation needs two entities in links, as "X1 X2", and text to go between them.')
        entry = replace(entry, subject=ends[0], target=ends[1], links=" ".join(i for i in ids if i not in ends))
    return await add(context, _KINDS[kind], entry)


@tool("memory__update", "Update memory", writes, keywords="finding entity malicious benign")
async def update(context: ToolContext, id: str, field: str, value: str) -> ToolOutcome:  # noqa: A002 (the published name)
    """Set an item's text, verdict, tags, confidence, technique, answer or due."""
    current = context.case.memory.get(id.strip().upper())
    name = _ALIASES.get(field := field.strip().lower(), field)
    # An entry's `links` holds both of these, and setting one must not clear the other.
    if name in ("evidence", "links"):
        name, value = "links", " ".join([value, *(current.links if name == "evidence" else current.evidence)])
    if name not in _FIELDS:
        raise ToolError(f"{quoted(field)} is not a field. Choose from: {', '.join(_FIELDS)}.")
    if name == "removed" and value.lower() not in ("true", "false"):
        raise ToolError("removed is true or false.")
    change: dict[str, Any] = {name: value.lower() == "true" if name == "removed" else value}
    return await edit(context, current, MemoryEntry(**change))


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    if not arguments.get("other_cases"):
        return [Effect(EffectKind.READ_CASE, arguments["query"])]
    note = f"Matches from cases up to TLP:{case.info.tlp} are saved in this case and shown to the model."
    return [Effect(EffectKind.READ_OTHER_CASES, arguments["query"], note)]


@tool("memory__search", "Search memory", _effects, keywords="recall know findings concluded cases")
def search(context: ToolContext, query: str, other_cases: bool = False) -> ToolOutcome:
    """Search notes, not files. An id, as F1 or C2, reads that item or conversation."""
    if other_cases:
        return _search_other_cases(context, query)
    memory, wanted = context.case.memory, query.strip().upper()
    if conversation := context.case.conversations.find(wanted):
        return _conversation(context, conversation)
    if item := memory.find(wanted):
        context.write(line(context.case, item))
        return ToolOutcome(f"Item {item.id}.")
    pages = [queries.page(memory, kind, MOST_OF_A_KIND + 1, 0, [query, refang(query)]) for kind in queries.ORDERS]
    found = [item for page in pages for item in page[:MOST_OF_A_KIND]]
    for item in found:
        context.write(line(context.case, item))
    total = sum(table.count(queries.LIVE) for table in memory.tables.values())
    summary = f"{len(found):,} of {counted(total, 'item')} in this case's memory."
    more = any(len(page) > MOST_OF_A_KIND for page in pages)
    summary += f" Only the first {MOST_OF_A_KIND} of a kind are given." if more else ""
    return ToolOutcome(summary, CallStatus.OK if found else CallStatus.EMPTY, partial=more, counts=(len(found), total))


def _conversation(context: ToolContext, conversation: Conversation) -> ToolOutcome:
    case, here = context.case, ("conversation = ?", [conversation.id])
    messages = [message for message in case.messages.where(*here) if message.text]
    facts = FactReader(case.database)
    for message in messages:
        context.write(
            f"{compact_json({'author': message.author, 'text': facts.in_message(message).plain()})}\n".encode()
        )
    state = queries.conversation_state(conversation, case.turns.last(*here))
    summary = f"{counted(len(messages), 'message')} of conversation {conversation.id} ({state})."
    return ToolOutcome(summary, CallStatus.OK if messages else CallStatus.EMPTY, counts=(len(messages),))


def _search_other_cases(context: ToolContext, query: str) -> ToolOutcome:
    if not query.strip():
        raise ToolError("Say what to search other cases for.")
    tlp = context.case.info.tlp
    folders = CaseList(Home.locate()).folders(but=context.case.folder)
    allowed = _LEVELS[: _LEVELS.index(tlp) + 1]
    found = memory_search.search(
        folders, [query, refang(query)], MOST_IN_OTHER_CASES, lambda other: other.tlp in allowed
    )
    for hit in found.hits:
        shown = {"case": hit.case_title, "tlp": hit.tlp, "kind": hit.noun, "text": hit.excerpt}
        context.write(f"{compact_json(shown)}\n".encode())
    summary = f"{counted(len(found.hits), 'match', 'matches')} in other cases up to TLP:{tlp}."
    if found.skipped:
        # Not named, since the level of a case that cannot be read is unknown.
        summary += f" {counted(len(found.skipped), 'case')} could not be read."
    status = CallStatus.OK if found.hits else CallStatus.EMPTY
    return ToolOutcome(summary, status, partial=found.more or bool(found.skipped), counts=(len(found.hits),))


@tool("todo__add", "Add a to-do", writes, keywords="task remind later follow")
async def add_todo(context: ToolContext, title: str, priority: str = "", due: str = "", links: str = "") -> ToolOutcome:
    """Add a to-do, only when asked."""
    return await add(context, Todo, MemoryEntry(text=title, priority=priority, due=due, links=links))


@tool("todo__update", "Update a to-do", writes, keywords="task done tick finish")
async def update_todo(context: ToolContext, id: str, state: Literal["open", "doing", "done"]) -> ToolOutcome:  # noqa: A002
    """Set a to-do's state."""
    return await edit(context, context.case.memory.of(Todo).get(id.strip().upper()), MemoryEntry(state=state))


TODO = Integration[Case](name="todo", title="To-do list", system="this case", tools=(add_todo, update_todo))


MEMORY = Integration[Case](name="memory", title="Case memory", system="this case", tools=(record, update, search))
