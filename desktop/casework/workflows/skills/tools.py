"""Describe the skills to the model, and define the tools that load a skill, read its files and run its scripts."""

import hashlib
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from casework.analysis.tokens import estimate
from casework.integrations.definition import ToolContext, tool
from casework.integrations.shell import run_program
from casework.records.calls import Effect, EffectKind, FileRead, ToolOutcome
from casework.records.errors import FileError, UsageError
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Arguments, Integration
from casework.records.workflows import Skill
from casework.store.case import Case
from casework.system.files import path_text
from casework.system.folders import files_under
from casework.system.home import resource_text
from casework.system.programs import find_program
from casework.workflows.skills import files

# Past this, the instructions give only names, and then only a count.
GUIDANCE_TOKENS = 700
_FILES_NAMED = 30
_FILES_IN_A_SKILL = 10_000
_INTERPRETERS = {
    ".py": ["python" if sys.platform == "win32" else "python3"],
    ".sh": ["bash"],
    ".js": ["node"],
    ".mjs": ["node"],
    ".ps1": ["powershell" if sys.platform == "win32" else "pwsh", "-NoProfile", "-File"],
}


def integrations(skills: Sequence[Skill]) -> list[Integration[Case]]:
    """Return the integrations for these skills.

    Scripts have an integration of their own, because their output is evidence and a skill's text is not.
    """
    by_name = {skill.name: skill for skill in skills}

    def named(name: str) -> Skill:
        if name not in by_name:
            raise UsageError(
                f"There is no skill {shortened(name, 64)!r}. There are: {shortened(', '.join(by_name), 900)}."
            )
        return by_name[name]

    def reads(arguments: Arguments, _: Case) -> list[Effect]:
        path = files.inside(named(arguments["name"]).folder, arguments.get("file") or files.FILE_NAME)
        return [Effect(EffectKind.READ_CASE, path_text(path))]

    def runs(arguments: Arguments, _: Case) -> list[Effect]:
        command, script = _command(named(arguments["skill"]), arguments["script"], arguments.get("arguments", ""))
        note = f"Runs a script of the skill {arguments['skill']}, with SHA-256 {script.sha256}, in {Path.cwd()}"
        return [Effect(EffectKind.RUN, shlex.join(command), note, sha256=script.sha256)]

    @tool("skills__load", "Load skill", reads, instructs=True, core=True)
    async def load(context: ToolContext, name: str, file: str = "") -> ToolOutcome:
        """Load a skill's instructions, or one of its files. Only if it fits the task."""
        skill = named(name)
        path, data = files.read_inside(skill.folder, file or files.FILE_NAME)
        context.write(data if file else _with_files(skill, files.split(files.text_of(data))[1]).encode())
        await context.activate(skill.tools)
        return ToolOutcome(f"From the skill {name}. Follow it for this task.", reads=(_read(path, data),))

    @tool("scripts__run", "Run script", runs, keywords="skill program execute")
    def run(context: ToolContext, skill: str, script: str, arguments: str = "") -> ToolOutcome:
        """Run a script from a skill's folder, such as scripts/count.py. Only when the skill says to."""
        command, read = _command(named(skill), script, arguments)
        if read.sha256 != context.effects[0].sha256:
            raise FileError("The script changed after it was approved, so it was not run.")
        return replace(run_program(context, command), reads=(read,))

    found = (
        [Integration[Case]("skills", "Skills", "local skills", (load,), guidance=_guidance(skills))] if skills else []
    )
    if any((skill.folder / "scripts").is_dir() for skill in skills):
        found.append(Integration[Case]("scripts", "Skills' scripts", "local skills", (run,)))
    return found


def _guidance(skills: Sequence[Skill]) -> str:
    lines, room, unnamed = [], GUIDANCE_TOKENS, 0
    for index, skill in enumerate(skills):
        reserved = min(sum(estimate(later.name) + 2 for later in skills[index + 1 :][:100]), GUIDANCE_TOKENS // 3)
        line = f"- {skill.name}: {skill.description}"
        line = line if estimate(line) <= room - reserved else f"- {skill.name}"
        if estimate(line) <= room:
            lines.append(line)
            room -= estimate(line) + 1
        else:
            unnamed += 1
    if unnamed:
        lines.append(f"And {unnamed} more.")
    return "\n".join([resource_text("prompts/skills.md").strip(), *lines])


def _with_files(skill: Skill, body: str) -> str:
    others = [path.relative_to(skill.folder).as_posix() for path in files_under(skill.folder, _FILES_IN_A_SKILL)[0]]
    others = [path_text(name) for name in others if name != files.FILE_NAME and "/." not in f"/{name}"]
    listed = f"\n\nIt has {counted(len(others), 'other file')}: {', '.join(others[:_FILES_NAMED])}" if others else ""
    return f"{body}{listed}\n"


def _command(skill: Skill, script: str, arguments: str) -> tuple[list[str], FileRead]:
    """Return a script's command line and the record of reading it. Raises `UsageError` if it cannot be run.

    No shell is used, so the arguments are only split into words.
    """
    try:
        path, data = files.read_inside(skill.folder, script)
        words = shlex.split(arguments.replace("\\", "\\\\") if sys.platform == "win32" else arguments)
    except (FileError, ValueError) as error:
        raise UsageError(str(error)) from error
    interpreter = _INTERPRETERS.get(path.suffix.lower(), [])
    if interpreter and not find_program(interpreter[0]):
        raise UsageError(f"The script needs {interpreter[0]}, which is not installed.")
    return [*interpreter, str(path), *words], _read(path, data)


def _read(path: Path, data: bytes) -> FileRead:
    return FileRead(path_text(path), hashlib.sha256(data).hexdigest(), len(data))
