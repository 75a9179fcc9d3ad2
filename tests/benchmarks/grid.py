"""The Events view in the real window: the time until rows are painted, and the worst stalls.

Run with `python -m tests.benchmarks.grid [COUNT]`. The targets are 200 ms for 1,000,000 events, 1 s for 10,000,000,
and no stall of 50 ms. Half of the events are an access log and half are syslog. Each filter and order is new.
"""

import asyncio
import gc
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from casework.records.browsing import EventFilter
from casework.ui.event_loop import EventLoop
from casework.ui.events.navigation import LoadState, ViewPlace
from casework.ui.events.scale import to_stamp
from casework.ui.window import MainWindow
from casework.workspace import Workspace, triage_command
from casework.workspace.events import parse_conditions
from tests.benchmarks.browsing import FILTERS, SORTS
from tests.benchmarks.events import write_syslog
from tests.benchmarks.gauges import until_painted, worst_stall
from tests.benchmarks.logs import generate
from tests.support.case_driver import until

HOUR = 3600
# As between the moves of a person.
PAUSE = 0.5


def is_filled(view):
    grid = view.grid
    expected = min(grid.page + 1, grid.rows.count - grid.top)
    return view.navigator.state is LoadState.SHOWN and len(grid.in_sight()) == expected


async def step(view, name, act):
    await asyncio.sleep(PAUSE)
    took = await until_painted(view.grid, act, partial(is_filled, view))
    print(f"{took:6.0f} ms  {name} ({view.grid.rows.count:,} rows)")


async def scroll(view, done):
    """Turn the wheel at 60 frames a second, and every second drag the scroll bar far, until `done`."""
    bar, frame = view.grid.verticalScrollBar(), 0
    while not done():
        frame += 1
        bar.setValue((bar.value() + (3 if frame % 60 else bar.maximum() * 3 // 8)) % (bar.maximum() + 1))
        await asyncio.sleep(1 / 60)


async def move_about(view):
    navigator, bar = view.navigator, view.grid.verticalScrollBar()
    for text in FILTERS:
        wanted = EventFilter(conditions=parse_conditions(text))
        await step(view, f"filter {text}", partial(navigator.set_filter, wanted))
    await step(view, "all events again", partial(navigator.go, ViewPlace()))
    await until(lambda: view.histogram.bars and navigator.bins, HOUR)
    for share in (0.3, 0.8):
        await step(view, "jump to a time", partial(navigator.jump, to_stamp(view.histogram.period.at(share))))
    for name in SORTS:
        await step(view, f"sort by {name}", partial(navigator.sort, name, True))
        await step(view, "  drag the scroll bar to the middle", partial(bar.setValue, bar.maximum() // 2))
    await step(view, "all events again", partial(navigator.go, ViewPlace()))
    await step(view, "select all", view.grid.selectAll)


async def main(folder, count):
    logs = [folder / "access.log", folder / "auth.log"]
    generate(logs[0], count // 2)
    write_syslog(logs[1], count - count // 2)
    window = MainWindow(Workspace())
    window.resize(1600, 960)
    window.show()
    await window.begin()
    session = window.session
    session.failed.connect(print)
    try:
        await session.attach(logs)
        async with worst_stall("Building the view"):
            window.middle.show_view(window.events)
        view = window.events.content
        async with worst_stall(f"Indexing {count:,} events, while scrolling"):
            await scroll(view, lambda: view.grid.rows.count == count and not session.indexer.progress)
        await move_about(view)
        end, cpu = time.monotonic() + 5, time.process_time()
        async with worst_stall("Scrolling"):
            await scroll(view, lambda: time.monotonic() > end)
        print(f"Scrolling kept the window's process {(time.process_time() - cpu) / 5:.0%} busy")
        triage = session.tasks.start(session.ask(triage_command([])))
        await asyncio.sleep(0)
        window.middle.show_view(window.events)
        async with worst_stall("Detecting, while scrolling"):
            await scroll(view, triage.done)
    finally:
        await window.end()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["CASEWORK_HOME"] = str(Path(temporary, "home"))
        # As the app does. Otherwise a full collection goes through every object that the imports made.
        gc.freeze()
        with asyncio.Runner(loop_factory=partial(EventLoop, QApplication([]))) as runner:
            runner.run(main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
