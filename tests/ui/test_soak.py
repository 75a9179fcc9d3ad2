"""The window keeps working and frees its widgets while twenty conversations run and the analyst switches views."""

import asyncio

import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QApplication

from casework.ui.session import ConversationRef
from casework.workspace import Frontend
from tests.support.case_driver import posix_only
from tests.support.concurrent_load import Crowd
from tests.support.soak import SEED, check_case, no_leaks, shown_to, size

pytestmark = [pytest.mark.slow, posix_only]


async def widgets_on_a_blank_page(session, case):
    session.go(case)
    await asyncio.sleep(0.05)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return len(QApplication.allWidgets())


@pytest.mark.timeout(900)
async def test_twenty_conversations_at_once_lose_nothing_and_leak_nothing(launch, desk, model, log, home):
    crowd, counts = Crowd(desk, model, log, SEED), []

    async with no_leaks(home), launch(desk.workspace) as hands:
        session = hands.session

        def frontend_for(conversation):
            return Frontend(desk.person, session.frontend(ConversationRef(desk.case.folder, conversation)).emit)

        async def look_at(conversation):
            session.go(desk.case, conversation)

        for _ in range(2):
            reasons = await crowd.run(size(1, 12), frontend_for, look_at, look_at)
            counts.append(await widgets_on_a_blank_page(session, desk.case))
            print(dict(reasons), dict(crowd.meddled))
        assert reasons["completed"] and hands.failures == []
        check_case(desk, shown_to(model))
        print(f"{len(desk.case.calls())} calls, {desk.case.store.jobs.count()} jobs, widgets {counts}")

    assert counts[1] <= counts[0]
