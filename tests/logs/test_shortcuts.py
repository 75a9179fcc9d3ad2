"""Shortcuts, jump lists and the recycle bin as events."""

import struct

import pytest
from olefile import MAGIC

from casework.logs.artefacts.shortcut import SIGNATURE
from casework.logs.collections.host import HostFacts
from tests.support.windows_files import ReadFile, day, placed, ticks, wide

RECENT = "C:\\Users\\kim\\AppData\\Roaming\\Microsoft\\Windows\\Recent\\"
END = b"\xab\xfb\xbf\xba"


def sized(data):
    return struct.pack("<H", len(data) + 2) + data


def counted(text):
    return struct.pack("<H", len(text)) + wide(text)


def link(name="отчёт.doc", arguments=""):
    long_name = placed(46, {2: b"\x09\0\x04\0\xef\xbe"}) + wide(name + "\0")
    items = sized(b"\x2fC:\\" + bytes(19)) + sized(b"\x32" + bytes(11) + b"A~1\0" + long_name) + bytes(2)
    header = placed(76, {0: SIGNATURE, 20: 0xA1 if arguments else 0x81, 44: ticks(2)})
    return header + struct.pack("<H", len(items)) + items + (counted(arguments) if arguments else b"") + bytes(4)


def test_a_shortcut_gives_its_target_and_says_what_its_time_is(tmp_path):
    read = ReadFile(tmp_path, link(), original_path=RECENT + "a.lnk")
    assert read.rows("format action target user timestamp") == [("lnk", "file_opened", r"C:\отчёт.doc", "kim", day(2))]
    assert "last modified, not when it was opened" in read.events[0].summary and not read.damaged


def test_a_shortcut_to_a_share_gives_the_whole_path(tmp_path):
    share = placed(20, {8: 20}) + b"\\\\srv\\docs\0"
    location = placed(28, {0: 34 + len(share), 4: 28, 8: 2, 20: 28, 24: 28 + len(share)}) + share + b"a.txt\0"
    read = ReadFile(tmp_path, placed(76, {0: SIGNATURE, 20: 0x82}) + location + bytes(4))
    assert read.rows("target timestamp") == [(r"\\srv\docs\a.txt", None)]


def test_a_shortcut_in_a_startup_folder_starts_its_command(tmp_path):
    path = r"C:\Users\kim\AppData\Roaming\Microsoft\Windows\Start Menu\Programs\Startup\a.lnk"
    read = ReadFile(tmp_path, link("a b.exe", " " * 900 + "-x"), original_path=path)
    assert read.rows("action target process command user timestamp") == [
        ("autostart", path, r"C:\a b.exe", r'"C:\a b.exe" -x', "kim", None)
    ]


def test_a_shortcut_that_is_cut_short_is_partial(tmp_path):
    read = ReadFile(tmp_path, link("a.exe", "-x -y")[:-10])
    assert read.rows("command") == [(r"C:\a.exe -x",)] and read.damaged


def compound(streams):
    """Return a compound file of up to three streams, each of which is padded to 8 sectors."""
    last, free = 0xFFFFFFFE, 0xFFFFFFFF
    header = placed(76, {0: MAGIC, 24: b"\x3e\0\3\0\xfe\xff\x09\0\6", 44: 1, 48: 1, 56: 4096, 60: last})
    header = header[:68] + struct.pack("<III", last, 0, 0).ljust(444, b"\xff")
    table, directory = [0xFFFFFFFD, last], b""
    for number, name in enumerate(["Root Entry", *streams]):
        after = number + 1 if number < len(streams) else free
        own = {66: b"\2", 72: after, 116: len(table), 120: 4096} if number else {66: b"\5", 76: after, 116: last}
        directory += placed(128, {0: wide(name), 64: 2 * len(name) + 2, 68: b"\xff" * 12} | own)
        table += [*range(len(table) + 1, len(table) + 8), last] if number else []
    start = header + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + directory.ljust(512, b"\0")
    return start + b"".join(data.ljust(4096, b"\0") for data in streams.values())


@pytest.mark.parametrize(("version", "size", "ending"), [(1, 112, b""), (4, 128, bytes(4)), (6, 128, b"\2\0\0\0ab")])
def test_an_automatic_jump_list_says_when_each_file_was_opened(tmp_path, version, size, ending):
    entries = [(10, 5, "knownfolder:{1}"), (11, 4, r"D:\gone.txt")]
    listed = placed(32, {0: version, 4: 2}) + b"".join(
        placed(size, {88: number, 100: ticks(when)}) + counted(path) + ending for number, when, path in entries
    )
    read = ReadFile(tmp_path, compound({"a": link("a.txt"), "c": link("c.txt"), "DestList": listed}))
    assert read.rows("event_type target timestamp") == [
        ("last_opened", r"C:\a.txt", day(5)),
        ("last_opened", r"D:\gone.txt", day(4)),
        ("target_modified", r"C:\c.txt", day(2)),
    ]
    assert set(read.rows("format action")) == {("jump_list", "file_opened")} and not read.damaged


def test_a_jump_list_that_cannot_be_opened_still_gives_its_shortcuts(tmp_path):
    read = ReadFile(tmp_path, MAGIC + bytes(600) + link("a.txt"), name="1a.automaticDestinations-ms")
    assert read.rows("target") == [(r"C:\a.txt",)] and read.damaged


@pytest.mark.parametrize("size", [600, 1024, 1100])
def test_a_jump_list_that_is_cut_short_is_not_taken_for_an_empty_one(tmp_path, size):
    assert ReadFile(tmp_path, compound({"a": link()})[:size], name="1a.automaticDestinations-ms").damaged


def test_the_tasks_of_a_custom_jump_list_were_not_opened(tmp_path):
    files = bytes(4) + counted("Recent") + struct.pack("<I", 1) + SIGNATURE[4:] + link("a.txt") + END
    tasks = struct.pack("<II", 2, 1) + SIGNATURE[4:] + link("b.exe", "-new") + END
    read = ReadFile(tmp_path, content := struct.pack("<III", 2, 2, 0) + files + tasks)
    assert read.rows("action target") == [("file_opened", r"C:\a.txt"), (None, r"C:\b.exe")] and not read.damaged
    assert ReadFile(tmp_path, content[:-40]).damaged


@pytest.mark.parametrize("version", [1, 2])
def test_the_recycle_bin_says_who_deleted_a_file_and_when(tmp_path, version):
    path = wide("C:\\ü.txt\0")
    content = (
        struct.pack("<QQ", version, 9) + ticks(3) + (path.ljust(520, b"\0") if version == 1 else b"\t\0\0\0" + path)
    )
    known = {
        "original_path": r"C:\$Recycle.Bin\S-1-5-21-7\$IA.txt",
        "collection": HostFacts(accounts={"S-1-5-21-7": "kim"}),
    }
    read = ReadFile(tmp_path, content, **known)
    assert read.rows("action target user timestamp") == [("file_delete", r"C:\ü.txt", "kim", day(3))]
    assert not read.damaged and ReadFile(tmp_path, content[:36]).damaged


@pytest.mark.parametrize("name", ["%a.txt", "a.txt:stream"])
def test_a_files_name_never_replaces_its_folder(tmp_path, name):
    assert ReadFile(tmp_path, link(name)).rows("target") == [("C:\\" + name,)]
