"""Separate the structure of a nested value from its free text.

The ledger's hash chain covers the structure, so a redaction can change only the free text.
"""

from typing import Any

from msgspec import inspect

# These fields have the type `str`, but hold only a hash, an id or a word that Casework chose.
_FIXED = frozenset({"sha256", "source", "evidence", "cited", "rule", "approver"})


def without_free_text(value: Any, kind: inspect.Type) -> Any:
    """Return the value with "" for each free text, and {} for each dictionary, whose keys may be free text too."""
    kinds = {type(each): each for each in getattr(kind, "types", [kind])}
    if isinstance(value, str):
        return "" if inspect.StrType in kinds else value
    if isinstance(value, list | tuple):
        items = getattr(kinds.get(inspect.VarTupleType), "item_type", inspect.StrType())
        return [without_free_text(item, items) for item in value]
    if isinstance(value, dict):
        return {
            field.name: value[field.name] if field.name in _FIXED else without_free_text(value[field.name], field.type)
            for field in getattr(kinds.get(inspect.StructType), "fields", [])
            if field.name in value
        }
    return value


def has_structure(value: Any, shape: Any) -> bool:
    """Return whether a value has the structure that `without_free_text` gave."""
    if type(value) is not type(shape):
        return False
    if isinstance(shape, list):
        return len(value) == len(shape) and all(map(has_structure, value, shape))
    if isinstance(shape, dict) and shape:
        return value.keys() == shape.keys() and all(has_structure(value[name], shape[name]) for name in shape)
    return shape in ("", {}) or bool(value == shape)
