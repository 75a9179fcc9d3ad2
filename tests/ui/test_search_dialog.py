"""Searching all cases, by keyboard and by mouse."""

import pytest
from PySide6.QtCore import Qt

from casework.records.memory import Entity, MemoryEntry, TimelineEvent, Todo
from casework.ui.search_dialog import SearchDialog
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import until
from tests.support.scripted_model import says
from tests.support.window_driver import LEFT


@pytest.fixture
async def palette(hands, desk, workspace):
    hands.session.go(await workspace.create_case("Another case"))
    await until(hands.window.isActiveWindow)
    hands.qtbot.keyClick(hands.window, Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    return await hands.finds(SearchDialog)


@pytest.mark.parametrize(
    ("kind", "entry", "typed"),
    [
        (Entity, MemoryEntry(text="evil.example.org"), "EVIL[.]example"),
        (TimelineEvent, MemoryEntry(text="First login", time="2026-03-09 06:21:44 UTC"), "login first"),
    ],
)
async def test_enter_pressed_at_once_leads_to_the_item_in_its_case(hands, desk, palette, kind, entry, typed):
    item = await CaseMemory(desk.workspace, desk.case).add(kind, entry)

    hands.type(palette.input, typed, enter=True)

    listed = hands.window.panel.memory.list
    await until(lambda: listed.current and listed.current.key == item.id)
    assert hands.session.case.folder == desk.case.folder


async def test_the_arrows_choose_among_results(hands, desk, palette):
    for text in ("Reset one", "Reset two"):
        await CaseMemory(desk.workspace, desk.case).add(Todo, MemoryEntry(text=text))
    hands.type(palette.input, "reset")
    _, second = await until(lambda: palette.hits)

    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        hands.qtbot.keyClick(palette.input, key)

    listed = hands.window.panel.todos.list
    await until(lambda: listed.current and listed.current.key == second.id)
    assert len(listed.cards) == 2


async def test_a_click_on_a_message_opens_its_conversation(hands, desk, palette, model):
    model.script(says("It was the cleaner."))
    await desk.ask()
    await desk.case.start_conversation()
    hands.type(palette.input, "cleaner")
    await until(lambda: palette.hits)

    results = palette.results
    hands.qtbot.mouseClick(results.viewport(), LEFT, pos=results.box(0).center())

    await until(lambda: hands.session.conversation_ref.folder == desk.case.folder)
    assert hands.session.conversation == desk.conversation


async def test_a_search_from_the_sidebar_that_finds_nothing_says_so_and_stays_open(hands, desk):
    await hands.click_row("Search everything")
    palette = await hands.finds(SearchDialog)

    hands.type(palette.input, '100% "<b>', enter=True)

    await hands.sees("No title, message or item of memory contains", palette)
    assert palette.isVisible()
