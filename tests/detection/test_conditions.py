"""Sigma's modifiers and conditions, each with values that must match and values that must not."""

import base64
import json

import pytest

from casework.detection import matcher
from tests.support.detection import matches, plan_of, windows

MISSING = Ellipsis


def rule(detection, logsource=None, **more):
    detection = detection if "condition" in detection else {"selection": detection, "condition": "selection"}
    document = {"title": "Test", "logsource": logsource or {"product": "casework"}, "detection": detection, **more}
    return json.dumps(document, ensure_ascii=False)


def encoded(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


@pytest.mark.parametrize(
    ("modifiers", "value", "yes", "no"),
    [
        ("", "Abc", ["abc", "ABC", ["x", "abc"]], ["abcd", "xabc", "", MISSING, ["x"], []]),
        ("", "a*c", ["ac", "a\nbC"], ["acx", "xac"]),
        ("", "a?c", ["abc", "aéc"], ["ac", "abbc"]),
        ("", r"a\*c\?", ["a*c?"], ["abc?", "a*cd"]),
        ("", "*", ["x", ""], [MISSING]),
        ("", "100%_x", ["100%_X"], ["100abx", "100%ax"]),
        ("", "it's \"x\"'; DROP TABLE events; --", ["IT'S \"x\"'; drop table events; --"], ["it"]),
        ("", "ПРИВЕТ straße", ["привет STRASSE", "Привет Straße"], ["привет"]),
        ("", 4624, ["4624", 4624, "0x1210"], ["46240", "x"]),
        ("", "4624", [4624], [4625]),
        ("", True, [True, "True", "true"], [False, "false", MISSING]),
        ("", "true", [True], [False]),
        ("", None, [MISSING, "", None, []], ["x", "-", 0, False]),
        ("", "", ["", MISSING], ["x"]),
        ("", ["a", None, "b*"], ["a", "bc", MISSING], ["c"]),
        ("|contains", "\\Temp\\", ["c:\\temp\\x"], ["c:\\temp", "c:/temp/x"]),
        ("|contains", "a.b(", ["xa.b(x"], ["xaxb(x"]),
        ("|contains", 4444, ["port 4444"], ["444"]),
        ("|contains", "x" * 600 + "y", ["a" + "X" * 700 + "y"], ["x" * 700]),
        ("|startswith", "ab", ["ABc"], ["cab", "c\nab"]),
        ("|endswith", "ab", ["cAB"], ["abc", "ab\n"]),
        ("|contains|all", ["a", "b"], ["ba", ["a", "b"]], ["a", "b"]),
        ("|cased", "Abc", ["Abc"], ["abc"]),
        ("|cased|contains", "Abc", ["xAbcx"], ["xabcx"]),
        ("|endswith|cased", "Abc", ["xAbc"], ["xabc", "Abcx"]),
        ("|re", r"a\d+\\b.*\*", ["xa12\\bc*x"], ["A12\\b*", "a\\b*", MISSING]),
        ("|re|i", "^ab$", ["AB"], ["x\nab"]),
        ("|re|m", "^ab$", ["x\nab\ny"], ["xab"]),
        ("|re|s", "a.b", ["a\nb"], ["ab"]),
        ("|re", "(a+)+$", ["aa"], ["a" * 5000 + "!"]),
        (
            "|cidr",
            ["10.0.0.0/8", "fe80::/10"],
            ["10.1.2.3", "::ffff:10.0.0.1", "fe80:0:0:0:0:0:0:1"],
            ["110.0.0.1", "-"],
        ),
        ("|contains|windash", " -enc ", ["p -enc x", "p /ENC x", "p \u2013enc x"], ["p +enc x"]),
        ("|base64|contains", "whoami", [encoded("whoami")], ["whoami"]),
        ("|base64offset|contains", "http://", [encoded("x" * n + "http://a") for n in range(3)], [encoded("ftp://a")]),
        ("|wide|base64offset|contains", "Invoke", [encoded("x Invoke-y", "utf-16le")], [encoded("x Invoke-y")]),
        ("|utf16le|base64offset|contains", "Invoke", [encoded("Invoke-y", "utf-16le")], [encoded("Invoke-y")]),
        ("|exists", True, ["x", 0], [MISSING, None]),
        ("|exists", False, [MISSING], ["x"]),
        ("|gt", 10, [11, "10.5", "0xb"], [10, "9", "x", "nan", MISSING]),
        ("|gte", 10, [10], [9]),
        ("|lt", 10, [9, -1], [10, ""]),
        ("|lte", 10, [10], [11]),
        ("|neq", ["a", "b"], ["c"], ["A", "b", MISSING]),
        ("|hour", 3, ["2026-03-09T03:10:00Z"], ["2026-03-03T04:03:03Z", "3"]),
        ("|hour|gte", 22, ["2026-03-09 23:10:00"], ["2026-03-09 21:10:00"]),
        ("|fieldref", "Other", ["MIDDLE"], ["middle x", MISSING]),
        ("|fieldref|startswith", "Other", ["middle x"], ["x middle"]),
        ("|fieldref|endswith", "Other", ["x middle"], ["middle x"]),
        ("|fieldref|contains", "Other", ["x middle x"], ["mid"]),
        ("|fieldref", "Absent", [], ["x", MISSING]),
    ],
    ids=lambda each: str(each)[:24],
)
def test_a_value_matches_what_the_specification_says_and_its_negation_matches_the_rest(modifiers, value, yes, no):
    events = [{"fields": {"Other": "middle"} | ({} if each is MISSING else {"F": each})} for each in [*yes, *no]]
    selection = {f"F{modifiers}": value}
    rules = f"{rule(selection, id='yes')}\n---\n{rule({'s': selection, 'condition': 'not s'}, id='no')}"
    found = {match.ref: match.rule_id for match in matches(rules, events)}
    assert [found[f"S1:{n}"] for n in range(1, len(events) + 1)] == ["yes"] * len(yes) + ["no"] * len(no)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("sel_a and not sel_b", ["a", "ac"]),
        ("sel_a or sel_b and other", ["a", "ab", "ac"]),
        ("(sel_a or sel_b) and not other", ["a", "b", "ab"]),
        ("1 of sel_*", ["a", "b", "ab", "ac"]),
        ("all of sel_*", ["ab"]),
        ("not 1 of them", ["x"]),
        (["all of sel_*", "other"], ["ab", "ac"]),
    ],
)
def test_conditions_combine_selections(condition, expected):
    selections = {name: {"command|contains": text} for name, text in (("sel_a", "a"), ("sel_b", "b"), ("other", "c"))}
    commands = ["a", "b", "ab", "ac", "x"]
    found = matches(rule(selections | {"condition": condition}), [{"command": each} for each in commands])
    assert [commands[int(match.ref[3:]) - 1] for match in found] == expected


def test_keywords_search_a_plain_line_and_the_values_of_a_structured_record():
    fields = {"Path": "C:\\Tools\\Dump.exe", "List": ["a", "b\\dump"]}
    events = [
        {"format": "syslog", "raw": "Mar 9 host run: c:\\tools\\dump now"},
        {"fields": fields, "raw": json.dumps(fields)},
        {"fields": {"tools\\dump": "x"}, "raw": json.dumps({"tools\\dump": "x"})},
        {"raw": '{"cut off: tools\\dump', "parse_error": "not JSON"},
    ]
    found = matches(rule({"words": ["nothing", "tools*dump"], "condition": "words"}), events)
    assert [match.ref for match in found] == ["S1:1", "S1:2", "S1:4"]
    assert len(matches(rule({"|all": ["Dump.exe", "b\\dump"]}), events)) == 1


def test_yaml_words_and_numbers_keep_their_spelling():
    text = """
        title: T
        logsource: {product: casework}
        detection:
          s: {F: [no, 010, 12:30, 2026-01-02, 1.10, 0x10]}
          condition: s
    """
    values = ["no", "010", "12:30", "2026-01-02", "1.10", "0x10", "false", "8", "750", "1.1"]
    assert [match.fields["F"] for match in matches(text, [{"fields": {"F": each}} for each in values])] == values[:6]


def test_a_rule_may_have_thousands_of_values():
    values = [f"MD5={number:032x}" for number in range(15_000)]
    events = [{"hashes": f"{values[0]},x"}, {"hashes": f"x,{values[-1]}"}, {"hashes": "MD5=" + "f" * 32}]
    assert len(matches(rule({"hashes|contains": values}), events)) == 2


def test_a_match_names_its_rule_its_record_and_the_fields_that_matched():
    detection = {
        "a": [{"command|contains": "secret"}, {"target": "other"}],
        "b": {"Size|gt": 5},
        "c": {"user": "root"},
        "condition": "a and b and not c",
    }
    tags = ["attack.credential_access", "attack.t1003.001", "attack.g0016", "cve.2020-1"]
    event = {"command": "x" * 5000 + " secret", "target": "t", "user": "u", "fields": {"Size": 6}}
    (match,) = matches(rule(detection, id="r1", author="An author", level="high", tags=tags), [event])
    assert (match.rule_id, match.level, match.author) == ("r1", "high", "An author")
    assert (match.techniques, match.tactics) == (("T1003.001",), ("credential-access",))
    assert (match.ref, match.source, match.host, match.timestamp) == (
        "S1:1",
        "test.log",
        "host-1",
        "2026-03-09T06:00:00Z",
    )
    assert match.fields == {"command": "…" + "x" * 99 + " secret", "Size": "6"}


def test_a_shared_column_has_its_exact_name_and_any_other_name_is_a_field_of_the_record():
    event = windows(1, columns={"user": "alice"}, User="CORP\\alice", size="5")
    assert matches(rule({"user": "alice", "User": "CORP\\alice", "size": 5, "platform": "windows"}), [event])


def test_duplicates_are_left_out():
    events = [{"user": "a"}, {"user": "a", "duplicate_of": "S1:1"}]
    assert [match.ref for match in matches(rule({"user": "a"}), events)] == ["S1:1"]


def test_the_size_of_a_batch_does_not_change_the_matches(monkeypatch):
    events = [{"user": f"u{number % 7}", "fields": {"N": number} if number % 3 else {}} for number in range(50)]
    text = rule({"a": {"user": ["u1", "u2"]}, "b": {"N|lt": 20}, "condition": "a and not b"})
    whole = matches(text, events)
    monkeypatch.setattr(matcher, "BATCH_EVENTS", 4)
    monkeypatch.setattr(matcher, "_FETCH_EVENTS", 4)
    assert matches(text, events) == whole
    assert len(whole) == 10


def test_a_filter_narrows_the_rules_that_it_names_even_in_another_set():
    rules = f"{rule({'user|startswith': 'a'}, id='one')}\n---\n{rule({'user|startswith': 'a'}, id='two')}"
    narrowing = {"rules": ["one"], "known": {"user": "admin"}, "condition": "not known"}
    plan = plan_of(rules, json.dumps({"title": "F", "logsource": {"product": "casework"}, "filter": narrowing}))
    found = matches(plan, [{"user": "admin"}, {"user": "alice"}])
    assert [(match.rule_id, match.ref) for match in found] == [("one", "S1:2"), ("two", "S1:1"), ("two", "S1:2")]


def test_a_rule_that_two_sets_have_runs_once_as_the_first_has_it():
    plan = plan_of(rule({"user": "a"}, id="same", level="low"), rule({"user": "a"}, id="SAME", level="high"))
    assert [(match.rule_set, match.level) for match in matches(plan, [{"user": "a"}])] == [("set-1", "low")]


@pytest.mark.parametrize(
    "patterns",
    [
        ["^Abc", "(?i)éCOLE|straße", r"x\d+y", "^.{3}$", "(?i)kelvin", "İ", "a|", r"\x{202E}"],
        ["^.$", "^..$", "^...$", "^....$"],
    ],
)
def test_many_expressions_on_one_field_match_as_each_does_alone(patterns):
    texts = ["Abc", "abc", "ÉCOLE", "STRAẞE", "x12y", "xy", "\u212aelvin", "İ", "i", "a\u202eb"]
    events = [{"command": text} for text in texts]
    rules = [
        f"title: r{n}\nlogsource: {{product: casework}}\ndetection: {{a: {{command|re: '{pattern}'}}, condition: a}}"
        for n, pattern in enumerate(patterns)
    ]
    alone = {(match.title, match.ref) for rule in rules for match in matches(rule, events)}
    assert len(alone) > len(patterns)
    assert {(match.title, match.ref) for match in matches("\n---\n".join(rules), events)} == alone
