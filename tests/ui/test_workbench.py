import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from casework.ui.chat.call_card import CallCard
from casework.ui.workbench.window import TableWindow
from tests.conftest import LOG
from tests.support.case_driver import until


async def opened(hands, path):
    await hands.session.require_case()
    await hands.drop(path)
    await hands.click_row(path.name)
    await hands.press("Open as a table")
    return await hands.finds(TableWindow)


async def shown(table, column, values):
    def cells():
        grid = table.rows.grid
        return [row[grid.columns.index(column)] for row in grid.rows] if column in grid.columns else None

    await until(lambda: cells() == values)


def from_cell(table, row, column, action):
    cell = table.rows.model().index(row, table.rows.grid.columns.index(column))
    table.rows.scrollTo(cell)
    table.rows.customContextMenuRequested.emit(table.rows.visualRect(cell).center())
    menu = table.findChildren(QMenu)[-1]
    next(each for each in menu.actions() if each.text() == action).trigger()
    menu.close()


async def test_the_analyst_filters_counts_and_queries_a_log_and_each_view_is_a_recorded_call(hands, log, model):
    table = await opened(hands, log)
    await shown(table, "record", ["1", "2", "3", "4", "5"])

    hands.type(table.filters.value, "FAILED", enter=True)
    await shown(table, "record", ["2", "3", "4"])
    from_cell(table, 0, "user", "Count by this column")
    await shown(table, "events", ["2", "1"])
    await hands.press("Back", table)
    await shown(table, "record", ["2", "3", "4"])
    table.sql.setPlainText("SELECT max(pid) AS last FROM log")
    await hands.press("Run", table)
    await shown(table, "last", ["103"])

    calls = hands.session.case.calls()
    assert [(call.tool, call.asked_by, call.status) for call in calls] == [("logs__query", "analyst", "ok")] * 5
    assert json.loads(calls[-1].arguments_raw)["sql"] == "SELECT max(pid) AS last FROM log" and model.requests == []
    await hands.press("E5", table)
    assert hands.window.evidence.call.id == "E5"


@pytest.mark.slow
async def test_a_value_from_a_log_stays_a_value_in_a_filter_and_an_error_is_shown(hands, work):
    value = "<b>x'); DROP TABLE log; --\0"
    (path := work / "a.jsonl").write_text("".join(json.dumps({"from": each}) + "\n" for each in (value, "other", None)))
    table = await opened(hands, path)
    await shown(table, "from", [value, "other", ""])

    from_cell(table, 0, "from", "Leave out this value")
    await shown(table, "from", ["other", ""])
    table.sql.setPlainText("DELETE FROM log")
    await hands.press("Run", table)
    await hands.sees("Give exactly one SELECT", table)


@pytest.mark.slow
async def test_it_pages_and_sorts_and_a_query_can_be_stopped(hands, work):
    (path := work / "a.log").write_text(LOG * 201)
    table = await opened(hands, path)
    await hands.press("Next ›", table)
    await shown(table, "record", [str(number) for number in range(1001, 1006)])
    table.rows.horizontalHeader().sectionClicked.emit(table.rows.grid.columns.index("pid"))
    await until(lambda: [row[0] for row in table.rows.grid.rows[:2]] == ["1", "6"])

    table.sql.setPlainText("SELECT sum(hash(range)) FROM range(1000000000000)")
    await hands.press("Run", table)
    await until(lambda: (last := hands.session.case.calls()[-1]).policy and "range" in last.arguments_raw)
    await hands.press("Stop", table)
    await hands.sees("Stopped.", table)
    assert hands.session.case.calls()[-1].status == "cancelled"

    hands.qtbot.keyClick(table, Qt.Key.Key_Escape)
    await until(lambda: not hands.visible(TableWindow))


async def test_a_drop_offers_triage_whose_calls_are_folded_away(hands, log):
    await hands.drop(log)
    await hands.sees("Run triage on auth.log?")

    await hands.press("Triage")

    await hands.sees("Completed · no model")
    assert "3 logins failed" in hands.text() and "Run triage on" not in hands.text() and not hands.visible(CallCard)
    count = len(hands.session.case.calls())
    await hands.press(f"▸ {count} calls, E1 to E{count}")
    await until(lambda: len(hands.visible(CallCard)) == count)
