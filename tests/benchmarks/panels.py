"""How long the memory panel takes to show a large case, from the request to the last pixel."""

import asyncio
import os
import statistics
import tempfile
import time

from PySide6.QtWidgets import QApplication

from casework.ui.event_loop import EventLoop
from casework.ui.window import MainWindow
from casework.workspace import Workspace
from tests.benchmarks.memory_cases import build

ROUNDS = 7


async def timed(window, act, done):
    began = time.perf_counter()
    act()
    while not done():  # noqa: ASYNC110 (there is no event to wait for)
        await asyncio.sleep(0.001)
    window.panel.repaint()
    return (time.perf_counter() - began) * 1000


async def measure():
    workspace = Workspace()
    folder = build(workspace, "Large", entities=10_000, events=100_000)
    window = MainWindow(workspace)
    window.show()
    session, memory, todos = window.session, window.panel.memory, window.panel.todos
    steps = {
        "open the case": (lambda: session.open(folder), lambda: memory.list.cards[1:] and todos.list.cards[1:]),
        "filter": (lambda: memory.filter.setText("site-9997."), lambda: len(memory.list.cards) == 1),
    }
    times = {name: [] for name in steps}
    for _ in range(ROUNDS):
        session.go(None)
        await asyncio.sleep(0.2)
        for name, step in steps.items():
            times[name].append(await timed(window, *step))
    print("10,000 entities and 100,000 events")
    for name, each in times.items():
        print(f"{name}: first {each[0]:.0f} ms, median {statistics.median(each):.0f} ms, worst {max(each):.0f} ms")
    await window.end()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASEWORK_HOME"] = home
        application = QApplication([])
        application.setQuitOnLastWindowClosed(False)
        with asyncio.Runner(loop_factory=lambda: EventLoop(application)) as runner:
            runner.run(measure())
