"""The state of the window, without any widgets."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from msgspec import Struct
from PySide6.QtCore import QObject, Signal

from casework.records.cases import CaseEntry
from casework.records.conversations import TurnRecord
from casework.records.errors import CaseworkError, SettingsError
from casework.records.formatting import shortened, zoned_moment
from casework.records.interfaces import UserPrompter
from casework.records.jobs import Job
from casework.records.settings import Settings
from casework.records.updates import (
    Announcement,
    CallProgress,
    EngineUpdate,
    JobChanged,
    Progress,
    SavedUpdate,
    TurnChanged,
)
from casework.records.verification import Verification
from casework.ui.indexing import BackgroundIndexer
from casework.ui.stream_buffer import StreamBuffer
from casework.ui.widgets.tasks import TaskRunner
from casework.workspace import Frontend, OpenCase, Workspace, exports, in_thread

if TYPE_CHECKING:
    from casework.workspace.events import CaseBrowser
    from casework.workspace.marks import CaseMarks

_POLL_SECONDS = 0.4
_VERIFY_AFTER = 2


class ConversationRef(Struct, frozen=True):
    """Identifies a conversation of a case. If `conversation` is None, it is the empty page for a new one."""

    folder: Path | None
    conversation: str | None


class WindowSession(QObject):
    """Holds the open case and conversation, and runs work on them. The panes subscribe to its signals."""

    # Another case or conversation is now shown.
    moved = Signal()
    # Something was saved, here or by another process, or a turn began or ended.
    changed = Signal()
    # An `EngineUpdate` for the open case.
    happened = Signal(object)
    # The conversation in view has streamed something.
    streamed = Signal()
    # What is already on screen may be out of date: a redaction changed the text of old records.
    rewritten = Signal()
    # The `Progress` of slow work outside any turn, or None when the work has ended.
    progressed = Signal(object)
    failed = Signal(str)
    # A running call of any conversation has reported progress.
    advanced = Signal()
    # A job of this process has ended, in any of the cases.
    job_ended = Signal(object)
    # An evidence id, and the first and last line to highlight or None.
    evidence_wanted = Signal(str, object, object)
    # An `EventFilter` to show in the Events view, and the ref of the row to select there or "".
    events_wanted = Signal(object, str)
    # The ref of a record, or the id of a memory event, to show in the Record pane.
    record_wanted = Signal(str)
    # The id of an incident to show in the Alerts view, or "" for what could not be seen.
    incident_wanted = Signal(str)
    # The evidence id of a fact that the analyst wants to keep as a finding.
    finding_wanted = Signal(str)
    # The zone in which the times of events are shown has changed.
    zone_changed = Signal()
    # The names of the files and folders that have just been attached.
    attached = Signal(list)
    # The analyst has sent a question or a command, from any view.
    asked = Signal()
    # Text for the composer, which the analyst may send or not.
    drafted = Signal(str)
    # A question to edit and send again, and the turn that it would replace or None.
    edit_wanted = Signal(str, object)
    # A context menu is opening on selected text. The values are the menu, the text, and its `Citation` or None.
    selected = Signal(object, str, object)

    def __init__(self, workspace: Workspace, prompter_for: Callable[[ConversationRef], UserPrompter]) -> None:
        super().__init__()
        self.workspace = workspace
        self.tasks = TaskRunner(self.failed.emit)
        self.cases: list[CaseEntry] = []
        self.case: OpenCase | None = None
        self.conversation: str | None = None
        # Whether the last move only created a case or a conversation for the empty page. If so, the draft stays.
        self.same_page = False
        # The zone in which the times of events are shown. `str(zone)` is its name.
        self.zone: tzinfo = UTC
        # The widths that the analyst has given to the columns of the grid.
        self.column_widths: dict[str, int] = {}
        self._prompter_for = prompter_for
        self._live: dict[ConversationRef, StreamBuffer] = {}
        self._seen = self._notices = 0
        self._marks: CaseMarks | None = None
        self.verified: dict[Path, Verification] = {}
        self._creating = asyncio.Lock()
        self._attachments = asyncio.Lock()
        self.indexer = BackgroundIndexer(workspace, self.tasks, self._attachments.locked)
        self.changed.connect(self.indexer.check)
        self.indexer.warned.connect(self.failed)
        self._browser: CaseBrowser | None = None

    @property
    def conversation_ref(self) -> ConversationRef:
        return ConversationRef(self.case.folder if self.case else None, self.conversation)

    @property
    def marks(self) -> "CaseMarks | None":
        """Return the marks of the open case, which the views share, or None if no case is open."""
        from casework.workspace.marks import CaseMarks

        if self.case and not self._marks:
            self._marks = CaseMarks(self.workspace, self.case, self._is_indexing)
        return self._marks

    @property
    def browser(self) -> "CaseBrowser | None":
        """Return the browser of the open case's events, which all views share, or None if no case is open."""
        if self.case and not self._browser:
            from casework.workspace.events import CaseBrowser

            self._browser = CaseBrowser(self.workspace, self.case, self._is_indexing)
        return self._browser

    @property
    def live(self) -> StreamBuffer:
        return self._live.get(self.conversation_ref) or StreamBuffer()

    @property
    def running(self) -> bool:
        return bool(self.case and self.conversation and self.conversation in self.case.running())

    def settings_or_defaults(self) -> Settings:
        """Return the settings, or the defaults if the file is broken.

        Use the result only for display. The chat pane reports what is wrong with a broken file.
        """
        with suppress(SettingsError):
            return self.workspace.preferences.read()
        return Settings()

    def set_zone(self, name: str) -> None:
        """Show the times of events in this zone from now on, or in UTC if the name is unknown."""
        try:
            self.zone = UTC if name == "UTC" else ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            self.zone = UTC
        self.zone_changed.emit()

    def time_text(self, stamp: str, *, milliseconds: bool = False) -> str:
        """Return an event's time in the chosen zone, which the text names."""
        return zoned_moment(stamp, self.zone, milliseconds=milliseconds)

    def progress_of(self, job: Job) -> Progress | None:
        return self._live.get(
            ConversationRef(self.conversation_ref.folder, job.conversation), StreamBuffer()
        ).calls.get(job.call)

    def go(self, case: OpenCase | None, conversation: str | None = None, *, same_page: bool = False) -> None:
        """Show an open case at a conversation. With no conversation, show the empty page for a new one."""
        self.same_page = same_page
        if case is not self.case:
            self._seen, self._notices = (case.head().seq, len(case.notices())) if case else (0, 0)
            self.tasks.replace(self, self._verify_in_background(case) if case else None)
            self.indexer.follow(case)
            self._marks = None
            self._close_browser()
            self._browser = None
        self.case, self.conversation = case, conversation
        self.moved.emit()
        self.changed.emit()

    def open(self, folder: Path, conversation: str | None = None) -> None:
        """Show a case, at the given conversation or else its newest."""
        try:
            case = self.workspace.open(folder)
            current = [each.id for each in case.conversations() if not each.archived or each.id == conversation]
        except CaseworkError as error:
            self.failed.emit(str(error))
        else:
            self.go(case, conversation if conversation in current else next(reversed(current), None))

    def frontend(self, conversation_ref: ConversationRef) -> Frontend:
        return Frontend(self._prompter_for(conversation_ref), partial(self._handle_update, conversation_ref))

    async def refresh(self) -> None:
        self.cases = await in_thread(self.workspace.cases)
        self.catch_up()
        self.changed.emit()

    def catch_up(self) -> None:
        """Emit signals for everything that any process has saved to the open case since the last call."""
        if self.case is not None:
            before = self._seen
            self._seen, events = self.case.updates_after(before)
            for event in events:
                self.happened.emit(event)
            if self._seen != before:
                if self._notices != (notices := len(self.case.notices())):
                    self._notices = notices
                    self._close_browser()
                    self._marks = None
                    self.rewritten.emit()
                self.changed.emit()

    @contextmanager
    def working(self, text: str) -> Iterator[None]:
        """Show a progress bar with this text while the block runs."""
        self.progressed.emit(Progress(text))
        try:
            yield
        finally:
            self.progressed.emit(None)

    async def verify(self, case: OpenCase) -> Verification:
        with self.working("Verifying the record"):
            self.verified[case.folder] = found = await exports.verify_case(self.workspace, case.folder)
        self.changed.emit()
        return found

    async def poll_for_changes(self) -> None:
        """Poll the open case for changes by other processes, until cancelled."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                if self.case is not None:
                    await self.case.recover()
                    self.catch_up()
            except CaseworkError as error:
                if self.case is not None and not self.case.folder.exists():
                    self.go(None)
                    await self.refresh()
                self.failed.emit(str(error))

    async def require_case(self, title: str = "New case") -> OpenCase:
        """Return the open case. If there is none, create one, so that a first drop or question needs no set-up."""
        async with self._creating:
            if self.case is None:
                case = await self.workspace.create_case(shortened(title, 60))
                self.go(case, same_page=True)
                await self.refresh()
                return case
            return self.case

    async def require_conversation(self) -> tuple[OpenCase, str]:
        # The case is never named after the question. A secret in a folder's name could not be redacted.
        case = await self.require_case()
        async with self._creating:
            conversation = self.conversation if self.case is case else None
            if conversation is None:
                conversation = (await case.start_conversation()).id
                if self.case is case:
                    self.go(case, conversation, same_page=True)
            return case, conversation

    async def attach(self, paths: Sequence[Path]) -> None:
        async with self._attachments:
            case = await self.require_case(paths[0].name.strip() or "New case")
            names = []
            try:
                for path in paths:
                    try:
                        names.append((await case.attach(path, self._report_attach_progress))[0].name.partition("/")[0])
                    except CaseworkError as error:
                        self.failed.emit(str(error))
            finally:
                self.progressed.emit(None)
                self.catch_up()
            if names and self.case is case:
                self.attached.emit(names)

    async def ask(self, question: str, replacing: str | None = None, *, stay: bool = False) -> TurnRecord:
        """Run a turn and return its record. The window goes to the chat, unless `stay` is true."""
        if not stay:
            self.asked.emit()
        case, conversation = await self.require_conversation()
        # The model must know of the files that were dropped before the question.
        async with self._attachments:
            conversation_ref = ConversationRef(case.folder, conversation)
        if not question.startswith("/") or question.startswith("/investigate"):
            await self.workspace.models.offer_local_server(self.frontend(conversation_ref).prompter)
        try:
            return await case.ask(conversation, question, self.frontend(conversation_ref), replacing)
        finally:
            self.changed.emit()

    async def stop(self) -> None:
        if self.case and self.conversation and self.running:
            await self.case.stop(self.conversation)

    def _is_indexing(self) -> bool:
        return bool(self.indexer.progress or self.indexer.halted)

    def _close_browser(self) -> None:
        if self._browser:
            self.tasks.start(self._browser.close())

    async def _verify_in_background(self, case: OpenCase) -> None:
        """Verify a case in the background, shortly after it is opened and only once in each run of the app."""
        if case.folder not in self.verified:
            await asyncio.sleep(_VERIFY_AFTER)
            self.verified[case.folder] = await exports.verify_in_background(self.workspace, case.folder)
            self.changed.emit()

    def _report_attach_progress(self, event: EngineUpdate) -> None:
        if isinstance(event, Announcement):
            self.failed.emit(event.text)
        else:
            self.progressed.emit(event)

    def _handle_update(self, conversation_ref: ConversationRef, event: EngineUpdate) -> None:
        self._live.setdefault(conversation_ref, StreamBuffer()).apply(event)
        saved = isinstance(event, SavedUpdate)
        if saved and conversation_ref.folder == self.conversation_ref.folder:
            self.happened.emit(event)
        if isinstance(event, TurnChanged | JobChanged):
            self.changed.emit()
        if isinstance(event, JobChanged) and event.job.ended_at:
            self.job_ended.emit(event.job)
        if isinstance(event, CallProgress):
            self.advanced.emit()
        if conversation_ref == self.conversation_ref:
            self.streamed.emit()
