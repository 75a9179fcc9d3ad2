"""Evidence that another program removes or blocks, as an antivirus program does with a sample."""

import io
import shutil
from pathlib import Path

import py7zr
import pytest

from casework.records.errors import BlockedCopyError, FileError
from casework.store import blobs, sources
from casework.store.verification import verify_case
from tests.conftest import LOG
from tests.logs.test_collections import zipped
from tests.support.case_driver import windows_only

pytestmark = pytest.mark.wine

LIMIT = 10**9


@pytest.fixture
def case(events):
    return events.case


@pytest.fixture
def verified(events):
    return lambda: verify_case(events.case.folder, events.home.heads)


@pytest.fixture
def antivirus(monkeypatch):
    """It removes a file of the case that holds only the word "sample", as soon as something tries to read it."""
    real = Path.open

    def scan_then_open(path, mode="r", *arguments, **options):
        if mode == "rb" and "events-case" in path.resolve().parts:
            with real(path, "rb") as stream:
                is_harmful = stream.read() == b"sample"
            if is_harmful:
                path.unlink()
        return real(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", scan_then_open)


def test_a_file_whose_copy_is_removed_at_once_is_refused_and_the_case_verifies(case, antivirus, verified, work):
    (work / "a.exe").write_text("sample")

    with pytest.raises(BlockedCopyError, match="antivirus program, exclude the case's folder"):
        sources.attach(case, work / "a.exe", LIMIT)

    assert (sources.current(case), verified().ok) == ([], True)


def test_the_rest_of_its_folder_is_attached_and_it_is_named(case, antivirus, verified, work):
    (work / "host").mkdir()
    (work / "host/a.exe").write_text("sample")
    (work / "host/b.log").write_text(LOG)

    attached, (left_out,) = sources.attach(case, work / "host", LIMIT)

    assert ([source.name for source in attached], verified().ok) == (["host/b.log"], True)
    assert left_out.startswith("a.exe (Another program removed or blocked")


def seven_zipped(files):
    with py7zr.SevenZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [zipped, seven_zipped])
def test_the_rest_of_its_archive_is_read_and_it_is_named(events, antivirus, pack):
    events.add(pack({"a.exe": b"sample", "b.log": LOG.encode()}), "host")

    assert len(events.rows()) == 5
    assert "host/a.exe" in str(events.coverage) and "antivirus" in str(events.coverage)


@pytest.mark.parametrize("harm", ["removed", "emptied"])
@pytest.mark.parametrize("again", ["auth.log", "moved.log"])
def test_attaching_the_file_again_restores_its_copy_and_adds_no_source(case, events, verified, log, work, harm, again):
    (source,), _ = sources.attach(case, log, LIMIT)
    copy = sources.location(case, source)
    copy.unlink() if harm == "removed" else copy.write_bytes(b"")
    assert (verified().ok, blobs.RESTORE_ADVICE in verified().notes) == (False, True)

    assert sources.attach(case, log.rename(work / again), LIMIT) == ([source], [])

    assert (verified().ok, sources.current(case), len(events.rows())) == (True, [source], 5)


def test_a_missing_copy_says_how_to_restore_it(case, log):
    (source,), _ = sources.attach(case, log, LIMIT)
    sources.location(case, source).unlink()

    with pytest.raises(FileError, match="attach the same file again"):
        case.blobs.get(source.sha256).open()


def test_a_grown_log_that_was_restored_replaces_its_earlier_version_again(case, log, work):
    sources.attach(case, log, LIMIT)
    log.write_bytes(log.read_bytes() * 2)
    (grown,), _ = sources.attach(case, log, LIMIT)
    sources.location(case, grown).unlink()
    (work / "other.log").write_text("other")
    sources.attach(case, work / "other.log", LIMIT)

    sources.attach(case, log, LIMIT)

    assert [source.name for source in sources.current(case)] == ["auth.log", "other.log"]


@windows_only
def test_a_locked_file_is_left_out_of_its_folder_and_named(case, log, work):
    import win32file

    (work / "host").mkdir()
    for name in ("a.log", "b.log"):
        shutil.copy(log, work / "host" / name)
    path = str(work / "host/a.log")
    lock = win32file.CreateFile(path, win32file.GENERIC_READ, 0, None, win32file.OPEN_EXISTING, 0, 0)

    attached, left_out = sources.attach(case, work / "host", LIMIT)
    lock.Close()

    assert ([source.name for source in attached], left_out) == (["host/b.log"], ["a.log (not a file that can be read)"])
