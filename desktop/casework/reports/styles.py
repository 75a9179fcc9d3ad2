"""Read the sizes and colours that all of a report's formats share."""

from typing import Any

from casework.reports.document import ReportDocument
from casework.system.home import resource_table


def styles() -> dict[str, Any]:
    return resource_table("reports/styles.toml")


def colours() -> dict[str, str]:
    """Return each named colour as `#rrggbb`."""
    return {**resource_table("themes/colours.toml")["light"], **styles()["colours"]}


def colour(name: str) -> str:
    """Return a colour as `#rrggbb`, given that form or its name."""
    return name if name.startswith("#") else colours()[name]


def badges(document: ReportDocument) -> list[tuple[str, str, str]]:
    """Return the text, the colour and the background of what every page's header says, from right to left."""
    # The TLP standard asks for the marking at the right, in 12 points, in its colour on black.
    shown = [(document.marking, styles()["markings"][document.marking], "#000000")]
    shown += [("DRAFT", "text", "warn_edge")] if document.draft else []
    return shown + ([] if document.verified else [("RECORD NOT VERIFIED", "page", "bad")])
