"""Where an export may be written, and the command that writes it."""

import json
import os
import stat

import pytest

from casework.records.errors import FileError, UsageError
from casework.records.exports import FORMATS, ExistingFileError, Export, Rendering
from casework.records.memory import MemoryEntry, Todo
from casework.records.verification import Verification
from casework.reports.destination import ExportTarget
from casework.system import temporary
from casework.workspace import exports
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import casework, posix_only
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
            await exports.save(desk.workspace, desk.case, NOTE, path, force=True)
        with pytest.raises(UsageError):
            await exports.export_bundle(desk.workspace, desk.case, path, force=True)

    assert log.read_bytes() == original and not (desk.case.folder / "a.txt").exists()


async def test_a_write_that_fails_leaves_the_old_file_alone(desk, work, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := work / "note.txt").write_text("old")
    with monkeypatch.context() as patch, pytest.raises(FileError, match="No space left"):
        patch.setattr(os, "fsync", full)
        await exports.save(desk.workspace, desk.case, NOTE, path, force=True)

    assert (list(work.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.slow
async def test_the_keys_that_the_app_holds_reach_the_mask(desk, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", "zq-held-by-the-app")
    await CaseMemory(desk.workspace, desk.case).add(Todo, MemoryEntry(text="Rotate zq-held-by-the-app"))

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


@posix_only
@pytest.mark.parametrize("nameless", [True, False])
async def test_exports_bundles_and_saved_evidence_are_private(desk, log, work, monkeypatch, nameless):
    if not nameless:
        monkeypatch.setattr(temporary, "_open_nameless", lambda _: None)
    (source,) = await desk.attach(log)
    (out := work / "out").mkdir()
    (out / "replaced").write_text("old")
    (out / "replaced").chmod(0o666)

    await exports.save(desk.workspace, desk.case, NOTE, out / "note")
    await exports.save(desk.workspace, desk.case, NOTE, out / "replaced", force=True)
    await exports.export_bundle(desk.workspace, desk.case, out / "bundle")
    await desk.case.source(source.id)[1].save_copy(out / "copy")

    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()}
    assert modes == dict.fromkeys(["note", "replaced", "bundle", "copy"], 0o600)
    assert (out / "copy").read_bytes() == log.read_bytes()


async def test_only_an_unchanged_export_is_replaced_without_force(desk, log, work):
    (source,) = await desk.attach(log)
    await exports.save(desk.workspace, desk.case, NOTE, work / "note")
    await exports.export_bundle(desk.workspace, desk.case, work / "note")
    await exports.save(desk.workspace, desk.case, NOTE, work / "note")
    await desk.case.source(source.id)[1].save_copy(work / "saved.log")
    others = {
        "edited": b"new, with my own remarks",
        "same size": b"old",
        "lookalike.csv": b"type,value,verdict,judged_by,defanged,tags,evidence,item,tlp,record_verified\r\na,b\r\n",
        "ticket.md": f"Ledger head: entry {desk.case.head().seq}, hash {desk.case.head().hash}\n".encode(),
        "saved.log": log.read_bytes(),
    }

    for name, content in others.items():
        (path := work / name).write_bytes(content)
        with pytest.raises(ExistingFileError):
            await exports.save(desk.workspace, desk.case, NOTE, path)
        with pytest.raises(ExistingFileError):
            await exports.export_bundle(desk.workspace, desk.case, path)
        assert path.read_bytes() == content
        await exports.save(desk.workspace, desk.case, NOTE, path, force=True)
        assert path.read_bytes() == b"new"


async def test_a_bundle_is_replaced_only_by_its_own_case(desk, work):
    await exports.export_bundle(desk.workspace, desk.case, work / "old.casework")
    other = await desk.workspace.create_case("Other")

    with pytest.raises(ExistingFileError):
        await exports.export_bundle(desk.workspace, other, work / "old.casework")
    assert (await exports.export_bundle(desk.workspace, desk.case, work / "old.casework")).ok


async def test_a_file_that_appears_during_an_export_is_not_replaced(desk, work):
    target = ExportTarget(work / "late.log", work / "staging", desk.workspace.home, desk.case.folder)

    with pytest.raises(ExistingFileError), target.writing() as stream:
        stream.write(b"export")
        target.path.write_text("a log")

    assert target.path.read_text() == "a log"
