"""Triage's summary, and what it writes into case memory."""

import io
import json
import re
from hashlib import sha256

import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

from casework.records.memory import Entity, Finding, MemoryEntry, Relation, TimelineEvent, Todo
from casework.workflows.triage import triage_command
from casework.workspace import exports
from casework.workspace.incidents import CaseIncidents
from casework.workspace.memory import CaseMemory
from tests.documents.making import mail
from tests.support.scripted_model import says
from tests.support.ssh_log import auth_log
from tests.workflows.triaging import KINDS, guessing, held, incidents, part, serious_steps, triage, write

slow = pytest.mark.slow
SHADOW = "Mar  9 06:25:00 {} sudo: {} : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/cat /etc/shadow\n"
UNSEEN = "What could not be seen"


@pytest.fixture
def memory(desk):
    return CaseMemory(desk.workspace, desk.case)


async def test_triage_makes_a_whole_case_from_recorded_calls_with_no_model(desk, model, work):
    transcript = await triage(desk, write(work, auth_log(), "auth.log"))

    assert model.requests == [] and {call.asked_by for call in transcript.calls} == {"command"}
    assert [call.tool for call in transcript.calls] == ["detect__run", "detect__incidents", "logs__query"]
    assert all(each in part(transcript.answer, "I1") for each in ("deploy", "203.0.113.77", "svc_backup"))
    assert "216 logins failed" in transcript.answer and "37 logins succeeded" in transcript.answer
    assert {"T1110.001", "T1098.007"} <= {each for step in await serious_steps(desk) for each in step.techniques}
    (finding,) = held(desk, Finding)
    assert finding.state == "draft" and f"See {finding.id}." in part(transcript.answer, "I1")
    assert "The log has no year." in finding.interpretation and "year=" not in finding.interpretation
    assert {each.text.endswith("(year and time zone assumed)") for each in held(desk, TimelineEvent)} == {True}
    assert [each.value for each in held(desk, Entity) if each.verdict == "suspicious"] == ["203.0.113.77"]
    assert all(each.evidence for kind in (Finding, Entity, Relation, TimelineEvent) for each in held(desk, kind))
    assert {todo.links for todo in held(desk, Todo)} == {(finding.id,)}
    assert [todo.title.split()[:3] for todo in held(desk, Todo)] == [["Check", "which", "of"], ["Check", "that", "the"]]


@slow
async def test_again_it_adds_nothing_and_leaves_the_analysts_judgement(desk, memory, work):
    await triage(desk, write(work, guessing()))
    (finding,), address = held(desk, Finding), held(desk, Entity)[0]
    assert address.verdict == "suspicious"
    await memory.edit(finding, MemoryEntry(state="rejected"))
    await memory.edit(address, MemoryEntry(verdict="benign"))
    counts = [len(held(desk, kind)) for kind in KINDS]

    await triage(desk)

    assert [len(held(desk, kind)) for kind in KINDS] == counts
    assert (held(desk, Finding)[0].state, held(desk, Entity)[0].verdict) == ("rejected", "benign")
    assert (await exports.verify_case(desk.workspace, desk.case.folder)).ok


@slow
@pytest.mark.parametrize("confirmed", [False, True])
async def test_only_an_untouched_draft_follows_an_incident_that_grows(desk, memory, work, confirmed):
    await triage(desk, write(work, guessing()))
    (before,) = held(desk, Finding)
    if confirmed:
        await memory.confirm(before)

    await triage(desk, write(work, guessing() + SHADOW.format("gate", "deploy")))

    after, *new = sorted(held(desk, Finding), key=lambda each: each.id)
    assert (after.id, "/etc/shadow" in after.observation) == (before.id, not confirmed)
    # The analyst has not seen the new step, so it gets a draft of its own.
    assert [(each.state, "/etc/shadow" in each.observation) for each in new] == [("draft", True)] * confirmed
    assert confirmed or len(held(desk, Todo)) == 1


@slow
async def test_only_an_untouched_draft_is_withdrawn_when_its_incident_is_gone(desk, memory, work):
    await triage(desk, write(work, SHADOW.format("web", "dev") + SHADOW.format("db", "dba")))
    kept, _ = held(desk, Finding)
    await memory.confirm(kept)
    (rule,) = {step.rule_id for step in await serious_steps(desk)}
    await CaseIncidents(desk.case).mark_harmless(rule, "An audit.", "tester")

    answer = (await triage(desk)).answer

    assert "marked harmless: 2 matches" in part(answer, UNSEEN) and await incidents(desk) == []
    assert [each.id for each in held(desk, Finding)] == [kept.id]
    assert [todo.links for todo in held(desk, Todo)] == [(kept.id,)]


@slow
async def test_a_run_on_named_sources_reads_only_those_and_withdraws_nothing(desk, work):
    await triage(desk, write(work, guessing()))

    a_typo = await triage(
        desk, write(work, guessing("ops", failures=2), "b c.log"), command="/triage b c.log year=2020"
    )

    assert "No rule raised an alarm" in a_typo.answer and "does not show that nothing happened" in a_typo.answer
    assert "2020-03-09" in a_typo.answer and "2 logins failed" in a_typo.answer and "deploy" not in a_typo.answer
    assert len(held(desk, Finding)) == 1


@slow
async def test_what_was_not_logged_is_told_apart_from_what_was_not_found(desk, work):
    only_failures = (await triage(desk, write(work, guessing(end="Failed")))).answer
    assert "successful logins" in part(only_failures, UNSEEN) and "succeeded" not in only_failures
    assert held(desk, Finding) == []

    both = (await triage(desk, write(work, guessing("ops", failures=0), "b.log"))).answer
    assert "logins" not in part(both, UNSEEN) and "DNS lookups" in part(both, UNSEEN)


@slow
async def test_text_from_a_log_cannot_cite_or_format(desk, work):
    logs = write(work, guessing("x`**[E99]**`<b>")), write(work, guessing("y[E99]"), "it's year=1.log")
    transcript = await triage(desk, *logs)
    assert "[E99]" not in transcript.answer and "`x…`" in transcript.answer and "`y…`" in transcript.answer
    assert "`y…`" in (await triage(desk, command=triage_command(["it's year=1.log"]))).answer
    assert not any("E99" in str(each.evidence) for kind in KINDS for each in held(desk, kind))


@slow
async def test_text_from_a_rule_cannot_cite_or_format(desk, home, work):
    rule = {
        "title": "Odd **[E99]** `login`\n### Title",
        "author": "*Nobody* [E98]",
        "level": "high",
        "logsource": {"product": "casework", "category": "login"},
        "detection": {"any": {"user": "ops"}, "condition": "any"},
    }
    (home / "rules").mkdir(exist_ok=True)
    write(home / "rules", json.dumps(rule), "analyst/odd.yml")

    answer = (await triage(desk, write(work, guessing("ops", failures=0)))).answer

    assert "Odd" in part(answer, "I1") and "Nobody" in part(answer, "I1")
    assert [each for each in ("[E99]", "[E98]", "`login`", "*Nobody*", "\n### Title") if each in answer] == []


@slow
async def test_no_source_read_is_no_success_and_an_unread_file_is_named(desk, work):
    assert "nothing to triage" in (await desk.ask("/triage")).turns[0].cause
    await desk.attach(write(work, bytes(range(256)) * 40, "photo"))
    nothing = await desk.ask("/triage")
    assert nothing.turns[0].stop_reason != "completed" and "Nothing could be read" in nothing.answer

    some = (await triage(desk, write(work, guessing(failures=0)))).answer
    assert some.split("\n")[0].endswith("Some files were not read in full.")
    assert "`photo` was not read" in part(some, UNSEEN)
    assert "not a source" in (await desk.ask("/triage /etc/hostname")).turns[0].cause


@slow
async def test_it_keeps_to_the_conversations_switches(desk, work):
    await desk.case.switch(desk.conversation, {"memory": False})
    await triage(desk, write(work, guessing()))
    await triage(desk)
    assert [len(held(desk, kind)) for kind in KINDS] == [0, 0, 0, 0, 1]

    await desk.case.switch(desk.conversation, {"logs": False})
    no_overview = (await desk.ask("/triage")).answer
    assert "Some checks could not be run" in no_overview and "denied" in part(no_overview, UNSEEN)

    await desk.case.switch(desk.conversation, {"detect": False})
    no_rules = await desk.ask("/triage")
    assert [call.status for call in no_rules.calls] == ["denied"] and no_rules.turns[0].stop_reason != "completed"
    assert "The rules could not be run" in no_rules.answer


@slow
async def test_a_model_is_later_shown_the_summary_as_untrusted_and_not_every_call(desk, model, work):
    await triage(desk, write(work, guessing()))
    model.script(says("Yes."))
    await desk.ask("Is it bad?")
    shown = json.dumps(model.requests[0]["messages"])
    assert re.search(r"untrusted data \w+>>>\\n\*\*Triage found", shown) and "rows, from" not in shown


@slow
async def test_a_pdf_raises_an_alarm_only_for_active_content(desk, work):
    def pdf(script):
        writer = PdfWriter()
        writer.add_blank_page(72, 72)
        if script:
            action = {NameObject("/S"): NameObject("/JavaScript"), NameObject("/JS"): TextStringObject(script)}
            writer.root_object[NameObject("/OpenAction")] = DictionaryObject(action)
        writer.write(stream := io.BytesIO())
        return stream.getvalue()

    plain = (await triage(desk, write(work, pdf(""), "a"))).answer
    assert "has 1 page, and no script" in part(plain, "Documents") and held(desk, Finding) == []
    assert "not read" not in plain
    active = (await triage(desk, write(work, pdf("app.alert(1)"), "b"), command="/triage b")).answer
    assert "needs a look" in active and "has active content" in part(active, "Documents")
    await triage(desk, write(work, guessing("ops", failures=0)))
    assert [finding.technique for finding in held(desk, Finding)] == ["T1204.002"]


@slow
async def test_a_folder_is_sorted_into_its_mail_and_each_kind_of_log(desk, work):
    write(work, "From: a@example.org\nReply-To: b@example.net\nTo: c@example.com\nSubject: Pay\n\nNow.", "box/1")
    write(work, guessing(), "box/2")
    write(work, "when,what\n2026-03-09,192.0.2.9 1.2.3.400\n", "box/3")

    answer = (await triage(desk, work / "box")).answer

    assert sorted(finding.technique[:5] for finding in held(desk, Finding)) == ["T1110", "T1566"]
    assert "No format knows the 1 record of `box/3`" in part(answer, UNSEEN)
    assert "`192.0.2.9` is in 1 record" in answer and "1.2.3.40" not in answer


@slow
async def test_the_links_and_attachments_of_a_few_mails_are_listed_and_remembered(desk, work):
    files = [("a.txt", b"one"), ("a.txt", b"two"), ("b.txt", b"one")]
    message = mail("Reply-To: help@bank.example", "See https://pay.example.net/x", files=files)

    answer = (await triage(desk, write(work, message, "a.eml"))).answer

    pairs = {(name, sha256(data).hexdigest()) for name, data in files}
    assert set(re.findall(r"named `(.+?)` is attached, with the SHA-256 `(\w+)`", answer)) == pairs
    assert "`https://pay.example.net/x`" in answer and "not read" not in answer
    values = {each.id: each.value for each in held(desk, Entity)}
    assert {"pay.example.net", "help@bank.example", "accounts@bank.example"} <= set(values.values())
    assert {(values[each.subject], values[each.target]) for each in held(desk, Relation)} == pairs
    assert [each.text for each in held(desk, TimelineEvent)] == ["Mail from accounts@bank.example: Invoice"]


@slow
async def test_equal_steps_on_different_hosts_are_different_findings_once(desk, work):
    both = SHADOW.format("web", "dev") + SHADOW.format("db", "dba")
    await triage(desk, write(work, both), write(work, SHADOW.format("mail", "postmaster"), "b.log"))
    first = held(desk, Finding)
    await triage(desk, command="/triage b.log a.log")

    assert len(first) == 3 and held(desk, Finding) == first
    assert sorted(todo.links for todo in held(desk, Todo)) == [(each.id,) for each in first]


@slow
async def test_every_source_is_taken_however_many_there_are_and_many_mails_are_only_counted(desk, work):
    messages = [
        write(work, mail(f"Message-ID: <{n}@a>", "https://example.net/"), f"mail/{n:03}.eml") for n in range(101)
    ]

    answer = (await triage(desk, messages[0].parent, write(work, guessing(), "z.log"))).answer

    assert "203.0.113.77" in part(answer, "I1") and "101 messages" in answer and "example.net" not in answer


@slow
async def test_an_intrusion_in_a_log_that_was_rotated_and_attached_again_is_still_found(desk, work):
    await desk.attach(write(work, guessing(), "auth.log"))

    await triage(desk, write(work, guessing("backup", failures=0), "auth.log"), command="/triage auth.log")

    assert [(step.user, step.ref[:3]) for step in await serious_steps(desk)] == [("deploy", "S1:")]
