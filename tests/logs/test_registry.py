"""Registry hives as events."""

import codecs
import lzma
import struct
from collections import Counter

import pytest

from casework.logs.artefacts.hive_logs import marvin
from casework.logs.artefacts.registry import host_facts
from casework.logs.collections.host import HostFacts
from tests.support.windows_files import SAMPLES, ReadFile, day, hive, hive_header, placed, ticks, wide

CURRENT = r"Microsoft\Windows\CurrentVersion"
WINLOGON = r"Microsoft\Windows NT\CurrentVersion\Winlogon"
SID = "S-1-5-21-1-2-3-1001"
PATH = wide(r"\??\C:\a.exe")


def system(keys):
    return hive({"Select": {"Current": 2}} | {f"ControlSet002\\{path}": content for path, content in keys.items()})


def test_run_keys_and_winlogon_start_programs_and_the_password_stays_unread(tmp_path):
    tree = {
        rf"{CURRENT}\Run": {"\0hidden": r'"C:\a b.exe" -x', "": ""},
        rf"WOW6432Node\{CURRENT}\RunOnce": {"b": r"%windir%\b.exe"},
        rf"{CURRENT}\Policies\Explorer\Run": {"c": "c.exe"},
        WINLOGON: {"Userinit": r"userinit.exe, C:\d.exe,", "DefaultPassword": "letmein"},
    }
    read = ReadFile(tmp_path, hive(tree))
    assert read.rows("event_type target process") == [
        ("run_key", rf"HKLM\SOFTWARE\{CURRENT}\Run\␀hidden", r"C:\a b.exe"),
        ("run_key", rf"HKLM\SOFTWARE\{CURRENT}\Policies\Explorer\Run\c", "c.exe"),
        ("run_key", rf"HKLM\SOFTWARE\WOW6432Node\{CURRENT}\RunOnce\b", r"C:\Windows\b.exe"),
        ("winlogon", rf"HKLM\SOFTWARE\{WINLOGON}\Userinit", "userinit.exe"),
        ("winlogon", rf"HKLM\SOFTWARE\{WINLOGON}\Userinit", r"C:\d.exe"),
    ]
    assert set(read.rows("action timestamp user")) == {("autostart", day(1), None)}
    assert "letmein" not in str(read.events) and not read.damaged


def test_a_users_hive_shows_what_ran_and_what_was_opened(tmp_path):
    program = codecs.encode(r"{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\cmd.exe", "rot13")
    counts = {program: placed(72, {4: 3, 60: ticks(4)}), "HRZR_PGYFRFFVBA": bytes(1612)}
    counts[codecs.encode(r"UEME_RUNPATH:C:\old.exe", "rot13")] = placed(16, {4: 7, 8: ticks(5)})
    recent = {"MRUListEx": struct.pack("<3i", 1, 0, -1), "0": wide("a.txt\0x"), "1": wide("ü.txt\0x")}
    office = {"Item 1": rf"[F00000000][T{ticks(6)[::-1].hex().upper()}][O00000000]*C:\b.docx"}
    tree = {
        rf"Software\{CURRENT}\Explorer\UserAssist\{{1}}\Count": counts,
        rf"Software\{CURRENT}\Explorer\RecentDocs": recent,
        r"Software\Microsoft\Office\16.0\Word\File MRU": office,
    }
    read = ReadFile(tmp_path, hive(tree), name="home/analyst/copy")
    assert read.rows("timestamp summary") == [
        (day(4), r"C:\Windows\System32\cmd.exe last ran for kim (UserAssist; runs counted: 3)"),
        (day(5), r"C:\old.exe last ran for kim (UserAssist; runs counted: 2)"),
        (None, "a.txt was opened by kim, at a time that is not recorded (recent documents)"),
        (day(1), "ü.txt was last opened by kim (recent documents)"),
        (day(6), r"C:\b.docx was last opened by kim (recent documents)"),
    ]


def test_services_come_from_the_current_control_set(tmp_path):
    tree = {
        "Select": {"Current": 2},
        r"ControlSet001\Services\old": {"ImagePath": "old.exe"},
        r"ControlSet002\Services\a": {"ImagePath": "svchost.exe -k a", "Start": 2, "ObjectName": r".\kim"},
        r"ControlSet002\Services\a\Parameters": {"ServiceDll": r"%SystemRoot%\a.dll"},
        r"ControlSet002\Services\b": {"Type": 1, "Start": 0},
        r"ControlSet002\Services\counters\Performance": {},
    }
    read = ReadFile(tmp_path, hive(tree))
    assert read.rows("target command process user domain") == [
        ("a", "svchost.exe -k a", "svchost.exe", "kim", None),
        ("b", None, r"C:\Windows\System32\drivers\b.sys", None, None),
    ]
    assert r"a (start: automatic) was present: svchost.exe -k a, which loads C:\Windows\a.dll" in read.events[0].summary


def test_bam_gives_only_the_system_volume_a_letter(tmp_path):
    paths = (r"\Device\HarddiskVolume2\Windows\System32\a.exe", r"\Device\HarddiskVolume21\b.exe")
    values = {"Version": 1} | dict.fromkeys(paths, ticks(2) + bytes(16))
    content = system({rf"Services\bam\State\UserSettings\{SID}": values})
    assert ReadFile(tmp_path, content, collection=HostFacts(accounts={SID: "kim"})).rows("process user timestamp") == [
        (r"C:\Windows\System32\a.exe", "kim", day(2)),
        (paths[1], "kim", day(2)),
    ]


def marked(header, mark, between):
    entry = struct.pack("<H", len(PATH)) + PATH + between + ticks(2) + bytes(4)
    return placed(header, {0: header}) + mark + struct.pack("<II", 0, len(entry)) + entry


CACHES = {
    "XP": placed(952, {0: 0xDEADBEEF, 4: 1, 400: PATH, 928: ticks(2)}),
    "Vista": placed(32, {0: 0xBADC0FFE, 4: 1, 8: len(PATH), 12: 32, 16: ticks(2)}) + PATH,
    "7, 32 bits": placed(160, {0: 0xBADC0FEE, 4: 1, 128: len(PATH), 132: 160, 136: ticks(2)}) + PATH,
    "7, 64 bits": placed(176, {0: 0xBADC0FEE, 4: 1, 128: len(PATH), 136: 176, 144: ticks(2)}) + PATH,
    "8 without packages": marked(128, b"00ts", b"\x43" + bytes(7)),
    "8": marked(128, b"00ts", bytes(10)),
    "8.1": marked(128, b"10ts", b"\2\0p\0" + bytes(8)),
    "10": marked(48, b"10ts", b""),
    "11": marked(52, b"10ts", b"") + bytes(20_000),
}


@pytest.mark.parametrize("version", CACHES)
def test_the_shimcache_of_each_version_shows_a_file_as_present(tmp_path, version):
    read = ReadFile(tmp_path, system({r"Control\Session Manager\AppCompatCache": {"AppCompatCache": CACHES[version]}}))
    assert read.rows("action event_type target timestamp") == [("file_present", "shimcache", r"C:\a.exe", day(2))]
    assert "last modified, not when it ran" in read.events[0].summary and not read.damaged


def test_a_shimcache_of_an_unknown_form_is_damage(tmp_path):
    read = ReadFile(tmp_path, system({r"Control\Session Manager\AppCompatCache": {"AppCompatCache": b"new!" * 99}}))
    assert read.damaged and "none of the keys" not in read.notes


def test_both_layouts_of_amcache_give_paths_and_hashes(tmp_path):
    tree = {
        r"Root\File\{1}\10": {"15": r"C:\a.exe", "101": "0000" + "a" * 40},
        r"Root\InventoryApplicationFile\b": {"LowerCaseLongPath": r"c:\b.exe", "FileId": "0000" + "b" * 40},
        r"Root\InventoryDriverBinary\c:/c.sys": {"DriverId": ""},
    }
    assert ReadFile(tmp_path, hive(tree)).rows("event_type target hashes") == [
        ("amcache", r"C:\a.exe", "SHA1=" + "a" * 40),
        ("amcache", r"c:\b.exe", "SHA1=" + "b" * 40),
        ("amcache_driver", r"c:\c.sys", None),
    ]


def test_each_time_of_a_usb_device_is_a_row(tmp_path):
    times = r"Properties\{83da6326-97a6-4088-9453-a1923f573b29}"
    keys = {
        r"Enum\USBSTOR\Disk\123&0": {"FriendlyName": "Stick"},
        rf"Enum\USBSTOR\Disk\123&0\{times}\00000065\00000000": {"Data": ticks(2)},
        rf"Enum\USBSTOR\Disk\123&0\{times}\0066": {"": ticks(3)},
        r"Enum\USB\VID_1\123": {"Service": "USBSTOR"},
        r"Enum\USB\VID_2\5&1": {"DeviceDesc": "@a.inf,%b%;Phone"},
    }
    assert ReadFile(tmp_path, system(keys)).rows("timestamp summary") == [
        (day(2), "USB device Stick (123) was first installed"),
        (day(3), "USB device Stick (123) was last connected"),
        (day(1), "USB device Phone was present (the time is when the key was last written)"),
    ]


def test_a_sam_gives_accounts_and_members_and_no_hash(tmp_path):
    machine = b"\1\4\0\0\0\0\0\5" + struct.pack("<4I", 21, 1, 2, 3)
    texts = placed(204, {16: 6, 168: 6, 172: 12}) + wide("kimSECRET")
    group = placed(52, {20: 6, 40: 6, 48: 1}) + wide("Ops") + b"\1\5" + machine[2:] + struct.pack("<I", 1001)
    tree = {
        r"SAM\Domains\Account": {"V": bytes(9) + machine},
        r"SAM\Domains\Account\Users\000003E9": {"V": texts, "F": placed(80, {8: ticks(4), 56: 1})},
        r"SAM\Domains\Account\Users\Names\kim": {},
        r"SAM\Domains\Builtin\Aliases\00000220": {"C": group},
    }
    read = ReadFile(tmp_path, hive(tree))
    assert read.rows("action user target") == [("account_present", "kim", "kim"), ("access_granted", "kim", "Ops")]
    assert "kim (disabled)" in read.events[0].summary and "SECRET" not in str(read.events)
    assert host_facts(read.file.path).accounts == {SID: "kim"}


def test_hives_give_the_name_zone_and_accounts_of_their_host(tmp_path):
    keys = {
        r"Control\ComputerName\ComputerName": {"ComputerName": "WS1"},
        r"Control\TimeZoneInformation": {"TimeZoneKeyName": "W. Europe Standard Time\0left over"},
    }
    read = ReadFile(tmp_path, system(keys))
    assert host_facts(read.file.path) == HostFacts(host="WS1", time_zone="Europe/Berlin")
    assert not read.events and "none of the keys" in read.notes
    profiles = {rf"Microsoft\Windows NT\CurrentVersion\ProfileList\{SID}": {"ProfileImagePath": r"C:\Users\kim"}}
    assert host_facts(ReadFile(tmp_path, hive(profiles)).file.path).accounts == {SID: "kim"}
    assert host_facts(ReadFile(tmp_path, hive(profiles)[:4100]).file.path) == HostFacts()


def starting(program, sequences=(1, 1)):
    return hive({rf"{CURRENT}\Run": {"a": program}}, sequences)


def transaction_log(first, *programs):
    """Return a log with an entry for each program, which makes it the one that starts."""
    log = hive_header({4: first, 8: first, 28: 6})
    for sequence, program in enumerate(programs, first):
        body = (struct.pack("<II", 0, 4096) + starting(program)[4096:]).ljust(4608 - 40, b"\0")
        start = b"HvLE" + struct.pack("<5IQ", 4608, 0, sequence, 4096, 1, marvin(body))
        log += start + struct.pack("<Q", marvin(start)) + body
    return log


@pytest.mark.parametrize(
    ("sequences", "logs", "program", "note", "damaged"),
    [
        ((6, 5), [transaction_log(7, "d"), transaction_log(5, "b", "c")], "d", "3 changes.", 0),
        ((6, 5), [transaction_log(5, "b"), transaction_log(2, "c")], "b", "1 change.", 0),
        ((6, 5), [transaction_log(5, "b"), transaction_log(9, "c")], "b", "damaged or missing", 1),
        ((6, 5), [transaction_log(5, "b", "c")[:-1] + b"x"], "b", "damaged or missing", 1),
        ((6, 5), [hive_header({4: 5, 8: 5, 28: 1}) + b"DIRT"], "a", "not applied", 0),
        ((6, 5), [], "a", ".LOG1", 0),
        ((5, 5), [transaction_log(5, "b")], "a", "", 0),
    ],
    ids=["both", "old", "gap", "torn", "old format", "none", "clean"],
)
def test_the_logs_of_a_dirty_hive_are_applied_in_order(tmp_path, sequences, logs, program, note, damaged):
    siblings = {f".log{number}": tmp_path / str(number) for number in range(1, len(logs) + 1)}
    for path, log in zip(siblings.values(), logs, strict=True):
        path.write_bytes(log)
    read = ReadFile(tmp_path, content := starting("a", sequences), siblings=siblings)
    assert (read.rows("command"), read.damaged) == ([(program,)], damaged) and note in read.notes
    assert read.file.path.read_bytes() == content


def test_a_log_alone_is_not_taken_for_a_hive(tmp_path):
    assert "together with its hive" in ReadFile(tmp_path, transaction_log(5, "b")).result.message


def test_a_damaged_value_costs_only_itself(tmp_path):
    read = ReadFile(tmp_path, hive({rf"{CURRENT}\Run": {"a": "a.exe", "b": "b.exe"}}).replace(b"vk", b"xx", 1))
    assert read.rows("command") == [("b.exe",)] and read.damaged == 1


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLES.exists(), reason="the shared samples are not here")
def test_real_hives_give_the_counts_of_other_readers(tmp_path):
    def sample(name):
        return lzma.decompress((SAMPLES / f"{name}.xz").read_bytes())

    counts = Counter(event.event_type for event in ReadFile(tmp_path, sample("SYSTEM_WIN_10_1709")).events)
    assert (counts["shimcache"], counts["bam"]) == (868, 55)
    (log := tmp_path / "log").write_bytes(sample("transactions_ntuser.dat.log1"))
    read = ReadFile(tmp_path, sample("transactions_NTUSER.DAT"), siblings={".log1": log})
    assert "23 changes." in read.notes and not read.damaged
