"""The window keeps the analyst's place: the view, the order of Tab, and the widths of columns."""

import gzip

import pytest
from PySide6.QtCore import Qt

from casework.workspace import Workspace
from tests.support.case_driver import until

LINE = "2026-03-09T09:00:00+00:00 web cron[1]: ran\n"


async def open_events(hands):
    await hands.session.require_case()
    hands.window.middle.show_view(hands.window.events)
    return hands.window.events.content


@pytest.mark.slow
async def test_tab_reaches_a_view_that_was_built_late_before_the_right_pane(hands):
    view, window, visited = await open_events(hands), hands.window, []
    window.sidebar.setFocus()
    while len(visited) < 60 and not window.panel.isAncestorOf(window.focusWidget()):
        hands.qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(window.focusWidget())
    assert view.grid in visited and window.panel.isAncestorOf(visited[-1])
    hands.qtbot.keyClick(visited[-1], Qt.Key.Key_Backtab)
    assert window.focusWidget() is visited[-2]


@pytest.mark.slow
async def test_a_dropped_archive_stays_in_events_and_is_listed_while_utf16_is_shown_as_text(hands, work):
    view, output = await open_events(hands), hands.window.evidence.output.text.view
    (work / "a.log.gz").write_bytes(gzip.compress(LINE.encode() * 50))
    (work / "b.log").write_text(LINE, encoding="utf-16")
    await hands.drop(work / "a.log.gz", work / "b.log")
    hands.session.evidence_wanted.emit("S1", None, None)
    await until(lambda: "50 records (syslog)" in output.toPlainText())
    hands.session.evidence_wanted.emit("S2", None, None)
    await until(lambda: len(hands.session.indexer.files) == 2 and output.toPlainText() == LINE.strip())
    assert view.isVisible()


@pytest.mark.slow
async def test_the_width_of_a_column_outlasts_the_window_but_an_own_fields_name_does_not(launch, workspace):
    async with launch(workspace) as hands:
        grid = (await open_events(hands)).grid
        grid.set_width("host", 171)
        grid.set_width("fields.secret", 90)
    async with launch(Workspace(home=workspace.home)) as hands:
        assert (await open_events(hands)).grid.widths == {"host": 171}
