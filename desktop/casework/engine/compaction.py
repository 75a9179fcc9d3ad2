"""Making room in the model's window. It changes only what the model is sent, and leaves pointers to the rest."""

from casework.engine import summaries
from casework.engine.context_window import ContextWindow
from casework.engine.history import HistoryEntry, number
from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.conversations import Message
from casework.records.formatting import now
from casework.records.ports import Provider
from casework.records.updates import MessageSaved, Progress
from casework.store import conversations

# Parts of the room. Each compaction voids a server's cache, so one frees enough to last for a while.
_RECENT = 0.35
_LATEST = 0.6
_ENOUGH = 0.7
_READING_BACK = ("history__search",)


async def make_room(turn: Turn, provider: Provider, context: ContextWindow, *, refused: bool = False) -> bool:
    """First fold old previews, then summarise. `refused` says that the provider found it too long, whatever we count.

    Returns whether the history is shorter now.
    """
    before = context.tokens(context.entries)
    room = min(context.room, round(before * _LATEST)) if refused else context.room
    question = [entry for entry in context.entries if _is_question(entry, turn)]
    if before <= room or (context.tokens(question) > context.room and not refused):
        return False
    # A summary and the tool that reads behind it take room too, so in a small window even the latest may have to go.
    for kept in (room, 0):
        room = min(room, context.room)
        if context.tokens(context.entries) > room and (through := _last_of_the_old(context, kept, question)):
            await _shrink(turn, provider, context, through, room)
    return context.tokens(context.entries) < before


async def _shrink(turn: Turn, provider: Provider, context: ContextWindow, through: str, room: int) -> None:
    case, conversation = turn.setup.case, context.history.conversation
    if number(through) > number(case.conversations.get(conversation).folded_through):
        await case.write(case.conversations.change, "folded", conversation, folded_through=through)
        await context.load()
    if context.tokens(context.entries) > room * _ENOUGH:
        await summarise(turn, provider, context, through, min(room // 5, context.model.window // 10))


async def summarise(turn: Turn, provider: Provider, context: ContextWindow, through: str, tokens: int) -> None:
    """Put a summary in the place of every message up to `through`."""
    case, conversation = turn.setup.case, context.history.conversation
    old = [
        each
        for each in context.entries
        if each.message and (_is_summary(each) or number(each.message.id) <= number(through))
    ]
    turn.setup.emit(Progress("Condensing earlier messages"))
    text = await summaries.write(turn, provider, context, old, through, tokens)
    summary = Message(
        conversation=conversation,
        turn=turn.scope.turn.id,
        author=Author.SUMMARY,
        text=text,
        condenses=through,
        created_at=now(),
    )

    def save() -> Message:
        conversations.activate(case, conversation, _READING_BACK)
        return case.messages.add("condensed", summary)

    turn.setup.emit(MessageSaved(await case.write(save)))
    await context.load()
    context.take_stock()


def _last_of_the_old(context: ContextWindow, room: int, question: list[HistoryEntry]) -> str | None:
    """The newest message before those that stay word for word. The latest stays if it can: it may be unread."""
    spent = 0
    room -= context.tokens(question)
    for entry in reversed(context.entries):
        if entry.message and not _is_summary(entry) and entry not in question:
            limit, spent = room * (_RECENT if spent else _LATEST), spent + context.tokens([entry])
            if spent > limit:
                return entry.message.id
    return None


def _is_question(entry: HistoryEntry, turn: Turn) -> bool:
    return entry.message is not None and (entry.message.author, entry.message.turn) == (
        Author.ANALYST,
        turn.scope.turn.id,
    )


def _is_summary(entry: HistoryEntry) -> bool:
    return entry.message is not None and entry.message.author is Author.SUMMARY
