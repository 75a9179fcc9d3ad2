"""Attaching sources and changing their options from the command line."""

from contextlib import closing

import pytest

from casework.records.memory import Finding
from casework.store.case import Case
from casework.store.memory import updates

NONE = {"name": "auth.log", "year": None, "time_zone": None, "date_order": None, "encoding": None}


def test_options_are_set_shown_and_cleared(cli, log):
    assert [each["name"] for each in cli("attach", "a", log, "--json").json] == ["auth.log"]

    changed = cli("options", "a", "auth.log", "--year", 2024, "--time-zone", "Asia/Tokyo", "--json").json

    assert (changed["options"], changed["changed"]) == ([NONE | {"year": 2024, "time_zone": "Asia/Tokyo"}], ["S1"])
    assert cli("options", "a", "auth.log").out.strip() == b"auth.log  year=2024 time_zone=Asia/Tokyo"
    assert cli("options", "a", "auth.log", "--year", "").out.strip() == b"auth.log  time_zone=Asia/Tokyo"
    assert cli("options", "a", "auth.log", "--clear", "--json").json["options"] == [NONE]
    assert cli("options", "a", "auth.log", "--year", 0).status == 2
    assert cli("options", "a", "absent.log").status == 1


def test_an_evidence_id_is_attached_unless_a_file_has_that_name(cli, log, work):
    assert cli("attach", "a", "E1").status != 0
    cli("call", "a", "files__read", {"path": log})

    assert "Attached E1-files__read.txt" in cli("attach", "a", "e1").err
    (work / "E1").write_text("A file\n")
    assert "Attached E1:" in cli("attach", "a", "E1").err


@pytest.mark.slow
def test_the_mark_is_listed_and_exported_until_it_is_cleared(cli, home, work):
    cli("call", "a", "memory__record", {"kind": "finding", "text": "A login"})
    cli("call", "a", "memory__record", {"kind": "event", "text": "A login", "time": "2026-03-09T06:20:00Z"})
    with closing(Case(home / "cases" / "a", home / "heads")) as case:
        case.memory.of(Finding).change("revised", "F1", state="confirmed")
        for item in ("F1", "V1"):
            updates.mark_affected(case.memory, case.memory.get(item), f"Changed under {item}")

    for name, items in {"markdown": "F1 V1", "html": "F1 V1", "note": "F1 V1", "timeline": "V1", "stix": "F1"}.items():
        assert cli("export", "a", "--format", name, "--output", name).status == 0
        assert all(f"Changed under {item}" in (work / name).read_text("utf-8") for item in items.split()), name
    assert cli("memory", "a").out.count(b"Affected: Changed") == 2
    assert cli("memory", "a", "--clear-affected", "f1").out.count(b"Affected: Changed") == 1
