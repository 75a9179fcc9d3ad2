"""Run the Qt application on asyncio, and shut it down cleanly however the analyst quits."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from casework.records.settings import SettingsOverrides
from casework.ui.event_loop import EventLoop
from casework.ui.window import MainWindow
from casework.workspace import LaunchRequest, SingleInstance, Workspace
from casework.workspace.errors import logging_errors

_POLL_SECONDS = 0.25
_LONGEST_HIDDEN_SECONDS = 0.3


class _Application(QApplication):
    """An application that passes a quit request to a callback.

    Qt's own quit would stop the event loop before turns could write their stop reasons.
    """

    on_quit: Callable[[], object] | None = None
    # macOS hands over a file that was opened from the Finder as an event, and not as an argument.
    on_launch_request: Callable[[LaunchRequest], object] | None = None

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Quit and self.on_quit is not None:
            self.on_quit()
            return True
        if isinstance(event, QFileOpenEvent) and event.file() and self.on_launch_request is not None:
            self.on_launch_request(LaunchRequest(paths=(os.fsencode(event.file()),)))
            return True
        return super().event(event)


def run_window(
    overrides: SettingsOverrides, launch_request: LaunchRequest, single_instance: SingleInstance | None
) -> int:
    """Show the main window until it is closed, and return the exit code."""
    # Objects made by imports live as long as the app. Freezing them keeps garbage collection from stalling on them.
    gc.freeze()
    application = _Application(sys.argv[:1])
    application.setApplicationName("Casework")
    application.setDesktopFileName("casework")
    application.setQuitOnLastWindowClosed(False)
    with asyncio.Runner(loop_factory=lambda: EventLoop(application)) as runner:
        runner.run(_serve(application, Workspace(overrides), launch_request, single_instance))
    return 0


async def _serve(
    application: _Application,
    workspace: Workspace,
    launch_request: LaunchRequest,
    single_instance: SingleInstance | None,
) -> None:
    loop = asyncio.get_running_loop()
    window = MainWindow(workspace)
    application.on_quit, application.on_launch_request = window.closing.set, window.run_launch_request
    application.styleHints().colorSchemeChanged.connect(window.apply_theme)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(window.closing.set))
    with logging_errors(partial(loop.call_soon_threadsafe, window.session.failed.emit)):
        try:
            beginning = [window.session.tasks.start(window.begin())]
            # A window that already holds its case is laid out once, and does not flash the welcome page.
            await asyncio.wait(beginning, timeout=_LONGEST_HIDDEN_SECONDS)
            window.show()
            await asyncio.wait(beginning)
            window.run_launch_request(launch_request)
            if single_instance:
                window.session.tasks.start(_handle_later_launches(single_instance, window))
            await window.closing.wait()
        finally:
            await window.end()
            application.on_quit = application.on_launch_request = None


async def _handle_later_launches(single_instance: SingleInstance, window: MainWindow) -> None:
    while not window.closing.is_set():
        for launch_request in single_instance.pending_requests():
            window.bring_to_front()
            window.run_launch_request(launch_request)
        await asyncio.sleep(_POLL_SECONDS)
