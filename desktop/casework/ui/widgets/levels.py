"""The colours of an alert's level, which every view shares."""

from PySide6.QtGui import QColor

from casework.records.detection import RuleLevel
from casework.ui.widgets import theme

_COLOURS = {"critical": ("bad", "bad_soft"), "high": ("high", "high_soft"), "medium": ("warn", "warn_soft")}


def level_tones(level: str) -> tuple[str, str]:
    """Return the names in the theme of the colours that `level_colours` gives."""
    return _COLOURS.get(level, ("muted", "pill"))


def level_colours(level: RuleLevel) -> tuple[QColor, QColor]:
    """Return the colour of a level's text or stripe, and that of the badge behind the text."""
    ink, fill = level_tones(level)
    return theme.colour(ink), theme.colour(fill)
