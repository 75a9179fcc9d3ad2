"""The tool that reads case memory, another conversation of the case, or, with approval, other cases."""

from casework.analysis.indicators import refang
from casework.integrations.definition import Context, tool
from casework.integrations.memory.calls import line
from casework.records.calls import Effect, EffectKind, Outcome, Status
from casework.records.cases import Tlp
from casework.records.conversations import Conversation
from casework.records.errors import ToolError
from casework.records.ports import Arguments
from casework.records.wording import counted
from casework.store.case import Case
from casework.store.ledger import compact_json
from casework.store.library import Library
from casework.store.memory import finder, reading
from casework.system.home import Home

MOST_OF_A_KIND = 200
MOST_ELSEWHERE = 50
_LEVELS = list(Tlp)


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    if not arguments.get("other_cases"):
        return [Effect(EffectKind.READ_CASE, arguments["query"])]
    note = f"Matches from cases up to TLP:{case.info.tlp} are saved in this case and shown to the model."
    return [Effect(EffectKind.READ_OTHER_CASES, arguments["query"], note)]


@tool("memory__search", "Search memory", _effects, keywords="recall know findings concluded cases")
def search(context: Context, query: str, other_cases: bool = False) -> Outcome:
    """Search notes, not files. An id, as F1 or C2, reads that item or conversation."""
    if other_cases:
        return _elsewhere(context, query)
    memory, wanted = context.case.memory, query.strip().upper()
    if conversation := context.case.conversations.find(wanted):
        return _conversation(context, conversation)
    if item := memory.find(wanted):
        context.write(line(item))
        return Outcome(f"Item {item.id}.")
    pages = [reading.page(memory, kind, MOST_OF_A_KIND + 1, 0, [query, refang(query)]) for kind in reading.ORDERS]
    found = [item for page in pages for item in page[:MOST_OF_A_KIND]]
    for item in found:
        context.write(line(item))
    total = sum(table.count(reading.LIVE) for table in memory.tables.values())
    summary = f"{len(found):,} of {counted(total, 'item')} in this case's memory."
    more = any(len(page) > MOST_OF_A_KIND for page in pages)
    summary += f" Only the first {MOST_OF_A_KIND} of a kind are given." * more
    return Outcome(summary, Status.OK if found else Status.EMPTY, partial=more, counts=(len(found), total))


def _conversation(context: Context, conversation: Conversation) -> Outcome:
    case, here = context.case, ("conversation = ?", [conversation.id])
    messages = [message for message in case.messages.where(*here) if message.text]
    for message in messages:
        context.write(f"{compact_json({'author': message.author, 'text': message.text})}\n".encode())
    state = reading.conversation_state(conversation, case.turns.last(*here))
    summary = f"{counted(len(messages), 'message')} of conversation {conversation.id} ({state})."
    return Outcome(summary, Status.OK if messages else Status.EMPTY, counts=(len(messages),))


def _elsewhere(context: Context, query: str) -> Outcome:
    if not query.strip():
        raise ToolError("Say what to search other cases for.")
    tlp = context.case.info.tlp
    folders = Library(Home.locate()).folders(but=context.case.folder)
    allowed = _LEVELS[: _LEVELS.index(tlp) + 1]
    found = finder.search(folders, [query, refang(query)], MOST_ELSEWHERE, lambda other: other.tlp in allowed)
    for hit in found.hits:
        shown = {"case": hit.case_title, "tlp": hit.tlp, "kind": hit.noun, "text": hit.excerpt}
        context.write(f"{compact_json(shown)}\n".encode())
    summary = f"{counted(len(found.hits), 'match', 'matches')} in other cases up to TLP:{tlp}."
    if found.skipped:
        # Not named, since the level of a case that cannot be read is unknown.
        summary += f" {counted(len(found.skipped), 'case')} could not be read."
    status = Status.OK if found.hits else Status.EMPTY
    return Outcome(summary, status, partial=found.more or bool(found.skipped), counts=(len(found.hits),))
