"""Where Casework keeps its own files, and where its resources are."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct


class Home(Struct, frozen=True):
    root: Path

    @classmethod
    def locate(cls) -> "Home":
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
        """An empty file for each export that was written, named by its size and hash."""
        return self.root / "exported"

    @property
    def seals(self) -> Path:
        """An empty file for each bundle that was sealed, whose name says with which key."""
        return self.root / "seals"

    @property
    def models(self) -> Path:
        """Models are large, so several homes can share one folder of them."""
        return Path(os.environ.get("CASEWORK_MODELS") or self.root / "models").expanduser()


def shared_skills() -> Path:
    """Where agents of every make look for the user's skills."""
    return Path.home() / ".agents" / "skills"


def resource(name: str) -> Path:
    """A wheel or a bundle carries `resources/` inside the package; a checkout has it beside `desktop/`."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "resources"
    return (inside if inside.is_dir() else package.parents[1] / "resources") / name


@cache
def resource_text(name: str) -> str:
    return resource(name).read_text(encoding="utf-8")


@cache
def resource_table(name: str) -> dict[str, Any]:
    return tomllib.loads(resource_text(name))
