"""Format the authors and the values of memory items for display."""

from casework.records.calls import Author
from casework.records.memory import ChangeAuthor, Entity, EntityKind
from casework.records.urls import defanged_url

_AUTHORS = {
    Author.ANALYST: "the analyst",
    Author.MODEL: "the assistant",
    Author.COMMAND: "a command",
    Author.HARNESS: "Casework",
}


def who(writer: ChangeAuthor) -> str:
    return _AUTHORS[writer.author]


def defanged(entity: Entity) -> str:
    """Return an entity's value in a form that other programs do not turn into a link when it is pasted."""
    value = entity.value
    if entity.kind is EntityKind.URL:
        return defanged_url(value)
    if entity.kind is EntityKind.ADDRESS:
        return "[.]".join(value.rsplit(".", 1))
    return value.replace(".", "[.]") if entity.kind is EntityKind.DOMAIN else value
