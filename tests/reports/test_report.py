"""The report of a triaged case, as a client gets it."""

import asyncio
import csv
import io
import json
import threading
import zipfile

import pytest
import stix2

from casework.records.errors import UsageError
from casework.records.exports import FORMATS, ExportOptions
from casework.records.memory import Finding, MemoryEntry, Todo
from casework.records.report import LONGEST_TEXT, ReportSection
from casework.records.settings import ModelProfile
from casework.reports import exporting
from casework.workspace import exhibit_reading, exports
from casework.workspace.alerts import CaseAlerts
from casework.workspace.export_material import MaterialReader
from casework.workspace.marks import CaseMarks
from casework.workspace.memory import CaseMemory
from casework.workspace.report import CaseReport
from tests.reports.exported import DOCUMENTS, RENDERED, Markup, exported, pages, reads, text_of
from tests.support.case_driver import until
from tests.support.intrusion import AUTHOR, SHADOW, triage
from tests.support.scripted_model import call, says

pytestmark = pytest.mark.slow


def headings(markdown):
    return [line[3:] for line in markdown.decode().splitlines() if line.startswith("## ")]


def section(text, heading, following):
    return text.rsplit(heading, 1)[1].split(following)[0]


async def test_a_report_straight_after_triage_tells_the_incident_and_warns_of_nothing(desk, work):
    await triage(desk, work)

    assert headings(await exported(desk, "markdown")) == [
        *("Summary", "Scope and sources", "Incidents", "Findings", "Affected hosts and accounts", "Indicators"),
        *("Recommendations", "What could not be seen", "Exhibits", "Verification"),
    ]
    for name in DOCUMENTS:
        text = await reads(desk, name)
        for words in (
            "signs of 1 incident",
            "Isolate the affected hosts",
            f"Rule by {AUTHOR}",
            "DRAFT: found by rules",
        ):
            assert words in text, (name, words)
        assert desk.case.sources()[0].sha256 in text.replace(" ", "")
        for mark in ("nsupported", "[misread]", "no such evidence", "Saved results", "out of date"):
            assert mark not in text, name
    assert all("DRAFT" in page.extract_text() for page in pages(await exported(desk, "pdf")))
    assert "credentials of the accounts involved. That means deploy, root." in await reads(desk)
    assert b"<svg" in await exported(desk, "html")


async def test_an_exhibit_is_the_original_record_with_its_place_in_an_archive(desk, work):
    lines = await triage(desk, work, packed=True)

    page = (await exported(desk, "html")).decode()

    text, number = Markup(page).text, next(n for n, line in enumerate(lines, 1) if SHADOW in line)
    assert f"logs.zip/web/auth.log, line {number}" in text and lines[number - 1] in text
    assert {each[1:] for each in Markup(page).values("href")} <= set(Markup(page).values("id"))
    assert '"rule_id"' not in text and "detect__" not in text


async def test_the_chat_the_calls_and_the_to_dos_are_left_out_unless_asked_for(desk, work, model):
    await triage(desk, work)
    await CaseMemory(desk.workspace, desk.case).add(Todo, MemoryEntry(text="Chase PRIVATE-TODO"))
    await CaseMarks(desk.workspace, desk.case).comment(["S1:1"], "PRIVATE-COMMENT")
    await CaseMarks(desk.workspace, desk.case).star(["S1:1"], True)
    model.script(call("files__search", path="auth.log", pattern="PRIVATE-SEARCH"), *[says("PRIVATE-ANSWER")] * 2)
    await desk.ask("Is their admin PRIVATE-QUESTION?")

    for name in DOCUMENTS:
        assert "PRIVATE" not in await reads(desk, name), name
    text = await reads(desk, with_chat=True)
    assert all(f"PRIVATE-{each}" in text for each in ("TODO", "SEARCH", "QUESTION")) and "PRIVATE-COMMENT" not in text


async def test_a_confirmed_incident_ends_the_draft(desk, work):
    await triage(desk, work)
    alerts = CaseAlerts(desk.workspace, desk.case)
    await alerts.confirm(result := await alerts.result(), result.report.incidents[0])

    text = await reads(desk, "pdf")

    assert "The investigation confirmed 1 incident" in text and "draft" not in text.lower()


@pytest.mark.parametrize("how", ["rejected", "harmless", "unticked"])
async def test_an_incident_that_is_set_aside_is_counted_and_gives_no_all_clear(desk, work, how):
    await triage(desk, work)
    memory, alerts = CaseMemory(desk.workspace, desk.case), CaseAlerts(desk.workspace, desk.case)
    if how == "rejected":
        await memory.reject(await memory.get("F1"))
    elif how == "harmless":
        await alerts.mark_alerts((await alerts.result()).alerts, "Our own test")
    else:
        await CaseReport(desk.workspace, desk.case).change(findings_off=("F1",))

    text = await reads(desk)

    assert "has set aside what was found" in text and "Left out: 1 " in text and "raised an alarm" not in text
    assert "203[.]0[.]113[.]77" not in text and SHADOW not in text and "Isolate" not in text
    assert ('"type": "incident"' in await reads(desk, "stix")) is (how == "unticked")
    for name in ("note", "timeline"):
        assert ("shadow" in await reads(desk, name)) is (how == "unticked"), name


@pytest.mark.parametrize("how", ["confirmed", "rejected", "unticked", "removed"])
async def test_a_decision_on_an_incident_does_not_cover_steps_that_are_found_later(desk, work, how):
    await triage(desk, work)
    memory = CaseMemory(desk.workspace, desk.case)
    if how == "unticked":
        await CaseReport(desk.workspace, desk.case).change(findings_off=("F1",))
    else:
        await memory.edit(
            await memory.get("F1"), MemoryEntry(removed=True) if how == "removed" else MemoryEntry(state=how)
        )
    await desk.ask("/triage")
    assert len(desk.case.store.memory.of(Finding).where()) == 1
    sudo = "2026-03-09T06:05:00Z web sudo:   deploy : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND="
    (work / "later.log").write_text(f"{sudo}/usr/sbin/useradd -o -u 0 backdoor\n")
    await desk.attach(work / "later.log")

    for _ in range(2):
        await desk.ask("/triage")

    text = await reads(desk)
    assert "useradd -o -u 0 backdoor" in text and "DRAFT: found by rules" in text and "F2 · DRAFT" in text
    assert len(desk.case.store.memory.of(Finding).where()) == 2 and '"confirmed"' not in await reads(desk, "stix")
    # An earlier finding's step still leads to the login that it quotes, and not to the guesses before it.
    assert "Failed password" not in section(text, "Each exhibit is", "Verification")
    await memory.confirm(await memory.get("F2"))
    assert "The investigation confirmed 1 incident" in await reads(desk)


async def test_an_old_summary_never_opens_the_report_as_if_it_were_true(desk, work):
    await CaseReport(desk.workspace, desk.case).write_summary("Nothing happened.")
    await triage(desk, work)
    await CaseMemory(desk.workspace, desk.case).confirm(await CaseMemory(desk.workspace, desk.case).get("F1"))

    made = await exports.render(desk.workspace, desk.case, FORMATS["pdf"])

    text = text_of("pdf", made.rendering.content)
    assert text.index("confirmed 1 incident") < text.index("may no longer be true") < text.index("Nothing happened.")
    assert "DRAFT" in text and "Your summary is older" in made.rendering.omissions[0]


async def test_no_choice_of_sections_hides_that_the_triage_is_out_of_date(desk, work):
    await triage(desk, work)
    (work / "more.log").write_text("one more line\n")
    await desk.attach(work / "more.log")
    await CaseReport(desk.workspace, desk.case).change(sections_off=tuple(ReportSection))

    assert "It did not read 1 source: more" in await reads(desk)


async def test_no_report_reads_as_an_all_clear(desk, work):
    (work / "calm.log").write_text(
        "2026-03-09T06:00:00Z web sshd[1]: Accepted password for ann from 10.0.0.5 port 5 ssh2\n"
    )
    await desk.attach(work / "calm.log")
    assert "rules have not been run" in await reads(desk) and "rules have not been run" in await reads(desk, "note")

    await desk.ask("/triage")
    assert "No detection rule raised an alarm. That does not show that nothing happened" in await reads(desk)

    await CaseReport(desk.workspace, desk.case).write_summary("All is well.")
    (work / "later.7z").write_bytes(b"7z\xbc\xaf\x27\x1c" + bytes(40))
    await desk.attach(work / "later.7z")
    summary = section(await reads(desk), "All is well.", "This report rests")
    assert (
        "The last triage is out of date. It did not read 1 source" in summary and "1 file could not be read" in summary
    )


async def test_the_analyst_orders_sections_and_findings_and_writes_the_texts(desk, work):
    await triage(desk, work)
    memory, report = CaseMemory(desk.workspace, desk.case), CaseReport(desk.workspace, desk.case)
    for text, severity in (("A small thing", "low"), ("A grave thing", "critical")):
        await memory.add(Finding, MemoryEntry(text=text, severity=severity))
    text = await reads(desk)
    assert text.index("F3 · DRAFT") < text.index("F1 · DRAFT") < text.index("F2 · DRAFT")

    first = (ReportSection.EXHIBITS, ReportSection.FINDINGS, ReportSection.SUMMARY, ReportSection.RECOMMENDATIONS)
    rest = tuple(each for each in ReportSection if each not in first)
    await report.change(section_order=first + rest, sections_off=rest, finding_order=("F2",), prepared_for="<b>Acme")
    await report.change(title="The March intrusion", recommendations="1. Call us")
    await report.write_summary("Our **own** words [E2:2].\n\n## Forged <script>")

    markdown, text = await exported(desk, "markdown"), await reads(desk)
    assert headings(markdown) == ["Exhibits", "Findings", "Summary", "Recommendations", "Verification"]
    assert text.index("F2 · DRAFT") < text.index("F3 · DRAFT") and "Prepared for <b>Acme" in text
    assert "Our own words" in text and "signs of" not in text and "Call us" in text and "Isolate" not in text
    assert markdown.startswith(b"# The March intrusion") and b"words [Exhibit " in markdown
    # With no section for the incident, its finding tells the steps.
    assert f"rule by {AUTHOR}" in text
    with pytest.raises(UsageError, match="at most 20,000"):
        await report.write_summary("x" * (LONGEST_TEXT + 1))

    await exports.export_bundle(desk.workspace, desk.case, work / "case.casework")
    imported = await exports.import_bundle(desk.workspace, work / "case.casework")
    assert await CaseReport(desk.workspace, imported).plan() == await report.plan()


async def test_starred_events_make_the_key_timeline(desk, work):
    lines = await triage(desk, work)
    await CaseMarks(desk.workspace, desk.case).star([f"S1:{len(lines)}", "S1:1"], True)

    timeline = section(await reads(desk), "The key events", "Findings")

    assert timeline.count("Exhibit") == 2 and timeline.index("06:00:00") < timeline.index("06:40:00")
    assert lines[-1] in await reads(desk)


async def test_a_count_is_shown_with_examples_and_with_its_saved_result(desk, work):
    await triage(desk, work)
    counted = await desk.call("logs__query", sql="SELECT count(*) AS n FROM events WHERE outcome = 'failure'")
    await CaseMemory(desk.workspace, desk.case).add(Finding, MemoryEntry(text="Many failed", links=f"{counted.id}:1"))

    text = await reads(desk)

    assert section(text, "Many failed", "Affected hosts").count("Exhibit") == 2
    assert "outcome = 'failure'" in section(text, "Saved results", "Verification")


async def test_records_past_the_limit_of_exhibits_keep_their_refs(desk, work, monkeypatch):
    await triage(desk, work)
    monkeypatch.setattr(exhibit_reading, "MOST_EXHIBITS", 1)

    text = await reads(desk)

    assert "Exhibit 1" in text and "Exhibit 2" not in text and "S1:" in section(text, "The steps of", "Findings")


async def test_an_altered_source_is_never_quoted_as_an_exhibit(desk, work):
    await triage(desk, work)
    (path := desk.case.folder / "evidence" / desk.case.sources()[0].sha256).chmod(0o600)
    path.write_bytes(path.read_bytes().replace(b"/etc/shadow", b"/etc/FORGED"))

    text = await reads(desk)

    assert "did NOT verify" in text and "could not be read again" in text and "FORGED" not in text
    assert desk.case.folder.name not in text


async def test_no_export_holds_a_credential_or_a_redacted_secret(desk, work):
    await triage(desk, work)
    await CaseReport(desk.workspace, desk.case).write_summary("They ran /usr/bin/cat.")
    material = await MaterialReader(desk.workspace, desk.case)._read(True)

    for name in RENDERED:
        case = desk.case.folder, desk.workspace.home.heads
        made = exporting.render(*case, FORMATS[name], ["/usr/bin/cat"], ExportOptions(), material)
        assert "/usr/bin/cat" not in text_of(name, made.rendering.content), name

    assert "/usr/bin/cat" in await reads(desk)
    await exports.redact(desk.workspace, desk.case, "/usr/bin/cat", "It is private.")
    assert "/usr/bin/cat" not in (text := await reads(desk)) and "The record verified" in text
    assert "A secret was removed" in text and "It is private" not in text
    assert "It is private" in await reads(desk, with_chat=True)


async def test_the_other_exports_carry_the_incident_and_name_the_author(desk, work):
    await triage(desk, work)

    note, layer = (await exported(desk, "note")).decode(), json.loads(await exported(desk, "navigator"))
    bundle = stix2.parse((await exported(desk, "stix")).decode(), allow_custom=False, version="2.1")
    rows = list(csv.DictReader(io.StringIO((await exported(desk, "timeline")).decode(), newline="")))

    assert "Incidents\n- Incident 1 (high, DRAFT, not confirmed)" in note and AUTHOR in note.split("Confirmed")[0]
    (cell,) = (each for each in layer["techniques"] if each["techniqueID"] == "T1560")
    assert "Incident 1 (draft), step" in cell["comment"] and f"rule by {AUTHOR}" in cell["comment"]
    (incident,) = (each for each in bundle.objects if each.type == "incident")
    kinds = {each.target_ref.split("--")[0] for each in bundle.objects if each.type == "relationship"}
    assert incident.labels == ["not-confirmed"] and AUTHOR in incident.description
    assert kinds == {"attack-pattern", "indicator"}
    steps = (await CaseAlerts(desk.workspace, desk.case).result()).report.incidents[0].steps
    assert [(row["step"], row["ref"], row["rule_author"]) for row in rows if row["incident"] == "I1"] == [
        (str(each.step), each.ref, each.author) for each in steps
    ]
    assert list(rows[0])[:10:3] == ["message", "evidence", "author", "record_verified"]


async def test_a_word_report_takes_the_template_of_the_settings(desk, work):
    import docx

    from casework.records.settings import ReportSettings

    firm = docx.Document()
    firm.sections[0].header.paragraphs[0].text = "Example Forensics"
    firm.save(work / "firm.docx")
    desk.workspace.preferences.update(report=ReportSettings(str(work / "firm.docx")))

    with zipfile.ZipFile(io.BytesIO(await exported(desk, "docx"))) as file:
        assert any(b"Example Forensics" in file.read(name) for name in file.namelist() if "header" in name)


async def test_a_models_summary_is_in_no_report_until_it_is_approved(desk, work, model):
    await triage(desk, work)
    report = CaseReport(desk.workspace, desk.case)
    model.script(says("Noted."))
    await desk.ask("My PRIVATE view is that they are careless.")
    model.script(
        call("events__measure", measure="count", where={"outcome": "failure"}),
        says("Someone got in from 192.0.2.99 [E2:1].\n\n{{E4}}"),
    )

    await desk.ask("/summary")

    sent = json.dumps(model.requests[-1])
    assert "PRIVATE" not in sent and "Incident 1 (high, not confirmed)" in sent and "shell__run" not in sent
    proposal = await report.proposal()
    assert "192.0.2.99" in proposal.warnings[0] and "30 failed" in proposal.facts["E4"]
    assert "Someone got in" not in await reads(desk)

    await report.approve(proposal, f"In short: {proposal.text}")
    text = await reads(desk)
    assert "In short: Someone got in from 192[.]0[.]2[.]99 [unsupported]" in text and "Proved" in text
    assert "and approved by the analyst" in text and not await report.proposal() and not await report.summary_is_stale()

    await report.write_summary("Someone got in from 203.0.113.77.")
    assert "[unsupported]" not in await reads(desk)
    await CaseMemory(desk.workspace, desk.case).add(Finding, MemoryEntry(text="More"))
    assert await report.summary_is_stale()


@pytest.mark.parametrize("is_edited_meanwhile", [False, True])
async def test_a_new_draft_never_replaces_one_that_the_analyst_has_edited(desk, work, model, is_edited_meanwhile):
    await triage(desk, work)
    report, edited = CaseReport(desk.workspace, desk.case), threading.Event()
    model.script(says("The first."), says("The second."), [edited, *says("The third.")])
    for _ in range(2):
        await desk.ask("/summary")
    assert (await report.proposal()).text == "The second."

    if is_edited_meanwhile:
        asking = asyncio.create_task(desk.ask("/summary"))
        await until(lambda: len(model.requests) == 3)
    await report.change(proposed_text="My edits.")
    edited.set()
    turn = (await (asking if is_edited_meanwhile else desk.ask("/summary"))).turns[-1]

    assert "Approve or discard it first" in turn.cause and len(model.requests) == 2 + is_edited_meanwhile
    assert (await report.proposal()).text == "My edits."


async def test_a_small_model_is_not_asked_for_a_summary(desk, work, model):
    await triage(desk, work)
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, model="scripted", small=True)})

    turn = (await desk.ask("/summary")).turns[-1]

    assert "too small to write a summary" in turn.cause and not model.requests


async def test_there_is_no_draft_of_nothing(desk, model):
    turn = (await desk.ask("/summary")).turns[0]

    assert "no incident or finding to sum up" in turn.cause and not model.requests
