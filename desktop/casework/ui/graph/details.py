"""An entity or a relation in words."""

from collections.abc import Callable
from functools import partial

from casework.records.formatting import shortened, visible
from casework.records.memory import Entity, Relation, Writer
from casework.ui.graph.painting import VERDICTS, nature
from casework.ui.graph.scene import Picture
from casework.ui.memory.flow_layout import Piece
from casework.ui.memory.forms import KINDS
from casework.ui.memory.phrases import defanged, who

_LONGEST_VALUE, _LONGEST_NAME, _MOST_TAGS = 300, 44, 8


def sentence(picture: Picture, item: str) -> str:
    if entity := picture.entities.get(item):
        return visible(f"{defanged(entity)} ({nature(entity)})")
    relation = picture.relations[item]
    subject, target = (defanged(picture.entities[end]) for end in (relation.subject, relation.target))
    return visible(f"{subject} {relation.label} {target}")


def entity_pieces(entity: Entity) -> list[Piece]:
    return [
        Piece(KINDS[entity.kind], "pill"),
        Piece(shortened(defanged(entity), _LONGEST_VALUE), "mono"),
        Piece(entity.verdict.capitalize(), "pill", VERDICTS[entity.verdict][1], "Its verdict"),
        *(Piece(tag, "pill", "muted") for tag in entity.tags[:_MOST_TAGS]),
    ]


def relation_pieces(picture: Picture, relation: Relation, seen_from: str, go: Callable[[str], None]) -> list[Piece]:
    """Each end is a link, except the entity that it is `seen_from`."""

    def end(name: str) -> Piece:
        if name == seen_from:
            return Piece("It" if name == relation.subject else "it", tone="muted")
        value = defanged(picture.entities[name])
        return Piece(shortened(value, _LONGEST_NAME), "link", "accent", value, partial(go, name))

    return [end(relation.subject), Piece(shortened(relation.label, _LONGEST_VALUE)), end(relation.target)]


def byline(item: Entity | Relation) -> Piece:
    uncited = "" if item.evidence else ", with no evidence"
    return Piece(f"{item.id}, by {who(Writer(item.author))}{uncited}", tone="muted")
