"""Where an export may be written, and the command that writes it."""

import json
import os

import pytest

from casework.records.errors import FileError, UsageError
from casework.records.exports import FORMATS, Export, Rendering
from casework.records.memory import Entry, Todo
from casework.records.seals import Verification
from casework.workspace import exports
from casework.workspace.memory import CaseMemory
from tests.support.desk import casework, posix_only
from tests.support.sealed import tamper

NOTE = Export(FORMATS["note"], Rendering(b"new", "new"), Verification())


@posix_only
async def test_no_export_replaces_a_source_or_enters_a_store(desk, log, work):
    await desk.attach(log)
    other, original = await desk.workspace.create_case("Other"), log.read_bytes()
    (work / "link").symlink_to(log)
    (work / "door").symlink_to(desk.case.folder)

    for path in (
        log,
        work / "link",
        work / "door" / "a.txt",
        other.folder / "case.db",
        desk.workspace.home.settings,
        work,
    ):
        with pytest.raises(UsageError):
            await exports.save(desk.workspace, desk.case, NOTE, path)

    assert log.read_bytes() == original and not (desk.case.folder / "a.txt").exists()


async def test_a_write_that_fails_leaves_the_old_file_alone(desk, work, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := work / "note.txt").write_text("old")
    with monkeypatch.context() as patch, pytest.raises(FileError, match="No space left"):
        patch.setattr(os, "fsync", full)
        await exports.save(desk.workspace, desk.case, NOTE, path)

    assert (list(work.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.slow
async def test_the_keys_that_the_app_holds_reach_the_mask(desk, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", "zq-held-by-the-app")
    await CaseMemory(desk.workspace, desk.case).add(Todo, Entry(text="Rotate zq-held-by-the-app"))

    export = await exports.render(desk.workspace, desk.case, FORMATS["note"])

    assert b"Rotate [credential]" in export.rendering.content


@pytest.mark.slow
async def test_the_command_writes_the_file_and_exits_1_if_the_record_does_not_verify(desk, work):
    sound = casework("export", "Test case", "--format", "pdf", "--output", "a.pdf", "--json")
    tamper(desk.case.store, "UPDATE conversations SET title = 'Another'")
    altered = casework("export", "Test case", "--format", "note", "--output", "a.txt")

    printed = json.loads(sound.stdout)
    assert (sound.returncode, printed["ok"], printed["head"]["hash"]) == (0, True, desk.case.head().hash)
    assert (work / printed["path"]).read_bytes().startswith(b"%PDF")
    assert altered.returncode == 1 and b"NOT verified" in altered.stdout and "WARNING" in (work / "a.txt").read_text()
