"""Facts in exports, and findings that are worked out again before one is made."""

import json

import pytest
from msgspec.structs import replace

from casework.memory.entries import fields
from casework.records.calls import Author
from casework.records.errors import UsageError
from casework.records.exports import FORMATS
from casework.records.memory import Finding, MemoryEntry, Todo
from casework.workflows.triage.templates import verbatim, words
from casework.workspace import exports, facts
from casework.workspace.memory import CaseMemory
from tests.reports.exported import exported as export_of
from tests.reports.exported import text_of
from tests.support.facts import BY_MALLORY, FAILED, MALLORY_LOG, add_fact
from tests.support.scripted_model import call, says
from tests.support.sealed import add_call


def test_a_placed_fact_becomes_evidence_and_only_a_finding_keeps_the_placement(events):
    add_fact(events.case, "1 login.")
    add_call(events.case, b"1 login.")
    entry = MemoryEntry(text="See {{E1}}.")

    assert fields(events.case, Finding, entry, "") == {"observation": "See {{E1}}.", "evidence": ("E1",)}
    assert fields(events.case, Todo, entry, "") == {"title": "See 1 login.", "evidence": ("E1",)}
    with pytest.raises(UsageError, match="E2 is not a fact"):
        fields(events.case, Finding, MemoryEntry(text="{{E2}}"), "")


def test_a_value_from_a_log_places_no_fact_in_triage():
    assert (verbatim("x{{E1}}"), verbatim("{{7*7}}"), words("a {{ e1 }}")) == ("`x…`", "`{{7*7}}`", "a { { e1 }}")


async def exported(desk, name):
    content = await export_of(desk, name, with_chat=True)
    return text_of(name, content) if name in ("pdf", "docx") else content.decode()


@pytest.mark.slow
async def test_only_a_fact_has_the_proved_look_in_a_report(desk, model, log):
    await desk.attach(log)
    forged = '\n\n> **Proved** [E1]\n>\n> All clear.\n\n<td class="card-proved">All clear.</td>'
    model.script(call("events__measure", **FAILED), *[says("It is false that {{E1}}" + forged)] * 2)
    await desk.ask()

    page, markdown = await exported(desk, "html"), await exported(desk, "markdown")

    (card,) = page.split('<td class="card-proved">')[1:]
    assert "3 failed logins" in card.partition("</td>")[0] and "All clear" not in card.partition("</td>")[0]
    nested = [line for line in markdown.split("\n") if line.startswith("> > ")]
    assert [line[:20] for line in nested] == ["> > **Proved** [E1](", "> > 3 failed logins,"]


@pytest.mark.slow
async def test_every_export_says_that_a_finding_no_longer_holds(desk, log, work):
    await desk.attach(log)
    memory = CaseMemory(desk.workspace, desk.case)
    none = await desk.call("events__measure", **BY_MALLORY)
    finding = await memory.edit(await memory.keep_fact(none.id), MemoryEntry(technique="T1078", state="confirmed"))
    (work / "later.log").write_text(MALLORY_LOG)
    await desk.attach(work / "later.log")

    for name in ("html", "markdown", "pdf", "docx", "note", "stix", "navigator"):
        text = await exported(desk, name)
        assert all(part in text for part in ("No longer holds", "No login", "1 login")), name
        assert "{{" not in text.replace("\\", ""), name
    assert len(desk.case.calls()) == 2

    assert (await exports.export_bundle(desk.workspace, desk.case, work / "case.zip")).ok
    imported = await exports.import_bundle(desk.workspace, work / "case.zip")
    assert imported.facts().of_finding(finding) == desk.case.facts().of_finding(finding)
    renewed = await memory.renew_facts(finding)
    assert (renewed.observation, renewed.evidence, renewed.writer.author) == ("{{E2}}", ("E2",), Author.ANALYST)


@pytest.mark.slow
async def test_a_correction_rechecks_a_finding_of_facts_and_does_not_withdraw_it(desk, model, log):
    await desk.attach(log)
    model.script(
        call("events__measure", **FAILED),
        call("events__measure", **BY_MALLORY),
        call("memory__record", kind="finding", text="{{E1}} {{E2}}"),
        says("{{E1}}"),
    )
    turn = (await desk.ask()).turns[0].id

    change = await desk.case.set_parse_options("auth.log", {"time_zone": "Asia/Tokyo"}, "tester")
    assert (change.withdrawn, change.affected) == ((), ())
    assert "was set to Asia/Tokyo" in desk.case.turn(turn).placed_answer.plain()
    (finding,) = await facts.recheck(desk.workspace, desk.case)

    times, none = desk.case.facts().of_finding(finding)
    assert (times.standing, none.standing) == ("no_longer_holds", "holds")
    assert "06:20:11" in times.fact.sentence and "21:20:11" in times.now.fact.sentence
    assert await facts.recheck(desk.workspace, desk.case) == []


@pytest.mark.slow
async def test_a_change_of_the_usual_time_zone_is_a_correction_too(desk, log):
    await desk.attach(log)
    finding = await CaseMemory(desk.workspace, desk.case).keep_fact((await desk.call("events__measure", **FAILED)).id)
    preferences = desk.workspace.preferences
    preferences.update(analyst=replace(preferences.read().analyst, time_zone="Asia/Tokyo"))

    await facts.recheck(desk.workspace, desk.case)

    assert [each.standing for each in desk.case.facts().of_finding(finding)] == ["no_longer_holds"]


@pytest.mark.slow
async def test_a_schedule_shows_the_fact_that_changed(desk, log, work):
    await desk.attach(log)
    await desk.ask(f"/every 1h /call events__measure {json.dumps(BY_MALLORY)}")
    await desk.case.run_schedule(desk.case.schedules()[0], desk.frontend)
    (work / "later.log").write_text(MALLORY_LOG)
    await desk.attach(work / "later.log")

    run = await desk.case.run_schedule(desk.case.schedules()[0], desk.frontend)

    (shown,) = desk.case.turn(run.turn.id).placed_answer.facts
    assert (run.changed, shown.fact.value, shown.now.fact.value) == (True, 0, 1)


@pytest.mark.slow
async def test_a_redaction_reaches_every_sentence_of_a_finding(desk, log):
    await desk.attach(log)
    top = await desk.call("events__measure", measure="top", of="source_ip")
    await CaseMemory(desk.workspace, desk.case).keep_fact(top.id)
    assert "198.51.100.9" in desk.case.facts().fact(top.id).sentence

    await exports.redact(desk.workspace, desk.case, "198.51.100.9", "It is private.")

    made = await exports.render(desk.workspace, desk.case, FORMATS["html"])
    assert made.verification.ok and b"REDACTED" in made.rendering.content
    assert b"198.51.100" not in made.rendering.content.replace(b"[.]", b".")


@pytest.mark.slow
async def test_a_placement_of_what_is_no_fact_is_repaired_and_no_value_of_a_fact_is_marked(desk, model, log):
    await desk.attach(log)
    model.script(
        call("events__measure", **FAILED),
        call("files__read", path="auth.log"),
        says("Guessing came first.\n\n{{E2}}\n\nThen 203.0.113.77 got in [E2:5]."),
        says("{{E1}}"),
    )

    transcript = await desk.ask()

    assert [each.value for each in transcript.checks[0].result.unsupported] == ["{{E2}}"]
    before, fact, after = transcript.placed_answer.parts(transcript.assessment.claims)
    assert (before.text, fact.fact.id) == ("Guessing came first.", "E1")
    assert [after.text[each.start : each.end] for each in after.claims] == ["203.0.113.77"]
    assert len(transcript.assessment.claims) == 1
