"""A text that is cut short keeps the part that tells most."""

import pytest
from PySide6.QtGui import QFontMetrics

from casework.records.browsing import EventCondition, EventFilter, EventView, GridRow
from casework.ui.events.painting import RowPainter
from casework.ui.widgets import theme
from casework.ui.widgets.eliding import fitted_name, fitted_summary, two_lines


@pytest.fixture
def metrics(qapp):
    theme.apply("light")
    return QFontMetrics(theme.font(13))


@pytest.mark.parametrize(
    ("name", "differs_at", "kept"),
    [("WS-ANNA-01.corp.example.local", 3, "WS-ANNA"), ("windows_event_log_security.xml", 19, "…security")],
)
def test_a_name_keeps_the_word_that_tells_it_from_its_neighbours(metrics, name, differs_at, kept):
    assert fitted_name(name, differs_at, metrics, metrics.horizontalAdvance("WS-ANNA-01.c")).startswith(kept)


def test_a_summary_loses_the_systems_folder_and_the_domain_only_if_it_must(metrics):
    text = r"CORP\bob ran C:\Windows\System32\cmd.exe /c C:\Temp\a.exe"
    assert fitted_summary(text, metrics, 2000) == text
    assert fitted_summary(text, metrics, 100) == r"…\bob ran …\cmd.exe /c C:\Temp\a.exe"


def test_a_path_is_split_between_folders(metrics):
    assert (
        two_lines(r"C:\Users\bob\loot.zip", metrics, metrics.horizontalAdvance(r"C:\Users\bob\loot"))[1] == "loot.zip"
    )


def test_what_a_search_matched_is_in_sight_however_late_it_comes(metrics):
    view = EventView(EventFilter(conditions=(EventCondition("text", ("needle",)),)), ("summary",))
    row, painter = GridRow("S1:1", None, ("hay " * 500 + "Needle and more",)), RowPainter(view, None)
    assert "Needle" in {painter.word_at(row, "summary", x, 300) for x in range(0, 290, 5)}
