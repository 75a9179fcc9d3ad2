"""The `/triage` command: choose the sources, run the rules, write to case memory and give the summary."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from casework.documents.file_types import is_pdf
from casework.engine.claim_check import check_answer
from casework.engine.turn import Turn
from casework.integrations.files.paths import expand, sources_below
from casework.integrations.files.versions import unread_versions
from casework.memory.writer import MemoryWriter
from casework.records.calls import Author
from casework.records.cases import OptionsChange, Source
from casework.records.conversations import TurnOutcome
from casework.records.errors import FileError, StoreError, ToolError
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
from casework.workflows.triage.results import TriageResults, collect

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
    results, writer = await run_triage(turn, named, assumptions)
    text = summary.compose(results, writer.findings, writer.items.values())
    await check_answer(turn, (await turn.answer(Author.COMMAND, text))[0])
    if broken := results.breakdown:
        raise ToolError(f"Triage did not finish. {broken.error}")
    if not (results.has_records or results.pdfs):
        raise ToolError(f"No source could be read. {next((call.error for _, call in results.failed), '')}".strip())
    return DONE


async def run_triage(
    turn: Turn, named: str = "", assumptions: Mapping[str, Any] | None = None
) -> tuple[TriageResults, TriageWriter]:
    """Triage the named sources or all, and write to case memory. Return the results, and what was written.

    Raises `FileError` if there is no such source.
    """
    case = turn.services.case
    names = _names(case, named)
    chosen = await in_thread(_sources, case, names)
    if assumptions:
        await _store_options(turn, [*names, *(source.name for source in chosen)], assumptions)
    whole_case = len(chosen) == len(await in_thread(sources.current, case))
    results = await collect(turn, None if whole_case else chosen, await in_thread(_pdfs, case, chosen))
    turn.services.emit(Progress("Writing to case memory"))
    memory_writer = MemoryWriter(
        case, ChangeAuthor(Author.COMMAND, turn.conversation), "", partial(require_current, turn)
    )
    writer = TriageWriter(
        memory_writer, turn.state.tool_config("memory__record").on, turn.state.tool_config("todo__add").on
    )
    await writer.record(results, whole_case=whole_case)
    return results, writer


async def _store_options(turn: Turn, names: Sequence[str], given: Mapping[str, Any]) -> None:
    """Store the options for the named sources, and announce what that did to case memory."""
    case, zone = turn.services.case, turn.services.policy.settings().analyst.time_zone

    def store() -> OptionsChange:
        require_current(turn)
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


def _sources(case: Case, names: Sequence[str]) -> list[Source]:
    """Return the sources that the names stand for, with the earlier versions of rotated logs."""
    if not names:
        raise FileError("There is nothing to triage. Attach a log, a message or a folder first.")
    visible = {source.id: source for source in sources.current(case)}
    chosen: dict[str, Source] = {}
    for name in names:
        files = expand(case, name)[0]
        if not files or any(file.source is None for file in files):
            raise FileError(f"{name} is not a source of this case. Attach it first.")
        for source in (*(file.source for file in files if file.source), *unread_versions(case, files)):
            if source.id not in visible:
                raise FileError(f"{source.name} has been replaced by a later source, which holds its records.")
            chosen[source.id] = visible[source.id]
    return list(chosen.values())


def _pdfs(case: Case, chosen: Sequence[Source]) -> list[str]:
    """Return the names of the sources that are PDFs. They have no events, so each is read by itself."""
    names = []
    for source in chosen:
        # The other calls say what is wrong with a file that cannot be opened.
        with suppress(FileError), open_ordinary(sources.location(case, source)) as stream:
            names += [source.name] if is_pdf(stream.read(1024)) else []
    return names


def require_current(turn: Turn) -> None:
    """Raise `StoreError` if the turn may no longer write."""
    if turn.state.out_of_date():
        raise StoreError("The conversation was stopped or archived, so nothing more was written.")


TRIAGE = SlashCommand(
    CommandInfo("triage", "[SOURCE] [year=] [time_zone=]", "Make a first pass over the sources"), _prepare
)
