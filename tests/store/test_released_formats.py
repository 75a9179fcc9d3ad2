"""What a release saved opens whole. The fixtures are never made anew: a new format gets a folder beside them."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from casework.integrations.mcp import config
from casework.records.errors import DiskFullError
from casework.records.logs import ParseOptions
from casework.records.memory import Finding, MemoryCounts, MemoryEntry
from casework.reports.bundle import reading
from casework.reports.bundle.writing import write_bundle
from casework.reports.destination import ExportTarget
from casework.store import dismissals, migrations, source_options
from casework.store.verification import verify_case
from casework.store.verification_log import VerificationLog
from casework.system import settings
from casework.workspace import exports
from casework.workspace.memory import CaseMemory
from tests.support import independent_verifier
from tests.support.case_driver import CaseDriver
from tests.support.scripted_model import says

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
HEAD = "0fda2964a364f7c20445c7fb58e327c145d22b6260c305585ac75634ced2d199"
SIGNER = "f4e29999c1c117faea36d5c80386d800283c269030151d71c0cc5cf2fb08f733"


@pytest.fixture(params=["folder", "bundle"])
async def released(request, workspace, work):
    if request.param == "bundle":
        return await exports.import_bundle(workspace, FORMAT_1 / "case.casework")
    return workspace.open(shutil.copytree(FORMAT_1 / "case", work / "case"))


async def test_a_format_1_case_opens_whole_and_can_go_on(released, workspace, model):
    desk, store, memory = CaseDriver(workspace, released, "C1"), released.store, CaseMemory(workspace, released)
    first = released.turn("T1")

    assert (released.info.title, [each.name for each in released.sources()]) == ("Login on gate", ["auth.log"])
    assert first.answer == "`deploy` logged in from 203.0.113.77 after 1 failure [E1]."
    assert [claim.value for claim in first.assessment.claims] == ["deploy", "203.0.113.77", "1"]
    assert [each.status for each in released.calls()] == ["ok", "ok", "ok", "ok", "denied", "ok"]
    assert released.record("E2").policy.approver == "analyst (window)"
    assert b"token=REDACTED####### accepted" in desk.output(released.record("E4"))
    assert [note.text for note in released.notes("E1")] == ["Compare with the VPN log."]
    assert not released.conversation("C1").switch("web").on
    tables = (store.turns, store.messages, store.jobs, store.schedules, store.grants, store.memory.briefs)
    assert [len(table.where()) for table in tables] == [9, 16, 1, 1, 1, 2]
    assert await memory.counts() == MemoryCounts(2, 1, 1, 1, 1, 1, pending_todos=1, conflicts=1)
    assert [revision.item.state for revision in await memory.history("F1")] == ["draft", "confirmed"]

    model.script(says("Nothing more."))
    assert (await desk.ask()).answer == "Nothing more."
    assert "The login was found." in str(model.requests[0])
    assert (await exports.verify_case(workspace, released.folder)).problems == ()


async def test_a_format_1_bundle_verifies_with_its_head_and_signer(workspace):
    found = await exports.verify_bundle(workspace, FORMAT_1 / "case.casework")

    assert (found.problems, found.entries, found.head.hash, found.fingerprint) == ((), 102, HEAD, SIGNER)


async def test_a_format_1_folder_verifies_without_being_changed(workspace, work):
    folder = shutil.copytree(FORMAT_1 / "case", work / "case")

    found = await exports.verify_case(workspace, folder)

    assert (found.problems, found.head.hash) == ((), HEAD)
    assert (folder / "case.db").read_bytes() == (FORMAT_1 / "case" / "case.db").read_bytes()


def test_opening_a_format_1_case_keeps_a_backup_and_adds_nothing_to_its_ledger(workspace, work):
    case = workspace.open(shutil.copytree(FORMAT_1 / "case", work / "case"))

    (backup,) = (case.folder / "backups").glob("format-1-*.db")
    with closing(sqlite3.connect(backup)) as old:
        assert old.execute("SELECT user_version, count(*) FROM pragma_user_version, ledger").fetchall() == [(1, 102)]
    assert (case.store.database.value("PRAGMA user_version"), case.head().hash) == (2, HEAD)


async def test_a_read_only_format_1_case_is_read_from_any_thread_and_not_migrated(workspace, work, monkeypatch):
    folder = shutil.copytree(FORMAT_1 / "case", work / "case")
    monkeypatch.setattr("casework.store.database.is_read_only", lambda path: True)

    case = workspace.open(folder)

    assert await asyncio.to_thread(source_options.stored_options, case.store) == {}
    assert dismissals.listed(case.store) == []
    assert (await exports.verify_case(workspace, folder)).problems == ()
    assert [each.id for each in case.store.memory.of(Finding).where("key = '' AND severity IS NULL")] == ["F1"]
    assert (folder / "case.db").read_bytes() == (FORMAT_1 / "case" / "case.db").read_bytes()


async def test_a_migrated_case_takes_the_new_records_and_its_bundle_verifies(released, workspace, work):
    source_options.set_options(released.store, "auth.log", {"year": 2024}, "analyst")
    dismissals.add(released.store, "rule-1", "Our own scanner", "analyst", ref="S1:2")
    await CaseMemory(workspace, released).add(Finding, MemoryEntry(text="Seen", severity="high", key="gate"))

    assert (await exports.verify_case(workspace, released.folder)).problems == ()
    target = ExportTarget(work / "new.casework", work / "staging", workspace.home, released.folder)
    assert write_bundle(target, None).problems == ()
    independent_verifier.verify(target.path)
    imported = (await exports.import_bundle(workspace, target.path)).store
    assert source_options.stored_options(imported) == {"S1": {"": ParseOptions(2024, "")}}
    assert dismissals.listed(imported) == dismissals.listed(released.store)
    assert [(each.severity, each.key) for each in imported.memory.of(Finding).where()] == [(None, ""), ("high", "gate")]


def test_calling_a_case_format_1_does_not_hide_its_new_records(workspace, work):
    case = workspace.open(shutil.copytree(FORMAT_1 / "case", work / "case"))
    dismissals.add(case.store, "rule-1", "Our own scanner", "analyst")
    with closing(sqlite3.connect(case.folder / "case.db")) as database:
        database.executescript(
            "DROP TABLE marks; DROP TABLE saved_views; DROP TABLE view_exports; DROP TABLE report_plans;"
            "DROP TABLE dismissals; DROP TABLE source_options; UPDATE findings SET severity = 'low';"
            "DROP INDEX measures_by_arguments; PRAGMA user_version = 1"
        )

    assert verify_case(case.folder, workspace.home.heads).problems == (
        "Dismissal H1 is missing from the table dismissals.",
        "Finding F1 in the table findings disagrees with the ledger on: severity.",
    )


def test_a_full_disk_is_not_reported_as_a_change_to_a_case_or_a_bundle(workspace, work, monkeypatch):
    create = migrations._create_schema

    def with_little_room(database, *arguments):
        create(database, *arguments)
        database.value(f"PRAGMA max_page_count = {database.value('PRAGMA page_count')}")

    monkeypatch.setattr(migrations, "_create_schema", with_little_room)

    with pytest.raises(DiskFullError), (FORMAT_1 / "case.casework").open("rb") as stream:
        reading.verify_stream(stream, work, VerificationLog())
    with pytest.raises(DiskFullError):
        verify_case(shutil.copytree(FORMAT_1 / "case", work / "case"), workspace.home.heads)


def test_format_1_settings_and_servers_are_read():
    saved = settings.load(FORMAT_1 / "settings.toml")

    assert (saved.theme, saved.profiles[saved.model].context_window, saved.limits.max_steps) == ("dark", 16384, 20)
    assert (saved.rules[0].host, saved.analyst.domains, saved.skills_off) == (
        "example.net",
        ("example.org",),
        ("phishing",),
    )
    assert (saved.lookups["dns"].on, saved.siem.indices) == (True, ("logs-*",))
    assert config.load(FORMAT_1 / "mcp.json")["tickets"].headers == {"X-Key": "${keyring:key}"}
