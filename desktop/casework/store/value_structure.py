"""The frame of a nested value: all of it but its free text. The ledger chains it, so no redaction can alter it."""

from typing import Any

from msgspec import inspect

# Fields that are typed as text, yet hold only a hash, an id or the program's own word.
_FIXED = frozenset({"sha256", "source", "evidence", "cited", "rule", "approver"})


def without_free_text(value: Any, kind: inspect.Type) -> Any:
    """The value with "" for each free text, and {} for each dictionary, whose keys may be free text too."""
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
        }
    return value


def fits(value: Any, outline: Any) -> bool:
    if type(value) is not type(outline):
        return False
    if isinstance(outline, list):
        return len(value) == len(outline) and all(map(fits, value, outline))
    if isinstance(outline, dict) and outline:
        return value.keys() == outline.keys() and all(fits(value[name], outline[name]) for name in outline)
    return outline in ("", {}) or bool(value == outline)
