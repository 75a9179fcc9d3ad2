"""Describe an entity or a relation in words."""

from collections.abc import Callable
from functools import partial

from casework.records.formatting import shortened, visible
from casework.records.memory import ChangeAuthor, Entity, Relation
from casework.ui.graph.painting import VERDICTS, kind_and_verdict
from casework.ui.graph.scene import GraphScene
from casework.ui.memory.flow_layout import FlowItem
from casework.ui.memory.forms import KINDS
from casework.ui.memory.phrases import defanged, who

_LONGEST_VALUE, _LONGEST_NAME, _MOST_TAGS = 300, 44, 8


def sentence(scene: GraphScene, item: str) -> str:
    """Return a one-line description of the entity or relation with this id."""
    if entity := scene.entities.get(item):
        return visible(f"{defanged(entity)} ({kind_and_verdict(entity)})")
    relation = scene.relations[item]
    subject, target = (defanged(scene.entities[end]) for end in (relation.subject, relation.target))
    return visible(f"{subject} {relation.label} {target}")


def entity_pieces(entity: Entity) -> list[FlowItem]:
    return [
        FlowItem(KINDS[entity.kind], "pill"),
        FlowItem(shortened(defanged(entity), _LONGEST_VALUE), "mono"),
        FlowItem(entity.verdict.capitalize(), "pill", VERDICTS[entity.verdict][1], "Its verdict"),
        *(FlowItem(tag, "pill", "muted") for tag in entity.tags[:_MOST_TAGS]),
    ]


def relation_pieces(scene: GraphScene, relation: Relation, seen_from: str, go: Callable[[str], None]) -> list[FlowItem]:
    """Return the items that describe a relation. Each end is a link, except the entity `seen_from`."""

    def end(name: str) -> FlowItem:
        if name == seen_from:
            return FlowItem("It" if name == relation.subject else "it", tone="muted")
        value = defanged(scene.entities[name])
        return FlowItem(shortened(value, _LONGEST_NAME), "link", "accent", value, partial(go, name))

    return [end(relation.subject), FlowItem(shortened(relation.label, _LONGEST_VALUE)), end(relation.target)]


def byline(item: Entity | Relation) -> FlowItem:
    uncited = "" if item.evidence else ", with no evidence"
    return FlowItem(f"{item.id}, by {who(ChangeAuthor(item.author))}{uncited}", tone="muted")
