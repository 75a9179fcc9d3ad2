"""The period that a question asks about."""

from datetime import UTC, datetime

import pytest

from casework.analysis.periods import asked_period
from casework.records.errors import UsageError

FIRST, LAST = datetime(2025, 12, 20, tzinfo=UTC), datetime(2026, 3, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("on March 29th", "2026-03-29 00:00", "2026-03-30 00:00"),
        ("on 24 Dec", "2025-12-24 00:00", "2025-12-25 00:00"),
        ("on 2019-01-02", "2019-01-02 00:00", "2019-01-03 00:00"),
        ("in January", "2026-01-01 00:00", "2026-02-01 00:00"),
        ("in 2024", "2024-01-01 00:00", "2025-01-01 00:00"),
        ("after 9 March", "2026-03-10 00:00", None),
        ("since 9 March", "2026-03-09 00:00", None),
        ("before 9 March 14:30", None, "2026-03-09 14:30"),
        ("between 1 March and 3 March", "2026-03-01 00:00", "2026-03-04 00:00"),
        ("between 14:00 and 15:00 on 9 March", "2026-03-09 14:00", "2026-03-09 15:00"),
        ("on 9 March from 11pm to 2am", "2026-03-09 23:00", "2026-03-10 02:00"),
        ("on 9 March after 18:00", "2026-03-09 18:00", "2026-03-10 00:00"),
        ("after 18:00 on 9 March", "2026-03-09 18:00", None),
        ("around 14:00 UTC+2 on 9 March", "2026-03-09 11:55", "2026-03-09 12:06"),
        ("to port 2024", None, None),
    ],
)
def test_a_period_is_read_with_the_year_of_the_logs(words, start, end):
    period = asked_period(f"Who connected {words}?", FIRST, LAST)
    assert [each and f"{each:%Y-%m-%d %H:%M}" for each in (period.start, period.end)] == [start, end]


@pytest.mark.parametrize(
    ("words", "message"),
    [("after 14:00", "which day"), ("on 3/4/2026", "two ways"), ("on 1 March or 5 March", "one period")],
)
def test_an_ambiguous_period_is_named(words, message):
    with pytest.raises(UsageError, match=message):
        asked_period(f"Who connected {words}?", FIRST, LAST)
