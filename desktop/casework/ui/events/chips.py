"""The parts of a filter, as the chips that the filter bar shows."""

from collections.abc import Iterator
from datetime import tzinfo
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from casework.records.browsing import EventCondition, EventFilter
from casework.records.formatting import counted, shortened, visible
from casework.ui.events.times import period_text
from casework.ui.widgets.controls import Handler, as_tooltip, button, restyle, row
from casework.workspace.events import condition_text

_LONGEST = 44


class FilterPartKind(Enum):
    """Which part of an `EventFilter` a chip stands for."""

    REFS = auto()
    SOURCES = auto()
    PERIOD = auto()
    CONDITION = auto()
    SQL = auto()
    UNFOLDED = auto()


class FilterPart(Struct, frozen=True):
    """One part of a filter, in words, and the filter without it."""

    kind: FilterPartKind
    text: str
    rest: EventFilter
    condition: EventCondition | None = None


def parts_of(whole: EventFilter, zone: tzinfo) -> Iterator[FilterPart]:
    if whole.refs is not None:
        text = whole.refs_label or (whole.refs[0] if len(whole.refs) == 1 else counted(len(whole.refs), "record"))
        yield FilterPart(FilterPartKind.REFS, text, replace(whole, refs=None, refs_label=""))
    if whole.sources:
        yield FilterPart(FilterPartKind.SOURCES, f"in {', '.join(whole.sources)}", replace(whole, sources=()))
    if whole.after or whole.before:
        text = period_text(whole.after, whole.before, zone)
        yield FilterPart(FilterPartKind.PERIOD, text, replace(whole, after=None, before=None))
    for each in whole.conditions:
        others = tuple(other for other in whole.conditions if other != each)
        yield FilterPart(FilterPartKind.CONDITION, condition_text(each), replace(whole, conditions=others), each)
    if whole.sql:
        yield FilterPart(FilterPartKind.SQL, f"SQL: {' '.join(whole.sql.split())}", replace(whole, sql=""))
    if whole.unfolded:
        yield FilterPart(FilterPartKind.UNFOLDED, "with file-system rows", replace(whole, unfolded=False))


def narrowed(whole: EventFilter, *conditions: EventCondition) -> EventFilter:
    return replace(whole, conditions=tuple(dict.fromkeys([*whole.conditions, *conditions])))


class FilterChip(QFrame):
    """Shows a part of the filter. A click on its text edits it, and its cross or the Delete key removes it."""

    def __init__(self, part: FilterPart, edit: Handler, remove: Handler) -> None:
        super().__init__()
        self.part = part
        restyle(self, role="filter_chip", tone="bad" if part.condition and part.condition.negated else "")
        # The end of a path or of a value tells more than its middle.
        text = part.text if len(part.text) <= _LONGEST else f"{part.text[:16]}…{part.text[17 - _LONGEST :]}"
        self.label, self.cross = button(text, edit), button("×", remove)
        name = visible(shortened(part.text, 200))
        self.label.setAccessibleName(f"Edit the filter {name}")
        self.label.setToolTip(as_tooltip(f"{part.text}\nClick to edit it."))
        self.label.setMinimumWidth(20)
        self.cross.setAccessibleName(f"Remove the filter {name}")
        self.setLayout(row(self.label, self.cross, spacing=0, margins=(3, 0, 1, 0)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.cross.click()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            (self.cross if self.cross.hasFocus() else self.label).click()
        else:
            event.ignore()
