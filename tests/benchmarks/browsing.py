"""Filtering, sorting and jumping in the browser of events.

Run with `python -m tests.benchmarks.browsing [COUNT]`, or give a case's folder in place of COUNT. Half of the events
are an access log and half are syslog. Each step is new to the worker, and ends when a screen of rows has arrived.
CPU times include the worker, and vary less than wall times on a busy computer.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from casework.records.browsing import EventFilter, EventView
from casework.workspace import Workspace
from casework.workspace.events import CaseBrowser, parse_conditions
from casework.workspace.logs import CaseLogs
from tests.benchmarks.events import measured, write_syslog
from tests.benchmarks.gauges import peak_memory
from tests.benchmarks.logs import generate

SCREEN = 100
FILTERS = (
    "user:user7",
    "-process:sshd action:login",
    "source_ip:198.18.1.0/24",
    "invoice/api",
    "anywhere:198.18.0.7",
    "fields.status:404",
)
SORTS = ("timestamp", "user", "source_ip", "summary")


async def step(name, work):
    with measured() as cost:
        result = await work
    print(f"{cost.wall * 1000:6.0f} ms ({cost.cpu * 1000:5.0f} ms of CPU)  {name}")
    return result


async def screen(browser, view):
    summary = await browser.summary(view)
    await browser.rows(view, 0, SCREEN)
    return summary


async def browse(browser):
    total = (await step("start the worker, and the first screen", screen(browser, EventView()))).total
    await step("histogram", browser.histogram(EventFilter(), 200))
    for text in FILTERS:
        await step(f"filter {text}", screen(browser, EventView(EventFilter(conditions=parse_conditions(text)))))
    for column in SORTS:
        view = EventView(sort=column, descending=True)
        await step(f"sort by {column}", screen(browser, view))
        await step("  jump at once", browser.rows(view, total // 3, SCREEN))
        await step("  jump again", browser.rows(view, total // 2, SCREEN))
    await step("count by source_ip", browser.counts(EventFilter(), "source_ip"))
    await step("details", browser.details("S2:7"))
    return total


async def main(folder, wanted="1000000"):
    workspace = Workspace()
    try:
        case = await workspace.create_case("Benchmark") if wanted.isdecimal() else workspace.open(Path(wanted))
        for write, name in ((generate, "access.log"), (write_syslog, "auth.log")) if wanted.isdecimal() else ():
            write(folder / name, int(wanted) // 2)
            await case.attach(folder / name, lambda _: None)
        await CaseLogs(workspace, case).coverage(lambda _: None)
        with peak_memory() as peak:
            total = await browse(CaseBrowser(workspace, case))
        print(f"{total:,} events, peak memory {peak.value:,.0f} MB")
    finally:
        await workspace.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["CASEWORK_HOME"] = str(Path(temporary, "home"))
        asyncio.run(main(Path(temporary), *sys.argv[1:]))
