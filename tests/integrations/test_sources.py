"""What is read is what was attached, and any change since is announced."""

import gzip
import hashlib
import os
import sys

import pytest

from casework.records.errors import FileError
from casework.workspace import exports
from tests.support.case_driver import posix_only
from tests.support.scripted_model import says

pytestmark = pytest.mark.slow

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse names that are not Unicode")


async def read(desk, path):
    return desk.output(await desk.call("files__read", path=path))


async def test_a_source_outlives_the_rotation_of_its_original(desk, log):
    data = log.read_bytes()
    (source,) = await desk.attach(log)
    assert (source.path, source.size, source.sha256) == (str(log), len(data), hashlib.sha256(data).hexdigest())

    log.write_bytes(b"rotated\n")
    assert await read(desk, "auth.log") == data
    assert "changed since it was attached" in (await desk.call("files__read", path=log)).summary
    log.unlink()
    assert await read(desk, log) == data


async def test_attaching_again_makes_a_version_only_if_the_bytes_differ(desk, log):
    data, first = log.read_bytes(), await desk.attach(log)
    assert await desk.attach(log) == first

    log.write_bytes(b"rotated\n")
    await desk.attach(log)

    assert [(source.name, source.version) for source in desk.case.sources()] == [("auth.log", 2), ("auth.log@1", 1)]
    assert (await read(desk, "auth.log"), await read(desk, "auth.log@1")) == (b"rotated\n", data)


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"auth.log": b"one\ntwo\nthree\n"}, ["auth.log"]),
        ({"auth.log": b"three\n"}, ["auth.log", "auth.log@1"]),
        ({"auth.log": b"one\nTWO\nthree\n"}, ["auth.log", "auth.log@1"]),
        ({"auth.log": b""}, ["auth.log", "auth.log@1"]),
        ({"auth.log": b"new\n", "auth.log.1": b"one\ntwo\nmore\n"}, ["auth.log", "auth.log.1"]),
        ({"auth.log": b"new\n", "auth.log.1.gz": gzip.compress(b"one\ntwo\n")}, ["auth.log", "auth.log.1.gz"]),
    ],
    ids=["grown", "rotated", "edited", "emptied", "rotated beside it", "rotated and compressed"],
)
async def test_a_version_stays_in_view_once_unless_a_later_source_holds_its_bytes(desk, work, files, names):
    (work / "logs").mkdir()
    for contents in ({"auth.log": b"one\ntwo\n"}, files):
        for name, data in contents.items():
            (work / "logs" / name).write_bytes(data)
        await desk.attach(work / "logs")

    assert [source.name.removeprefix("logs/") for source in desk.case.sources()] == names
    for path in ("logs", "logs/auth.log*"):
        assert (await desk.call("files__search", path=path, pattern="^two")).counts[0] == 1


async def test_a_log_that_was_compressed_since_it_was_attached_is_read_once(desk, work):
    (work / "logs").mkdir()
    (dated := work / "logs/auth.log-20260303").write_bytes(b"one\n")
    await desk.attach(work / "logs")
    dated.with_name(f"{dated.name}.gz").write_bytes(gzip.compress(b"one\n"))
    dated.unlink()
    await desk.attach(work / "logs")

    assert (await desk.call("files__search", path="logs", pattern="one")).counts[0] == 1


async def test_a_redacted_log_is_replaced_by_the_same_log_grown(desk, log):
    await desk.attach(log)
    await exports.redact(desk.workspace, desk.case, "198.51.100.9", "An address")
    log.write_bytes(log.read_bytes() + b"more\n")
    await desk.attach(log)

    assert [source.name for source in desk.case.sources()] == ["auth.log"]


async def test_the_model_is_told_of_a_version_that_was_rotated_away(desk, model, log):
    await desk.attach(log)
    log.write_bytes(b"rotated\n")
    await desk.attach(log)
    model.script(says("Done."))
    await desk.ask()

    assert '["auth.log", "auth.log@1"]' in model.requests[0]["messages"][0]["content"]
    newest = await desk.call("files__search", path="auth.log", pattern="Accepted")
    assert newest.partial and "add @1 to the name" in newest.summary
    assert (await desk.call("logs__query", path="auth.log", sql="FROM log")).partial
    assert (await desk.ask('/call logs__query {"path": "auth.log", "sql": "FROM log"}')).calls[0].partial
    triage = await desk.ask("/triage auth.log")
    assert "`203.0.113.77` had 1 failed login" in triage.answer and not triage.assessment.caveats
    assert (await desk.call("files__search", path="*.log", pattern="Accepted")).counts[0] == 1


async def test_two_files_of_one_name_stay_apart(desk, log, work):
    (work / "web").mkdir()
    (work / "web/auth.log").write_bytes(b"web\n")

    await desk.attach(log)
    await desk.attach(work / "web/auth.log")

    assert (await read(desk, "auth.log"), await read(desk, "auth-2.log")) == (log.read_bytes(), b"web\n")


@pytest.mark.parametrize("tool", ["files__read", "files__hash"])
async def test_a_file_that_changed_between_reads_is_announced_once(desk, log, tool):
    await desk.call("files__search", path=log, pattern="sshd")
    log.write_bytes(b"rotated\n")

    assert "changed since E1 read it" in (await desk.call(tool, path=log)).summary
    assert "changed" not in (await desk.call(tool, path=log)).summary


async def test_a_change_to_any_file_of_a_folder_is_announced(desk, work):
    for name in "abc":
        (work / name).write_text("before")
    await desk.call("files__search", path=work, pattern="e")
    (work / "c").write_text("after")

    assert "1 file has changed since E1 read it" in (await desk.call("files__search", path=work, pattern="e")).summary


async def test_a_file_over_the_limit_is_linked_and_its_change_or_loss_is_named(desk, log):
    desk.limit(preserve_bytes=10)
    (source,) = await desk.attach(log)
    assert (source.preserved, list((desk.case.folder / "evidence").iterdir())) == (False, [])
    assert await read(desk, "auth.log") == log.read_bytes()

    log.write_bytes(b"rotated away\n")
    await desk.attach(log)
    await desk.call("files__read", path="auth.log")
    assert "changed since it was attached" in (await desk.call("files__read", path="auth.log@1")).summary

    log.unlink()
    assert "linked, not preserved" in (await desk.call("files__search", path="auth.log", pattern="a")).error


async def test_a_copy_that_was_altered_inside_the_case_is_an_error(desk, log):
    (source,) = await desk.attach(log)
    (desk.case.folder / "evidence" / source.sha256).write_bytes(b"nothing happened\n")

    record = await desk.call("files__search", path="auth.log", pattern="Failed")

    assert (record.status, "no longer has the hash" in record.error) == ("error", True)


@posix_only
@pytest.mark.parametrize("name", ["my log (1).txt", "журнал 😀", "-rf", "a\nb", "%s'\"; --", "me@1", "~", "CON"])
async def test_an_odd_name_is_only_a_name(desk, work, name):
    (work / name).write_bytes(b"inside\n")
    await desk.attach(work / name)
    (work / name).unlink()

    assert await read(desk, name) == b"inside\n"


@linux_only
async def test_names_that_differ_only_in_bytes_that_are_not_text_stay_apart(desk, work):
    (work / "logs").mkdir()
    for name in (b"m\xfcller", b"m\xf6ller"):
        (work / "logs" / os.fsdecode(name)).write_bytes(b"hit " + name.hex().encode())

    assert (await desk.call("files__search", path=work / "logs", pattern="hit")).counts == (2, 2, 2)
    await desk.attach(work / "logs")
    again = await desk.call("files__search", path="logs", pattern="hit")
    live = await desk.call("files__search", path=work / "logs", pattern="hit")

    assert [source.name for source in desk.case.sources()] == [r"logs/m\udcf6ller", r"logs/m\udcfcller"]
    assert (again.counts, live.summary) == ((2, 2, 2), "2 lines match, of 2 searched in 2 files.")


async def test_the_case_s_own_folder_and_an_empty_folder_are_refused(desk, work):
    for path, cause in ((desk.case.folder / "case.db", "own folder"), (work.parent, "own folder"), (work, "no files")):
        with pytest.raises(FileError, match=cause):
            await desk.attach(path)


async def test_a_file_attached_alone_is_still_part_of_its_folder(desk, work):
    (work / "logs").mkdir()
    for name in ("a.log", "b.log"):
        (work / "logs" / name).write_bytes(b"hit\n")
    await desk.attach(work / "logs/a.log")
    await desk.attach(work / "logs")

    assert (await desk.call("files__search", path="logs", pattern="hit")).counts == (2, 2, 2)


@posix_only
async def test_what_a_folder_holds_that_cannot_be_read_is_named_and_the_rest_is_used(desk, work):
    folder = work / "logs"
    folder.mkdir()
    (folder / "a.log").write_bytes(b"hit\n")
    (folder / "gone.log").symlink_to(work / "nowhere")
    (folder / "up").symlink_to(work)
    os.mkfifo(folder / "pipe")

    searched = await desk.call("files__search", path=folder, pattern="hit")
    attached = await desk.attach(folder)

    assert (searched.status, searched.partial, searched.counts[0]) == ("ok", True, 1)
    assert [source.name for source in attached] == ["logs/a.log"]
    for told in (desk.output(searched).decode(), desk.events[-1].text):
        assert all(name in told for name in ("gone.log (", "pipe (", f"up (a link to {work}, outside the folder)"))


@posix_only
async def test_a_link_that_leads_out_of_a_folder_is_left_out_and_listed_with_its_target(desk, work):
    (work / "host/etc").mkdir(parents=True)
    (work / "mine.txt").write_text("the analyst's own hit")
    (work / "host/etc/real").write_text("hit")
    (work / "host/etc/inside").symlink_to("real")
    (work / "host/etc/absolute").symlink_to(work / "mine.txt")
    (work / "host/etc/relative").symlink_to("../../mine.txt")
    (work / "host/etc/chained").symlink_to("relative")

    live = [await desk.call("files__search", path=work / path, pattern="hit") for path in ("host", "host/etc/*")]
    attached = await desk.attach(work / "host")

    assert {source.path for source in attached} == {str(work / "host/etc/real")}
    assert all(call.partial and b"analyst" not in desk.output(call) for call in live)
    assert desk.events[-1].text.splitlines()[1:] == [
        f"etc/absolute (a link to {work / 'mine.txt'}, outside the folder)",
        "etc/chained (a link to relative, outside the folder)",
        "etc/relative (a link to ../../mine.txt, outside the folder)",
    ]
