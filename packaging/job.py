"""One build: where it works, and where its results go."""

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
    text = (HERE / "templates" / template).read_text(encoding="utf-8")
    return Template(text).substitute(values, version=__version__, bundle_type=BUNDLE_TYPE)


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, errors="replace").stdout
