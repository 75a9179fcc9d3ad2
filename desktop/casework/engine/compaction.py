"""Shorten the history so that it fits the context window.

This changes only what the model is sent. Nothing stored is removed, and the model is given the ids of what it no longer
sees.
"""

from casework.engine import summaries
from casework.engine.context_window import ContextWindow
from casework.engine.history import HistoryEntry, message_number
from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.conversations import Message
from casework.records.formatting import now
from casework.records.interfaces import Provider
from casework.records.updates import MessageSaved, Progress
from casework.store import conversations

# Fractions of the room for history: for the recent messages, for the latest one, and the size above which a summary is
# written. Each compaction invalidates the provider's prompt cache, so it frees enough to last for a while.
_RECENT = 0.35
_LATEST = 0.6
_ENOUGH = 0.7
_HISTORY_TOOLS = ("history__search",)


async def make_room(turn: Turn, provider: Provider, context: ContextWindow, *, refused: bool = False) -> bool:
    """Shorten the history if it does not fit, and return whether it is shorter now.

    Old previews are first replaced by their evidence ids. If that is not enough, old messages are summarised. `refused`
    means that the provider rejected the request as too long, so it is shortened whatever the estimate says.
    """
    before = context.tokens(context.entries)
    room = min(context.room, round(before * _LATEST)) if refused else context.room
    question = [entry for entry in context.entries if _is_question(entry, turn)]
    if before <= room or (context.tokens(question) > context.room and not refused):
        return False
    # A summary and the history search tool need room too. In a small context window, the second pass may therefore
    # remove even the latest message.
    for kept in (room, 0):
        room = min(room, context.room)
        if context.tokens(context.entries) > room and (through := _newest_to_compact(context, kept, question)):
            await _shrink(turn, provider, context, through, room)
    return context.tokens(context.entries) < before


async def _shrink(turn: Turn, provider: Provider, context: ContextWindow, through: str, room: int) -> None:
    case, conversation = turn.services.case, context.history.conversation
    if message_number(through) > message_number(case.conversations.get(conversation).folded_through):
        await case.write(case.conversations.change, "folded", conversation, folded_through=through)
        await context.load()
    if context.tokens(context.entries) > room * _ENOUGH:
        await summarise(turn, provider, context, through, min(room // 5, context.model.window // 10))


async def summarise(turn: Turn, provider: Provider, context: ContextWindow, through: str, tokens: int) -> None:
    """Store a summary that replaces, for the model, every message up to the id `through`."""
    case, conversation = turn.services.case, context.history.conversation
    old = [
        each
        for each in context.entries
        if each.message and (_is_summary(each) or message_number(each.message.id) <= message_number(through))
    ]
    turn.services.emit(Progress("Condensing earlier messages"))
    text = await summaries.write(turn, provider, context, old, through, tokens)
    summary = Message(
        conversation=conversation,
        turn=turn.state.turn.id,
        author=Author.SUMMARY,
        text=text,
        condenses=through,
        assignment=turn.state.assignment,
        created_at=now(),
    )

    def save() -> Message:
        conversations.activate(case, conversation, _HISTORY_TOOLS)
        return case.messages.add("condensed", summary)

    turn.services.emit(MessageSaved(await case.write(save)))
    await context.load()
    context.refresh_tools()


def _newest_to_compact(context: ContextWindow, room: int, question: list[HistoryEntry]) -> str | None:
    """Return the id of the newest message to compact, or None.

    Later messages stay word for word. The latest message stays if possible, because the model may not have read it yet.
    """
    spent = 0
    room -= context.tokens(question)
    for entry in reversed(context.entries):
        if entry.message and not _is_summary(entry) and entry not in question:
            limit, spent = room * (_RECENT if spent else _LATEST), spent + context.tokens([entry])
            if spent > limit:
                return entry.message.id
    return None


def _is_question(entry: HistoryEntry, turn: Turn) -> bool:
    asker = Author.HARNESS if turn.state.assignment else Author.ANALYST
    return entry.message is not None and (entry.message.author, entry.message.turn) == (asker, turn.state.turn.id)


def _is_summary(entry: HistoryEntry) -> bool:
    return entry.message is not None and entry.message.author is Author.SUMMARY
