"""Choose a position for each box of the graph.

A box that already has a position keeps it. Every other box takes the best free position near its point in a rough
layout, which is called the sketch.
"""

import cmath
import random
from collections.abc import Mapping, Sequence
from itertools import combinations, count, product

from casework.ui.graph.geometry import Box, Curve, GraphEdge, crossing

_GAP = 14
_COMPONENT_GAP = 26
_PANE = 440
# The size in pixels of one unit of the sketch, horizontally and vertically.
_ACROSS, _DOWN = 118, 88
# To suit a narrow pane, a sketch is at most this wide, times the square root of its number of boxes.
_BREADTH = 88
_OFFSETS = sorted((complex(x * 30, y * 22) for x, y in product(range(-8, 9), range(-12, 13))), key=abs)
# The penalty for each kind of overlap, in pixels of distance from the wanted position.
_HIDDEN_LABEL, _THROUGH_BOX, _THROUGH_LABEL, _CROSSING = 400, 170, 70, 45
# These limit the work on a dense graph.
_MAX_LINKS_TRIED, _MAX_POSITIONS_TRIED = 3, 40
_ROUNDS = 24
_LAST_STEP = 0.05

Neighbours = Mapping[str, Sequence[str]]


def arrange(sizes: Mapping[str, complex], links: Sequence[GraphEdge], kept: Mapping[str, complex]) -> dict[str, Box]:
    """Return a box for each name in `sizes`. The boxes in `kept` stay at the given centres."""
    neighbours: dict[str, list[str]] = {name: [] for name in sizes}
    for link in links:
        neighbours[link.start].append(link.end)
        neighbours[link.end].append(link.start)
    placement = _Placement(sizes, links)
    for name in sizes:
        if name in kept:
            placement.put(name, Box(kept[name], sizes[name]))
    for name in [other for start in list(placement.boxes) for other in hops_from(start, neighbours)]:
        if name not in placement.boxes:
            placed = [placement.boxes[other].centre for other in neighbours[name] if other in placement.boxes]
            placement.place(name, sum(placed) / len(placed) + 10j)
    components: list[dict[str, Box]] = []
    for name in sizes:
        if name not in placement.boxes and not any(name in component for component in components):
            components.append(
                _lay_out_component(list(hops_from(name, neighbours)), neighbours, _Placement(sizes, links))
            )
    return placement.boxes | _stack_in_rows(sorted(components, key=len, reverse=True), list(placement.boxes.values()))


def _lay_out_component(
    names: list[str], neighbours: Mapping[str, Sequence[str]], placement: "_Placement"
) -> dict[str, Box]:
    points = sketch(names, neighbours) if len(names) > 1 else {names[0]: 0j}
    left, right = (extreme(point.real for point in points.values()) for extreme in (min, max))
    across = min(_ACROSS, max(_PANE, _BREADTH * len(names) ** 0.5) / ((right - left) or 1))
    wanted = {name: complex((at.real - (left + right) / 2) * across, at.imag * _DOWN) for name, at in points.items()}
    for name in hops_from(min(names, key=lambda name: abs(points[name])), neighbours):
        # If a box's neighbours were moved from their wanted positions, the box moves with them.
        pushed = [
            placement.boxes[other].centre - wanted[other] for other in neighbours[name] if other in placement.boxes
        ]
        drift = sum(pushed) / max(len(pushed), 1)
        placement.place(name, wanted[name] + complex(drift.real / 2, drift.imag))
    return placement.boxes


def _stack_in_rows(components: list[dict[str, Box]], above: list[Box]) -> dict[str, Box]:
    """Arrange the connected components in centred rows below the existing boxes, and return their boxes."""
    before = Box.around(above or [Box(0, 0)])
    bounds = [Box.around(component.values()).grown(_COMPONENT_GAP / 2) for component in components]
    widest = max([_PANE, before.size.real, *(bound.size.real for bound in bounds)])
    rows: list[list[int]] = []
    for index, bound in enumerate(bounds):
        if not rows or sum(bounds[each].size.real for each in rows[-1]) + bound.size.real > widest:
            rows.append([])
        rows[-1].append(index)
    boxes: dict[str, Box] = {}
    y = before.bottom + _COMPONENT_GAP / 2
    for row in rows:
        x = before.centre.real - sum(bounds[index].size.real for index in row) / 2
        for index in row:
            by = complex(x - bounds[index].left, y - bounds[index].top)
            boxes |= {name: box.moved(by) for name, box in components[index].items()}
            x += bounds[index].size.real
        y += max(bounds[index].size.imag for index in row)
    return boxes


class _Placement:
    """Holds the boxes placed so far, with the straight lines and the labels that they would have."""

    def __init__(self, sizes: Mapping[str, complex], links: Sequence[GraphEdge]) -> None:
        self._sizes, self._links = sizes, links
        self.boxes: dict[str, Box] = {}
        self._labels: list[Box] = []
        self._lines: list[tuple[complex, complex]] = []

    def put(self, name: str, box: Box) -> None:
        for other, label in self._edges_of(name):
            line = Curve.between(box, other, 0)
            self._lines.append((line.start, line.end))
            self._labels.append(Box(line.control, label))
        self.boxes[name] = box

    def place(self, name: str, wanted: complex) -> None:
        size, edges = self._sizes[name], self._edges_of(name)
        taken = [box.grown(_GAP) for box in self.boxes.values()] + [label.grown(4) for label in self._labels]
        best, lowest, tried = None, float("inf"), 0
        # The search widens until there is room, which a large box may need.
        for offset in (offset * reach for reach in count(1) for offset in _OFFSETS):
            if best and (abs(offset) >= lowest or tried >= _MAX_POSITIONS_TRIED):
                self.put(name, best)
                return
            if not (box := Box(wanted + offset, size)).overlaps_any(taken):
                cost = abs(offset) + self._penalty(box, edges, lowest - abs(offset))
                tried += 1
                if cost < lowest:
                    best, lowest = box, cost

    def _edges_of(self, name: str) -> list[tuple[Box, complex]]:
        ends = [
            (link.end if link.start == name else link.start, link)
            for link in self._links
            if name in (link.start, link.end)
        ]
        return [(self.boxes[other], link.label) for other, link in ends if other in self.boxes][:_MAX_LINKS_TRIED]

    def _penalty(self, box: Box, edges: list[tuple[Box, complex]], enough: float) -> float:
        cost, lines = 0, [Curve.between(box, other, 0) for other, _ in edges]
        labels = [Box(line.control, size) for line, (_, size) in zip(lines, edges, strict=True)]
        for label, (other, _) in zip(labels, edges, strict=True):
            hidden = (
                label.grown(11).overlaps_any((box, other))
                or label.overlaps_any(self.boxes.values())
                or label.overlaps_any(self._labels)
            )
            cost += _HIDDEN_LABEL if hidden else 0
        if cost < enough:
            cost += _THROUGH_BOX * sum(box.grown(5).crosses_line(*each) for each in self._lines)
        for line, label, (other, _) in zip(lines, labels, edges, strict=True):
            if cost < enough:
                ends = line.start, line.end
                cost += _THROUGH_BOX * sum(
                    each.crosses_line(*ends) for each in self.boxes.values() if each is not other
                )
                cost += _THROUGH_LABEL * sum(each.crosses_line(*ends) for each in self._labels)
                cost += _THROUGH_LABEL * sum(label.crosses_line(*each) for each in self._lines)
                cost += _CROSSING * sum(crossing(*ends, *each) for each in self._lines)
        return cost


def hops_from(start: str, neighbours: Neighbours) -> dict[str, int]:
    """Return the number of edges from `start` to each node that can be reached, nearest first."""
    hops, queue = {start: 0}, [start]
    for name in queue:
        for other in neighbours[name]:
            if other not in hops:
                hops[other] = hops[name] + 1
                queue.append(other)
    return hops


def sketch(names: Sequence[str], neighbours: Neighbours) -> dict[str, complex]:
    """Return a rough position for each node of a connected graph.

    This minimises stress one pair of nodes at a time, in ever smaller steps. The random seed is fixed, so a graph
    always looks the same.
    """
    rng = random.Random(0)
    hops = [hops_from(name, neighbours) for name in names]
    pairs = [(a, b, hops[a][names[b]]) for a, b in combinations(range(len(names)), 2)]
    points = [complex(rng.random(), rng.random()) for _ in names]
    first_step = max(apart for _, _, apart in pairs) ** 2
    rng.shuffle(pairs)
    for done in range(_ROUNDS):
        step = first_step * (_LAST_STEP / first_step) ** (done / (_ROUNDS - 1))
        pairs.reverse()
        for a, b, apart in pairs:
            direction = points[a] - points[b]
            pull = direction * (1 - apart / (abs(direction) or 1)) * min(step / (apart * apart), 1) / 2
            points[a] -= pull
            points[b] += pull
    return dict(zip(names, _rotate_upright(points), strict=True))


def _rotate_upright(points: list[complex]) -> list[complex]:
    """Return the points rotated so that their long side is vertical, with the first point in the upper half."""
    middle = sum(points) / len(points)
    turn = 1j * cmath.rect(1, -cmath.phase(sum((point - middle) ** 2 for point in points)) / 2)
    if ((points[0] - middle) * turn).imag > 0:
        turn = -turn
    return [(point - middle) * turn for point in points]
