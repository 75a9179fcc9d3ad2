"""What the analyst can do with selected records, and with one value of a record."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from casework.records.approvals import Confirmation
from casework.records.browsing import Comparison, EventCondition, EventFilter, EventView
from casework.records.errors import CaseworkError, UsageError
from casework.records.formatting import counted, in_zone, shortened, spreadsheet_cell, stamp, visible
from casework.records.marks import MOST_CITED
from casework.records.memory import Finding, MemoryEntry, MemoryItem
from casework.ui.memory.editor import MemoryEditor
from casework.ui.memory.forms import FORMS
from casework.ui.record.dialogs import CommentDialog, TagDialog
from casework.ui.record.wording import field_label
from casework.ui.session import WindowSession
from casework.ui.settings.dialog import SettingsDialog
from casework.ui.settings.tabs import SettingsTab
from casework.ui.widgets.controls import add_action
from casework.ui.widgets.dialogs import run_dialog
from casework.workspace import OpenCase
from casework.workspace.lookups import LookupOffer, lookups_for
from casework.workspace.marks import CaseMarks

_AROUND = timedelta(minutes=5)
# Where a value is looked for in the whole case. These fields know the other spellings of an account or a host.
_EVERYWHERE = {"user": "account", "actor": "account", "host": "host"}
# A question is the analyst's own words, which the model trusts. Only a value that cannot be a sentence or a path is
# put into one.
_PLAIN_VALUE = re.compile(r"(?:[\w.-]{1,60}\\)?\w[\w.@:$-]{0,130}", re.ASCII)


class RecordSelectionActions(QObject):
    """Marks, cites and pivots. Each method returns at once, and reports a failure through the session.

    A ref may also be the id of a memory event.
    """

    # A sentence that says what has been done.
    done = Signal(str)

    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent)
        self._parent, self._session = parent, session
        # Stars are stored in the order of the clicks.
        self._starring = asyncio.Lock()

    def star(self, refs: Sequence[str], on: bool) -> None:
        async def run(marks: CaseMarks) -> None:
            async with self._starring:
                await marks.star(refs, on)

        self._start(run)

    def tag(self, refs: Sequence[str]) -> None:
        async def run(marks: CaseMarks) -> None:
            async def save(wanted: dict[str, bool]) -> None:
                for tag, on in wanted.items():
                    await marks.tag(refs, tag, on)

            held = await marks.marked()
            tagged = [held[ref].tags if ref in held else () for ref in refs]
            await run_dialog(TagDialog(self._parent.window(), self._session, await marks.tags(), tagged, save))

        self._start(run)

    def comment(self, refs: Sequence[str]) -> None:
        async def run(marks: CaseMarks) -> None:
            save = partial(marks.comment, refs)
            await run_dialog(CommentDialog(self._parent.window(), self._session, len(refs), save))

        self._start(run)

    def make_finding(self, refs: Sequence[str]) -> None:
        """Ask for a finding's text, and add it with these records as its evidence."""
        session = self._session

        async def run(marks: CaseMarks) -> None:
            async def save(entry: MemoryEntry) -> MemoryItem:
                return await marks.make_finding(refs, entry, frontend)

            frontend, values = session.frontend(session.conversation_ref), {}
            if len(refs) > MOST_CITED:
                raise UsageError(f"A finding can have up to {MOST_CITED:,} records. Select fewer, or tag them.")
            if len(refs) == 1 and session.browser:
                with suppress(CaseworkError):
                    values["text"] = (await session.browser.details(refs[0])).columns.get("summary", "")
            attached = f"{counted(len(refs), 'record')} will be attached as its evidence."
            question = Confirmation("New finding", attached, "Add")
            editor = MemoryEditor(self._parent.window(), session, question, FORMS[Finding], values, save, whole=True)
            if finding := await editor.outcome():
                self.done.emit(f"Added the finding {finding.id}.")

        self._start(run)

    def ask_about(self, refs: Sequence[str]) -> None:
        """Cite the records, and draft a question about them."""
        if len(refs) == 1:
            self._ask(refs, "Read the record in {}. What does it show, and what should I look at next?")
        else:
            self._ask(refs, "Read the records in {}. What do they show, and what should I look at next?")

    def fill_value_menu(
        self,
        menu: QMenu,
        field: str,
        value: str | None,
        timestamp: str | None,
        current_filter: EventFilter,
        ref: str = "",
    ) -> None:
        """Add the actions on a field's value. `ref` is its record, which stays selected in the views that hold it."""
        show = self._session.events_wanted.emit
        heading = add_action(menu, visible(shortened(value, 48)) if value else "No value", lambda: None)
        heading.setEnabled(False)
        if value and field != "timestamp":
            everywhere = EventFilter(conditions=(EventCondition(_EVERYWHERE.get(field, "anywhere"), (value,)),))
            action = add_action(menu, "Everywhere in this case", partial(show, everywhere, ref))
            self._while_open(menu, partial(self._add_count, action, everywhere))
        if field != "timestamp":
            only = EventCondition(field, (value,)) if value else EventCondition(field, (), Comparison.EXISTS, True)
            left_out = replace(only, negated=not only.negated)
            add_action(menu, "Only this", partial(show, _narrowed(current_filter, only), ref))
            add_action(menu, "Leave out", partial(show, _narrowed(current_filter, left_out), ""))
        if timestamp and (around := _around(timestamp)):
            add_action(menu, "5 minutes around, on all hosts", partial(show, around, ref))
        if not value:
            return
        menu.addSeparator()
        if field != "timestamp" and (case := self._session.case):
            self._while_open(menu, partial(self._add_lookups, menu.addMenu("Look up"), case, value))
        add_action(menu, "Ask the assistant", partial(self._ask_about_value, field, value, ref))
        add_action(menu, "Copy", partial(copy_value, value))

    def _while_open(self, menu: QMenu, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            # The menu is of use without what this adds, and choosing the item reports any failure.
            with suppress(CaseworkError):
                await work()

        task = self._session.tasks.start(run())
        for ended in (menu.aboutToHide, menu.destroyed):
            ended.connect(lambda *_: task.cancel())

    async def _add_count(self, action: QAction, wanted: EventFilter) -> None:
        # The room is kept from the start, so that the menu does not grow under the pointer.
        text = action.text()
        action.setText(f"{text}\t{' ' * 12}")
        if browser := self._session.browser:
            found = await browser.summary(EventView(wanted))
            action.setText(f"{text}\t{found.rows + found.folded:,}")

    async def _add_lookups(self, menu: QMenu, case: OpenCase, value: str) -> None:
        offers = await lookups_for(self._session.workspace, case, value)
        for offer in offers or ():
            text = f"{offer.title}: {visible(shortened(offer.indicator, 48))}"
            add_action(menu, text, partial(self._look_up, case, offer))
        if not offers:
            reason = "No lookup is set up" if offers is None else "No public address, name or hash to look up"
            add_action(menu, reason, lambda: None).setEnabled(False)
        menu.addSeparator()
        add_action(menu, "Set up lookups…", self._open_settings)

    def _open_settings(self) -> None:
        self._session.tasks.start(
            run_dialog(SettingsDialog(self._parent.window(), self._session, SettingsTab.SERVICES))
        )

    def _look_up(self, case: OpenCase, offer: LookupOffer) -> None:
        session = self._session

        async def run(_: CaseMarks) -> None:
            arguments = json.dumps({"indicator": offer.indicator})
            call = await case.call(offer.tool, arguments, session.frontend(session.conversation_ref))
            if case is session.case:
                session.evidence_wanted.emit(call.id, None, None)

        self._start(run)

    def _ask_about_value(self, field: str, value: str, ref: str) -> None:
        if _PLAIN_VALUE.fullmatch(value):
            about = f"What do the events show about {value}?"
            self._ask([ref] if ref else [], about + (" I saw it in {}." if ref else ""))
        elif ref:
            name = label if re.fullmatch(r"[\w. ]{1,40}", label := field_label(field)) else "marked"
            self._ask([ref], f"Explain the {name} field of the record in {{}}. Where else does its value occur?")
        else:
            self._session.drafted.emit(f"What do the events show about {visible(json.dumps(shortened(value, 200)))}?")

    def _ask(self, refs: Sequence[str], question: str) -> None:
        session = self._session

        async def run(marks: CaseMarks) -> None:
            links = await marks.evidence_for(refs, session.frontend(session.conversation_ref)) if refs else []
            if marks is session.marks:
                session.drafted.emit(question.format(", ".join(each.partition(":")[0] for each in links)))

        self._start(run)

    def _start(self, work: Callable[[CaseMarks], Awaitable[None]]) -> None:
        async def run(marks: CaseMarks) -> None:
            try:
                await work(marks)
            finally:
                self._session.catch_up()

        if marks := self._session.marks:
            self._session.tasks.start(run(marks))


def copy_value(value: str) -> None:
    """Copy one value. If a spreadsheet would take it for a formula, an apostrophe is put before it."""
    QGuiApplication.clipboard().setText("\n".join(spreadsheet_cell(visible(line)) for line in value.splitlines()))


def _narrowed(wanted: EventFilter, condition: EventCondition) -> EventFilter:
    opposite = replace(condition, negated=not condition.negated)
    return replace(wanted, conditions=(*(c for c in wanted.conditions if c not in (condition, opposite)), condition))


def _around(timestamp: str) -> EventFilter | None:
    with suppress(OverflowError):
        at = in_zone(datetime.fromisoformat(timestamp), UTC).replace(microsecond=0)
        return EventFilter(after=stamp(at - _AROUND), before=stamp(at + _AROUND))
    return None
