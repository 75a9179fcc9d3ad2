"""The `/rules` command, which lists, downloads and imports sets of detection rules."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.conversations import TurnOutcome
from casework.records.detection import RuleSetInfo
from casework.records.errors import DeclinedError, UsageError
from casework.records.formatting import byte_size, counted
from casework.records.updates import Progress
from casework.records.workflows import CommandInfo
from casework.system.threads import in_thread
from casework.workflows.commands import DONE, Body, SlashCommand, saying
from casework.workflows.triage.templates import verbatim
from casework.workspace.rule_sets import RuleSetRegistry


def rules_command(registry: RuleSetRegistry) -> SlashCommand:
    """Return the command. It is not a tool, so neither a model nor a skill can run it."""
    info = CommandInfo("rules", "[update] [add PATH]", "List, download or import detection rules")
    return SlashCommand(info, partial(_prepare, registry))


def _prepare(registry: RuleSetRegistry, typed: str) -> Body:
    match typed.split(maxsplit=1):
        case []:
            return partial(_list, registry)
        case ["update"]:
            return partial(_change, registry, None)
        case ["add", path] if path.strip("\"'"):
            return partial(_change, registry, Path(path.strip("\"'")))
    raise UsageError("Type /rules to list the sets, /rules update to download SigmaHQ's, or /rules add PATH to import.")


async def _list(registry: RuleSetRegistry, turn: Turn) -> TurnOutcome:
    lines = [f"- {' '.join(_sentences(info))}" for info in await registry.infos()]
    if not registry.has_sigmahq():
        lines.append(
            "\nSigmaHQ's rules are not here. `/rules update` downloads them, and `/rules add PATH` imports a copy."
        )
    return await saying("\n".join(lines))(turn)


async def _change(registry: RuleSetRegistry, path: Path | None, turn: Turn) -> TurnOutcome:
    """Import the rules at a path, or with None download SigmaHQ's. Raises `UsageError` in a schedule's conversation."""
    services = turn.services
    if await in_thread(services.case.schedules.where, "active AND conversation = ?", [turn.conversation]):
        raise UsageError("A schedule cannot change the rules. Type the command in another conversation.")

    def show(size: int) -> None:
        services.emit(Progress(f"Downloading the rules: {byte_size(size)}"))

    try:
        if path:
            services.emit(Progress("Reading the rules"))
        info = await (registry.add(path) if path else registry.update(services.prompter.confirm, show))
    except DeclinedError as error:
        return await saying(str(error))(turn)
    await turn.answer(Author.COMMAND, " ".join([*_sentences(info), *(["`/triage` runs them."] if info.on else [])]))
    return DONE


def _sentences(info: RuleSetInfo) -> Iterator[str]:
    version = f", version {verbatim(info.version)}" if info.version else ""
    yield f"{verbatim(info.name)} has {counted(info.rules, 'rule')}{version}."
    if not info.on:
        yield "It is switched off."
    if info.problems:
        yield f"{len(info.problems):,} more cannot be run: {verbatim(f'casework rules show {info.name}')} says why."
    if info.licence:
        yield f"Licence: {verbatim(info.licence)}."
