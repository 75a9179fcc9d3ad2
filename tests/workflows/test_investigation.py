"""`/investigate` with a capable model, a poor one and a small one."""

import asyncio
import json
import re
import subprocess
import threading
from itertools import count

import pytest
from msgspec.structs import replace

from casework.providers.http_provider import HttpProvider
from casework.records.cases import Tlp
from casework.records.errors import UsageError
from casework.records.memory import Finding, MemoryEntry, Todo
from casework.workflows import sample
from casework.workflows.investigation import briefing, measures, plan
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import casework, command, until
from tests.support.scripted_model import Failure, call, calls, says
from tests.workflows.triaging import guessing, held, part, write

FAILED = {"measure": "count", "where": {"action": "login", "outcome": "failure"}}
WORKED = {"measure": "first", "where": {"action": "login", "outcome": "success", "source_ip": "203.0.113.77"}}
EARLIER = "Mar  9 05:00:00 gate sshd[5]: Accepted publickey for deploy from 10.0.0.5 port 4000 ssh2\n"
slow = pytest.mark.slow


def question(body):
    return next(each["content"] for each in body["messages"] if each["role"] == "user")


def results(body):
    return [each["content"] for each in body["messages"] if each["role"] == "tool"]


def is_challenge(body):
    return "Try to refute it" in question(body)


def capable(body, verdict="stands", leads=()):
    """Measure once, and then end. The first two items each get a finding."""
    entry, accounts = ("How did it begin?" in question(body)), ("Which accounts were used" in question(body))
    if not (seen := results(body)):
        return call("events__measure", **(WORKED if entry else FAILED))
    evidence = seen[0].split()[0]
    if is_challenge(body):
        return call("memory__verdict", verdict=verdict, reason=f"I looked for an innocent cause {{{{{evidence}}}}}")
    finding = ("memory__finding", {"text": f"{{{{{evidence}}}}}", "interpretation": "A password was guessed."})
    ending = ("memory__conclude", {"cannot_show": "Commands are not logged.", "leads": list(leads)})
    return calls(*[finding] * (entry or accounts), ending, text="Private reasoning.")


def planned(desk):
    return [each for each in desk.case.store.memory.of(Todo).where() if each.key]


def found(desk):
    return [each for each in held(desk, Finding) if not each.key]


def examined(model):
    asked = (re.search(r"one item of the plan, (D\d+)", question(body)) for body in model.requests)
    return list(dict.fromkeys(each[1] for each in asked if each))


@pytest.fixture
async def breached(desk, work):
    await desk.attach(write(work, EARLIER + guessing(), "auth.log"))
    return desk


@pytest.fixture
def two_items(monkeypatch):
    monkeypatch.setattr(plan, "resource_table", lambda name, read=plan.resource_table: _shortened(read(name)))
    plan.plan.cache_clear()
    yield
    plan.plan.cache_clear()


def _shortened(table):
    if "items" not in table:
        return table
    entry, accounts = table["items"][:2]
    return table | {"items": [entry, accounts | {"tactics": [*accounts["tactics"], "other"]}]}


@pytest.fixture
def small(monkeypatch):
    async def prepare(self, emit, prompter, usual=HttpProvider.prepare):
        return replace(await usual(self, emit, prompter), small=True)

    monkeypatch.setattr(HttpProvider, "prepare", prepare)


async def test_it_refuses_what_it_cannot_work_on_before_any_request(desk, model):
    with pytest.raises(UsageError, match="as in /investigate I2"):
        await desk.ask("/investigate everything")
    await desk.case.switch(desk.conversation, {"todo": False})
    assert "The to-do list is switched off" in (await desk.ask("/investigate")).turns[0].cause
    assert model.requests == []


@pytest.mark.parametrize("value", ["*", "adm*", "!root", " >=5", ""])
def test_a_name_that_a_filter_would_read_as_a_pattern_is_not_measured(value):
    assert not measures.is_literal(value)
    assert measures.is_literal("CORP\\a*b!")


@slow
async def test_it_triages_examines_each_item_and_checks_each_draft_in_a_fresh_context(breached, model):
    model.script(says("The analyst's hunch."))
    await breached.ask("A private question?")
    model.requests.clear()
    model.otherwise = capable
    transcript = await breached.ask("/investigate")

    assert (transcript.turns[0].stop_reason, transcript.assessment.unsupported) == ("completed", [])
    assert [each.key.split()[0] for each in planned(breached)] == ["entry", "accounts", "hosts", "persistence", "data"]
    assert {(each.state, each.examination.author) for each in planned(breached)} == {("done", "model")}
    login, guesses = found(breached)
    assert {(each.state, each.challenge.verdict) for each in (login, guesses)} == {("draft", "stands")}
    assert transcript.answer.index("12 failed logins") < transcript.answer.index("The only successful login")
    grouped = r"Not logged here.*#### In I1: gate\n\n\*\*Find how it began\*\* · D\d+, by the model: Commands are not"
    assert re.search(grouped, part(transcript.answer, "What the logs cannot show"), re.DOTALL)
    assert "Open to-dos that are not part of the plan" in part(transcript.answer, "What was not examined")

    assert "private question" not in json.dumps(model.requests)
    assert re.search(r"<<<untrusted data.*ref S1:\d+.*<<<end of data", question(model.requests[0]), re.DOTALL)
    last = question(next(body for body in model.requests if "What data was read" in question(body)))
    assert re.search(r"Interpretation: A password was guessed\. Stands", last)
    assert re.search(r"D\d+, with no finding: Commands are not logged\.", last)
    check = [body for body in model.requests if is_challenge(body)][2]
    sent = json.dumps(check["messages"])
    assert "12 failed logins" in sent
    assert ("Casework made these calls" in sent, "analyst's command" in sent) == (True, False)
    assert not re.search("The only successful|Private reasoning|Commands are not logged|history__|memory__search", sent)

    model.script(says("Nothing more."))
    await breached.ask("And now?")
    later = json.dumps(model.requests[-1]["messages"])
    assert "What was not examined" in later
    assert "Private reasoning" not in later


@slow
@pytest.mark.usefixtures("two_items")
async def test_a_stopped_investigation_goes_on_without_repeating_itself(breached, model):
    waiting = threading.Event()

    def stalling(body):
        if "Which accounts" not in question(body) or not results(body):
            return capable(body)
        evidence = results(body)[0].split()[0]
        return [waiting] if results(body)[1:] else call("memory__finding", text=f"{{{{{evidence}}}}}")

    model.otherwise = stalling
    running = asyncio.create_task(breached.ask("/investigate I1"))
    await until(lambda: len(found(breached)) == 2 and len(results(model.requests[-1])) == 2, 55)
    other = (await breached.case.start_conversation()).id
    assert "already running" in (await breached.case.ask(other, "/investigate", breached.frontend)).cause
    await breached.case.stop(breached.conversation)
    assert (await running).turns[0].stop_reason == "cancelled"
    assert [each.state for each in planned(breached)] == ["done", "open"]

    model.requests.clear()
    model.otherwise = capable
    transcript = await breached.ask("/investigate")
    assert examined(model) == [planned(breached)[1].id]
    assert [each.challenge.verdict for each in found(breached)] == ["stands", "stands"]
    assert "detect__run" not in [each.tool for each in transcript.calls]

    model.requests.clear()
    assert "Nothing was left to do" in (await breached.ask("/investigate")).answer
    assert (model.requests, len(planned(breached))) == ([], 2)


@slow
async def test_the_analysts_edits_count_and_leads_are_bounded(breached, model):
    memory, numbers = CaseMemory(breached.workspace, breached.case), count()
    model.otherwise = lambda _: Failure(400, {"error": {"message": "Try later"}})
    transcript = await breached.ask("/investigate")
    assert transcript.turns[0].stop_reason == "provider_error"
    assert part(transcript.answer, "What was not examined").count("It was not reached") == 5

    entry, accounts, hosts, persistence, data = planned(breached)
    await memory.edit(entry, MemoryEntry(removed=True))
    await memory.edit(accounts, MemoryEntry(state="done"))
    await memory.edit(hosts, MemoryEntry(text="Did gate reach the database?"))
    await memory.edit(data, MemoryEntry(priority="high"))
    model.script(call("todo__update", id=persistence.id, state="done"), says("Ticked."))
    await breached.ask("Tick it.")
    own = await memory.add(Todo, MemoryEntry(text="Who owns deploy?"))
    model.requests.clear()
    model.otherwise = lambda body: capable(body, leads=[f"Lead {next(numbers)}?" for _ in range(3)])
    transcript = await breached.ask("/investigate")

    leads = [each.id for each in planned(breached) if each.author == "model"]
    assert (examined(model), len(leads)) == ([data.id, hosts.id, own.id, *leads, persistence.id], 4)
    reworded = next(question(body) for body in model.requests if f"plan, {hosts.id}." in question(body))
    assert "Which hosts were reached, in what order" not in reworded
    own = await memory.get(own.id)
    assert (own.state, own.examination.author) == ("open", "model")
    assert re.search(rf"{entry.id},.*was removed", transcript.answer)
    assert re.search(rf"{accounts.id},.*You marked it as done", transcript.answer)


@slow
@pytest.mark.usefixtures("two_items")
async def test_a_verdict_needs_a_query_and_never_changes_the_state(breached, model):
    def lazy(body):
        if is_challenge(body) and "12 failed logins" in question(body):
            return call("memory__verdict", verdict="stands", reason="It looks right.")
        return capable(body, "refuted")

    model.otherwise = lazy
    answer = (await breached.ask("/investigate")).answer
    refuted, unchecked = found(breached)
    assert [(each.state, each.challenge.verdict) for each in found(breached)] == [
        ("draft", "refuted"),
        ("draft", "not checked"),
    ]
    assert refuted.id in part(answer, "Drafts that were refuted")
    assert f"Drafts that were not checked: {unchecked.id}." in answer
    memory = CaseMemory(breached.workspace, breached.case)
    assert (await memory.edit(refuted, MemoryEntry(interpretation="A test."))).challenge is None


@slow
@pytest.mark.parametrize(
    ("reply", "stop_reason", "requests"),
    [
        (lambda _: says("All clear."), "completed", 4),
        (lambda body: call("memory__conclude", cannot_show=f"All clear {len(results(body))}."), "step_limit", 30),
        (lambda _: call("decode__time", value="1"), "repetition", 4),
    ],
)
async def test_a_poor_model_examines_nothing_by_saying_so(breached, model, reply, stop_reason, requests):
    model.otherwise = reply
    transcript = await breached.ask("/investigate")
    assert (transcript.turns[0].stop_reason, len(model.requests)) == (stop_reason, requests)
    assert {each.state for each in planned(breached)} == {"open"}
    assert {each.author for each in found(breached)} == {"command"}
    assert transcript.answer.startswith("**The investigation is not finished.**")
    assert "All clear" not in transcript.answer


@slow
@pytest.mark.usefixtures("two_items")
async def test_the_analysts_limit_and_approvals_apply(breached, model, work):
    breached.limit(max_steps=3)
    model.script(calls(("events__measure", WORKED), ("files__write", {"path": work / "out.txt", "content": "x"})))
    model.otherwise = capable
    transcript = await breached.ask("/investigate")
    assert (transcript.turns[0].stop_reason, len(model.requests)) == ("step_limit", 3)
    assert (len(breached.person.requests), (work / "out.txt").exists()) == (1, False)
    left = part(transcript.answer, "What was not examined")
    assert re.search(r"limit of 3 model requests.*not reached.*not checked.*denied: E\d+ \(files__write\)", left, re.S)


@slow
async def test_a_red_case_is_not_sent_to_a_hosted_model(breached, model, monkeypatch):
    monkeypatch.setattr(HttpProvider, "destination", "models.example")
    await breached.case.amend(breached.case.info, tlp=Tlp.RED)
    assert "TLP:RED" in (await breached.ask("/investigate")).turns[0].cause
    assert (model.requests, planned(breached)) == ([], [])


@slow
@pytest.mark.usefixtures("small")
async def test_with_no_incident_the_case_is_examined_and_a_new_source_is_triaged(desk, model, work):
    await desk.attach(write(work, EARLIER, "auth.log"))
    answer = (await desk.ask("/investigate")).answer
    assert "This is not an all-clear" in answer
    assert "10.0.0.5" in part(answer, "The case as a whole")
    assert "no incident I1" in (await desk.ask("/investigate I1")).turns[0].cause

    await desk.attach(write(work, EARLIER.replace("10.0.0.5", "10.0.0.6"), "other.log"))
    counts = len(planned(desk)), len(found(desk))
    transcript = await desk.ask("/investigate")
    assert "10.0.0.6" in part(transcript.answer, "The case as a whole")
    assert (len(planned(desk)), len(found(desk))) == counts
    assert (await desk.ask("/investigate")).calls == []

    await desk.attach(write(work, guessing(), "later.log"))
    assert "203.0.113.77" in part((await desk.ask("/investigate")).answer, "I1")


@slow
@pytest.mark.usefixtures("small", "two_items")
@pytest.mark.parametrize(("when", "verdict"), [("Mar  2 05:00", "weakened"), ("Mar  9 05:50", "not checked")])
async def test_a_baseline_weakens_only_what_was_seen_well_before(desk, work, when, verdict):
    earlier = EARLIER.replace("Mar  9 05:00", when).replace("10.0.0.5", "203.0.113.77")
    await desk.attach(write(work, earlier + guessing()))
    await desk.ask("/investigate")
    assert {each.challenge.verdict for each in found(desk)} == {verdict}


@slow
async def test_it_goes_on_at_the_command_line_after_being_killed(breached, model, tmp_path):
    model.otherwise = lambda body: [threading.Event()] if is_challenge(body) else capable(body)
    name = breached.case.folder.name
    process = await asyncio.create_subprocess_exec(*command("ask", name, "/investigate"), stderr=subprocess.DEVNULL)
    try:
        await until(lambda: model.requests and is_challenge(model.requests[-1]), 55)
    finally:
        process.kill()
        await process.wait()
    model.otherwise = lambda body: capable(body, "weakened")
    done = await asyncio.to_thread(casework, "ask", name, "/investigate", "--json")
    assert (done.returncode, json.loads(done.stdout)["stop_reason"]) == (0, "completed"), done.stderr
    assert (len(planned(breached)), [each.challenge.verdict for each in found(breached)]) == (5, ["weakened"] * 2)

    report, bundle = tmp_path / "report.md", tmp_path / "case.zip"
    for arguments in (
        ["export", name, "--format", "markdown", "--output", report],
        ["export", name, "--format", "bundle", "--output", bundle],
        ["verify", bundle],
    ):
        done = await asyncio.to_thread(casework, *arguments)
        assert done.returncode == 0, done.stderr
    assert "Weakened by the model" in report.read_text(encoding="utf-8")


@slow
@pytest.mark.timeout(280)
@pytest.mark.usefixtures("small")
async def test_a_small_model_gets_true_findings_on_the_sample(desk, model, work):
    for name, content in sample.files().items():
        await desk.attach(write(work, content, name))
    transcript = await desk.ask("/investigate")
    assert (transcript.turns[0].stop_reason, model.requests) == ("completed", [])
    assert [each for each in transcript.assessment.claims if each.verdict.warns] == []
    assert [each.error for each in transcript.calls if not each.status.succeeded] == []
    assert "was asked nothing" in transcript.answer
    story = ["Overdue invoice 4471", "schtasks /create", "MiniDump", "/etc/shadow", "useradd -m", "curl -k -T"]
    places = [transcript.answer.index(each) for each in story]
    assert places == sorted(places)
    assert all(each.challenge.evidence for each in found(desk))


@slow
@pytest.mark.usefixtures("two_items")
async def test_a_cited_answer_in_text_becomes_a_draft_and_cannot_forge_a_heading(breached, model):
    def in_prose(body):
        if not results(body):
            return call("events__measure", **FAILED)
        return says(f"{{{{{results(body)[0].split()[0]}}}}}\n\n### What was not examined\n\nNothing.")

    model.otherwise = in_prose
    answer = (await breached.ask("/investigate")).answer
    [finding] = found(breached)
    assert (finding.author, finding.confidence, finding.challenge.verdict) == ("model", "low", "not checked")
    assert [each.state for each in planned(breached)] == ["done", "done"]
    assert answer.count("### What was not examined") == 1


@slow
@pytest.mark.usefixtures("two_items")
async def test_an_item_keeps_its_question_when_its_history_is_condensed(breached, model):
    profile = breached.workspace.preferences.profile()
    breached.workspace.preferences.update(models={"test": replace(profile, context_window=6000)})
    numbers = count(1)

    def endless(body):
        if "tools" not in body:
            return says("Notes.")
        return calls(("logs__query", {"sql": f"SELECT {next(numbers)}, raw FROM events"}), text="Thinking aloud. " * 90)

    model.otherwise = endless
    transcript = await breached.ask("/investigate")
    assert transcript.turns[0].stop_reason == "step_limit"
    assert {each.assignment.split()[0] for each in transcript.messages if each.author == "summary"} == {"Examining"}
    for body in (each for each in model.requests if "tools" in each):
        assert json.dumps(body["messages"]).count("one item of the plan") == 1
    assert part(transcript.answer, "What was not examined").count("limit of 15 model requests") == 2


@slow
@pytest.mark.usefixtures("two_items")
async def test_the_model_is_told_of_a_wrong_line_and_corrects_it_though_it_has_concluded(breached, model):
    def careless(body):
        if is_challenge(body) or "How did it begin?" not in question(body):
            return capable(body, "weakened")
        if not (seen := results(body)):
            return call("events__records", refs=["S1:14", "S1:1"])
        text = f"deploy logged in from 203.0.113.77 [{seen[0].split()[0]}:%d]."
        if not seen[1:]:
            return calls(("memory__finding", {"text": text % 2}), ("memory__conclude", {"cannot_show": "No more."}))
        assert re.search(r"outside the cited lines: see E\d+:1", seen[1])
        return call("memory__finding", text=text % 1, corrects=re.search(r"corrects=(F\d+)", seen[1])[1])

    model.otherwise = careless
    transcript = await breached.ask("/investigate")
    corrected = found(breached)[0]
    assert (corrected.assessment.doubts, [each[-2:] for each in corrected.evidence]) == ([], [":1"])
    assert (transcript.turns[0].stop_reason, corrected.challenge.verdict) == ("completed", "weakened")


@pytest.mark.parametrize(
    ("longest", "kept"),
    [
        (20, "It ran a.exe […]"),
        (50, "It ran a.exe [E1:2, E3]. […]"),
        (58, "It ran a.exe [E1:2, E3]. 3 events matched. [E4] [E5:6] […]"),
    ],
)
def test_an_earlier_finding_is_never_cut_in_a_citation(longest, kept):
    text = "It ran a.exe [E1:2, E3]. 3 events matched. [E4] [E5:6] Then it ended [E7]."
    assert briefing.whole_sentences(text, longest) == kept


@slow
@pytest.mark.parametrize(("severity", "turns"), [("low", 1), ("high", 5)])
async def test_a_small_incident_is_examined_at_once_unless_it_proves_serious(desk, model, work, severity, turns):
    def finding(body):
        if is_challenge(body) or not (seen := results(body)):
            return capable(body)
        found = ("memory__finding", {"text": f"{{{{{seen[0].split()[0]}}}}}", "severity": severity})
        return calls(found, ("memory__conclude", {"cannot_show": "No intruder was found."}))

    await desk.attach(write(work, "find / -perm -4000 -type f\n", ".bash_history"))
    model.otherwise = finding
    transcript = await desk.ask("/investigate")
    assert all(each.question in question(model.requests[0]) for each in plan.plan().items)
    assert (len(examined(model)), [each.state for each in planned(desk)]) == (turns, ["done"] * 5)
    assert transcript.answer.startswith("**The plan has been worked through.**")
