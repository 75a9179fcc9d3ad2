"""Times in many forms, languages and zones, and the years of logs that have none."""

import re
from datetime import UTC, date, datetime, timedelta

import pytest
from msgspec.structs import replace

from casework.logs.dating import FileDates, infer_dates, latest_day
from casework.logs.mapping.time_field import time_finder
from casework.logs.parser import LoadContext
from casework.logs.time_zones import abbreviations
from casework.logs.timestamps import TimestampParser
from casework.logs.years import InferredOptions
from casework.records.logs import ParseOptions
from casework.system.home import resource_table

WHEN = datetime(2025, 3, 14, 9, 20, tzinfo=UTC)
COPIED = date(2026, 6, 1)
IN_LINES = """
2025-03-14T09:20:00Z|2025-03-14 10:20:00 CET|2025-03-14 05:20:00 EDT|2025-03-14 18:20:00 JST|2025-03-14 19:20:00 AEST
2025-03-14 18:20:00 GMT+9|2025-03-14 14:50:00 UTC+05:30|2025-03-14 10:20:00 Europe/Berlin|2025-03-14 10:20:00+01
2025-03-14 02:20:00 Pacific Standard Time|2025-03-14 10:20:00 W. Europe Standard Time|2025-03-14 10:20:00 +0100 CET
2025-03-14T09:20:00.0000000Z|2025-03-14T10:20:00.000000000+01:00|2025/03/14 09:20:00|2025-03-14 09:20:00,000
20250314092000|20250314T092000Z|20250314-092000|Mar 14, 2025 @ 09:20:00.000|Mar 14 2025 09:20:00|1741944000.000
*Mar 14 09:20:00.000 UTC|03/14-09:20:00.000000|03/14/25-09:20:00|Fri Mar 14 09:20:00.000000 2025|I0314 09:20:00.000000
14/Mar/2025:09:20:00.000|14/Mar/2025:10:20:00 +0100|Fri Mar 14 10:20:00 CET 2025|Fri 14 Mar 2025 10:20:00 AM CET
Fri Mar 14 12:20:00 +03 2025|Fri, 14 Mar 2025 09:20:00 GMT|2025 Mar 14 09:20:00|14-Mar-2025 09:20:00.000
03-14 09:20:00.000
mars 14 09:20:00|Mär 14 09:20:00|Mrz 14 09:20:00|мар 14 09:20:00|3月 14 09:20:00|maalis 14 09:20:00|14.3.2025 9.20.00
Fr 14. Mär 10:20:00 CET 2025|ven. 14 mars 2025 10:20:00 CET|2025年3月14日 9:20:00|2025年3月14日 9時20分00秒
2025. 3. 14. 오전 9:20:00|2025/3/14 下午5:20:00 +08:00|14/03/2025 9:20:00 a. m.|3/14/2025 9:20:00\u202fAM
14/3/2025 6:20:00 p.\xa0m. GMT+9|14 de marzo de 2025, 9:20:00|March 14, 2025 at 9:20:00 AM
2025年 3月 14日 金曜日 18:20:00 JST
"""
IN_FIELDS = """
1741944000|1741944000000|1741944000000000|1741944000000000000|133864176000000000|638775408000000000|13386417600000000
/Date(1741944000000)/|20250314102000.000000+060|20250314092000.0Z|202503140920|45730.388888889|9:20 AM 3/14/2025
Fri Mar 14 2025 10:20:00 GMT+0100 (Central European Standard Time)|2025-03-14T10:20:00+01:00[Europe/Paris]
09:20:00.000 UTC Fri Mar 14 2025|Friday, March 14th, 2025 9:20 am|Freitag, 14. März 2025 um 09:20:00|14.03.25 09:20
"""


def forms(text):
    return re.split(r"[|\n]", text.strip())


def read(*times, zone="", usual="UTC"):
    """Return the instants of some times, each a text or a pair of its own and its wrapper's, and the notes."""
    parser = TimestampParser(ParseOptions(time_zone=zone), usual, InferredOptions(ends_by=date(2025, 12, 31)))
    pairs = [(each, None) if isinstance(each, str) else each for each in times]
    found = parser.read_all([tuple(text and (text, None) for text in pair) for pair in pairs])
    return found, " ".join(note.text for note in parser.notes), parser


def test_every_form_gives_the_same_instant():
    assert [text for text in forms(IN_LINES) + forms(IN_FIELDS) if read(text, text)[0] != [WHEN, WHEN]] == []


def test_a_line_of_text_gets_the_time_near_its_start():
    pattern = re.compile(resource_table("logs/formats/text.toml")["loose_patterns"])
    texts = forms(IN_LINES) + [f"2025-03-14 09:20:00 {name}" for name in abbreviations() if len(name) > 2]
    lines = {shape.format(text): text for text in texts for shape in ("{} ERROR it", "[{}] it", "INFO [main] {} it")}
    lines = {line: text for line, text in lines.items() if not re.search(r"\[\*|\] 1741", line)}
    found = {line: (match := pattern.fullmatch(line)) and match["time"] for line in lines}
    assert {line: time for line, time in found.items() if time != lines[line].lstrip("*")} == {}
    assert not pattern.fullmatch("the key will expire on 2026-01-01 00:00:00")


@pytest.mark.parametrize(
    "text",
    ["", "soon", "2025-02-30 09:20:00", "0001-01-01T00:00:00", "10.20.30.40", "1.2.3", "09:20:00 A/B0003CET", "9:20"],
)
def test_what_is_no_time_gets_none(text):
    assert read(text)[0] == [None]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%dT%H:%M:%S.%fZ", "%b %d %H:%M:%S", "%d %B %Y %I:%M:%S %p", "%d.%m.%Y %H.%M.%S"]
)
def test_consecutive_times_are_each_read_in_full(form):
    times = [WHEN + timedelta(seconds=each * 431) for each in range(500)]
    assert read(*(f"{each:{form}}" for each in times))[0] == times
    times = [WHEN + timedelta(seconds=each * 7) for each in range(100)]
    wrapped = [(f"{each + timedelta(hours=n % 2):%b %d %H:%M:%S}", each.isoformat()) for n, each in enumerate(times)]
    assert read(*wrapped)[0] == times


def test_an_abbreviation_with_several_meanings_follows_a_zone_that_uses_it_or_is_reported():
    text = "2025-03-14 17:20:00 CST"
    assert read(text, zone="Asia/Shanghai")[:2] == read(text, usual="Asia/Shanghai")[:2] == ([WHEN], "")
    assert read("2025-03-14 12:20:00 AST", zone="Asia/Riyadh")[0] == [WHEN]
    found, notes, _ = read(text, usual="Europe/Berlin")
    assert found == [None] and "CST has several meanings" in notes and "no zone" not in notes
    found, notes, _ = read("2025-03-14 17:20:00 XYZT")
    assert found == [None] and "not known" in notes


def test_the_order_of_the_lines_decides_the_repeated_hour():
    texts = [f"2025-10-26 {clock}:00" for clock in ("01:50", "02:10", "02:50", "02:05", "02:55", "03:05")]
    right = ["23:50", "00:10", "00:50", "01:05", "01:55", "02:05"]
    for step in (1, -1):
        assert [f"{each:%H:%M}" for each in read(*texts[::step], zone="Europe/Berlin")[0]] == right[::step]


def test_a_wrapper_completes_a_time_but_does_not_replace_it():
    assert read(("2025-03-14T09:20:00Z", "Mar 17 00:00:00"))[2].years.span is None
    found, notes, parser = read(
        ("Mar 14 18:20:00", "2021-03-14T09:20:01Z"), ("Mar 14 18:20:00", "2021-03-14T09:31:00Z")
    )
    assert found == [WHEN.replace(year=2021)] * 2 and "no zone" not in notes and parser.years.span is None
    found, notes, _ = read(("Dec 30 09:20:00", "2022-01-02T09:20:00Z"), ("never", "2025-03-14T09:20:00Z"))
    assert found == [datetime(2021, 12, 30, 9, 20, tzinfo=UTC), WHEN] and "no zone" in notes


def from_fields(fields):
    context = LoadContext(ParseOptions())
    written = time_finder([fields], context)(fields)
    return context.timestamps.read_all([(written, None)])[0], " ".join(note.text for note in context.notes)


OTHER, UTC_TEXT = "2025-03-17T00:00:01Z", "2025-03-14 09:20:00"


@pytest.mark.parametrize(
    "fields",
    [
        {"Time (UTC+09:00)": "2025-03-14 18:20:00"},
        {"Date (PST)": "2025-03-14 01:20:00"},
        {"time_jst": "2025-03-14 18:20:00"},
        {"Time [Europe/Berlin]": "2025-03-14 10:20:00"},
        {"Timezone": "UTC+09:00", "Logon Time": "2025-03-14 18:20:00"},
        {"when": "2025-03-14 10:20:00", "Zeitzone": "CET"},
        {"when": "2025-03-14 05:20:00", "tz": "(UTC-05:00) Eastern Time (US & Canada)"},
        {"when": "2025-03-14 14:50:00", "utc_offset": 330},
        {"when": UTC_TEXT, "zone": "DMZ", "offset": 5},
        {"result._indextime": "1742203200", "result._time": UTC_TEXT},
        {"ExportDate": OTHER, "expires": OTHER, "LastModified": OTHER, "ReceivedTime": OTHER, "x": UTC_TEXT},
        {"Exportzeit": OTHER, "Geändert am": OTHER, "Zeitpunkt": UTC_TEXT},
        {"created": OTHER, "occurred_at": 1741944000},
        {"timestamp_ms": 1741944000000, "id": 1742203200},
        {"Datum": "14.03.2025", "Dauer": "00:00:05", "Uhrzeit": "09:20:00"},
        {"a": "9:20 AM", "b": "2025-03-14 00:00:00"},
        {"日付": "2025年3月14日", "時刻 (JST)": "18:20:00"},
        {"Local Time": "2025-03-14 10:20:00", "UTC Time": UTC_TEXT},
        {"Date/Time - Tokyo Standard Time": "2025-03-14 18:20:00"},
        {"Data": "14/03/2025", "Ora": "09.20"},
        {"Date": "45730", "Time": "0.388888889"},
        {"Year": 2025, "Month": 3, "Day": 14, "Time": "09:20:00"},
        {"t": 1741944000000},
        {"date": "20250314", "time": "092000"},
        {"date": "2025-03-14", "logged": UTC_TEXT},
    ],
    ids=lambda fields: ascii(list(fields)),
)
def test_the_events_own_time_is_found_among_the_fields(fields):
    assert from_fields(fields)[0] == WHEN


def test_a_choice_of_field_and_a_missing_time_of_day_are_noted():
    assert "field 2" in from_fields({"ingested": OTHER, "at": UTC_TEXT})[1]
    assert "no time of day" in from_fields({"day": "2025-03-14"})[1]
    time, notes = from_fields({"expiry": OTHER})
    assert time is None and "another kind" in notes


def years_of(files, given=0, modified=COPIED):
    """Read files as the loader does. Return the years of each file's groups of lines, and the notes."""

    def reading(groups, inferred):
        parser = TimestampParser(ParseOptions(), "UTC", replace(inferred, ends_by=latest_day(modified, given)))
        days = [(day if ":" in day else f"{day} 09:20:00", int(count or 1)) for day, _, count in groups]
        found = iter(times := parser.read_all([((day, None), None) for day, count in days for _ in range(count)]))
        years = [(last := [next(found) for _ in range(count)][-1]) and last.year % 100 for _, count in days]
        return years, parser, list(filter(None, times))

    groups = {name: [each.partition("*") for each in text.split(", ")] for name, text in files.items()}
    first = {name: reading(each, InferredOptions()) for name, each in groups.items()}
    dates = [
        FileDates(
            name, modified, given, p.years.span, min(t, default=None), max(t, default=None), p.order, p.left_ambiguous
        )
        for name, (_, p, t) in first.items()
    ]
    inferred = dict(zip(files, infer_dates(dates), strict=True))
    years = [
        reading(groups[name], each.options)[0] if each.options else first[name][0] for name, each in inferred.items()
    ]
    return years, " ".join(note.text for each in inferred.values() for note in each.notes)


@pytest.mark.parametrize(
    ("days", "years"),
    [
        ("Mar 14*6, Jan 11, Mar 14*7", [25, 25, 25]),
        ("Mar 14*13, Jan 11", [25, 25]),
        ("Mar 14*6, Dec 20, Mar 14*7", [25, 24, 25]),
        ("Sep 14*6, Jan 1 00:00:07*50, Jan 2*50, Sep 16*7", [25, 25, 25, 25]),
        ("Nov 20*6, Jan 1 00:00:07*50, Jan 2*50", [25, 25, 25]),
        ("Dec 20*6, Jan 1 00:00:07, Dec 20", [25, 25, 25]),
        ("Jan 1 00:00:07*9, Sep 14*5, Jan 1 00:00:07*9, Sep 14*5", [25, 25, 25, 25]),
        ("Mar 14, Jul 20, Mar 14, Jul 20, Mar 15, Jul 21, Mar 15", [25] * 7),
        ("Dec 25, Jan 4, Dec 26, Jan 5, Dec 27, Jan 6", [24, 25] * 3),
        ("Dec 31, Jan 1 00:00:01, Dec 31, Jan 1", [24, 25, 24, 25]),
        ("Jan 10, Sep 3, Feb 20, Jul 1", [24, 24, 25, 25]),
        ("Mar 1, Jun 1, Sep 1, Dec 1, Mar 1, Jun 1, Sep 1, Dec 1, Mar 1", [23] * 4 + [24] * 4 + [25]),
        ("Feb 29, Aug 1, Jan 20", [24, 24, 25]),
        ("Jan 2, Jan 1, Dec 31, Dec 30", [25, 25, 24, 24]),
    ],
)
def test_stray_lines_and_gaps_move_no_other_line_to_another_year(days, years):
    assert years_of({"a.log": days}, given=2025)[0] == [years]


@pytest.mark.parametrize(
    ("files", "given", "years", "said"),
    [
        ({"a.tar.gz/b.1": "Dec 31", "a.tar.gz/b": "Jan 1"}, 2025, [[24], [25]], "in 2025,"),
        (
            {"a.log": "Jan 1", "a.log.1": "Dec 31", "a.log.2.gz": "Nov 3, Dec 1"},
            2025,
            [[25], [24], [24, 24]],
            "in 2025,",
        ),
        ({"a.log-20211226": "Dec 25", "a.log": "Jan 3"}, 0, [[21], [22]], "in its name"),
        ({"a.log": "Dec 30, 2022-01-02"}, 0, [[21, 22]], "its lines"),
        ({"a.log": "2022-01-02", "a.log.1": "Dec 30"}, 0, [[22], [21]], "rotated with"),
        ({"a.log": "Mar 14", "b.csv": "2024-03-16"}, 0, [[24], [24]], "other sources"),
        ({"a.log": "Mar 14", "b.csv": "2019-03-14"}, 0, [[19], [19]], "other sources"),
        ({"a.log": "Mar 14", "b.pcap": "2015-03-14", "c.csv": "2026-01-05"}, 0, [[26], [15], [26]], "file's date"),
        ({"a.log": "Mar 14", "b.pcap": "2024-09-14"}, 0, [[26], [24]], "file's date"),
        ({"out-1.csv": "03/04/2025", "out-2.csv": "23/04/2025"}, 0, [[25], [25]], "day is taken to come first"),
    ],
)
def test_a_year_comes_from_the_best_evidence(files, given, years, said):
    found, notes = years_of(files, given)
    assert found == years and said in notes


def test_every_day_of_a_long_log_keeps_its_year():
    days = [date(2023, 5, 1) + timedelta(each) for each in range(900)]
    found, _ = years_of({"a.log": ", ".join(f"{day:%b %d}" for day in days)})
    assert found == [[day.year % 100 for day in days]]


def test_the_sources_of_a_case_are_read_again_with_what_the_others_show(events):
    line = "{} 09:20:00 web1 cron[1]: ran\n".format
    events.add(line("Sep 14") * 3 + line("Jan  1") + line("Sep 14"), "auth.log")
    events.add("INFO 2024-09-14 11:20:00 CEST started\n", "app.log")
    september, january = ("2024-09-14T09:20:00Z",), ("2024-01-01T09:20:00Z",)
    assert events.rows("timestamp") == [*[september] * 3, january, september, september]
    assert "end in 2024, going by the case's other sources" in events.notes
