"""Scheduled tasks and prefetch files as events."""

import json
import struct
import tarfile
from collections import Counter

import pytest

from casework.logs.artefacts.windows_values import program_of
from casework.records.coverage import SkipReason
from tests.support.windows_files import SAMPLES, ReadFile, day, placed, ticks, wide

TASK = r"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Date>2026-03-02T12:00:00</Date><Author>LAB\zoë</Author><URI>\Sync</URI></RegistrationInfo>
  <Triggers><LogonTrigger><Enabled>false</Enabled></LogonTrigger><BootTrigger/></Triggers>
  <Principals><Principal><UserId>S-1-5-18</UserId></Principal></Principals>
  <Settings><Hidden>true</Hidden></Settings>
  <Actions>
    <Exec><Command>%ProgramFiles%\a b.exe</Command><Arguments>-x &gt; o</Arguments></Exec>
    <ComHandler><ClassId>{1}</ClassId></ComHandler>
  </Actions>
</Task>"""
SYSTEM, OTHER = r"\VOLUME{01-aa}", r"\VOLUME{02-bb}"
NTDLL = SYSTEM + r"\WINDOWS\SYSTEM32\NTDLL.DLL"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-8-sig"])
def test_each_action_of_a_task_is_a_row(tmp_path, encoding):
    read = ReadFile(tmp_path, TASK.encode(encoding))
    assert read.rows("action target user actor timestamp") == [("autostart", r"\Sync", "SYSTEM", "zoë", day(2))] * 2
    assert read.rows("process command") == [
        (r"C:\Program Files\a b.exe", r'"%ProgramFiles%\a b.exe" -x > o'),
        (None, None),
    ]
    assert (
        read.events[1].summary == r"Scheduled task \Sync (hidden) was registered, to run as SYSTEM: the COM handler {1}"
    )
    assert read.events[0].fields["triggers"] == ["Logon (disabled)", "Boot"] and not read.damaged


def test_a_task_is_named_by_its_file_and_has_no_time_without_a_date(tmp_path):
    text = TASK.replace("Date>", "Other>").replace("Hidden>true</Hidden", "Enabled>false</Enabled")
    read = ReadFile(tmp_path, text.encode(), original_path=r"C:\Windows\System32\Tasks\A\B")
    assert read.events[0].summary.startswith(r"Scheduled task \A\B (disabled) was present")
    assert read.events[0].timestamp is None


@pytest.mark.parametrize(("date", "warns"), [("", False), ("2026-13-45T12:00:00", True)])
def test_coverage_warns_of_a_date_that_cannot_be_read_but_not_of_a_task_without_one(events, date, warns):
    assert events.read(TASK.replace("2026-03-02T12:00:00", date).encode(), "timestamp") == [(None,)] * 2
    assert any("be read" in note.text for note in events.coverage.caveats) == warns


def test_an_export_gives_all_its_tasks_and_a_cut_one_what_is_left(tmp_path):
    assert len(ReadFile(tmp_path, f"<Tasks>\n<!-- a -->\n{TASK}\n{TASK}</Tasks>".encode()).events) == 4
    cut = ReadFile(tmp_path, TASK[: TASK.index("<ComHandler") + 4].encode("utf-16"))
    assert cut.rows("process") == [(r"C:\Program Files\a b.exe",)] and cut.damaged


def test_damage_in_one_section_of_a_task_costs_no_other(tmp_path):
    read = ReadFile(tmp_path, (TASK.replace("<BootTrigger/>", "<<") + TASK).encode())
    assert read.rows("user process")[::2] == [("SYSTEM", r"C:\Program Files\a b.exe")] * 2 and read.damaged


@pytest.mark.parametrize(
    ("command", "program"),
    [
        (r"C:\Program Files\A b\c.exe /s d.exe", r"C:\Program Files\A b\c.exe"),
        (r'"C:\a b\c" x.exe', r"C:\a b\c"),
        (r"cmd /c a.exe", "cmd"),
        (r"rundll32 C:\a.dll,Run", "rundll32"),
        (r"wscript a.vbs", "wscript"),
        (r"\??\C:\a.sys", r"C:\a.sys"),
        (r"system32\drivers\a.sys", r"C:\Windows\System32\drivers\a.sys"),
        ("", None),
    ],
)
def test_the_program_of_a_command_line(command, program):
    assert program_of(command) == program


def prefetch(version=30, header=304, loaded=(NTDLL, SYSTEM + r"\TMP\A.EXE"), path_hash=0):
    names = wide("".join(f"{name}\0" for name in loaded))
    times = {17: {120: ticks(3), 144: 7}, 23: {128: ticks(3), 152: 7}}
    own = times.get(version, {128: ticks(3) + ticks(2), header - 96: 7})
    # Each loaded file has an entry of measurements, here an empty one, before the names.
    end = header + len(loaded) * (20 if version == 17 else 32)
    start = {0: version, 4: b"SCCA", 12: end + len(names), 16: wide("A.EXE\0OLD"), 76: path_hash}
    return placed(end, start | {84: header, 88: len(loaded), 100: end, 104: len(names)} | own) + names


def compressed(symbols):
    """Return one block in which each symbol has a code of 9 bits."""
    bits = "".join(f"{each:09b}" for each in symbols) + "0" * 48
    return b"\x99" * 256 + b"".join(struct.pack("<H", int(bits[at : at + 16], 2)) for at in range(0, len(bits), 16))


@pytest.mark.parametrize(("version", "header"), [(17, 152), (23, 240), (26, 304), (30, 304), (30, 296), (31, 296)])
def test_each_run_in_a_prefetch_file_is_a_row(tmp_path, version, header):
    read = ReadFile(tmp_path, prefetch(version, header))
    runs = [("last_run", day(3)), ("earlier_run", day(2))]
    assert read.rows("event_type timestamp") == runs[: 1 if version < 26 else 2] and not read.damaged
    assert read.events[0].summary == r"C:\TMP\A.EXE last ran (prefetch; runs in all: 7)"
    assert read.events[0].fields["loaded_files"] == [r"C:\WINDOWS\SYSTEM32\NTDLL.DLL", r"C:\TMP\A.EXE"]


def test_the_hash_tells_which_file_ran_and_another_volume_gets_no_letter(tmp_path):
    path_hash = 314159
    for byte in wide(r"\DEVICE\HARDDISKVOLUME5\A.EXE"):
        path_hash = (path_hash * 37 + byte) % 2**32
    read = ReadFile(tmp_path, prefetch(loaded=(NTDLL, SYSTEM + r"\X\A.EXE", OTHER + r"\A.EXE"), path_hash=path_hash))
    assert read.events[0].process == OTHER + r"\A.EXE"


@pytest.mark.parametrize(("signature", "checksum"), [(b"MAM\x04", b""), (b"MAM\x84", bytes(4))])
def test_a_compressed_prefetch_file_gives_the_same_rows(tmp_path, signature, checksum):
    # The library wants compression to save space. Symbol 270 repeats the last byte 17 times.
    content = signature + struct.pack("<I", len(prefetch()) + 1700) + checksum + compressed([*prefetch(), *[270] * 100])
    assert ReadFile(tmp_path, content).rows("process timestamp") == [(r"C:\TMP\A.EXE", day(each)) for each in (3, 2)]


@pytest.mark.parametrize(
    "content",
    [
        prefetch()[:-60],
        prefetch()[:8],
        prefetch(version=99),
        b"MAM\x04\0\2\0\0" + bytes(99),
        b"MAM\x04" + b"\xff" * 999,
    ],
    ids=["cut", "header only", "unknown version", "compressed", "too large"],
)
def test_a_prefetch_file_that_cannot_be_read_says_why(tmp_path, content):
    result = ReadFile(tmp_path, content).result
    assert result.reason == SkipReason.UNREADABLE and "cut short, damaged" in result.message


def test_a_ref_leads_back_to_the_run(events):
    ref, timestamp = events.read(prefetch(), "ref, timestamp", name="renamed.bin")[1]
    assert timestamp.startswith("2026-03-02") and json.loads(events.original(ref))["offset"] == 136


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLES.exists(), reason="the shared samples are not here")
def test_a_real_host_gives_the_counts_of_other_readers(tmp_path):
    counts = Counter()
    with tarfile.open(SAMPLES / "windows-10.tar.xz") as archive:
        for member in archive:
            if member.isfile() and any(part in member.name for part in ("/Prefetch/", "/Tasks/", "/Recent/", ".hve")):
                read = ReadFile(tmp_path, archive.extractfile(member).read())
                counts.update(event.event_type for event in read.events)
                assert not read.damaged
    assert counts == {
        "last_run": 191,
        "earlier_run": 342,
        "scheduled_task": 202,
        "amcache": 123,
        "last_opened": 12,
        "task": 5,
    }
