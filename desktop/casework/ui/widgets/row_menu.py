"""Context menus for lists and tables. The Menu key opens them on the current row."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QAbstractItemView


def on_row_menu(view: QAbstractItemView, offer: Callable[[QPoint], None]) -> None:
    """Call `offer` with a point of the viewport: the one that was clicked, or one within the current row or cell."""
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(offer)
    menu_key = _MenuKeyFilter(view)
    view.installEventFilter(menu_key)
    view.viewport().installEventFilter(menu_key)


class _MenuKeyFilter(QObject):
    """Corrects Qt's position for the Menu key, which ignores the headers and may be on any row."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QContextMenuEvent) or event.reason() == QContextMenuEvent.Reason.Mouse:
            return False
        view = self.parent()
        assert isinstance(view, QAbstractItemView)
        if (current := view.currentIndex()).isValid():
            view.scrollTo(current)
            view.customContextMenuRequested.emit(view.visualRect(current).intersected(view.viewport().rect()).center())
        event.accept()
        return True
