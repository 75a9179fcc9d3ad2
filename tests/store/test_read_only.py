"""A case on read-only media can be read, verified and exported, and is not changed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from casework.records.errors import StoreError
from casework.records.memory import MemoryEntry, Todo
from casework.records.review import CallFilter
from casework.store import turns
from casework.workspace import exports, search
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import CaseDriver, command, posix_only

pytestmark = [pytest.mark.slow, posix_only]

SIDE_FILES = pytest.mark.parametrize("side_files", [(), ("wal",), ("wal", "shm")], ids=["closed", "wal", "wal and shm"])


async def copy_case(desk, log, target, side_files):
    """Copy a case in the middle of a turn. With side files, all of its work is still in the WAL."""
    await desk.attach(log)
    await desk.call("files__read", path="auth.log")
    await CaseMemory(desk.workspace, desk.case).add(Todo, MemoryEntry(text="Ring the owner"))
    _, lock = turns.admit(desk.case.store, desk.conversation, "Cut off")
    if not side_files:
        desk.case.store.database.value("PRAGMA wal_checkpoint(TRUNCATE)")
    left_out = ["scratch", *(f"case.db-{kind}" for kind in ("wal", "shm") if kind not in side_files)]
    shutil.copytree(desk.case.folder, target, ignore=shutil.ignore_patterns(*left_out))
    lock.release()


def write_protect(disk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def unprivileged(*arguments):
    """Run the command line so that permissions bind it, which they do not bind root."""
    if os.geteuid() == 0 and not (sys.platform == "linux" and shutil.which("setpriv")):
        pytest.skip("root cannot give up its right to write everywhere without setpriv")
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    return subprocess.run([*prefix, *command(*arguments)], capture_output=True, stdin=subprocess.DEVNULL, text=True)


@SIDE_FILES
async def test_the_commands_read_verify_and_export_a_case_that_they_may_not_write(desk, log, work, side_files):
    await copy_case(desk, log, case := work / "copy", side_files)
    for path in (case, *case.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = contents(case)

    assert unprivileged("evidence", case, "E1").stdout == log.read_text()
    assert "Ring the owner" in unprivileged("memory", case).stdout
    for arguments in (("verify", case), ("export", case, "--format", "bundle", "--output", "a.zip")):
        printed = json.loads(unprivileged(*arguments, "--json").stdout)
        assert (printed.get("ok"), printed.get("head", {}).get("hash")) == (True, desk.case.head().hash), printed
    refused = unprivileged("call", case, "files__read", '{"path": "auth.log"}')

    assert (refused.returncode, "is read-only" in refused.stderr) == (1, True)
    assert contents(case) == before


@SIDE_FILES
async def test_on_a_read_only_disk_search_works_and_each_write_says_why_it_fails(desk, log, small_disk, side_files):
    await copy_case(desk, log, small_disk / "case", side_files)
    write_protect(small_disk)
    workspace = desk.workspace

    case = workspace.open(small_disk / "case")
    await case.recover()

    assert [entry.problem for entry in workspace.cases()] == ["", ""]
    assert [call.id for call in await search.find_calls(case, CallFilter(text="accepted PASSWORD"), 5)] == ["E1"]
    assert (case.running(), case.head()) == (set(), desk.case.head())
    assert case.transcript("C1", 1).turns[0].stop_reason == "interrupted"
    for write in (
        lambda: CaseDriver(workspace, case, "C1").ask(),
        lambda: CaseDriver(workspace, case, "C1").attach(log),
        lambda: CaseMemory(workspace, case).add(Todo, MemoryEntry(text="More")),
        lambda: exports.redact(workspace, case, "Failed password", "A test"),
        lambda: workspace.delete_case(case),
    ):
        with pytest.raises(StoreError, match="is read-only"):
            await write()


async def test_an_older_copy_on_a_read_only_disk_opens_and_is_not_taken_for_the_latest(desk, log, small_disk):
    await copy_case(desk, log, small_disk / "case", ())
    write_protect(small_disk)
    await desk.case.start_conversation()

    case = desk.workspace.open(small_disk / "case")

    assert [notice.kind for notice in case.store.unsaved_notices] == ["rollback"]
    assert "older copy" in (await exports.verify_case(desk.workspace, case.folder)).problems[0]
