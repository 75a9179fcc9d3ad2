"""The file tools that change something: only what was approved, and never a case."""

import pytest

from tests.support.case_driver import posix_only


@pytest.fixture(autouse=True)
def approving(desk):
    desk.person.approves = True


async def test_a_file_is_written_moved_and_deleted_each_after_its_own_approval(desk, work):
    written = await desk.call("files__write", path="new/a.txt", content="é\r\n")
    assert (work / "new/a.txt").read_bytes() == desk.output(written) == "é\r\n".encode()

    await desk.call("files__move", path="new/a.txt", destination="b.txt")
    assert sorted(path.name for path in work.rglob("*")) == ["b.txt", "new"]

    await desk.call("files__delete", path="b.txt")
    await desk.call("files__delete", path="new")
    assert (list(work.iterdir()), len(desk.person.requests)) == ([], 4)


async def test_a_move_never_overwrites_and_a_delete_never_empties_a_folder(desk, work, log):
    (work / "keep").mkdir()
    (work / "keep/a").write_text("kept")

    moved = await desk.call("files__move", path=log, destination="keep/a")
    deleted = await desk.call("files__delete", path="keep")

    assert (moved.status, deleted.status, (work / "keep/a").read_text()) == ("error", "error", "kept")
    assert log.exists()


@posix_only
async def test_replacing_a_file_is_said_beforehand_and_keeps_its_mode(desk, log):
    log.chmod(0o600)

    record = await desk.call("files__write", path=log, content="new")

    assert record.effects[0].note.startswith("Replaces the file")
    assert (log.read_text(), log.stat().st_mode & 0o777) == ("new", 0o600)


@posix_only
async def test_deleting_a_link_leaves_what_it_points_to(desk, work, log):
    (work / "link").symlink_to(log)
    await desk.call("files__delete", path="link")
    assert list(work.iterdir()) == [log]


@posix_only
async def test_no_approval_opens_a_case_or_the_settings_to_change(desk, work, home, log):
    (work / "door").symlink_to(desk.case.folder)

    records = [
        await desk.call("files__write", path="door/case.db", content=""),
        await desk.call("files__write", path=home / "settings.toml", content=""),
        await desk.call("files__delete", path="door/case.db"),
        await desk.call("files__move", path=log, destination="door/evidence/planted"),
        await desk.call("files__move", path=home, destination="elsewhere"),
    ]

    assert {(record.status, record.policy.rule) for record in records} == {("denied", "protected_path")}


@posix_only
async def test_a_link_that_is_turned_while_the_question_is_open_voids_the_approval(desk, work, log):
    data = log.read_bytes()
    (work / "out").symlink_to(work / "harmless")

    async def turn_the_link():
        (work / "out").unlink()
        (work / "out").symlink_to(log)

    desk.person.meanwhile = turn_the_link
    record = await desk.call("files__write", path="out", content="gone")

    assert (record.status, log.read_bytes()) == ("denied", data)
