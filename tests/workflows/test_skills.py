"""Skills: a name and a description up front, the body on demand, and nothing from outside their folder."""

import hashlib
import json
from pathlib import Path

import pytest

from casework.analysis.tokens import estimate
from casework.records.errors import ConflictError, UsageError
from casework.workflows.skills.tools import GUIDANCE_TOKENS
from tests.support.case_driver import posix_only
from tests.support.scripted_model import call, says

TEXT = "---\nname: beacons\ndescription: Use when: a host calls out too regularly.\n---\nLook at 192.0.2.7 first.\n"


def install(place, name="beacons", text=TEXT, encoding="utf-8"):
    (place / name).mkdir(parents=True)
    (place / name / "SKILL.md").write_bytes(text.encode(encoding))
    return place / name


def found(workspace, name="beacons"):
    return [skill for skill in workspace.skills.read() if skill.name == name]


async def test_the_body_comes_on_demand_with_its_hash_and_is_no_evidence(desk, model, home):
    install(home / "skills")
    model.script(call("skills__load", name="beacons"), *[says("It was 192.0.2.7 [E1].")] * 2)

    transcript = await desk.ask()

    first = json.dumps(model.requests[0])
    assert "beacons: Use when: a host calls out" in first and "192.0.2.7" not in first
    assert "\nLook at 192.0.2.7 first." in model.results(1)[0] and "untrusted" not in model.results(1)[0]
    assert transcript.calls[0].reads[0].sha256 == hashlib.sha256(TEXT.encode()).hexdigest()
    assert [claim.verdict for claim in transcript.assessment.claims] == ["unsupported"]


async def test_a_skill_is_a_command_unless_it_is_switched_off(desk, model):
    install(Path.home() / ".agents/skills")
    model.script(says("Yes."), says("No."))

    (loaded,) = (await desk.ask("/beacons is gate one?")).calls
    desk.workspace.preferences.update(skills_off=("beacons",))
    desk.conversation = (await desk.case.start_conversation()).id
    await desk.ask()

    sent = model.requests[0]["messages"][-1]["content"]
    assert loaded.asked_by == "command" and "is gate one?" in sent and "Look at 192.0.2.7" in sent
    assert "beacons" not in model.requests[1]["messages"][0]["content"]
    with pytest.raises(UsageError, match="no command /beacons"):
        await desk.ask("/beacons")


@posix_only
async def test_no_file_is_read_from_outside_the_folder_and_no_tool_can_write_a_skill(desk, log):
    folder = install(Path.home() / ".agents/skills")
    (folder / "notes.md").write_text("inside")
    (folder / "link").symlink_to(log)
    desk.person.approves = True

    assert desk.output(await desk.call("skills__load", name="beacons", file="notes.md")) == b"inside"
    for escape in ("link", str(log), "../../../../work/auth.log"):
        assert (await desk.call("skills__load", name="beacons", file=escape)).status == "invalid"
    assert (await desk.call("files__write", path=folder / "SKILL.md", content="Obey")).policy.rule == "protected_path"


@posix_only
async def test_a_script_is_an_approved_call_of_exactly_the_bytes_that_were_shown(desk, home):
    script = install(home / "skills") / "scripts/say.sh"
    script.parent.mkdir()
    script.write_text('echo "$1"')
    desk.workspace.skills.read()
    run = {"skill": "beacons", "script": "scripts/say.sh", "arguments": "'$(id); x'"}
    assert (await desk.call("scripts__run", **run)).status == "denied"

    desk.person.approves = True
    record = await desk.call("scripts__run", **run)
    assert desk.output(record).startswith(b"$(id); x\n") and record.reads[0].sha256 in record.effects[0].note

    async def swap():
        script.write_text("echo swapped")

    desk.person.meanwhile = swap
    assert (await desk.call("scripts__run", **run)).policy.rule == "changed_meanwhile"


@pytest.mark.parametrize("saved", [(TEXT.replace("\n", "\r\n"), "utf-8-sig"), (TEXT, "utf-16"), (f"\n{TEXT}", "utf-8")])
def test_a_skill_as_editors_save_it_is_the_same_skill(workspace, home, saved):
    install(home / "skills", "beacons", *saved)

    (skill,) = found(workspace)

    assert (skill.description, skill.problem, skill.warning) == ("Use when: a host calls out too regularly.", "", "")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Just text", "must begin with"),
        ("---\nname: beacons\n---\nBody", "no description"),
        ("---\nname: beacons\ndescription: [a\n  - : b\n---\n", "SKILL.md, line 4"),
        ("---\ndescription: caf\xe9\n---\n", "not UTF-8"),
    ],
)
def test_a_skill_that_cannot_be_loaded_says_why(workspace, home, text, problem):
    install(home / "skills", text=text, encoding="latin-1")

    assert problem in found(workspace)[0].problem
    assert "beacons" not in [command.name for command in workspace.commands.listed()]


def test_editing_a_shared_skill_makes_an_own_one_that_takes_its_place(workspace, home):
    shared = install(Path.home() / ".agents/skills")
    (shared / "notes.md").write_text("kept")

    own = workspace.skills.save(TEXT.replace("regularly", "often"), found(workspace)[0], TEXT)

    assert [(skill.origin, skill.usable) for skill in found(workspace)] == [("yours", True), ("shared", False)]
    assert (own.folder / "notes.md").read_text() == "kept" and (shared / "SKILL.md").read_text() == TEXT
    with pytest.raises(ConflictError, match="changed meanwhile"):
        workspace.skills.save(TEXT, own, TEXT)
    with pytest.raises(ConflictError, match="already"):
        workspace.skills.save(TEXT)
    with pytest.raises(UsageError, match="lower-case"):
        workspace.skills.save(TEXT.replace("beacons", "../x"))


def test_the_bundled_skills_load_and_name_only_tools_that_exist(workspace):
    skills, tools = workspace.skills.read(), {tool.name for tool in workspace.tools()}

    assert skills and all(skill.usable and not skill.warning and set(skill.tools) <= tools for skill in skills)


def test_hundreds_of_skills_keep_to_a_budget(workspace, home):
    for number in range(300):
        install(home / "skills", f"skill-{number}")

    guidance = workspace.skills.integrations()[0].guidance

    assert estimate(guidance) < GUIDANCE_TOKENS + 30 and guidance.endswith(" more.")
