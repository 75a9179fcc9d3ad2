import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.logs.browsing.filter_text import condition_text, parse_conditions
from casework.records.browsing import Comparison, EventCondition
from casework.records.errors import UsageError


def text(value, negated=False):
    return EventCondition("text", (value,), Comparison.CONTAINS, negated)


def test_the_filter_bar_reads_words_phrases_and_fields():
    typed = (
        'net "user /add" -"a ""b""" User:CORP\\alice,"bob b" -host:ws-1 command:* process:*shell* dest_port>=1024 '
        'source_port<80 fields."Logon Type":3 logontype:2 dest_ip:fe80::1 target:"C:\\Program Files\\" ""'
    )

    assert parse_conditions(typed, ["fields.LogonType"]) == (
        text("net"),
        text("user /add"),
        text('a "b"', negated=True),
        EventCondition("user", ("CORP\\alice", "bob b")),
        EventCondition("host", ("ws-1",), negated=True),
        EventCondition("command", (), Comparison.EXISTS),
        EventCondition("process", ("shell",), Comparison.CONTAINS),
        EventCondition("dest_port", ("1024",), Comparison.AT_LEAST),
        EventCondition("source_port", ("79",), Comparison.AT_MOST),
        EventCondition("fields.Logon Type", ("3",)),
        EventCondition("fields.LogonType", ("2",)),
        EventCondition("dest_ip", ("fe80::1",)),
        EventCondition("target", ("C:\\Program Files\\",)),
    )


def test_paths_addresses_times_and_options_are_text():
    words = [
        r"C:\Windows",
        r"c:/temp",
        r"HKLM:\Software",
        r"https://a.example/x?y=1,2",
        r"fe80::1",
        r"2001:db8::1",
        r"::1",
        r"dead:beef::1",
        r"09:14",
        r"-enc",
        r"10.0.0.1:443",
        r"a.example:8080",
        r"aa:bb:cc:dd:ee:ff",
        r"sekurlsa::logonpasswords",
        r"arn:aws:iam::1:root",
        r"S3.2:14",
        r"error:",
        r"<script>alert(1)",
        r"a>b.txt",
        r"\\srv\c$",
    ]

    assert parse_conditions(" ".join(words), ["fields.error", "fields.https"]) == tuple(map(text, words))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("usr:alice", "The nearest is user"),
        ("logon_type:3", "The nearest is fields.LogonType"),
        ("port>=3", "The nearest is .*port"),
        ("user: alice", "Give a value after user:"),
        ("user:a,*b*", "around every value"),
        ("dest_port>=1,024", "Give one value"),
        ("fields.size>3", "with >= instead"),
    ],
)
def test_a_mistake_gets_a_message(typed, message):
    with pytest.raises(UsageError, match=message):
        parse_conditions(typed, ["fields.LogonType"])


AWKWARD = st.text('ab:*", \\-<>=.\n“', min_size=1, max_size=6)


@settings(max_examples=150)
@given(st.sampled_from(["user", "text"]) | AWKWARD.map("fields.".__add__), st.lists(AWKWARD, min_size=1), st.data())
def test_a_chip_reads_back_as_its_condition(field, values, data):
    test = data.draw(st.sampled_from(Comparison))
    most = {Comparison.EXISTS: 0, Comparison.AT_LEAST: 1, Comparison.AT_MOST: 1}.get(test, 3)
    condition = EventCondition(field, tuple(values[:most]), test, data.draw(st.booleans()))

    assert parse_conditions(condition_text(condition)) == (condition,)
