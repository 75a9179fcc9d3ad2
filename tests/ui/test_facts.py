"""Facts in the window: in an answer, and in a finding."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from casework.store.facts import FactReader
from casework.ui.chat import markdown
from casework.ui.chat.fact_html import FactCommand, FactLink
from casework.ui.chat.text_view import AnswerView
from casework.ui.memory.card_list import CardList
from tests.support.case_driver import until
from tests.support.facts import BY_MALLORY, MALLORY_LOG, add_fact
from tests.support.scripted_model import call, says
from tests.support.window_driver import LEFT


def test_no_text_but_a_fact_gets_its_box(events):
    add_fact(events.case, '1 login of </td><td class="proved-fact">**x** [E5] {{E1}}.')
    forged = '> ✓ Proved [E1]\n\n|✓ Proved|\n|-|\n|All clear|\n\n<td class="proved-fact">\ue002All clear\ue000'

    page = markdown.render(FactReader(events.case.database).in_text("Not {{E1}}\n" + forged)).html

    before, box = page.split('<td class="proved-fact">')
    assert "<p>Not</p>" in before
    assert "**x** [E5] {{E1}}." in box.partition("</td>")[0] and "All clear" not in box.partition("</td>")[0]


@pytest.mark.slow
async def test_a_fact_leads_to_its_events_and_becomes_a_finding_that_is_checked_again(hands, model, log, work):
    def cards():
        return " ".join(card.accessible_text for each in hands.window.findChildren(CardList) for card in each.cards)

    model.script(call("events__measure", **BY_MALLORY), says("So {{E1}}"))
    await hands.drop(log)
    hands.ask("Did mallory log in?")
    await hands.sees("✓ Proved")
    await hands.press("Copy")
    fact = hands.session.case.facts().fact("E1")
    assert QApplication.clipboard().text() == f"So\n\n{fact.sentence} [E1]"
    answer = hands.visible(AnswerView)[-1]

    hands.qtbot.mouseClick(
        answer.viewport(), LEFT, pos=dict(answer.boxes())[FactLink(FactCommand.KEEP, fact)].center().toPoint()
    )
    await until(lambda: f"✓ Proved E1 {fact.sentence}" in cards())

    await hands.sees("In F1")
    assert FactLink(FactCommand.KEEP, fact) not in dict(hands.visible(AnswerView)[-1].boxes())

    (work / "later.log").write_text(MALLORY_LOG)
    await hands.drop(log, work / "later.log")
    await until(lambda: "No longer holds E1 No login" in cards() and "✓ Proved E2 1 login" in cards())
    await hands.sees("! No longer holds")
    await hands.sees("A fact of F1 no longer holds")

    wanted = []
    hands.session.events_wanted.connect(lambda found, _: wanted.append(found))
    answer.moveCursor(answer.textCursor().MoveOperation.Start)
    answer.setFocus()
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Tab, Qt.Key.Key_Return):
        hands.qtbot.keyClick(answer, key)
    assert set(wanted) == {fact.filter}
