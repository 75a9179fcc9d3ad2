"""Exporting from the window."""

import gzip

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from casework.records.exports import FORMATS
from casework.store.case import create_case
from casework.ui.export import fill_export_menu
from casework.ui.export.dialog import ExportDialog
from casework.ui.record_actions import RecordActions, VerificationDialog
from casework.ui.widgets.dialogs import FieldsDialog
from casework.ui.widgets.grid import GridView
from casework.ui.widgets.page_view import PageView
from tests.reports.exported import investigate, text_of
from tests.support.case_driver import until
from tests.support.sealed import seal, tamper

pytestmark = pytest.mark.slow


def entries(hands):
    menu = QMenu(hands.window)
    fill_export_menu(menu, hands.window, hands.session)
    return {action.text().removesuffix("…").replace("&&", "&"): action for action in menu.actions() if action.text()}


async def opened(hands, desk, title):
    hands.session.go(desk.case)
    entries(hands)[title].trigger()
    return await hands.finds(ExportDialog)


async def save_as(hands, dialog, path):
    await hands.press("Save…", dialog)
    chooser = await hands.finds(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()


async def test_the_menu_lists_every_format_once_a_case_is_open(hands, desk):
    hands.session.go(None)
    assert [action.isEnabled() for action in entries(hands).values()] == [False]

    hands.session.go(desk.case)
    assert list(entries(hands)) == [*(each.title for each in FORMATS.values()), "Sealed bundle"]


async def test_a_note_is_saved_and_copied_as_previewed_but_never_over_a_source(hands, desk, log, work):
    await investigate(desk, log)
    dialog = await opened(hands, desk, "Ticket note")
    await hands.sees("✓ The record is intact", dialog)

    await save_as(hands, dialog, log)
    await hands.sees("is a source of this case", dialog)
    await save_as(hands, dialog, work / "note.txt")
    await hands.sees("Copied to the clipboard, and saved", dialog)

    shown = dialog.preview.currentWidget().toPlainText()
    assert "203[.]0[.]113[.]77 got in" in shown
    assert (work / "note.txt").read_text(encoding="utf-8") == QApplication.clipboard().text() == shown


async def test_the_keys_change_the_format_and_the_preview_follows(hands, desk, log):
    await investigate(desk, log)
    dialog = await opened(hands, desk, "PDF report")
    printed = await hands.finds(PageView, dialog)
    await until(lambda: printed.is_drawn)
    assert "F1 · Confirmed" in text_of("pdf", printed.pages.pdf)

    for _ in range(5):
        hands.qtbot.keyClick(dialog.formats, Qt.Key.Key_Down)

    table = await hands.finds(GridView, dialog)
    assert [row[0] for row in table.grid.rows] == ["First guess", "Login from 203.0.113.77"]
    hands.qtbot.keyClick(dialog.formats, Qt.Key.Key_Down)
    hands.qtbot.keyClick(dialog.formats, Qt.Key.Key_Escape)
    await until(lambda: not hands.window.findChildren(ExportDialog))
    assert hands.failures == []


async def test_a_record_that_does_not_verify_is_announced(hands, desk):
    tamper(desk.case.store, "UPDATE conversations SET title = 'Another'")

    dialog = await opened(hands, desk, "HTML report")

    await hands.sees("✗ The record failed verification", dialog)
    assert "RECORD NOT VERIFIED" in hands.text(dialog) and "✓" not in hands.text(dialog)


async def test_the_window_asks_before_it_replaces_a_log_and_not_for_an_earlier_export(hands, desk, log):
    original, dialog = log.read_bytes(), await opened(hands, desk, "Ticket note")
    await save_as(hands, dialog, log)
    await hands.press("Cancel", await hands.finds(FieldsDialog))
    await until(lambda: not hands.window.findChildren(FieldsDialog))
    assert log.read_bytes() == original

    await save_as(hands, dialog, log)
    await hands.press("Replace", await hands.finds(FieldsDialog))
    await hands.sees("and saved", dialog)
    replaced = log.stat().st_ino
    await save_as(hands, dialog, log)

    await until(lambda: log.stat().st_ino != replaced)
    assert log.read_bytes().startswith(b"TLP:AMBER")


async def test_an_unsigned_bundle_opens_as_intact_but_not_signed(hands, work):
    create_case(work / "case", "Sent to us")
    seal(work / "case", work / "a.casework")

    hands.session.tasks.start(RecordActions(hands.window, hands.session).import_bundle(work / "a.casework"))

    await hands.sees("Intact, but not signed", await hands.finds(VerificationDialog))


async def test_a_redaction_that_leaves_the_secret_in_an_archive_shows_no_tick(hands, desk, log, work):
    (work / "old.gz").write_bytes(gzip.compress(log.read_bytes()))
    for path in (log, work / "old.gz"):
        await desk.attach(path)

    hands.session.tasks.start(RecordActions(hands.window, hands.session).redact(desk.case, "198.51.100.9"))
    form = await hands.finds(FieldsDialog)
    hands.type(form.findChildren(QLineEdit)[1], "A test")
    await hands.press("Redact", form)

    report = await hands.finds(VerificationDialog)
    assert "Still holds the secret: S2 old.gz" in hands.text(report) and "✓" not in hands.text(report)


async def test_the_events_are_previewed_and_saved(hands, desk, log, work):
    await desk.attach(log)
    dialog = await opened(hands, desk, "Events (CSV)")
    assert [row[0] for row in (await hands.finds(GridView, dialog)).grid.rows] == [f"S1:{n}" for n in range(1, 6)]

    await save_as(hands, dialog, work / "events.csv")
    await hands.sees("✓ Saved as", dialog)
    assert len((work / "events.csv").read_text(encoding="utf-8").splitlines()) == 6
