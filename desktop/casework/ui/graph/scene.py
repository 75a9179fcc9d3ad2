"""Turn a graph into what is drawn: a card for each entity, frames around similar ones, and routed arrows."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from casework.records.memory import Entity, EntityGraph, Relation
from casework.ui.graph.geometry import Box, Curve, GraphEdge
from casework.ui.graph.layout import arrange

_BENDS = (0, 22, -22, 44, -44, 70, -70, 100, -100)
_LABEL_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)
# With more arrows than this, they stay straight. Bending would not make them readable, and the search is slow.
_MOST_BENT = 120
UNRELATED = "unrelated"
# When this many entities link only to the same entity with the same label, they share one frame and one arrow.
_FRAMED_FROM = 5
_PAD, _CAPTION = 7, 18
_PANE = 470


class ArrowRoute(Struct, frozen=True):
    """How far an arrow bends, and where its label goes."""

    bend: float
    # The label's position along the arrow, from 0 to 1. None if it would cover a box or another label.
    label_at: float | None


def route(boxes: Mapping[str, Box], links: Sequence[GraphEdge]) -> list[ArrowRoute]:
    """Return a route for each link, chosen to avoid boxes and labels where possible."""
    obstacles = {name: box.grown(3) for name, box in boxes.items()}
    taken = list(obstacles.values())
    used: defaultdict[frozenset[str], set[float]] = defaultdict(set)
    routes = {}
    # Short arrows have the fewest possible routes, so they are routed first.
    for index, link in sorted(enumerate(links), key=lambda e: abs(boxes[e[1].start].centre - boxes[e[1].end].centre)):
        side, used_bends = 1 if link.start < link.end else -1, used[frozenset((link.start, link.end))]
        bends = [bend for bend in _BENDS if bend * side not in used_bends] or [_BENDS[-2] + 22 * len(used_bends)]
        others = [box for name, box in obstacles.items() if name not in (link.start, link.end)]
        options = []
        for bend in bends if len(links) <= _MOST_BENT else bends[:1]:
            curve = Curve.between(boxes[link.start], boxes[link.end], bend)
            blocked = [*taken, Box(curve.end, 12 + 12j)]
            share = next((at for at in _LABEL_SHARES if not Box(curve.at(at), link.label).overlaps_any(blocked)), None)
            pieces = curve.pieces(4 if bend else 1)
            penalty = (2 if share is None else 0) + sum(
                any(box.crosses_line(*piece) for piece in pieces) for box in others
            )
            options.append((penalty, ArrowRoute(bend, share), curve))
            if not penalty:
                break
        _, routes[index], curve = min(options, key=lambda option: option[0])
        used_bends.add(routes[index].bend * side)
        if (share := routes[index].label_at) is not None:
            taken.append(Box(curve.at(share), link.label).grown(1))
    return [routes[index] for index in range(len(links))]


class NodeSizes(Struct, frozen=True):
    """The measured sizes of each entity's card, by id, and of each label, by its text."""

    cards: Mapping[str, complex]
    labels: Mapping[str, complex]


class Arrow(Struct, frozen=True):
    """One drawn arrow. It represents several relations if it starts or ends at a frame."""

    relations: tuple[Relation, ...]
    link: GraphEdge
    route: ArrowRoute

    @property
    def id(self) -> str:
        return self.relations[0].id


@dataclass
class GraphScene:
    """Everything that the graph canvas draws, with its positions."""

    entities: dict[str, Entity] = field(default_factory=dict)
    relations: dict[str, Relation] = field(default_factory=dict)
    # The ids of the entities in each frame.
    frames: dict[str, list[str]] = field(default_factory=dict)
    # The box of each card and each frame.
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    # The cards and frames that stay where they are when the graph changes.
    settled: set[str] = field(default_factory=set)

    def curve(self, arrow: Arrow) -> Curve:
        return Curve.between(self.boxes[arrow.link.start], self.boxes[arrow.link.end], arrow.route.bend)

    def label(self, arrow: Arrow) -> Box:
        return Box(self.curve(arrow).at(arrow.route.label_at or 0.5), arrow.link.label)

    def bounds(self) -> Box:
        return Box.around([*self.boxes.values(), *map(self.label, self.arrows)] or [Box(0, 1 + 1j)])

    def box_of(self, item: str) -> Box:
        """Return the box of an entity's card or of a relation's label."""
        return self.boxes.get(item) or next(self.label(a) for a in self.arrows if self.relations[item] in a.relations)

    def at(self, point: complex, slack: float) -> str | None:
        """Return the id of the topmost card, relation or frame at a point, or None."""
        near = Box(point, complex(slack, slack) * 2)
        found = (
            *(name for name in reversed(self.entities) if self.boxes[name].contains(point)),
            *(a.id for a in self.arrows if a.route.label_at and self.label(a).contains(point)),
            *(a.id for a in self.arrows if any(near.crosses_line(*piece) for piece in self.curve(a).pieces(6))),
            *(name for name in self.frames if self.boxes[name].contains(point)),
        )
        return found[0] if found else None

    def move(self, name: str, by: complex) -> None:
        self.settled.add(name)
        for each in (name, *self.frames.get(name, ())):
            self.boxes[each] = self.boxes[each].moved(by)

    def positions(self) -> dict[str, Box]:
        return {name: self.boxes[name] for name in self.settled}


def compose(graph: EntityGraph, sizes: NodeSizes, positions: Mapping[str, Box]) -> GraphScene:
    """Lay out a graph and return its scene. Cards and frames in `positions` keep their positions where they can."""
    entities = {entity.id: entity for entity in sorted(graph.entities, key=lambda entity: int(entity.id[1:]))}
    frames = _frames(entities, graph.relations, positions)
    frame_of = {member: name for name, members in frames.items() for member in members}
    grids = {
        name: _grid([sizes.cards[each] for each in members], name == UNRELATED) for name, members in frames.items()
    }
    outer = {name: sizes.cards[name] for name in entities if name not in frame_of}
    outer |= {name: size for name, (size, _) in grids.items()}
    groups: defaultdict[tuple[str, str, str], list[Relation]] = defaultdict(list)
    for each in graph.relations:
        groups[frame_of.get(each.subject, each.subject), frame_of.get(each.target, each.target), each.label].append(
            each
        )
    links = [GraphEdge(start, end, sizes.labels[label]) for start, end, label in groups]
    # A frame grows from its top left corner, so that the cards in it do not move.
    before = {
        name: Box(positions[name].corner + size / 2, size) if name in frames else Box(positions[name].centre, size)
        for name, size in outer.items()
        if name in positions
    }
    unrelated_box = before.pop(UNRELATED, None)
    boxes = arrange(
        outer, links, {name: box.centre for name, box in before.items() if not _outgrown(name, box, positions)}
    )
    # The frame of unrelated entities keeps its position only until the rest of the graph needs that space.
    if unrelated_box and not unrelated_box.overlaps_any(_covered(boxes, links)):
        boxes[UNRELATED] = unrelated_box
    arrows = list(map(Arrow, map(tuple, groups.values()), links, route(boxes, links)))
    settled = set(boxes)
    for name, (_, cells) in grids.items():
        boxes |= {member: cell.moved(boxes[name].corner) for member, cell in zip(frames[name], cells, strict=True)}
    return GraphScene(entities, {each.id: each for each in graph.relations}, frames, boxes, arrows, settled)


def _outgrown(name: str, box: Box, positions: Mapping[str, Box]) -> bool:
    others = (position for other, position in positions.items() if other not in (name, UNRELATED))
    return box.size != positions[name].size and box.overlaps_any(others)


def _covered(boxes: Mapping[str, Box], links: list[GraphEdge]) -> list[Box]:
    """Return the areas that the related entities and their arrows cover."""
    spans = [Box.around((boxes[link.start], boxes[link.end])) for link in links]
    return spans + [box for name, box in boxes.items() if name != UNRELATED]


def _frames(
    entities: Mapping[str, Entity], relations: tuple[Relation, ...], positions: Mapping[str, Box]
) -> dict[str, list[str]]:
    degrees = Counter(end for each in relations for end in (each.subject, each.target))
    frame_keys = {each.subject: f"{each.label}\n{each.target}" for each in relations}
    frame_keys |= {each.target: f"{each.subject}\n{each.label}\n" for each in relations}
    alike = defaultdict(list)
    for name in entities:
        if degrees[name] <= 1 and name not in positions:
            alike[frame_keys.get(name, UNRELATED)].append(name)
    return {
        key: members
        for key, members in sorted(alike.items(), key=lambda pair: pair[0] == UNRELATED)
        if key == UNRELATED or key in positions or len(members) >= _FRAMED_FROM
    }


def _grid(cards: list[complex], wide: bool) -> tuple[complex, list[Box]]:
    """Return the size of a frame, and the boxes of its cards relative to its top left corner."""
    card = complex(max(each.real for each in cards), cards[0].imag)
    across, down = card.real + _PAD, card.imag + _PAD
    squarish = max(1, round(math.sqrt(len(cards) * down / across)))
    columns = min(len(cards), max(squarish, int(_PANE // across) if wide else 0))
    first = complex(_PAD, _PAD + _CAPTION) + card / 2
    cells = [Box(first + complex(at % columns * across, at // columns * down), card) for at in range(len(cards))]
    return complex(cells[columns - 1].right + _PAD, cells[-1].bottom + _PAD), cells
