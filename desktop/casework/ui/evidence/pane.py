"""The pane that shows one piece of evidence."""

import asyncio
from contextlib import suppress
from pathlib import PurePosixPath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget, QTabBar

from casework.records.approvals import Confirmation
from casework.records.browsing import EventFilter
from casework.records.calls import Call, CallStatus
from casework.records.errors import CaseworkError
from casework.records.memory import MemoryItem
from casework.records.updates import CallChanged, EngineUpdate
from casework.ui.event_links import events_of
from casework.ui.evidence import record_sheet
from casework.ui.evidence.difference import DifferenceView
from casework.ui.evidence.lines import LineView
from casework.ui.evidence.output import OutputView
from casework.ui.record_actions import RecordActions
from casework.ui.session import ConversationRef, WindowSession
from casework.ui.widgets.controls import (
    ElidedLabel,
    Label,
    add_action,
    button,
    column,
    frame,
    menu_button,
    on_selection_menu,
    restyle,
    row,
)
from casework.ui.widgets.dialogs import ask_text, choose_destination
from casework.ui.widgets.statuses import style_of
from casework.workspace import Citation, EvidenceViewer, OpenCase
from casework.workspace.memory import CaseMemory

_ADVICE = "Click a call or a citation to see its record and raw output here."
_NOT_TEXT = "Not text"
_RAW, _DIFFERENCE = 0, 3
_ITEMS_NAMED = 12


class EvidencePane(QStackedWidget):
    """Shows a call or a source: its record, its raw output, what the model saw of it, and the request."""

    def __init__(self, session: WindowSession, actions: RecordActions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._case: OpenCase | None = None
        self.call: Call | None = None
        self._evidence: EvidenceViewer | None = None
        self._facts: list[record_sheet.RecordField] = []
        self._intact: bool | None = None
        # The id of the source on show, unless some of its lines were asked for.
        self._whole_source = ""
        self._citing: list[MemoryItem] = []
        self._rerun: asyncio.Task[object] | None = None
        self._advice = Label(_ADVICE, tone="muted", wrap=True)
        self._advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._advice.setMargin(30)
        self._id, self._name, self._status = Label(role="chip"), ElidedLabel(role="strong"), ElidedLabel()
        self._again = button("Run again", self._run_or_stop)
        heading = row(self._id, self._name, spacing=6)
        heading.setAlignment(self._id, Qt.AlignmentFlag.AlignVCenter)
        heading.addWidget(self._status, 1)
        self._events = button("Events", self._show_events)
        self._events.setToolTip("Show the events that this rests on")
        self._filter: EventFilter | None = None
        heading.addLayout(row(self._events, self._again, menu_button("More", self._fill_menu), spacing=6))
        self.sheet = record_sheet.CallSheet()
        self.output, self.difference = OutputView(session.tasks), DifferenceView()
        self.preview, self.request = LineView("What the model saw"), LineView("Request")
        self.tabs, views = (
            QTabBar(expanding=False, usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight),
            QStackedWidget(),
        )
        restyle(self.tabs, role="small")
        for title, view in zip(
            ("Raw output", "What the model saw", "Request", "Changes"),
            (self.output, self.preview, self.request, self.difference),
            strict=True,
        ):
            self.tabs.addTab(title)
            views.addWidget(view)
        self.tabs.currentChanged.connect(views.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda index: self.output.chooser.setVisible(index == _RAW))
        choices = row(self.tabs, self.output.chooser, spacing=0)
        choices.setStretch(0, 1)
        layout = column(heading, self.sheet, choices, margins=(16, 10, 16, 10))
        # The sheet gets the height that it needs before the output gets more than its least.
        views.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        views.setMinimumHeight(views.minimumSizeHint().height())
        layout.addWidget(views, 1)
        self._record = frame(layout)
        self.addWidget(self._advice)
        self.addWidget(self._record)
        on_selection_menu(self.output.text.view, self._extend_menu)
        session.moved.connect(self._follow_case)
        session.happened.connect(self._handle_update)
        session.changed.connect(self._present_facts)
        session.indexer.changed.connect(self._describe_source)
        session.rewritten.connect(lambda: self._clear(_ADVICE))
        session.evidence_wanted.connect(self.open)

    def open(self, item: str, first: int | None = None, last: int | None = None) -> None:
        """Show a call or a source by its id, and highlight the lines from `first` to `last`."""
        case = self._case = self._session.case
        if case is None:
            return
        self._intact, self._citing = None, []
        try:
            if item.startswith("S"):
                self._present_source(case, item)
            else:
                self._present_call(case, case.record(item))
        except CaseworkError as error:
            self._clear(str(error))
            return
        call, tasks = self.call, self._session.tasks
        absent = "It has no output." if call is None or call.sha256 else f"{style_of(call).words}."
        self.output.present(self._evidence, (first, last or first) if first is not None else None, absent)
        tasks.replace(self, self._verify(self._evidence) if self._evidence else None)
        tasks.replace(self.sheet, self._find_citing(case, call) if call else None)
        self._whole_source = item if not call and first is None else ""
        self._describe_source()
        self._offer_events(EventFilter(sources=(self._evidence.name,)) if self._evidence and not call else None)
        has_lines = call and call.size and call.reads
        tasks.replace(self._events, self._find_events(Citation(item, first, last)) if has_lines else None)
        earlier = case.record(call.rerun_of) if call and call.rerun_of else None
        tasks.replace(self.difference, self.difference.compare(case, earlier, call) if call and earlier else None)
        self.tabs.setTabVisible(_DIFFERENCE, earlier is not None)
        self.tabs.setCurrentIndex(_DIFFERENCE if earlier and first is None else _RAW)
        self.setCurrentWidget(self._record)

    def _present_call(self, case: OpenCase, call: Call) -> None:
        self.call, self._evidence = call, case.evidence(call) if call.sha256 else None
        style = style_of(call)
        extent = ", partial" if call.partial else ""
        self._status.set_text(f"{style.sign} {style.words}{extent}", "warn" if call.partial else style.tone)
        shown = "\n\n".join(filter(None, [call.preview, case.report_of(call)]))
        self.preview.present(shown.split("\n") if shown else [])
        self.preview.setPlaceholderText("The model has not seen any output of this call.")
        effects = [f"{effect.kind}: {effect.target}" for effect in call.effects[:200]]
        self.request.present([call.tool, *call.arguments_raw.split("\n"), "", *effects])
        self._present(call.id, call.tool, record_sheet.of_call(call))

    def _present_source(self, case: OpenCase, item: str) -> None:
        source, self._evidence = case.source(item)
        self.call = None
        self._status.set_text("")
        self._present("Source", source.name, record_sheet.of_source(source))

    def _describe_source(self) -> None:
        """List the files of a source that is not text, such as an archive, in place of its bytes."""

        async def describe(evidence: EvidenceViewer) -> None:
            # The check of its hash reports a source that cannot be read.
            with suppress(CaseworkError, OSError):
                if await evidence.is_binary():
                    files = self._session.indexer.files.get(self._whole_source, ())
                    self._whole_source = "" if files else self._whole_source
                    self.output.text.describe(record_sheet.of_files(evidence.name, files), _NOT_TEXT)
                    self._facts = [each for each in self._facts if each.name != record_sheet.LINES]
                    self._present_facts()

        work = describe(self._evidence) if self._evidence and self._whole_source else None
        self._session.tasks.replace((self, "files"), work)

    def _present(self, chip: str, name: str, known: list[record_sheet.RecordField]) -> None:
        self._id.set_text(chip)
        self._name.set_text(name)
        self._facts = known
        for control in (self.tabs, self._again):
            control.setVisible(self.call is not None)
        self._present_facts()

    def _show_events(self) -> None:
        if found := self._filter:
            self._session.events_wanted.emit(found, found.refs[0] if found.refs else "")

    def _offer_events(self, found: EventFilter | None) -> None:
        self._filter = found
        self._events.setVisible(found is not None)

    async def _find_events(self, citation: Citation) -> None:
        # The evidence itself is on show, so a failure here only hides the button.
        with suppress(CaseworkError):
            self._offer_events(await events_of(self._session, citation))

    def _present_facts(self) -> None:
        held = self._evidence
        stored = [record_sheet.of_bytes(held.blob.size, held.sha256, self._intact)] if held else []
        self.sheet.present(
            self._facts
            + stored
            + (record_sheet.of_use(self._case, self.call, self._citing) if self._case and self.call else [])
        )

    async def _verify(self, evidence: EvidenceViewer) -> None:
        self._intact = await evidence.intact()
        self._present_facts()

    async def _find_citing(self, case: OpenCase, call: Call) -> None:
        self._citing = await CaseMemory(self._session.workspace, case).citing(call.id, _ITEMS_NAMED)
        self._present_facts()

    def _fill_menu(self, menu: QMenu) -> None:
        start, case, call, evidence = self._session.tasks.start, self._case, self.call, self._evidence
        if evidence:
            add_action(menu, "Save a copy…", lambda: start(self._save_copy(evidence)))
        if case and call and call.status is CallStatus.OK and call.size:
            add_action(menu, "Add as a source", lambda: start(self._add_as_source(case, call)))
        if case and call:
            add_action(menu, "Add a note…", lambda: start(self._annotate(case, call)))
            add_action(menu, "Repeat on a schedule…", lambda: start(self._schedule(call)))
        if case:
            selected = self.output.text.view.textCursor().selectedText()
            add_action(menu, "Redact a secret…", lambda: start(self._actions.redact(case, selected)))

    def _extend_menu(self, menu: QMenu, text: str) -> None:
        citation = Citation(self.call.id, *self.output.text.view.selected_lines()) if self.call else None
        self._session.selected.emit(menu, text, citation)
        if case := self._case:
            add_action(menu, "Redact as a secret…", lambda: self._session.tasks.start(self._actions.redact(case, text)))

    async def _save_copy(self, evidence: EvidenceViewer) -> None:
        name = f"{evidence.name}.txt" if self.call else PurePosixPath(evidence.name).name
        if path := await choose_destination(self.window(), "Save a copy", name):
            await evidence.save_copy(path)

    async def _add_as_source(self, case: OpenCase, call: Call) -> None:
        source = await case.add_as_source(call.id)
        if self._session.case is case:
            self._session.catch_up()
            self._session.evidence_wanted.emit(source.id, None, None)

    async def _annotate(self, case: OpenCase, call: Call) -> None:
        question = Confirmation(
            f"Add a note to {call.id}", "The note is saved in the case's record, with your name.", "Add"
        )
        if (text := await ask_text(self.window(), question)) is not None:
            await case.annotate(call, text, self._session.workspace.analyst)
            self._session.catch_up()

    async def _schedule(self, call: Call) -> None:
        text = (
            "Enter an interval, such as 30s, 15m or 2h. The call repeats while the window is open, and reports changes."
        )
        if (
            every := await ask_text(self.window(), Confirmation(f"Repeat {call.id}", text, "Repeat"), "15m")
        ) is not None:
            await self._session.ask(f"/every {every} /call {call.tool} {call.arguments_raw}")

    def _run_or_stop(self) -> None:
        if self._rerun is not None:
            self._rerun.cancel()
        elif self._case and self.call:
            self._rerun = self._session.tasks.start(self._run_again(self._case, self.call))

    async def _run_again(self, case: OpenCase, call: Call) -> None:
        self._again.setText("Stop")
        try:
            frontend = self._session.frontend(ConversationRef(case.folder, None))
            again = await case.call(call.tool, call.arguments_raw, frontend, rerun_of=call.id)
        finally:
            self._rerun = None
            self._again.setText("Run again")
        if self._session.case is case:
            self._session.evidence_wanted.emit(again.id, None, None)

    def _handle_update(self, event: EngineUpdate) -> None:
        if isinstance(event, CallChanged) and self._case and self.call and event.call.id == self.call.id:
            current = self._case.record(self.call.id)
            if current.sha256 != self.call.sha256:
                self.open(current.id)
            elif current != self.call:
                self._present_call(self._case, current)

    def _follow_case(self) -> None:
        if self._session.case is not self._case:
            self._clear(_ADVICE)

    def _clear(self, message: str) -> None:
        self.call = self._evidence = None
        self.output.present(None)
        for key in (self, self.difference, self.sheet, self._events, (self, "files")):
            self._session.tasks.replace(key, None)
        self._advice.set_text(message)
        self.setCurrentWidget(self._advice)
