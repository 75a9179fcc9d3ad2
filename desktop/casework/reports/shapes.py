"""Describe what is drawn on a page or in a figure. Lengths are in points, and `y` grows downwards."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from casework.reports.text_layout import TextLine


class Box(Struct, frozen=True):
    """A filled rectangle. Its corners are rounded by `radius`."""

    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float = 0


class Stroke(Struct, frozen=True):
    """A line through some points."""

    points: Sequence[tuple[float, float]]
    colour: str
    width: float = 0.5


class Label(Struct, frozen=True):
    """One line of plain text in a paragraph style. `y` is its baseline, and `align` says which part of it is at `x`."""

    x: float
    y: float
    text: str
    kind: str
    align: Literal["start", "middle", "end"] = "start"
    # In place of the style's own.
    colour: str = ""


class PlacedLine(Struct, frozen=True):
    """A line of a paragraph. `x` is its left end, and `y` is its baseline."""

    x: float
    y: float
    line: TextLine


Shape = Box | Stroke | Label | PlacedLine
_Moved = TypeVar("_Moved", bound=Shape)


class Drawing(Struct, frozen=True):
    """A figure, with a description for those who cannot see it."""

    width: float
    height: float
    shapes: Sequence[Box | Stroke | Label]
    description: str


def moved(shape: _Moved, right: float, down: float) -> _Moved:
    if isinstance(shape, Stroke):
        return replace(shape, points=[(x + right, y + down) for x, y in shape.points])
    return replace(shape, x=shape.x + right, y=shape.y + down)
