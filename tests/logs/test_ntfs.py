import json
import struct
import tarfile
from datetime import date
from pathlib import Path

import pytest

from casework.logs.collections.siblings import siblings_among
from casework.logs.parser import LoadContext, LogFile
from casework.logs.reading import recognise
from casework.records.logs import ParseOptions

SAMPLES = Path(__file__).parents[3] / "shared" / "samples" / "hosts"
# 1 March 2024, at noon.
NOON, SECOND = 133_537_680_000_000_000, 10_000_000
ROOT = 5 << 48 | 5
CREATE, DELETE, EXTEND, OLD, NEW, CLOSE, TIMES = 0x100, 0x200, 2, 0x1000, 0x2000, 1 << 31, 0x8000


def ref(entry, sequence=1):
    return sequence << 48 | entry


def change(file, parent, name, reasons, folder=False, version=2):
    width, text = 8 * (version - 1), name.encode("utf-16le")
    rest = struct.pack("<qQI8xIHH", 0, NOON, reasons, 0x10 * folder, len(text), 44 + 2 * width)
    body = file.to_bytes(width, "little") + parent.to_bytes(width, "little") + rest + text
    body += bytes(-len(body) % 8)
    return struct.pack("<II", len(body) + 8, version) + body


def attribute(kind, value, name=""):
    text = name.encode("utf-16le")
    body = text + value + bytes(-len(text + value) % 8)
    return struct.pack("<IIBBH4xIH2x", kind, 24 + len(body), 0, len(name), 24, len(value), 24 + len(text)) + body


def named(name, parent=ROOT, space=1):
    return attribute(0x30, struct.pack("<QQ48xBB", parent, NOON, len(name), space) + name.encode("utf-16le"))


def entry(*attributes, times=(NOON,) * 4, flags=1, sequence=1, base=0, size=1024):
    header = struct.pack("<4sHH8xH2xHH4xIQ", b"FILE", 48, size // 512 + 1, sequence, 72, flags, size, base)
    standard = attribute(0x10, struct.pack("<4Q16x", *times)) if times else b""
    data = bytearray((header.ljust(72, b"\0") + standard + b"".join(attributes) + b"\xff" * 4).ljust(size, b"\0"))
    data[48:50] = b"\x07\0"
    for sector in range(1, size // 512 + 1):
        end = 512 * sector
        data[48 + 2 * sector : 50 + 2 * sector], data[end - 2 : end] = data[end - 2 : end], b"\x07\0"
    return bytes(data)


@pytest.fixture
def read(tmp_path):
    """Return the fields of a file's records, and the count of its damaged parts."""

    def read(content, name="x", **more):
        (path := tmp_path / "content").write_bytes(content)
        context = LoadContext(ParseOptions())
        rows = recognise(LogFile(name, path, date(2026, 1, 1), context, **more)).rows
        return [row.fields for row in rows], context.damaged

    return read


def test_an_operation_has_its_action_on_one_row_of_the_journal(events):
    steps = [("a", CREATE), ("a", CREATE | EXTEND), ("a", CREATE | EXTEND | CLOSE), ("a", OLD), ("b", NEW)]
    steps += [("b", NEW | CLOSE), ("b", EXTEND), ("b", EXTEND | TIMES), ("b", EXTEND | TIMES | CLOSE)]
    journal = b"".join(change(ref(40), ROOT, *step) for step in [*steps, ("b", DELETE | CLOSE)])

    rows = events.read(journal, "action, summary, timestamp::VARCHAR", "any name")

    assert len(rows) == 10
    assert [row[:2] for row in rows if row[0]] == [
        ("file_create", r"\a was created"),
        ("file_change", r"\a was renamed or moved to \b"),
        ("file_change", r"\b was changed (data_extend)"),
        ("file_delete", r"\b was deleted"),
    ]
    assert rows[0][2] == "2024-03-01 12:00:00"
    assert json.loads(events.original("S1:2"))["offset"] == 64


@pytest.mark.parametrize("version", [2, 3])
def test_a_path_is_the_one_that_the_file_had_at_the_time(read, tmp_path, version):
    (table := tmp_path / "table").write_bytes(entry(named("$MFT")) + entry(named("Users"), flags=3))
    folder = ref(30)
    steps = [
        (ref(40), folder, "a", CREATE | CLOSE),
        (folder, ref(1), "old", OLD, True),
        (folder, ref(1), "new", NEW | CLOSE, True),
        (ref(40), folder, "a", DELETE | CLOSE),
        (ref(41), ref(1, sequence=2), "b", CREATE),
    ]
    journal = bytes(3 << 20) + b"".join(change(*step, version=version) for step in steps) + bytes(100)

    rows, damaged = read(journal, siblings={"$mft": table}, original_path=r"D:\$Extend\$J")

    paths = [r"D:\Users\old\a", r"D:\Users\old", r"D:\Users\new", r"D:\Users\new\a", r"...\b"]
    assert ([row["path"] for row in rows], rows[0]["offset"], damaged) == (paths, 3 << 20, 0)


def test_the_table_of_another_volume_gives_no_paths(read, tmp_path):
    (table := tmp_path / "table").write_bytes(entry(named("One"), flags=3) + entry(named("Two"), flags=3))
    journal = change(ref(0), ROOT, "Other", TIMES, folder=True) + change(ref(40), ref(1), "a", CREATE)

    assert read(journal, siblings={"$mft": table})[0][1]["path"] == r"...\a"


@pytest.mark.parametrize("journal", ["C/$Extend/$J", "C/$Extend/$UsnJrnl%3A$J", "C/$Extend/$UsnJrnl$J.gz", "C/$J"])
def test_a_journal_belongs_with_the_table_of_its_own_volume(journal):
    assert siblings_among([journal, "C/$MFT", "$MFT", "D/$Extend/$J"]) == {journal: {"$mft": "C/$MFT"}}


def test_a_journal_is_read_on_after_damage_and_a_loop_of_folders_ends(read):
    looped = change(ref(30), ref(30), "loop", CREATE, folder=True)

    rows, damaged = read(b"damage" * 9 + looped + b"\xff" * 13 + looped + looped[:-20], "$J")

    assert ([row["path"] for row in rows], damaged) == ([r"...\loop\loop"] * 2, 3)


def test_every_entry_of_the_table_gives_a_row_for_each_distinct_time(events):
    zone = attribute(0x80, b"[ZoneTransfer]\r\nZoneId=3\r\nHostUrl=https://a.example/t\r\n", "Zone.Identifier")
    table = [
        entry(named("$MFT"), times=(NOON, NOON + 5, NOON + 9 * SECOND, NOON)),
        entry(named("Temp"), flags=2, sequence=2),
        entry(named("T~1.EXE", ref(1), space=2), times=(NOON - 3600 * SECOND, NOON, NOON, NOON)),
        entry(named("tool.exe", ref(1)), zone, times=(), base=ref(2)),
        entry(times=(), flags=0),
    ]

    rows = events.read(b"".join(table), "record, event_type, action, target, timestamp::TIME::VARCHAR")

    assert rows == [
        (0, "created", "file_create", r"\$MFT", "12:00:00"),
        (0, "entry_changed", "file_change", r"\$MFT", "12:00:09"),
        (1, "created", "file_create", r"\Temp", "12:00:00"),
        (1, "deleted", "file_delete", r"\Temp", None),
        (2, "created", "file_create", r"\Temp\tool.exe", "11:00:00"),
        (2, "name_created", "file_create", r"\Temp\tool.exe", "12:00:00"),
        (3, "continuation", None, None, None),
        (4, "empty", None, None, None),
    ]
    tool = json.loads(events.original("S1:5"))
    assert (tool["created_before_name"], tool["zone"], tool["url"]) == (True, "3", "https://a.example/t")


@pytest.mark.parametrize("size", [1024, 4096])
def test_a_name_across_sectors_is_whole_and_a_damaged_entry_gives_its_start(read, size):
    whole = entry(named("n" * 200), size=size)
    torn = entry(named("torn"), attribute(0x80, bytes(600)), size=size)[:1022] + bytes(size - 1022)
    torn = torn[:1022] + b"xx" + torn[1024:]

    rows, damaged = read(whole + b"?" * size + torn + whole[:200])

    assert [row.get("path") for row in rows] == ["\\" + "n" * 200, None, r"\torn", None]
    assert damaged == 3


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLES.is_dir(), reason="The shared samples are not here.")
def test_the_samples_have_their_known_counts(events):
    with tarfile.open(SAMPLES / "windows-10.tar.xz") as archive:
        events.add(archive.extractfile(next(each for each in archive if each.name.endswith("/$J"))).read(), "$J")
    events.add(SAMPLES / "$MFT")

    counts = events.query("SELECT format, count(DISTINCT record) AS n FROM event_rows GROUP BY ALL ORDER BY 1")

    assert counts == [{"format": "mft", "n": 628}, {"format": "usn", "n": 275_540}]
    # Some entries of this table are torn, or lack their end.
    assert [file.damaged for file in events.coverage.files] == [0, 17]
