"""Load the manual's pages and the licences, for the window."""

import re
import sys
from pathlib import Path

from msgspec import Struct

from casework.system.home import resource, resource_text


class ManualPage(Struct, frozen=True):
    """One page of the manual."""

    # Its file's name, as links give it.
    name: str
    markdown: str

    @property
    def title(self) -> str:
        return self.markdown.partition("\n")[0].removeprefix("# ")


def pages() -> list[ManualPage]:
    """Return the pages in order. The first page ends with a table of the others, which gives that order."""
    first = ManualPage("getting-started.md", resource_text("docs/getting-started.md"))
    names = re.findall(r"^\| \[[^]]+\]\(([\w-]+\.md)\)", first.markdown, re.MULTILINE)
    return [first, *(ManualPage(name, resource_text(f"docs/{name}")) for name in names)]


def licences() -> str:
    """Return the third-party licences that the build collected.

    When run from source, return only the fonts' licence, since pip installs everything else with its own.
    """
    gathered = Path(sys.executable).with_name("THIRD-PARTY-LICENCES.txt")
    return (gathered if gathered.exists() else resource("fonts/OFL.txt")).read_text(encoding="utf-8")
