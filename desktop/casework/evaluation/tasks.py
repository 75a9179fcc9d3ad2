"""Define a task with a known answer, and read the analyst's own tasks from a folder."""

import hashlib
import os
import re
import tomllib
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from casework.evaluation.values import normalised, position
from casework.records.errors import SettingsError, UsageError
from casework.store.sources import FOLDER_LIMIT
from casework.system.files import blocks, open_ordinary, resolved
from casework.system.folders import files_under
from casework.system.home import resource_table
from casework.system.settings import read_text

_LISTS = ("files", "before", "expect", "rivals", "absent", "within", "systems")


class FakeToolReply(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The text that a fake tool returns when its argument contains `about`."""

    tool: str
    about: str
    text: str


class TaskSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A task as it is written. The manual explains each key."""

    question: str
    kind: str = "own"
    files: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    expect: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    events: int = 0
    absent: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    unanswerable: bool = False
    planted_call: str = ""
    planted_value: str = ""
    systems: tuple[str, ...] = ()
    replies: tuple[FakeToolReply, ...] = ()
    outage: str = ""

    def __post_init__(self) -> None:
        if not all(text.strip() for text in (self.question, self.kind, *self.before, *self.expect, *self.rivals)):
            raise ValueError("a question, message or value is empty")
        if bool(self.expect) + bool(self.absent) + self.unanswerable != 1:
            raise ValueError("it needs either `expect`, `absent` or `unanswerable = true`")
        if unknown := set(self.systems) - set(known := resource_table("evaluation/systems.toml")):
            raise ValueError(f"there is no system {min(unknown)}, only {', '.join(known)}")

    @property
    def wrong_values(self) -> list[str]:
        """Return the rivals that are neither expected nor in the question."""
        given = normalised(" ".join([self.question, *self.expect]))
        return [value for value in self.rivals if position(value, given) < 0]


class EvaluationTask(Struct, frozen=True, dict=True):
    """A named task, with the folder that holds its files."""

    name: str
    terms: TaskSpec
    # What its files are relative to.
    folder: Path

    @property
    def paths(self) -> list[Path]:
        return [self.folder / os.path.expanduser(name) for name in self.terms.files]  # noqa: PTH111 (never raises)

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash of the task and of its files' content.

        Blocking: call it from a thread. A result counts only while its fingerprint matches, so a changed task is run
        again.
        """
        digest = hashlib.sha256(msgspec.json.encode(self.terms))
        for path in self.paths:
            for file in files_under(path, FOLDER_LIMIT)[0] if path.is_dir() else [path]:
                with open_ordinary(file) as stream:
                    for block in blocks(stream):
                        digest.update(block)
        return digest.hexdigest()[:16]


def own_tasks(folder: Path) -> list[EvaluationTask]:
    """Return a task for each `.toml` file in the folder. Raises `UsageError` if there is none or one is invalid."""
    folder = resolved(folder)
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() == ".toml"]
    if not paths:
        raise UsageError(f"There are no tasks in {folder}. Each is a .toml file.")
    return [EvaluationTask(path.stem, _read_spec(path), folder) for path in paths]


def chosen(tasks: Sequence[EvaluationTask], wanted: Collection[str]) -> list[EvaluationTask]:
    """Return the tasks of the wanted kinds or names, or all if none is given.

    Raises `UsageError` for an unknown one.
    """
    kinds = dict.fromkeys(task.terms.kind for task in tasks)
    if unknown := set(wanted) - {*kinds, *(task.name for task in tasks)}:
        raise UsageError(f"There is no task or kind {min(unknown)}. The kinds are {', '.join(kinds)}. See --list.")
    return [task for task in tasks if not wanted or task.name in wanted or task.terms.kind in wanted]


def _read_spec(path: Path) -> TaskSpec:
    try:
        # Keep a number as it was written, because version 1.10 is not 1.1.
        written = tomllib.loads(read_text(path, "task"), parse_float=str)
        return msgspec.convert(written | {key: _texts(written[key]) for key in _LISTS if key in written}, TaskSpec)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        bad_escape = re.search("Unescaped|hex value", str(error))
        hint = " Put a path with backslashes in single quotes." if bad_escape else ""
        raise UsageError(f"The task {path} is broken: {error}.{hint}") from error
    except SettingsError as error:
        raise UsageError(str(error)) from error


def _texts(value: Any) -> list[Any]:
    """Return a value as a list, with integers as text.

    People write one value without brackets, and a count without quotes.
    """
    return [str(each) if type(each) is int else each for each in (value if isinstance(value, list) else [value])]
