"""From attaching a recording of JSON Lines to its incidents, beside a bare `json.loads` of its lines.

Run with `python -m tests.benchmarks.triage RULES.zip RECORDING.json`. The rules are imported first. Each run uses a new
case and new workers. The incidents are there when `detect__incidents` ends; triage then writes memory and its summary.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from casework.detection.library import RuleLibrary
from casework.system import workers
from casework.workspace import Workspace
from tests.support.case_driver import CaseDriver

RUNS = 3


def parse_lines(recording):
    began = time.perf_counter()
    with recording.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)
    return time.perf_counter() - began


async def measure(rules, recording):
    workspace = Workspace()
    (library := RuleLibrary(workspace.home)).add(rules)
    library.plan()
    for _ in range(RUNS):
        workers.end_idle_workers()
        case = await workspace.create_case("Benchmark")
        desk, bare = CaseDriver(workspace, case, (await case.start_conversation()).id), parse_lines(recording)
        began = time.time()
        await desk.attach(recording)
        attached, calls = time.time() - began, (await desk.ask("/triage")).calls
        whole, incidents = time.time() - began, datetime.fromisoformat(calls[1].ended_at).timestamp() - began
        steps = ", ".join(f"{call.tool} {call.duration_ms / 1000:.2f} s" for call in calls)
        print(
            f"json.loads {bare:.2f} s; incidents {incidents:.2f} s, {incidents / bare:.1f} times; summary {whole:.2f} s"
        )
        print(f"  attaching {attached:.2f} s, {steps}")
    await workspace.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CASEWORK_HOME"] = scratch
        asyncio.run(measure(*map(Path, sys.argv[1:3])))
