"""Rendering a case in one format, and writing the result where it harms nothing."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from casework.engine.masking import Mask
from casework.records.errors import FileError, UsageError
from casework.records.exports import Export, Format
from casework.reports.dossier import Dossier
from casework.store.case import is_case
from casework.store.findings import Findings
from casework.store.verification import audited
from casework.system.files import explain, replacing, resolved
from casework.system.home import Home


def render(folder: Path, heads: Path, chosen: Format, credentials: Collection[str]) -> Export:
    """A case that does not verify is rendered too, and marked so."""
    findings, mask = Findings(), Mask(credentials)
    with audited(folder, heads, findings) as database:
        found = findings.result()
        found = replace(found, problems=tuple(map(mask.over, found.problems)), notes=tuple(map(mask.over, found.notes)))
        # Named as text, so that a format loads only its own libraries.
        rendering = resolve_name(f"casework.reports.{chosen.name}:render")(Dossier(database, found, mask))
    return Export(chosen, rendering, found)


def write(content: bytes, destination: Path, home: Home, originals: Iterable[str]) -> None:
    try:
        with replacing(_checked(resolved(destination), home, originals)) as stream:
            stream.write(content)
    except OSError as error:
        raise FileError(f"Cannot write the export. {explain(error)}") from error


def _checked(path: Path, home: Home, originals: Iterable[str]) -> Path:
    if any(map(is_case, path.parents)):
        raise UsageError(f"{path} is inside a case's own folder. Choose another place.")
    if path.parent == home.heads or any(_same(path, own) for own in (home.settings, home.servers)):
        raise UsageError(f"{path} is one of Casework's own files. Choose another place.")
    if any(_same(path, Path(original)) for original in originals):
        raise UsageError(f"{path} is a source of this case. Choose another name.")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Give the export a file name.")
    return path


def _same(path: Path, other: Path) -> bool:
    """Where letter case does not matter, two spellings can name one file."""
    with suppress(OSError):
        return path.samefile(other)
    return path == other
