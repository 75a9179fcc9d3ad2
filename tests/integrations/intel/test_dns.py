"""DNS lookups against a resolver on loopback."""

import socketserver
import threading

import dns.message
import dns.rcode
import dns.rrset
import pytest

from tests.support.api import set_up
from tests.support.scripted_model import call, says
from tests.support.site import approve_for_conversation

TOOL = "lookup_dns__resolve"
ZONE = {
    ("evil.example.", "A"): ["93.184.216.34", "93.184.216.35"],
    ("evil.example.", "MX"): ["10 mail.evil.example."],
    ("34.216.184.93.in-addr.arpa.", "PTR"): ["host.evil.example."],
}


@pytest.fixture
async def asked(desk):
    """The names that the resolver has been asked about."""
    names = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            response = dns.message.make_response(dns.message.from_wire(self.request[0]))
            name, kind = str(response.question[0].name), response.question[0].rdtype.name
            names.append(name)
            if (name, kind) in ZONE:
                response.answer.append(dns.rrset.from_text_list(name, 300, "IN", kind, ZONE[name, kind]))
            elif name != "evil.example.":
                response.set_rcode(dns.rcode.SERVFAIL if name == "broken.example." else dns.rcode.NXDOMAIN)
            if name != "silent.example.":
                self.request[1].sendto(response.to_wire(), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        await set_up(desk, "dns", f"127.0.0.1:{server.server_address[1]}")
        yield names
        server.shutdown()


async def test_each_record_is_a_line_of_the_reply(desk, asked):
    for arguments, summary, line in [
        ({"indicator": "hxxps://evil[.]example/a"}, "2 A records.", "evil.example. 300 IN A 93.184.216.35"),
        (
            {"indicator": "evil.example", "record": "MX"},
            "1 MX record.",
            "evil.example. 300 IN MX 10 mail.evil.example.",
        ),
        ({"indicator": "93.184.216.34"}, "1 PTR record.", "34.216.184.93.in-addr.arpa. 300 IN PTR host.evil.example."),
    ]:
        record = await desk.call(TOOL, **arguments)

        assert record.summary == summary and line in desk.output(record).decode().splitlines()


@pytest.mark.slow
async def test_a_missing_name_is_empty_and_a_failing_resolver_is_an_error(desk, asked, monkeypatch):
    gone, bare = (
        await desk.call(TOOL, indicator="gone.example"),
        await desk.call(TOOL, indicator="evil.example", record="TXT"),
    )
    broken = await desk.call(TOOL, indicator="broken.example")
    monkeypatch.setattr("casework.integrations.intel.resolver.SECONDS", 0.05)
    silent = await desk.call(TOOL, indicator="silent.example")

    assert [each.status for each in (gone, bare, broken, silent)] == ["empty", "empty", "error", "error"]
    assert all("does not mean that it is clean" in each.summary for each in (gone, bare))
    assert b"NXDOMAIN" in desk.output(gone) and b"SERVFAIL" in desk.output(broken) and "did not answer" in silent.error


async def test_a_resolver_on_this_computer_still_sends_data_out(desk, asked):
    amber = await desk.call(TOOL, indicator="evil.example")
    await desk.case.amend(desk.case.info, tlp="RED")
    red = await desk.call(TOOL, indicator="evil.example")

    assert (amber.policy.rule, red.policy.rule, asked) == ("sends_data", "tlp_red", ["evil.example."])
    assert "attacker's own name server" in amber.effects[0].note


@pytest.mark.slow
async def test_a_grant_for_dns_covers_no_web_site(desk, asked, model):
    approve_for_conversation(desk.person)
    model.script(call(TOOL, indicator="evil.example"), call(TOOL, indicator="gone.example"), says("Done."))

    transcript = await desk.ask()

    assert [record.policy.rule for record in transcript.calls] == ["sends_data", "granted"]
    assert [grant.destination for grant in desk.host_grants()] == ["host:."]
