"""Choose which of the files that PyInstaller finds belong in the app."""

import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
RULES = tomllib.loads((HERE / "contents.toml").read_text(encoding="utf-8"))

# A file as PyInstaller lists it: its path in the app, its source path, and its kind.
Entry = tuple[str, str, str]

_QT_LIBRARY = re.compile(r"(?:^|/)(?:libQt6(\w+)\.so|Qt6(\w+)\.dll|Qt(\w+)\.framework|Qt(\w+)$)")
_QT_PLUGIN = re.compile(r"PySide6/(?:Qt/)?plugins/([\w-]+)/(?:lib)?([\w-]+)\.")
# Qt's translations and its software OpenGL are not used, and Windows 10 has the C runtime.
_NEEDLESS = re.compile(r"PySide6/(Qt/)?translations/|(^|/)(opengl32sw|ucrtbase|api-ms-win-[\w-]+)\.dll$")


def chosen(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if _belongs(*entry)]


def matching(name: str, patterns: Iterable[str]) -> str | None:
    """Return the first glob pattern that matches the name in any letter case, or None."""
    return next((pattern for pattern in patterns if fnmatchcase(name.lower(), pattern.lower())), None)


def is_installed(source: Path) -> bool:
    """Return whether a file belongs to an installed Python package."""
    return _is_under(source, "purelib", "platlib")


def is_python_s(source: Path) -> bool:
    """Return whether a file belongs to Python itself."""
    # On Linux, Python's prefix may be /usr, where everything else is too.
    if sys.platform == "linux":
        own = _is_under(source, "stdlib") or source.name.startswith("libpython3")
    else:
        own = source.is_relative_to(Path(sys.base_prefix).resolve())
    return (own and "site-packages" not in source.parts) or source.name == "base_library.zip"


def _is_under(source: Path, *places: str) -> bool:
    return any(source.is_relative_to(Path(sysconfig.get_path(place)).resolve()) for place in places)


def _belongs(place: str, source: str, kind: str) -> bool:
    place, origin = PurePath(place).as_posix(), Path(source).resolve()
    if plugin := _QT_PLUGIN.match(place):
        return "/".join(plugin.groups()) in RULES["qt"]["plugins"]
    if library := _QT_LIBRARY.search(place):
        return library[library.lastindex or 0] in RULES["qt"]["modules"]
    if sys.platform == "linux" and kind == "BINARY" and not (is_installed(origin) or is_python_s(origin)):
        return matching(place, RULES["carried"]) is not None
    return not _NEEDLESS.search(place)
