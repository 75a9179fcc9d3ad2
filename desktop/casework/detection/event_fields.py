"""Read the fields that rules name from a group of events, as columns of distinct values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from typing import Any, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from casework.detection.mapping import converted, field_names, plain_name
from casework.detection.rules import WHOLE_RECORD

# One text, several for a list, or None if the event lacks the field.
FieldValue = str | tuple[str, ...] | None
# A set of a group's events, in which bit n stands for event n.
RowSet = int

_TEMPLATE_PART = re.compile(r"\{([^{}]+)\}")
_MOST_DEPTH = 20


def rows_in(rows: RowSet) -> NDArray[np.intp]:
    """Return the positions of the events in a set, in order."""
    packed = np.frombuffer(rows.to_bytes((rows.bit_length() + 7) // 8, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


def row_set(flags: NDArray[np.bool_]) -> RowSet:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def texts_of(value: FieldValue) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value or ()


class FieldColumn:
    """One field of a group of events: its distinct values, and which of them each event has."""

    def __init__(self, values: Sequence[FieldValue], *, repeats: bool = True) -> None:
        """Hold one value for each event. Without `repeats`, no time is spent on finding the values that are equal."""
        self.values = values
        self.distinct = list(dict.fromkeys(values)) if repeats else list(values)

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """Return, for each event, the position of its value in `distinct`."""
        if len(self.distinct) == len(self.values):
            return np.arange(len(self.values))
        positions = {value: position for position, value in enumerate(self.distinct)}
        return np.fromiter(map(positions.__getitem__, self.values), np.intp, len(self.values))

    @cached_property
    def texts(self) -> tuple[list[str], Sequence[int]]:
        """Return every text of the distinct values, and for each the position of its value."""
        if set(map(type, self.distinct)) == {str}:
            return cast(list[str], self.distinct), range(len(self.distinct))
        texts, owners = list[str](), list[int]()
        for position, value in enumerate(self.distinct):
            for text in texts_of(value):
                texts.append(text)
                owners.append(position)
        return texts, owners

    @cached_property
    def missing(self) -> RowSet:
        """Return the events that have no text in this field."""
        return self.rows_with([at for at, value in enumerate(self.distinct) if not any(texts_of(value))])

    @cached_property
    def partial_paths(self) -> RowSet:
        """Return the events whose value is a path with folders that are not known."""
        texts, owners = self.texts
        return self.rows_with([owners[at] for at, text in enumerate(texts) if text.startswith("...\\")])

    def rows_with(self, positions: Sequence[int]) -> RowSet:
        """Return the events whose value is at one of these positions of `distinct`."""
        if not positions:
            return 0
        if len(self.distinct) == 1:
            return (1 << len(self.values)) - 1
        chosen = np.zeros(len(self.distinct), np.bool_)
        chosen[positions] = True
        return row_set(chosen[self.codes])


class EventGroup:
    """Events that belong to the same log sources."""

    def __init__(self, names: Sequence[str], rows: list[tuple[Any, ...]], fields: list[dict[str, Any]]) -> None:
        """Hold rows whose columns have these `names`, and the own fields of each."""
        self.size = len(rows)
        self._positions = {name: position for position, name in enumerate(names)}
        self._rows = rows
        self._fields = fields
        self._nothing: list[Any] = [None] * self.size
        self._columns: dict[tuple[str, ...], FieldColumn] = {}
        self._named: dict[tuple[str, str], FieldColumn] = {}

    def shared(self, name: str) -> list[Any]:
        """Return the values of one column of the rows."""
        position = self._positions[name]
        return [row[position] for row in self._rows]

    def cells(self, rows: Iterable[int], *names: str) -> Iterator[tuple[Any, ...]]:
        """Yield the values of two or more columns for each of these rows."""
        return map(itemgetter(*(self._positions[name] for name in names)), map(self._rows.__getitem__, rows))

    def column(self, table: str, field: str) -> FieldColumn:
        """Return the field of a rule, read as the named table of `fields.toml` says."""
        if (column := self._named.get((table, field))) is None:
            places = self._places(table, field)
            if places not in self._columns:
                values = self._first_of(places) if places else self._whole_records()
                self._columns[places] = FieldColumn(values, repeats=bool(places))
            column = self._named[table, field] = self._columns[places]
        return column

    def _places(self, table: str, field: str) -> tuple[str, ...]:
        if field == WHOLE_RECORD or (table, field) == ("casework", "raw"):
            return ()
        # The spelling must be exact, so that `User` is still the field of a Windows event.
        if table == "casework" and field in self._positions:
            return (f"${field}",)
        names, plain = field_names(table), plain_name(field)
        others = [plain.removeprefix(each) if plain.startswith(each) else each + plain for each in names.prefixes]
        return tuple(names.places.get(plain) or (plain, *others))

    def _first_of(self, places: Sequence[str]) -> list[FieldValue]:
        return self._coalesced([self._read(place) for place in places])

    def _coalesced(self, columns: list[list[Any]]) -> list[Any]:
        """Return, for each event, its first value in these columns that is not empty."""
        first, *others = [each for each in columns if each is not self._nothing] or [self._nothing]
        for other in others:
            first = [a if a or b is None else b for a, b in zip(first, other, strict=True)]
        return first

    def _read(self, place: str) -> list[FieldValue]:
        place, _, conversion = place.partition("|")
        if "{" in place:
            values = self._filled(place)
        elif place.startswith("$"):
            values = _as_text(self.shared(place[1:]))
        else:
            values = self._own(plain_name(place))
        if not conversion or values is self._nothing:
            return values
        results = {
            value: tuple(each for text in texts_of(value) for each in converted(conversion, text)) or None
            for value in set(values)
        }
        return [results[value] for value in values]

    def _filled(self, template: str) -> list[FieldValue]:
        parts = [self._read(place) for place in _TEMPLATE_PART.findall(template)]
        if any(part is self._nothing for part in parts):
            return self._nothing
        form = _TEMPLATE_PART.sub("{}", template)
        return [
            form.format(*values) if all(isinstance(each, str) and each not in ("", "-") for each in values) else None
            for values in zip(*parts, strict=True)
        ]

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        """Return the names of the events' own fields, by their plain names."""
        keys: dict[str, list[str]] = {}
        for key in sorted(set[str]().union(*self._fields)):
            keys.setdefault(plain_name(key), []).append(key)
        return keys

    @cached_property
    def _children(self) -> dict[str, set[str]]:
        """Return the names, as spelled, of the objects that were flattened, by their plain names."""
        parents: dict[str, set[str]] = {}
        for key in (key for keys in self._keys.values() for key in keys if "." in key):
            parts = key.split(".", _MOST_DEPTH)
            for length in range(1, len(parts)):
                parent = ".".join(parts[:length])
                parents.setdefault(plain_name(parent), set()).add(f"{parent}.")
        return parents

    def _own(self, name: str) -> list[FieldValue]:
        """Return a field of the records, which may also be inside a list of objects, or be an object itself."""
        columns = [_as_text([fields.get(key) for fields in self._fields]) for key in self._keys.get(name, ())]
        for length in range(1, len(name)):
            for key in self._keys.get(name[:length], ()):
                outer = [fields.get(key) for fields in self._fields]
                if any(map(_is_nested, outer)):
                    columns.append([tuple(_inside(value, name[length:])) or None for value in outer])
        for prefix in sorted(self._children.get(name, ())):
            objects = (
                {key.removeprefix(prefix): value for key, value in fields.items() if key.startswith(prefix)}
                for fields in self._fields
            )
            columns.append([_text(each) if each else None for each in objects])
        return self._coalesced(columns)

    def _whole_records(self) -> list[FieldValue]:
        """Return the text that keywords are looked for in: a plain line as written, or else the fields' values."""
        return [line or _all_values(fields) for line, fields in zip(self.shared("raw"), self._fields, strict=True)]


def _all_values(fields: dict[str, Any]) -> str:
    return "\n".join([each if type(each) is str else _searched_text(each) for each in fields.values()])


def _searched_text(value: Any) -> str:
    return "\n".join(map(_text, value)) if type(value) is list else "" if value is None else str(value)


def _as_text(values: list[Any]) -> list[FieldValue]:
    if set(map(type, values)) <= {str, type(None)}:
        return values
    return list(map(_value, values))


def _value(value: Any) -> FieldValue:
    if isinstance(value, list):
        return tuple(_text(each) for each in value if each is not None)
    return None if value is None else _text(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _is_nested(value: Any) -> bool:
    return value.startswith(("{", "[")) if isinstance(value, str) else isinstance(value, list | dict)


def _inside(value: Any, name: str, depth: int = 0) -> Iterator[str]:
    """Yield the texts that a plain name leads to within lists and objects, also where they are written as JSON."""
    if not name:
        yield from texts_of(_value(value))
    elif depth > _MOST_DEPTH:
        return
    elif isinstance(value, list):
        for each in value:
            yield from _inside(each, name, depth + 1)
    elif isinstance(value, dict):
        members = {plain_name(key): each for key, each in value.items()}
        # Cloud logs write their settings as a list of objects, each with a name and a value.
        if isinstance(label := members.get("name"), str) and "value" in members:
            members.setdefault(plain_name(label), members["value"])
        for plain, each in members.items():
            if name.startswith(plain):
                yield from _inside(each, name[len(plain) :], depth + 1)
    elif _is_nested(value):
        with suppress(msgspec.DecodeError, RecursionError):
            yield from _inside(msgspec.json.decode(value), name, depth + 1)
