"""A kill or a full disk while a format-1 case is migrated, or its bundle imported, loses nothing."""

import os
import random
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from functools import partial

import pytest

from casework.store import migrations
from casework.workspace import Workspace
from tests.support import failures
from tests.support.case_driver import PROJECT, posix_only
from tests.support.failures import FAILURES, run_here
from tests.support.processes import started
from tests.support.soak import SEED, size

pytestmark = [pytest.mark.slow, posix_only, pytest.mark.timeout(size(300, 1800))]

FORMAT_1 = PROJECT / "tests" / "fixtures" / "format-1"
MIGRATION_PLAN = size(
    Counter([("kill", "backup"), ("kill", "migration"), ("full disk", "backup")]),
    Counter({(failure, phase): 10 for failure in ("kill", "full disk") for phase in ("backup", "migration")}),
)
IMPORT_PLAN = size(Counter([("kill", "replay")]), Counter({(failure, "replay"): 6 for failure in FAILURES}))


def strike(app, phase_now, wanted, steps, cause):
    """Run the program in short steps, and cause a failure after some in the wanted phase. Return whether it did."""
    while app.poll() is None:
        with failures.paused(app):
            if phase_now() == wanted and (steps := steps - 1) < 0:
                return cause()
        time.sleep(0.0005)
    return False


def contents(path):
    """Return a database's format, and every row of the columns that format 1 has."""
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    with (
        closing(sqlite3.connect(f"{(FORMAT_1 / 'case' / 'case.db').as_uri()}?immutable=1", uri=True)) as released,
        closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database,
    ):
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = {}
        for (table,) in released.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            columns = ", ".join(f'"{row[1]}"' for row in released.execute(f"PRAGMA table_info({table})"))
            rows[table] = database.execute(f"SELECT {columns} FROM {table}").fetchall()
        return database.execute("PRAGMA user_version").fetchone()[0], rows


def migration_phase(folder):
    """Return "backup" while the backup is written, and "migration" from then until the new format is committed."""
    if not any((folder / "backups").glob("*.db")):
        return "backup" if any((folder / "backups").glob("*")) else None
    try:
        with closing(sqlite3.connect(f"{(folder / 'case.db').as_uri()}?mode=ro", uri=True, timeout=0)) as database:
            return "migration" if database.execute("PRAGMA user_version").fetchone() == (1,) else None
    except sqlite3.OperationalError:
        return None


@pytest.fixture
def released(work):
    """The format-1 case, with 10 MB of free pages so that its backup takes a while."""
    folder = shutil.copytree(FORMAT_1 / "case", work / "released")
    with closing(sqlite3.connect(folder / "case.db")) as database:
        database.executescript("CREATE TABLE room AS SELECT zeroblob(10000000); DROP TABLE room")
    return folder


async def answers(workspace, folder):
    commands = ("calls", "memory", "sources", "verify")
    results = {command: (await run_here(workspace, command, folder))[:2] for command in commands}
    assert {status for status, _ in results.values()} == {0}, results
    return results


async def test_a_failure_during_the_migration_loses_nothing(disk, released):
    dice, folder, landed, fates = random.Random(SEED), disk.folder / "case", Counter(), Counter()
    workspace, (_, rows) = Workspace(), contents(released / "case.db")
    expected = await answers(workspace, shutil.copytree(released, folder))

    while due := list(MIGRATION_PLAN - landed):
        await workspace.delete_case(workspace.open(folder))
        shutil.copytree(released, folder)
        # The same case meets one failure after another, for as long as it stays in format 1.
        for failure, phase in dice.sample(due, len(due)):
            if contents(folder / "case.db")[0] != 1 or (phase == "backup" and migration_phase(folder) == "migration"):
                continue
            fates["runs"] += 1
            assert fates["runs"] < 20 * MIGRATION_PLAN.total(), f"never landed in {due}"
            earlier = set(folder.glob("backups/*"))
            with started("calls", folder) as app:
                # What an earlier failure left is not yet this run's work.
                failures.wait_until_open(app, "*.part" if phase == "backup" else "*-wal")
                cause = partial(failures.cause, failure, app, disk, dice)
                struck = strike(app, partial(migration_phase, folder), phase, dice.randrange(size(1, 4)), cause)
                failed = failures.check_exit(app)
            disk.make_room()
            landed[failure, phase] += struck and failed
            fates["after an earlier failure"] += struck and failed and bool(earlier)
            assert contents(folder / "case.db") in ((1, rows), (migrations.current_format(), rows))
            assert len(list(folder.glob("backups/*"))) <= 1
            assert [contents(each) for each in folder.glob("backups/*.db")] in ([], [(1, rows)])
            assert (await run_here(workspace, "verify", folder))[1]["problems"] == []

        failures.let_a_day_pass(disk.folder)
        assert await answers(workspace, folder) == expected
        (backup,) = (folder / "backups").iterdir()
        assert (contents(backup), contents(folder / "case.db")) == ((1, rows), (migrations.current_format(), rows))
        assert failures.partial_files(disk.folder) == []
    await workspace.close()
    print(dict(landed), dict(fates))


def import_phase(cases):
    return "replay" if any(name.endswith(".draft") for *_, names in os.walk(cases) for name in names) else None


async def test_a_failure_during_an_import_leaves_a_whole_case_or_none(disk):
    dice, landed, fates, bundle = random.Random(SEED), Counter(), Counter(), FORMAT_1 / "case.casework"
    workspace, steps = Workspace(), size(3, 30)

    async def only_case():
        """Check the one case that is listed, delete it, and return what it held."""
        (entry,) = workspace.cases()
        found = await answers(workspace, entry.folder)
        await workspace.delete_case(workspace.open(entry.folder))
        return found | {"verify": found["verify"][1]["entries"]}

    assert (await run_here(workspace, "import", bundle))[0] == 0
    expected = await only_case()

    while due := list(IMPORT_PLAN - landed):
        fates["runs"] += 1
        assert fates["runs"] < 20 * IMPORT_PLAN.total(), f"never landed in {due}"
        failure, phase = due[0]
        with started("import", bundle) as app:
            cause = partial(failures.cause, failure, app, disk, dice)
            struck = strike(app, partial(import_phase, workspace.home.cases), phase, dice.randrange(steps), cause)
            failed = failures.check_exit(app)
        # On a busy computer each step is longer, and the phase has fewer.
        steps = steps if struck else max(1, steps // 2)
        disk.make_room()
        landed[failure, phase] += struck and failed

        failures.let_a_day_pass(disk.folder)
        assert failures.partial_files(disk.folder) == []
        if not workspace.cases():
            assert failed and (await run_here(workspace, "import", bundle))[0] == 0
        elif failed:
            fates["whole despite the failure"] += 1
        assert await only_case() == expected
    await workspace.close()
    print(dict(landed), dict(fates))
