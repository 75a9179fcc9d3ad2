"""A case, a bundle and settings that were saved in format 2 open whole. The fixtures are never made anew."""

import shutil
from pathlib import Path

import pytest

from casework.records.logs import ParseOptions
from casework.records.memory import Finding, MemoryCounts, Todo
from casework.records.report import ReportSection
from casework.store import dismissals, record_marks, report_plan, saved_views, source_options
from casework.system import settings
from casework.workspace import exports
from casework.workspace.incidents import CaseIncidents
from casework.workspace.marks import CaseMarks
from casework.workspace.memory import CaseMemory
from tests.reports.exported import reads
from tests.support import independent_verifier
from tests.support.case_driver import CaseDriver

FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "format-2"
HEAD = "04fd06c3f36d16d381cd60b5c1b66e9d1893325725e63afcd68d35e8d07bfe40"
SIGNER = "ccf61738231f4f107d661deb5005d053042f385d349cfac1b9062df6a3008867"


@pytest.fixture(params=["folder", "bundle"])
async def released(request, workspace, work):
    if request.param == "bundle":
        return await exports.import_bundle(workspace, FORMAT_2 / "case.casework")
    return workspace.open(shutil.copytree(FORMAT_2 / "case", work / "case"))


async def test_a_format_2_case_opens_whole(released, workspace):
    store = released.store
    first, *others = store.memory.of(Finding).where()

    assert [(each.name, bool(each.evidence)) for each in released.sources()] == [
        ("E33-logs__query.jsonl", True),
        ("auth.log", False),
    ]
    assert source_options.stored_options(store) == {"S1": {"": ParseOptions(2026, "Europe/Berlin")}}
    assert [len(table.where()) for table in (store.turns, store.messages, store.calls)] == [6, 36, 35]
    assert await CaseMemory(workspace, released).counts() == MemoryCounts(4, 4, 3, 0, 2, 7, 2, 0)
    assert (first.state, first.severity, bool(first.key)) == ("confirmed", "high", True)
    assert [(each.challenge.verdict, len(released.facts().of_finding(each))) for each in others] == [("stands", 1)] * 2
    assert sum(bool(each.examination) for each in store.memory.of(Todo).where()) == 5
    assert [each.step_count for each in (await CaseIncidents(released).latest()).incidents] == [3]
    assert [(each.ref, each.reason) for each in dismissals.listed(store)] == [("S1:34", "Our own scanner")]
    ((ref, marks),) = record_marks.marked(store).items()
    assert (ref, marks.starred, marks.tags, marks.comments[0].text) == (
        "S1:31",
        True,
        ("entry",),
        "The guess that worked.",
    )
    assert [each.name for each in saved_views.listed(store)] == ["Deploy"] and store.view_exports.count() == 1
    assert any(each.notes for each in released.calls()) and any(each.rule_sets for each in released.calls())
    plan = report_plan.read(store)
    assert (plan.title, plan.findings_off, plan.sections_off[0]) == (
        "The intrusion on web",
        ("F3",),
        ReportSection.SCOPE,
    )
    assert store.messages.get(plan.summary_message).text == plan.summary
    assert (await exports.verify_case(workspace, released.folder)).problems == ()


@pytest.mark.slow
async def test_a_format_2_case_gives_its_report_and_can_be_triaged_again(released, workspace):
    desk = CaseDriver(workspace, released, "C1")

    text = await reads(desk)
    await desk.ask("/triage")

    assert "Someone guessed the password of deploy" in text and "Accepted password for deploy" in text
    assert list(await CaseMarks(workspace, released).marked()) == ["S1:31"]
    assert (await exports.verify_case(workspace, released.folder)).problems == ()


async def test_a_format_2_bundle_verifies_with_its_head_and_signer(workspace):
    found = await exports.verify_bundle(workspace, FORMAT_2 / "case.casework")

    assert (found.problems, found.head.hash, found.fingerprint) == ((), HEAD, SIGNER)
    independent_verifier.verify(FORMAT_2 / "case.casework")


def test_format_2_settings_are_read():
    saved = settings.load(FORMAT_2 / "settings.toml")

    assert (saved.detection.sets_off, saved.report.template) == (("sigmahq",), "~/firm.docx")
    assert (saved.models["local"].small, saved.models["hosted"].workspace_id) == (False, "wrkspc_example")
