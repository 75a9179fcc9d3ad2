"""Plain-text controls, and functions that build layouts and menus.

Qt's own controls guess whether a string is HTML, and then load its images. These controls never do.
"""

import html
import re
from collections.abc import Callable

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from casework.records.formatting import shortened, visible

STRETCH = None
Item = QWidget | QLayout | None
Margins = tuple[int, int, int, int]
Handler = Callable[[], object]


def restyle(widget: QWidget, **properties: str | bool) -> None:
    """Set the properties that the style sheet selects on."""
    changed = [name for name, value in properties.items() if (widget.property(name) or False) != (value or False)]
    for name in changed:
        widget.setProperty(name, properties[name])
    if changed and widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def as_tooltip(text: str) -> str:
    """Return text escaped for a tooltip. Qt has no plain-text mode for tooltips."""
    escaped = html.escape(visible(shortened(text, 1500), keep="\n"))
    return f"<p style='white-space: pre-wrap'>{escaped}</p>" if text else ""


def escape_mnemonics(text: str) -> str:
    """Return text escaped for a button or a menu item, where Qt would treat an ampersand as a shortcut."""
    return visible(text).replace("&", "&&")


class Label(QLabel):
    """A label that always shows plain text. `role` and `tone` select its style."""

    def __init__(self, text: str = "", role: str = "", tone: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        restyle(self, role=role, tone=tone)
        if wrap:
            self.setWordWrap(True)
            self.setMinimumWidth(1)
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def set_text(self, text: str, tone: str | None = None) -> None:
        """Set the text with its control characters made visible, and change the tone if one is given."""
        self.setText(visible(text, keep="\n"))
        if tone is not None:
            restyle(self, tone=tone)


class ElidedLabel(Label):
    """A one-line label that is cut short when there is no room. Its tooltip has the whole text."""

    def __init__(self, text: str = "", role: str = "", tone: str = "") -> None:
        super().__init__("", role, tone)
        self.set_text(text)

    def set_text(self, text: str, tone: str | None = None) -> None:
        super().set_text(shortened(" ".join(text[:2000].split()), 400), tone)
        self.setToolTip(as_tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


def button(text: str, on_click: Handler | None = None, role: str = "", tone: str = "") -> QPushButton:
    made = QPushButton(escape_mnemonics(text))
    made.setAutoDefault(False)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    restyle(made, role=role, tone=tone)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def menu_button(text: str, fill: Callable[[QMenu], None]) -> QPushButton:
    """Return a button whose menu is filled each time it opens. It uses no nested event loop."""
    made = button(text)
    restyle(made, menu=True)
    menu = QMenu(made)
    refill_on_show(menu, fill)
    made.setMenu(menu)
    return made


def refill_on_show(menu: QMenu, fill: Callable[[QMenu], None]) -> None:
    def refill() -> None:
        menu.clear()
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        fill(menu)

    menu.aboutToShow.connect(refill)


def add_action(menu: QMenu, text: str, on_trigger: Handler, *, checked: bool | None = None, keys: str = "") -> QAction:
    action = menu.addAction(text.replace("&", "&&"))
    # On macOS, Qt would otherwise take any item that begins with "About" or "Settings" out of its menu.
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.triggered.connect(lambda: on_trigger())
    if checked is not None:
        action.setCheckable(True)
        action.setChecked(checked)
    if keys:
        action.setShortcut(keys)
    return action


def temporary_menu(parent: QWidget) -> QMenu:
    """Return a menu that deletes itself when it closes."""
    menu = QMenu(parent)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


def on_selection_menu(view: QTextEdit | QPlainTextEdit, extend: Callable[[QMenu, str], object]) -> None:
    """Let `extend` add to the view's context menu whenever it opens on selected text."""

    def pop_up(position: QPoint) -> None:
        menu = view.createStandardContextMenu()
        menu.aboutToHide.connect(menu.deleteLater)
        if text := view.textCursor().selectedText().replace("\u2029", "\n").strip():
            menu.addSeparator()
            extend(menu, text)
        menu.popup(view.viewport().mapToGlobal(position))

    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(pop_up)


def line_edit(name: str, placeholder: str = "", role: str = "") -> QLineEdit:
    made = QLineEdit()
    made.setAccessibleName(name)
    made.setPlaceholderText(placeholder)
    restyle(made, role=role)
    return made


def row(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def frame(layout: QLayout, role: str = "", tone: str = "") -> QFrame:
    made = QFrame()
    restyle(made, role=role, tone=tone)
    made.setLayout(layout)
    return made


def scrolling(name: str, layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setAccessibleName(name)
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(layout))
    return area


def clear_layout(layout: QLayout) -> None:
    """Remove and delete everything in a layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)


def _filled(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: Margins) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def split_values(text: str) -> tuple[str, ...]:
    """Split text at commas, semicolons and white space. Return the values in order, without duplicates."""
    return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text)))
