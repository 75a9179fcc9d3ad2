"""What rests on events leads to them, and on to the original record."""

import pytest
from PySide6.QtCore import Qt

from casework.records.browsing import EventView
from casework.records.memory import Entity, Finding, Relation
from casework.ui.search_dialog import SearchDialog
from tests.support.case_driver import until

pytestmark = pytest.mark.slow

LINE = "2026-03-09T06:20:{:02}Z gate sshd[7]: {} password for deploy from {} port 4000 ssh2\n"
GUESSING = "".join(LINE.format(second, "Failed", "203.0.113.77") for second in range(12))
LOG = GUESSING + LINE.format(30, "Accepted", "203.0.113.77") + LINE.format(40, "Failed", "203.0.113.7")


async def test_citations_memory_and_the_search_lead_to_events(hands, work):
    (log := work / "auth.log").write_text(LOG)
    await hands.drop(log)
    await hands.session.ask("/triage")
    window, wanted, memory = hands.window, [], hands.session.case.store.memory
    hands.session.events_wanted.connect(lambda found, _: wanted.append(found))

    async def shown():
        """The number of events in the filter that was just opened."""
        await until(lambda: wanted and window.events.isVisible())
        count = (await hands.session.browser.summary(EventView(wanted[-1]))).rows
        wanted.clear()
        return count

    await until(lambda: window.middle.tabs.tabText(2).split() == ["Events", "14"])
    await hands.click_mark("E2:2")
    await hands.sees("S1:13 · auth.log", window.record)
    window.tabs.setCurrentWidget(window.evidence)
    await hands.press("Events", window.evidence)
    assert await shown() == 13

    (address,) = memory.of(Entity).where("value = '203.0.113.77'")
    for item in (memory.of(Finding).where()[0], address, memory.of(Relation).where()[0]):
        window.panel.memory_actions.show_events(item)
        # The address is also in the event that triage wrote to case memory.
        assert await shown() == 13 + (item is address), item

    await hands.click_row("Search everything")
    dialog = await hands.finds(SearchDialog)
    hands.type(dialog.input, "accepted PASSWORD 4000")
    await until(lambda: "1 event of this case" in str(dialog.results.cards))
    dialog.results.go_to([hit.noun for hit in dialog.hits].index("events"))
    hands.qtbot.keyClick(dialog.input, Qt.Key.Key_Return)
    assert await shown() == 1 and len(hands.session.case.calls()) == 3
