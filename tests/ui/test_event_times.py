"""Times on the histogram's axis, in chips and in the dialogs, and the selection of very many rows."""

from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from casework.records.browsing import EventView, GridRow
from casework.records.errors import UsageError
from casework.ui.events.rows import BLOCK, RowCache, RowSelection
from casework.ui.events.scale import TimeRange, from_stamp
from casework.ui.events.times import period_text, typed_time

BERLIN, KOLKATA = ZoneInfo("Europe/Berlin"), ZoneInfo("Asia/Kolkata")


def period(first, last):
    return TimeRange(from_stamp(f"{first}Z"), from_stamp(f"{last}Z"))


@pytest.mark.parametrize(
    ("first", "last", "zone", "labels"),
    [
        ("2026-03-09T05:52", "2026-03-09T06:52", UTC, ["06:00 9 Mar 2026", "06:15", "06:30", "06:45"]),
        ("2026-03-09T06:00", "2026-03-09T09:00", KOLKATA, ["12:00 9 Mar 2026", "13:00", "14:00"]),
        ("2026-03-28T23:30", "2026-03-29T02:30", BERLIN, ["01:00 29 Mar 2026", "03:00", "04:00"]),
        ("2025-12-31T22:30", "2026-01-01T01:30", UTC, ["23:00 31 Dec 2025", "00:00 1 Jan 2026", "01:00"]),
        ("2025-11-01T00:00", "2026-02-10T00:00", UTC, ["Nov 2025", "Dec", "Jan 2026", "Feb"]),
        ("1987-03-09T00:00", "2026-03-09T00:00", BERLIN, ["1990", "2000", "2010", "2020"]),
    ],
)
def test_the_axis_has_round_times_of_its_zone_and_names_each_new_day_or_year(first, last, zone, labels):
    assert [f"{tick.text} {tick.context}".strip() for tick in period(first, last).ticks(5, zone)] == labels


@pytest.mark.parametrize("zone", [UTC, BERLIN, ZoneInfo("America/Lima")])
def test_the_axis_works_at_any_depth_of_zoom_on_the_first_and_last_possible_times(zone):
    whole = period("0001-01-01T00:00", "9999-12-31T23:59:59")
    for at in (whole.start, 0, whole.end - 1):
        shown = whole
        for _ in range(30):
            assert shown.rounded().start <= at < shown.rounded().end and len(shown.ticks(5, zone)) <= 7
            shown = shown.zoomed(4, at)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("2026-03-09 14:05", "2026-03-09T13:05:00.000Z"),
        ("2026-07-09", "2026-07-08T22:00:00.000Z"),
        ("2026-03-09T14:05:01.250Z", "2026-03-09T14:05:01.250Z"),
        ("2026-03-09 14:05:00 UTC", "2026-03-09T14:05:00.000Z"),
        ("2026-03-09 14:05:00 UTC-05:00", "2026-03-09T19:05:00.000Z"),
        (" 9:05 ", "2026-03-10T08:05:00.000Z"),
    ],
)
def test_a_typed_time_is_in_the_shown_zone_unless_it_names_another(typed, stored):
    assert typed_time(typed, BERLIN, "2026-03-09T23:30:00.000Z") == stored


@pytest.mark.parametrize("typed", ["", "03/09/2026 14:05", "25:00", "2026-03-09 14:05 CST", "0001-01-01 00:00"])
def test_a_time_that_could_be_misread_is_refused(typed):
    with pytest.raises(UsageError, match="is not a time"):
        typed_time(typed, BERLIN, "2026-03-09T23:30:00.000Z")


def test_a_range_is_written_exactly_and_names_its_zone():
    nine, later = "2026-03-09T09:00:00.000Z", "2026-03-09T10:00:30.000Z"

    assert period_text(nine, later, UTC) == "2026-03-09 09:00:00 to 10:00:30 UTC"
    assert period_text(nine, None, BERLIN) == "from 2026-03-09 10:00 Europe/Berlin"


def test_millions_of_rows_are_selected_and_scrolled_through_in_bounded_memory():
    rows, selection = RowCache(EventView(), 10**7), RowSelection.between(10**7 - 1, 0).toggled(5).toggled(7).toggled(7)
    for number in range(1000):
        rows.put(number, [GridRow(f"S1:{number}", None, ())] * BLOCK)
        assert rows.get(0).ref == "S1:0"

    assert selection.ranges == (range(5), range(6, 10**7)) and len(selection) == 10**7 - 1
    assert list(selection.pieces(6 * 10**6)) == [(0, 5), (6, 6 * 10**6), (6_000_006, 3_999_994)]
    assert len(rows.missing(0, 1000 * BLOCK)) == 900
