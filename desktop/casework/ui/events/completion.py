"""The list of fields and values that opens under the filter bar while the analyst types."""

import asyncio
import re
from contextlib import suppress

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from casework.records.browsing import EventCondition
from casework.records.errors import CaseworkError
from casework.ui.events.painting import one_line
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import restyle
from casework.workspace.events import FIELDS, CaseBrowser, condition_text, parse_conditions

_MOST, _ROWS, _ROW_HEIGHT, _WIDTH = 50, 8, 26, 380
_PAUSE_SECONDS = 0.08
_LONGEST = 500
_TERMS = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_TERM = re.compile(r'(?P<sign>-?)(?P<field>[^\s:"]+)(?::"?(?P<value>[^"]*))?')
_Key = Qt.Key


class FilterCompleter(QListWidget):
    """Suggests how the last word of a field could go on. It never takes the focus."""

    def __init__(self, session: WindowSession, field: QLineEdit, parent: QWidget) -> None:
        super().__init__(parent)
        restyle(self, role="suggestions")
        self.setAccessibleName("Suggestions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._session, self._field = session, field
        # The whole text that each suggestion would give.
        self._texts: list[str] = []
        self.hide()
        field.textEdited.connect(self._suggest_soon)
        field.installEventFilter(self)
        self.itemClicked.connect(lambda item: self._take(self.row(item)))

    def dismiss(self) -> None:
        self._session.tasks.replace(self, None)
        self._texts = []
        self.clear()
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.dismiss()
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        key, at, shown = event.key(), self.currentRow(), self.isVisible()
        if shown and key in (_Key.Key_Down, _Key.Key_Up):
            self.setCurrentRow((at + 1 if key == _Key.Key_Down else max(at, 0) - 1) % self.count())
        elif shown and (key == _Key.Key_Tab or (key in (_Key.Key_Return, _Key.Key_Enter) and at >= 0)):
            self._take(max(at, 0), apply=key != _Key.Key_Tab)
        elif shown and key == _Key.Key_Escape:
            self.dismiss()
        else:
            return False
        return True

    def _take(self, row: int, *, apply: bool = True) -> None:
        text = self._texts[row]
        self.dismiss()
        self._field.setText(text)
        if text.endswith(":"):
            self._suggest_soon(text)
        elif apply:
            self._field.returnPressed.emit()

    def _suggest_soon(self, text: str) -> None:
        last = [*_TERMS.finditer(text)][-1:] if len(text) <= _LONGEST else []
        term = _TERM.fullmatch(text, last[0].start()) if last and last[0].end() == len(text) else None
        self.setCurrentRow(-1)
        if term and (browser := self._session.browser):
            self._session.tasks.replace(self, self._suggest(browser, term))
        else:
            self.dismiss()

    async def _suggest(self, browser: CaseBrowser, term: re.Match[str]) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        typed, offers = term["field"].lower(), dict[str, str]()
        # A field that does not exist is reported when the filter is applied.
        with suppress(CaseworkError):
            if term["value"] is None:
                names = [
                    name for name in dict.fromkeys([*FIELDS, *await browser.field_names()]) if typed in name.lower()
                ]
                for name in sorted(names, key=lambda name: not name.lower().startswith(typed))[:_MOST]:
                    offers[f"{name}:"] = f"{name}:"
            else:
                for named in parse_conditions(f"{term['field']}:*", await browser.field_names()):
                    for value in (await browser.complete(named.field, term["value"]))[:_MOST]:
                        offers[f"{condition_text(EventCondition(named.field, (value,)))} "] = value
        self._texts = [term.string[: term.start("field")] + text for text in offers]
        self.clear()
        self.addItems(list(map(one_line, offers.values())))
        if parent := self.parentWidget():
            corner = self._field.mapTo(parent, QPoint(0, self._field.height() + 6))
            left = max(min(corner.x(), parent.width() - _WIDTH - 16), 0)
            self.setGeometry(left, corner.y(), _WIDTH, min(len(offers), _ROWS) * _ROW_HEIGHT + 10)
        self.setVisible(bool(offers))
        self.raise_()
