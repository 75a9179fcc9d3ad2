"""The analyst's jobs in the Events view, by real clicks and keys."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QListWidget, QMenu, QPushButton

from casework.records.browsing import EventFilter
from casework.records.memory import Finding
from casework.ui.events.navigation import LoadState
from casework.ui.memory.editor import MemoryEditor
from casework.ui.record_actions import VerificationDialog
from casework.workspace import Workspace
from casework.workspace.memory import CaseMemory
from tests.logs.test_host_views import JOURNAL, STARTS
from tests.support.case_driver import until
from tests.support.window_driver import LEFT
from tests.ui.charting import drag
from tests.ui.test_memory_panel import pick
from tests.ui.test_right_row import press_menu_key

Key, Modifier = Qt.Key, Qt.KeyboardModifier
START = datetime(2026, 3, 9, 9, tzinfo=UTC)
ROWS = 1200


def write_log(path):
    """Write one event every ten seconds. Every third is on db, and only the 700th is of the account eve."""
    with path.open("w") as stream:
        for number in range(ROWS):
            record = {
                "time": (START + timedelta(seconds=10 * number)).isoformat(),
                "host": "web" if number % 3 else "db",
                "user": "eve" if number == 699 else f"user{number % 2}",
                "message": rf"opened C:\Data\file{number}.txt from 192.0.2.{number % 4 + 1}",
                "ticket": f"T{number % 5}",
            }
            stream.write(json.dumps(record) + "\n")
    return path


class EventsDriver:
    def __init__(self, hands):
        self.hands, self.view = hands, hands.window.events.content
        self.grid, self.field = self.view.grid, self.view.filter_bar.field

    @property
    def chips(self):
        return [chip.part.text for chip in self.view.filter_bar.chips]

    @property
    def ref(self):
        return self.grid.current_row and self.grid.current_row.ref

    async def shows(self, count=None, *, ref=None):
        navigator = self.view.navigator

        def ready():
            shown = navigator.state is LoadState.SHOWN and (self.grid.in_sight() or not count)
            return shown and count in (None, self.grid.rows.count) and ref in (None, self.ref)

        await until(ready)
        if ref:
            assert ref in [row.ref for row in self.grid.in_sight()]

    async def filter(self, text, count):
        self.hands.type(self.field, text, enter=True)
        await until(lambda: not self.field.text())
        await self.shows(count)

    async def key(self, key, modifier=Modifier.NoModifier, on=None):
        widget = on or self.grid
        self.hands.window.activateWindow()
        widget.setFocus()
        await until(widget.hasFocus)
        self.hands.qtbot.keyClick(widget, key, modifier)

    def click(self, position, name, modifier=Modifier.NoModifier):
        self.hands.qtbot.mouseClick(self.grid.viewport(), LEFT, modifier, self.grid.cell_box(position, name).center())

    def right_click(self, point):
        where = point, self.grid.viewport().mapToGlobal(point)
        QApplication.sendEvent(self.grid.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, *where))

    def heading(self, name):
        return QPoint(self.grid.cell_box(self.grid.top, name).center().x(), 12)

    async def answer(self, *texts):
        dialog = await self.hands.finds(QDialog)
        for field, text in zip(dialog.findChildren(QLineEdit), texts, strict=False):
            field.clear()
            self.hands.type(field, text)
        self.hands.qtbot.keyClick(field, Key.Key_Return)
        await until(lambda: dialog not in self.hands.visible(QDialog))


async def open_events(hands, path, count):
    await hands.session.require_case()
    await hands.session.attach([path])
    hands.session.events_wanted.emit(EventFilter(), "")
    events = EventsDriver(hands)
    await events.shows(count)
    return events


@pytest.fixture
async def events(hands, work):
    return await open_events(hands, write_log(work / "app.jsonl"), ROWS)


async def test_filters_narrow_the_grid_and_back_restores_the_row_and_none_of_it_makes_evidence(hands, events):
    wanted = []
    hands.session.record_wanted.connect(wanted.append)
    await events.key(Key.Key_End)
    await until(lambda: set(wanted) == {"S1:1200"})
    top = events.grid.top

    await events.filter("host:db", 400)
    await hands.sees("400 of 1,200 events", events.view)
    await events.filter(r"C:\Data\file699.", 1)
    events.click(0, "user")
    assert events.chips == ["host:db", r'"C:\Data\file699."'] and wanted[-1] == "S1:700"

    hands.qtbot.mouseClick(events.view.filter_bar.chips[1].cross, LEFT)
    await events.shows(400, ref="S1:700")
    for _ in range(3):
        await events.key(Key.Key_Left, Modifier.AltModifier)
    await events.shows(ROWS, ref="S1:1200")
    assert (events.grid.top, events.chips) == (top, [])
    await hands.press("→", events.view)
    await events.shows(400)
    assert hands.session.case.calls() == []


@pytest.mark.slow
async def test_the_filter_bar_completes_edits_and_explains(hands, events):
    suggestions = events.view.completer
    await events.key(Key.Key_Slash)
    assert events.field.hasFocus()
    hands.type(events.field, "tick")
    await until(suggestions.isVisible)
    hands.qtbot.keyClick(events.field, Key.Key_Tab)
    await until(lambda: suggestions.count() == 5)
    hands.qtbot.keyClick(events.field, Key.Key_Down)
    hands.qtbot.keyClick(events.field, Key.Key_Return)
    await events.shows(240)
    assert events.chips == ["fields.ticket:T0"]

    hands.qtbot.mouseClick(events.view.filter_bar.chips[0].label, LEFT)
    await events.filter(",T1", 480)
    assert events.chips == ["fields.ticket:T0,T1"]

    hands.type(events.field, "hots:db", enter=True)
    await hands.sees("The nearest is host", events.view)
    hands.qtbot.keyClick(events.field, Key.Key_Escape)
    await events.filter("nowhere", 0)
    await hands.sees("Searched 1,200 events for:  fields.ticket:T0,T1  ·  nowhere", events.view)
    hands.qtbot.keyClick(events.field, Key.Key_Backspace)
    await events.shows(480)


@pytest.mark.slow
async def test_a_value_leads_to_its_events_and_to_the_counts_of_its_column(hands, events):
    events.click(0, "host")
    press_menu_key(events.grid)
    pick(hands, "Leave out")
    await events.shows(800)
    await hands.press("←", events.view)
    await events.shows(ROWS, ref="S1:1")

    events.grid.fit("summary")
    events.grid.horizontalScrollBar().setValue(events.grid.horizontalScrollBar().maximum())
    summary, box = events.grid.text_of(events.grid.current_row, "summary"), events.grid.cell_box(0, "summary")
    before = events.grid.fontMetrics().horizontalAdvance(summary[: summary.index("192.0.2.1") + 5])
    events.right_click(box.topLeft() + QPoint(before, 14))
    assert hands.visible(QMenu)[0].actions()[0].text() == "192.0.2.1"
    pick(hands, "Only this")
    await events.shows(300, ref="S1:1")
    await hands.press("←", events.view)
    await events.shows(ROWS)

    events.grid.horizontalScrollBar().setValue(0)
    events.right_click(events.grid.cell_box(3, "user").center())
    pick(hands, "Count by this column")
    await hands.press("Rarest first", events.view)
    counts = events.view.counts
    await until(lambda: [(each.value, each.events) for each in counts.model.counts][:2] == [("eve", 1), ("user1", 599)])
    await events.key(Key.Key_Return, on=counts.table)
    await events.shows(1)
    assert events.chips == ["user:eve"] and events.grid.isVisible()
    await hands.press("←", events.view)
    await until(counts.isVisible)


@pytest.mark.slow
async def test_the_histogram_zooms_and_jumps_and_times_follow_the_chosen_zone(launch, workspace, work):
    async with launch(workspace) as hands:
        events = await open_events(hands, write_log(work / "app.jsonl"), ROWS)
        histogram = events.view.histogram
        await until(lambda: histogram.bars)
        half = histogram.width() // 2
        hands.qtbot.mouseClick(histogram, LEFT, pos=QPoint(half, 40))
        await until(lambda: events.ref)
        assert abs(events.grid.current - ROWS // 2) <= 12

        drag(hands, histogram, QPoint(1, 40), QPoint(half // 2, 40))
        await until(lambda: events.grid.rows.count == 300 and histogram.period.length == 3_000_000)
        assert events.chips == ["2026-03-09 09:00 to 09:50 UTC"]
        await events.key(Key.Key_Right, Modifier.ShiftModifier, histogram)
        await events.key(Key.Key_Return, on=histogram)
        await until(lambda: 0 < events.grid.rows.count < 10)
        await events.key(Key.Key_0, on=histogram)
        await events.shows(ROWS)

        hands.choose("Times in UTC", "Another zone")
        await events.answer("tokyo")
        await hands.sees("Times in Asia/Tokyo")
        await events.shows(ROWS)
        await events.key(Key.Key_G, Modifier.ControlModifier)
        await events.answer("19:00")
        await events.shows(ref="S1:361")
        assert "Time: 2026-03-09 19:00:00.000 UTC+09:00" in events.grid.accessibleDescription()
        hands.choose("Views", "Time range")
        await events.answer("19:00", "18:00")
        await hands.sees("The end must be later")
        await events.answer("19:00", "19:01")
        await events.shows(6)
        assert events.chips == ["2026-03-09 19:00 to 19:01 Asia/Tokyo"]

    async with launch(Workspace()) as hands:
        await hands.sees("Times in Asia/Tokyo")


@pytest.mark.slow
async def test_columns_are_chosen_moved_and_sorted_and_the_view_is_saved_exported_and_run(hands, events, work):
    header, case = events.grid.header, hands.session.case
    hands.choose("Columns", "Choose columns")
    names = (await hands.finds(QDialog)).findChild(QListWidget)
    names.setCurrentItem(names.findItems("fields.ticket", Qt.MatchFlag.MatchExactly)[0])
    hands.qtbot.keyClick(names, Key.Key_Space)
    await hands.press("Show")
    await until(lambda: header.names[-1] == "fields.ticket")
    drag(hands, header.viewport(), events.heading("user"), events.heading("host") - QPoint(15, 0))
    await until(lambda: header.names[:3] == ("timestamp", "user", "host"))
    edge, width = QPoint(events.grid.cell_box(0, "user").right(), 12), events.grid.cell_box(0, "user").width()
    drag(hands, header.viewport(), edge, edge + QPoint(40, 0))
    hands.qtbot.mouseClick(header.viewport(), LEFT, pos=events.heading("user"))
    await until(lambda: events.grid.in_sight()[0].cells[1] == "eve")
    assert events.grid.cell_box(0, "user").width() == width + 40

    await hands.press("SQL", events.view)
    hands.type(events.view.sql.condition, "host = = 'db'", enter=True)
    await hands.sees("These events cannot be shown", events.view)
    events.view.sql.condition.clear()
    hands.type(events.view.sql.condition, "host = 'db'", enter=True)
    await events.shows(400)
    await until(lambda: "host = 'db'" in events.view.sql.query.toPlainText())
    await hands.press("Run and record", events.view)
    await hands.sees("Saved as E1. 400 rows", events.view)
    assert [(call.tool, call.asked_by) for call in case.calls()] == [("logs__query", "analyst")]

    hands.choose("Views", "Save this view")
    await events.answer("R&D")
    await hands.sees("Saved the view", events.view)
    await until(lambda: events.view.commands.saved)
    hands.choose("Views", "All events")
    await events.shows(ROWS)
    hands.choose("Views", "R&&D")
    await events.shows(400)
    await hands.press("Export CSV", events.view)
    chooser = await hands.finds(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(work / "out.csv"))
    chooser.accept()
    await hands.sees("Saved 400 events as out.csv", events.view)
    rows = list(csv.DictReader((work / "out.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["user"], rows[0]["fields.ticket"]) == (400, "eve", "T4")
    assert case.store.view_exports.count() == 1
    hands.choose("Views", "Remove a saved view", "R&&D")
    await until(lambda: not events.view.commands.saved)


@pytest.mark.slow
async def test_rows_are_starred_tagged_commented_cited_and_asked_about(hands, events):
    def marks():
        return [(row.starred, row.tags, row.comments) for row in events.grid.in_sight()[:5]]

    events.click(4, None)
    events.click(0, "host")
    events.click(2, "host", Modifier.ShiftModifier)
    events.click(1, "host", Modifier.ControlModifier)
    await events.key(Key.Key_S)
    await events.key(Key.Key_T)
    await events.answer("odd")
    await events.key(Key.Key_C)
    hands.type((await hands.finds(QDialog)).text, "Ask the owner", enter=True)
    marked, plain = (True, ("odd",), 1), (False, (), 0)
    await until(lambda: marks() == [marked, plain, marked, plain, (True, (), 0)] and not hands.visible(QDialog))

    await events.key(Key.Key_F)
    hands.type((await hands.finds(MemoryEditor)).inputs["text"], "Two files were opened", enter=True)
    await hands.sees("Added the finding F1", events.view)
    (finding,) = await CaseMemory(hands.session.workspace, hands.session.case).page(Finding, 9)
    assert (await hands.session.marks.records_of(finding)).refs == ("S1:1", "S1:3")

    await hands.press("Starred only", events.view)
    await events.shows(3)
    await events.key(Key.Key_A, Modifier.ControlModifier)
    await hands.press("Ask about the selection", events.view)
    await until(lambda: "Read the records in E2" in hands.window.chat.composer.input.toPlainText())
    assert hands.session.case.record("E2").lines == 3


@pytest.mark.slow
async def test_text_from_a_log_stays_text_and_a_redaction_removes_it(hands, work):
    users = ["=cmd|'/c calc'!A1", "a\tb\u202e\n@SUM(1)", '<b>R&D</b> "hunter2secret"']
    records = [{"time": f"2026-03-09T09:00:0{n}Z", "user": user} for n, user in enumerate(users)]
    (log := work / "odd.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    events = await open_events(hands, log, 3)

    await events.key(Key.Key_A, Modifier.ControlModifier)
    await events.key(Key.Key_C, Modifier.ControlModifier)
    await hands.sees("Copied 3 rows", events.view)
    header, *rows = csv.reader(QApplication.clipboard().text().splitlines(), "excel-tab")
    assert header == ["Time", "Host", "User", "What happened", "Source", "Ref"]
    assert [row[2] for row in rows] == [f"'{users[0]}", "a⟨U+0009⟩b⟨U+202E⟩⟨U+000A⟩@SUM(1)", users[2]]
    assert (rows[0][0], rows[0][5]) == ("2026-03-09 09:00:00.000 UTC", "S1:1")

    events.click(2, "user")
    await events.key(Key.Key_Equal)
    await events.shows(1, ref="S1:3")
    assert "<b>R&&D</b>" in events.view.filter_bar.chips[0].label.text()
    hands.session.tasks.start(hands.window.case_actions.record.redact(hands.session.case, "hunter2secret"))
    hands.type((await hands.finds(QDialog)).findChildren(QLineEdit)[1], "A password")
    await hands.press("Redact")
    await hands.finds(VerificationDialog)
    await until(lambda: not events.chips and not events.view.navigator.earlier)
    assert "hunter2secret" not in hands.text(events.view) + events.grid.accessibleDescription()
    await events.shows(3)
    assert "hunter2secret" not in str(events.grid.in_sight()) and hands.failures == []


@pytest.mark.slow
async def test_an_empty_case_leads_to_a_first_memory_event_which_is_edited_among_later_logs(hands, work):
    await hands.session.require_case()
    hands.session.events_wanted.emit(EventFilter(), "")
    events = EventsDriver(hands)
    await hands.press("Add an event…", events.view)
    editor = await hands.finds(MemoryEditor)
    hands.type(editor.inputs["text"], "The owner called")
    hands.type(editor.inputs["time"], "2026-03-09 12:00:05 +02:00", enter=True)
    await events.shows(1, ref="V1")

    await hands.session.attach([write_log(work / "app.jsonl")])
    hands.window.middle.show_view(hands.window.events)
    await events.shows(ROWS + 1, ref="V1")
    assert events.grid.current == 361 and events.grid.current_row.from_memory
    await events.key(Key.Key_Return)
    hands.type((await hands.finds(MemoryEditor)).inputs["text"], " back", enter=True)
    await until(lambda: "The owner called back" in events.grid.current_row.cells)

    hands.session.events_wanted.emit(EventFilter(refs=("S1:9", "S1:900"), refs_label="step 3 of I1"), "S1:900")
    await events.shows(2, ref="S1:900")
    assert events.chips == ["step 3 of I1"]
    await events.key(Key.Key_Delete, on=events.view.filter_bar.chips[0].label)
    await events.shows(ROWS + 1, ref="S1:900")
    hands.session.events_wanted.emit(EventFilter(refs=("S1:9",)), "S1:10")
    await hands.sees("S1:10 is not among these events", events.view)


@pytest.mark.slow
async def test_file_system_rows_unfold_with_a_click_and_a_ready_view_compares_hosts(hands, work):
    (folder := work / "host").mkdir()
    (folder / "journal").write_bytes(JOURNAL)
    (folder / "starts.jsonl").write_text(STARTS)
    events = await open_events(hands, folder, 8)
    links = {each.text(): each for each in events.view.findChildren(QPushButton)}
    hands.qtbot.mouseClick(links["Show 5 folded file-system rows"], LEFT)
    await events.shows(13)
    assert events.chips == ["with file-system rows"]

    await events.key(Key.Key_P, Modifier.ControlModifier | Modifier.ShiftModifier)
    model = events.view.counts.model
    await until(lambda: model.rowCount() == 3)
    assert [model.index(line, 4).data() for line in range(3)] == ["1: ws-2", "1: ws-2", "2"]
    await events.key(Key.Key_Return, on=events.view.counts.table)
    await events.shows(4)

    hands.session.events_wanted.emit(EventFilter(), "S1:2")
    await events.shows(13, ref="S1:2")
