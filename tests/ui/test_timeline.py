from datetime import datetime

import pytest
from PySide6.QtCore import QPoint, Qt

from casework.records.memory import MemoryEntry, TimelineEvent
from casework.ui.memory.editor import MemoryEditor
from casework.ui.timeline.scale import from_time
from casework.ui.timeline.view import PAGE, TimelineView
from casework.workspace import exports
from tests.support.case_driver import until
from tests.support.window_driver import LEFT
from tests.ui.charting import accessible_text, click_piece, drag, open_tab, requests_for_evidence, scroll

pytestmark = pytest.mark.slow


async def happened(hands, memory, text, time, links=""):
    event = await memory.add(TimelineEvent, MemoryEntry(text=text, time=time, links=links))
    hands.session.catch_up()
    return event


async def three_hours(hands, desk):
    view, memory = open_tab(hands, desk, TimelineView)
    for text, hour in (("guessed", 6), ("entered", 12), ("left", 18)):
        await happened(hands, memory, text, f"2026-03-09 {hour:02}:00:00 UTC")
    await hands.sees("3 events", view)
    return view, memory


def point(view, clock, y=50):
    return QPoint(round(view.histogram.x_of(from_time(datetime.fromisoformat(f"2026-03-09T{clock}Z")))), y)


async def lists(view, *ids):
    await until(lambda: tuple(card.key for card in view.list.cards) == ids)


async def test_an_empty_timeline_leads_to_a_first_event_which_is_then_edited_by_keyboard(hands, desk):
    view, _ = open_tab(hands, desk, TimelineView)
    await hands.sees("No events yet", view)
    await hands.press("Add event…", view)
    editor = await hands.finds(MemoryEditor)
    hands.type(editor.inputs["text"], "<b>Logged</b> in")
    hands.type(editor.inputs["time"], "2026-03-09 08:21:44 +02:00", enter=True)

    await hands.sees("1 event", view)
    for part in ("2026-03-09 06:21:44 UTC", "<b>Logged</b> in", "“2026-03-09 08:21:44 +02:00”", "by the analyst"):
        assert part in accessible_text(view.list)

    view.list.choose("V1")
    hands.qtbot.keyClick(view.list, Qt.Key.Key_Return)
    hands.type((await hands.finds(MemoryEditor)).inputs["text"], " again", enter=True)
    await until(lambda: "in again" in accessible_text(view.list))


async def test_a_chip_or_a_key_opens_the_cited_lines(hands, desk, log):
    await desk.call("files__read", path=log)
    view, memory = open_tab(hands, desk, TimelineView)
    await happened(hands, memory, "Logged in", "2026-03-09 06:21:44 UTC", "E1:2, E1:4-5")
    await hands.sees("1 event", view)
    wanted = requests_for_evidence(hands)

    click_piece(hands, view.list, "E1:4-5")
    hands.type(view.list, "e")

    assert wanted == [("E1", 4, 5), ("E1", 2, 2)]


async def test_dragging_a_range_zooms_and_dragging_the_axis_pans(hands, desk):
    view, _ = await three_hours(hands, desk)

    drag(hands, view.histogram, point(view, "14:00"), point(view, "10:00"))
    await lists(view, "V2")
    drag(hands, view.histogram, point(view, "13:50", 90), point(view, "10:50", 90))
    await hands.sees("No events in this period", view)
    await hands.press("All", view)
    await lists(view, "V1", "V2", "V3")


async def test_the_wheel_zooms_about_the_pointer_and_a_click_zooms_into_a_bar(hands, desk):
    view, _ = await three_hours(hands, desk)
    before = point(view, "18:00")

    scroll(view.histogram, before, 4)
    await lists(view, "V3")
    assert abs(point(view, "18:00").x() - before.x()) <= 2

    bar = view.histogram.bars[0][0]
    hands.qtbot.mouseClick(view.histogram, LEFT, pos=QPoint(round(view.histogram.x_of(bar.at(0.5))), 50))
    assert view.histogram.period == bar


async def test_keys_zoom_pan_and_reset(hands, desk):
    view, _ = await three_hours(hands, desk)

    hands.type(view.histogram, "+")
    await lists(view, "V2")
    hands.type(view.histogram, "+")
    for _ in range(9):
        hands.qtbot.keyClick(view.histogram, Qt.Key.Key_Left)
    await lists(view, "V1")
    hands.type(view.histogram, "0")
    await lists(view, "V1", "V2", "V3")


async def test_events_at_one_instant_are_paged_and_none_is_missed(hands, desk):
    view, memory = open_tab(hands, desk, TimelineView)
    for number in range(PAGE + 2):
        await memory.add(TimelineEvent, MemoryEntry(text=f"Try {number}", time="2026-03-09 06:00:00 UTC"))
    hands.session.catch_up()
    await hands.sees(f"1–{PAGE} of {PAGE + 2} events", view)
    assert [count for _, count in view.histogram.bars] == [PAGE + 2]

    await hands.press("Later", view)

    await lists(view, f"V{PAGE + 1}", f"V{PAGE + 2}")


async def test_a_write_keeps_the_zoom_and_the_selection_and_another_case_drops_them(hands, desk, workspace):
    view, memory = await three_hours(hands, desk)
    hands.type(view.histogram, "+")
    await lists(view, "V2")
    view.list.choose("V2")
    period = view.histogram.period

    await happened(hands, memory, "looked round", "2026-03-09 11:00:00 UTC")
    hands.session.go(desk.case, desk.conversation)
    await lists(view, "V4", "V2")
    assert (view.histogram.period, view.list.current.key) == (period, "V2")

    hands.session.go(await workspace.create_case("Another"))
    await hands.sees("No events yet", view)
    hands.session.go(desk.case)
    await hands.sees("4 events", view)


async def test_a_hidden_tab_drops_redacted_text_at_once(hands, desk, workspace):
    view, memory = open_tab(hands, desk, TimelineView)
    await happened(hands, memory, "Typed hunter2secret", "2026-03-09 06:00:00 UTC")
    await hands.sees("1 event", view)
    hands.window.tabs.setCurrentIndex(0)

    await exports.redact(workspace, desk.case, "hunter2secret", "A password")
    hands.session.catch_up()
    assert view.list.cards == []

    hands.window.tabs.setCurrentWidget(view)
    assert not view.list.isVisible()
    await until(view.list.isVisible)
    assert "Typed" in accessible_text(view.list)
    assert "hunter2secret" not in accessible_text(view.list)
