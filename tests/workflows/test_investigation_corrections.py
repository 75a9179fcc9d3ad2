"""`/investigate` after a source's time zone is corrected."""

import pytest

from tests.support.scripted_model import Failure
from tests.workflows.test_investigation import breached, capable, found, planned, question, small, two_items

__all__ = ["breached", "small", "two_items"]
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("two_items")]


@pytest.mark.parametrize("kind", ["capable", "stopped", "small"])
async def test_the_plan_stays_and_no_finding_keeps_the_old_times(breached, model, request, kind):
    def stopped(body):
        return Failure(400, {"error": {"message": "No"}}) if "Which accounts" in question(body) else capable(body)

    if kind == "small":
        request.getfixturevalue("small")
    model.otherwise = stopped if kind == "stopped" else capable
    assert "06:20:12" in (await breached.ask("/investigate")).answer
    plan, drafts = [each.id for each in planned(breached)], len(found(breached))

    await breached.ask("/triage time_zone=Asia/Tokyo")
    model.otherwise = capable
    answer = (await breached.ask("/investigate")).answer

    assert [(each.id, each.state) for each in planned(breached)] == [(each, "done") for each in plan]
    assert len(found(breached)) == drafts + (kind == "stopped")
    assert all(f"**{each.id}**" in answer for each in found(breached))
    assert ("21:20:12" in answer, "06:20:12" in answer) == (True, False)
