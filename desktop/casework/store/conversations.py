"""Create a conversation and change its title, state and tools."""

from collections.abc import Mapping, Sequence

from casework.records.conversations import Conversation, IntegrationSwitch
from casework.records.formatting import now
from casework.store.case import Case


def start(case: Case) -> Conversation:
    return case.conversations.add("created", Conversation(created_at=now()))


def rename(case: Case, seen: Conversation, title: str) -> Conversation:
    """Set the title. Raises `ConflictError` if the title has changed since `seen` was read."""
    return case.conversations.change("renamed", seen.id, expect={"title": seen.title}, title=title)


def set_archived(case: Case, conversation: str, archived: bool) -> Conversation:
    with case.database.transaction():
        current = case.conversations.get(conversation)
        return case.conversations.change(
            "archived" if archived else "restored",
            conversation,
            archived=archived,
            generation=current.generation + 1,
            times_archived=current.times_archived + archived,
        )


def cancel_running(case: Case, conversation: str) -> Conversation:
    """Increase the conversation's generation, which makes its running work out of date in every process."""
    with case.database.transaction():
        generation = case.conversations.get(conversation).generation + 1
        return case.conversations.change("called_off", conversation, generation=generation)


def activate(case: Case, conversation: str, tools: Sequence[str]) -> Conversation:
    """Move tools to the end of the list of activated tools, adding those that are new. Return the conversation."""
    with case.database.transaction():
        current = case.conversations.get(conversation)
        activated = (*(name for name in current.activated if name not in tools), *dict.fromkeys(tools))
        if activated == current.activated:
            return current
        return case.conversations.change("activated", conversation, activated=activated)


def switch(case: Case, conversation: str, wanted: Mapping[str, bool]) -> Conversation:
    """Turn integrations or single tools on or off, and return the conversation."""
    with case.database.transaction():
        current = case.conversations.get(conversation)
        changed = {
            name: IntegrationSwitch(on, current.switch(name).generation + 1)
            for name, on in wanted.items()
            if current.switch(name).on != on
        }
        if not changed:
            return current
        return case.conversations.change("switched", conversation, switches=current.switches | changed)
