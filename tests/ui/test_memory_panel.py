"""Case memory and to-dos, by mouse and keyboard."""

import asyncio
import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu

from casework.records.memory import (
    Entity,
    Finding,
    FindingState,
    MemoryEntry,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.store.memory import updates
from casework.ui.memory.editor import MemoryEditor
from casework.ui.memory.history import HistoryDialog
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import casework, until
from tests.support.scripted_model import call, says
from tests.support.window_driver import LEFT

pytestmark = pytest.mark.slow

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier


class Cards:
    """One of the two lists, as it is seen and handled."""

    def __init__(self, hands, section):
        self.hands, self.section, self.list = hands, section, section.list

    def text(self):
        return "\n".join(card.accessible_text for card in self.list.cards)

    async def shows(self, text):
        try:
            await until(lambda: text in self.text())
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in:\n{self.text()}") from None

    async def click(self, text):
        def found():
            return [(r, p) for r in range(len(self.list.cards)) for p in self.list.placed(r) if p.piece.text == text]

        row, placed = (await until(found))[0]
        self.list.scrollTo(self.list.model().index(row))
        position = (placed.box.center() + self.list.origin(row)).toPoint()
        self.hands.qtbot.mouseClick(self.list.viewport(), LEFT, pos=position)

    async def press(self, key, *modifiers, on=""):
        if on:
            await self.shows(on)
            self.hands.qtbot.keyClick(self.list, Key.Key_Home)
            for _ in range(next(row for row, card in enumerate(self.list.cards) if on in card.accessible_text)):
                self.hands.qtbot.keyClick(self.list, Key.Key_Down)
        self.hands.qtbot.keyClick(self.list, key, *modifiers)


@pytest.fixture
def notes(hands):
    return Cards(hands, hands.window.panel.memory)


@pytest.fixture
def todos(hands):
    return Cards(hands, hands.window.panel.todos)


@pytest.fixture
async def memory(hands, desk, log):
    await desk.call("files__read", path=log)
    hands.session.go(desk.case, desk.conversation)
    return CaseMemory(desk.workspace, desk.case)


@pytest.fixture
def record(hands, memory):
    async def add(kind, text, **fields):
        item = await memory.add(kind, MemoryEntry(text=text, **fields))
        hands.session.catch_up()
        return item

    return add


def pick(hands, text):
    (menu,) = hands.visible(QMenu)
    (action,) = [action for action in menu.actions() if action.text().startswith(text)]
    hands.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


async def test_with_no_case_the_lists_say_what_to_do_and_a_first_to_do_makes_one(hands, notes, todos):
    await notes.shows("Select text in the evidence")
    await todos.press(Key.Key_N, on="No to-dos yet")

    hands.type((await hands.finds(MemoryEditor)).inputs["text"], "Call the owner", enter=True)

    await todos.shows("Call the owner")
    assert todos.section.heading.text() == "To-do 1"


async def test_a_finding_shows_what_is_unsupported_leads_to_its_line_and_is_confirmed(hands, notes, memory, record):
    finding = await record(Finding, "deploy came from 192.0.2.44", interpretation="A guess", links="E1:5")
    await notes.shows("F1 Draft Medium confidence")
    await notes.shows("Interpretation A guess ✗ 192.0.2.44 is in no evidence")

    await notes.click("E1:5")
    (line,) = await until(hands.window.evidence.output.text.view.extraSelections)
    await notes.click("Confirm")

    await notes.shows("F1 Confirmed")
    assert "Accepted password for deploy" in line.cursor.selectedText()
    assert (await memory.get(finding.id)).state is FindingState.CONFIRMED


async def test_a_url_within_a_url_is_defanged_too(notes, record):
    await record(Entity, "ftp://go.example.org/?to=https://evil.example.net/a")

    await notes.shows("URL fxp://go[.]example[.]org/?to=hxxps://evil[.]example[.]net/a")


async def test_keys_reject_remove_and_undo(notes, memory, record):
    await record(Finding, "Nothing happened")
    entity = await record(Entity, "HTTP://Evil.example.org/a.sh", verdict="malicious", tags="c2")
    await notes.shows("URL hxxp://evil[.]example[.]org/a.sh Malicious #c2")

    await notes.press(Key.Key_R, on="cites no evidence")
    await notes.shows("F1 Rejected")
    await notes.press(Key.Key_Delete, on="hxxp")
    await until(lambda: "hxxp" not in notes.text())
    await notes.hands.sees(f"Removed {entity.id}.")
    await notes.press(Key.Key_Z, CONTROL)

    await notes.shows("hxxp")
    assert [each.action for each in await memory.history(entity.id)] == ["recorded", "revised", "undone"]


async def test_a_removed_item_is_found_and_restored_later(hands, notes, memory, record):
    await memory.remove(question := await record(OpenQuestion, "Who owns it?"))
    await notes.press(Key.Key_N)
    pick(hands, "Show removed")

    await notes.click("Restore")

    await hands.sees(f"Restored {question.id}.")
    assert not (await memory.get(question.id)).removed


async def test_a_double_press_ticks_once_and_makes_no_conflict(hands, todos, memory, record):
    await record(Todo, "Reset it", priority="high", due="2020-01-02")
    await todos.press(Key.Key_Space, on="Reset it High Overdue 2020-01-02")
    await todos.press(Key.Key_Space)
    await todos.shows("Done: Reset it")

    await todos.click("Done:")

    await todos.shows("To do: Reset it")
    assert await memory.conflicts() == []


async def test_a_to_do_handed_over_waits_in_the_composer_and_the_assistant_ticks_it(hands, todos, record, model):
    todo = await record(Todo, "List the logins", links="E1")
    model.script(call("todo__update", id=todo.id, state="done"), says("Done."))
    field = hands.window.chat.composer.input
    hands.type(field, "Be brief.")

    await todos.click("To assistant")
    assert field.toPlainText().startswith(f"Be brief.\nWork on to-do {todo.id}: List the logins")
    assert model.requests == []
    hands.ask("")
    await todos.press(Key.Key_H, on="Done: List the logins")

    history = await hands.finds(HistoryDialog)
    for text in ("Recorded by the analyst", "Revised by the assistant", "was: open"):
        await hands.sees(text, history)
    await hands.press("Undo the last change")
    await todos.shows("To do: List the logins")


async def test_what_another_process_writes_appears(todos, memory, desk):
    arguments = json.dumps({"title": "<b>From</b> the \u202eterminal"})
    await asyncio.to_thread(casework, "call", desk.case.folder, "todo__add", arguments)

    await todos.shows("<b>From</b> the")


@pytest.mark.parametrize(
    ("kind", "good", "name", "wrong", "right"),
    [
        (Finding, {}, "technique", "brute force", "t1110"),
        (TimelineEvent, {}, "time", "soon", "2026-03-09 06:21:44 UTC"),
        (Relation, {"subject": "gate"}, "target", "nobody", "deploy"),
        (OpenQuestion, {}, "links", "E9", "E1:2"),
    ],
)
async def test_a_wrong_value_keeps_the_editor_open_with_all_that_was_typed(
    hands, notes, memory, record, kind, good, name, wrong, right
):
    await record(Entity, "gate")
    await record(Entity, "deploy")
    hands.window.panel.memory_actions.add(kind)
    editor = await hands.finds(MemoryEditor)
    for field, text in {"text": "was used", **good, name: wrong}.items():
        hands.type(editor.inputs[field], text)
    await hands.press("Add", editor)

    assert wrong in await until(editor.problem.text)
    assert await memory.page(kind, 5) == []
    editor.inputs[name].selectAll()
    hands.type(editor.inputs[name], right, enter=True)

    await until(lambda: notes.list.current and "was used" in notes.list.current.accessible_text)
    assert len(await memory.page(kind, 5)) == 1


@pytest.mark.parametrize(("choice", "title"), [("Apply", "Reset it now"), ("Dismiss", "Lock it")])
async def test_an_edit_that_came_second_is_shown_beside_the_first(hands, todos, memory, record, choice, title):
    todo = await record(Todo, "Reset it")
    await todos.press(Key.Key_Return, on="Reset it")
    editor = await hands.finds(MemoryEditor)
    await memory.edit(todo, MemoryEntry(text="Lock it", priority="high"))

    hands.type(editor.inputs["text"], " now", enter=True)
    await todos.shows("Title now: Lock it The analyst wanted: Reset it now")
    await todos.click(choice)

    await until(lambda: "Conflict" not in todos.text())
    await todos.shows(f"To do: {title} High")


async def test_a_question_is_answered_by_a_finding(hands, notes, record):
    await record(Finding, "The team owns it")
    await record(OpenQuestion, "Who owns it?")
    await notes.press(Key.Key_A, on="Open question")

    chooser = (await hands.finds(MemoryEditor)).inputs["answer"]
    for key in (Key.Key_Down, Key.Key_Return):
        hands.qtbot.keyClick(chooser, key)

    await notes.shows("Answered Who owns it? F1")


async def test_text_selected_in_evidence_becomes_an_entity_that_cites_its_line(hands, notes, memory):
    hands.session.evidence_wanted.emit("E1", None, None)
    view = hands.window.evidence.output.text.view
    await until(lambda: view.find("203.0.113.77"))
    conversation_ref = view.cursorRect().center()
    QApplication.sendEvent(
        view.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, conversation_ref, conversation_ref)
    )

    pick(hands, "Make an entity")
    await hands.press("Add", await hands.finds(MemoryEditor))

    await notes.shows("IP 203.0.113[.]77 E1:4")


async def test_an_entity_leads_to_the_other_case_that_has_it(hands, notes, record, workspace):
    other = await workspace.create_case("Phishing")
    await CaseMemory(workspace, other).add(Entity, MemoryEntry(text="evil.example.org", tags="sender"))
    await record(Entity, "EVIL[.]example.org")

    await notes.click("also in 1 other case")
    pick(hands, "Phishing")

    await until(lambda: notes.list.current and "#sender" in notes.list.current.accessible_text)
    assert hands.session.case is other


async def test_a_long_list_is_paged_and_filtered(hands, notes, record):
    for number in range(20):
        await record(Entity, f"user_{number:02}")
    await notes.shows("20 entities. Showing the first 15.")
    assert "user_00" not in notes.text()

    await notes.press(Key.Key_Return, on="Show more")
    await notes.shows("user_00")
    hands.type(notes.section.filter, "_07")

    await until(lambda: notes.text() == "Other user_07")


async def test_in_a_low_window_evidence_keeps_its_room_and_the_lists_take_turns(hands, notes, todos, memory):
    hands.window.resize(1280, 720)
    hands.session.evidence_wanted.emit("E1", None, None)
    await until(lambda: not todos.list.isVisible())
    await until(hands.window.isActiveWindow)

    hands.qtbot.keyClick(hands.window, Key.Key_T, CONTROL)

    await until(lambda: todos.list.height() > 150)
    assert (todos.list.hasFocus(), notes.list.isVisible()) == (True, False)
    assert hands.window.evidence.height() > 330


async def test_an_affected_finding_says_what_changed_until_the_mark_is_cleared(hands, desk, notes, record):
    finding = await record(Finding, "deploy logged in at 06:21", severity="high")
    sentence = "After this was written, the time zone of auth.log was set to Asia/Tokyo."
    updates.mark_affected(desk.case.store.memory, finding, sentence)
    hands.session.catch_up()
    await notes.shows("F1 Draft High severity")
    await notes.shows(f"Affected {sentence}")

    await notes.click("Clear the mark")

    await until(lambda: "Affected" not in notes.text())
