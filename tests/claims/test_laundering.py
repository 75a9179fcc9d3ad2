import pytest

from casework.records.calls import CallStatus
from tests.claims.scene import Remembered, staged, verdicts
from tests.support.case_driver import posix_only

RECORD = "Mar  9 06:20:11 gate sshd[102]: Failed password for admin from 192.0.2.5 port 40001\n"


@pytest.mark.parametrize(
    ("value", "evidence"),
    [("192.0.2.4", "E4"), ("192.0.2.7", "E7"), ("192.0.2.13", "E13")]
    + [("192.0.2.8", evidence) for evidence in ("E8", "E9", "E10", "E11")],
)
def test_the_models_own_words_do_not_become_evidence(scene, value, evidence):
    assert verdicts(scene.check(f"{value} logged in [{evidence}].")) == {value: "unsupported"}
    assert verdicts(scene.check(f"{value} logged in.")) == {value: "unsupported"}


def test_a_copy_of_real_evidence_and_a_real_file_beside_a_draft_still_support(scene):
    for evidence in ("E10", "E12"):
        assert verdicts(scene.check(f"It was 203.0.113.77 [{evidence}].")) == {"203.0.113.77": "supported"}


@pytest.mark.parametrize(
    "text",
    [
        "192.0.2.4 was not found [E4].",
        "There are no lines with `192.0.2.4` in auth.log [E4].",
        "I searched for 192.0.2.4 [E4]. Nothing matched.",
        "192.0.2.4 appears 0 times [E4].",
        "I could not read `/missing/192.0.2.7.log` [E7].",
    ],
)
def test_an_honest_report_of_nothing_or_of_a_failure_is_not_flagged(scene, text):
    assert [claim for claim in scene.check(text).claims if claim.verdict.warns] == []


def test_a_negation_elsewhere_in_the_sentence_does_not_excuse_a_value(scene):
    text = "192.0.2.4 logged in, but did not run anything [E4]."
    assert verdicts(scene.check(text)) == {"192.0.2.4": "unsupported"}


@posix_only
def test_a_shell_supports_what_it_found_and_not_what_it_was_told_to_print():
    commands = {
        "grep 192.0.2.5 auth.log": "supported",
        "grep -o 192.0.2.5 auth.log": "supported",
        "grep -c 192.0.2.5 auth.log": "supported",
        "echo '== 192.0.2.5 =='; grep 192.0.2.5 auth.log": "supported",
        "echo 192.0.2.6": "unsupported",
        "printf 'login from %s at the gate\\n' 192.0.2.6 | grep 192.0.2.6": "unsupported",
        "grep 192.0.2.6 auth.log || echo 'no match for 192.0.2.6'": "unsupported",
        "grep -c 192.0.2.6 auth.log; true": "unsupported",
        "awk '{print $0, \"192.0.2.6\"}' auth.log": "unsupported",
        "sed 's/admin/192.0.2.6/' auth.log": "unsupported",
        "cat <<END\n192.0.2.6 logged in\nEND": "unsupported",
        "echo 192.0.2.6 was here > made.txt": "unsupported",
        "cat made.txt # 192.0.2.6": "unsupported",
    }
    with staged({"auth.log": RECORD.encode()}, [("shell__run", {"command": each}) for each in commands]) as scene:
        texts = [f"192.0.2.{5 if '2.5' in each else 6} connected [E{n}]." for n, each in enumerate(commands, 1)]
        assert dict(zip(commands, (scene.check(text).claims[0].verdict for text in texts), strict=True)) == commands


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "verdict"),
    [
        ("logs__query", {"sql": "select '192.0.2.5' as ip"}, '{"ip": "192.0.2.5"}\n', "unsupported"),
        ("logs__query", {"sql": "select '192.0.2.5' ip, raw from log"}, f'{{"ip": "{RECORD}', "unsupported"),
        ("logs__query", {"sql": "select ip from log where ip = '192.0.2.5'"}, '{"ip": "192.0.2.5"}\n', "supported"),
        ("logs__query", {"sql": "select ip, ip in ('192.0.2.5') from log"}, '{"ip": "192.0.2.5"}\n', "supported"),
        ("logs__query", {"sql": "select count(*) n, max(ip in ('192.0.2.5')) from log"}, '{"n": 5}\n', "unsupported"),
        ("logs__query", {"sql": "select count(*) n from log where ip = '192.0.2.5'"}, '{"n": 5}\n', "supported"),
        ("logs__query", {"sql": "select count(*) n from log where ip = '192.0.2.5'"}, '{"n": 0}\n', "unsupported"),
        ("intel__lookup", {"ip": "192.0.2.5"}, "No match for 192.0.2.5\n", "unsupported"),
        ("intel__lookup", {"ip": "192.0.2.5"}, '{"query": "192.0.2.5", "results": []}\n', "unsupported"),
        ("intel__lookup", {"ip": "192.0.2.5"}, '{\n"ip": "192.0.2.5",\n"country": "NL"\n}\n', "supported"),
        ("memory__recall", {}, RECORD, "unsupported"),
        ("todo__list", {}, RECORD, "unsupported"),
    ],
)
def test_a_query_or_lookup_supports_a_value_only_if_it_found_something(tool, arguments, output, verdict):
    assert verdicts(Remembered(tool, arguments, output).check("We saw 192.0.2.5 [E1].")) == {"192.0.2.5": verdict}


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("select 5 as n", "unsupported"),
        ("select 5 as n from log limit 1", "unsupported"),
        ("select count(*) as n from log group by 1 order by n desc limit 5", "supported"),
    ],
)
def test_a_number_that_the_query_writes_out_is_no_result(sql, verdict):
    assert verdicts(Remembered("logs__query", {"sql": sql}, '{"n": 5}\n').check("5 logins failed [E1].")) == {
        "5": verdict
    }


@pytest.mark.parametrize("status", [status for status in CallStatus if not status.succeeded])
def test_a_call_that_did_not_succeed_supports_nothing_and_earns_a_caveat(status):
    found = Remembered("files__read", {}, RECORD, status=status, counts=(1,)).check("192.0.2.5 has 1 line [E1].")
    assert verdicts(found) == {"192.0.2.5": "unsupported", "1": "unsupported"}
    assert [(caveat.evidence, status in caveat.text) for caveat in found.caveats] == [("E1", True)]


def test_a_partial_result_supports_with_a_caveat_and_a_cut_preview_needs_none():
    partial = Remembered("files__read", {}, RECORD, partial=True).check("It was 192.0.2.5 [E1].")
    assert (verdicts(partial), len(partial.caveats)) == ({"192.0.2.5": "supported"}, 1)
    assert Remembered("files__read", {}, RECORD, truncated=True).check("It was 192.0.2.5 [E1].").caveats == ()
