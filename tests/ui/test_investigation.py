"""An investigation in the window: its button, its progress, stopping and continuing."""

import threading

import pytest

from casework.ui.chat.messages import AssignmentView
from tests.support.case_driver import until
from tests.ui.test_alerts import click, triage, view  # noqa: F401
from tests.workflows.test_investigation import capable, question, two_items  # noqa: F401


@pytest.mark.slow
@pytest.mark.usefixtures("two_items")
async def test_the_button_starts_an_investigation_that_can_be_stopped_and_continued(hands, view, model):  # noqa: F811
    await triage(hands, view)
    model.otherwise = lambda body: [threading.Event()] if "Which accounts" in question(body) else capable(body)
    await hands.press("Investigate", view)
    await until(lambda: model.requests and "Which accounts" in question(model.requests[-1]), 50)
    await hands.sees(": accounts")
    await hands.press("Stop")

    model.otherwise = capable
    await hands.press("Continue")
    await hands.sees("What was not examined")
    await hands.sees("Stands after the model's check")
    asked = hands.session.case.store.messages.where("author = 'analyst'")
    assert [each.text for each in asked] == ["/triage", "/investigate I1", "/investigate I1"]

    assert "Private reasoning" not in hands.text()
    hands.visible(AssignmentView)[0]._toggle.click()
    await hands.sees("Private reasoning")
