"""Files that another program has open, which Windows can neither rename nor delete."""

import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from casework.store.case import Case
from casework.store.verification import verify_case
from casework.system import held_files
from casework.system.files import replacing
from tests.cli.conftest import cli  # noqa: F401
from tests.support.case_driver import windows_only

pytestmark = [pytest.mark.wine, windows_only]


@pytest.fixture
def scanner(monkeypatch):
    """Like an antivirus program, it has a file open at the first try to rename or delete it, or its folder."""
    seen = set()

    @contextmanager
    def holding(path):
        files = [path] if path.is_file() else [each for each in path.rglob("*") if each.is_file()]
        is_new = path not in seen and path.suffix != ".lock"
        seen.add(path)
        stream = files[0].open("rb") if files and is_new else None
        try:
            yield
        finally:
            if stream:
                stream.close()

    def scanned(real):
        def act(path, *arguments, **options):
            with holding(path):
                return real(path, *arguments, **options)

        return act

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(Path, name, scanned(getattr(Path, name)))
    return seen


def test_a_file_is_replaced_once_its_reader_has_closed_it(log):
    threading.Timer(0.2, log.open("rb").close).start()

    with replacing(log) as stream:
        stream.write(b"new")

    assert log.read_bytes() == b"new"


def test_a_file_that_stays_open_gives_an_error_and_keeps_its_content(log, work, monkeypatch):
    monkeypatch.setattr(held_files, "WAIT_SECONDS", 0.1)
    before = log.read_bytes()

    with log.open("rb"), pytest.raises(PermissionError), replacing(log) as stream:
        stream.write(b"new")

    assert (log.read_bytes(), list(work.iterdir())) == (before, [log])


async def test_the_same_bytes_are_stored_again_while_their_file_is_open(desk, log, work):
    await desk.attach(log)
    (kept,) = (desk.case.store.folder / "evidence").iterdir()

    with kept.open("rb"):
        await desk.attach(shutil.copy(log, work / "copy.log"))

    assert [source.sha256 for source in desk.case.store.sources.where()] == [kept.name] * 2
    assert verify_case(desk.case.store.folder, desk.workspace.home.heads).ok


async def test_a_case_opens_while_a_leftover_is_open(desk, monkeypatch):
    monkeypatch.setattr(held_files, "WAIT_SECONDS", 0)
    folder, heads = desk.case.store.folder, desk.workspace.home.heads

    with (leftover := folder / "scratch/crashed.part").open("wb"):
        Case(folder, heads).close()
    assert leftover.exists()

    Case(folder, heads).close()
    assert not leftover.exists()


async def test_a_case_is_deleted_under_a_scanner(scanner, desk, log, home):
    await desk.attach(log)

    await desk.workspace.delete_case(desk.case)

    assert list((home / "cases").iterdir()) == []


def test_the_life_of_a_case_passes_under_a_scanner(scanner, events, cli, log, home):  # noqa: F811
    assert len(events.read(log.read_bytes())) == 5
    commands = [
        ("attach", "c", log),
        ("export", "c", "--format", "bundle", "--output", "c.casework"),
        ("import", "c.casework"),
        ("verify", "c"),
    ]

    for command in commands:
        assert (result := cli(*command)).status == 0, result.err

    assert {".part", ".draft", ".unsettled", ".unfinished"} <= {path.suffix for path in scanner}
    assert [*home.rglob("*.part"), *home.rglob("*.draft"), *home.rglob("*.unsettled")] == []
