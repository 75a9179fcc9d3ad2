"""Numbers that name something are not counts, and a number that could have been worked out gets no warning."""

import json

import pytest

from casework.records.calls import CallStatus
from tests.claims.scene import Remembered, staged, verdicts
from tests.support.case_driver import posix_only

SID = "S-1-5-21-1004336348-1177238915-682003330-512"
GUID = "54849625-5478-4994-a5ba-3e3b0328c30d"
EVENT = {"EventID": 4625, "LogonType": 3, "IpPort": 49873, "ProcessId": "0x2a4", "Status": "0xc000006d", "Sid": SID}
RECORDS = f"""{json.dumps(EVENT)}
{json.dumps(EVENT | {"EventID": 4624, "LogonType": 10, "Guid": GUID})}
Mar  9 06:20:11 ip-10-9-8-7 sshd[2211]: Server listening on 10.9.8.7 port 2222
Mar  9 06:20:12 web-01-2 kernel: Linux 4.4.0-21-generic SRC=10.9.8.1 DPT=445 MAC=00:16:3e:12:34:56
Mar  9 06:20:13 web-01-2 sshd[7]: OpenSSH_7.2p2 port 22
"""
TOTALS = [
    ("10.0.0.1", "failure", 86),
    ("10.0.0.2", "failure", 31),
    ("10.0.0.3", "failure", 12),
    ("10.0.0.4", "success", 7),
]
TABLE = "".join(f"{json.dumps({'ip': ip, 'outcome': outcome, 'n': n})}\n" for ip, outcome, n in TOTALS)


def warned(evidence_reader, text):
    return [claim.value for claim in evidence_reader.check(text).claims if claim.verdict.warns]


@pytest.fixture
def records():
    return Remembered("files__read", {"path": "mixed.log"}, RECORDS)


@pytest.fixture
def table():
    return Remembered("logs__query", {"sql": "select * from log"}, TABLE, counts=(4, 500))


@pytest.mark.parametrize(
    "text",
    [
        f"The SID is {SID}",
        f"The provider is {{{GUID}}}",
        "The host is ip-10-9-8-7",
        "It ran on web-01-2",
        "The group has RID 512",
        "It was process 7",
        "See mixed.log:4",
        "The kernel is 4.4.0-21-generic",
        "The server runs OpenSSH 7.2",
        "The card is 00:16:3e:12:34:56",
        "It listens on 10.9.8.7:2222",
        "It listens on 2222",
        "It reached 10.9.8.7:2222 two times",
        "It listens on TCP 2222",
        "It reached 445/tcp",
        "It reached SSH (22)",
        "There were port 22 connections",
        "Ports 22 and 2222 are open",
        "The process was sshd[2211]",
        "The process had PID 7",
        "The caller had process ID 676",
        "There are Event ID 4625 entries",
        "There are event 4624 and 4625 records",
        "The 4625 events matter",
        "A 4624 logon followed",
        "It shows a failed logon (4625)",
        "4625 is the failed logon",
        "It was a type 10 logon",
        "Logon type 3 logons failed",
        "The status was 0xC000006D",
        "The year 2026 and UTC+3 are assumed",
    ],
)
def test_a_number_that_names_something_is_not_a_count(records, text):
    assert warned(records, f"{text} [E1].") == []


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("The SID is {}", SID.replace("-512", "-513")),
        ("The host is {}", "ip-10-9-8-6"),
        ("The kernel is {}", "4.4.0-22-generic"),
        ("The status was {}", "0xC000006A"),
        ("There are Event ID {} entries", "4720"),
        ("It made {} attempts", "4625"),
        ("It made {} attempts", "49873"),
        ("It sent {} probes", "2222"),
        ("It hit that port {} times", "22"),
    ],
)
def test_an_invented_name_warns_as_a_whole_and_a_name_supports_no_count(records, form, value):
    assert warned(records, f"{form.format(value)} [E1].") == [value]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("10.0.0.1 failed 86 times and 10.0.0.2 31 times, {} in total [E1].", 117),
        ("There were {} failures (86 + 12) [E1].", 98),
        ("There were {} failures: 86 from 10.0.0.1 and 12 from 10.0.0.3 [E1].", 98),
        ("10.0.0.1 failed 86 times and 10.0.0.2 31 times, which is {} fewer [E1].", 55),
        ("The gap is 86 − 12 = {} [E1].", 74),
        ("The top two made {} attempts [E1].", 117),
        ("They made {} attempts between them [E1:2-3].", 43),
        ("[E1]\n\n| Address | Failures |\n|---|---|\n| 10.0.0.1 | 86 |\n| 10.0.0.3 | 12 |\n| Total | {} |", 98),
    ],
)
def test_a_number_that_follows_from_others_gets_no_warning(table, text, value):
    assert warned(table, text.format(value)) == []


def test_a_number_that_nothing_could_give_is_unsupported(table):
    assert verdicts(table.check("There were 140 failures [E1].")) == {"140": "unsupported"}


def test_numbers_that_uniq_counted_are_names_and_their_counts_are_counts():
    ports = Remembered("shell__run", {"command": "cut -f6 conn.log | uniq -c"}, "    207 16464\n     19 53\n")
    assert warned(ports, "Port 16464 got 207 connections and DNS (53) got 19 [E1].") == []
    assert warned(ports, "There were 207 connections to port 16464 and 19 to port 53, 226 together [E1].") == []
    assert warned(ports, "Port 53 got 207 connections [E1].") == ["207"]


def test_a_zero_is_a_denial(table):
    assert warned(table, "10.0.0.4 had 0 failures [E1].") == []
    assert warned(table, "10.0.0.1 had 0 failures [E1].") == ["10.0.0.1 had 0 failures"]


@posix_only
def test_a_search_that_counts_nothing_gets_no_caveat_unless_it_failed():
    commands = {
        "grep -c mallory a.log": True,
        "grep -c mallory a.log b.log": True,
        "cat a.log | grep -ci mallory": True,
        "grep mallory a.log | wc -l": True,
        "grep mallory a.log": True,
        "grep -c mallory missing.log": False,
        "cat missing.log | grep -c mallory": False,
        "cat missing.log 2>/dev/null | grep -c mallory": False,
        "test -f missing.log && grep -c mallory missing.log": False,
    }
    files = {"a.log": RECORDS.encode(), "b.log": b"quiet\n"}
    with staged(files, [("shell__run", {"command": each}) for each in commands]) as scene:
        found = [scene.check(f"0 lines match [E{number}].") for number in range(1, len(commands) + 1)]
        assert dict(zip(commands, (not (each.unsupported or each.caveats) for each in found), strict=True)) == commands
        assert warned(scene, "0 lines in a.log contain `mallory` [E1].") == []
        assert warned(scene, "User mallory logged in 2 times [E1].")[:1] == ["mallory"]


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ("The lookup failed: 10.1.2.3 answered HTTP 503 after 30 retries [E1].", []),
        ('The lookup failed [E1]. It said "gave up after 30 retries".', []),
        ("The lookup failed after 31 retries [E1].", ["31"]),
        ("10.1.2.3 made 4500 requests [E1].", ["10.1.2.3", "4500"]),
    ],
)
def test_a_report_of_a_failure_may_quote_the_error(text, warnings):
    error = "HTTP 503 from 10.1.2.3: gave up after 30 retries."
    failed = Remembered("intel__lookup", {}, "quota: 4500\n", status=CallStatus.ERROR, error=error)
    assert warned(failed, text) == warnings


def test_a_number_that_is_copied_with_its_words_from_a_cited_line_is_no_claim():
    alert = Remembered("detect__run", {}, '{"title":"A key was used from more than 40 addresses","events":3}\n')
    assert warned(alert, "A key was used from more than 40 addresses [E1:1].") == []
    assert warned(alert, "The key came from 40 addresses, in 17 events [E1:1].")[-1:] == ["17"]
