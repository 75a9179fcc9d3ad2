"""web__fetch: what it sends, what it keeps, and where it stops."""

import asyncio
import gzip

import pytest

from casework.records.errors import UsageError
from casework.records.settings import SavedRule
from casework.system import http
from casework.workspace.rules import add_rule
from tests.support.scripted_model import call, says
from tests.support.site import Page, redirect, site_fixture, take_for_public  # noqa: F401


@pytest.fixture(autouse=True)
def _approving(desk):
    desk.person.approves = True


async def test_the_body_is_kept_byte_for_byte_and_the_question_shows_the_whole_address(desk, site):
    site.pages["/a?q=1"] = Page(body := bytes(range(256)) * 5000)

    record = await desk.call("web__fetch", url=f"{site.url}/a?q=1")

    assert (record.status, desk.output(record)) == ("ok", body)
    (effect,) = desk.person.requests[0].calls[0].effects
    assert (effect.kind, effect.target, effect.host) == ("send", f"{site.url}/a?q=1", "127.0.0.1")
    assert "tip off" in effect.note


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (Page(b"gone", 404), ("error", True, False)),
        (Page(b"nowhere", 302), ("error", True, False)),
        (Page(b"", 204), ("empty", False, False)),
        (Page(b"half", headers={"Content-Length": 8}), ("error", False, True)),
        (Page(gzip.compress(bytes(10**6)), headers={"Content-Encoding": "gzip"}), ("ok", False, False)),
    ],
    ids=["not found", "redirect to nowhere", "no body", "broken off", "compressed"],
)
async def test_whatever_the_server_answers_is_kept_with_an_honest_status(desk, site, page, expected):
    site.pages["/"] = page

    record = await desk.call("web__fetch", url=site.url)

    assert (record.status, record.error_flag, record.partial) == expected
    assert desk.output(record) == page.body


async def test_a_body_past_the_output_limit_ends_the_call(desk, site):
    desk.limit(output_bytes=1000)
    site.pages["/"] = Page(b"x" * 5000)

    record = await desk.call("web__fetch", url=site.url)

    assert (record.status, record.partial, record.size) == ("error", True, 1000)


async def test_a_redirect_on_the_same_host_asks_no_more_and_carries_no_cookie_or_credential(desk, site, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", "key-of-the-model")
    site.pages["/"] = redirect("/next", **{"Set-Cookie": "seen=1"})

    record = await desk.call("web__fetch", url=site.url)

    assert (record.status, site.visits, len(desk.person.requests)) == ("ok", ["/", "/next"], 1)
    assert (record.effects[1].target, record.effects[1].ruling.approver) == (f"{site.url}/next", "tester")
    assert {name.lower() for name in site.headers[1]} == {
        "host",
        "accept",
        "accept-encoding",
        "connection",
        "user-agent",
    }


@pytest.mark.parametrize("approved", [True, False])
async def test_a_redirect_to_another_host_asks_again_on_the_record(desk, site, approved):
    site.pages["/"] = redirect(f"{site.alias}/far")
    desk.person.approves = lambda asked: approved or asked.effects[0].host == "127.0.0.1"

    record = await desk.call("web__fetch", url=site.url)

    assert [effect.target for effect in desk.person.requests[1].calls[0].effects] == [f"{site.alias}/far"]
    assert (record.status, site.visits) == (("ok", ["/", "/far"]) if approved else ("error", ["/"]))
    assert (record.effects[1].host, record.effects[1].ruling.permits) == ("localhost", approved)


@pytest.mark.parametrize("added_at_question", [1, 2])
async def test_a_deny_rule_stops_a_redirect_even_while_its_question_is_open(desk, site, added_at_question):
    async def forbid():
        if len(desk.person.requests) == added_at_question:
            add_rule(desk.workspace.preferences, SavedRule("deny", host="localhost"))

    desk.person.meanwhile = forbid
    site.pages["/"] = redirect(f"{site.alias}/far")

    record = await desk.call("web__fetch", url=site.url)

    assert (record.status, site.visits, record.effects[1].ruling.decision) == ("error", ["/"], "deny")


async def test_stopping_at_the_question_about_a_redirect_follows_nothing(desk, model, site):
    async def stop():
        if len(desk.person.requests) == 2:
            await desk.case.stop(desk.conversation)

    desk.person.meanwhile = stop
    site.pages["/"] = redirect(f"{site.alias}/far")
    model.script(call("web__fetch", url=site.url))

    (record,) = (await desk.ask()).calls

    assert (record.status, site.visits) == ("cancelled", ["/"])


async def test_waiting_for_an_answer_about_a_redirect_does_not_count_against_the_time_limit(desk, model, site):
    async def dither():
        await asyncio.sleep(2.2 * (len(desk.person.requests) == 2))

    desk.limit(call_timeout=2)
    desk.person.meanwhile = dither
    site.pages["/"] = redirect(f"{site.alias}/far")
    model.script(call("web__fetch", url=site.url), says("Done."))

    assert (await desk.ask()).calls[0].status == "ok"


@pytest.mark.parametrize("location", ["file:///nothing", "http://name:word@127.0.0.1:{}/", "http://127.1:{}/", "//["])
async def test_a_redirect_to_what_may_not_be_fetched_is_not_followed(desk, site, location):
    site.pages["/"] = redirect(location.format(site.port))

    record = await desk.call("web__fetch", url=site.url)

    assert (record.status, site.visits) == ("error", ["/"])
    assert "unexpectedly" not in record.error


async def test_a_loop_of_redirects_ends(desk, site):
    site.pages["/"] = redirect("/")

    record = await desk.call("web__fetch", url=site.url)

    assert (record.status, len(site.visits)) == ("error", 11)


async def test_a_public_name_that_leads_to_a_private_address_asks_before_any_request(desk, site, monkeypatch):
    take_for_public(monkeypatch, ["localhost"])
    desk.person.approves = lambda asked: asked.effects[0].host == "localhost"

    record = await desk.call("web__fetch", url=site.alias)

    assert (record.status, site.visits) == ("error", [])
    assert "private address 127.0.0.1" in desk.person.requests[1].calls[0].effects[0].note


async def test_a_defanged_address_is_invalid_and_nobody_is_asked(desk, site):
    record = await desk.call("web__fetch", url=site.url.replace(".", "[.]"))

    assert (record.status, desk.person.requests, site.visits) == ("invalid", [], [])
    assert "defanged" in record.error


def test_an_address_has_one_spelling():
    spellings = {
        "HTTP://WWW.Site.TEST.:80/A#part": "http://www.site.test/A",
        "https://bücher.test:8443/?q=a[.]b": "https://xn--bcher-kva.test:8443/?q=a[.]b",
        "http://site。test/a b": "http://site.test/a%20b",
        "http://site.test#@other.test/": "http://site.test",
        "http://[::ffff:127.0.0.1]:81/": "http://127.0.0.1:81/",
        "http://[0:0:0:0:0:0:0:1]/": "http://[::1]/",
    }

    assert {text: str(http.parse_url(text)) for text in spellings} == spellings


def test_an_ambiguous_address_is_refused_with_its_cause():
    causes = {
        "defanged": [
            "hxxps://site.test",
            "http://site[.]test",
            "site(dot)test",
            "http[:]//site.test",
            "http[://]a.test",
        ],
        "name or password": ["http://site.test@other.test/", "http://a:b@site.test/"],
        "backslash": ["http://site.test\\@other.test/", "http://site.test\n/", "http://site\u200b.test"],
        "usual form": ["http://127.1/", "http://0x7f.1/", "http://2130706433/", "http://%61.test/", "http://a..test"],
        "must begin": ["site.test", "ftp://site.test", "file:///x", "http:///x", ""],
        "port": ["http://site.test:0", "http://site.test:65536", "http://site.test:x"],
        "longer than": ["http://site.test/" + "a" * 8000],
    }
    for cause, addresses in causes.items():
        for address in addresses:
            with pytest.raises(UsageError, match=cause):
                http.parse_url(address)
