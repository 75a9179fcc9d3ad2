"""Indexing in the background, as the sidebar shows it."""

import threading
import zipfile

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from casework.logs.loader import LogLoader
from casework.ui import indexing
from casework.ui.reading_options import ReadingOptionsDialog
from tests.support.case_driver import until

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def soon(monkeypatch):
    monkeypatch.setattr(indexing, "_START_SECONDS", 0.01)


@pytest.fixture
def held(monkeypatch):
    """Indexing waits until `go` is set, or it is stopped. `active` is set while it waits."""
    go, case_events = threading.Event(), LogLoader.case_events
    go.active = threading.Event()

    def waiting(loader, files=None):
        go.active.set()
        try:
            while not go.wait(0.01):
                loader._control.progress("Reading the logs", 0.25)
        finally:
            go.active.clear()
        return case_events(loader, files)

    monkeypatch.setattr(LogLoader, "case_events", waiting)
    return go


def rows(hands):
    return {row.text: row for row in hands.window.sidebar.rows}


async def shows(hands, name, text):
    await until(lambda: (row := rows(hands).get(name)) and text in f"{row.aside} {row.detail} {row.tip}")


async def test_each_source_shows_what_it_was_read_as_and_follows_its_options(hands, log, work):
    (binary := work / "a.bin").write_bytes(bytes(range(256)) * 40)

    await hands.drop(log, binary)

    await shows(hands, "auth.log", "5 syslog")
    await shows(hands, "a.bin", "Not read")
    await hands.session.case.set_parse_options("auth.log", {"year": 2019}, "tester")
    await shows(hands, "auth.log", "2019-03-09")
    assert hands.session.case.calls() == []


async def test_reading_can_be_stopped_and_resumed_and_does_not_hold_up_a_turn(hands, log, held):
    await hands.drop(log)
    await shows(hands, "Reading", "25%")
    await hands.session.ask("/help")

    await hands.click_row("Reading")
    await until(lambda: not held.active.is_set())
    held.set()
    await hands.click_row("Not all read")

    await shows(hands, "auth.log", "5 records")
    await until(lambda: not {"Reading", "Not all read"} & rows(hands).keys())


async def test_reading_stops_for_a_redaction_and_with_its_case_and_begins_when_that_opens(hands, log, held):
    await hands.drop(log)
    await until(held.active.is_set)
    case = hands.session.case

    async with hands.session.indexer.paused():
        assert not held.active.is_set()
    await until(held.active.is_set)
    hands.session.go(None)
    await until(lambda: not held.active.is_set())
    held.set()
    hands.session.open(case.folder)

    await shows(hands, "auth.log", "5 records")


async def test_sources_are_a_tree_in_which_a_files_year_is_corrected(hands, log, work):
    with zipfile.ZipFile(archive := work / "hosts.zip", "w") as packed:
        packed.writestr("all/web/secure", log.read_bytes().replace(b"gate", b"web"))
        packed.writestr("all/db/core", bytes(range(256)) * 40)
    await hands.drop(log)
    await hands.drop(archive)
    await shows(hands, "1 file was not read", "See why")
    assert "web" not in rows(hands)

    await hands.click_row("hosts.zip")
    await hands.click_row("web")
    await shows(hands, "secure", "5 records")
    hands.window.case_actions.fill_source_menu(menu := QMenu(hands.window), "hosts.zip/all/web", can_triage=False)
    next(action for action in menu.actions() if action.text().startswith("Correct")).trigger()
    dialog = await hands.finds(ReadingOptionsDialog)
    await hands.sees("The log has no year", dialog)
    hands.type(dialog.year, "19", enter=True)
    await hands.sees("Give the year in full", dialog)
    dialog.year.clear()
    hands.type(dialog.year, "2019", enter=True)

    await shows(hands, "secure", "2019-03-09")
    # The row is gone while the archive is read again, and a slow reading loses the selection.
    hands.window.sidebar.setCurrentRow(hands.window.sidebar.rows.index(rows(hands)["web"]))
    hands.qtbot.keyClick(hands.window.sidebar, Qt.Key.Key_Left)
    assert "secure" not in rows(hands)


async def test_a_collected_host_is_shown_under_its_own_paths(hands, log, work):
    with zipfile.ZipFile(archive := work / "collection.zip", "w") as packed:
        packed.writestr("client_info.json", '{"Hostname": "WS1"}')
        packed.writestr("uploads/auto/C%3A/Temp/a%25.log", log.read_bytes())
        packed.writestr("uploads/ntfs/%5C%5C.%5CC%3A/$LogFile", bytes(range(256)) * 40)
    await hands.drop(log)
    await hands.drop(archive)
    await shows(hands, "collection.zip", "Host WS1")

    await hands.click_row("collection.zip")
    await hands.click_row("C:")
    await hands.click_row("Temp")

    await shows(hands, "$LogFile", "the transaction log of NTFS")
    assert rows(hands)["a%.log"].key.id == "collection.zip/uploads/auto/C%3A/Temp/a%25.log"
    assert rows(hands)["Temp"].key.id == "collection.zip/uploads/auto/C%3A/Temp"
