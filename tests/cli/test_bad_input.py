"""Bad input gets a message that names the cause, and nothing already saved is lost."""

import json
import os
import shutil
import subprocess
import sys

import keyring
import keyring.backends.fail
import pytest

from casework.records.errors import StoreError
from tests.conftest import LOG
from tests.support.case_driver import CaseDriver, casework, command, posix_only
from tests.support.scripted_model import says

pytestmark = pytest.mark.slow

AS_ROOT = sys.platform == "linux" and os.geteuid() == 0


@pytest.fixture(autouse=True)
def earlier_work(cli, log, home):
    """The case `c` has E1 before each test, and must still have it afterwards."""
    cli("call", "c", "files__read", {"path": log})
    yield
    assert cli("evidence", "c", "E1").out == LOG.encode()
    assert "running" not in [record["status"] for record in cli("calls", "c", "--json").json]


@posix_only
@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent", "no such file|no file"), ("pipe", "is a pipe"), (os.devnull, "is a device"), ("loop", "link|no file")],
)
def test_a_path_that_is_no_ordinary_file_is_named_by_every_way_in(cli, work, path, cause):
    os.mkfifo(work / "pipe")
    (work / "loop").symlink_to("loop")

    for arguments in (
        ("files__read", {"path": path}),
        ("files__hash", {"path": path}),
        ("files__search", {"path": path, "pattern": "x"}),
        ("files__list", {"path": "."}, "--attach", path),
    ):
        result = cli("call", "c", *arguments, "--json")
        assert (result.status, path in result.json["error"]) == (1, True)
        assert any(words in result.json["error"].lower() for words in cause.split("|"))


@posix_only
def test_an_unreadable_file_is_named(work):
    (work / "locked").touch(mode=0)
    # Root reads anything, until it gives that up.
    humble = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if AS_ROOT else []

    for flags in ([], ["--attach", "locked"]):
        reading = command("call", "c", "files__read", '{"path": "locked"}', "--json", *flags)
        result = subprocess.run([*humble, *reading], capture_output=True)
        assert json.loads(result.stdout)["error"] == f"Cannot read {work / 'locked'}: Permission denied."


@posix_only
def test_an_endless_output_is_ended_at_the_limit_and_its_start_kept(cli, home):
    (home / "settings.toml").write_text("[limits]\noutput_bytes = 1_000_000\n")

    record = cli("call", "c", "shell__run", {"command": "yes"}, "--approve", "shell__run", "--json").json

    assert (record["status"], record["partial"], "limit of 1.0 MB" in record["error"]) == ("error", True, True)
    assert cli("evidence", "c", record["id"]).out == b"y\n" * 500_000


@posix_only
def test_a_write_that_fails_midway_is_an_error_that_keeps_what_fitted(cli, work):
    import resource

    (work / "big").write_bytes(data := os.urandom(3 * 2**20))

    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20 + 5, 2**20 + 5))

    record = json.loads(casework("call", "c", "files__read", '{"path": "big"}', "--json", preexec_fn=shrink).stdout)

    assert (record["status"], record["partial"], "File too large" in record["error"]) == ("error", True, True)
    assert cli("evidence", "c", record["id"]).out == data[: 2**20]


def test_output_that_would_fill_the_disk_is_ended_while_there_is_room_to_say_so(cli, work, small_disk):
    (work / "big").write_bytes(bytes(30 * 10**6))

    endless = cli("call", small_disk / "c", "shell__run", {"command": "yes"}, "--approve", "shell__run", "--json")
    attached = cli("call", small_disk / "c", "files__list", {"path": "."}, "--attach", "big")

    assert (endless.json["status"], "No space left" in endless.json["error"]) == ("error", True)
    assert (attached.status, "No space left" in attached.err) == (1, True)
    assert list((small_disk / "c/scratch").iterdir()) == []


def fill(disk):
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free))


async def test_a_disk_that_fills_under_an_open_case_is_named_and_loses_nothing(workspace, small_disk, log):
    desk = CaseDriver(workspace, workspace.open_named(str(small_disk / "c"), create=True), None)
    saved = await desk.call("files__read", path=log)
    fill(small_disk)

    with pytest.raises(StoreError, match="disk is full"):
        await desk.call("files__hash", path=log)

    assert desk.output(saved) == LOG.encode()
    (small_disk / "ballast").unlink()
    assert (await desk.call("files__hash", path=log)).id == "E2"


def test_opening_a_case_on_a_full_disk_names_the_cause(cli, small_disk, log):
    cli("call", small_disk / "c", "files__read", {"path": log})
    fill(small_disk)

    refused = cli("call", small_disk / "c", "files__hash", {"path": log})

    assert (refused.status, "disk is full" in refused.err) == (1, True)


def test_a_dead_server_is_named(cli, model):
    model.close()
    asked = cli("ask", "c", "Why?", "--base-url", model.url, "--json")
    assert (asked.status, asked.json["stop_reason"]) == (1, "provider_error")
    assert f"{model.url.removesuffix('/v1')}: the connection was refused" in asked.err


def test_with_no_keyring_a_key_can_still_come_from_the_environment(cli, model, home, monkeypatch):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    (home / "settings.toml").write_text(f'model = "m"\n[models.m]\nbase_url = "{model.url}"\nneeds_key = true\n')
    model.script(says("Hello."))

    asked = cli("ask", "c", "Why?")
    assert (asked.status, "no keyring" in asked.err, model.requests) == (1, True, [])

    monkeypatch.setenv("CASEWORK_API_KEY", "sk-from-the-environment")
    assert cli("ask", "c", "Why?").status == 0
    assert model.headers[0]["Authorization"] == "Bearer sk-from-the-environment"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[limits\n", "line 1"),
        (b"[limits]\nmax_step = 3\n", "max_step"),
        (b"[limits]\nmax_steps = 0\n", "max_steps"),
        (b'model = "absent"\n', "[models.absent]"),
        (b"# caf\xe9\n", "not UTF-8"),
    ],
)
def test_a_broken_settings_file_is_named_and_left_as_it_is(cli, home, log, content, cause):
    (home / "settings.toml").write_bytes(content)

    for arguments in (("ask", "c", "Why?"), ("call", "c", "files__read", {"path": log})):
        result = cli(*arguments, "--json")
        assert (result.status, "settings.toml" in result.err, cause in result.json["error"]) == (1, True, True)
    assert (home / "settings.toml").read_bytes() == content


def test_a_mistyped_attachment_leaves_no_empty_case(cli, home):
    result = cli("call", "new", "files__list", {"path": "."}, "--attach", "nowhere.log")

    assert (result.status, "nowhere.log" in result.err, (home / "cases/new").exists()) == (1, True, False)
