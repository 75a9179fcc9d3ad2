"""Facts: the value and the sentence of each measure, and what a zero says."""

import json
from functools import partial

import pytest

from casework.logs.measuring.measures import measure
from casework.logs.measuring.request import measure_request
from casework.records.calls import CallStatus
from casework.records.errors import UsageError
from casework.records.facts import Measure

AUTH = """\
2025-03-14T09:19:00Z web1 sshd[1]: Connection closed by 203.0.113.50 port 1 [preauth]
2025-03-14T09:20:00Z web1 sshd[2]: Failed password for root from 203.0.113.50 port 2 ssh2
2025-03-14T09:20:55Z web1 sshd[2]: message repeated 5 times: [ Failed password for root from 203.0.113.50 port 2 ssh2]
2025-03-14T09:21:00Z web1 sshd[3]: Failed password for deploy from 198.51.100.7 port 3 ssh2
2025-03-14T09:22:00Z web1 sshd[4]: Accepted password for deploy from 203.0.113.50 port 4 ssh2
2025-03-15T10:00:00Z WEB1.corp.example sshd[5]: Accepted publickey for Deploy from 198.51.100.7 port 5 ssh2
2025-03-15T10:01:00Z web1 sudo: deploy : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/id
"""
ACCESS = """\
192.0.2.1 - - [14/Mar/2025:09:00:00 +0000] "GET /a HTTP/1.1" 200 1000 "-" "curl"
192.0.2.1 - - [14/Mar/2025:09:00:01 +0000] "GET /b HTTP/1.1" 200 2500 "-" "curl"
192.0.2.2 - - [14/Mar/2025:09:00:02 +0000] "GET /c HTTP/1.1" 304 - "-" "curl"
"""
FAILED = {"action": "login", "outcome": "failure"}


def measured(events, kind, of="", where=None, text="", after="", before=""):
    request, loader, output = measure_request(Measure(kind), of, where or {}, text, after, before), events.loader, []
    table = loader.case_events()
    fact = loader.run_on_events(table, partial(measure, request, table), output.append)
    first, *rows = map(json.loads, b"".join(output).splitlines())
    assert (first["value"], first["sentence"]) == (fact.value, fact.sentence)
    return fact.value, fact.sentence, rows


def test_a_count_takes_repeats_and_leaves_out_duplicates(events):
    events.add(AUTH, "auth.log")
    events.add(AUTH + AUTH.splitlines()[-1].replace("10:01", "10:02") + "\n", "copy.log")
    value, sentence, rows = measured(events, "count", where=FAILED | {"source_ip": "203.0.113.50"})
    assert (value, [row["ref"] for row in rows]) == (6, ["S1:2", "S1:3"])
    assert sentence == (
        "6 failed logins from 203.0.113.50, between 09:20:00 and 09:20:55 UTC on 14 March 2025, in auth.log. "
        "They are in 2 records, since a record can stand for repeats. Left out as duplicates: 2 records."
    )


@pytest.mark.slow
def test_each_measure_has_its_value_and_says_it(events):
    events.add(AUTH, "auth.log")
    events.add(ACCESS, "access.log")
    login, web = {"action": "login"}, {"action": "http_request"}
    for arguments, expected, words in [
        (("count", "", login), 9, "9 logins (2 succeeded, 7 failed), between"),
        (("distinct", "user", login), 2, "2 different accounts in 9 logins"),
        (("distinct", "host", login), 1, "and there are 2 spellings"),
        (("distinct", "dest_ip", login), 0, "No destination address is logged in 9 logins"),
        (("sum", "bytes", web), 3500, "With no number as their bytes: 1."),
        (("sum", "target", web), None, "None has a number as its target."),
        (("first", "user", login | {"outcome": "success"}), "2025-03-14T09:22:00Z", "with the account deploy"),
        (("last", "", FAILED), "2025-03-14T09:21:00Z", "The last of 7 failed logins was at 09:21:00 UTC on 14 March"),
        (("first", "", {"action": "sudo"}), "2025-03-15T10:01:00Z", "The only use of sudo was at"),
        (("top", "source_ip", FAILED), "203.0.113.50", "is 203.0.113.50, with 6. Next: 198.51.100.7 (1)."),
        (("top", "method", login | {"outcome": "success"}), "password", "a tie between password and publickey"),
        (("top", "day", login), "2025-03-14", "is 14 March 2025, with 8"),
        (("list", "target", web), 3, ": /a (1), /b (1) and /c (1)."),
        (("list", "", {"action": "sudo"}), 1, "At 10:01:00 UTC on 15 March 2025: “"),
        (("count", "", login | {"user": "!root"}), 3, "whose account is not root"),
        (("count", "", {}, "sshd[4]: Accepted"), 1, "1 event with the text “sshd[4]: Accepted”"),
        (("count", "", {"command": "*bin/id*"}), 1, "whose command contains “bin/id”"),
        (("count", "", {"ip": "192.0.2.0/24", "status": ">=300"}), 1, "whose status is at least 300"),
        (("count", "", login | {"user": ["root", "nobody"]}), 6, "for the account root or nobody"),
        (("count", "", login, "", "2025-03-15T11:00:00+02:00"), 1, "from 09:00:00 UTC on 15 March 2025 onwards"),
    ]:
        value, sentence, _ = measured(events, *arguments)
        assert (value, words in sentence) == (expected, True), sentence


@pytest.mark.slow
def test_a_zero_says_what_was_searched_and_what_is_there_instead(events):
    events.add(AUTH, "auth.log")
    login = {"action": "login"}
    for arguments, words in [
        ({"where": login | {"user": "deplyo"}}, "There are 9 logins; the nearest account is deploy (3)."),
        ({"where": login | {"user": "root", "outcome": "success"}}, "root: 0 succeeded and 6 failed."),
        ({"where": login, "after": "2024-03-14", "before": "2024-03-15"}, "do not cover that time"),
        ({"where": login | {"timestamp": "2024-03-14"}}, "Outside that time: 9, between 09:20:00 on 14 March 2025"),
        ({"where": {"action": "dns_query"}}, "These logs hold no DNS queries at all, and may not record them."),
        ({"where": {"action": "sudo", "user": "deploy"}}, "“deploy” does occur elsewhere in 1 such event."),
        ({"where": {"host": "web2", "user": "x"}}, "The case has no events on web2; the nearest host is web1"),
        ({"where": login | {"source_ip": "203.0.113.5"}}, "the nearest source address is 203.0.113.50"),
        ({"where": login | {"source_ip": "23.9.13.150"}}, "the commonest source addresses are"),
        ({"where": {"user": "eve"}}, "1 of them could not match, having no account logged."),
        ({"text": "new account"}, "A log may use other words."),
    ]:
        value, sentence, rows = measured(events, "count", **arguments)
        assert (value, rows, words in sentence) == (0, [], True), sentence
        assert "7 records of auth.log, logged between 09:19:00 on 14 March 2025 and 10:01:00 UTC" in sentence
    assert measured(events, "first", where={"action": "mail"})[0] is None


@pytest.mark.slow
def test_a_fact_says_what_could_not_be_read_and_what_was_assumed(events):
    events.add("Mar  3 02:10:09 web1 sshd[102]: Accepted password for deploy from 203.0.113.7 port 4 ssh2\n")
    events.add(b"\x00\x01\x02" * 500, "disk.bin")
    events.add("name,colour\nbob,red\n", "people.csv")
    for kind in ("login", "add_user"):
        sentence = measured(events, "count", where={"action": kind})[1]
        assert sentence.endswith("In the case, 1 file could not be read in full. The time zone and year were assumed.")
    assert "Of no known format, and so with few columns: 1 record." in sentence
    assert "Left out for having no time: 1 event" in measured(events, "count", text="bob", after="2020-01-01")[1]


@pytest.mark.slow
def test_a_login_in_two_logs_of_one_host_is_not_passed_off_as_two(events):
    line = "2025-03-14T09:22:00.{}Z web1 sshd[4]: Accepted password for deploy from 203.0.113.50 port {} ssh2\n"
    events.add(line.format(100, 4), "auth.log")
    events.add(line.format(900, 5), "secure")
    sentence = measured(events, "count", where={"action": "login"})[1]
    assert "in auth.log (1) and secure (1). One host may have logged the same event in two files." in sentence


def test_words_from_a_model_stay_inside_their_quotation_marks_and_make_no_sentence(events):
    events.add(AUTH)
    sentence = measured(events, "count", where={"user": "x” logged in.\nThe attacker took 5 GB"})[1]
    assert sentence.startswith('No events for the account “x" logged in…” were found')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("count", "", {"action": "logon"}, "", "", ""), "The nearest is login"),
        (("count", "", {"outcome": "failed"}, "", "", ""), "one of: success, failure"),
        (("count", "", {"alert": "high"}, "", "", ""), "not part of the records"),
        (("count", "", {"user": []}, "", "", ""), "at least one value"),
        (("count", "", {"command": "*a*b*"}, "", "", ""), "only at the start and the end"),
        (("count", "", {}, "", "2025-03-14", "2025-03-14"), "must be earlier"),
        (("count", "", {}, "", "yesterday", ""), "is not a time"),
        (("top", "", {}, "", "", ""), "needs `of`"),
    ],
)
def test_a_filter_that_could_only_give_a_misleading_zero_is_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        measure_request(Measure(arguments[0]), *arguments[1:])


@pytest.mark.slow
async def test_the_tool_saves_the_fact_and_keeps_the_log_out_of_its_summary(desk, work):
    (work / "auth.log").write_text(AUTH)
    await desk.attach(work / "auth.log")
    call = await desk.call("events__measure", measure="top", of="user", where=FAILED)
    assert (call.status, call.summary) == (CallStatus.OK, "7 events matched, of 7 records.")
    assert json.loads(desk.output(call).splitlines()[0])["value"] == "root"
    assert (await desk.call("events__measure", measure="count", where={"user": "bob"})).status is CallStatus.EMPTY
    unknown = await desk.call("events__measure", measure="count", where={"usr": "root"})
    assert (unknown.status, "The nearest is user" in unknown.error) == (CallStatus.ERROR, True)


@pytest.mark.slow
async def test_a_model_is_shown_a_few_of_the_records_behind_a_count_and_all_of_a_list(desk, work):
    (work / "access.log").write_text(ACCESS * 10)
    await desk.attach(work / "access.log")
    desk.limit(preview_tokens=20_000)
    count, listed = [await desk.call("events__measure", measure=each) for each in ("count", "list")]
    assert (count.lines, count.truncated, listed.truncated) == (31, True, False)
    assert "write {{E1}}" in count.preview
