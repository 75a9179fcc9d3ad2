"""What runs, asks and is denied when there are no rules."""

import pytest

import casework
from casework.engine.policy import Policy
from casework.records.calls import Effect, EffectKind
from casework.system.files import resolved
from casework.system.home import resource
from tests.support.case_driver import posix_only


def verdict(record):
    return record.policy.decision, record.policy.rule


async def test_reading_local_files_and_the_case_runs_unasked(desk, log):
    records = [
        await desk.call("files__read", path=log),
        await desk.call("files__list", path=desk.case.folder),
        await desk.call("evidence__read", id="E1"),
    ]

    assert ([record.status for record in records], desk.person.requests) == (["ok"] * 3, [])


async def test_reading_a_secret_asks(desk, work, home):
    names = [".ssh/config", ".aws/credentials", "Default/Login Data", "server.KEY", "app/.env"]
    for name in names:
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text("x")
    (work / "notes.txt").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\n")

    for path in (*names, "notes.txt", home / "settings.toml"):
        assert verdict(await desk.call("files__read", path=path)) == ("ask", "reads_secret"), path
    assert verdict(await desk.call("files__search", path="app", pattern="x")) == ("ask", "reads_secret")


async def test_reading_another_case_asks(desk, workspace):
    other = await workspace.create_case("Other")

    assert verdict(await desk.call("files__read", path=other.folder / "case.db")) == ("ask", "reads_other_case")


async def test_a_change_or_a_command_asks_each_time(desk):
    desk.person.approves = True
    for _ in range(2):
        await desk.call("files__write", path="a", content="x")
        await desk.call("files__move", path="a", destination="b")
        await desk.call("files__delete", path="b")
    await desk.call("shell__run", command="echo x")

    rules = [request.calls[0].policy.rule for request in desk.person.requests]
    assert rules == ["changes_files"] * 6 + ["runs_command"]


async def test_changing_a_store_or_the_settings_is_denied_without_asking(desk, workspace, home, work, log):
    desk.person.approves = True
    outside = workspace.open_named(str(work / "elsewhere" / "other"), create=True)

    records = [
        await desk.call("files__write", path=home / "settings.toml", content=""),
        await desk.call("files__write", path=home.with_name("HOME") / "mcp.json", content=""),
        await desk.call("files__write", path=outside.folder / "evidence" / "new", content=""),
        await desk.call("files__delete", path=desk.case.folder / "case.db"),
        await desk.call("files__move", path=log, destination=desk.case.folder / "new"),
        await desk.call("files__move", path=home.parent, destination=work / "moved"),
        await desk.call("files__move", path=outside.folder.parent, destination=work / "moved"),
    ]

    assert [verdict(record) for record in records] == [("deny", "protected_path")] * len(records)
    assert desk.person.requests == []


async def test_changing_the_app_itself_is_denied(desk, workspace, log):
    policy = Policy(workspace.home, desk.case.store, workspace.preferences.read)
    record = await desk.call("files__read", path=log)

    for path in (resource("policy/lookups.toml"), resolved(casework.__file__)):
        assert policy.decide(record, [Effect(EffectKind.WRITE, str(path))]).rule == "protected_path"


@posix_only
async def test_a_link_is_judged_by_where_it_leads(desk, work, home):
    (work / "inward").symlink_to(home)
    (home / "settings.toml").rename(work / "dotfile")
    (home / "settings.toml").symlink_to(work / "dotfile")

    assert verdict(await desk.call("files__write", path="inward/new", content="")) == ("deny", "protected_path")
    assert verdict(await desk.call("files__write", path="dotfile", content="")) == ("deny", "protected_path")
    assert verdict(await desk.call("files__read", path="inward/settings.toml")) == ("ask", "reads_secret")
    assert verdict(await desk.call("files__delete", path="inward")) == ("ask", "changes_files")


@pytest.mark.parametrize("broken", ["engine.policy.may_hold_secret", "integrations.files.paths.locate"])
async def test_policy_that_throws_denies(desk, log, monkeypatch, broken):
    monkeypatch.setattr(f"casework.{broken}", lambda *_: 1 / 0)

    record = await desk.call("files__read", path=log)

    assert (record.status, record.policy.rule, record.sha256) == ("denied", "policy_error", None)
