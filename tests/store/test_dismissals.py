"""The analyst can mark an alert, or a rule for a program, as harmless."""

import pytest

from casework.records.cases import DismissalIndex
from casework.records.errors import NotFoundError, UsageError
from casework.store import dismissals
from casework.store.redaction import redact


@pytest.fixture
async def case(desk, log):
    await desk.attach(log)
    return desk.case.store


def test_one_alert_is_known_by_its_rule_its_record_and_its_source(case):
    made = dismissals.add(case, "r1", "A test", "analyst", ref="s1:4")
    marks = dismissals.in_force(case)

    assert marks.covering("r1", ["S1:3", "S1:4"], "sshd") == made
    assert not marks.covering("r2", ["S1:4"], "sshd") and not marks.covering("r1", ["S1:5"], "sshd")
    assert not DismissalIndex([made], {"S1": "another source"}).covering("r1", ["S1:4"], "sshd")


@pytest.mark.parametrize(
    ("program", "covered"),
    [("", [True, True, True]), ("Backup.exe", [True, False, False]), (r"D:\backup.exe", [False, False, False])],
)
def test_a_program_is_given_by_its_name_or_its_path(case, program, covered):
    dismissals.add(case, "r1", "Ours", "analyst", program=program)
    marks, programs = dismissals.in_force(case), (r"C:\IT\BACKUP.EXE", "notbackup.exe", None)

    assert [bool(marks.covering("r1", ["S1:1"], each)) for each in programs] == covered


def test_a_dismissal_is_added_once_and_can_be_withdrawn_and_made_again(case):
    first = dismissals.add(case, "r1", "Ours", "analyst")
    assert dismissals.add(case, "r1", "Ours again", "analyst") == first

    ended = dismissals.withdraw(case, first.id, "reviewer")

    assert (dismissals.listed(case), dismissals.listed(case, with_withdrawn=True)) == ([], [ended])
    assert (ended.withdrawn_by, DismissalIndex([ended], {}).covering("r1", [], "")) == ("reviewer", None)
    assert dismissals.add(case, "r1", "Ours after all", "analyst").id == "H2"


@pytest.mark.parametrize(
    "wrong", [{"reason": " "}, {"rule_id": ""}, {"ref": "E1:2"}, {"ref": "S9:2"}, {"ref": "S1:2", "program": "sshd"}]
)
def test_an_incomplete_dismissal_is_refused(case, wrong):
    with pytest.raises((UsageError, NotFoundError)):
        dismissals.add(case, **{"rule_id": "r1", "reason": "Ours", "author": "analyst"} | wrong)

    assert dismissals.listed(case) == []


def test_a_dismissal_outlives_a_redaction_of_its_source_and_its_reason(case, workspace):
    dismissals.add(case, "r1", "Only a Failed password", "analyst", ref="S1:2")

    redact(case.folder, workspace.home.heads, "Failed password", "A test", "analyst")

    (kept,) = dismissals.listed(case)
    assert (kept.reason, dismissals.in_force(case).covering("r1", ["S1:2"], "")) == ("Only a REDACTED#######", kept)
