"""What is never sent, and what is sent only with approval."""

import base64

import pytest

from casework.integrations.intel.indicators import LookupKind, checked_indicator
from casework.integrations.mcp import naming
from casework.records.errors import UsageError
from casework.records.services import OutOfBoundsError
from casework.records.settings import AnalystSettings, SavedRule, ServiceSettings
from casework.workspace.rules import add_rule
from tests.support.api import KEY, api_fixture, set_up  # noqa: F401
from tests.support.scripted_model import call, says
from tests.support.site import take_for_public

ANALYST = AnalystSettings(
    address_ranges=("93.184.0.0/16", "2606:2800::/32"), domains=("Ours.example", "bücher.example")
)
PRIVATE = """
10.0.0.5 192.168.1[.]1 172.16.0.1:8080 127.0.0.1 169.254.1.1 100.64.0.1 224.0.0.251 198.51.100.7 10.0.0.0/8
::1 fd00::1 fe80::1%eth0 [fd00::1]:443 ::ffff:10.0.0.5 ::FFFF:a00:5 ::10.0.0.5 64:ff9b::10.0.0.5 2002:a00:5::1
hxxp://10[.]0[.]0[.]5/a http://[::ffff:10.0.0.5]/ root@10.0.0.5 010.000.000.005 １０.0.0.5 10.0.0.5.wildcard.example
ws-14 localhost DC01.corp printer.local nas.lan 5.0.0.10.in-addr.arpa http://intranet/wiki
https://evil.example/?next=http%3A%2F%2F10.0.0.5%2F https://evil.example/?h=dc01.site.internal
"""
OWN = f"""
ours.example OURS.EXAMPLE. mail.ours.example ours[.]example ours(dot)example ours。example ｏｕｒｓ.example
hxxps://vpn.ours[.]example:8443/x bob@ours.example bob[at]mail.ours[.]example mailto:bob@ours.example ours.example/a
http://evil.example@ours.example/ http://ours.example@evil.example/ http://ours%2Eexample/ http://ours.example\\@e.example/
https://evil.example/?u=bob@ours.example https://evil.example/?u=bob%2540ours%252Eexample
https://evil.example/#{base64.b64encode(b"bob@ours.example").decode()} https://evil.example/ours.example.html
BÜCHER.example www.xn--bcher-kva.example https://evil.example/?d=b%C3%BCcher.example
93.184.216.34 ::ffff:93.184.216.34 http://93.184.216[.]34/ 2606:2800:0::1 https://evil.example/?ip=93.184.216.34
https://evil.example/?ip=2606:2800::1 http://ours.example@s.example/
"""


def refusal(text):
    try:
        return checked_indicator(text, list(LookupKind), ANALYST)
    except OutOfBoundsError as error:
        return error.rule
    except UsageError:
        return "invalid"


@pytest.mark.parametrize(
    ("spellings", "rule"),
    [
        (PRIVATE.split(), "private_indicator"),
        (OWN.split(), "own_indicator"),
        (["", "a.example b.example", "abc123", "127.1", "0x7f.1", "http://2130706433/", "8.8.8.0/24"], "invalid"),
        (["a.example\u200b", "http://[x/", "../../users/me", "a." * 200 + "example", "x" * 9000], "invalid"),
    ],
    ids=["private", "own", "ambiguous", "malformed"],
)
def test_every_spelling_is_refused(spellings, rule):
    assert {text: refusal(text) for text in spellings} == dict.fromkeys(spellings, rule)


def test_what_only_resembles_the_analyst_s_own_can_be_looked_up():
    others = ["notours.example", "ours.example.evil.example", "93.185.0.1", "_dmarc.evil.example", "2a00:1450::1"]
    others += ["http://[2a00:1450::1]/a", "https://evil.example/notours.example/v1.2.3?t=12:30:45"]

    assert list(map(refusal, others)) == others


async def test_every_lookup_refuses_before_anyone_is_asked(desk, api):
    for name in ("rdap", "virustotal", "abuseipdb", "urlscan", "abusech"):
        await set_up(desk, name, api.url)
    await set_up(desk, "dns", api.url.removeprefix("http://"))
    desk.workspace.preferences.update(analyst=ANALYST)
    tools = [spec.name for spec in desk.workspace.tools() if spec.name.startswith("lookup_")]

    records = [await desk.call(tool, indicator=text) for tool in tools for text in ("10.0.0.5", "a@ours[.]example")]

    assert [(each.status, each.policy.rule) for each in records] == [
        ("denied", "private_indicator"),
        ("denied", "own_indicator"),
    ] * 8
    assert (desk.person.requests, api.requests) == ([], [])


async def test_a_domain_made_one_s_own_while_the_question_is_open_is_not_sent(desk, api):
    async def claim():
        desk.workspace.preferences.update(analyst=ANALYST)

    await set_up(desk, "urlscan", api.url)
    desk.person.meanwhile = claim

    record = await desk.call("lookup_urlscan__search", indicator="ours.example")

    assert (record.policy.rule, api.requests) == ("own_indicator", [])


async def test_the_case_s_tlp_decides_and_the_approver_sees_what_is_sent(desk, api, monkeypatch):
    await set_up(desk, "virustotal", api.url)
    take_for_public(monkeypatch)
    desk.person.approves = False
    add_rule(desk.workspace.preferences, SavedRule("allow", tool="lookup_virustotal__report"))
    decisions = []

    for tlp in ("AMBER", "RED", "GREEN"):
        await desk.case.amend(desk.case.info, tlp=tlp)
        decisions.append((await desk.call("lookup_virustotal__report", indicator="EVIL[.]example")).policy.decision)

    assert (decisions, len(api.requests)) == (["ask", "deny", "allow"], 1)
    (effect,) = desk.person.requests[0].calls[0].effects
    assert (effect.kind, effect.host, effect.target) == ("send", "127.0.0.1", "evil.example")


@pytest.mark.slow
async def test_a_lookup_costs_the_model_nothing_until_it_is_set_up(desk, api, model):
    model.script(call("lookup_abuseipdb__check", indicator="93.184.216.34"), says("No."), says("Yes."))

    (record,) = (await desk.ask()).calls
    await set_up(desk, "abuseipdb", api.url)
    await desk.ask()

    assert record.status == "denied" and "casework setup abuseipdb" in record.error
    assert not any(name in str(model.requests[0]) for name in ("lookup_", "siem__"))
    assert "lookup_abuseipdb__check" in str([model.requests[2]["tools"], model.requests[2]["messages"][0]])


async def test_a_changed_address_never_gets_the_old_key(desk, api, home, vault):
    await set_up(desk, "virustotal", api.url)
    with pytest.raises(UsageError, match="never taken to a new address"):
        await desk.workspace.services.save("virustotal", ServiceSettings(on=True, address=api.alias, has_key=True))
    with pytest.raises(UsageError, match="without encryption"):
        await desk.workspace.services.save("virustotal", ServiceSettings(on=True, address="http://mirror.example"), KEY)
    settings = home / "settings.toml"
    settings.write_text(settings.read_text().replace(api.url, f"{api.alias}/edited"))

    record = await desk.call("lookup_virustotal__report", indicator="evil.example")

    assert "not in the keyring" in record.error
    assert (api.requests, list(vault.stored.values())) == ([], [KEY])


async def test_a_reply_that_comes_after_the_lookup_was_switched_off_is_stale(desk, api):
    await set_up(desk, "urlscan", api.url)
    api.answers[""] = lambda _: desk.workspace.preferences.update(lookups={}) or {"results": []}

    assert (await desk.call("lookup_urlscan__search", indicator="evil.example")).status == "stale"


def test_a_server_named_after_a_service_keeps_its_name():
    assert [naming.integration_name(name) for name in ("virustotal", "dns")] == ["virustotal", "dns"]
