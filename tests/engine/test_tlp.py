"""How far a case's data may travel. "Off this computer" is loopback, classified otherwise."""

import pytest

from casework.cli.prompts import TerminalPrompter
from casework.cli.terminal import TerminalDisplay
from casework.providers import endpoints
from casework.records.settings import SavedRule
from casework.workspace import Frontend
from casework.workspace.rules import add_rule
from tests.support.case_driver import posix_only
from tests.support.scripted_model import call, says
from tests.support.site import approve_for_conversation, redirect, site_fixture, take_for_public  # noqa: F401


async def mark(desk, tlp):
    await desk.case.amend(desk.case.info, tlp=tlp)


async def fetch(desk, model, url):
    model.script(call("web__fetch", url=url), says("Done."))
    return (await desk.ask()).calls[0]


@pytest.fixture
def hosted(monkeypatch):
    monkeypatch.setattr(endpoints.Endpoint, "destination", "hosted.test")


@pytest.mark.parametrize(
    ("tlp", "without_rule", "with_rule"),
    [("CLEAR", "ask", "allow"), ("GREEN", "ask", "allow"), ("AMBER", "ask", "ask"), ("RED", "deny", "deny")],
)
async def test_the_level_decides_whether_a_rule_can_allow_a_send(desk, site, monkeypatch, tlp, without_rule, with_rule):
    take_for_public(monkeypatch)
    await mark(desk, tlp)
    before = await desk.call("web__fetch", url=site.url)
    add_rule(desk.workspace.preferences, SavedRule("allow", host="127.0.0.1"))

    after = await desk.call("web__fetch", url=site.url)

    assert (before.policy.decision, after.policy.decision) == (without_rule, with_rule)
    assert site.visits == ["/"] * (with_rule == "allow")


async def test_a_grant_holds_for_one_host_in_one_conversation(desk, model, site, monkeypatch):
    take_for_public(monkeypatch)
    approve_for_conversation(desk.person)
    first = await fetch(desk, model, f"{site.url}/1")
    desk.person.approves = False

    again = await fetch(desk, model, f"{site.url}/2")
    await fetch(desk, model, f"{site.alias}/other-host")
    desk.conversation = (await desk.case.start_conversation()).id
    await fetch(desk, model, f"{site.url}/other-conversation")

    assert (first.grantable, site.visits, len(desk.person.requests)) == (True, ["/1", "/2"], 3)
    assert (again.policy.decision, again.policy.rule, again.policy.approver) == ("allow", "granted", "tester")
    (grant,) = desk.host_grants()
    assert (grant.case_uid, grant.conversation) == (desk.case.info.uid, first.conversation)


async def test_a_plain_approval_grants_nothing(desk, model, site):
    desk.person.approves = True

    await fetch(desk, model, f"{site.url}/1")
    await fetch(desk, model, f"{site.url}/2")

    assert len(desk.person.requests) == 2


async def test_only_a_send_in_a_conversation_with_no_ask_rule_can_be_granted(desk, model, site):
    approve_for_conversation(desk.person)
    model.script(call("files__write", path="a", content="x"), says("Done."))
    await desk.ask()
    await desk.call("web__fetch", url=site.url)
    add_rule(desk.workspace.preferences, SavedRule("ask", host="127.0.0.1"))
    await fetch(desk, model, site.url)

    assert [request.calls[0].grantable for request in desk.person.requests] == [False] * 3
    assert desk.host_grants() == []


async def test_red_overrides_a_grant_and_the_command_line(desk, model, site, monkeypatch):
    take_for_public(monkeypatch)
    approve_for_conversation(desk.person)
    await fetch(desk, model, f"{site.url}/1")
    await mark(desk, "RED")
    desk.frontend = Frontend(
        TerminalPrompter("tester", ["web__fetch"], TerminalDisplay(live_text=False)), desk.events.append
    )

    record = await fetch(desk, model, f"{site.url}/2")

    assert (record.status, record.policy.rule, site.visits) == ("denied", "tlp_red", ["/1"])


async def test_turning_red_while_the_question_is_open_voids_the_approval(desk, site, monkeypatch):
    take_for_public(monkeypatch)
    desk.person.approves, desk.person.meanwhile = True, lambda: mark(desk, "RED")

    record = await desk.call("web__fetch", url=site.url)

    assert (record.policy.rule, site.visits) == ("tlp_red", [])


async def test_red_lets_a_fetch_reach_this_computer_but_not_be_redirected_off_it(desk, site, monkeypatch):
    take_for_public(monkeypatch, ["localhost"])
    await mark(desk, "RED")
    desk.person.approves = True
    site.pages["/"] = redirect(f"{site.alias}/far")

    record = await desk.call("web__fetch", url=site.url)

    assert (record.effects[1].ruling.rule, site.visits, len(desk.person.requests)) == ("tlp_red", ["/"], 1)


async def test_a_local_address_yields_only_to_a_rule_that_names_it(desk, site):
    await mark(desk, "CLEAR")
    add_rule(desk.workspace.preferences, SavedRule("allow", tool="web__fetch"))
    await desk.call("web__fetch", url=f"{site.url}/unnamed")
    add_rule(desk.workspace.preferences, SavedRule("allow", host="127.0.0.1"))
    await desk.call("web__fetch", url=f"{site.url}/named")

    assert site.visits == ["/named"]


@posix_only
async def test_under_red_no_rule_runs_a_command_unseen(desk, work):
    add_rule(desk.workspace.preferences, SavedRule("allow", command="touch"))
    await mark(desk, "RED")

    record = await desk.call("shell__run", command="touch made")

    assert (record.policy.decision, list(work.iterdir())) == ("ask", [])


async def test_a_red_case_never_reaches_a_hosted_model_whatever_was_agreed_before(desk, model, hosted):
    model.script(says("Hello."))
    await desk.ask()
    await mark(desk, "RED")

    (turn,) = (await desk.ask()).turns

    assert (turn.stop_reason, len(model.requests), len(desk.person.questions)) == ("cancelled", 1, 1)
    assert "TLP:RED" in turn.cause


async def test_turning_red_in_mid_turn_keeps_the_next_request_from_a_hosted_model(desk, model, hosted):
    desk.person.meanwhile = lambda: mark(desk, "RED")
    model.script(call("files__write", path="a", content="x"), says("Never asked for."))

    (turn,) = (await desk.ask()).turns

    assert (turn.stop_reason, len(model.requests)) == ("cancelled", 1)


async def test_a_red_case_can_use_a_model_on_this_computer(desk, model):
    await mark(desk, "RED")
    model.script(says("Hello."))

    assert (await desk.ask()).answer == "Hello."
