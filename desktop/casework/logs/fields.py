"""A record's own fields: decode them from JSON or from key=value text, flatten them, and compare their names."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from casework.records.formatting import well_formed

Fields = dict[str, Any]

_DEEPEST = 4
_LAST_COMMA = re.compile(r",(?=\s*+[}\]])")
_STRING_OR_LAST_COMMA = re.compile(rf"""("(?:[^"\\]|\\.)*+"?)|{_LAST_COMMA.pattern}""")
# A key is one word, except for the usual names that people write as two.
_KEY = (
    r"[A-Za-z_][\w.-]{0,80}+(?:(?==)|(?= \w++=)"
    r"(?i:(?:(?<=\buser)|(?<=\baccount)|(?<=\bhost)|(?<=\bcomputer)|(?<=\bprocess)) name"
    r"|(?:(?<=\bclient)|(?<=\bsource)|(?<=\bremote)|(?<=\bdestination)) (?:ip|address|port)))"
)
# A value with no quotes runs to the next key, so it may hold spaces.
_PAIR = re.compile(rf"""(?<![^\s,;|])({_KEY})=(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)'|(\S*+(?: ++(?!{_KEY}=)\S++)*+))""")


@lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """Return a name in a form that is the same for `eventName`, `event_name` and `Event name`.

    A leading `_` or `@` is kept, since it marks a field that an export added, as in `_time`.
    """
    return (name[0] if name.startswith(("_", "@")) else "") + re.sub(r"[\W_]", "", name).lower()


def flattened(value: Fields, prefix: str = "", depth: int = 1) -> Fields:
    """Return {"a": {"b": 1}} as {"a.b": 1}. Lists, and objects that are nested too deep, stay as they are."""
    if not prefix and dict not in map(type, value.values()):
        return value
    fields: Fields = {}
    for name, inner in value.items():
        if type(inner) is dict and depth < _DEEPEST:
            fields |= flattened(inner, f"{prefix}{name}.", depth + 1)
        else:
            fields[prefix + name] = inner
    return fields


def json_value(text: str) -> Any:
    """Return the value in a JSON text, or None if the text is not JSON."""
    with suppress(ValueError, RecursionError):
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            # Programs write NaN, lone surrogates and a comma after the last item, which JSON and tables do not allow.
            text = _STRING_OR_LAST_COMMA.sub(r"\1", text) if _LAST_COMMA.search(text) else text
            lenient = well_formed(json.dumps(json.loads(text), ensure_ascii=False))
            return json.loads(lenient, parse_constant=lambda _: None)
    return None


def json_fields(text: str) -> Fields | None:
    """Return the flattened fields of a JSON object, or None if the text is not one."""
    return flattened(value) if type(value := json_value(text)) is dict else None


def pairs(text: str) -> Fields:
    """Return the key=value pairs in a text. Of two with one key the first is kept, since a value may imitate a pair."""
    fields: Fields = {}
    for name, double_quoted, single_quoted, bare in _PAIR.findall(text):
        fields.setdefault(name, double_quoted.replace('\\"', '"') or single_quoted or bare.rstrip(",;| "))
    return fields
