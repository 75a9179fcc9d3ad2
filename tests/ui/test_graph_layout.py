import random
from itertools import combinations

import pytest

from casework.records.calls import Author
from casework.records.memory import ChangeAuthor, Entity, EntityGraph, EntityKind, Relation
from casework.ui.graph.scene import UNRELATED, NodeSizes, compose

ORIGIN = {"author": Author.ANALYST, "writer": ChangeAuthor(Author.ANALYST), "created_at": ""}


def drawn(count, edges, positions=None):
    """Build a graph. Each edge is a number, a label and a number."""
    entities = [Entity(id=f"X{n}", kind=EntityKind.HOST, value=f"host-{n}", **ORIGIN) for n in range(count)]
    relations = [
        Relation(id=f"L{n}", subject=f"X{a}", label=label, target=f"X{b}", **ORIGIN)
        for n, (a, label, b) in enumerate(edges)
    ]
    cards = {entity.id: complex(70 + n * 37 % 78, 38) for n, entity in enumerate(entities)}
    sizes = NodeSizes(cards, {label: complex(7 * len(label) + 8, 16) for _, label, _ in edges})
    return compose(EntityGraph(tuple(entities), tuple(relations), 0), sizes, positions or {})


def typical(count, seed):
    """Return a tree with some hubs, and a few more edges across it."""
    chance, labels = random.Random(seed), ["ran", "contacted", "resolves to", "logged in as"]
    pairs = [(n, int(n * chance.random() ** 2)) for n in range(1, count)]
    pairs += [chance.sample(range(count), 2) for _ in range(count // 8)]
    return [(a, chance.choice(labels), b) for a, b in pairs]


def overlapping(scene):
    boxes = [scene.boxes[name] for name in scene.entities]
    boxes += [scene.label(arrow) for arrow in scene.arrows if arrow.route.label_at]
    return [(a.centre, b.centre) for a, b in combinations(boxes, 2) if a.overlaps_any([b])]


@pytest.mark.parametrize(("count", "unlabelled"), [(5, 0), (12, 0), (25, 0), (40, 1)])
def test_a_typical_graph_has_room_for_its_labels_and_nothing_overlaps(count, unlabelled):
    for seed in range(5):
        scene = drawn(count + 3, typical(count, seed))

        assert overlapping(scene) == []
        assert sum(not arrow.route.label_at for arrow in scene.arrows) <= unlabelled


def test_the_same_graph_is_always_drawn_the_same():
    one, other = ({name: box.centre for name, box in drawn(20, typical(20, 1)).boxes.items()} for _ in range(2))

    assert one == other


def test_a_graph_that_grows_moves_no_related_card_and_overlaps_nothing():
    edges, positions, related = typical(25, 2), {}, set()
    for count in range(1, len(edges) + 1):
        scene = drawn(28, edges[:count], positions)

        assert [name for name in related if scene.boxes[name].centre != positions[name].centre] == []
        assert overlapping(scene) == []
        positions = scene.positions()
        related = positions.keys() - {UNRELATED}


def test_like_neighbours_of_a_hub_share_one_arrow_which_keeps_every_relation():
    scene = drawn(31, [(0, "guessed", n) for n in range(1, 31)])

    assert [len(arrow.relations) for arrow in scene.arrows] == [30]
    assert overlapping(scene) == []


def test_arrows_between_the_same_two_or_back_to_one_are_told_apart():
    scene = drawn(2, [(0, "ran", 1), (0, "wrote", 1), (1, "ran", 0), (0, "called", 0)])

    assert [scene.at(scene.label(arrow).centre, 1) for arrow in scene.arrows] == ["L0", "L1", "L2", "L3"]
    assert all(arrow.route.label_at for arrow in scene.arrows)
    assert overlapping(scene) == []


def test_a_dense_graph_leaves_labels_out_sooner_than_overlap_them():
    scene = drawn(20, [(a, "contacted", b) for a, b in combinations(range(20), 2)])

    assert len(scene.arrows) == 190
    assert overlapping(scene) == []


def test_unrelated_entities_stay_put_when_another_joins_them():
    first = drawn(6, [(0, "ran", 1)])
    first.move("X1", -200j)

    second = drawn(7, [(0, "ran", 1)], first.positions())

    assert second.boxes["X2"].corner == first.boxes["X2"].corner
