"""An asyncio event loop that runs on Qt's event loop."""

import gc
import sys
from collections.abc import AsyncGenerator
from typing import Any

import qasync
from PySide6.QtCore import QCoreApplication, QTimer

_COLLECT_EVERY_MS = 100
# After each call into Qt or SQLite, this thread waits this long for a busy thread to release the interpreter lock.
_SWITCH_SECONDS = 0.0002


class EventLoop(qasync.QEventLoop):  # type: ignore[misc]
    """The event loop of qasync, with two additions.

    It finalises abandoned async generators, as asyncio's own loop does. httpx needs this to close a stream. It also
    keeps the garbage collector on this thread, because destroying a Qt object on another thread can crash the app.
    """

    def run_forever(self) -> Any:
        hooks, interval = sys.get_asyncgen_hooks(), sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        sys.set_asyncgen_hooks(firstiter=None, finalizer=self._close_soon)
        collector = QTimer(interval=_COLLECT_EVERY_MS)
        collector.timeout.connect(_collect_what_is_due)
        collector.start()
        gc.disable()
        try:
            return super().run_forever()
        finally:
            gc.enable()
            collector.stop()
            sys.set_asyncgen_hooks(*hooks)
            sys.setswitchinterval(interval)

    def close(self) -> None:
        super().close()
        # qasync leaves its timers running, in an object that any thread's garbage collection could now destroy.
        self._timer.setParent(QCoreApplication.instance())

    def _close_soon(self, generator: AsyncGenerator[Any, Any]) -> None:
        if not self.is_closed():
            self.call_soon_threadsafe(self.create_task, generator.aclose())


def _collect_what_is_due() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))
