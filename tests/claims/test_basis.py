"""What an answer rests on."""

import pytest

from casework.records.calls import CallStatus
from tests.claims.scene import Remembered

ASKED = "Were any new accounts created?"


def searched(pattern):
    return Remembered("files__search", {"path": "auth.log", "pattern": pattern}, "", status=CallStatus.EMPTY)


@pytest.mark.parametrize(
    ("question", "answer", "basis"),
    [
        (ASKED, "No.", "no_call"),
        ("What happened?", "Someone guessed a password and got in.", "no_call"),
        ("Is 192.0.2.4 in this case?", "It is not.", "no_call"),
        ("Hello", "Hello. The logs show nothing unusual.", "no_call"),
        ("Hello", "Hello! How can I help with this case?", "evidence"),
        ("What does event 4625 mean?", "It records a failed logon.", "evidence"),
        ("When was SSH first released?", "In 1995.", "evidence"),
        ("How do I find failed logins in a log?", "They are logged by sshd.", "evidence"),
        (ASKED, "I cannot tell, since no log is attached. Attach one first.", "evidence"),
    ],
)
def test_an_answer_about_the_case_with_no_call_is_marked(question, answer, basis):
    found = Remembered().check(answer, question)
    assert (found.basis, len(found.caveats)) == (basis, basis == "no_call")


def test_a_call_that_failed_is_no_basis_and_one_of_an_earlier_turn_is_if_the_answer_uses_it():
    assert Remembered("files__read", {}, "", status=CallStatus.ERROR).check("No.", ASKED).basis == "no_call"
    earlier = Remembered("files__read", {}, "new user: name=svc_x\n", turn="T0")
    assert [earlier.check(text, ASKED).basis for text in ("No.", "Yes [E1].", "Yes, svc_x.")] == [
        *("no_call", "evidence", "evidence")
    ]


@pytest.mark.parametrize(
    ("question", "pattern", "is_wording"),
    [
        (ASKED, "new account", True),
        (ASKED, r"(?i)new\s+accounts?|account.*creation", True),
        (ASKED, "user created", True),
        ("Is there any malware?", "malware", True),
        ("Did anyone attempt a brute force attack?", "brute force", True),
        ("Were there any printers?", "printer", True),
        (ASKED, "new account|useradd", False),
        ("Did mallory log in?", "mallory", False),
        ("Did the user backup log in?", "backup", False),
        ("Did root log in?", "root", False),
        ("Any sign of mimikatz?", "mimikatz", False),
        ("Was Cobalt Strike used?", "Cobalt Strike", False),
        ("Did 192.0.2.4 connect?", "192.0.2.4", False),
        ('Is "new account" in the log?', "new account", False),
        ("How many lines contain new account?", "new account", False),
        ("Did anyone log in successfully with a password?", "Accepted password", False),
    ],
)
def test_a_search_is_for_the_questions_wording_unless_the_analyst_named_the_thing(question, pattern, is_wording):
    assert (searched(pattern).check("Nothing was found [E1].", question).basis == "own_wording") == is_wording


@pytest.mark.parametrize("answer", ["Nothing was found [E2].", "No accounts were created.", "All is well."])
@pytest.mark.parametrize(
    ("tool", "arguments", "output", "status"),
    [
        ("logs__query", {"sql": "SELECT count(*) n FROM log WHERE raw LIKE '%new account%'"}, '{"n":0}\n', "ok"),
        ("shell__run", {"command": "grep -ci 'new account' auth.log"}, "0\n[exit status 1]\n", "error"),
        ("shell__run", {"command": "grep 'new account' auth.log | wc -l"}, "0\n[exit status 0]\n", "ok"),
        ("events__measure", {"measure": "count", "where": {"summary": "*new account*"}}, "", "empty"),
    ],
)
def test_every_way_of_searching_counts(tool, arguments, output, status, answer):
    case = Remembered("logs__describe", {}, '{"records":9}\n').add(tool, arguments, output, status=CallStatus(status))
    assert case.check(answer, ASKED).basis == "own_wording"


def test_a_later_call_does_not_excuse_a_bare_denial():
    case = searched("new account").add("files__read", {"path": "auth.log"}, "session opened\n")
    assert case.check("Nothing was found.", ASKED).basis == "own_wording"


def test_in_a_wider_answer_only_the_denial_that_rests_on_such_a_search_is_warned_of():
    case = searched("new account").query("SELECT user FROM log", [{"user": "svc_x"}])
    found = case.check("svc_x was active [E2]. No accounts were created [E1].", ASKED)
    assert (found.basis, [claim.value for claim in found.warnings]) == ("evidence", ["No accounts were created"])
