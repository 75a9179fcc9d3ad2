"""The words for an event's columns and for its kind, from `resources/logs/labels.toml`."""

import tomllib
from functools import cache
from typing import Any

from casework.records.browsing import OWN_FIELD
from casework.workspace import resource


@cache
def _labels() -> dict[str, Any]:
    return tomllib.loads(resource("logs/labels.toml").read_text(encoding="utf-8"))


def column_labels(action: str = "", log_format: str = "") -> dict[str, str]:
    """Return the label of each field that the pane lists, in order, for an event with this action and format."""
    if log_format == "mail":
        return dict(_labels()["mail"])
    return {**_labels()["columns"], **_labels()["by_action"].get(action, {})}


def field_label(field: str) -> str:
    return column_labels().get(field) or field.removeprefix(OWN_FIELD)


def title_of(action: str) -> str:
    """Return what one event with this action is called, or "" for an action that has no title."""
    return str(_labels()["titles"].get(action, ""))
