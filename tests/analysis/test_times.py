import pytest

from casework.analysis import times
from casework.analysis.times import PartialTime


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("2026-03-09T06:21:44.120Z", PartialTime(2026, 3, 9, 6, 21, 44, 0)),
        ("2026-03-09 06:21:44+05:30", PartialTime(2026, 3, 9, 6, 21, 44, 330)),
        ("09/Mar/2026:06:21:44 -0500", PartialTime(2026, 3, 9, 6, 21, 44, -300)),
        ("9 Mar 2026 06:21:44 GMT", PartialTime(2026, 3, 9, 6, 21, 44, 0)),
        ("Mar  9 06:21:44", PartialTime(None, 3, 9, 6, 21, 44)),
        ("March 9th, 2026 at 6:21 p.m.", PartialTime(2026, 3, 9, 18, 21)),
        ("12:05 AM UTC+2 on the 9th of March", PartialTime(None, 3, 9, 0, 5, None, 120)),
        ("3 pm", PartialTime(hour=15)),
        ("Feb 29", PartialTime(None, 2, 29)),
        ("1773100800", PartialTime(2026, 3, 10, 0, 0, 0, 0)),
    ],
)
def test_a_time_is_read_with_only_the_parts_that_were_written(written, moment):
    text = f"Seen {written} there"
    assert [(text[each.start : each.end], each.readings) for each in times.find(text)] == [(written, (moment,))]


@pytest.mark.parametrize("text", ["25:61", "Feb 30", "00:11:22:33:44:55", "192.0.2.1:22", "3:1", "2026-13-01"])
def test_what_only_looks_like_a_time_is_not_one(text):
    assert times.find(text) == []


@pytest.mark.parametrize("text", ["02:41-02:46", "02:41:02-02:46:11", "02:41:02 - 02:46:11", "02:00-03:00"])
def test_the_end_of_a_period_is_not_taken_for_an_offset(text):
    assert [each.readings[0].offset for each in times.find(text)] == [None, None]


def test_a_date_in_figures_has_each_reading_that_exists():
    assert times.find("03/09/2026")[0].readings == (PartialTime(2026, 3, 9), PartialTime(2026, 9, 3))
    assert times.find("23/09/2026")[0].readings == (PartialTime(2026, 9, 23),)


def test_a_coarser_time_describes_a_finer_one_but_not_the_reverse():
    coarse, fine = PartialTime(hour=6, minute=21), PartialTime(2026, 3, 9, 6, 21, 44)
    assert coarse.describes(fine)
    assert not fine.describes(coarse)


def test_another_zone_can_change_the_date():
    assert PartialTime(2025, 12, 31, 23, 30, offset=-300).in_zone(0) == PartialTime(2026, 1, 1, 4, 30, offset=0)


@pytest.mark.parametrize("text", ["Mar 29 10:42:45 2017 UTC", "Wed Mar 29 10:42:45 UTC 2017"])
def test_a_year_after_the_time_of_day_is_read(text):
    assert times.readings(text) == (PartialTime(2017, 3, 29, 10, 42, 45, 0),)
