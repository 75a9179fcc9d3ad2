"""Memory in words, for the lists, the history and the finder."""

from casework.records.calls import Author
from casework.records.memory import ChangeAuthor, Entity, EntityKind
from casework.records.urls import defanged_url

_AUTHORS = {Author.ANALYST: "the analyst", Author.MODEL: "the assistant", Author.COMMAND: "a command"}


def who(writer: ChangeAuthor) -> str:
    return _AUTHORS[writer.author]


def defanged(entity: Entity) -> str:
    """Spelled so that no program that it is pasted into makes a link of it."""
    value = entity.value
    if entity.kind is EntityKind.URL:
        return defanged_url(value)
    if entity.kind is EntityKind.ADDRESS:
        return "[.]".join(value.rsplit(".", 1))
    return value.replace(".", "[.]") if entity.kind is EntityKind.DOMAIN else value
