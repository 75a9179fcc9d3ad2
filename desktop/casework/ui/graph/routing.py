"""How each arrow bends round the boxes, and where on it the label has room."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from casework.ui.graph.geometry import Box, Curve, Link

_BENDS = (0, 22, -22, 44, -44, 70, -70, 100, -100)
_LABEL_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)
# Beyond so many, arrows stay straight: no bend would make that legible, and looking for one takes long.
_MOST_BENT = 120


class Route(Struct, frozen=True):
    bend: float
    # How far along the label is. None where it would cover a box or another label.
    label_at: float | None


def route(boxes: Mapping[str, Box], links: Sequence[Link]) -> list[Route]:
    obstacles = {name: box.grown(3) for name, box in boxes.items()}
    taken = list(obstacles.values())
    used: defaultdict[frozenset[str], set[float]] = defaultdict(set)
    routes = {}
    # Short arrows have the least choice, so they choose first.
    for index, link in sorted(enumerate(links), key=lambda e: abs(boxes[e[1].start].centre - boxes[e[1].end].centre)):
        side, twins = 1 if link.start < link.end else -1, used[frozenset((link.start, link.end))]
        bends = [bend for bend in _BENDS if bend * side not in twins] or [_BENDS[-2] + 22 * len(twins)]
        others = [box for name, box in obstacles.items() if name not in (link.start, link.end)]
        options = []
        for bend in bends if len(links) <= _MOST_BENT else bends[:1]:
            curve = Curve.between(boxes[link.start], boxes[link.end], bend)
            blocked = [*taken, Box(curve.end, 12 + 12j)]
            share = next((at for at in _LABEL_SHARES if not Box(curve.at(at), link.label).meets(blocked)), None)
            pieces = curve.pieces(4 if bend else 1)
            faults = 2 * (share is None) + sum(any(box.is_cut(*piece) for piece in pieces) for box in others)
            options.append((faults, Route(bend, share), curve))
            if not faults:
                break
        _, routes[index], curve = min(options, key=lambda option: option[0])
        twins.add(routes[index].bend * side)
        if (share := routes[index].label_at) is not None:
            taken.append(Box(curve.at(share), link.label).grown(1))
    return [routes[index] for index in range(len(links))]
