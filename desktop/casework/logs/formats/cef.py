"""Split the extension of a CEF or LEEF record into fields."""

import re
from collections.abc import Callable

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

# An equals sign in a value is escaped, so a value runs to the next key.
_KEY = re.compile(r"(?:^|\s)([A-Za-z_][\w.\[\]-]{0,80}+)=")
_ESCAPE = re.compile(r"\\([\\=|nr])")
_LINE_ENDS = {"n": "\n", "r": "\r"}
_HEADER = ("device_vendor", "device_product", "device_version", "event_class", "name")
_OWN = (*_HEADER, "severity")


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that adds the extension's pairs, and each custom field under its label too."""
    return _prepare


def _prepare(fields: Fields) -> Fields:
    text, delimiter = fields.pop("extension") or "", fields.pop("delimiter", None)
    own = _leef_pairs(text, delimiter) if fields.get("leef_version") else _cef_pairs(text)
    for name in _HEADER:
        if value := fields.get(name):
            fields[name] = _unescaped(value)
    labelled = {
        label: own[name[:-5]] for name, label in own.items() if name.endswith("Label") and label and name[:-5] in own
    }
    header = {name: fields[name] for name in _OWN if fields.get(name)}
    return fields | labelled | own | header


def _cef_pairs(text: str) -> Fields:
    _, *parts = _KEY.split(text)
    fields: Fields = {}
    # Of two with one key the first is kept, since some products do not escape what a client wrote.
    for name, value in zip(parts[::2], parts[1::2], strict=True):
        fields.setdefault(name, _unescaped(value.strip()))
    return fields


def _leef_pairs(text: str, delimiter: str | None) -> Fields:
    """Return the pairs, which a tab or the header's delimiter separates. Syslog writes a tab as #011, or as a space."""
    if delimiter and len(delimiter) > 1:
        delimiter = chr(int(delimiter.partition("x")[2], 16))
    if (delimiter := delimiter or "\t") not in (text := text.replace("#011", "\t")):
        return _cef_pairs(text)
    fields: Fields = {}
    for name, equals, value in (pair.partition("=") for pair in text.split(delimiter)):
        if equals:
            fields.setdefault(name.strip(), value)
    return fields


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _LINE_ENDS.get(found[1], found[1]), text) if "\\" in text else text
