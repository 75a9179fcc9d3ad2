"""Gaps in time are long by the pace of their own log."""

from datetime import UTC, datetime, timedelta

from casework.logs.activity import case_activity
from tests.logs.test_index import tar

START = datetime(2026, 3, 9, tzinfo=UTC)


def lines(host, minutes):
    return "".join(f"{(START + timedelta(minutes=each)).isoformat()} {host} cron[1]: ran\n" for each in minutes)


def test_a_gap_is_named_only_if_it_is_long_for_its_log(events):
    day = range(24 * 60)
    events.add(lines("busy", (each for each in day if not 600 < each < 660)) + lines("hourly", day[::60]), "a.log")
    events.add(lines("rotated", day[:700]), "b.log.1")
    events.add(lines("rotated", day[700:]) + lines("stopped", day[:300]), "b.log")
    events.add("1999-01-01T00:00:00+00:00 stray cron[1]: ran\n", "c.log")
    loader = events.loader
    found = loader.run_on_events(loader.case_events(), case_activity, lambda _: None)
    logs = {log.host: log for log in found.logs}
    assert (found.start, found.end) == ("2026-03-09T00:00:00Z", "2026-03-09T23:59:00Z")
    assert [(gap.start, gap.end) for gap in logs["busy"].gaps] == [("2026-03-09T10:00:00Z", "2026-03-09T11:00:00Z")]
    assert [gap.start for gap in logs["stopped"].gaps] == [logs["stopped"].last]
    assert logs["hourly"].gaps == logs["rotated"].gaps == ()
    assert (len(logs["rotated"].parts), logs["stray"].parts) == (found.parts, (0,))


def test_an_idle_shell_and_the_time_after_most_logs_ended_are_no_gaps(events):
    hours = range(6 * 60)
    events.add("".join(lines(host, hours) for host in "abcd") + lines("straggler", [*hours, 500]), "a.log")
    events.add(f"#{START.timestamp() + 3600:.0f}\nls\n#{START.timestamp() + 3660:.0f}\nid\n", ".bash_history")
    found = events.loader.run_on_events(events.loader.case_events(), case_activity, lambda _: None)
    assert "shell_history" in {log.format for log in found.logs} and not any(log.gaps for log in found.logs)


def test_the_dated_pieces_of_a_log_that_names_no_host_are_one_log(events):
    def piece(hour):
        times = (START + timedelta(hours=hour, minutes=minute) for minute in range(60))
        content = "".join(f'{{"time": "{each.isoformat()}", "note": "ran"}}\n' for each in times).encode()
        return f"trail/2026/03/{9 + hour // 24:02}/trail_202603{9 + hour // 24:02}T{hour % 24:02}.json", content

    events.add(tar(*map(piece, (22, 23, 24, 26))), "cloud.tar")

    (log,) = events.loader.run_on_events(events.loader.case_events(), case_activity, lambda _: None).logs

    assert (log.source, [gap.end for gap in log.gaps]) == ("cloud.tar/trail", ["2026-03-10T02:00:00Z"])
