"""Indexing and querying the table `events`.

Run with `python -m tests.benchmarks.events WORK [COUNT]`, where WORK is one of:

- `index`: an access log, syslog and JSON Lines of COUNT lines, each beside a bare parse in Python.
- `files`: COUNT small files, beside one file of the same lines.
- `query`: COUNT events, filtered by column and searched as text, and the original of the last.
- `scale`: a tenth of COUNT events and then all of them, with the peak memory.

CPU times include the workers, and vary less than wall times on a busy computer.
"""

import asyncio
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil

from casework.system import workers
from casework.workspace import Workspace
from casework.workspace.logs import CaseLogs
from tests.benchmarks.gauges import peak_memory
from tests.benchmarks.logs import generate
from tests.support.case_driver import CaseDriver

ACCESS = re.compile(
    r'(?P<ip>\S+) \S+ (?P<user>\S+) \[(?P<time>[^]]+)\] "(?P<method>\S+) (?P<path>\S+) (?P<protocol>[^"]*)" '
    r'(?P<status>\d+) (?P<bytes>\S+) "(?P<referrer>[^"]*)" "(?P<agent>[^"]*)"'
)
SYSLOG = re.compile(r"(?P<time>\w+ +\d+ \S+) (?P<host>\S+) (?P<process>[^[:]+)\[(?P<pid>\d+)\]: (?P<message>.*)")
MESSAGES = (
    "sshd[{pid}]: Failed password for {user} from {ip} port {port} ssh2",
    "sshd[{pid}]: Accepted publickey for {user} from {ip} port {port} ssh2",
    "sshd[{pid}]: Connection closed by {ip} port {port} [preauth]",
    "CRON[{pid}]: pam_unix(cron:session): session opened for user {user}(uid=0) by (uid=0)",
    "systemd[1]: Started Session {pid} of User {user}.",
)
QUERIES = (
    "SELECT count(*) FROM events WHERE source_ip = '198.18.0.77'",
    "SELECT ref, timestamp, summary FROM events WHERE source_ip = '198.18.0.77' ORDER BY timestamp LIMIT 100",
    "SELECT count(*) FROM event_rows WHERE contains(text, 'invoice/api')",
    "SELECT ref, summary FROM event_rows WHERE contains(text, 'nowhere') LIMIT 100",
)


def values(lines):
    dice = random.Random(1)
    for number in range(lines):
        client = int(dice.paretovariate(0.4)) % 65_536
        own = {"user": f"user{dice.randrange(300)}", "ip": f"198.18.{client >> 8}.{client & 255}"}
        yield time.gmtime(1_773_000_000 + number // 10), own | {"pid": number // 3, "port": dice.getrandbits(16)}


def write_syslog(path, lines):
    with path.open("w") as stream:
        for at, own in values(lines):
            stream.write(f"{time.strftime('%b %d %H:%M:%S', at)} gate {MESSAGES[own['port'] % 5].format(**own)}\n")


def write_json(path, lines):
    with path.open("w") as stream:
        for at, own in values(lines):
            request = {"method": "GET", "path": f"/api/{own['port']}", "status": 200}
            record = {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", at), "host": "app", "user": own["user"]}
            stream.write(json.dumps(record | {"src_ip": own["ip"], "pid": own["pid"], "request": request}) + "\n")


# A bare parse splits each line into fields and reads its time. It keeps nothing.
KINDS = {
    "access": (
        generate,
        lambda line: datetime.strptime(ACCESS.match(line).groupdict()["time"], "%d/%b/%Y:%H:%M:%S %z"),
    ),
    "syslog": (
        write_syslog,
        lambda line: datetime.strptime(f"2026 {SYSLOG.match(line).groupdict()['time']} Z", "%Y %b %d %H:%M:%S %z"),
    ),
    "json": (write_json, lambda line: datetime.fromisoformat(json.loads(line)["time"])),
}


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0

    def __str__(self):
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU)"


def cpu_seconds():
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in [own, *own.children(recursive=True)])


@contextmanager
def measured():
    cost, wall, cpu = Cost(), time.perf_counter(), cpu_seconds()
    yield cost
    cost.wall, cost.cpu = time.perf_counter() - wall, cpu_seconds() - cpu


async def indexed(workspace, path, records):
    """Attach a path to a new case and index it with a new worker. Returns the case's driver and the cost."""
    desk = CaseDriver(workspace, await workspace.create_case("Benchmark"), None)
    await desk.attach(path)
    workers.end_idle_workers()
    with measured() as cost:
        coverage = await CaseLogs(workspace, desk.case).coverage(lambda _: None)
    assert coverage.records == records and coverage.first and not coverage.partial, coverage.extent
    return desk, cost


async def index(workspace, folder, lines=1_000_000):
    for name, (write, parse) in KINDS.items():
        write(path := folder / f"{name}.log", lines)
        with measured() as bare, path.open() as stream:
            for line in stream:
                parse(line)
        _, cost = await indexed(workspace, path, lines)
        print(f"{name}: {cost}, bare {bare}: {cost.wall / bare.wall:.1f} times ({cost.cpu / bare.cpu:.1f} by CPU)")


async def files(workspace, folder, count=1000):
    generate(whole := folder / "whole.log", count * 20)
    (pieces := folder / "pieces").mkdir()
    lines = whole.read_text().splitlines(keepends=True)
    for number in range(count):
        (pieces / f"{number}.log").write_text("".join(lines[number * 20 : number * 20 + 20]))
    _, one = await indexed(workspace, whole, len(lines))
    desk, many = await indexed(workspace, pieces, len(lines))
    print(f"{count:,} files {many}, one file {one}: {(many.cpu - one.cpu) / count * 1000:.1f} ms of CPU for each file")
    await ask(desk, QUERIES[:1])


async def ask(desk, queries):
    for sql in queries:
        costs = []
        for _ in range(7):
            # As between a person's or a model's queries.
            await asyncio.sleep(0.1)
            with measured() as cost:
                call = await desk.call("logs__query", sql=sql)
            assert call.status.succeeded, call.error
            costs.append(cost)
        wall, cpu = (statistics.median(getattr(each, name) for each in costs) * 1000 for name in ("wall", "cpu"))
        print(f"{wall:4.0f} ms ({cpu:.0f} ms of CPU)  {sql}")


async def query(workspace, folder, lines=1_000_000):
    generate(path := folder / "access.log", lines)
    desk, _ = await indexed(workspace, path, lines)
    await ask(desk, QUERIES)
    await originals(desk, lines)


async def originals(desk, lines):
    for number in (lines, lines - 1, lines - 2):
        with measured() as cost:
            await CaseLogs(desk.workspace, desk.case).original(f"S1:{number}", lambda _: None)
        print(f"The original of line {number:,}: {cost}")


async def scale(workspace, folder, lines=10_000_000):
    for count in (lines // 10, lines):
        generate(path := folder / "access.log", count)
        with peak_memory() as peak:
            desk, cost = await indexed(workspace, path, count)
            await ask(desk, QUERIES[::2])
        size = sum(each.stat().st_size for each in desk.case.folder.rglob("*.parquet")) / path.stat().st_size
        print(f"{count:,} events: {cost}, peak memory {peak.value:,.0f} MB, index {size:.1f} times the log")
        await originals(desk, count)


async def main(folder, work, *counts):
    workspace = Workspace()
    try:
        await {each.__name__: each for each in (index, files, query, scale)}[work](workspace, folder, *map(int, counts))
    finally:
        await workspace.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["CASEWORK_HOME"] = str(Path(temporary, "home"))
        asyncio.run(main(Path(temporary), *sys.argv[1:]))
