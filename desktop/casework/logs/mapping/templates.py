"""Fill a format file's templates, such as "Login of {user}[[ from {source_ip}]]", for many records at once.

Working a column at a time is several times faster than working a record at a time.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, reduce
from html import unescape
from itertools import chain, islice, repeat, takewhile
from typing import Any

import msgspec

from casework.logs.fields import Fields, json_value, key

# One text, or None, for each record of a batch.
Column = list[str | None]
WordTables = Mapping[str, Mapping[str, str]]

# What logs write for "no value".
_EMPTY = frozenset(("", "-"))
# What spreadsheets, databases and Kibana write for it.
_PLACEHOLDERS = frozenset(("N/A", "n/a", "#N/A", "NULL", "\\N", "(null)", "<null>", "(empty)", "(none)", "(blank)"))
_MOST_LISTED = 12
_OPTIONAL = re.compile(r"\[\[(.*?)\]\](?!\])", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_FILTERS: dict[str, Callable[[str], str | None]] = {
    "lower": str.lower,
    "upper": str.upper,
    "nonzero": lambda text: text if text.strip("0x{}-") and text != "-1" else None,
    "hex": lambda text: hex(int(text)) if text.isdecimal() and len(text) < 21 else text,
    "unescaped": unescape,
    "stated": lambda text: None if text in _PLACEHOLDERS else text,
    "trimmed": lambda text: text.strip().strip('"').removesuffix(".") or None,
    "base": lambda path: path.replace("\\", "/").rpartition("/")[2] or None,
}


class FieldBatch:
    """The fields of several records, from which a column is taken by name."""

    def __init__(
        self, rows: Sequence[Fields], file_name: str, values: Mapping[str, Sequence["Template"]] | None = None
    ) -> None:
        self.rows = rows
        self._file_name, self._values = file_name, values or {}
        self._columns: dict[str, Column | None] = {}
        self._containers: dict[str, list[tuple[int, Any]]] = {}
        # Shared columns that are filled already. They hide the fields of the same name.
        self.shared: dict[str, Column | None] = {}

    def column(self, name: str) -> Column | None:
        """Return the values of a field as text, or None if no record has the field.

        Case and punctuation in the name are ignored. A dotted name also reaches into lists and JSON text.
        """
        if name in self.shared:
            return self.shared[name]
        if name not in self._columns:
            self._columns[name] = self._find(name.removeprefix("fields."))
        return self._columns[name]

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """Return the names of the records' fields, by their `key`."""
        by_key: dict[str, list[str]] = {}
        for name in sorted(set[str]().union(*self.rows)):
            by_key.setdefault(key(name), []).append(name)
        return by_key

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        """Return the nested names by the `key` of their last part. A client can forge headers, so they are left out."""
        by_key: dict[str, list[str]] = {}
        for name in chain.from_iterable(self.names.values()):
            if "." in name and name[0].isalpha() and "header" not in name.lower():
                by_key.setdefault(key(name.rpartition(".")[2]), []).append(name)
        return by_key

    def _find(self, name: str) -> Column | None:
        if name == "$file":
            return [self._file_name] * len(self.rows)
        if name.startswith("$before."):
            return [_fields_before(name.removeprefix("$before."), row) for row in self.rows]
        if name.startswith("$") and name[1:] in self._values:
            # A value that refers to itself finds nothing there.
            self._columns[name] = None
            return fill_first(self._values[name[1:]], self)
        if name.startswith("*."):
            return reduce(first_of, filter(None, map(self.column, self._by_last_part.get(key(name), ()))), None)
        head, path = name, list[str]()
        while key(head) not in self.names:
            if "." not in head:
                return None
            head, _, last = head.rpartition(".")
            path.insert(0, last)
        found = None
        for actual in sorted(self.names[key(head)], key=lambda each: each != head):
            values = self._inside(actual, path) if path else map(dict.get, self.rows, repeat(actual))
            texts = [v if v is None else (None if v in _EMPTY else v) if type(v) is str else _text(v) for v in values]
            found = first_of(found, texts)
        return found

    def _inside(self, name: str, path: Sequence[str]) -> list[Any]:
        """Return what lies at a path inside a field of each record. JSON text is decoded once for all paths."""
        if name not in self._containers:
            values = enumerate(map(dict.get, self.rows, repeat(name)))
            decoded = ((at, json_value(v) if type(v) is str and v.startswith(("{", "[")) else v) for at, v in values)
            self._containers[name] = [(at, value) for at, value in decoded if type(value) in (dict, list)]
        found: list[Any] = [None] * len(self.rows)
        for at, value in self._containers[name]:
            found[at] = _reach(value, path)
        return found


def _fields_before(last: str, fields: Fields) -> str | None:
    names = islice(takewhile(last.__ne__, fields), _MOST_LISTED)
    values = ((name, " ".join(str(fields[name] or "").split())) for name in names)
    return "; ".join([f"{name}: {value}" for name, value in values if value not in _EMPTY]) or None


def first_of(preferred: Column | None, other: Column) -> Column:
    """Return the first column, with its gaps filled from the second."""
    return other if preferred is None else [first or second for first, second in zip(preferred, other, strict=True)]


def _text(value: Any) -> str | None:
    if type(value) is list and all(type(item) is str for item in value):
        return ", ".join(value) or None
    return str(value) if type(value) is int else None if value == {} else msgspec.json.encode(value).decode()


def _reach(value: Any, path: Sequence[str]) -> Any:
    """Return what lies at a path inside a value. A list's item is named by its position from 0, or by its Name."""
    for step in path:
        if type(value) is str:
            value = json_value(value) if value.startswith(("{", "[")) else None
        if type(value) is list and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        elif type(value) is list:
            item = next((each for each in value if key(step) in _item_names(each)), None)
            value = _member(item, "value") or _member(item, "newvalue")
        else:
            value = _member(value, key(step))
    return value


def _item_names(item: Any) -> list[str]:
    return [key(name) for label in ("name", "key", "displayname") if type(name := _member(item, label)) is str]


def _member(value: Any, wanted: str) -> Any:
    return next((inner for name, inner in value.items() if key(name) == wanted), None) if type(value) is dict else None


class Placeholder:
    """A field's name and its filters, as in `Image|base|lower`. Raises `ValueError` for a bad filter."""

    def __init__(self, text: str, words: WordTables) -> None:
        self.text = text
        self._name, *filters = text.split("|")
        self._filters = [_filter(name, words) for name in filters]

    def fill(self, batch: FieldBatch) -> Column | None:
        values = batch.column(self._name)
        for each in self._filters:
            values = values and converted(values, each)
        return values


def converted(values: Column, convert: Callable[[str], str | None]) -> Column:
    """Return the values converted. Each distinct value is converted once."""
    results = {value: value and convert(value) for value in set(values)}
    return list(map(results.__getitem__, values))


def _filter(name: str, words: WordTables) -> Callable[[str], str | None]:
    if name in words:
        table = {_plain_word(value): word for value, word in words[name].items()}
        return lambda value: table.get(_plain_word(value), table.get("*")) or None
    if name not in _FILTERS:
        raise ValueError(f"{name} is neither a table of words nor one of {', '.join(_FILTERS)}")
    return _FILTERS[name]


class Template:
    """Text with fields in braces. It has no value for a record that lacks one of them, except within [[ and ]]."""

    def __init__(self, text: str, words: WordTables) -> None:
        self.text = text
        self._parts: list[Placeholder | Template] = []
        self._pattern = ""
        for number, section in enumerate(_OPTIONAL.split(text)):
            for position, piece in enumerate([section] if number % 2 else _PLACEHOLDER.split(section)):
                if number % 2 or position % 2:
                    self._parts.append(Template(piece, words) if number % 2 else Placeholder(piece, words))
                self._pattern += "%s" if number % 2 or position % 2 else piece.replace("%", "%%")

    @property
    def is_constant(self) -> bool:
        return not self._parts

    def fill(self, batch: FieldBatch) -> Column | None:
        """Return the text for each record, or None if it is clear that no record gives one."""
        if self.is_constant:
            return [self.text] * len(batch.rows)
        columns: list[Column] = []
        for part in self._parts:
            values = part.fill(batch)
            if isinstance(part, Template):
                values = [value or "" for value in values] if values else [""] * len(batch.rows)
            elif values is None or self._pattern == "%s":
                return values
            columns.append(values)
        pattern = self._pattern
        return [None if None in row else pattern % row for row in zip(*columns, strict=True)]


def fill_first(
    templates: Sequence[Template], batch: FieldBatch, check: Callable[[str], str | None] | None = None
) -> Column | None:
    """Return for each record the first template's text that it gives and that `check` accepts.

    An empty template ends the search, so a rule can say that a column has no value.
    """
    found = None
    for template in templates:
        if not template.text:
            break
        if values := template.fill(batch):
            found = first_of(found, converted(values, check) if check else values)
            if all(found):
                break
    return found


def _plain_word(text: str) -> str:
    """Return a word without what typing adds to it: capitals, full-width letters, spaces and a full stop."""
    return unicodedata.normalize("NFKC", text).lower().strip().rstrip(".")
