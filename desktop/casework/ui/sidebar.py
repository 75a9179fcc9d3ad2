"""The left pane of the main window."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from casework.records.cases import CaseEntry
from casework.records.conversations import Conversation
from casework.records.formatting import interval, shortened
from casework.records.jobs import Job, Schedule
from casework.ui.case_actions import CaseActions
from casework.ui.prompts import PromptQueue
from casework.ui.session import ConversationRef, WindowSession
from casework.ui.sidebar_rows import SidebarRow, SidebarRowPainter
from casework.ui.source_tree import SourcePath, SourceTree
from casework.ui.widgets.controls import as_tooltip, restyle, temporary_menu
from casework.ui.widgets.row_menu import on_row_menu
from casework.ui.widgets.statuses import argument_summary
from casework.ui.widgets.tasks import Work
from casework.workspace import OpenCase

_PROGRESS_MS = 300


class Sidebar(QListWidget):
    """Lists the cases, and the conversations, sources and jobs of the open case."""

    def __init__(
        self, session: WindowSession, questions: PromptQueue, actions: CaseActions, find: Callable[[], Work]
    ) -> None:
        super().__init__()
        restyle(self, role="panel")
        self.setAccessibleName("Cases, conversations and sources")
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(SidebarRowPainter(self, lambda number: self.rows[number]))
        self._session, self._questions, self._actions = session, questions, actions
        self._find = partial(actions.start, find)
        self.rows: list[SidebarRow] = []
        self._archived = False
        self._tree = SourceTree(session, self._rebuild)
        self.clicked.connect(lambda index: self._activate(index.row()))
        on_row_menu(self, self._offer_menu)
        session.changed.connect(self._rebuild)
        questions.changed.connect(self._rebuild)
        soon = QTimer(self, singleShot=True, interval=_PROGRESS_MS)
        soon.timeout.connect(self._rebuild)
        for advanced in (session.advanced, session.indexer.changed):
            advanced.connect(lambda: soon.isActive() or soon.start())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._activate(self.currentRow())
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and isinstance(
            key := self.rows[self.currentRow()].key, SourcePath
        ):
            self._tree.set_open(key.shown_as or key.id, event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def _rebuild(self) -> None:
        rows = list(self._rows())
        if rows == self.rows:
            self.rows = rows
        else:
            scroll, current = self.verticalScrollBar().value(), self._current_among(rows)
            # Clear the items before replacing the rows, because Qt measures the old items while it removes them.
            self.clear()
            self.rows = rows
            for row in self.rows:
                item = QListWidgetItem(" ".join(filter(None, (row.text, row.aside, row.detail))), self)
                item.setToolTip(as_tooltip(row.tip))
                if row.activate is None:
                    item.setFlags(Qt.ItemFlag.NoItemFlags)
            self.setCurrentRow(current)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scroll)

    def _current_among(self, rows: list[SidebarRow]) -> int:
        """Return the index of the row to select in a new list, or -1.

        Keep the current row. If it is gone, or the analyst opened another conversation, use that conversation's row.
        """
        indexes = {row.identity: index for index, row in enumerate(rows)}
        before, after = ([row.identity for row in each if row.chosen] for each in (self.rows, rows))
        kept = [self.rows[self.currentRow()].identity] if self.currentRow() >= 0 else []
        wanted = kept + after if before == after else after + kept
        return next((indexes[identity] for identity in wanted if identity in indexes), -1)

    def _rows(self) -> Iterator[SidebarRow]:
        session, case = self._session, self._session.case
        keys = QKeySequence("Ctrl+K").toString(QKeySequence.SequenceFormat.NativeText).replace("+", " ")
        yield SidebarRow("Search everything", "search", aside=keys, activate=self._find)
        yield SidebarRow("CASES", "heading")
        hidden = 0
        for entry in session.cases:
            if case and entry.folder == case.folder:
                info, conversations = case.info, case.conversations()
                yield SidebarRow(
                    info.title,
                    "open case",
                    entry,
                    info.tlp,
                    "text",
                    tip=info.title,
                    activate=partial(session.open, entry.folder),
                )
                yield from self._conversation_rows(case, conversations)
                hidden += sum(each.archived for each in conversations)
            elif self._archived or not entry.archived:
                yield self._case_row(entry)
            hidden += entry.archived
        yield SidebarRow("+ New case", "action", activate=partial(self._actions.start, self._actions.new_case))
        if hidden:
            yield SidebarRow(
                "Hide archived" if self._archived else f"Show {hidden} archived",
                "action",
                activate=self._toggle_archived,
            )
        yield SidebarRow("SOURCES", "heading")
        yield from self._tree.rows(case.sources() if case else [])
        yield SidebarRow(
            "Drop files or folders here", "action", activate=partial(self._actions.start, self._actions.attach)
        )
        if case and (background := list(self._background_rows(case))):
            yield SidebarRow("JOBS", "heading")
            yield from background

    def _background_rows(self, case: OpenCase) -> Iterator[SidebarRow]:
        session = self._session
        running = case.jobs()
        titles = {spec.name: spec.title for spec in session.workspace.tools()} if running else {}
        for job in running:
            call, progress = case.record(job.call), session.progress_of(job)
            aside = f"{progress.fraction:.0%}" if progress and progress.fraction is not None else "running"
            show = partial(session.evidence_wanted.emit, call.id, None, None)
            text = f"{job.id} {titles.get(call.tool, call.tool)} {shortened(argument_summary(call), 200)}"
            yield SidebarRow(
                text, "job", job, "stopping" if job.called_off else aside, tip=f"{call.tool} {text}", activate=show
            )
        for each in case.schedules():
            show = partial(session.go, case, each.conversation)
            aside = f"every {interval(each.every_seconds)}"
            yield SidebarRow(
                f"{each.id} {shortened(each.command, 200)}", "job", each, aside, tip=each.command, activate=show
            )

    def _case_row(self, entry: CaseEntry) -> SidebarRow:
        aside, tone = "archived" if entry.archived else "", "muted"
        if entry.problem:
            aside, tone = "cannot be read", "bad"
        elif any(conversation_ref.folder == entry.folder for conversation_ref in self._questions.waiting):
            aside, tone = "needs you", "warn"
        show = partial(self._session.open, entry.folder)
        return SidebarRow(entry.title, "case", entry, aside, tone, tip=entry.problem or entry.title, activate=show)

    def _conversation_rows(self, case: OpenCase, conversations: list[Conversation]) -> Iterator[SidebarRow]:
        session, running = self._session, case.running()
        for each in conversations:
            chosen = each.id == session.conversation
            if self._archived or chosen or not each.archived:
                aside, tone = "running" if each.id in running else "archived" if each.archived else "", "muted"
                if ConversationRef(case.folder, each.id) in self._questions.waiting:
                    aside, tone = "needs you", "warn"
                show = partial(session.go, case, each.id)
                yield SidebarRow(
                    each.title or "New conversation", "conversation", each, aside, tone, chosen, 12, each.title, show
                )
        blank = session.conversation is None
        yield SidebarRow("+ New conversation", "action", chosen=blank, indent=12, activate=partial(session.go, case))

    def _toggle_archived(self) -> None:
        self._archived = not self._archived
        self._rebuild()

    def _activate(self, index: int) -> None:
        if 0 <= index < len(self.rows) and (activate := self.rows[index].activate):
            activate()

    def _offer_menu(self, position: QPoint) -> None:
        index = self.indexAt(position).row()
        key = self.rows[index].key if index >= 0 else None
        if isinstance(key, CaseEntry) and self._session.conversation_ref.folder != key.folder:
            self._session.open(key.folder)
        if isinstance(key, Conversation):
            self._actions.fill_conversation_menu(menu := temporary_menu(self), key)
        elif isinstance(key, CaseEntry) and self._session.conversation_ref.folder == key.folder:
            self._actions.fill_case_menu(menu := temporary_menu(self))
        elif isinstance(key, SourcePath) and self.rows[index].kind == "source":
            self._actions.fill_source_menu(menu := temporary_menu(self), key.id, can_triage=key.is_attached)
        elif isinstance(key, Job | Schedule) and (case := self._session.case):
            self._actions.offer(menu := temporary_menu(self), f"Cancel {key.id}", partial(case.cancel, key.id))
        else:
            return
        menu.popup(self.viewport().mapToGlobal(position))
