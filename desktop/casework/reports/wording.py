"""Read the report's fixed sentences from `resources/reports/wording.toml`."""

from typing import Any

from casework.system.home import resource_table
from casework.workflows.triage.templates import filled


def table(name: str) -> dict[str, Any]:
    found: dict[str, Any] = resource_table("reports/wording.toml")[name]
    return found


def said(part: str, name: str, /, **values: object) -> str:
    """Return a sentence as plain text, with its values filled in."""
    return filled(table(part)[name], values)


def in_markdown(part: str, name: str, /, **values: object) -> str:
    """Return a sentence as Markdown, in which no value is formatting."""
    return filled(table(part)[name], values, markdown=True)
