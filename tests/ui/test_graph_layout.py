import random
from itertools import combinations

import pytest

from casework.records.calls import Author
from casework.records.memory import ChangeAuthor, Entity, EntityGraph, EntityKind, Relation
from casework.ui.graph.scene import UNRELATED, NodeSizes, compose

ORIGIN = {"author": Author.ANALYST, "writer": ChangeAuthor(Author.ANALYST), "created_at": ""}


def drawn(count, ties, places=None):
    """Build a graph. Each edge is a number, a label and a number."""
    entities = [Entity(id=f"X{n}", kind=EntityKind.HOST, value=f"host-{n}", **ORIGIN) for n in range(count)]
    relations = [
        Relation(id=f"L{n}", subject=f"X{a}", label=label, target=f"X{b}", **ORIGIN)
        for n, (a, label, b) in enumerate(ties)
    ]
    cards = {entity.id: complex(70 + n * 37 % 78, 38) for n, entity in enumerate(entities)}
    sizes = NodeSizes(cards, {label: complex(7 * len(label) + 8, 16) for _, label, _ in ties})
    return compose(EntityGraph(tuple(entities), tuple(relations), 0), sizes, places or {})


def typical(count, seed):
    """Return a tree with some hubs, and a few more edges across it."""
    chance, labels = random.Random(seed), ["ran", "contacted", "resolves to", "logged in as"]
    pairs = [(n, int(n * chance.random() ** 2)) for n in range(1, count)]
    pairs += [chance.sample(range(count), 2) for _ in range(count // 8)]
    return [(a, chance.choice(labels), b) for a, b in pairs]


def overlapping(picture):
    boxes = [picture.boxes[name] for name in picture.entities]
    boxes += [picture.label(arrow) for arrow in picture.arrows if arrow.route.label_at]
    return [(a.centre, b.centre) for a, b in combinations(boxes, 2) if a.meets([b])]


@pytest.mark.parametrize(("count", "unlabelled"), [(5, 0), (12, 0), (25, 0), (40, 1)])
def test_a_typical_graph_has_room_for_its_labels_and_nothing_overlaps(count, unlabelled):
    for seed in range(5):
        picture = drawn(count + 3, typical(count, seed))

        assert overlapping(picture) == []
        assert sum(not arrow.route.label_at for arrow in picture.arrows) <= unlabelled


def test_the_same_graph_is_always_drawn_the_same():
    one, other = ({name: box.centre for name, box in drawn(20, typical(20, 1)).boxes.items()} for _ in range(2))

    assert one == other


def test_a_graph_that_grows_moves_no_related_card_and_overlaps_nothing():
    ties, places, related = typical(25, 2), {}, set()
    for count in range(1, len(ties) + 1):
        picture = drawn(28, ties[:count], places)

        assert [name for name in related if picture.boxes[name].centre != places[name].centre] == []
        assert overlapping(picture) == []
        places = picture.places()
        related = places.keys() - {UNRELATED}


def test_like_neighbours_of_a_hub_share_one_arrow_which_keeps_every_relation():
    picture = drawn(31, [(0, "guessed", n) for n in range(1, 31)])

    assert [len(arrow.relations) for arrow in picture.arrows] == [30]
    assert overlapping(picture) == []


def test_arrows_between_the_same_two_or_back_to_one_are_told_apart():
    picture = drawn(2, [(0, "ran", 1), (0, "wrote", 1), (1, "ran", 0), (0, "called", 0)])

    assert [picture.at(picture.label(arrow).centre, 1) for arrow in picture.arrows] == ["L0", "L1", "L2", "L3"]
    assert all(arrow.route.label_at for arrow in picture.arrows)
    assert overlapping(picture) == []


def test_a_dense_graph_leaves_labels_out_sooner_than_overlap_them():
    picture = drawn(20, [(a, "contacted", b) for a, b in combinations(range(20), 2)])

    assert len(picture.arrows) == 190
    assert overlapping(picture) == []


def test_unrelated_entities_stay_put_when_another_joins_them():
    first = drawn(6, [(0, "ran", 1)])
    first.move("X1", -200j)

    second = drawn(7, [(0, "ran", 1)], first.places())

    assert second.boxes["X2"].corner == first.boxes["X2"].corner
