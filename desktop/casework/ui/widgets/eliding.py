"""Shorten a text that is too long for its place, and keep the part that tells most."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

# These say little, so they go first: the system's own folders, and the domain of the account that ran something.
_USUAL = re.compile(
    r"\b[a-z]:\\windows\\(?:system32|syswow64)(?:\\windowspowershell\\v1\.0|\\wbem)?(?=\\)"
    r"|(?<![\w/])/usr/s?bin(?=/)|(?:^|(?<=“))[\w .-]{1,40}(?=\\\S{1,64} ran )",
    re.IGNORECASE,
)
# Then the folders between the first and the last part of any other long path.
_FOLDERS = re.compile(r"""(?<=[a-z]:\\)(?:[^\\\s"']{1,80}\\){2,20}(?=[^\\\s"']{1,80}\\)""", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


def fitted_summary(text: str, metrics: QFontMetrics, room: int) -> str:
    """Return a summary without as many of its usual folders and domains as it takes to fit. It may still not fit."""
    for pattern, short in ((_USUAL, "…"), (_FOLDERS, "…\\\\")):
        if metrics.horizontalAdvance(text) > room:
            text = pattern.sub(short, text)
    return text


def fitted_name(name: str, differs_at: int, metrics: QFontMetrics, room: int) -> str:
    """Return a name cut to fit. The word at `differs_at`, which tells it from the names beside it, stays in sight."""
    word = next((each for each in _WORD.finditer(name) if each.end() > differs_at), None)
    if metrics.horizontalAdvance(name) > room and word and word.start():
        name = name if metrics.horizontalAdvance(f"{name[: word.end()]}…") <= room else f"…{name[word.start() :]}"
    return metrics.elidedText(name, Qt.TextElideMode.ElideRight, room)


def two_lines(text: str, metrics: QFontMetrics, room: int) -> tuple[str, str]:
    """Return as much of a text as fits on one line, and the rest. It is split between words or folders."""
    if metrics.horizontalAdvance(text) <= room:
        return text, ""
    end = len(metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)) - 1
    end = after if (after := 1 + max(text.rfind(mark, 0, end) for mark in " /\\")) > end // 2 else end
    return text[:end].rstrip(), text[end:].lstrip()


def before_match(before: str, match: str, metrics: QFontMetrics, room: int) -> str:
    """Return the text before a match, with as much cut from its middle as it takes for the match to fit after it."""
    spare = room - metrics.horizontalAdvance(f"{match}…")
    return metrics.elidedText(before, Qt.TextElideMode.ElideMiddle, max(spare * 3 // 4, 0)) or "…" * bool(before)
