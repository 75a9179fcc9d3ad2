"""What the tests of triage share."""

from casework.records.memory import Entity, Finding, Relation, TimelineEvent, Todo
from casework.workspace.incidents import CaseIncidents

KINDS = (Finding, Entity, Relation, TimelineEvent, Todo)


def held(desk, kind):
    return [each for each in desk.case.store.memory.of(kind).where() if not each.removed]


def part(answer, heading):
    """The text under the first heading of the summary that begins so, or ""."""
    return next((block for block in answer.split("\n### ")[1:] if block.startswith(heading)), "")


def write(folder, content, name="a.log"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def guessing(name="deploy", failures=12, end="Accepted"):
    outcomes = ["Failed"] * failures + [end]
    line = "Mar  9 06:20:{:02} gate sshd[7]: {} password for {} from 203.0.113.77 port 4000 ssh2\n"
    return "".join(line.format(second, outcome, name) for second, outcome in enumerate(outcomes))


async def triage(desk, *paths, command="/triage"):
    """Attach and triage. Every call must succeed, and the claim check must find every value."""
    for path in paths:
        await desk.attach(path)
    transcript = await desk.ask(command)
    assert transcript.turns[0].stop_reason == "completed", transcript.turns[0].cause
    assert [call.error for call in transcript.calls if not call.status.succeeded] == []
    assert [claim for claim in transcript.assessment.claims if claim.verdict.warns] == []
    assert [claim for each in held(desk, Finding) for claim in each.assessment.claims if claim.verdict.warns] == []
    return transcript


async def incidents(desk):
    return (await CaseIncidents(desk.case).latest()).incidents


async def serious_steps(desk):
    steps = (step for incident in await incidents(desk) for step in incident.steps)
    return [step for step in steps if step.level in ("medium", "high", "critical")]
