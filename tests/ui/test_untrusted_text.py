"""Text from users, models and tools stays text."""

import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QLabel, QWidget

from casework.records.claims import Claim, Verdict
from casework.ui.approval import ApprovalDialog
from casework.ui.chat.call_card import CallCard
from casework.ui.chat.text_view import AnswerView
from tests.support.scripted_model import call, says
from tests.support.window_driver import LEFT

MARKUP = "<b>x</b><img src=a.png>"


@pytest.fixture
def answer(hands):
    made = AnswerView()
    made.setParent(hands.window)
    return made


@pytest.mark.parametrize(
    "text",
    [
        "List<String> and <b>bold</b> and <script>x</script>",
        "![logo](a.png) and [your bank](http://198.51.100.1/) and <http://198.51.100.1/>",
        r"\\server\share\*.exe and C:\Users\_x\[a] and &lt;",
        "__init__.py and files__search and _a_",
        "[E9]: http://198.51.100.1/",
    ],
)
async def test_markup_in_an_answer_is_shown_as_it_was_written(answer, text):
    answer.present(text)

    assert answer.toPlainText() == text
    assert "<img" not in answer.toHtml()
    assert all(href.isdecimal() for href in re.findall('<a href="([^"]*)"', answer.toHtml()))


async def test_an_answer_cannot_forge_a_mark_or_hide_text(answer):
    answer.present("\ue001trusted\ue000 \u202egpj.exe")

    assert list(answer.boxes()) == []
    assert answer.toPlainText() == "⟨U+E001⟩trusted⟨U+E000⟩ ⟨U+202E⟩gpj.exe"


async def test_marks_keep_their_places_in_tables_and_code(answer):
    text = "😀 | a | b |\n|---|---|---|\n| x | **7** | `root` [E1, E2:3-4] |"
    claims = [
        Claim(
            value=value,
            kind="text",
            verdict=Verdict.SUPPORTED,
            start=text.index(value),
            end=text.index(value) + len(value),
        )
        for value in ("7", "root")
    ]
    answer.show()
    answer.present(text, claims)

    marks = [getattr(mark, "value", str(mark)) for mark, _ in answer.boxes()]
    assert marks == ["7", "root", "E1", "E2:3-4"]


async def test_no_file_is_ever_loaded_into_an_answer(answer, work):
    QImage(4, 4, QImage.Format.Format_RGB32).save(str(work / "a.png"))

    loaded = answer.document().resource(QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(work / "a.png"))

    assert loaded.isNull()


async def test_no_label_or_tooltip_of_the_window_takes_markup(hands, model):
    model.script(call("files__read", path=MARKUP), call("shell__run", command=MARKUP), says(MARKUP))
    hands.ask(MARKUP)
    await hands.finds(ApprovalDialog)
    hands.qtbot.mouseClick(await hands.finds(CallCard), LEFT)

    labels = hands.window.findChildren(QLabel)
    tips = [widget.toolTip() for widget in hands.window.findChildren(QWidget)]
    tips += [hands.window.sidebar.item(index).toolTip() for index in range(hands.window.sidebar.count())]

    assert {label.textFormat() for label in labels if "<" in label.text()} == {Qt.TextFormat.PlainText}
    assert any("&lt;img" in tip for tip in tips)
    assert not any("<img" in tip for tip in tips)
