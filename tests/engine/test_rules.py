"""Standing rules: what they match, and which of them wins."""

import shutil

import pytest

from casework.engine import rule_matching
from casework.engine.rule_matching import RuleMatcher
from casework.records.calls import Effect, EffectKind
from casework.records.errors import UsageError
from casework.records.settings import SavedRule
from casework.workspace.rules import add_rule, revoke_rule
from tests.support.case_driver import posix_only
from tests.support.scripted_model import call, says


def stand(desk, *rules):
    for rule in rules:
        add_rule(desk.workspace.preferences, rule)


async def writing(desk, path):
    return (await desk.call("files__write", path=path, content="x")).policy.decision


async def test_deny_beats_ask_beats_allow_and_a_revoked_rule_is_gone_at_once(desk, work):
    deny, ask = SavedRule("deny", path=str(work)), SavedRule("ask", tool="files__write")
    stand(desk, ask, deny, SavedRule("allow", path=str(work / "a")))
    decisions = [await writing(desk, "a")]
    for rule in (deny, ask):
        revoke_rule(desk.workspace.preferences, rule)
        decisions.append(await writing(desk, "a"))

    assert decisions == ["deny", "ask", "allow"]
    assert (work / "a").read_text() == "x"


@posix_only
async def test_an_allowed_folder_ends_at_its_real_border(desk, work):
    (work / "out").mkdir()
    (work / "out" / "link").symlink_to(work)
    stand(desk, SavedRule("allow", path=str(work / "out")))

    paths = {"out/a/b": "allow", "outside": "ask", "out/../a": "ask", "out/link/a": "ask", "out/.ssh/config": "ask"}

    assert {path: await writing(desk, path) for path in paths} == paths


async def test_an_allow_must_cover_every_effect_of_a_call(desk, work, log):
    stand(desk, SavedRule("allow", path=str(work / "out")))

    record = await desk.call("files__move", path=log, destination="out/auth.log")

    assert (record.policy.decision, log.exists()) == ("ask", True)


async def test_no_rule_lifts_the_protection_of_the_store_or_the_settings(desk, home):
    stand(desk, SavedRule("allow", tool="files__write"), SavedRule("allow", path=str(home / "settings.toml")))

    assert [await writing(desk, path) for path in (home / "settings.toml", desk.case.folder / "a")] == ["deny"] * 2


async def test_a_secret_yields_only_to_a_rule_that_names_it(desk, work):
    (work / ".env").write_text("A=1")
    stand(desk, SavedRule("allow", path=str(work)))
    by_folder = await desk.call("files__read", path=".env")
    stand(desk, SavedRule("allow", path=str(work / ".env")))
    by_name = await desk.call("files__read", path=".env")

    assert (by_folder.status, by_name.status) == ("denied", "ok")


@posix_only
async def test_a_denied_folder_cannot_be_reached_by_a_link_a_wider_search_or_a_move(desk, work):
    (work / "top" / "hr").mkdir(parents=True)
    (work / "top" / "hr" / "pay").write_text("1")
    (work / "link").symlink_to(work / "top" / "hr")
    stand(desk, SavedRule("deny", path=str(work / "top" / "hr")))

    records = [
        await desk.call("files__read", path="link/pay"),
        await desk.call("files__read", path="top/HR/pay"),
        await desk.call("files__search", path="top", pattern="1"),
        await desk.call("files__move", path="top", destination="elsewhere"),
    ]

    assert [(record.policy.decision, record.policy.rule) for record in records] == [("deny", "standing_rule")] * 4


def test_hosts_match_on_label_boundaries():
    rule = RuleMatcher(SavedRule("allow", host="Bücher.TEST."), waiting=False)
    name = "xn--bcher-kva.test"
    hosts = {name: True, f"www.{name}": True, f"not{name}": False, f"{name}.other.test": False, "test": False}

    assert {host: rule.certainly_matches(Effect(EffectKind.SEND, "", host=host)) for host in hosts} == hosts


@posix_only
def test_an_allowed_prefix_matches_whole_words_of_one_plain_command(work, monkeypatch):
    shutil.copy(shutil.which("cat"), work / "cat")
    matching = ["cat -n", "cat  -n a", f"{shutil.which('cat')} -n a", "'cat' -n 'a b;$c'", 'cat -n "a b"']
    other = [
        "./cat -n",
        f"{work}/cat -n",
        "catalog -n",
        "cat -nv",
        "cat a -n",
        "eval cat -n",
        "A=1 cat -n",
        "env cat -n",
    ]
    tails = ["| sh", "; id", "&& id", "& id", "\nid", "$(id)", "`id`", '"$(id)"', "> a", "<(id)", "*", "~", "'a", "\\"]

    commands = matching + other + [f"cat -n {tail}" for tail in tails]

    assert [command for command in commands if rule_matching.begins_with(command, "cat -n")] == matching
    monkeypatch.setenv("PATH", ".")
    assert not rule_matching.begins_with("cat -n", "cat -n")


@posix_only
def test_a_denied_prefix_is_found_however_it_is_respelled(work):
    (work / "tidy").symlink_to(shutil.which("rm"))
    respelled = [
        *("rm -rf a", "  rm\t-rf a", "/bin/rm -rf a", "RM -rf a", "r''m -rf a", '"rm" -rf a', "\\rm -rf a"),
        *("r\\\nm -rf a", "rm -fr a", "rm -f -v -r a", "rm a -rf", "rm${IFS}-rf a", "./tidy -rf a", "A=1 rm -rf a"),
        *("sudo rm -rf a", "id;rm -rf a", "id\nrm -rf a", "echo $(rm -rf a)", "sh -c 'rm -rf a'", "eval rm -rf a"),
        *("ls | xargs rm -rf", "rm 2>&1 -rf a", "rm 'a;b' -rf", "C:\\bin\\rm.exe -rf a"),
    ]
    innocent = ["rm a", "rmdir -rf a", "ls -rf", "ls -rf; rm a"]

    assert [command for command in respelled + innocent if rule_matching.mentions(command, "rm -rf")] == respelled


@posix_only
async def test_an_allowed_command_runs_unasked_unless_it_names_a_guarded_path(desk, work, home):
    stand(
        desk,
        SavedRule("allow", command="touch"),
        SavedRule("deny", path=str(work / "hr")),
        SavedRule("deny", command="whoami"),
    )
    commands = {"touch a": "allow", f"touch {home}/a": "ask", "touch .env": "ask", "touch hr": "ask", "whoami": "deny"}

    assert {text: (await desk.call("shell__run", command=text)).policy.decision for text in commands} == commands
    assert [path.name for path in work.iterdir()] == ["a"]


@pytest.mark.parametrize(("decision", "before"), [("allow", "deny"), ("ask", "deny"), ("deny", "ask")])
async def test_a_rule_can_wait_for_another_tool_to_succeed_in_the_conversation(desk, model, log, decision, before):
    stand(desk, SavedRule(decision, tool="files__write", after="files__hash"))
    write = call("files__write", path="a", content="x")
    model.script(call("files__hash", path="missing"), write, call("files__hash", path=log), write, says("Done."))
    here = (await desk.ask()).calls
    desk.conversation = (await desk.case.start_conversation()).id
    model.script(write, says("Done."))
    (elsewhere,) = (await desk.ask()).calls

    assert [record.policy.decision for record in (here[1], here[3], elsewhere)] == [before, decision, before]


async def test_settings_that_break_in_mid_turn_deny_even_a_read(desk, model, home, log):
    def break_settings(_):
        (home / "settings.toml").write_text("[[rules]]\ndecision = 'deny'\ntol = 'files__read'\n")
        return call("files__read", path=log)

    model.script(break_settings, says("Denied."))

    (record,) = (await desk.ask()).calls

    assert (record.status, record.policy.rule) == ("denied", "policy_error")
    assert "settings.toml is broken" in record.error


async def test_a_bad_rule_is_refused_with_its_cause_and_not_saved(workspace, work):
    causes = {
        SavedRule("allow"): "must name",
        SavedRule("maybe", tool="files__read"): "allow, ask or deny",
        SavedRule("deny", tool="shell"): "not a tool's name",
        SavedRule("deny", tool="files__wirte"): "no tool files__wirte",
        SavedRule("deny", path="reports"): "absolute",
        SavedRule("deny", path=f"{work}/*.log"): "wildcard",
        SavedRule("deny", host="https://site.test/"): "name or an address alone",
        SavedRule("deny", host="127.1"): "usual form",
        SavedRule("allow", command="ls | wc"): "one plain command",
        SavedRule("deny", host="site.test", command="ls"): "only one of",
    }
    for rule, cause in causes.items():
        with pytest.raises(UsageError, match=cause):
            add_rule(workspace.preferences, rule)

    assert workspace.preferences.read().rules == ()


def test_a_rule_is_described_in_one_sentence():
    assert SavedRule("deny", host="site.test").sentence == "Never allow any tool to reach site.test and its subdomains."
    assert SavedRule("allow", tool="files__move", after="files__hash").sentence == (
        "Allow files__move, but deny it until files__hash has succeeded in the conversation."
    )
