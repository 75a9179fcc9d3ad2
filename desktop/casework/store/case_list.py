"""Find, name, list and delete the folders of the cases on this computer."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath

from casework.records.cases import CaseEntry
from casework.records.errors import BusyError, CaseworkError, StoreError, UsageError
from casework.records.formatting import well_formed
from casework.store import migrations, turns
from casework.store.case import Case, is_case
from casework.store.database import FILE_NAME, Database
from casework.system.files import explain, make_private_folder, replacing, resolved
from casework.system.held_files import retry_while_held
from casework.system.home import Home
from casework.system.temporary import staging_folder

_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]", re.IGNORECASE)


def folder_name(title: str) -> str:
    """Return the title itself if it is a safe folder name on every system, or else a slug with a hash."""
    plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}(?<!\.)", title)
    if plain and not _WINDOWS_DEVICES.fullmatch(title.partition(".")[0]):
        return title
    slug = "-".join(re.findall("[a-z0-9]+", title.lower()))[:40].strip("-") or "case"
    return f"{slug}-{hashlib.sha256(well_formed(title).encode()).hexdigest()[:8]}"


class CaseList:
    """The cases in the home's `cases/` folder, and those that were opened from other folders."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._external_list = home.root / "elsewhere.json"

    def locate(self, text: str) -> Path:
        """Return the folder that a CASE argument of the command line means, which may not hold a case yet.

        Raises `UsageError` if the text is empty, is ambiguous, or is a relative path with `..` that is not a case.
        """
        if not text.strip():
            raise UsageError("A case needs a name.")
        named, folder = self._home.cases / folder_name(text), resolved(text)
        if is_case(named):
            if is_case(folder) and folder != resolved(named):
                raise UsageError(f"{text} could mean {named} or {folder}. Give the whole path.")
            return named
        if is_case(folder):
            return folder
        if ".." in PureWindowsPath(text).parts and not Path(text).is_absolute():
            raise UsageError(f"{text} is neither a case's name nor its folder. For a new folder, give its whole path.")
        if "/" in text or os.sep in text:
            return folder
        titled = [entry.folder for entry in self.entries() if entry.title == text]
        if len(titled) > 1:
            raise UsageError(f"Several cases are called {text}. Give one's folder: {', '.join(map(str, titled))}")
        return titled[0] if titled else named

    def unused_folder(self, title: str) -> Path:
        folder = self._home.cases / folder_name(title)
        return folder.with_name(f"{folder.name}-{secrets.token_hex(3)}") if folder.exists() else folder

    def entries(self) -> list[CaseEntry]:
        """Return every case, newest first. A case that cannot be read is listed with its problem."""
        return sorted(map(_entry, self.folders()), key=lambda entry: entry.created_at, reverse=True)

    def folders(self, but: Path | None = None) -> Iterator[Path]:
        """Yield the folder of every case except `but`. Unlike `entries`, this opens no database."""
        here = sorted(folder for folder in self._home.cases.glob("*") if not folder.name.startswith("."))
        for folder in [*here, *self._remembered()]:
            if is_case(folder) and (but is None or resolved(folder) != but):
                yield folder

    def remember(self, folder: Path) -> None:
        """Add a case that is outside `cases/` to the list."""
        if folder.parent != self._home.cases and folder not in self._remembered():
            folders = [str(known) for known in [*self._remembered(), folder] if is_case(known)]
            make_private_folder(self._home.root)
            with replacing(self._external_list) as stream:
                stream.write(json.dumps(folders).encode())

    def require_idle(self, case: Case) -> None:
        """Raise `BusyError` if a turn or a job is running in the case."""
        if not turns.is_idle(case):
            raise BusyError("A turn or a job is still running in this case, in another process. Stop it first.")

    def delete(self, case: Case) -> None:
        """Close a case and delete it with its evidence, caches, backups and checkpoint. Raises `StoreError`."""
        case.close()
        try:
            # Renamed first, so that a crash leaves no half of a case, and the next start removes the rest.
            with staging_folder(self._home, case.folder.parent) as staging:
                retry_while_held(case.folder.rename, staging)
                case.checkpoint.delete()
                retry_while_held(shutil.rmtree, staging)
        except OSError as error:
            raise StoreError(f"Cannot delete the case. {explain(error)}") from error

    def _remembered(self) -> list[Path]:
        with suppress(OSError, ValueError, TypeError):
            return [Path(folder) for folder in json.loads(self._external_list.read_bytes())]
        return []


def _entry(folder: Path) -> CaseEntry:
    try:
        with closing(Database(folder / FILE_NAME)) as database:
            migrations.check(database)
            for row in database.rows("SELECT title, created_at, archived FROM info"):
                return CaseEntry(folder, row["title"], row["created_at"], bool(row["archived"]))
            raise StoreError(f"The case in {folder} has lost its title.")
    except CaseworkError as error:
        return CaseEntry(folder, folder.name, problem=str(error))
