"""Matching a recording of Windows events, and a million events, beside a bare `json.loads` of the recording.

Run with `python -m tests.benchmarks.detection RULES.zip RECORDING.json [EVENTS]`. Times are CPU seconds. The larger
run reads the recording's index several times over.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from casework.detection.library import RuleLibrary
from casework.detection.matcher import match_events
from casework.store.case import Case, create_case
from casework.system.home import Home
from tests.benchmarks.gauges import peak_memory
from tests.support.events import CaseEvents


def timed(label, work):
    began = time.process_time()
    result = work()
    print(f"{label}: {(seconds := time.process_time() - began):.2f} s")
    return result, seconds


def parse_lines(recording):
    with recording.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)


def case_events(folder):
    home = Home(folder / "home")
    return CaseEvents(Case(folder / "case", home.heads), home, folder)


def prepare(folder, rules, recording):
    create_case(folder / "case", "Benchmark")
    events = case_events(folder)
    library = RuleLibrary(events.home)
    timed("Casework's own rules, the first time", library.plan)
    timed("Importing the rules", partial(library.add, rules))
    events.add(recording)
    timed("Indexing", events.loader.case_events)


def measure(folder, recording, wanted):
    events = case_events(folder)
    loader = events.loader
    plan, _ = timed("Rules ready", RuleLibrary(events.home).plan)
    _, bare = timed("json.loads", partial(parse_lines, recording))
    table = loader.case_events()
    copies = -(-wanted // table.coverage.records)
    for each in (table, replace(table, files=table.files * copies)):
        run = partial(loader.run_on_events, each, partial(match_events, plan), lambda _: None, reads_all=True)
        with peak_memory() as peak:
            report, seconds = timed("Matching", run)
        ratio = seconds / bare * table.coverage.records / report.events
        print(f"  {report.events:,} events, {ratio:.1f} times json.loads, {peak.value:,.0f} MB, {report.matches}")


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(*map(Path, sys.argv[2:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            # In a process of its own, so that indexing adds nothing to the memory of matching.
            subprocess.run([sys.executable, "-m", __spec__.name, "prepare", scratch, *sys.argv[1:3]], check=True)
            measure(Path(scratch), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1_000_000)
