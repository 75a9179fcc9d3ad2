"""Store results in a file that gains one line for each task, so that a stopped run can continue."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from casework.evaluation.scoring import TaskScore
from casework.records.conversations import StopReason
from casework.records.errors import FileError
from casework.records.models import TokenUsage
from casework.system.files import explain, sync_file


class RunConfig(Struct, frozen=True):
    """The model and settings of a run. Results are added up in one column only if these are equal."""

    model: str
    server: str
    window: int
    bare: bool
    max_steps: int
    time_budget: float
    # The SHA-256 of the profile's own instructions, if it has any.
    instructions: str
    casework: str


class TaskResult(Struct, frozen=True):
    """The answer, score and cost of one task. `contender` is the configuration that it ran with."""

    contender: RunConfig
    task: str
    kind: str
    fingerprint: str
    question: str
    expected: tuple[str, ...]
    unanswerable: bool
    answer: str
    score: TaskScore
    stop_reason: StopReason
    cause: str
    steps: int
    usage: TokenUsage
    duration_ms: int
    # The folder, under `cases/`, with the evidence.
    case: str


class ResultsFile:
    """The JSON Lines file of results. It is only ever appended to."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def latest(self) -> dict[tuple[RunConfig, str, str], TaskResult]:
        """Return the newest result for each configuration, task and fingerprint. Damaged lines are skipped."""
        found = {}
        with suppress(FileNotFoundError):
            for line in self._path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    result = msgspec.json.decode(line, type=TaskResult)
                    found[result.contender, result.task, result.fingerprint] = result
        return found

    def add(self, result: TaskResult) -> None:
        """Append a result and flush it to disk. Raises `FileError` if it cannot be written."""
        try:
            with self._path.open("a+b") as stream:
                stream.seek(max(stream.tell() - 1, 0))
                unfinished = stream.read(1) not in (b"", b"\n")
                stream.seek(0, os.SEEK_END)
                stream.write((b"\n" if unfinished else b"") + msgspec.json.encode(result) + b"\n")
                stream.flush()
                sync_file(stream.fileno())
        except OSError as error:
            raise FileError(f"Cannot save the result. {explain(error)}") from error
