"""The Record pane, which shows one record or one event of case memory."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QStackedWidget

from casework.records.browsing import EventFilter, EventView, RecordDetails
from casework.records.errors import CaseworkError
from casework.records.formatting import counted, shortened
from casework.records.logs import OriginalRecord, source_of
from casework.records.marks import RecordMarks
from casework.records.memory import TimelineEvent
from casework.ui.memory.editor import edit_item
from casework.ui.memory.phrases import who
from casework.ui.record import content
from casework.ui.record.actions import RecordSelectionActions
from casework.ui.record.blocks import TextBlock
from casework.ui.record.lost_marks import LostMarksLink
from casework.ui.record.rows import SheetRow
from casework.ui.record.sheet import RecordSheet
from casework.ui.record.wording import title_of
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import (
    STRETCH,
    ElidedLabel,
    Label,
    add_action,
    as_tooltip,
    button,
    column,
    frame,
    restyle,
    row,
    temporary_menu,
)
from casework.workspace import in_thread
from casework.workspace.memory import CaseMemory
from casework.workspace.record_reading import RecordAlertIndex, decoded_layers, original_text, read_mail

_NOTHING = "Select a row in Events, or a step of an incident, to see its record here."
# While an arrow key is held, records are shown no more often than this, and none is read from its source.
_SHOW_SECONDS, _READ_AFTER = 0.1, 0.2


class RecordPane(QStackedWidget):
    """Shows what `record_wanted` asks for.

    `reveal` brings a memory item into view, and `shown` returns the filter of the Events view.
    """

    def __init__(
        self, session: WindowSession, reveal: Callable[[str], object], shown: Callable[[], EventFilter]
    ) -> None:
        super().__init__()
        self._session, self._reveal, self._shown_filter = session, reveal, shown
        self._actions = actions = RecordSelectionActions(self, session)
        self._case, self._alerts = session.case, session.case and RecordAlertIndex(session.case)
        # The ref that was last asked for, and the one that is shown, which the buttons act on.
        self._wanted = self.ref = ""
        self._details: RecordDetails | None = None
        self._event: TimelineEvent | None = None
        self._marks, self._seen, self._following = RecordMarks(), 0, False
        # Whether sources are being indexed, and whether that has ended since the last load began.
        self._indexing, self._outdated = bool(session.indexer.progress), False
        self.title, self.source, self.check = ElidedLabel(role="title"), ElidedLabel(tone="muted"), Label(wrap=True)
        self.sheet = sheet = RecordSheet()
        self._lost = LostMarksLink(session)
        self._star = button("☆ Star", self._toggle_star)
        self._edit = button("Edit", lambda: session.tasks.start(self._edit_event()), "link")
        in_events = button("Show in Events", lambda: session.tasks.start(self._show_in_events()), "link")
        heading = row(spacing=12)
        heading.addWidget(self.title, 1)
        heading.addLayout(row(self._edit, in_events, spacing=12))
        buttons = [
            button(text, partial(lambda act: act([self.ref]), act))
            for text, act in (("Tag", actions.tag), ("Comment", actions.comment), ("Finding", actions.make_finding))
        ]
        page = column(
            column(heading, self.source, self.check, self._lost, spacing=3, margins=(16, 12, 14, 6)), spacing=0
        )
        page.addWidget(sheet, 1)
        page.addLayout(row(self._star, *buttons, STRETCH, spacing=6, margins=(16, 8, 14, 10)))
        self.message, self._retry = Label(wrap=True), button("Try again", lambda: self.show_record(self._wanted))
        self.message.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.addWidget(
            frame(column(STRETCH, self.message, row(STRETCH, self._retry, STRETCH), STRETCH, margins=(24,) * 4))
        )
        self.addWidget(frame(page))
        for each in sheet.lists:
            each.menu_wanted.connect(self._offer_menu)
        for block in sheet.findChildren(TextBlock):
            block.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            block.customContextMenuRequested.connect(partial(self._offer_block_menu, block))
        sheet.decode.clicked.connect(lambda: self._decode(self._encoded))
        session.record_wanted.connect(self._show_unless_shown)
        session.moved.connect(self._follow_case)
        session.changed.connect(self._catch_up)
        session.indexer.changed.connect(self._after_indexing)
        session.failed.connect(lambda _: self._catch_up(anyway=True))
        session.rewritten.connect(self._read_again)
        session.zone_changed.connect(lambda: self.show_record(self._wanted))
        self._say(_NOTHING)

    def show_record(self, ref: str) -> None:
        self._wanted = ref
        if ref and not self._following:
            self._following = True
            self._session.tasks.start(self._follow())

    def _show_unless_shown(self, ref: str) -> None:
        """Leave the record as it is, with anything decoded or unfolded, if its row is clicked again."""
        if not (ref == self.ref == self._wanted and self.currentIndex() == 1):
            self.show_record(ref)

    @property
    def _columns(self) -> dict[str, str]:
        return self._details.columns if self._details else {"timestamp": self._event.at} if self._event else {}

    @property
    def _encoded(self) -> str:
        return self._columns.get("command") or self._columns.get("target", "")

    async def _follow(self) -> None:
        """Show the wanted record, and then any that was asked for meanwhile. Those between are never loaded."""
        try:
            while ref := self._wanted:
                self._outdated = False
                slow = asyncio.get_running_loop().call_later(0.4, self._say, "Reading the record…")
                try:
                    await self._load(ref)
                except CaseworkError as error:
                    if ref == self._wanted and not (self._session.indexer.progress or self._outdated):
                        self._say(str(error), failed=True)
                    elif ref == self._wanted:
                        self._say("The sources are still being read. The record will appear here.")
                        await asyncio.sleep(1)
                finally:
                    slow.cancel()
                await asyncio.sleep(_SHOW_SECONDS)
                if self._wanted == ref and not self._outdated and (self.ref == ref or self._retry.isVisibleTo(self)):
                    break
        finally:
            self._following = False

    async def _load(self, ref: str) -> None:
        session, case, alerts = self._session, self._case, self._alerts
        if not (case and alerts and session.browser):
            self._wanted = ""
        elif ":" in ref:
            details = await session.browser.details(ref)
            found = await alerts.of(ref, details.columns.get("process"))
            if alerts is self._alerts:
                focused = self.window().focusWidget()
                self._begin(ref, details, None)
                self._present(details)
                # A list that is emptied loses the focus, which the keyboard needs to walk up a process tree.
                if focused and self.sheet.isAncestorOf(focused):
                    (focused if focused.isVisible() else self.sheet.fields).setFocus()
                self.sheet.alerts.present(list(content.alert_rows(session, found)))
                session.tasks.replace(self.check, self._read_original(ref, details))
        elif isinstance(event := await CaseMemory(session.workspace, case).get(ref), TimelineEvent):
            if alerts is self._alerts:
                self._begin(ref, None, event)
                self._present_event(event)
        else:
            self._wanted = ""
            self._reveal(ref)

    def _begin(self, ref: str, details: RecordDetails | None, event: TimelineEvent | None) -> None:
        for work in (self.check, self.sheet.decoded):
            self._session.tasks.replace(work, None)
        self.sheet.forget()
        if ref != self.ref:
            self.sheet.verticalScrollBar().setValue(0)
        self.ref, self._details, self._event, self._seen = ref, details, event, -1
        self._edit.setVisible(bool(event))
        self._present_marks(RecordMarks())
        self.setCurrentIndex(1)
        self._catch_up()

    def _present(self, details: RecordDetails) -> None:
        session, sheet, columns = self._session, self.sheet, details.columns
        self.title.set_text(title_of(columns.get("action", "")) or "Record")
        path = columns.get("source", "")
        self.source.set_text(f"{self.ref} · {' / '.join(path.split('/')[-2:])}")
        self.source.setToolTip(as_tooltip(f"Record {self.ref}\n{path}\nRead as: {details.format_title}"))
        self.check.set_text("Reading it again from its source…", "muted")
        self.check.setToolTip("")
        # The summary of these only repeats what is below it.
        if "summary" in columns and "command" not in columns and columns.get("format") != "mail":
            sheet.summary.present([SheetRow(columns["summary"], value=("summary", columns["summary"]))])
        sheet.fields.present(list(content.field_rows(session, details)))
        sheet.command_bar.setVisible("command" in columns)
        sheet.command_title.setText("Command")
        sheet.decode.hide()
        sheet.command.present(columns.get("command", ""))
        sheet.tree.present(content.tree_rows(session, details.process_tree, self.ref))
        sheet.logon.present(content.logon_rows(session, details.logon))
        sheet.copies.present(content.copy_rows(session, details))
        if details.fields:
            title = f"All {counted(len(details.fields), 'field')}"
            sheet.own_part.present(title, lambda: sheet.own_fields.present(content.own_field_rows(details.fields)))
        sheet.original_part.present("The original", lambda: None)

    def _present_event(self, event: TimelineEvent) -> None:
        self.title.set_text("Removed event" if event.removed else "Event in case memory")
        self.source.set_text(f"{event.id} · last written by {who(event.writer)}")
        self.check.set_text("This is a note. It is not a record of a source.", "muted")
        self.sheet.summary.present([SheetRow(event.text, whole=True)])
        self.sheet.fields.present(list(content.memory_event_rows(self._session, event)))

    def _toggle_star(self) -> None:
        # The button changes at once. If the star cannot be stored, the next look at the ledger puts it back.
        self._present_marks(replace(self._marks, starred=not self._marks.starred))
        self._actions.star([self.ref], self._marks.starred)

    def _present_marks(self, marks: RecordMarks) -> None:
        self._marks = marks
        self._star.setText("★ Starred" if marks.starred else "☆ Star")
        restyle(self._star, tone="warn" if marks.starred else "")
        self.sheet.marks.present(content.mark_rows(self._session, marks))

    async def _read_original(self, ref: str, details: RecordDetails) -> None:
        await asyncio.sleep(_READ_AFTER)
        sheet, browser, case = self.sheet, self._session.browser, self._case
        if not (browser and case):
            return
        # A text that passes the decoder's limit is offered too, so that the click can say so.
        layers: object = True
        with suppress(CaseworkError):
            layers = await decoded_layers(self._encoded)
        if layers:
            sheet.command_title.setText("Command" if "command" in details.columns else "The target is encoded")
            sheet.command_bar.show()
            sheet.decode.show()
        try:
            original = await browser.original(ref)
        except CaseworkError as error:
            self.check.set_text(f"✗ It could not be read again, so what follows is only from the index. {error}", "bad")
            sheet.original_part.present("", lambda: None)
            return
        preserved = (await in_thread(case.source, source_of(ref)))[0].preserved
        self.check.set_text(f"✓ Read again from the {'preserved' if preserved else 'linked'} file", "good")
        self.check.setToolTip(f"The file still has the SHA-256 that the case recorded: {original.sha256}")
        text, is_whole = original_text(original.content)
        sheet.original_part.present(
            "The original" if is_whole else "The start of the original", partial(sheet.original.present, text)
        )
        if details.columns.get("format") == "mail":
            await self._present_mail(original)

    async def _present_mail(self, original: OriginalRecord) -> None:
        sheet = self.sheet
        try:
            mail = await read_mail(original.content)
        except CaseworkError as error:
            sheet.warnings.present([SheetRow(f"The mail cannot be shown. {error}", tone="bad")])
            return
        sheet.warnings.present(content.warning_rows(mail))
        sheet.body.present(mail.body)
        sheet.attachments.present(content.attachment_rows(mail))
        sheet.links.present(content.link_rows(mail))
        sheet.headers_part.present("All headers", partial(sheet.headers.present, mail.headers))

    def _decode(self, text: str) -> None:
        async def run() -> None:
            try:
                layers = await decoded_layers(text)
                said = f"Decoded {', then '.join(dict.fromkeys(steps for steps, _ in layers))}, without running it."
            except CaseworkError as error:
                layers, said = [], str(error)
            else:
                said = said if layers else "No base64, hex or URL encoding was found."
            sheet.decoded_title.set_text(shortened(said, 200))
            sheet.decoded_bar.show()
            numbered = (f"[{number}: {steps}]\n{result}" for number, (steps, result) in enumerate(layers, 1))
            sheet.decoded.present(layers[0][1] if len(layers) == 1 else "\n\n".join(numbered))
            # The layout needs a moment before the new text has its place.
            await asyncio.sleep(0.05)
            for y in ((sheet.decoded if layers else sheet.decoded_bar).geometry().bottom(), sheet.decoded_bar.y()):
                sheet.ensureVisible(0, y, 0, 24)

        sheet = self.sheet
        self._session.tasks.replace(sheet.decoded, run())

    def _catch_up(self, *, anyway: bool = False) -> None:
        """Bring up to date what the ledger can change: marks, citations, alerts and a memory event."""
        if self.ref and self._case and (self._seen != (seq := self._case.head().seq) or anyway):
            is_new, self._seen = self._seen < 0, seq
            self._session.tasks.replace(self.sheet.marks, self._refresh(self.ref, is_new))

    async def _refresh(self, ref: str, is_new: bool) -> None:
        session, marks, case = self._session, self._session.marks, self._case
        if not (marks and case and self._alerts):
            return
        # If the events cannot be read, the pane or the grid already says why.
        with suppress(CaseworkError):
            self._present_marks(await marks.of(ref))
            self._lost.present(await marks.lost())
            if self._event and not is_new:
                if isinstance(event := await CaseMemory(session.workspace, case).get(ref), TimelineEvent):
                    self._event = event
                    self._present_event(event)
            elif not is_new:
                alerts = await self._alerts.of(ref, self._columns.get("process"))
                self.sheet.alerts.present(list(content.alert_rows(session, alerts)))
            await asyncio.sleep(_READ_AFTER)
            self.sheet.citing.present(content.citing_rows(await marks.citing(ref), case.facts(), self._reveal))

    def _offer_menu(self, field: str, value: str, at: QPoint) -> None:
        menu = temporary_menu(self)
        self._fill_menu(menu, field, value)
        menu.popup(at)

    def _offer_block_menu(self, block: TextBlock, at: QPoint) -> None:
        menu = temporary_menu(self)
        if selected := block.textCursor().selectedText().replace("\u2029", "\n").strip():
            self._fill_menu(menu, "text", selected)
        elif block is self.sheet.command:
            self._fill_menu(menu, "command", block.value)
        else:
            add_action(menu, "Select all", block.selectAll)
        menu.popup(block.viewport().mapToGlobal(at))

    def _fill_menu(self, menu: QMenu, field: str, value: str) -> None:
        timestamp = self._columns.get("timestamp")
        self._actions.fill_value_menu(menu, field, value, timestamp, self._shown_filter(), self.ref)
        if field != "timestamp":
            add_action(menu, "Decode", partial(self._decode, value))

    async def _show_in_events(self) -> None:
        """Show the record in the present view if that has it, or else among all events."""
        ref, browser = self.ref, self._session.browser
        # A copy, or an event that triage wrote, is not among all events.
        for wanted in (self._shown_filter(), EventFilter(), EventFilter(unfolded=True)):
            with suppress(CaseworkError):
                if browser and await browser.position(EventView(wanted), ref) is not None:
                    return self._session.events_wanted.emit(wanted, ref)
        marks = self._session.marks
        cited = await marks.records_of(self._event) if marks and self._event else None
        return self._session.events_wanted.emit(cited or EventFilter(refs=(ref,), refs_label=ref), "" if cited else ref)

    async def _edit_event(self) -> None:
        if self._event:
            await edit_item(self.window(), self._session, self._event)

    def _say(self, text: str, *, failed: bool = False) -> None:
        """Forget the record, and show a message in its place."""
        for work in (self.check, self.sheet.decoded, self.sheet.marks):
            self._session.tasks.replace(work, None)
        self.ref, self._details, self._event = "", None, None
        self.sheet.forget()
        self.source.set_text("")
        self._lost.present({})
        self.message.set_text(text, "bad" if failed else "muted")
        self._retry.setVisible(failed)
        self.setCurrentIndex(0)

    def _after_indexing(self) -> None:
        """Load the record again, since new options may have changed its time, and a new source its process tree."""
        was_busy, self._indexing = self._indexing, bool(self._session.indexer.progress)
        if was_busy and not self._indexing:
            self._outdated = True
            self.show_record(self._wanted)

    def _follow_case(self) -> None:
        if self._case is not self._session.case:
            self._case, self._wanted = self._session.case, ""
            self._read_again()

    def _read_again(self) -> None:
        self._alerts = self._case and RecordAlertIndex(self._case)
        self._say(_NOTHING)
        self.show_record(self._wanted)
