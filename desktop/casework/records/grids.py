"""Rows of text under named columns."""

from msgspec import Struct


class Grid(Struct, frozen=True):
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
