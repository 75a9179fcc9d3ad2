"""How soon the Graph opens on 10,000 entities, and how long it ever stalls.

Run with `python -m tests.benchmarks.graph`.
"""

import asyncio
import os
import statistics
import tempfile
from functools import partial

from PySide6.QtWidgets import QApplication

from casework.ui.event_loop import EventLoop
from casework.ui.window import MainWindow
from casework.workspace import Workspace
from casework.workspace.memory import CaseMemory
from tests.benchmarks.gauges import until_painted, worst_stall
from tests.benchmarks.memory_cases import build
from tests.ui.intrusion import record
from tests.ui.test_graph_layout import typical

RUNS = 7


async def opening(window, case, label):
    """From the click on the tab until it is painted with the case's content. No run reuses another's layout."""
    view, times = window.graph.content, []
    for _ in range(RUNS):
        window.tabs.setCurrentIndex(0)
        window.session.go(None)
        window.session.go(case)
        await asyncio.sleep(0.5)
        times.append(
            await until_painted(view, partial(window.tabs.setCurrentWidget, window.graph), view.content.isVisible)
        )
    print(f"{label}: first {times[0]:.0f} ms, median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
    return view


async def main():
    workspace = Workspace()
    large = workspace.open(build(workspace, "Large"))
    tangled = await workspace.create_case("Tangled")
    await record(CaseMemory(workspace, tangled), [(f"host-{a}", label, f"host-{b}") for a, label, b in typical(50, 0)])
    window = MainWindow(workspace)
    window.show()
    await opening(window, large, "Graph of 10,000 entities")
    graph = await opening(window, tangled, "Graph of 50 entities, each laid out on its own")
    async with worst_stall("Laying that out again, and zooming it"):
        graph.forget()
        graph.refresh()
        for _ in range(20):
            graph.canvas.zoom_by(1.05)
            await asyncio.sleep(0.03)
    await window.end()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASEWORK_HOME"] = home
        with asyncio.Runner(loop_factory=partial(EventLoop, QApplication([]))) as runner:
            runner.run(main())
