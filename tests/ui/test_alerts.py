"""The Alerts view, through clicks and keys. The rules are the test's own, so that no shipped rule changes a result."""

import io
import zipfile

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QFileDialog, QLineEdit

from casework.records.memory import Finding, FindingState
from casework.records.settings import DetectionSettings
from casework.ui.alerts.painting import ALERT_HEIGHT, events_area
from casework.ui.alerts.rows import HeadRow, StepRow, StripRow
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import until
from tests.support.site import Page, redirect, site_fixture  # noqa: F401
from tests.support.window_driver import LEFT

RULE = """title: {title}
id: {word}
author: Test <b>author</b>
license: MIT
description: Finds {word}.
level: {level}
tags: [attack.{tactic}]
logsource: {{product: casework}}
detection:
  found: {{summary|contains: {word}}}
  condition: found
"""
RULES = "---\n".join(
    RULE.format(title=title, word=word, level=level, tactic=tactic)
    for title, word, level, tactic in (
        ("A tool was fetched", "fetching", "medium", "execution"),
        ("Secrets were <i>read</i>", "dumping", "critical", "credential-access"),
        ("A port was probed", "probing", "medium", "discovery"),
        ("Someone looked around", "looking", "low", "discovery"),
    )
)


def line(time, host, program, text):
    return f"2026-03-09T{time}:00+00:00 {host} {program}[7]: {text}\n"


LOG = "".join(
    [
        line("09:11", "web", "curl", "fetching <img src=x>"),
        line("09:14", "web", "dump", "dumping"),
        line("09:15", "web", "dump", "dumping"),
        line("15:00", "db", "scan", "probing"),
        line("15:01", "db", "other", "probing"),
        line("12:00", "mail", "ls", "looking"),
    ]
)


@pytest.fixture
async def view(hands, work):
    """The view of a case with one log, before any triage."""
    workspace = hands.session.workspace
    (folder := workspace.home.rules / "analyst").mkdir(parents=True)
    (folder / "rules.yml").write_text(RULES)
    workspace.preferences.update(detection=DetectionSettings(sets_off=("casework",)))
    (work / "syslog").write_text(LOG)
    await hands.drop(work / "syslog")
    tabs = hands.window.middle.tabs
    await until(lambda: tabs.isTabVisible(1) and not hands.session.indexer.progress and hands.session.indexer.files)
    hands.qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(1).center())
    return hands.window.alerts.content


def texts(cards):
    model = cards.model()
    return [model.index(row).data(Qt.ItemDataRole.AccessibleTextRole) for row in range(model.rowCount())]


async def row_with(cards, *words):
    found = await until(lambda: [n for n, text in enumerate(texts(cards)) if all(word in text for word in words)])
    return cards.model().index(found[0])


async def click(hands, cards, *words, link=False):
    cards.scrollTo(index := await row_with(cards, *words))
    area = cards.visualRect(index)
    point = events_area(cards.rows[index.row()], area).center() if link else area.center() + QPoint(0, 6)
    hands.qtbot.mouseClick(cards.viewport(), LEFT, pos=point)


async def triage(hands, view, button="Run triage"):
    before = view.state.result
    await hands.press(button, view)
    await hands.sees("Triage is running", view)
    await until(lambda: view.state.result is not before and view.state.sets and not view.state.running, 50)


async def mark(hands, within, scope, reason):
    await hands.press("Harmless…", within)
    dialog = await hands.finds(QDialog)
    choices, field = dialog.findChild(QComboBox), dialog.findChild(QLineEdit)
    choices.setCurrentIndex(choices.findText(scope, Qt.MatchFlag.MatchStartsWith))
    assert choices.currentText().startswith(scope)
    hands.type(field, " ", enter=True)
    assert dialog.isVisible()
    hands.type(field, reason, enter=True)


async def test_a_case_with_no_sources_says_what_to_do_and_is_no_all_clear(hands):
    assert not hands.window.alerts.is_built
    await hands.session.require_case()
    hands.session.incident_wanted.emit("")
    view = hands.window.alerts.content
    await row_with(view.unseen, "Nothing has been read")
    hands.qtbot.keyClick(view.unseen, Qt.Key.Key_Escape)
    await hands.sees("Drop logs on this window first", view)
    assert "Not triaged yet" in hands.text(view)


@pytest.mark.slow
async def test_triage_runs_in_the_view_and_a_step_leads_to_its_record_rule_and_events(hands, view):
    records, events, session, cards = [], [], hands.session, view.incidents.cards
    session.record_wanted.connect(records.append)
    session.events_wanted.connect(lambda *values: events.append(values))
    await triage(hands, view)
    assert view.isVisible()
    assert hands.window.middle.tabs.tabText(1).split() == ["Alerts", "2"]
    assert "2 incidents, from 6 alerts" in hands.text(view)
    assert "out of date" not in hands.text(view)
    await row_with(
        cards, "Step 2", "09:14:00 UTC", "Critical", "Credential access", "2 events", "only nearness in time to step 1"
    )
    session.set_zone("Asia/Tokyo")
    await row_with(cards, "9 Mar 2026, 18:11 to 18:15 UTC+09:00")

    await row_with(cards, "Data sent", "Not seen")
    await click(hands, cards, "Spread", "web", link=True)
    assert cards.current.step.step == 1 and isinstance(cards.current, StepRow)

    await click(hands, cards, "Step 1", "<img src=x>")
    await until(lambda: set(records) == {"S1:1"})
    hands.qtbot.keyClick(cards, Qt.Key.Key_Down)
    await until(lambda: records[-1] == "S1:2")
    hands.qtbot.keyClick(cards, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert "Secrets were <i>read</i>" in QApplication.clipboard().text()
    await hands.press("Show the rule", view)
    for fact in ("summary|contains: dumping", "Matched in S1:2", "Author: Test <b>author</b>", "Licence: MIT"):
        await hands.sees(fact, view)
    await hands.press("Hide the rule", view)
    await click(hands, cards, "Step 2", link=True)
    assert (events[0][0].refs, events[0][0].refs_label, events[0][1]) == (("S1:2", "S1:3"), "step 2 of I1", "S1:2")

    session.incident_wanted.emit("I2")
    assert view.isVisible()
    assert (cards.current.key, cards.current.is_open) == ("I2", True)
    hands.choose("Group by", "Host")
    await click(hands, cards, "mail", "1 in no incident")
    await click(hands, cards, "Someone looked around", "S1:6")
    await until(lambda: records[-1] == "S1:6")
    hands.choose("Group by", "Rule")
    await click(hands, cards, "Secrets were", "2 alerts", "by Test <b>author</b>")
    assert cards.visualRect(await row_with(cards, "dumping", "S1:2", "Step 2 of I1")).height() == ALERT_HEIGHT


@pytest.mark.slow
async def test_incidents_are_confirmed_or_marked_harmless_and_later_triages_respect_it(hands, view):
    await triage(hands, view)
    cards, memory = view.incidents.cards, CaseMemory(hands.session.workspace, hands.session.case)
    await row_with(cards, "I1", "Draft F1")
    await hands.press("Confirm as finding", view)
    await row_with(cards, "I1", "Confirmed F1")
    assert (await memory.get("F1")).state == "confirmed"

    await memory.remove(await memory.get("F2"))
    await click(hands, cards, "I1", "Critical")
    await click(hands, cards, "I2")
    await hands.press("Confirm as finding", view)
    await row_with(cards, "I2", "Confirmed F3")
    made = await memory.get("F3")
    assert isinstance(made, Finding)
    assert (made.state, made.severity, made.evidence) == (FindingState.CONFIRMED, "medium", ("E2:4", "E2:5", "E2:6"))

    await click(hands, cards, "Step 1", "A port was probed")
    await mark(hands, view, "This rule, for the program scan", "Our scanner")
    await row_with(cards, "Step 1", "Marked harmless")
    assert sum("Marked harmless" in text for text in texts(cards)) == 1
    await hands.sees("The marks of what is harmless have changed", view)
    await click(hands, cards, "I2")
    await click(hands, cards, "I1", "Critical")
    await mark(hands, cards, "This incident (3 alerts)", "An exercise")
    await hands.sees("2 incidents, from 6 alerts (1 harmless)", view)
    assert [row.key for row in cards.rows if isinstance(row, HeadRow)] == ["I2", "I1", "loose"]

    await triage(hands, view, "Run triage again")
    assert [step.refs for each in view.state.result.report.incidents for step in each.steps] == [("S1:5",)]
    assert "out of date" not in hands.text(view)
    await until(lambda: len(view.state.verdicts.alerts) == 4)
    await hands.press("Harmless: 4", view)
    await row_with(view.harmless, "An exercise", "3 alerts", hands.session.workspace.analyst)
    await hands.press("Take back", view)
    await hands.sees("The marks of what is harmless have changed", view)
    assert [each.ref for each in view.state.verdicts.marks] == ["S1:1", "S1:2", "S1:3"]


@pytest.mark.slow
async def test_what_could_not_be_seen_is_known_before_any_triage(hands, view, work):
    minutes = [minute for minute in range(9 * 60, 15 * 60) if not 10 * 60 < minute < 12 * 60]
    (work / "busy.log").write_text("".join(line(f"{m // 60:02}:{m % 60:02}", "app", "cron", "ran") for m in minutes))
    (work / "notes.txt").write_text("one\ntwo\n")
    (work / "broken.zip").write_bytes(b"PK\x03\x04" + bytes(100))
    await hands.drop(work / "busy.log", work / "notes.txt", work / "broken.zip")
    await until(lambda: len(hands.session.indexer.files) == 4)
    hands.session.incident_wanted.emit("")
    page = view.unseen
    await row_with(page, "app", "Nothing for 2 h 0 min: 9 Mar 2026, 10:00 to 12:00")
    for words in ("broken.zip is", "notes.txt: 2 records", "No triage has been run", "casework is switched off"):
        await row_with(page, words)
    assert not hands.session.case.calls()
    page.scrollTo(await row_with(page, "casework is switched off"), page.ScrollHint.PositionAtTop)
    await hands.press("List the rules that did not run", view)
    await row_with(page, "Every rule ran")
    events = []
    hands.session.events_wanted.connect(lambda wanted, _: events.append(wanted))
    await click(hands, page, "Nothing for 2 h")
    assert isinstance(page.current, StripRow)
    hands.qtbot.keyClick(page, Qt.Key.Key_Return)
    assert [(each.field, each.values) for each in events[0].conditions] == [("host", ("app",)), ("format", ("syslog",))]


@pytest.mark.slow
async def test_rule_sets_are_managed_here_and_each_change_puts_the_triage_out_of_date(hands, view, work, site):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("one.yml", RULE.format(title="Nothing", word="absent", level="high", tactic="impact"))
        archive.writestr("bad.yml", "title: [")
    (work / "extra.zip").write_bytes(buffer.getvalue())
    site.pages["/rules.zip"] = Page(buffer.getvalue())
    settings = DetectionSettings(sets_off=("casework",), release_address=f"{site.url}/rules.zip")
    hands.session.workspace.preferences.update(detection=settings)
    page = view.rule_sets
    await hands.press("Rules", view)
    await row_with(page, "analyst", "4 rules", "On")
    await hands.press("Switch off", view)
    await row_with(page, "analyst", "Switched off")
    await hands.press("‹ Alerts", view)
    await hands.press("Run triage", view)
    await hands.sees("Triage did not finish\nEvery set of rules is switched off", view)

    await hands.press("Rules", view)
    await hands.press("Add a ZIP or a file…", view)
    chooser = await hands.finds(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(work / "extra.zip"))
    chooser.accept()
    await click(hands, page, "1 cannot be run")
    await row_with(page, "bad.yml", "not valid YAML")
    await hands.press("‹ Alerts", view)
    await triage(hands, view, "Run triage again")
    assert "That does not show that nothing happened" in hands.text(view)
    assert hands.window.middle.tabs.tabText(1) == "Alerts"

    await hands.press("Rules", view)
    await hands.press("Download SigmaHQ's rules…", view)
    dialog = await hands.finds(QDialog)
    assert not site.visits
    await hands.press("Download", dialog)
    await hands.sees("The rules have changed", view)
    await until(lambda: any("The set sigmahq has 1 rule" in text for text in texts(page)))
    await hands.press("Remove…", view)
    await hands.press("Remove", await hands.finds(QDialog))
    await until(lambda: len(view.state.sets) == 3)

    assert "out of date" not in hands.text(view)
    await hands.session.case.set_parse_options("syslog", {"time_zone": "Asia/Tokyo"}, "analyst")
    await hands.sees("This triage is out of date", view)
    (work / "later.log").write_text(LOG[:-1] + " again\n")
    await hands.session.attach([work / "later.log"])
    hands.window.middle.show_view(hands.window.alerts)
    await hands.sees("It did not read 1 source: later.log.", view)
