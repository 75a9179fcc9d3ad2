"""The filter bar: a chip for each part of the filter, and a field for more."""

import re
from datetime import tzinfo
from functools import partial
from itertools import pairwise

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from casework.records.browsing import EventCondition, EventFilter
from casework.records.errors import CaseworkError
from casework.ui.events.chips import FilterChip, FilterPart, narrowed, parts_of
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import as_tooltip, line_edit, restyle
from casework.workspace.events import FIELDS, CaseBrowser, condition_text, parse_conditions

_LINE, _GAP, _MARGIN, _LEAST_FIELD = 22, 4, 5, 80
_FIELD_NAME = re.compile(r"(?<![\w.@-])-?([\w.@-]++)[:<>]")
_HELP = """Press Enter to add a filter. An event must pass them all.
mimikatz   any text
host:ws-114,dc-01   any of these values
command:*whoami*   a part of a value
dest_port>=1024   a comparison
-user:SYSTEM   leave out"""


class EventFilterBar(QFrame):
    """Shows a filter as chips that wrap, and turns typed text into conditions."""

    # The `EventFilter` that the analyst has asked for.
    wanted = Signal(object)
    # A `FilterPart` to edit, other than a condition.
    edit_wanted = Signal(object)
    # What is wrong with the typed text, or "".
    refused = Signal(str)
    # The analyst has pressed Down or Escape to go to the rows.
    left = Signal()

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        restyle(self, role="filter_bar")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(160)
        self.filter = EventFilter()
        self.chips: list[FilterChip] = []
        # The condition whose text is in the field. Its chip is hidden meanwhile.
        self._editing: EventCondition | None = None
        self.field = line_edit("Filter", "Any text, or field:value")
        self.field.setToolTip(as_tooltip(_HELP))
        self.field.setParent(self)
        self.field.returnPressed.connect(self._apply)
        self.field.textEdited.connect(lambda: self.refused.emit(""))
        self.field.installEventFilter(self)
        self.setFocusProxy(self.field)
        self._arrange()

    def present(self, shown: EventFilter, zone: tzinfo) -> None:
        self.filter, parts = shown, list(parts_of(shown, zone))
        if parts == [chip.part for chip in self.chips]:
            return
        if self._editing:
            self.clear()
        if self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.field.setFocus()
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        self.chips = [FilterChip(p, partial(self._edit, p), partial(self.wanted.emit, p.rest)) for p in parts]
        for chip in self.chips:
            chip.setParent(self)
        stops = [stop for chip in self.chips for stop in (chip.label, chip.cross)]
        for first, second in pairwise([self.field, *stops]):
            QWidget.setTabOrder(first, second)
        self._arrange()

    def clear(self) -> None:
        """Drop the typed text, and stop editing a chip."""
        self._editing = None
        self.field.setText("")
        self.refused.emit("")
        self._arrange()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._arrange()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            restyle(self, chosen=event.type() == QEvent.Type.FocusIn)
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() == Qt.Key.Key_Escape and (self._editing or self.field.text()):
            self.clear()
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Down):
            self.left.emit()
        elif event.key() == Qt.Key.Key_Backspace and self.chips and not (self.field.text() or self._editing):
            # A key that is held down to clear the text must not go on to remove the chips.
            if not event.isAutoRepeat():
                self.wanted.emit(self.chips[-1].part.rest)
        else:
            return False
        return True

    def _edit(self, part: FilterPart) -> None:
        if part.condition is None:
            self.edit_wanted.emit(part)
            return
        self._editing = part.condition
        self.field.setText(condition_text(part.condition))
        self.field.setFocus()
        self._arrange()

    def _apply(self) -> None:
        if browser := self._session.browser:
            self._session.tasks.replace(self, self._add_typed(browser, self.field.text()))

    async def _add_typed(self, browser: CaseBrowser, text: str) -> None:
        try:
            # Only a name that is not a column needs the list of own fields, which must wait for a running search.
            named = {name.lower() for name in _FIELD_NAME.findall(text)}
            typed = parse_conditions(text, await browser.field_names() if named - set(FIELDS) else ())
        except CaseworkError as error:
            self.refused.emit(str(error))
            return
        kept = [new for each in self.filter.conditions for new in (typed if each == self._editing else (each,))]
        later = self.field.text().removeprefix(text)
        self.clear()
        self.field.setText(later)
        self.wanted.emit(narrowed(replace(self.filter, conditions=()), *kept, *typed))

    def _arrange(self) -> None:
        x, y, right = _MARGIN, _MARGIN, self.width() - _MARGIN
        for chip in self.chips:
            chip.setVisible(self._editing is None or chip.part.condition != self._editing)
        for widget in [*(chip for chip in self.chips if not chip.isHidden()), self.field]:
            width = _LEAST_FIELD if widget is self.field else min(widget.sizeHint().width(), right - _MARGIN)
            if x > _MARGIN and x + width > right:
                x, y = _MARGIN, y + _LINE + _GAP
            widget.setGeometry(x, y, right - x if widget is self.field else width, _LINE)
            x += width + _GAP
        self.setFixedHeight(y + _LINE + _MARGIN)
