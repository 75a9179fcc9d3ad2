"""From attaching collected hosts to their incidents: the time, the memory, and which files are left unread.

Run with `python -m tests.benchmarks.hosts windows-10.tar.xz [HOSTS] [--folder]`. With more than one host, each copy is
given another name. Only the events from before the host had its name are then duplicates. No rules are added.
"""

import argparse
import asyncio
import io
import os
import tarfile
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import psutil

from casework.logs.collections.windows import event_log_facts
from casework.workspace import Workspace
from casework.workspace.logs import CaseLogs
from tests.benchmarks.gauges import peak_memory
from tests.support.case_driver import CaseDriver


def copies(archive, count, scratch, as_folder):
    """Return the paths to attach. The parser of event logs does not check their checksums."""
    if count == 1 and not as_folder:
        return [archive]
    with tarfile.open(archive) as packed:
        files = [(entry, packed.extractfile(entry).read()) for entry in packed if entry.isfile()]
    (system := scratch / "System.evtx").write_bytes(next(data for each, data in files if "/System.evtx" in each.name))
    name, paths = event_log_facts(system).host, []
    for number in range(count):
        old, new = (each.encode("utf-16-le") for each in (name, f"{name[:-2]}{number:02}"))
        with tarfile.open(path := scratch / f"host{number}.tar.xz", "w:xz", preset=0) as packed:
            for entry, data in files:
                packed.addfile(entry, io.BytesIO(data.replace(old, new)))
        if as_folder:
            with tarfile.open(path) as packed:
                packed.extractall(path := scratch / f"host{number}", filter="data")
        paths.append(path)
    return paths


def cpu_seconds():
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in [own, *own.children(recursive=True)])


async def measure(paths):
    workspace = Workspace()
    case = await workspace.create_case("Benchmark")
    desk = CaseDriver(workspace, case, (await case.start_conversation()).id)
    with peak_memory() as peak:
        began, cpu = time.time(), cpu_seconds()
        for path in paths:
            await desk.attach(path)
        attached, calls = time.time() - began, (await desk.ask("/triage")).calls
        whole, cpu = time.time() - began, cpu_seconds() - cpu
    ended = next(call.ended_at for call in calls if call.tool == "detect__incidents")
    coverage = await CaseLogs(workspace, case).coverage(lambda _: None)
    await workspace.close()
    print(f"incidents {datetime.fromisoformat(ended).timestamp() - began:.1f} s; summary {whole:.1f} s")
    print(f"{cpu:.1f} s of CPU; {peak.value:,.0f} MB at the peak")
    print(f"attaching {attached:.1f} s, " + ", ".join(f"{call.tool} {call.duration_ms / 1000:.1f} s" for call in calls))
    report(coverage)


def report(coverage):
    records, hosts = Counter(), {kind.host for kind in coverage.kinds}
    for each in (each for file in coverage.files for each in file.formats):
        records[each.format] += each.records
    duplicates = sum(each.duplicates for file in coverage.files for each in file.formats)
    unread = [file for file in coverage.files if file.is_unread]
    print(f"{coverage.records:,} records, {duplicates:,} duplicates, {len(hosts)} names of hosts: {dict(records)}")
    print(f"{len(unread)} of {len(coverage.files)} files unread")
    for file in unread:
        print(f"  {file.shown_name}: {file.skipped.text}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("hosts", type=int, nargs="?", default=1)
    parser.add_argument("--folder", action="store_true", help="attach each host unpacked")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        os.environ["CASEWORK_HOME"] = home
        asyncio.run(measure(copies(options.archive, options.hosts, Path(scratch), options.folder)))
