"""Locate Casework's own files and its resources."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct


class Home(Struct, frozen=True):
    """The folder in which Casework keeps its settings, cases and other data, and the paths inside it."""

    root: Path

    @classmethod
    def locate(cls) -> "Home":
        """Return the folder that `CASEWORK_HOME` names, or else the system's data folder for this user."""
        if chosen := os.environ.get("CASEWORK_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        import platformdirs

        return cls(platformdirs.user_data_path("casework", appauthor=False).resolve())

    @property
    def settings(self) -> Path:
        return self.root / "settings.toml"

    @property
    def servers(self) -> Path:
        return self.root / "mcp.json"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def rules(self) -> Path:
        """Return the folder of detection rules: the imported sets, the analyst's own folder, and their cache."""
        return self.root / "rules"

    @property
    def formats(self) -> Path:
        """Return the folder of the log formats that the analyst added."""
        return self.root / "formats"

    @property
    def scheduled(self) -> Path:
        return self.root / "scheduled"

    @property
    def locks(self) -> Path:
        return self.root / "locks"

    @property
    def error_log(self) -> Path:
        return self.root / "logs" / "errors.log"

    @property
    def window(self) -> Path:
        return self.root / "window.json"

    @property
    def cases(self) -> Path:
        return self.root / "cases"

    @property
    def evaluations(self) -> Path:
        return self.root / "evaluations"

    @property
    def heads(self) -> Path:
        return self.root / "heads"

    @property
    def exports(self) -> Path:
        """Return the folder with an empty file for each export that was written, named by its size and hash."""
        return self.root / "exported"

    @property
    def seals(self) -> Path:
        """Return the folder with an empty file for each bundle that was sealed, whose name includes the signer."""
        return self.root / "seals"

    @property
    def models(self) -> Path:
        """Return the folder of models. They are large, so several homes can share one through `CASEWORK_MODELS`."""
        return Path(os.environ.get("CASEWORK_MODELS") or self.root / "models").expanduser()


def shared_skills() -> Path:
    """Return the folder in which agents from any vendor look for the user's skills."""
    return Path.home() / ".agents" / "skills"


def resource(name: str) -> Path:
    """Return the path of a file in `resources/`.

    A wheel or a packaged app has that folder inside the package, and a checkout has it beside `desktop/`.
    """
    package = Path(__file__).resolve().parents[1]
    inside = package / "resources"
    return (inside if inside.is_dir() else package.parents[1] / "resources") / name


@cache
def resource_text(name: str) -> str:
    return resource(name).read_text(encoding="utf-8")


@cache
def resource_table(name: str) -> dict[str, Any]:
    """Return a parsed TOML resource. The result is cached and shared, so do not change it."""
    return tomllib.loads(resource_text(name))
