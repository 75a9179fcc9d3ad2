"""Web, proxy, firewall and sensor logs fill the shared columns of `events`."""

import tomllib
from pathlib import Path

import pytest

from casework.logs.mapping.addresses import forwarded_client

CASES = tomllib.loads((Path(__file__).parents[1] / "fixtures" / "network_lines.toml").read_text("utf-8"))
# Columns with no value are left out.
FACTS = "concat_ws(' ', format, action, outcome, user, source_ip, '>', dest_ip, dest_port, target)"

CISCO = CASES["cisco"]
SENSORS = CASES["sensors"]
FIREWALLS = CASES["firewalls"]
SERVERS = CASES["servers"]
ACCESS = CASES["access"]
JSON = CASES["json"]
W3C = """\
#Software: Microsoft HTTP API 2.0
#Fields: date time c-ip c-port s-ip s-port cs-version cs-method cs-uri sc-status s-siteid s-reason s-queuename
2025-03-14 09:20:00 203.0.113.50 4000 10.0.0.5 80 HTTP/1.1 GET /../a 403 - Forbidden -
2025-03-14 09:20:00 203.0.113.50 4000 10.0.0.5 80 - - - - - Timer_ConnectionIdle -
#Fields: date time s-computername cs-method cs-uri-stem c-ip sc-status X-Forwarded-For
2025-03-14 09:20:00 WEB1 GET /a 10.0.0.4 401 203.0.113.50:4000,+10.0.0.3
2025-03-14 09:20:00 WEB1 GET /b  203.0.113.50 200 -
#Fields: date-time,client-ip,event-id,recipient-address,message-subject,sender-address
2025-03-14T09:20:07.052Z,203.0.113.50,DELIVER,kim@example.org,"Pay, now",a@example.net
#Fields: date-time,connector-id,remote-endpoint,event
2025-03-14T09:20:08.052Z,in,203.0.113.50:4000,+
#Time Format: Local
#Fields: date time action protocol src-ip dst-ip src-port dst-port tcpflags tcpsyn path
2025-03-14 10:20:00 DROP TCP 203.0.113.50 10.0.0.5 4000 445 S 1 RECEIVE
"""


def text_of(cases):
    return "".join(f"{line}\n" for line, _ in cases)


@pytest.mark.parametrize("cases", [CISCO + SENSORS + FIREWALLS + SERVERS, JSON], ids=["lines", "json"])
def test_each_record_gives_its_facts(events, cases):
    assert events.read(text_of(cases), FACTS) == [(facts,) for _, facts in cases]


def test_an_access_log_gives_the_client_and_says_when_a_header_named_it(events):
    rows = events.read(
        text_of(ACCESS) + '203.0.113.50 - - [14/Mar/2025:09:20:00 +0000] "GET /cut',
        f"{FACTS}, host, proxy_ip, summary, parse_error",
    )
    assert [row[0] for row in rows[:-1]] == [facts for _, facts in ACCESS]
    assert {row[1] for row in rows} == {None, "web1"}
    assert all(bool(proxy) == ("forwarded header" in summary) for _, _, proxy, summary, _ in rows)
    assert rows[1][2] == "10.0.0.5"
    assert rows[-1][4]
    assert "source_ip is taken from the forwarded header" in events.notes


def test_a_device_s_own_time_is_preferred_and_read_in_its_order(events):
    cases = [CISCO[4], *SENSORS[1:], *FIREWALLS[6:8], *SERVERS[10:12]]
    assert events.read(text_of(cases), "strftime(timestamp, '%y-%m-%d %H:%M:%S')") == [
        (f"25-03-{day:02} 09:20:{second:02}",)
        for day, second in [(14, 1), (14, 0), (14, 0), (4, 0), (14, 7), (14, 1), (14, 5), (14, 7)]
    ]


def test_cef_values_lose_their_escapes_and_take_their_labels(events):
    columns = "fields->>'device_product', fields->>'msg', fields->>'Rule'"
    assert events.read(text_of(SERVERS[10:11]), columns) == [("Gate|way", "a src=8.8.8.8 b\\c", "Red team")]


def test_a_w3c_header_decides_the_format(events):
    rows = events.read(W3C, f"{FACTS}, strftime(timestamp, '%H:%M:%S')", time_zone="Europe/Berlin")
    assert rows == [
        ("iis http_request failure 203.0.113.50 > 10.0.0.5 80 /../a", "09:20:00"),
        ("iis connection_end 203.0.113.50 > 10.0.0.5 80", "09:20:00"),
        ("iis http_request failure 203.0.113.50 > /a", "09:20:00"),
        ("iis http_request success 203.0.113.50 > /b", "09:20:00"),
        ("exchange_tracking mail success a@example.net 203.0.113.50 > kim@example.org", "09:20:07"),
        ("csv >", "09:20:08"),
        ("windows_firewall connection failure 203.0.113.50 > 10.0.0.5 445", "09:20:00"),
    ]


def test_vpc_flows_are_read_by_their_header(events):
    text = "srcaddr dstaddr dstport start action\n203.0.113.50 10.0.0.5 22 1741944000 ACCEPT\n"
    assert events.read(text, f"{FACTS}, year(timestamp)") == [
        ("vpc_flow connection success 203.0.113.50 > 10.0.0.5 22", 2025)
    ]


def test_a_zeek_record_that_was_cut_short_is_reported(events):
    text = "#separator \\x09\n#path\tdns\n#fields\tts\tid.orig_h\tquery\n1741944000.1\t10.0.0.5\texample.org\n"
    text += "1741944001.1\t10.0"
    assert events.read(text, "target, parse_error IS NOT NULL") == [("example.org", False), (None, True)]


@pytest.mark.parametrize(
    ("peer", "header", "client"),
    [
        ("10.0.0.5", "8.8.8.8, 203.0.113.50, 10.0.0.4", "203.0.113.50"),
        ("10.0.0.5", 'For="[2001:db8::1]:4000";proto=https;by=198.51.100.1', "2001:db8::1"),
        ("10.0.0.5", "10.1.1.1, 10.2.2.2", "10.2.2.2"),
        ("10.0.0.5", "8.8.8.8, unknown", None),
        ("10.0.0.5", "127.0.0.1", None),
        ("198.51.100.9", "8.8.8.8", None),
    ],
)
def test_a_forwarded_header_is_believed_only_as_far_as_proxies_wrote_it(peer, header, client):
    assert forwarded_client(peer, header) == client
