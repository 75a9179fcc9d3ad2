"""What the model may read without asking: the case, and what the analyst typed."""

import io
import json
import os
import tarfile

import pytest

from casework.cli.prompts import TerminalPrompter
from casework.cli.terminal import TerminalDisplay
from casework.engine.typed_paths import typed_paths
from casework.records.approvals import Approval, ApprovalRequest, effects_to_show
from casework.records.settings import SavedRule
from casework.system import paths
from casework.workspace import exports
from casework.workspace.rules import add_rule
from tests.conftest import LOG
from tests.support.case_driver import CaseDriver, posix_only
from tests.support.scripted_model import call, calls, says

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n"


@pytest.fixture
def user(tmp_path):
    """The analyst's home folder, which is outside the working folder."""
    for name in (".bash_history", "client a/notes.txt", "client a/old/memo.txt", "client a/b.log", "client/c.txt"):
        (path := tmp_path / "user" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"private text of {path.name}\n")
    return (tmp_path / "user").resolve()


@pytest.fixture
def host(work):
    for name, text in {
        "var/log/auth.log": LOG,
        "root/.ssh/authorized_keys": "ssh-rsa AAAA intruder\n",
        "k": KEY,
    }.items():
        (path := work / "host" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return work / "host"


@pytest.fixture
def reads(desk, model):
    async def run(path, question="Go on.", tool="files__read", desk=desk, **arguments):
        model.script(call(tool, path=str(path), **arguments), says("Done."))
        return (await desk.ask(question)).calls[0]

    return run


@pytest.mark.parametrize(
    ("tool", "name", "arguments"),
    [
        ("files__read", ".bash_history", {}),
        ("files__hash", "client/c.txt", {}),
        ("files__list", "client", {}),
        ("files__search", "client", {"pattern": "."}),
        ("files__search", "*/*.txt", {"pattern": "."}),
        ("files__search", "no such*", {"pattern": "."}),
        ("logs__query", "client a", {"sql": "FROM log"}),
        ("mail__read", "client/c.txt", {}),
        ("pdf__read", "client/c.txt", {}),
        ("decode__indicators", "client/c.txt", {}),
    ],
)
async def test_every_tool_asks_before_it_reads_a_path_that_nobody_named(reads, model, user, tool, name, arguments):
    record = await reads(user / name, tool=tool, **arguments)

    assert (record.status, record.policy.rule) == ("denied", "reads_outside_case")
    assert "private text" not in json.dumps(model.requests)


async def test_a_typed_file_is_read_and_its_neighbour_is_not(reads, user):
    assert (await reads(user / "client a/notes.txt", f"What is in {user}/client a/notes.txt?")).status == "ok"
    assert (await reads(user / "client a/notes.txt")).status == "ok"
    assert [(await reads(user / name)).status for name in ("client a/b.log", "client/c.txt")] == ["denied"] * 2


@posix_only
async def test_a_typed_folder_covers_what_is_below_it_but_not_where_its_links_lead(reads, user):
    (user / "client a/link").symlink_to(user / ".bash_history")

    assert (await reads(user / "client a/old/memo.txt", f'Look in "{user}/client a".')).status == "ok"
    assert [(await reads(user / "client a" / name)).status for name in ("link", "../client/c.txt")] == ["denied"] * 2


async def test_a_typed_pattern_covers_what_it_matches(reads, user):
    (user / "client/d.log").write_text("x")

    assert (await reads(user / "client/c.txt", f"Search {user}/client/*.txt please")).status == "ok"
    assert (await reads(user / "client/d.log")).status == "denied"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many lines has auth.log?", ["auth.log"]),
        ("Compare (auth.log), and `logs`.", ["auth.log", "logs"]),
        ("Look at logs/ and at my notes/a b.txt, please", ["logs", "my notes/a b.txt"]),
        ('/call files__list {"path": "logs"}', ["logs"]),
        ("Check the logs . Was it success / failure ~ or * else? /* note */ GET / HTTP/1.1 ..", []),
        ('Is there "../" or ".." or "." in any URL? Or ../../ or ..?', []),
        ("GET cgi-bin/../logs/ or cgi-bin/../*.log", []),
        ("missing.log " + "x" * 5000 + ".log a\0b.log", []),
    ],
)
def test_paths_are_told_from_ordinary_words(work, log, question, expected):
    (work / "logs").mkdir()
    (work / "my notes").mkdir()
    (work / "my notes/a b.txt").touch()

    assert typed_paths(question) == [work / name for name in expected]


def test_a_pasted_line_that_names_the_home_folder_or_one_above_opens_nothing(user):
    assert typed_paths(f"cd {user} ; ls {user.parent}/ ; tar czf x.tgz {user}/*") == []


async def test_a_folder_is_asked_about_once_in_a_conversation_and_without_its_subfolders(desk, reads, user):
    desk.person.approves = True
    records = [await reads(user / "client a" / name) for name in ("notes.txt", "b.log", "old/memo.txt")]
    desk.conversation = (await desk.case.start_conversation()).id
    records.append(await reads(user / "client a/b.log"))

    assert [record.policy.decision for record in records] == ["ask", "allow", "ask", "ask"]
    assert {record.status for record in records} == {"ok"}


async def test_the_terminal_asks_once_for_two_reads_of_one_folder(desk, model, user, monkeypatch):
    names = ("client a/notes.txt", "client a/b.log", "client/c.txt")
    model.script(calls(*(("files__read", {"path": str(user / name)}) for name in names)), says("Done."))
    await desk.ask()
    prompter, asked = TerminalPrompter("me", (), TerminalDisplay(live_text=False)), []

    async def approve(record):
        asked.append(record.id)
        return Approval(prompter.name)

    monkeypatch.setattr(prompter, "_approve", approve)
    answers = await prompter.approve(ApprovalRequest("", "C1", "", desk.person.requests[0].calls))

    assert (asked, {answer.approver for answer in answers}) == (["E1", "E3"], {prompter.name})


async def test_a_question_about_a_large_folder_lists_the_folder_and_a_few_files(reads, user):
    for number in range(30):
        (user / f"client/{number}.log").write_text("x")

    shown, further = effects_to_show(await reads(user / "client", tool="files__search", pattern="x"))

    assert (shown[0].target, len(shown) + further) == (str(user / "client"), 32)


async def test_a_path_of_the_analyst_s_own_call_is_read_and_a_run_again_is_not(desk, reads, user):
    refused = await reads(user / ".bash_history")
    await desk.case.call(refused.tool, refused.arguments_raw, desk.frontend, rerun_of=refused.id)

    assert [(await desk.call("files__list", path=path)).status for path in (user, user / "client")] == ["ok", "ok"]
    assert [(await reads(user / name)).status for name in ("client/c.txt", ".bash_history")] == ["ok", "denied"]


async def test_an_attached_folder_is_read_by_its_name_and_by_its_path(desk, reads, user):
    await desk.attach(user / "client a")

    for path in ("client a", user / "client a"):
        assert (await reads(path, tool="files__search", pattern="private")).counts[0] == 3
        assert (await reads(path, tool="files__list")).status == "ok"
    assert (await reads(user, tool="files__list")).status == "denied"


async def test_a_wrong_name_gets_the_list_of_sources_and_no_question(desk, reads, user, log):
    await desk.attach(log)

    assert "auth.log" in (await reads(user / "auth.txt")).error


async def test_an_allow_rule_opens_a_folder(desk, reads, user):
    add_rule(desk.workspace.preferences, SavedRule("allow", tool="files__read", path=str(user / "client")))

    assert [(await reads(user / name)).status for name in ("client/c.txt", ".bash_history")] == ["ok", "denied"]


async def test_nothing_in_an_imported_bundle_opens_a_path(desk, reads, workspace, user, work):
    await desk.attach(user / ".bash_history")
    await desk.call("files__read", path=user / "client/c.txt")
    await reads(user / "client a/b.log", f"Read {user}/client a/b.log")
    await exports.export_bundle(workspace, desk.case, work / "case.casework")
    imported = CaseDriver(workspace, await exports.import_bundle(workspace, work / "case.casework"), desk.conversation)

    for name in (".bash_history", "client/c.txt", "client a/b.log"):
        assert (await reads(user / name, desk=imported)).status == "denied"
    assert (await reads(".bash_history", desk=imported)).status == "ok"


async def test_triage_leaves_out_secrets_and_the_model_needs_approval_only_for_those(desk, model, reads, host):
    await desk.attach(host)
    (host / "k").unlink()

    triage = await desk.ask("/triage")
    assert {record.status.succeeded for record in triage.calls} == {True} and desk.person.requests == []
    assert (await reads("host/root/.ssh/authorized_keys")).status == "ok"
    assert (await reads("host/k")).policy.rule == "reads_secret"
    search = await reads("host", tool="files__search", pattern=".")
    assert (search.status, search.partial, "Not searched: host/k (" in search.preview) == ("ok", True, True)
    assert "1 entry of the folder" in (await reads("host", tool="logs__query", sql="SELECT raw FROM log")).summary
    model.script(calls(*(("evidence__read", {"id": each.id}) for each in triage.calls)), says("Done."))
    # Triage reads the table events, which leaves secrets out, so none of its results needs approval.
    assert {record.status.succeeded for record in (await desk.ask()).calls} == {True}
    assert "`host/k` was not read: it is a file of keys or passwords" in triage.answer
    assert "b3BlbnNzaC1rZXk" not in json.dumps(model.requests)


async def test_a_secret_that_code_read_does_not_reach_the_model_through_its_evidence(desk, model, host):
    await desk.attach(host)
    copies = [await desk.call("files__read", path="host/k"), await desk.call("evidence__read", id="E1")]

    for copy in copies:
        model.script(call("evidence__read", id=copy.id), says("Done."))
        assert (copy.status, (await desk.ask()).calls[0].policy.rule) == ("ok", "reads_secret")
    assert (await desk.ask('/call files__read {"path": "host/k"}')).calls[0].status == "denied"
    assert "b3BlbnNzaC1rZXk" not in json.dumps(model.requests)


async def test_the_original_of_a_redacted_source_asks_although_its_folder_was_typed(desk, model, reads, log):
    log.write_text("token=zq-0123456789\n")
    await desk.attach(log)
    await exports.redact(desk.workspace, desk.case, "zq-0123456789", "A token")

    assert [(await reads(path)).status for path in (log, "auth.log")] == ["denied", "ok"]
    assert "zq-0123456789" not in json.dumps(model.requests)
    assert "changed" not in (await desk.call("files__hash", path=log)).summary
    assert [source.version for source in await desk.attach(log)] == [1]


async def test_an_attached_secret_is_asked_about_once(desk, reads, host):
    await desk.attach(host)
    desk.person.approves = True

    assert [(await reads("host/k")).status for _ in range(2)] == ["ok", "ok"]
    assert len(desk.person.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "arguments"), [("files__search", {"pattern": "."}), ("logs__query", {"sql": "SELECT raw FROM log"})]
)
async def test_a_secret_inside_an_archive_needs_approval_too(desk, model, reads, work, tool, arguments):
    with tarfile.open(work / "host.tgz", "w:gz") as archive:
        for name, text in {"auth.log": LOG, "root/k": KEY}.items():
            (entry := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    await desk.attach(work / "host.tgz")

    by_analyst = await desk.call(tool, path="host.tgz", **arguments)
    refused = await reads("host.tgz", tool=tool, **arguments)
    model.script(call("evidence__read", id=by_analyst.id), says("Done."))
    assert (by_analyst.status, refused.status, (await desk.ask()).calls[0].status) == ("ok", "error", "denied")
    assert "b3BlbnNzaC1rZXk" not in json.dumps(model.requests)

    desk.person.approves = True
    assert "b3BlbnNzaC1rZXk" in (await reads("host.tgz", tool=tool, **arguments)).preview


@pytest.mark.parametrize(
    ("path", "host"),
    [
        (r"\\Server\share\a.log", "server"),
        ("//server/share/a.log", "server"),
        (r"\\server@SSL@443\dav", "server"),
        (r"\\?\UNC\server\share", "server"),
        (r"\??\UNC\server\share", "server"),
        (r"\\?\GLOBALROOT\Device\Mup\server\share", paths.UNKNOWN_HOST),
        (r"\\?\C:\logs", ""),
        (r"C:\logs", ""),
        (r"\logs", ""),
    ],
)
def test_a_windows_network_path_is_known_by_its_text(monkeypatch, path, host):
    with monkeypatch.context() as patch:
        patch.setattr(paths.sys, "platform", "win32")
        found = paths.network_host(path)

    assert found == host


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("files__read", {}),
        ("files__list", {}),
        ("files__search", {"pattern": "x"}),
        ("logs__describe", {}),
        ("files__write", {"content": "x"}),
        ("files__delete", {}),
    ],
)
async def test_a_network_path_is_judged_as_a_send_and_is_not_touched(desk, reads, monkeypatch, tool, arguments):
    share, touched = r"\\files.example\share\a.log", []
    for name in ("stat", "lstat", "scandir"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, *a, real=real, **k: touched.append(str(path)) or real(path, *a, **k))

    asked = await reads(share, f"Read {share}", tool, **arguments)
    await desk.case.amend(desk.case.info, tlp="RED")
    denied = await reads(share, tool=tool, **arguments)

    assert (asked.policy.decision, denied.policy.rule) == ("ask", "tlp_red")
    assert "files.example" in {effect.host for effect in asked.effects}
    assert [path for path in touched if "files.example" in path and not path.startswith("Read ")] == []
