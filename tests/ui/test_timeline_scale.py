from datetime import datetime

import pytest

from casework.ui.timeline.scale import TimeRange, from_time


def times(*texts):
    return [datetime.fromisoformat(f"{text}Z") for text in texts]


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        ("2026-03-09T06:21:44", "2026-03-09T06:21:44", ["06:00 9 Mar 2026", "06:15", "06:30", "06:45"]),
        (
            "2026-03-09T06:00:00",
            "2026-03-09T06:00:00.400",
            ["06:00:00.000 9 Mar 2026", "06:00:00.100", "06:00:00.200", "06:00:00.300", "06:00:00.400"],
        ),
        ("2025-12-31T22:00", "2026-01-01T02:00", ["22:00 31 Dec 2025", "23:00", "00:00 1 Jan 2026", "01:00", "02:00"]),
        ("2025-11-01T00:00", "2026-02-10T00:00", ["Nov 2025", "Dec", "Jan 2026", "Feb"]),
        ("1987-03-09T00:00", "2026-03-09T00:00", ["1990", "2000", "2010", "2020"]),
    ],
)
def test_the_axis_has_round_times_and_names_each_new_day_or_year(first, last, labels):
    ticks = TimeRange.covering(*times(first, last)).ticks(5)

    assert [f"{tick.text} {tick.context}".strip() for tick in ticks] == labels


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("0001-01-01T00:00", "9999-12-31T23:59:59"),
        ("1601-01-01T00:00", "2026-03-09T06:00"),
        ("1969-12-31T23:59:59", "1970-01-01T00:00"),
    ],
)
def test_every_event_lies_in_a_bar_at_any_depth_of_zoom(first, last):
    whole = TimeRange.covering(*times(first, last))
    for at in map(from_time, times(first, last)):
        period = whole
        for _ in range(50):
            covered, step = period.bars(90)
            assert covered.start <= at < covered.end
            assert 1 <= covered.length // step <= 92
            assert len(period.ticks(5)) <= 6
            period = period.zoomed(2, at).within(whole)
