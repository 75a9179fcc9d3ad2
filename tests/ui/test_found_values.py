"""A value that was only found must not look like a statement that was proved."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor, QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from casework.ui.chat.messages import ReplyView
from tests.reports.exported import DOCUMENTS, read
from tests.support.case_driver import casework
from tests.support.scripted_model import call, says

pytestmark = pytest.mark.slow

SEARCH = call("files__search", path="auth.log", pattern="Failed password")
# Every value is in the evidence, and nothing there shows that it was a slip.
ANSWER = "198.51.100.9 mistyped a password twice [E1]."
LIMIT = "Finding values does not check the statements"


def is_green(colour):
    return colour.green() > max(colour.red(), colour.blue()) + 4


async def test_the_window_shows_found_values_with_no_green_and_says_what_was_not_checked(
    hands, model, log, monkeypatch
):
    await hands.drop(log)
    model.script(SEARCH, says(ANSWER))
    hands.ask("Who got in?")
    await hands.sees(f"1 of 2 values found in the cited evidence, and 1 calculated from it. {LIMIT}")

    reply = await hands.finds(ReplyView)
    picture = reply.grab().toImage()
    colours = {picture.pixel(x, y) for x in range(picture.width()) for y in range(picture.height())}
    assert not any(is_green(QColor(colour)) for colour in colours)

    tips = []
    monkeypatch.setattr(QToolTip, "showText", lambda _, text, __: tips.append(text))
    point = next(reply.answer.boxes())[1].center().toPoint()
    QApplication.sendEvent(reply.answer.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, point))
    assert LIMIT in tips[0]


async def test_each_report_says_what_was_not_checked(desk, model, log):
    await desk.attach(log)
    model.script(SEARCH, says(ANSWER))
    await desk.ask()

    assert all(LIMIT in " ".join(read(desk, name, with_chat=True).split()) for name in DOCUMENTS)


def test_the_command_line_says_what_was_not_checked(model, log):
    model.script(SEARCH, says(ANSWER))

    run = casework("ask", "case", "Who got in?", "--attach", log, "--base-url", model.url)

    assert LIMIT in run.stderr.decode()
