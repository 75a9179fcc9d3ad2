"""Loading, querying and searching an access log, beside bare DuckDB and a bare hash.

Run with `python -m tests.benchmarks.logs [LINES]`. Past 1,000,000 lines, only the load is measured, in the window.
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from casework.ui.event_loop import EventLoop
from casework.ui.window import MainWindow
from casework.workspace import Workspace
from tests.benchmarks.gauges import hashing, peak_memory, worst_stall
from tests.support.case_driver import CaseDriver, until

TOP = "SELECT source_ip, count(*) AS n FROM log GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"
LATER = (
    TOP,
    "SELECT status, count(*) FROM log GROUP BY 1",
    "SELECT * FROM log WHERE source_ip = '198.18.0.77' LIMIT 20",
    "SELECT date_trunc('hour', timestamp), sum(bytes) FROM log GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM log WHERE contains(path, 'invoice')",
)
# In a process of its own, as the product's load is. It keeps the same: numbered raw lines and their fields, on disk.
BARE = r"""
import sys, time, duckdb
began = time.perf_counter()
with duckdb.connect(sys.argv[2]) as connection:
    connection.execute("SET enable_progress_bar = false")
    connection.execute('''
        CREATE TABLE log AS SELECT record, strptime(m.time, '%d/%b/%Y:%H:%M:%S %z')::TIMESTAMP AS timestamp,
            m.source_ip, m.user, m.method, m.path, m.protocol, m.status::INTEGER AS status,
            try_cast(m.bytes AS BIGINT) AS bytes, m.referrer, m.agent, raw
        FROM (
            SELECT row_number() OVER () AS record, raw, regexp_extract(
                raw, '^(\S+) \S+ (\S+) \[([^]]+)\] "(\S+) (\S+) ([^"]*)" (\d+) (\S+) "([^"]*)" "([^"]*)"',
                ['source_ip', 'user', 'time', 'method', 'path', 'protocol', 'status', 'bytes', 'referrer', 'agent']
            ) AS m
            FROM read_csv($1, columns = {raw: 'VARCHAR'}, delim = chr(1), quote = '', auto_detect = false)
        )
    ''', [sys.argv[1]])
    top = connection.execute(sys.argv[3]).fetchall()[0]
print(time.perf_counter() - began, *top)
"""


def generate(path, lines):
    dice = random.Random(1)
    words = ["blog", "images", "invoice", "presentations", "static", "api", "search", "account", "files", "projects"]
    paths = [f"/{'/'.join(dice.choices(words, k=3))}/{dice.getrandbits(40):x}.html" for _ in range(50_000)]
    agent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.{}.0"
    agents = [agent.format(dice.randint(90, 140), dice.randint(1, 9000)) for _ in range(500)]
    with path.open("w") as stream:
        for number in range(lines):
            client = int(dice.paretovariate(0.4)) % 65_536
            at = time.strftime("%d/%b/%Y:%H:%M:%S", time.gmtime(1_773_000_000 + number // 10))
            stream.write(
                f'198.18.{client >> 8}.{client & 255} - - [{at} +0000] "GET {dice.choice(paths)} HTTP/1.1" '
                f"{404 if dice.random() < 0.03 else 200} {dice.getrandbits(16)} "
                f'"https://example.org/{dice.choice(words)}" "{dice.choice(agents)}"\n'
            )


async def timed(work):
    began = time.perf_counter()
    call = await work
    assert call.status.succeeded, call.error
    return time.perf_counter() - began, call


def bare_load(path):
    command = [sys.executable, "-c", BARE, path, path.with_suffix(".duckdb"), TOP]
    seconds, *top = subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()
    return float(seconds), top


async def side_by_side(desk, path):
    bare, top = await asyncio.to_thread(bare_load, path)
    first, call = await timed(desk.call("logs__query", path=path.name, sql=TOP))
    assert desk.output(call).startswith('{{"source_ip":"{}","n":{}}}'.format(*top).encode())
    print(f"First answer {first:.1f} s, bare DuckDB {bare:.1f} s: {first / bare:.2f} times")
    for sql in LATER:
        took = []
        for _ in range(9):
            # As between a person's or a model's queries.
            await asyncio.sleep(0.1)
            took.append((await timed(desk.call("logs__query", path=path.name, sql=sql)))[0])
        print(f"{statistics.median(took) * 1000:4.0f} ms  {sql}")
    for pattern in ("198.18.0.77 ", r'" 404 \d{2} ', "nowhere"):
        pairs = [
            (hashing(path), await timed(desk.call("files__search", path=path.name, pattern=pattern))) for _ in range(5)
        ]
        hashed, searched = statistics.median(each[0] for each in pairs), statistics.median(each[1][0] for each in pairs)
        found = pairs[0][1][1].counts[0]
        print(f"{pattern!r} ({found} lines) {searched:.2f} s, hash {hashed:.2f} s: {searched / hashed:.1f} times")


async def in_the_window(desk, path):
    window = MainWindow(desk.workspace)
    window.show()
    window.session.go(desk.case)
    # Only the query is to read the log.
    window.session.indexer.follow(None)

    def started(year):
        # Another assumption makes another table, so the cache does not answer.
        return asyncio.create_task(desk.call("logs__query", path=path.name, sql=TOP, year=year))

    query = started(2001)
    await asyncio.sleep(3)
    began = time.perf_counter()
    query.cancel()
    await until(lambda: desk.case.calls()[-1].status == "cancelled")
    print(f"Stop took {(time.perf_counter() - began) * 1000:.0f} ms")
    with peak_memory() as peak:
        async with worst_stall("Loading"):
            seconds, _ = await timed(started(2002))
    print(f"First answer in the window {seconds:.1f} s, peak memory {peak.value:,.0f} MB")
    await window.end()


async def main(folder, lines):
    generate(path := folder / "access.log", lines)
    print(f"{lines:,} lines, {path.stat().st_size / 1e6:,.0f} MB")
    case = await (workspace := Workspace()).create_case("Benchmark")
    desk = CaseDriver(workspace, case, None)
    await desk.attach(path)
    if lines <= 1_000_000:
        await side_by_side(desk, path)
    await in_the_window(desk, path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["CASEWORK_HOME"] = str(Path(temporary, "home"))
        application = QApplication([])
        application.setQuitOnLastWindowClosed(False)
        with asyncio.Runner(loop_factory=lambda: EventLoop(application)) as runner:
            runner.run(main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
