"""A kill or a full disk in any phase of triage loses nothing and gives no smaller answer. A new run finishes it."""

import csv
import gzip
import random
import shutil
import sqlite3
import time
import zipfile
from collections import Counter
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

from casework.workflows import sample
from casework.workspace import Workspace
from tests.support import failures, ssh_log
from tests.support.case_driver import posix_only
from tests.support.failures import CAUSES, FAILURES, run_here
from tests.support.processes import descendants, started
from tests.support.soak import SEED, size

pytestmark = [pytest.mark.slow, posix_only]

PHASES = ("parsing", "counting", "rules", "grouping", "overview", "memory")
QUICK = [("kill", "parsing"), ("kill", "memory"), ("worker killed", "rules"), ("full disk", "parsing")]
# How many times each failure must land in each phase.
PLANS = size([Counter(QUICK)], [Counter({(failure, phase): 3 for phase in PHASES}) for failure in FAILURES])
CALLS = {"detect__run": "rules", "detect__incidents": "grouping", "logs__query": "overview"}
CALM = "2026-03-01T09:00:00+00:00 web cron[1]: ran\n"
QUERY = """{"sql": "SELECT source, host, count(*), min(timestamp), sum(hash(ref, raw)) FROM events \
GROUP BY ALL ORDER BY ALL"}"""


def lay_out(folder):
    """Write the sample's intrusion, a log that takes a while to parse, and a collected host in an archive."""
    folder.mkdir()
    for name, content in sample.files().items():
        (folder / name).write_bytes(content)
    line = '192.0.2.{} - - [09/Mar/2026:06:00:00 +0000] "GET /{} HTTP/1.1" 200 5 "-" "-"\n'
    (folder / "access.log").write_text("".join(line.format(n % 200, n) for n in range(size(3000, 10_000))))
    with closing(sqlite3.connect(history := folder.parent / "places.sqlite")) as database:
        database.executescript(
            "PRAGMA journal_mode = wal; CREATE TABLE moz_places(id INTEGER PRIMARY KEY, url, title, last_visit_date);"
            "CREATE TABLE moz_historyvisits(id INTEGER PRIMARY KEY, place_id, visit_date, visit_type);"
            "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 500) INSERT INTO moz_places"
            " SELECT i, 'https://example.org/' || i, '', 1773036000000000 + i FROM n"
        )
    with zipfile.ZipFile(folder / "host.zip", "w") as archive:
        archive.writestr("etc/hostname", "relay\n")
        archive.writestr("etc/timezone", "Europe/Berlin\n")
        archive.writestr("etc/passwd", "root:x:0:0::/root:/bin/sh\n")
        # These names make it an incident apart from the sample's.
        log = ssh_log.auth_log().replace(b"bastion", b"relay").replace(b"203.0.113.77", b"198.51.100.66")
        archive.writestr("var/log/auth.log.1.gz", gzip.compress(log.replace(b"deploy", b"builder")))
        archive.write(history, "home/ann/.mozilla/firefox/a.default/places.sqlite")


def phase_of(folder):
    """Return what triage is doing, going by the case's files. It is None before and after the turn."""
    with closing(sqlite3.connect(f"{(folder / 'case.db').as_uri()}?mode=ro", uri=True, timeout=0)) as database:
        running = "SELECT 'T' || number FROM turns WHERE stop_reason IS NULL"
        calls = database.execute(f"SELECT tool, status FROM calls WHERE turn = ({running}) ORDER BY number").fetchall()
    if not calls:
        return None
    if calls[-1] == ("logs__query", "ok"):
        return "memory"
    if calls[-1][1] != "running":
        return None
    indexes = folder / "cache" / "logs"
    if any(indexes.glob("*.unfinished")):
        return "parsing"
    if any(indexes.glob("*.work/built")):
        return "counting"
    is_ready = any(indexes.glob("*/duplicates.parquet")) and any(indexes.glob("*.work"))
    return CALLS[calls[-1][0]] if is_ready else None


def seen_phase(folder):
    # A writer that was stopped can hold a lock, and a running one can remove a folder that is being listed.
    with suppress(sqlite3.OperationalError, FileNotFoundError):
        return phase_of(folder)
    return None


def time_phases(app, folder):
    """Return how many seconds the program spends in each phase."""
    seconds = Counter()
    while app.poll() is None:
        start = time.monotonic()
        time.sleep(0.003)
        seconds[seen_phase(folder)] += time.monotonic() - start
    return seconds


def strike(app, folder, wanted, delay, cause):
    """Cause a failure some time after a phase has begun. Return the phase that it met, or None if it met none."""
    while app.poll() is None and seen_phase(folder) != wanted:
        time.sleep(0.002)
    time.sleep(delay)
    if app.poll() is not None:
        return None
    with failures.paused(app):
        phase = seen_phase(folder)
        return phase if phase and cause() else None


def kill_the_next_worker(app, dice):
    """Kill the worker that takes over the parsing, which is then likely to be at the same file."""
    while app.poll() is None:
        with suppress(psutil.Error):
            if any(each.cwd().endswith(".work") for each in descendants(app.pid)):
                time.sleep(dice.random() * 0.1)
                return failures.kill_workers(app)
        time.sleep(0.002)
    return False


class Questions:
    """Each way to get an answer from a case. A method returns the answer, or else the error as text."""

    def __init__(self, workspace, folder, output):
        self._run, self._folder, self._output = partial(run_here, workspace), folder, output

    def all(self):
        exports = {name: partial(self.export, name) for name in ("events", "timeline", "indicators")}
        return {"query": self.query, "measure": self.measure, "sources": self.sources, **exports} | {
            "incidents": self.incidents
        }

    async def query(self):
        return await self._call("logs__query", QUERY)

    async def measure(self):
        return await self._call("events__measure", '{"measure": "count"}')

    async def sources(self):
        status, value, said = await self._run("sources", self._folder)
        return said if status else value

    async def incidents(self):
        status, value, said = await self._run("incidents", self._folder)
        return said if status else value

    async def export(self, name):
        status, result, said = await self._run(
            "export", self._folder, "--format", name, "--output", self._output, "--force"
        )
        assert not result or result["problems"] == []
        return said if status else len(list(csv.reader(self._output.read_text("utf-8").splitlines(keepends=True))))

    async def memory(self):
        _, value, _ = await self._run("memory", self._folder)
        names = ("observation", "severity", "text", "title", "value", "verdict", "label")
        return {kind: sorted(str([each.get(name) for name in names]) for each in value[kind]) for kind in value}

    async def _call(self, tool, arguments):
        status, call, said = await self._run("call", self._folder, tool, arguments)
        return (call["error"] if call else said) if status else (call["sha256"], call["partial"])


async def check_answers(questions, expected, dice, excuses):
    """Every answer is that of an undisturbed run, or an error with one of the excuses. Return the errors' count."""
    errors = 0
    for name, ask in dice.sample(list(questions.all().items()), len(expected)):
        if isinstance(answer := await ask(), str):
            assert any(each in answer for each in excuses), (name, answer)
            errors += 1
        else:
            assert answer == expected[name], name
    return errors


async def prepare(work):
    """Return a case that was triaged while it held a calm log alone, so that its old answer is "no incidents"."""
    workspace, folder = Workspace(), work / "prepared"
    (work / "calm.log").write_text(CALM)
    lay_out(work / "logs")
    assert (await run_here(workspace, "ask", folder, "/triage", "--attach", work / "calm.log"))[0] == 0
    assert (await run_here(workspace, "incidents", folder))[:2] == (0, [])
    assert (await run_here(workspace, "attach", folder, work / "logs"))[0] == 0
    head = workspace.open(folder).head()
    await workspace.close()
    shutil.rmtree(folder / "cache")
    return folder, head


async def check_case(workspace, folder, head):
    case = workspace.open(folder)
    assert case.store.ledger.holds(head) and case.notices() == []
    assert case.store.turns.count("stop_reason IS NULL") == case.store.calls.count("status = 'running'") == 0
    assert (await run_here(workspace, "verify", folder))[1]["problems"] == []
    assert failures.partial_files(folder.parent) == []


@pytest.mark.parametrize("plan", PLANS, ids=size(["quick"], FAILURES))
@pytest.mark.timeout(size(300, 1800))
async def test_a_failure_in_any_phase_of_triage_gives_no_smaller_answer(plan, disk, work):
    dice, folder = random.Random(f"{SEED} {plan}"), disk.folder / "case"
    (prepared, head), landed, fates = await prepare(work), Counter(), Counter()
    shutil.copytree(prepared, folder)
    with started("ask", folder, "/triage") as app:
        seconds = time_phases(app, folder)
        assert not failures.check_exit(app)
    questions = Questions(workspace := Workspace(), folder, work / "export.csv")
    expected, memory = {name: await ask() for name, ask in questions.all().items()}, await questions.memory()
    assert all(seconds[phase] for _, phase in plan), seconds
    assert not any(isinstance(each, str) for each in expected.values()), expected
    assert len(expected["incidents"]) > 1 and len(memory["todos"]) > len(memory["findings"]) > 1
    assert {"browser", "syslog"} <= {each["format"] for each in expected["sources"] if each["host"] == "relay"}

    while due := list(plan - landed):
        assert fates["runs"] < 10 * plan.total(), f"never landed in {due}"
        fates["runs"] += 1
        failure, wanted = due[0]
        await workspace.delete_case(workspace.open(folder))
        shutil.copytree(prepared, folder)
        with started("ask", folder, "/triage") as app:
            delay = dice.random() * seconds[wanted] * size(0.3, 0.9)
            phase = strike(app, folder, wanted, delay, partial(failures.cause, failure, app, disk, dice))
            if (failure, phase) == ("worker killed", "parsing") and dice.random() < 0.7:
                fates["killed twice"] += kill_the_next_worker(app, dice)
            failed = failures.check_exit(app)
        disk.make_room()
        failures.let_a_day_pass(disk.folder)
        # A disk that had room for the rest of the work was no failure.
        if not phase or (failure == "full disk" and not failed):
            continue
        landed[failure, phase] += 1
        fates["failed" if failed else "went on"] += 1

        unfinished = ("has not finished",) if failed else ()
        if failure == "full disk":
            disk.fill(dice.choice([0, dice.randrange(1_000_000)]))
            fates["errors while full"] += await check_answers(questions, expected, dice, (*CAUSES, *unfinished))
            disk.make_room()
        fates["errors"] += await check_answers(questions, expected, dice, unfinished)
        assert (await run_here(workspace, "ask", folder, "/triage"))[0] == 0
        assert await questions.memory() == memory
        assert await questions.incidents() == expected["incidents"]
        assert await questions.export("timeline") == expected["timeline"]
        await check_case(workspace, folder, head)
    await workspace.close()
    print(dict(landed), dict(fates))
