"""Keys, menus and citations reach the row that the analyst meant, and every popup can be read."""

import asyncio

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QPalette
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit, QMenu, QPushButton

from casework.records.calls import Decision
from casework.records.memory import Finding, MemoryEntry, Todo
from casework.records.settings import SavedRule
from casework.ui.settings.rules import RulesPage
from casework.ui.widgets import theme
from casework.workspace import rules
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import until
from tests.support.window_driver import LEFT
from tests.ui.test_graph import point, story
from tests.ui.test_memory_panel import Cards, pick

pytestmark = pytest.mark.slow

Key = Qt.Key


def press_menu_key(widget):
    """Send the event that Qt makes of the Menu key, with the position that Qt gives it."""
    conversation_ref = widget.inputMethodQuery(Qt.InputMethodQuery.ImCursorRectangle)
    conversation_ref = conversation_ref.center() if conversation_ref else QPoint()
    conversation_ref = conversation_ref if isinstance(conversation_ref, QPoint) else conversation_ref.toPoint()
    QApplication.sendEvent(
        widget,
        QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, conversation_ref, widget.mapToGlobal(conversation_ref)),
    )


def keys(cards):
    return [card.key for card in cards.list.cards]


async def filled(hands, desk, section, kind, count):
    hands.session.go(desk.case, desk.conversation)
    memory, cards = CaseMemory(desk.workspace, desk.case), Cards(hands, section)
    for number in range(count):
        await memory.add(kind, MemoryEntry(text=f"Item number {number}"))
    hands.session.catch_up()
    await until(lambda: len(keys(cards)) == min(count, 16))
    return memory, cards


@pytest.mark.parametrize(
    ("kind", "key", "state"),
    [(Finding, Key.Key_C, "confirmed"), (Finding, Key.Key_R, "rejected"), (Todo, Key.Key_Space, "done")],
)
async def test_a_key_then_down_then_the_key_again_changes_two_neighbours(hands, desk, kind, key, state):
    section = hands.window.panel.todos if kind is Todo else hands.window.panel.memory
    # More than a page, so that a rejected or finished item sorts off it.
    memory, cards = await filled(hands, desk, section, kind, 18)
    before = keys(cards)
    section.enter()
    await cards.press(Key.Key_Down)

    for place in (2, 3):
        await cards.press(Key.Key_Down)
        await cards.press(key)
        await until(lambda place=place: cards.text().lower().count(state) == place - 1)

    assert {item.id for item in await memory.page(kind, 20) if item.state == state} == set(before[2:4])
    assert keys(cards)[:15] == before[:15]


async def test_clicked_cards_stay_in_place_until_the_analyst_leaves_the_list(hands, desk):
    _, cards = await filled(hands, desk, hands.window.panel.memory, Finding, 3)
    hands.window.activateWindow()
    cards.section.enter()
    await until(cards.list.hasFocus)

    await cards.click("Reject")
    await cards.shows("F3 Rejected")
    assert keys(cards) == ["F3", "F2", "F1"]

    hands.window.chat.composer.setFocus()
    await until(lambda: keys(cards) == ["F2", "F1", "F3"])


async def test_the_calls_list_keeps_its_current_call_when_another_is_made(hands, desk, log):
    for _ in range(2):
        await desk.call("files__read", path=log)
    hands.session.go(desk.case, desk.conversation)
    calls = hands.window.calls.content
    hands.window.tabs.setCurrentWidget(hands.window.calls)
    await until(lambda: calls.table.topLevelItemCount() == 2)
    calls.table.setCurrentItem(calls.table.topLevelItem(1))

    await desk.call("files__read", path=log)
    calls.refresh()

    await until(lambda: calls.table.topLevelItemCount() == 3)
    assert [item.text(1) for item in calls.table.selectedItems()] == ["E1"]


async def test_two_clicks_on_one_spot_revoke_one_rule(hands):
    preferences = hands.session.workspace.preferences
    for host in ("a.example", "b.example"):
        rules.add_rule(preferences, SavedRule(Decision.DENY, host=host))
    page = RulesPage(hands.session)
    page.show()
    await asyncio.sleep(0)
    first = next(each for each in hands.visible(QPushButton, page) if each.text() == "Revoke")
    conversation_ref = first.mapTo(page, first.rect().center())

    for _ in range(2):
        hands.qtbot.mouseClick(page.childAt(conversation_ref), LEFT)
        await asyncio.sleep(0.05)

    assert [rule.host for rule in preferences.read().rules] == ["b.example"]
    page.deleteLater()


async def test_the_left_pane_keeps_its_row_when_rows_above_it_come_and_go(hands, desk, log):
    hands.session.go(desk.case, desk.conversation)
    await hands.session.refresh()
    await hands.drop(log)
    await hands.click_row(log.name)
    sidebar = hands.window.sidebar
    before = sidebar.currentRow()

    await hands.session.workspace.create_case("Another")
    await hands.session.refresh()
    await until(lambda: sidebar.rows[before].text != log.name)
    press_menu_key(sidebar)

    assert sidebar.rows[sidebar.currentRow()].text == log.name
    pick(hands, "Show its events")


async def test_the_menu_key_in_the_left_pane_acts_on_the_conversation_in_view(hands, desk):
    hands.session.go(desk.case, desk.conversation)
    await hands.session.refresh()

    press_menu_key(hands.window.sidebar)

    (menu,) = hands.visible(QMenu)
    assert "Archive conversation" in [action.text() for action in menu.actions()]
    menu.close()


async def test_the_menu_key_on_the_graph_acts_on_the_chosen_entity(hands, desk):
    view, _, ids = await story(hands, desk)
    entity = next(iter(ids.values()))
    hands.qtbot.mouseClick(view.canvas, LEFT, pos=point(view, entity))
    view.details.go_to(1)

    press_menu_key(view.canvas)

    assert view.details.current.key == entity
    pick(hands, "Neighbours only")


@pytest.mark.parametrize("size", [(1280, 720), (1100, 620), (1440, 880)])
async def test_a_citation_shows_its_line_from_the_start_at_any_size(hands, desk, tmp_path, size):
    path = tmp_path / "long.log"
    path.write_text("".join(f"entry {number} {'word ' * (number * 37 % 90)}\n" for number in range(1, 1301)))
    call = await desk.call("files__read", path=path)
    hands.session.go(desk.case, desk.conversation)
    hands.window.resize(*size)
    view = hands.window.evidence.output.text.view

    async def shows(line):
        await until(lambda: view.extraSelections() and view.first + view.textCursor().blockNumber() == line)
        await asyncio.sleep(0.05)
        box = view.blockBoundingGeometry(view.textCursor().block()).translated(view.contentOffset())
        assert 0 <= box.top() < view.viewport().height() / 2 or 0 <= box.top() < box.bottom() <= view.height()
        assert box.bottom() <= view.height() or view.firstVisibleBlock() == view.textCursor().block()

    for line in (700, 2, 12, 999, call.lines, 1100):
        hands.session.evidence_wanted.emit(call.id, line, line)
        await shows(line)
    hands.window.resize(size[0] - 60, size[1] - 80)
    await shows(1100)
    view.wrap(False)
    await shows(1100)

    hands.qtbot.keyClick(view, Key.Key_Home, Qt.KeyboardModifier.ControlModifier)
    hands.window.resize(*size)
    await asyncio.sleep(0.05)
    assert view.firstVisibleBlock().blockNumber() == 0


@pytest.mark.parametrize("name", ["light", "dark"])
async def test_every_popup_has_the_theme_s_background_and_text(hands, tmp_path, name):
    hands.session.workspace.preferences.update(theme=name)
    hands.window.apply_theme()
    hands.type(hands.window.chat.composer.input, "/")
    dialog = QFileDialog(hands.window, directory=str(tmp_path), options=QFileDialog.Option.DontUseNativeDialog)
    file_names = dialog.findChild(QLineEdit).completer().popup()
    choices = [combo.view() for combo in hands.window.findChildren(QComboBox)]

    for popup in (hands.window.chat.composer.completion, file_names, *choices, *hands.window.findChildren(QMenu)):
        popup.setFixedSize(300, 400)
        picture = popup.grab().toImage()
        background = picture.pixelColor(150, 396)

        assert background.alpha() == 255, popup
        assert abs(background.lightness() - popup.palette().color(QPalette.ColorRole.Text).lightness()) > 128, popup
        assert abs(background.lightness() - theme.colour("page").lightness()) < 64, popup
    dialog.deleteLater()
