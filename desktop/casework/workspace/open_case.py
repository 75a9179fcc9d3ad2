"""The operations that a front end can perform on one case."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from casework.engine.catalog import ToolCatalog
from casework.engine.policy import Policy
from casework.engine.turn import STOPPED, Turn
from casework.engine.turn_state import BackgroundJobs, TurnServices
from casework.logs.unread_files import image_advice_at
from casework.records.calls import Author, Call, CallRequest, CallStatus
from casework.records.cases import CaseInfo, LedgerHead, Note, Notice, OptionsChange, Source
from casework.records.conversations import Conversation, Message, StopReason, TurnOutcome, TurnRecord
from casework.records.errors import BusyError, FileError, StoreError, UsageError
from casework.records.formatting import counted, now
from casework.records.interfaces import UserPrompter
from casework.records.jobs import Job, Schedule
from casework.records.logs import ParseOptions
from casework.records.updates import Announcement, Emit, EngineUpdate, Progress
from casework.store import conversations, jobs, saved_results, source_options, sources, turns
from casework.store.blobs import Blob
from casework.store.case import INFO_ID, Case
from casework.store.facts import FactReader
from casework.system.credentials import CredentialStore
from casework.system.files import path_text
from casework.system.home import Home
from casework.system.threads import in_thread, stoppable
from casework.workflows import schedules
from casework.workflows.commands import Body, CommandRegistry
from casework.workflows.schedules import Scheduler, ScheduleRun
from casework.workspace import transcripts
from casework.workspace.evidence import EvidenceViewer
from casework.workspace.preferences import Preferences
from casework.workspace.transcripts import Transcript

LONGEST_TITLE = 200
_SHUTDOWN_PAUSE = 0.01


class Frontend(Struct, frozen=True):
    """The front end of a turn. `prompter` answers the turn's questions, and `emit` receives its updates."""

    prompter: UserPrompter
    emit: Emit


class CaseServices(Struct, frozen=True):
    """The parts of the workspace that every open case uses."""

    home: Home
    preferences: Preferences
    commands: CommandRegistry
    schedules: Scheduler
    catalog: ToolCatalog
    secrets: CredentialStore
    credentials: Callable[[], Collection[str]]


def checked_title(title: str) -> str:
    """Return the title with its spacing tidied. Raises `UsageError` if it is empty or too long."""
    title = " ".join(title.split())
    if not 0 < len(title) <= LONGEST_TITLE:
        raise UsageError(f"A name must have from 1 to {LONGEST_TITLE} characters.")
    return title


class OpenCase:
    """One open case. It reads the case's records, and runs its turns and jobs in this process."""

    def __init__(self, case: Case, services: CaseServices) -> None:
        self.store = case
        self.folder = case.folder
        self._services = services
        self._turns: dict[Turn, asyncio.Event] = {}
        self._background = BackgroundJobs()
        self._facts: tuple[LedgerHead, FactReader] | None = None
        # What ends each worker that keeps the case's text in its memory.
        self.readers: set[Callable[[], Awaitable[None]]] = set()
        # Held during a redaction, when nobody may read the sources into the cache that it removes.
        self.redacting = asyncio.Lock()
        # On a full disk the case must still open, to be read.
        with suppress(StoreError):
            turns.recover(case)

    @property
    def info(self) -> CaseInfo:
        return self.store.info

    @property
    def busy(self) -> bool:
        return bool(self._turns)

    def head(self) -> LedgerHead:
        return self.store.ledger.head()

    def facts(self) -> FactReader:
        """Return a reader of the facts as they stand now."""
        head = self.head()
        if not self._facts or self._facts[0] != head:
            self._facts = head, FactReader(self.store.database)
        return self._facts[1]

    def notices(self) -> list[Notice]:
        return [*self.store.notices.where(), *self.store.unsaved_notices]

    def sources(self) -> list[Source]:
        return sources.current(self.store)

    def conversations(self) -> list[Conversation]:
        return self.store.conversations.where()

    def conversation(self, conversation: str) -> Conversation:
        return self.store.conversations.get(conversation)

    def running(self) -> set[str | None]:
        """Return the ids of the conversations that have a turn running, in any process."""
        return {turn.conversation for turn in turns.running(self.store)}

    def jobs(self) -> list[Job]:
        """Return the jobs that are running, in any process."""
        return jobs.running(self.store)

    def report_of(self, call: Call) -> str:
        """Return what the conversation was told when the call's job ended, or ""."""
        message = self.store.jobs.get(call.job).message if call.job else None
        return self.store.messages.get(message).text if message else ""

    def schedules(self) -> list[Schedule]:
        return self._services.schedules.of(self.store)

    def calls(self) -> list[Call]:
        return self.store.calls.where()

    def record(self, evidence: str) -> Call:
        return self.store.calls.get(evidence)

    def evidence(self, call: Call) -> EvidenceViewer:
        blob = self.store.output(call)
        return EvidenceViewer(call.id, call.sha256 or "", call.lines, blob)

    def source(self, source: str) -> tuple[Source, EvidenceViewer]:
        found = self.store.sources.get(source)
        blob = Blob(found.size, sources.location(self.store, found))
        return found, EvidenceViewer(found.name, found.sha256, found.lines, blob)

    def turn(self, turn: str) -> Transcript:
        return transcripts.of_turns(self.store, [self.store.turns.get(turn)])

    def transcript(self, conversation: str, count: int, before: str | None = None) -> Transcript:
        """Return the last `count` turns of a conversation, or the last of those before the turn `before`."""
        return transcripts.page(self.store, conversation, count, before)

    def condensed(self, summary: Message) -> Transcript:
        """Return the messages that this summary was the first to replace, with their calls."""
        return transcripts.condensed(self.store, summary)

    def updates_after(self, seq: int) -> tuple[int, list[EngineUpdate]]:
        """Return the newest ledger entry's number, and updates for what any process wrote since entry `seq`."""
        return transcripts.updates_after(self.store, seq)

    def citing(self, evidence: str) -> list[Message]:
        return transcripts.citing(self.store, evidence)

    def notes(self, evidence: str) -> list[Note]:
        return self.store.notes.where("evidence = ?", [evidence])

    async def annotate(self, call: Call, text: str, author: str) -> Note:
        if not text.strip():
            raise UsageError("The note is empty.")
        note = Note(evidence=call.id, text=text.strip(), author=author, created_at=now())
        return await self.store.write(self.store.notes.add, "noted", note)

    async def recover(self) -> None:
        """Mark as interrupted the turns and jobs of any other process that has died."""
        ours = len(self._turns) + len(self._background.tasks)
        if len(turns.running(self.store)) + len(self.jobs()) > ours:
            await self.store.write(turns.recover, self.store)

    async def amend(self, seen: CaseInfo, **changes: str | bool) -> None:
        """Rename or archive the case, unless someone else changed it after `seen` was read."""
        if isinstance(title := changes.get("title"), str):
            changes["title"] = checked_title(title)
        expect = {"generation": seen.generation}
        await self.store.write(
            lambda: self.store.infos.change(
                "amended", INFO_ID, expect=expect, generation=seen.generation + 1, **changes
            )
        )

    async def start_conversation(self) -> Conversation:
        return await self.store.write(conversations.start, self.store)

    async def rename_conversation(self, seen: Conversation, title: str) -> None:
        await self.store.write(conversations.rename, self.store, seen, checked_title(title))

    async def archive_conversation(self, conversation: str, archived: bool = True) -> None:
        await self.store.write(conversations.set_archived, self.store, conversation, archived)

    async def switch(self, conversation: str, wanted: Mapping[str, bool]) -> None:
        await self.store.write(conversations.switch, self.store, conversation, wanted)

    async def attach(self, path: Path, emit: Emit) -> list[Source]:
        loop, stopped = asyncio.get_running_loop(), threading.Event()

        def watch(name: str, done: int, size: int) -> None:
            if stopped.is_set():
                raise FileError("Attaching was stopped.")
            loop.call_soon_threadsafe(emit, Progress(f"Attaching {name}", done / max(size, done, 1)))

        # Hashing an image can take an hour, and the analyst may prefer to stop it.
        if advice := await in_thread(image_advice_at, path):
            emit(Announcement(f"{path_text(path.name)} is {advice}."))
        limit = self._services.preferences.limits().preserve_bytes
        attached, left_out = await stoppable(in_thread(sources.attach, self.store, path, limit, watch), stopped.set)
        if left_out:
            count = counted(len(left_out), "entry", "entries")
            emit(Announcement("\n".join([f"Left out of {path.name}, {count}:", *left_out])))
        return attached

    async def add_as_source(self, evidence: str) -> Source:
        """Add a call's raw output as a source, and return it. Raises `UsageError` if the call has no result."""
        return await self.store.write(saved_results.add_as_source, self.store, evidence)

    async def parse_options(self, name: str) -> dict[str, ParseOptions]:
        """Return the options in force for a source, a path inside one, or each source of a folder, by name."""
        return await in_thread(source_options.options_of, self.store, name)

    async def set_parse_options(self, name: str, given: Mapping[str, str | int], author: str) -> OptionsChange:
        """Change the given options, where an empty value clears one, and correct what was made under the old reading.

        Raises `UsageError` for a value that is not valid, and `BusyError` while a turn is running.
        """
        zone = self._services.preferences.read().analyst.time_zone

        def change() -> OptionsChange:
            # A running turn could write drafts from the old reading after they have been corrected.
            turns.recover(self.store)
            if turns.running(self.store):
                raise BusyError("A turn is running in this case. Wait for it or stop it, then change the options.")
            return source_options.set_options(self.store, name, given, author, zone)

        return await self.store.write(change) if given else OptionsChange()

    async def ask(
        self, conversation: str, question: str, frontend: Frontend, replaces: str | None = None
    ) -> TurnRecord:
        """Run one turn and return its record, which says how it ended. Only a turn that cannot begin raises."""
        if not question.strip():
            raise UsageError("The question is empty.")
        return await self._run(conversation, frontend, self._services.commands.prepare(question), question, replaces)

    async def run_schedule(self, due: Schedule, frontend: Frontend) -> ScheduleRun:
        """Run a schedule that is due. Raises `ConflictError` if another window has taken this run."""
        claim = {"last_run_at": due.last_run_at, "active": True}
        await self.store.write(self.store.schedules.change, "ran", due.id, expect=claim, last_run_at=now())
        changed = False

        async def command(turn: Turn) -> TurnOutcome:
            # This is inside the turn, so that a command which no longer exists is stored in the ledger as a failed run.
            return await self._services.commands.prepare(due.command)(turn)

        async def body(turn: Turn) -> TurnOutcome:
            nonlocal changed
            outcome, changed = await schedules.run_and_compare(command, turn)
            return outcome

        turn = await self._run(due.conversation, frontend, body, due.command)
        return ScheduleRun(turn, changed)

    def move_to_background(self, call: str) -> None:
        """Ask for a call to become a background job. This takes effect once the call is running in this process."""
        self._background.wanted[call] = Author.ANALYST

    async def cancel(self, job_or_schedule: str) -> None:
        await self.store.write(self._services.schedules.cancel, self.store, job_or_schedule)

    async def wait_for_jobs(self) -> None:
        """Wait until the jobs of this process have ended."""
        while tasks := list(self._background.tasks.values()):
            await asyncio.wait(tasks)

    async def call(
        self,
        tool: str,
        arguments_raw: str,
        frontend: Frontend,
        rerun_of: str | None = None,
        asked_by: Author = Author.ANALYST,
    ) -> Call:
        """Run one tool outside any conversation, by the same path as in one."""

        async def body(turn: Turn) -> TurnOutcome:
            call = await turn.call(CallRequest(tool, arguments_raw, rerun_of=rerun_of), asked_by)
            return STOPPED if call.status is CallStatus.CANCELLED else TurnOutcome(StopReason.COMPLETED)

        turn = await self._run(None, frontend, body)
        call = self.store.calls.first("turn = ?", [turn.id])
        if call is None:
            raise StoreError(f"The call was never recorded. {turn.cause}")
        return call

    async def run_unasked(self, body: Body, frontend: Frontend) -> TurnRecord:
        """Run work of Casework's own as a turn outside any conversation, and return the turn's record."""
        return await self._run(None, frontend, body)

    async def stop(self, conversation: str) -> None:
        """Stop a conversation's turn, whichever process runs it."""
        for turn in self._turns:
            if turn.conversation == conversation:
                turn.stop()
        await self.store.write(conversations.cancel_running, self.store, conversation)

    def stop_turns(self) -> int:
        """Tell this process's turns and jobs to stop. Returns how many there are."""
        for turn in self._turns:
            turn.stop()
        for task in self._background.tasks.values():
            task.cancel()
        return len(self._turns) + len(self._background.tasks)

    async def until_readable(self) -> None:
        """Wait until no redaction is running."""
        async with self.redacting:
            return

    async def close_readers(self) -> None:
        """End the workers that keep the case's text in their memory."""
        while self.readers:
            await self.readers.pop()()

    async def shutdown(self) -> None:
        """Stop this process's turns and jobs, and wait until each has written how it ended."""
        # Repeat after each wait, since a call can become a job at the moment that its turn stops.
        while self.stop_turns():
            for ended in list(self._turns.values()):
                await ended.wait()
            await asyncio.sleep(_SHUTDOWN_PAUSE if self._background.tasks else 0)
        await self.close_readers()

    async def _run(
        self,
        conversation: str | None,
        frontend: Frontend,
        body: Body,
        question: str | None = None,
        replaces: str | None = None,
    ) -> TurnRecord:
        services = self._services
        policy = Policy(services.home, self.store, services.preferences.read)
        turn_services = TurnServices(
            self.store,
            services.catalog,
            policy,
            services.preferences.limits(),
            frontend.prompter,
            frontend.emit,
            services.credentials,
            services.secrets.get,
            self._background,
        )
        turn = Turn(turn_services, conversation, replaces)
        self._turns[turn] = asyncio.Event()
        try:
            return await turn.run(body, question)
        finally:
            self._turns.pop(turn).set()
