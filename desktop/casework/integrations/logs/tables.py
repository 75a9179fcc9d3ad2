"""From a `path` to its parsed table, by way of the cache. DuckDB and the parsers are imported only in a worker."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from casework.integrations.definition import Context
from casework.integrations.files.places import expand_as_judged, permit_secret_inside
from casework.integrations.files.versions import version_note
from casework.integrations.logs.cache import Cache, Entry
from casework.integrations.logs.originals import Original, original
from casework.integrations.logs.progress import Step
from casework.integrations.logs.report import Assumptions, Report
from casework.records.calls import FileRead
from casework.records.errors import FileError, ToolError
from casework.records.wording import counted
from casework.system import workers

T = TypeVar("T")

# Each may take a gigabyte, and all the cores.
_workers = threading.BoundedSemaphore(2)
_WAIT_SECONDS = 0.05


class Loaded(Struct, frozen=True):
    entry: Entry
    report: Report
    reads: tuple[FileRead, ...]
    # What of a folder could not be opened.
    left_out: list[str]
    changed: str

    @property
    def partial(self) -> bool:
        return self.report.partial or bool(self.left_out)

    @property
    def caveats(self) -> str:
        missed = f" {counted(len(self.left_out), 'entry', 'entries')} of the folder could not be opened."
        return "".join(f" {each}" for each in self.report.caveats) + missed * bool(self.left_out) + self.changed


def load(context: Context, path: str, assumed: Assumptions) -> Loaded:
    places, left_out = expand_as_judged(context, path)
    if not places:
        raise FileError("The folder holds no file that can be read.")
    cache = Cache(context.case.folder)
    with context.unhurried():
        originals = [original(place, partial(context.write, b"")) for place in places]
        entry = cache.entry(originals, assumed)
        if (report := entry.report()) is None:
            with entry.held(partial(_wait, context)):
                if entry.report() is None:
                    cache.tidy()
                    _run(context, partial(_loading, originals, assumed, entry), partial(_show_step, context))
            report = entry.report()
    if report is None:
        raise ToolError("The log's parsed form was removed while it was being made. Run the call again.")
    with_secrets = {file.secret_in for file in report.files}
    for place, each in zip(places, originals, strict=True):
        if each.name in with_secrets:
            permit_secret_inside(context, place)
    reads = [place.consumed(each.sha256, each.size) for place, each in zip(places, originals, strict=True)]
    return Loaded(entry, report, tuple(reads), left_out, version_note(context.case, places, reads))


def select(context: Context, tables: Mapping[str, Loaded], sql: str) -> int:
    """Write the rows as the call's output, and return how many there are."""
    return _run(context, partial(_selecting, {name: each.entry for name, each in tables.items()}, sql), context.write)


def _run(context: Context, job: Callable[[Path], Generator[bytes, None, T]], write: Callable[[bytes], None]) -> T:
    with _turn_to_work(context), Cache(context.case.folder).working_folder() as work:
        return workers.stream(partial(job, work), write, context.on_stop)


def _loading(originals: list[Original], assumed: Assumptions, entry: Entry, work: Path) -> Generator[bytes, None, None]:
    from casework.integrations.logs import loading

    return loading.load(originals, assumed, entry, work)


def _selecting(tables: dict[str, Entry], sql: str, work: Path) -> Generator[bytes, None, int]:
    from casework.integrations.logs import querying

    return querying.select(tables, sql, work)


@contextmanager
def _turn_to_work(context: Context) -> Iterator[None]:
    with context.unhurried():
        while not _workers.acquire(timeout=_WAIT_SECONDS):
            _wait(context)
    try:
        yield
    finally:
        _workers.release()


def _wait(context: Context) -> None:
    # Writing nothing is how a loop hears that it has been stopped.
    context.write(b"")
    context.progress("Waiting for another log")


def _show_step(context: Context, encoded: bytes) -> None:
    step = msgspec.json.decode(encoded, type=Step)
    context.progress(step.text, step.fraction)
