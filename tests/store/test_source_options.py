"""Parse options are stored with each source, through the ledger."""

import pytest

from casework.records.errors import BusyError, NotFoundError, UsageError
from casework.records.logs import ParseOptions
from casework.store import turns
from casework.store.redaction import redact
from casework.store.source_options import in_force, options_of, set_options, stored_options
from casework.store.verification import verify_case

BERLIN = "Europe/Berlin"


def given(year=0, time_zone="", date_order="", encoding=""):
    return ParseOptions(year, time_zone, date_order, encoding)


@pytest.fixture
async def case(desk, work):
    for name in ("logs/a.log", "logs/old/b.log", "logs-2.log", "logs.zip"):
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text(f"{name}\n")
    for name in ("logs", "logs-2.log", "logs.zip"):
        await desk.attach(work / name)
    return desk.case.store


def test_only_the_given_options_change_and_each_is_stored_in_its_standard_spelling(case):
    set_options(case, "logs/a.log", {"year": "2024", "time_zone": "europe/berlin", "date_order": "Day"}, "first")
    set_options(case, "logs/a.log", {"year": 0, "encoding": "cp1252"}, "second")

    assert stored_options(case) == {"S1": {"": given(0, BERLIN, "day", "windows-1252")}}
    assert [row.author for row in case.source_options.where()] == ["second"]


def test_nothing_is_written_if_nothing_changes(case):
    set_options(case, "logs", {"time_zone": BERLIN}, "first")
    head = case.ledger.head()

    change = set_options(case, ["logs/", "logs/a.log"], {"time_zone": BERLIN, "year": ""}, "second")
    set_options(case, "logs.zip/host1", {"encoding": ""}, "second")

    assert (change.sources, case.ledger.head()) == ((), head)


def test_a_folder_stands_for_the_sources_below_it_and_no_others(case):
    assert set_options(case, "logs", {"year": 2024}, "analyst").sources == ("S1", "S2")
    assert options_of(case, "logs/old") == {"logs/old/b.log": given(2024)}
    assert options_of(case, "logs-2.log") == {"logs-2.log": given()}


def test_inside_an_archive_the_nearest_path_decides_each_option(case):
    set_options(case, "logs.zip/host1", {"time_zone": "Asia/Tokyo"}, "analyst")
    set_options(case, "logs.zip", {"year": 2024, "time_zone": BERLIN}, "analyst")

    by_path = stored_options(case)["S4"]

    assert by_path == {"": given(2024, BERLIN), "logs.zip/host1": given(0, "Asia/Tokyo")}
    assert in_force(by_path, "logs.zip/host1/auth.log") == given(2024, "Asia/Tokyo")
    assert in_force(by_path, "logs.zip/host10/auth.log") == given(2024, BERLIN)
    assert list(options_of(case, "logs.zip")) == ["logs.zip", "logs.zip/host1"]


async def test_later_versions_and_later_files_of_a_folder_keep_all_but_the_year(case, desk, work):
    set_options(case, "logs", {"year": 2024, "time_zone": BERLIN}, "analyst")
    set_options(case, "logs/old", {"encoding": "koi8-r"}, "analyst")
    for name in ("a.log", "a.log.1", "old/c.log"):
        (work / "logs" / name).write_text(f"rotated {name}\n")

    await desk.attach(work / "logs")

    assert options_of(case, "logs") == {
        "logs/a.log": given(0, BERLIN),
        "logs/a.log.1": given(0, BERLIN),
        "logs/a.log@1": given(2024, BERLIN),
        "logs/old/b.log": given(2024, BERLIN, "", "koi8-r"),
        "logs/old/c.log": given(0, BERLIN, "", "koi8-r"),
    }


@pytest.mark.parametrize(
    "wrong",
    [
        {"year": 24},
        {"year": "２０２４"},
        {"time_zone": "Europe"},
        {"date_order": "x"},
        {"encoding": "x"},
        {"zone": "UTC"},
    ],
)
def test_a_wrong_value_changes_nothing(case, wrong):
    with pytest.raises(UsageError):
        set_options(case, "logs", {"date_order": "day"} | wrong, "analyst")

    assert stored_options(case) == {}


@pytest.mark.parametrize("name", ["absent.log", "", "/", "log"])
def test_an_unknown_name_changes_nothing(case, name):
    with pytest.raises(NotFoundError):
        set_options(case, ["logs", name], {"year": 2024}, "analyst")

    assert stored_options(case) == {}


async def test_options_wait_for_a_running_turn(case, desk):
    _, lock = turns.admit(case, desk.conversation, "Running")

    with pytest.raises(BusyError):
        await desk.case.set_parse_options("logs", {"year": 2024}, "analyst")
    lock.release()


def test_a_redaction_reaches_a_path_and_the_case_still_verifies(case, workspace):
    set_options(case, "logs.zip/hunter2-token", {"year": 2024}, "analyst")

    redact(case.folder, workspace.home.heads, "hunter2-token", "A token", "analyst")

    assert list(stored_options(case)["S4"]) == ["logs.zip/REDACTED#####"]
    assert verify_case(case.folder, workspace.home.heads).problems == ()
