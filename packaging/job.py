"""Describe one build, and provide the functions that the builds for all systems share."""

import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path
from string import Template

from casework import __version__
from contents import HERE

BUNDLE_TYPE = "application/x-casework-bundle"


@dataclass(frozen=True)
class Job:
    """One build: the folder in which it works, and the folder for its results."""

    work: Path
    output: Path
    # Compress as little as possible.
    quick: bool

    @property
    def folder(self) -> Path:
        return self.output / "casework"

    def product(self, system: str, ending: str) -> Path:
        return self.output / f"casework-{__version__}-{system}-{platform.machine().lower()}{ending}"


def filled(template: str, **values: object) -> str:
    """Return a file from `templates/` with its placeholders filled in."""
    text = (HERE / "templates" / template).read_text(encoding="utf-8")
    return Template(text).substitute(values, version=__version__, bundle_type=BUNDLE_TYPE)


def run(*command: str | Path) -> str:
    """Run a command and return its output. Raises `CalledProcessError` if it fails."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, errors="replace").stdout
