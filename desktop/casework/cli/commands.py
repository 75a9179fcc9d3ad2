"""The commands that ask questions, run tools and list evidence. Each returns its exit status."""

import asyncio
import os
import re
import sys
from argparse import Namespace
from collections.abc import Collection, Iterable
from contextlib import redirect_stdout
from pathlib import Path

import msgspec

from casework.cli import json_output
from casework.cli.facts import for_terminal, has_styles
from casework.cli.memory import recheck_findings
from casework.cli.prompts import AskingPrompter, TerminalPrompter
from casework.cli.setup import connect
from casework.cli.terminal import TerminalDisplay, call_line, print_json, printable, tell
from casework.records.cases import NoticeKind, Source
from casework.records.claims import AnswerBasis, check_summary, remarks
from casework.records.conversations import StopReason
from casework.records.errors import DeclinedError, FileError, NotFoundError, ProviderError, UsageError
from casework.records.formatting import byte_size, counted, duration, shortened, visible
from casework.records.tools import Readiness
from casework.records.updates import Announcement
from casework.workspace import SAMPLE_QUESTION, Frontend, OpenCase, Workspace, in_thread

_LINES_SHOWN = 1000
_WIDTH_SHOWN = 4000


async def ask(workspace: Workspace, options: Namespace) -> int:
    if not options.question.strip():
        raise UsageError("The question is empty.")
    switches = _switches(workspace, options)
    workspace.models.destination(workspace.preferences.profile())
    if options.conversation:
        try:
            saved = workspace.open_named(options.case).conversation(options.conversation).switches
        except NotFoundError as error:
            raise UsageError(str(error)) from error
    wanted = ({name: each.on for name, each in saved.items()} if options.conversation else {}) | switches
    await connect(workspace, [each.name for each in workspace.integrations() if wanted.get(each.name, True)])
    _require_tools(workspace, [name for name in switches if "__" in name])
    workspace.commands.prepare(options.question)
    display = _display(options)
    frontend = _frontend(workspace, options.approve, display)
    case = _open(workspace, options.case, options.attach, create=not options.conversation)
    await _attach(case, options.attach, display)
    conversation = options.conversation or (await case.start_conversation()).id
    if switches:
        await case.switch(conversation, switches)
    await recheck_findings(workspace, case)
    status = await _converse(case, conversation, options.question, frontend, display, options)
    # A command such as /triage can correct a source.
    await recheck_findings(workspace, case, only_if_known=True)
    return status


async def demo(workspace: Workspace, options: Namespace) -> int:
    case = await workspace.sample_case()
    display, conversation = _display(options), (await case.start_conversation()).id
    frontend = _frontend(workspace, (), display)
    tell(f"{case.info.title}\n> /triage")
    # With --json, standard output is the last turn alone.
    with redirect_stdout(sys.stderr if options.json else sys.stdout):
        status = await _converse(case, conversation, "/triage", frontend, display, Namespace(json=False))
    triage = case.transcript(conversation, 1)
    if status == 0 and await _has_model(workspace, display):
        tell(f"\n> {SAMPLE_QUESTION}")
        status = await _converse(case, conversation, SAMPLE_QUESTION, frontend, display, options)
    elif options.json:
        print_json(json_output.answer(triage))
    tell(f"To see every step: casework incidents {case.folder.name}")
    if calls := case.calls():
        tell(f"To see the raw evidence: casework evidence {case.folder.name} {calls[-1].id}")
    return status


async def _has_model(workspace: Workspace, display: TerminalDisplay) -> bool:
    """Download the embedded model if it is needed, and return False if that was declined or is not possible."""
    if workspace.models.needs_download(profile := workspace.preferences.profile()):
        tell("\nAll of that needed no model. The rest of the demo asks a model one question.")
        try:
            await workspace.models.provider(profile).prepare(display, AskingPrompter(workspace.analyst, (), display))
        except (DeclinedError, ProviderError) as error:
            display.settle()
            tell(f"The question was left out. {error}")
            return False
    return True


async def call(workspace: Workspace, options: Namespace) -> int:
    display = TerminalDisplay(live_text=False)
    await connect(workspace, [options.tool.partition("__")[0]])
    frontend = _frontend(workspace, options.approve, display)
    case = _open(workspace, options.case, options.attach, create=True)
    await _attach(case, options.attach, display)
    await recheck_findings(workspace, case, only_if_known=True)
    record = await case.call(options.tool, options.arguments_json, frontend)
    await _wait_for_jobs(case)
    record = case.record(record.id)
    if options.json:
        print_json(json_output.record(record))
    elif record.size:
        page = await case.evidence(record).page(1, _LINES_SHOWN, _WIDTH_SHOWN)
        print(printable("\n".join(f"{line.text}…" if line.cut else line.text for line in page.lines)))
        if page.total > len(page.lines) or any(line.cut for line in page.lines):
            tell(f"That is the start. For all {counted(page.total, 'line')}, use casework evidence with {record.id}.")
    return 0 if record.status.succeeded else 1


async def attach(workspace: Workspace, options: Namespace) -> int:
    case = _open(workspace, options.case, options.attach, create=True)
    attached = await _attach(case, options.attach, TerminalDisplay(live_text=False))
    await recheck_findings(workspace, case)
    if options.json:
        print_json(msgspec.to_builtins(attached))
    return 0


async def calls(workspace: Workspace, options: Namespace) -> int:
    records = _open(workspace, options.case).calls()
    if options.json:
        print_json([json_output.record(record) for record in records])
    else:
        print(
            "\n".join(f"{record.started_at}  {call_line(record)}" for record in records)
            or "This case has no calls yet."
        )
    return 0


async def evidence(workspace: Workspace, options: Namespace) -> int:
    case = _open(workspace, options.case)
    chunks = case.evidence(case.record(options.id.upper())).chunks()

    def copy() -> None:
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.writelines(chunks)

    # On a thread, so that a signal still ends the command when the reader has stopped reading.
    await in_thread(copy)
    return 0


async def tools(workspace: Workspace, options: Namespace) -> int:
    await connect(workspace)
    if options.json:
        print_json([json_output.tool(spec) for spec in workspace.tools()])
    else:
        print("\n".join(printable(f"{spec.name:<16} {spec.description}") for spec in workspace.tools()))
    return 0


async def _converse(
    case: OpenCase, conversation: str, question: str, frontend: Frontend, display: TerminalDisplay, options: Namespace
) -> int:
    display.place = lambda text: case.facts().in_text(text)
    turn = await case.ask(conversation, question, frontend)
    display.settle()
    await _wait_for_jobs(case)
    transcript = case.turn(turn.id)
    answer = transcript.placed_answer
    if options.json:
        print_json(json_output.answer(transcript))
    elif answer.text.strip() not in display.streamed:
        print(for_terminal(answer), flush=True)
    # Without styles, nothing in the answer itself can show which sentences are proved.
    for shown in () if options.json or has_styles() else answer.facts:
        tell(visible(f"{shown.label} [{shown.fact.id}]: {shown.fact.sentence}"))
    for warning in answer.warnings if not transcript.assessment.unsupported else ():
        tell(warning)
    for line in filter(None, (check_summary(transcript.assessment), *remarks(transcript.assessment))):
        tell(line)
    completed = turn.stop_reason is StopReason.COMPLETED
    outcome = "Completed" if completed else f"Incomplete ({turn.stop_reason})"
    cost = f"{counted(turn.steps, 'step')}, {duration(turn.duration_ms)}"
    tell(f"{outcome}: {cost}, conversation {conversation}. {turn.cause}".strip())
    is_doubted = transcript.assessment.unsupported or transcript.assessment.basis is AnswerBasis.NOT_ANSWERED
    return (3 if is_doubted else 0) if completed else 1


async def _wait_for_jobs(case: OpenCase) -> None:
    """Wait for the background jobs, since they would end with this process. Ctrl+C cancels them."""
    waiting = asyncio.create_task(case.wait_for_jobs())
    if not (await asyncio.wait([waiting], timeout=0.05))[0]:
        tell("Waiting for background jobs.")
    await waiting


def _switches(workspace: Workspace, options: Namespace) -> dict[str, bool]:
    """Return what `--enable` and `--disable` ask for. A server may be given by its own or its published name."""
    workspace.servers.read()
    published = {each.name: each.integration for each in workspace.servers.infos()}
    published |= {each.name: each.name for each in workspace.integrations()}
    named = [*options.enable, *options.disable]
    _require_known([name for name in named if "__" not in name], published, "integration")
    if both := set(options.enable) & set(options.disable):
        raise UsageError(f"{', '.join(both)} cannot be both enabled and disabled.")
    return {published.get(name, name): name in options.enable for name in named}


def _require_tools(workspace: Workspace, names: Iterable[str]) -> None:
    """Raise `UsageError` for an unknown tool. The tools of a server that is not connected cannot be checked."""
    unknowable = {each.name for each in workspace.integrations() if each.state is not Readiness.READY}
    checked = [name for name in names if name.partition("__")[0] not in unknowable]
    _require_known(checked, [spec.name for spec in workspace.tools()], "tool")


def _display(options: Namespace) -> TerminalDisplay:
    return TerminalDisplay(live_text=not options.json and sys.stdout.isatty())


def _frontend(workspace: Workspace, approved: Collection[str], display: TerminalDisplay) -> Frontend:
    _require_tools(workspace, approved)
    return Frontend(TerminalPrompter(workspace.analyst, approved, display), display)


def _open(workspace: Workspace, name: str, to_attach: Iterable[Path] = (), *, create: bool = False) -> OpenCase:
    # The paths are checked before the case is made, so that a mistyped path leaves no empty one behind.
    for path in to_attach:
        if _is_evidence(path):
            create = False
            continue
        try:
            os.stat(os.path.expanduser(path))  # noqa: PTH111, PTH116 (never raises on ~nobody)
        except OSError as error:
            raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    case = workspace.open_named(name, create=create)
    for notice in case.notices():
        if notice.kind is NoticeKind.ROLLBACK:
            tell(f"Warning: {notice.text}")
    return case


async def _attach(case: OpenCase, paths: Iterable[Path], display: TerminalDisplay) -> list[Source]:
    every = []
    for path in paths:
        if _is_evidence(path):
            attached = [await case.add_as_source(path.name.upper())]
        else:
            attached = await case.attach(
                path, lambda event: display(event) if sys.stderr.isatty() or isinstance(event, Announcement) else None
            )
        every += attached
        display.settle()
        for source in attached:
            version = f", version {source.version}" if source.version > 1 else ""
            kept = "" if source.preserved else " It is linked, not preserved."
            kept += " It is a partial result." if source.partial else ""
            tell(f"Attached {source.name}{version}: {byte_size(source.size)}, SHA-256 {source.sha256}.{kept}")
    return every


def _is_evidence(path: Path) -> bool:
    """Return whether something to attach is an evidence id. A file that has such a name comes first."""
    return bool(re.fullmatch("[Ee][0-9]+", str(path))) and not os.path.lexists(path)


def _require_known(names: Iterable[str], known: Collection[str], noun: str) -> None:
    for name in names:
        if name not in known:
            raise UsageError(f"There is no {noun} {name}. There are: {shortened(', '.join(known), 2000)}.")
