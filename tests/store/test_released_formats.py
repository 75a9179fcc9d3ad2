"""What a release saved opens whole. The fixtures are never made anew: a new format gets a folder beside them."""

import shutil
from pathlib import Path

import pytest

from casework.integrations.mcp import config
from casework.records.memory import MemoryCounts
from casework.system import settings
from casework.workspace import exports
from casework.workspace.memory import CaseMemory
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
