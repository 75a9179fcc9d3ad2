"""Resolve a tool's `path` argument to sources of the case, or else to files on this computer."""

import json
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casework.integrations.definition import ToolContext
from casework.records.calls import Effect, EffectKind, FileRead
from casework.records.cases import Source
from casework.records.errors import FileError, ToolError
from casework.records.interfaces import Arguments
from casework.store import sources
from casework.store.blobs import RESTORE_ADVICE
from casework.store.case import Case
from casework.system.files import path_text, resolved
from casework.system.folders import files_under
from casework.system.paths import has_wildcard, matches_glob, network_host, resolved_offline
from casework.system.secret_files import holds_secret

_NAMES_IN_A_HINT = 10


class ResolvedPath(Struct, frozen=True):
    """One file or folder that a `path` argument names."""

    name: str
    # The resolved path that policy judges. For a source, it is where the file came from.
    path: Path
    # Where the bytes are. For a preserved source, it is the case's copy.
    location: Path
    source: Source | None = None
    # For a path inside an attached archive: what it adds to the source's name. `members.py` unpacks it.
    inner: str = ""

    @property
    def archive_reads(self) -> tuple[FileRead, ...]:
        """Return the record of having read the archive that it is in, if it is in one."""
        if not (self.inner and self.source):
            return ()
        return (replace(self, inner="").consumed(self.source.sha256, self.source.size),)

    def effects(self) -> list[Effect]:
        """Return what reading it does."""
        if self.source and (self.source.preserved or resolved_offline(self.path) == self.path):
            secret = self.source.secret or holds_secret(self.source.path, self.location)
            return [Effect(EffectKind.READ, str(self.path), attached=True, secret=secret)]
        path = resolved_offline(self.path) if self.source else self.path
        return [Effect(EffectKind.READ, str(path)), *network_effects(path)]

    def require(self, case: Case) -> None:
        """Raise `FileError` if it does not exist, or is inside an archive."""
        if self.inner:
            raise FileError(
                f"{self.name} would be inside a source, and this tool takes only whole ones. For its records, query "
                "events where the column source is that name. For its text, use files__read."
            )
        if self.location.exists():
            return
        if self.source and self.source.preserved:
            raise FileError(f"The case's copy of {self.name} is missing. {RESTORE_ADVICE}")
        if self.source:
            raise FileError(f"{self.name} was linked, not preserved, and there is no longer a file {self.path}.")
        names = [source.name for source in sources.current(case)[:_NAMES_IN_A_HINT]]
        hint = f" The case's sources are {json.dumps(names, ensure_ascii=False)}." if names else ""
        raise FileError(f"There is no file {self.path}.{hint}")

    def consumed(self, sha256: str, size: int) -> FileRead:
        """Return the record of having read it. Raises `FileError` if the case's copy has been altered."""
        if self.inner:
            return FileRead(path_text(self.path) + self.inner, sha256, size)
        source = self.source
        if source and source.preserved and source.sha256 != sha256:
            raise FileError(f"The case's copy of {source.name} no longer has the hash that it was attached with.")
        return FileRead(path_text(self.path), sha256, size, source.id if source and source.preserved else None)


def locate(case: Case, text: str) -> ResolvedPath:
    """Return the source of that name, a path inside one, or else the path on this computer, which need not exist."""
    if source := sources.by_name(case, text):
        return of_source(case, source)
    if (source := sources.holding(case, text)) and not sources_below(case, text):
        name = text.rstrip("/")
        return replace(of_source(case, source), name=name, inner=name.removeprefix(source.name))
    path = resolved_offline(text)
    if (network_host(path) or not path.exists()) and (source := case.sources.last("path = ?", [path_text(path)])):
        return of_source(case, source)
    return ResolvedPath(text, path, path)


def network_effects(path: Path) -> list[Effect]:
    """Return the send that touching a network path is, or nothing for a local path."""
    host, note = network_host(path), "Contacts this host, which may be sent your login"
    return [Effect(EffectKind.SEND, str(path), note, host)] if host else []


def reads_path(arguments: Arguments, case: Case) -> list[Effect]:
    return locate(case, arguments["path"]).effects()


def reads_all(case: Case, paths: Iterable[str]) -> list[Effect]:
    """Return the effects of reading files, folders or globs: each folder of this computer, and then every file."""
    effects: list[Effect] = []
    for text in paths:
        named, (files, _) = locate(case, text), expand(case, text)
        # The result names what it leaves out of a folder, so the folder itself is read too.
        if not files or (not any(file.source for file in files) and files != [named] and named.path.is_dir()):
            effects += named.effects()
        # An attached secret among other files is settled while the call runs. See `expand_as_judged`.
        each_file = (effect for file in files for effect in file.effects())
        effects += (effect for effect in each_file if len(files) == 1 or not effect.secret)
    return list(dict.fromkeys(effects))


def permit_secret_inside(context: ToolContext, file: ResolvedPath) -> None:
    """Tell policy that an archive or message has turned out to hold a secret. Raises `ToolError` if refused."""
    note = "Holds a file of keys or passwords"
    context.permit_blocking(Effect(EffectKind.READ, str(file.path), note, attached=bool(file.source), secret=True))


def sources_below(case: Case, folder: str) -> list[Source]:
    """Return the sources of the attached folder of that name, or none if there is no such folder."""
    prefix = folder.rstrip("/") + "/"
    return [source for source in sources.current(case) if source.name.startswith(prefix)]


def expand(case: Case, text: str) -> tuple[list[ResolvedPath], list[str]]:
    """Return the files that a name, a folder or a glob stands for, and the entries that were left out."""
    file = locate(case, text)
    if file.source is None and (below := sources_below(case, text)):
        return [of_source(case, source) for source in below], []
    if network_host(file.path):
        # Listing it would contact the host before that is approved, so it can only be one file.
        return [file], []
    if file.source is None and not file.location.exists() and has_wildcard(text):
        matched, left_out = _matching(case, text)
        return (matched, left_out) if matched or left_out else ([file], [])
    if not file.location.is_dir():
        return [file], []
    found, left_out = files_under(file.location, sources.FOLDER_LIMIT)
    names = (path.relative_to(file.location).as_posix() for path in found)
    return [ResolvedPath(name, path, path) for name, path in zip(names, map(resolved, found), strict=True)], left_out


def expand_checked(context: ToolContext, text: str) -> tuple[list[ResolvedPath], list[str]]:
    """Return what `expand` does, for a running call. Raises `ToolError` if it would read what policy did not see.

    An attached secret among other files is left out if a model will see the output, so that the rest needs no question.
    """
    files, left_out = expand(context.case, text)
    checked = {effect.target for effect in context.effects}
    for file in [each for each in files if str(each.path) not in checked]:
        if not (effect := file.effects()[0]).secret:
            raise ToolError("The folder changed after policy judged it. Nothing was read.")
        if context.call.reaches_model:
            files.remove(file)
            left_out.append(f"{file.name} (it may hold keys or passwords; read it by itself to ask for approval)")
        else:
            context.permit_blocking(effect)
    for file in files:
        file.require(context.case)
    return files, left_out


def _matching(case: Case, pattern: str) -> tuple[list[ResolvedPath], list[str]]:
    """Return the sources that a glob matches, or else this computer's files. Only `**` enters subfolders."""
    if matched := [each for each in sources.current(case) if matches_glob(sources.without_version(each), pattern)]:
        return [of_source(case, source) for source in matched], []
    parts = Path(pattern).parts
    fixed = next(number for number, part in enumerate(parts) if has_wildcard(part))
    folder, rest = resolved(Path(*parts[:fixed])), "/".join(parts[fixed:])
    found, left_out = files_under(folder, sources.FOLDER_LIMIT, "" if "**" in rest else rest)
    named = {file.relative_to(folder).as_posix(): resolved(file) for file in found}
    return [ResolvedPath(name, path, path) for name, path in named.items() if matches_glob(name, rest)], left_out


def of_source(case: Case, source: Source) -> ResolvedPath:
    location = sources.location(case, source)
    return ResolvedPath(source.name, Path(source.path), location, source)
