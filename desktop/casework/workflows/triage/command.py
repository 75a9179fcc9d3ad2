"""The `/triage` command: choose the sources, run the playbooks, write to case memory and give the summary."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from casework.documents.file_types import HEAD, FileKind, kind_of
from casework.engine.claim_check import check_answer
from casework.engine.turn import Turn
from casework.integrations.files.paths import expand, locate, sources_below
from casework.integrations.files.versions import unread_versions
from casework.memory.writer import MemoryWriter
from casework.records.calls import Author
from casework.records.cases import OptionsChange
from casework.records.conversations import TurnOutcome
from casework.records.errors import FileError, StoreError, ToolError
from casework.records.formatting import shortened
from casework.records.memory import ChangeAuthor
from casework.records.updates import Announcement, Progress
from casework.records.workflows import CommandInfo
from casework.store import source_options, sources
from casework.store.case import Case
from casework.system.files import open_ordinary
from casework.system.threads import in_thread
from casework.workflows.commands import DONE, Body, SlashCommand
from casework.workflows.triage import summary
from casework.workflows.triage.memory_writer import TriageWriter
from casework.workflows.triage.runner import PlaybookRunner

_ASSUMPTION = re.compile(r"(?:^|\s)(year|time_zone|date_order|encoding)=([\w/+-]+)\s*$")


def triage_command(names: Sequence[str]) -> str:
    """Return the command that triages these sources."""
    return f"/triage {shlex.join(names)}"


def _prepare(text: str) -> Body:
    named, assumptions = text, dict[str, Any]()
    while found := _ASSUMPTION.search(named):
        named, assumptions[found[1]] = named[: found.start()], found[2]
    return partial(_triage, named.strip(), source_options.checked(assumptions))


async def _triage(named: str, assumptions: Mapping[str, Any], turn: Turn) -> TurnOutcome:
    case = turn.services.case
    names = _names(case, named)
    targets = await in_thread(_targets, case, names)
    if assumptions:
        await _store_options(turn, [*names, *(name for name, _ in targets)], assumptions)
    memory_writer = MemoryWriter(
        case, ChangeAuthor(Author.COMMAND, turn.conversation), "", partial(_require_current, turn)
    )
    triage_writer = TriageWriter(
        memory_writer, turn.state.tool_config("memory__record").on, turn.state.tool_config("todo__add").on
    )
    results, findings = [], {}
    for number, (name, kind) in enumerate(targets):
        turn.services.emit(Progress(f"Triage of {shortened(name, 60)}", number / len(targets)))
        results.append(result := await PlaybookRunner(turn).run(name, kind))
        for answer in result.answers:
            for row in answer.shown:
                if finding := await triage_writer.record_row(result, answer.check, row):
                    findings[answer.check.say, row.citation] = finding
    text = summary.compose(results, findings, triage_writer.items.values())
    await check_answer(turn, (await turn.answer(Author.COMMAND, text))[0])
    if not any(result.was_read for result in results):
        raise ToolError(f"No source could be read. {results[0].unanswered[0][1].error}")
    return DONE


async def _store_options(turn: Turn, names: Sequence[str], given: Mapping[str, Any]) -> None:
    """Store the options for the named sources, and announce what that did to case memory."""
    case, zone = turn.services.case, turn.services.policy.settings().analyst.time_zone

    def store() -> OptionsChange:
        _require_current(turn)
        stored: list[str] = []
        for name in dict.fromkeys(names):
            # A name can also be a pattern, or the path that a source came from.
            is_own_name = sources.by_name(case, name) or sources_below(case, name)
            stored += [name] if is_own_name else [file.name for file in expand(case, name)[0]]
        return source_options.set_options(case, stored, given, turn.services.prompter.name, zone)

    change = await case.write(store)
    if change.withdrawn or change.affected:
        turn.services.emit(Announcement(change.summary))


def _names(case: Case, typed: str) -> list[str]:
    """Return the typed names, or every file and folder if none was typed. A single name needs no quotes."""
    if not typed:
        return list(dict.fromkeys(source.name.partition("/")[0] for source in sources.current(case)))
    try:
        return [typed] if sources.by_name(case, typed) or sources_below(case, typed) else shlex.split(typed)
    except ValueError as error:
        raise FileError(f"The names cannot be read: {str(error).lower()}.") from error


def _targets(case: Case, names: Sequence[str]) -> list[tuple[str, FileKind]]:
    """Return what to triage: each message and PDF by itself, and the logs of a folder together."""
    if not names:
        raise FileError("There is nothing to triage. Attach a log, a message or a folder first.")
    targets: dict[str, FileKind] = {}
    for name in names:
        files = expand(case, name)[0]
        if not files or any(file.source is None for file in files):
            raise FileError(f"{name} is not a source of this case. Attach it first.")
        earlier = [locate(case, each.name) for each in unread_versions(case, files)]
        for file in [*files, *earlier]:
            kind: FileKind = "log"
            # The call says what is wrong with a file that cannot be opened.
            with suppress(FileError), open_ordinary(file.location) as stream:
                kind = kind_of(stream.read(HEAD))
            together = file not in earlier and (kind == "log" or len(files) == 1)
            targets.setdefault(name if together else file.name, kind)
    return list(targets.items())


def _require_current(turn: Turn) -> None:
    if turn.state.out_of_date():
        raise StoreError("The conversation was stopped or archived, so nothing more was written.")


TRIAGE = SlashCommand(
    CommandInfo("triage", "[SOURCE] [year=] [time_zone=]", "Make a first pass over the sources"), _prepare
)
