"""Decide which paths of this computer the analyst has opened to the model."""

import os
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath

from casework.engine.typed_paths import is_too_wide, typed_paths
from casework.records.calls import Author, CallStatus, EffectKind
from casework.records.cases import NoticeKind
from casework.store import sources
from casework.store.case import Case
from casework.system.files import path_text
from casework.system.paths import has_wildcard, network_host

# The kinds of grant. A typed path covers all below it, an approved folder only the files directly in it.
_TYPED, _FOLDER, _SECRET = "typed:", "folder:", "secret:"


def folder_key(path: Path) -> str:
    """Return the grant that approving a read of this file or folder gives."""
    return _FOLDER + path_text(path if not network_host(path) and path.is_dir() else path.parent)


def secret_key(path: str) -> str:
    """Return the grant that lets a model see an attached secret."""
    return _SECRET + path


def typed_path_keys(case: Case, conversation: str, question: str) -> list[str]:
    """Return the grants for a question's paths that the conversation lacks. Blocking: call it from a thread."""
    access = ReadAccess(case, conversation)
    keys = [_TYPED + path_text(path) for path in typed_paths(question)]
    return [key for key in keys if not access.has(key)]


class ReadAccess:
    """What one conversation may read without a question, at one moment. An imported bundle opens nothing."""

    def __init__(self, case: Case, conversation: str | None) -> None:
        self._case = case
        self._conversation = conversation

    def has(self, key: str) -> bool:
        """Return whether the conversation holds this grant."""
        return key in self._grants

    def covers(self, path: Path) -> bool:
        """Return whether a resolved path was attached, typed or written by the model, or is in an approved folder."""
        text = path_text(path)
        lineage = {text, *map(path_text, path.parents)}
        return (
            not lineage.isdisjoint(self._typed)
            or any(path_text(path.parent) == folder and fnmatch(path.name, name) for folder, name in self._patterns)
            or self.has(folder_key(path))
            or text in self._attached
            or not lineage.isdisjoint(self._read_by_analyst)
            or text in self._written
        )

    def was_redacted(self, path: Path) -> bool:
        """Return whether a file is the original of a source from which a secret was redacted."""
        return path_text(path) in self._redacted

    @cached_property
    def _redacted(self) -> set[str]:
        hashes = sources.unredacted_hashes(self._case)
        return {source.path for source in self._case.sources.where() if source.sha256 in hashes} if hashes else set()

    @cached_property
    def _grants(self) -> set[str]:
        held = self._case.grants.where("case_uid = ? AND conversation = ?", [self._case.info.uid, self._conversation])
        return {grant.destination for grant in held}

    @cached_property
    def _typed(self) -> set[str]:
        return {key.removeprefix(_TYPED) for key in self._grants if key.startswith(_TYPED)}

    @cached_property
    def _patterns(self) -> list[tuple[str, str]]:
        return [(folder, name) for folder, name in map(os.path.split, self._typed) if has_wildcard(name)]

    @cached_property
    def _attached(self) -> set[str]:
        """Return the paths of the sources' originals, and of the attached folders that they came from."""
        found: set[str] = set()
        for source in [] if self._case.notices.count("kind = ?", [NoticeKind.IMPORT]) else sources.current(self._case):
            path, below_root = Path(source.path), PurePosixPath(source.name).parts[1:]
            found.add(source.path)
            if below_root and path.parts[-len(below_root) :] == below_root:
                found.update(map(str, path.parents[: len(below_root)]))
        return found

    @cached_property
    def _read_by_analyst(self) -> set[str]:
        """Return the paths given to `casework call`. A model's call that the analyst ran again does not count."""
        condition = "asked_by = ? AND rerun_of IS NULL AND number > ?"
        calls = self._case.calls.where(condition, [Author.ANALYST, imported_calls(self._case)])
        effects = (effect for call in calls if call.status.succeeded for effect in call.effects)
        read = {effect.target for effect in effects if effect.kind is EffectKind.READ and not effect.attached}
        return {target for target in read if not is_too_wide(Path(target))}

    @cached_property
    def _written(self) -> set[str]:
        """Return the files that the conversation wrote. A move has two effects, and so is left out."""
        condition = "conversation = ? AND status = ? AND json_array_length(effects) = 1 AND number > ?"
        calls = self._case.calls.where(condition, [self._conversation, CallStatus.OK, imported_calls(self._case)])
        return {call.effects[0].target for call in calls if call.effects[0].kind is EffectKind.WRITE}


def imported_calls(case: Case) -> int:
    """Return how many of the case's calls came in a bundle. They prove nothing about what happened here."""
    arrival = case.notices.last("kind = ?", [NoticeKind.IMPORT])
    return int(arrival.details["calls"]) if arrival else 0
