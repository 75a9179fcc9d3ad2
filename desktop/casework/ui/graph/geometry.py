"""Geometry of boxes and arrows. A point is a complex number, and y grows downwards."""

from collections.abc import Iterable
from typing import Self

from msgspec import Struct


class Box:
    """An axis-aligned rectangle, given by its centre and its size."""

    __slots__ = ("bottom", "centre", "left", "right", "size", "top")

    def __init__(self, centre: complex, size: complex) -> None:
        self.centre, self.size = centre, size
        self.left, self.right = centre.real - size.real / 2, centre.real + size.real / 2
        self.top, self.bottom = centre.imag - size.imag / 2, centre.imag + size.imag / 2

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> Self:
        lefts, tops, rights, bottoms = zip(*((b.left, b.top, b.right, b.bottom) for b in boxes), strict=True)
        near, far = complex(min(lefts), min(tops)), complex(max(rights), max(bottoms))
        return cls((near + far) / 2, far - near)

    @property
    def corner(self) -> complex:
        return complex(self.left, self.top)

    def moved(self, by: complex) -> "Box":
        return Box(self.centre + by, self.size)

    def grown(self, margin: float) -> "Box":
        return Box(self.centre, self.size + complex(2 * margin, 2 * margin))

    def contains(self, point: complex) -> bool:
        return self.left <= point.real <= self.right and self.top <= point.imag <= self.bottom

    def overlaps_any(self, others: Iterable["Box"]) -> bool:
        left, top, right, bottom = self.left, self.top, self.right, self.bottom
        return any(o.top < bottom and top < o.bottom and o.left < right and left < o.right for o in others)

    def crosses_line(self, start: complex, end: complex) -> bool:
        """Return whether the line from `start` to `end` passes through the box, by the separating axis test."""
        if (start.imag < self.top and end.imag < self.top) or (start.imag > self.bottom and end.imag > self.bottom):
            return False
        if (start.real < self.left and end.real < self.left) or (start.real > self.right and end.real > self.right):
            return False
        along = end - start
        reach = (self.size.real * abs(along.imag) + self.size.imag * abs(along.real)) / 2
        return abs(_cross(along, self.centre - start)) <= reach

    def edge_point(self, towards: complex) -> complex:
        """Return the point where a line from the centre to `towards` leaves the box."""
        direction = (towards - self.centre) or 1
        return self.centre + direction / (
            2 * max(abs(direction.real) / self.size.real, abs(direction.imag) / self.size.imag)
        )


class GraphEdge(Struct, frozen=True):
    """An arrow to be drawn between two boxes, and the size of its label."""

    start: str
    end: str
    label: complex


class Curve(Struct, frozen=True):
    """A quadratic Bézier curve."""

    start: complex
    control: complex
    end: complex

    @classmethod
    def between(cls, start: Box, end: Box, bend: float) -> Self:
        """Return a curve whose middle is `bend` pixels to one side. From a box to itself, return a loop on top."""
        if start is end:
            top = complex(start.centre.real, start.top)
            return cls(top - 22, top - 2j * (30 + abs(bend)), top + 22)
        direction = (end.centre - start.centre) or 1
        control = (start.edge_point(end.centre) + end.edge_point(start.centre)) / 2 + 2j * bend * direction / abs(
            direction
        )
        return cls(start.edge_point(control), control, end.edge_point(control))

    def at(self, share: float) -> complex:
        return (1 - share) ** 2 * self.start + 2 * share * (1 - share) * self.control + share**2 * self.end

    def pieces(self, count: int) -> list[tuple[complex, complex]]:
        return [(self.at(step / count), self.at((step + 1) / count)) for step in range(count)]


def crossing(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Return whether the line from a to b crosses the line from c to d. A shared end does not count."""
    return _cross(b - a, c - a) * _cross(b - a, d - a) < -1 and _cross(d - c, a - c) * _cross(d - c, b - c) < -1


def _cross(one: complex, other: complex) -> float:
    return one.real * other.imag - one.imag * other.real
