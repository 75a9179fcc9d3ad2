"""Case folders: what they are named, who can read them, and that deleting leaves nothing."""

import os
import re

import pytest

from casework.records.errors import StoreError, UsageError
from casework.store.case_list import folder_name
from tests.support.case_driver import posix_only

HOSTILE = ["../x", "..", ".", "/etc/x", "a/b", "a\\b", "C:\\x", "CON", "nul.txt", "Com1", "x.", ".x", "a:b", "a\0", "é"]


async def test_no_title_becomes_a_path(workspace, home):
    for title in [*HOSTILE, "x" * 200]:
        case = await workspace.create_case(title)

        assert (case.info.title, case.folder.parent) == (title, home / "cases")
        assert re.fullmatch("[a-z0-9-]{0,41}[0-9a-f]{8}", case.folder.name)
    assert len(workspace.cases()) == len(HOSTILE) + 1


def test_a_plain_title_is_its_folder_s_name():
    assert folder_name("INC-2026.041_b") == "INC-2026.041_b"


async def test_the_command_line_s_names_stay_under_cases(workspace, home, work):
    for name in ("../x", "a/../../x", "..\\x", " "):
        with pytest.raises(UsageError):
            workspace.open_named(name, create=True)

    case = workspace.open_named("CON", create=True)

    assert (case.folder.parent, case.folder.name.upper() != "CON") == (home / "cases", True)
    assert workspace.open_named("CON") is case
    assert sorted(path.name for path in work.parent.iterdir()) == ["home", "work"]


async def test_two_cases_of_one_title_are_two_cases(workspace):
    one, other = await workspace.create_case("Phish"), await workspace.create_case("Phish")
    assert one.folder != other.folder
    assert one.info.uid != other.info.uid


async def test_a_folder_of_other_files_is_not_made_into_a_case(workspace, work, log):
    with pytest.raises(StoreError, match="holds other files"):
        workspace.open_named(str(work), create=True)
    assert list(work.iterdir()) == [log]


@posix_only
async def test_a_case_is_for_its_owner_alone_whatever_the_umask(workspace, work):
    before = os.umask(0)
    try:
        (work / "chosen").mkdir()
        cases = [await workspace.create_case("Own"), workspace.open_named(str(work / "chosen"), create=True)]
    finally:
        os.umask(before)

    for case in cases:
        paths = (case.folder, case.folder / "evidence", case.folder / "case.db")
        assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0]


async def test_deleting_a_case_leaves_no_trace_of_it_and_spares_the_rest(desk, home, log):
    other = await desk.workspace.create_case("Other")
    before = set(home.rglob("*"))
    await desk.attach(log)
    await desk.call("files__read", path="auth.log")
    for name in ("backups", "cache"):
        (desk.case.folder / name).mkdir(exist_ok=True)
        (desk.case.folder / name / "old.db").write_bytes(log.read_bytes())
    uid = desk.case.info.uid

    await desk.workspace.delete_case(desk.case)

    ours = {path for path in before if path.is_relative_to(desk.case.folder) or uid in path.name}
    assert set(home.rglob("*")) == before - ours
    assert [entry.folder for entry in desk.workspace.cases()] == [other.folder]
    assert log.exists()
