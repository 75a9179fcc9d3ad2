"""The tool that searches the earlier messages of a conversation, including those that a summary has replaced."""

import re

from casework.integrations.definition import ToolContext, tool
from casework.records.calls import Author, Call, CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Integration
from casework.store.case import Case
from casework.store.facts import FactReader
from casework.store.ledger import compact_json

MOST_FOUND = 200
_RANGE = re.compile(r"\s*M(\d{1,15})(?:\s*(?:-|–|to)\s*M?(\d{1,15}))?\s*", re.IGNORECASE)


@tool(
    "history__search",
    "Search history",
    lambda arguments, _: [Effect(EffectKind.READ_CASE, arguments["query"])],
    keywords="said asked earlier before",
)
def search(context: ToolContext, query: str) -> ToolOutcome:
    """Find earlier messages and calls of this conversation by their words, or by ids, as M3 or M3-M9. Not for files."""
    case, this = context.case, context.call
    if this.conversation is None:
        raise ToolError("This call belongs to no conversation.")
    here, made = ("conversation = ?", [this.conversation]), dict[str | None, list[Call]]()
    for call in case.calls.where(*here):
        if call.tool != this.tool:
            made.setdefault(call.message, []).append(call)
    messages = [each for each in case.messages.where(*here) if each.author is not Author.SUMMARY]
    span, words, found = _RANGE.fullmatch(query), query.casefold().split(), 0
    facts = FactReader(case.database)
    for message in messages:
        said = facts.in_message(message).plain()
        calls = [
            f"{c.id} {c.tool} {shortened(c.arguments_raw, 400)}: {c.status}. {c.summary}"
            for c in made.get(message.id, ())
        ]
        text = "\n".join([said, *calls]).strip()
        wanted = (
            int(span[1]) <= int(message.id[1:]) <= int(span[2] or span[1])
            if span
            else all(word in text.casefold() for word in words)
        )
        if text and wanted and (found := found + 1) <= MOST_FOUND:
            shown = {"id": message.id, "author": message.author, "text": said, "calls": calls}
            context.write(f"{compact_json({key: value for key, value in shown.items() if value})}\n".encode())
    summary = f"{found:,} of {counted(len(messages), 'message')}."
    summary += f" The first {MOST_FOUND} are given." if found > MOST_FOUND else ""
    return ToolOutcome(summary, CallStatus.OK if found else CallStatus.EMPTY, partial=found > MOST_FOUND)


INTEGRATION = Integration[Case](name="history", title="Earlier messages", system="this case", tools=(search,))
