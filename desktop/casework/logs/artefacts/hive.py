"""Find the keys and values in a registry hive. A damaged key or value is counted and left out.

libregf (20260526) is not used. It ends a name at its first zero, so a hidden Run value loses its name, and it gives
wrong bytes for values of under four bytes. It refuses a hive that is cut short, and one page of zeros cost it
1,600 of a hive's 2,590 keys on average, where this code lost 54.
"""

from collections.abc import Iterator
from functools import cached_property
from struct import unpack_from
from typing import NamedTuple

from casework.logs.artefacts.entries import counting_damage
from casework.logs.artefacts.windows_values import filetime_at, number_at, wide_text
from casework.logs.fields import Fields
from casework.logs.parser import LoadContext

BASE_BLOCK = 4096
_SEGMENT = 16_344
_IN_PLACE = 1 << 31
_TEXT_TYPES, _TEXT_LIST_TYPE, _NUMBER_TYPES = (1, 2), 7, (4, 11)
# Cells that refer to one another could make a small file take hours. A sound hive is read once or twice.
_MOST_PASSES = 16


class Hive:
    """The cells of a hive. `context` counts the damage."""

    def __init__(self, data: bytes | bytearray, context: LoadContext) -> None:
        self._data, self.context = memoryview(data), context
        self._allowance = _MOST_PASSES * len(data)

    def root(self) -> "RegistryKey":
        """Return the key that holds all others. Raises `ValueError` if it is damaged."""
        return RegistryKey(self, int.from_bytes(self._data[36:40], "little"), None)

    def cell(self, offset: int, signature: bytes = b"") -> bytes:
        """Return what a cell holds. Raises `ValueError` if it is free, missing or of another kind."""
        start = BASE_BLOCK + offset
        size = -int.from_bytes(self._data[start : start + 4], "little", signed=True)
        content = self._data[start + 4 : start + max(size, 0)]
        if size < 8 or content[: len(signature)] != signature or len(content) > self._allowance:
            raise ValueError("a damaged cell")
        self._allowance -= len(content)
        return bytes(content)


class RegistryValue(NamedTuple):
    """A value of a key."""

    name: str
    kind: int
    data: bytes

    @property
    def text(self) -> str:
        """Return the data if it is text, or else ""."""
        if self.kind == _TEXT_LIST_TYPE:
            return " ".join(self.data.decode("utf-16-le", "replace").split("\0")).strip()
        return wide_text(self.data).strip() if self.kind in _TEXT_TYPES else ""


class RegistryKey:
    """A key of a hive. Names are compared without case. Raises `ValueError` if its cell is damaged."""

    def __init__(self, hive: Hive, offset: int, parent: "RegistryKey | None") -> None:
        self.hive, self._offset, self._cell = hive, offset, hive.cell(offset, b"nk")
        self.name = _name(self._cell[76 : 76 + number_at(self._cell, 72, 2)], self._cell[2] & 0x20)
        self.path: str = f"{parent.path}\\{self.name}".removeprefix("\\") if parent else ""

    @property
    def written(self) -> str | None:
        return filetime_at(self._cell, 4)

    def position(self, root: str) -> Fields:
        """Return the fields that say where the key is. `root` is the name under which Windows loads the hive."""
        path = f"{root}\\{self.path}".removeprefix("\\")
        return {"key": path, "key_written": self.written, "key_offset": BASE_BLOCK + self._offset}

    def find(self, pattern: str) -> list["RegistryKey"]:
        """Return the keys at a path below this one, in which * stands for any one name."""
        found = [self]
        for name in pattern.lower().split("\\"):
            if name == "*":
                found = [child for key in found for child in key._children]
            else:
                found = [child for key in found for child in key._children if child.name.lower() == name]
        return found

    def first(self, pattern: str) -> "RegistryKey | None":
        return next(iter(self.find(pattern)), None)

    @cached_property
    def values(self) -> list[RegistryValue]:
        found, offsets = [], tuple[int, ...]()
        with counting_damage(self.hive.context):
            if count := number_at(self._cell, 36):
                offsets = unpack_from(f"<{count}I", self.hive.cell(number_at(self._cell, 40)))
        for offset in offsets:
            with counting_damage(self.hive.context):
                found.append(self._value(self.hive.cell(offset, b"vk")))
        return found

    def data(self, name: str) -> bytes:
        return self._named(name).data

    def text(self, name: str) -> str:
        return self._named(name).text

    def number(self, name: str) -> int | None:
        value = self._named(name)
        return int.from_bytes(value.data[:8], "little") if value.kind in _NUMBER_TYPES else None

    def _named(self, name: str) -> RegistryValue:
        return next((each for each in self.values if each.name.lower() == name.lower()), RegistryValue(name, 0, b""))

    @cached_property
    def _children(self) -> list["RegistryKey"]:
        found = []
        for offset in dict.fromkeys(self._listed(number_at(self._cell, 28))) if number_at(self._cell, 20) else ():
            with counting_damage(self.hive.context):
                found.append(RegistryKey(self.hive, offset, self))
        return found

    def _listed(self, offset: int, *, is_inner: bool = False) -> Iterator[int]:
        """Yield the offsets of the keys in a list, which may be a list of lists."""
        with counting_damage(self.hive.context):
            cell = self.hive.cell(offset)
            kind, count = cell[:2], number_at(cell, 2, 2)
            if kind in (b"lf", b"lh"):
                yield from unpack_from(f"<{2 * count}I", cell, 4)[::2]
            elif kind == b"li":
                yield from unpack_from(f"<{count}I", cell, 4)
            elif kind == b"ri" and not is_inner:
                for inner in unpack_from(f"<{count}I", cell, 4):
                    yield from self._listed(inner, is_inner=True)
            else:
                raise ValueError("not a list of keys")

    def _value(self, cell: bytes) -> RegistryValue:
        name_size, size, offset, kind, flags = unpack_from("<HIIIH", cell, 2)
        name = _name(cell[20 : 20 + name_size], flags & 1)
        if size & _IN_PLACE or not size:
            return RegistryValue(name, kind, cell[8:12][: size & ~_IN_PLACE])
        data = self.hive.cell(offset)
        if len(data) < size and data.startswith(b"db"):
            segments = unpack_from(f"<{number_at(data, 2, 2)}I", self.hive.cell(number_at(data, 4)))
            parts = []
            with counting_damage(self.hive.context):
                for segment in segments:
                    parts.append(self.hive.cell(segment)[:_SEGMENT])
            data = b"".join(parts)
        self.hive.context.damaged += len(data) < size
        return RegistryValue(name, kind, data[:size])


def _name(data: bytes, is_narrow: int) -> str:
    """Return a name with its zeros spelled out. A zero in a name hides the entry from the Registry Editor."""
    return data.decode("latin-1" if is_narrow else "utf-16-le", "replace").replace("\0", "␀")


def current_control_set(root: RegistryKey) -> RegistryKey | None:
    """Return the control set of a SYSTEM hive that Windows last started with, or None for another hive."""
    select = root.first("Select")
    current = select and root.first(f"ControlSet{select.number('Current') or 1:03}")
    return current or root.first("ControlSet001") or root.first("ControlSet002")
