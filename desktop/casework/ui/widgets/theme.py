"""The light and dark themes, which are read from `resources/themes/`."""

import tomllib
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from casework.records.settings import ThemeName
from casework.workspace import resource

_Role = QPalette.ColorRole
_PALETTE = {
    "page": (_Role.Window, _Role.Base, _Role.Button),
    "well": (_Role.AlternateBase, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent_fill": (_Role.Highlight, _Role.Accent),
    "accent": (_Role.Link,),
}
_colours: dict[str, str] = {}


def apply(name: ThemeName) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    _prepare(application)
    if name == "system":
        name = "dark" if application.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    chosen = tomllib.loads(_text("colours.toml"))[name]
    if chosen == _colours:
        return
    _colours.update(chosen)
    sheet.cache_clear()
    palette = QPalette()
    for key, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, colour(key))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    application.setPalette(palette)
    application.setStyleSheet(sheet("window.qss"))
    # This comes last, because setting a style gives lists and menus the system's fonts on Windows and macOS.
    application.setFont(font())


def colour(name: str) -> QColor:
    return QColor(_colours[name])


@cache
def sheet(name: str) -> str:
    return Template(_text(name)).substitute(_colours, icons=resource("icons").as_posix())


def font(size: int = 13, *, bold: bool = False, mono: bool = False) -> QFont:
    chosen = QFont("JetBrains Mono" if mono else "Inter")
    chosen.setPixelSize(size)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    chosen.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    # Ligatures would draw `->` or `0x1` as something other than the characters that the evidence holds.
    chosen.setFeature(QFont.Tag("calt"), 0)
    return chosen


@cache
def _prepare(application: QApplication) -> None:
    for file in resource("fonts").glob("*.?tf"):
        QFontDatabase.addApplicationFont(str(file))
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(resource("icons/casework.svg"))))


@cache
def _text(name: str) -> str:
    return resource(f"themes/{name}").read_text(encoding="utf-8")
