import asyncio
import gc
from contextlib import asynccontextmanager

import pytest
import pytestqt.plugin
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QApplication

from casework.ui.event_loop import EventLoop
from casework.ui.window import MainWindow
from tests.support.window_driver import WindowDriver


class PhasedLoop(EventLoop):
    """Each phase of a test is a run of the loop. After one, qasync steps tasks once more as if none were running."""

    def run_forever(self):
        try:
            return super().run_forever()
        finally:
            asyncio._set_running_loop(self)

    def run_until_complete(self, future):
        try:
            return super().run_until_complete(future)
        finally:
            asyncio._set_running_loop(None)


def pytest_asyncio_loop_factories(config, item):
    return {"qt": lambda: PhasedLoop(QApplication.instance() or QApplication([]))}


# pytest-qt delivers Qt's events between a test's phases. That would step asyncio's tasks with no loop running.
pytestqt.plugin._process_events = lambda: None


@pytest.fixture(autouse=True)
def collected():
    """Collect garbage after each test, so that Qt's objects are not freed by another thread in a later test."""
    gc.freeze()
    yield
    gc.collect()
    gc.unfreeze()


@pytest.fixture
def launch(qapp, qtbot):
    """Open a window on a workspace. Afterwards no widget may be left, and no unexpected failure shown."""
    qapp.setQuitOnLastWindowClosed(False)

    @asynccontextmanager
    async def opened(workspace):
        window = MainWindow(workspace)
        # The screen that tests draw on is smaller than any real one.
        window.resize(1440, 880)
        hands = WindowDriver(window, qtbot)
        window.show()
        await window.begin()
        try:
            yield hands
        finally:
            await window.end()
            await asyncio.sleep(0)
            window.deleteLater()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert [failure for failure in hands.failures if "unexpectedly" in failure] == []
        assert QApplication.topLevelWidgets() == []

    return opened


@pytest.fixture
async def hands(launch, workspace):
    async with launch(workspace) as opened:
        yield opened
