import pytest
from PySide6.QtCore import QPoint, Qt

from casework.records.memory import Entity, MemoryEntry
from casework.ui.graph.view import MOST_ENTITIES
from casework.ui.memory.editor import MemoryEditor
from tests.support.case_driver import until
from tests.support.window_driver import LEFT
from tests.ui.charting import accessible_text, click_piece, drag, open_graph, requests_for_evidence, scroll
from tests.ui.intrusion import STORY, record

pytestmark = pytest.mark.slow


async def story(hands, desk, links=""):
    view, memory = open_graph(hands, desk)
    ids = await record(memory, STORY, links)
    hands.session.catch_up()
    await hands.sees("8 entities, 8 relations", view)
    return view, memory, ids


def point(view, item):
    at = view.canvas.on_screen(view.canvas.scene.box_of(item).centre)
    return QPoint(round(at.real), round(at.imag))


def positions(view, ids):
    return {value: point(view, item) for value, item in ids.items()}


async def test_an_empty_graph_leads_to_a_first_entity_and_a_relation_starts_at_the_chosen_one(hands, desk):
    view, memory = open_graph(hands, desk)
    await hands.sees("No entities yet", view)
    await hands.press("Add entity…", view)
    hands.type((await hands.finds(MemoryEditor)).inputs["text"], "203.0.113.77", enter=True)
    await hands.sees("1 entity, 0 relations", view)
    await memory.add(Entity, MemoryEntry(text="deploy"))

    hands.qtbot.mouseClick(view.canvas, LEFT, pos=point(view, "X1"))
    hands.type(view.canvas, "n")
    editor = await hands.finds(MemoryEditor)
    hands.type(editor.inputs["text"], "<i>used</i>")
    hands.type(editor.inputs["target"], "deploy", enter=True)

    await hands.sees("2 entities, 1 relation", view)
    assert "It <i>used</i> deploy" in accessible_text(view.details)


async def test_a_card_and_an_arrow_each_lead_to_their_evidence(hands, desk, log):
    await desk.call("files__read", path=log)
    view, memory, ids = await story(hands, desk, "E1:5")
    await memory.edit(await memory.get(ids["203.0.113.77"]), MemoryEntry(verdict="malicious", links="E1:4-5"))
    hands.session.catch_up()
    wanted = requests_for_evidence(hands)

    hands.qtbot.mouseClick(view.canvas, LEFT, pos=point(view, ids["203.0.113.77"]))
    await until(lambda: "IP 203.0.113[.]77 Malicious" in accessible_text(view.details))
    click_piece(hands, view.details, "E1:4-5")
    hands.window.tabs.setCurrentWidget(hands.window.graph)
    hands.qtbot.mouseClick(view.canvas, LEFT, pos=point(view, "L2"))
    assert "198.51.100[.]9 guessed deploy" in accessible_text(view.details)
    click_piece(hands, view.details, "E1:5")

    assert wanted == [("E1", 4, 5), ("E1", 5, 5)]


async def test_the_keyboard_alone_reaches_every_entity_and_a_relation_with_its_evidence(hands, desk, log):
    await desk.call("files__read", path=log)
    view, _, ids = await story(hands, desk, "E1:5")
    wanted = requests_for_evidence(hands)
    hands.qtbot.keyClick(view.canvas, Qt.Key.Key_Down)
    reached = [view.canvas.chosen]
    for start in reached:
        for key in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right):
            view.canvas.choose(start)
            hands.qtbot.keyClick(view.canvas, key)
            reached += {view.canvas.chosen} - set(reached)
    assert set(reached) == set(ids.values())

    view.canvas.choose(ids["deploy"])
    hands.type(view.canvas, "   ")
    assert view.canvas.accessibleName() == "Graph: deploy has a shell on bastion"
    hands.type(view.canvas, "e")
    assert wanted == [("E1", 5, 5)]


async def test_a_write_keeps_the_zoom_the_choice_and_every_place_even_a_dragged_one(hands, desk):
    view, memory, ids = await story(hands, desk)
    scroll(view.canvas, QPoint(200, 300), -1)
    start = point(view, ids["deploy"])
    drag(hands, view.canvas, start, start + QPoint(60, -30))
    hands.qtbot.mouseClick(view.canvas, LEFT, pos=point(view, ids["bastion"]))
    before = positions(view, ids)
    assert before["deploy"] == start + QPoint(60, -30)

    await record(memory, [("bastion", "connected to", "10.0.0.5")])
    hands.session.catch_up()
    await hands.sees("9 entities, 9 relations", view)

    assert positions(view, ids) == before
    assert "It connected to 10.0.0[.]5" in accessible_text(view.details)


async def test_the_background_pans_the_wheel_zooms_about_the_pointer_and_fit_undoes_both(hands, desk):
    view, _, ids = await story(hands, desk)
    await hands.press("Fit", view)
    fitted = positions(view, ids)

    drag(hands, view.canvas, QPoint(3, 3), QPoint(43, 23))
    assert positions(view, ids) == {value: at + QPoint(40, 20) for value, at in fitted.items()}
    pivot, zoom = point(view, ids["deploy"]), view.canvas.zoom
    scroll(view.canvas, pivot, 2)
    assert view.canvas.zoom > zoom
    assert (point(view, ids["deploy"]) - pivot).manhattanLength() <= 2

    await hands.press("Fit", view)
    assert positions(view, ids) == fitted


async def test_focus_shows_only_the_neighbours_and_ends_when_its_entity_is_removed(hands, desk):
    view, memory, ids = await story(hands, desk)
    whole = {name: box.centre for name, box in view.canvas.scene.boxes.items()}
    hands.qtbot.mouseClick(view.canvas, LEFT, pos=point(view, ids["deploy"]))

    click_piece(hands, view.details, "Neighbours only")
    await hands.sees("3 neighbours", view)
    shown = {entity.value for entity in view.canvas.scene.entities.values()}
    assert shown == {"deploy", "bastion", "203.0.113.77", "198.51.100.9"}

    await memory.remove(await memory.get(ids["deploy"]))
    hands.session.catch_up()
    await hands.sees("7 entities", view)
    assert view.canvas.scene.boxes[ids["bastion"]].centre == whole[ids["bastion"]]


async def test_the_bound_is_stated_and_an_entity_beyond_it_can_be_found(hands, desk):
    view, memory = open_graph(hands, desk)
    for number in range(1, MOST_ENTITIES + 4):
        await memory.add(Entity, MemoryEntry(text=f"192.0.2.{number}"))
    hands.session.catch_up()
    await hands.sees(f"At most {MOST_ENTITIES} entities are drawn: 3 not shown", view)
    assert "X1" not in view.canvas.scene.entities

    hands.type(view.search, "192.0.2[.]1", enter=True)
    await until(lambda: view.canvas.chosen == "X1")
    hands.type(view.search, "xyz", enter=True)
    await hands.sees("No entity matches", view)
