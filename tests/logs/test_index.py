"""Building, keeping and rebuilding the index of each source."""

import errno
import gzip
import io
import os
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import replace

from casework.logs import loader
from casework.logs.index import build, staging, store
from casework.logs.index.sources import hashed_file
from casework.logs.parser import LogRecord, ParseResult
from casework.records.errors import ToolError, WorkerDiedError, WorkerKilledError
from casework.store import sources
from casework.store.case import Case, create_case
from casework.system import workers
from casework.workspace import Workspace
from tests.support.case_driver import PROJECT, posix_only
from tests.support.events import CaseEvents, InProcessLoader

pytestmark = pytest.mark.slow


def line(second, user="ann", host="gate"):
    return f"2026-03-09T06:20:{second:02}Z {host} sshd[1]: Failed password for {user} from 198.51.100.9 port 40 ssh2\n"


def lines(*seconds, **more):
    return "".join(line(second, **more) for second in seconds)


def tar(*members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in members:
            data = content.encode() if isinstance(content, str) else content
            (entry := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that are parsed, in order."""
    names, recognise = [], build.recognise
    monkeypatch.setattr(build, "recognise", lambda log_file: names.append(log_file.name) or recognise(log_file))
    return names


def index_folder(events, number=0):
    table = events.loader.case_events()
    return (table.root / table.parts[number]).parent


def test_adding_a_source_parses_no_other(events, parsed):
    events.read(line(1), name="a.log")

    assert events.read(line(2), "ref", name="b.log") == [("S1:1",), ("S2:1",)]
    assert parsed == ["a.log", "b.log"]


def test_a_damaged_index_is_built_again_and_never_read(events, parsed):
    expected = events.read(lines(1, 2), "ref, user, raw")
    (part,) = (folder := index_folder(events)).glob("*.parquet")

    def flip(path, share):
        data = bytearray(path.read_bytes())
        data[int(len(data) * share)] ^= 1
        path.write_bytes(data)

    manifest = folder / "manifest.json"
    damages = [partial(flip, part, 0.1), part.unlink, manifest.unlink]
    for count, damage in enumerate([*damages, *(partial(flip, manifest, share) for share in (0, 0.04, 0.7))], 2):
        damage()
        assert (events.coverage.records, len(parsed)) == (2, count)
    assert events.rows("ref, user, raw") == expected


def test_an_index_of_an_older_parser_is_built_again(events, parsed, monkeypatch):
    events.add(line(1))
    first = index_folder(events)
    monkeypatch.setattr(store, "INDEX_VERSION", store.INDEX_VERSION + 1)
    monkeypatch.setattr(store, "_built_in_key", store._built_in_key.__wrapped__)

    assert index_folder(events) != first and len(parsed) == 2


def test_the_analysts_format_file_applies_and_a_bad_one_is_reported(events):
    assert events.read("DOOR alice\nDOOR bob\n", "format, user") == [("text", None)] * 2
    events.home.formats.mkdir(parents=True)
    good = "title = 'Door'\npatterns = 'DOOR (?P<name>\\S+)'\n[columns]\nuser = '{name}'\n"
    (events.home.formats / "door.toml").write_text(good)
    (events.home.formats / "wrong.toml").write_text("title = 'Wrong'\npatterns = '('\n")

    assert events.rows("format, user") == [("door", "alice"), ("door", "bob")]
    assert "wrong" in events.notes


def test_stopping_inside_an_archive_keeps_its_finished_files(events, parsed, monkeypatch):
    events.add(tar(*((f"{name}.log", line(1, name)) for name in "abcd")), "all.tar")

    monkeypatch.setattr(staging, "_MOST_WAITING", 2)

    def stop_in_the_third(step):
        if step.file == "S1.3":
            raise ToolError("Stopped")

    monkeypatch.setattr(stopping := events.loader, "_show_progress", stop_in_the_third)
    with pytest.raises(ToolError, match="Stopped"):
        stopping.case_events()
    next(events.case.folder.rglob("0-2.0.parquet")).write_bytes(b"half")
    parsed.clear()

    assert events.rows("user") == [("a",), ("b",), ("c",), ("d",)]
    assert parsed == ["all.tar/b.log", "all.tar/c.log", "all.tar/d.log"]


def dying_build(way, marker, *arguments):
    """Build in a real worker, which dies while it parses bad.log."""
    recognise = build.recognise

    def fatal(log_file):
        if log_file.name.endswith("bad.log") and not (way == "once" and marker.exists()):
            with marker.open("a") as stream:
                stream.write("x")
            if way == "killed":
                tempfile.mkstemp(prefix="copy-of-evidence")
                os.kill(os.getpid(), 9)
            os._exit(workers._OUT_OF_MEMORY if way == "memory" else 9)
        return recognise(log_file)

    build.recognise = fatal
    try:
        return (yield from build.build(*arguments))
    finally:
        build.recognise = recognise


def let_workers_die(monkeypatch, way, marker):
    monkeypatch.setattr(InProcessLoader, "_run", loader.LogLoader._run)
    monkeypatch.setattr(loader, "_build", partial(dying_build, way, marker))
    environment = workers.subprocesses.clean_environment() | {"PYTHONPATH": str(PROJECT), "TMPDIR": str(marker.parent)}
    monkeypatch.setattr(workers.subprocesses, "clean_environment", lambda: environment)
    workers.end_idle_workers()


@posix_only
def test_a_worker_that_is_killed_twice_costs_no_file_and_leaves_no_copy(events, work, tmp_path, monkeypatch):
    events.add(tar(("a.log", line(1)), ("bad.log", line(2))), "all.tar")
    with monkeypatch.context() as patch:
        let_workers_die(patch, "killed", marker := work / "deaths")
        with pytest.raises(WorkerKilledError):
            events.rows()

    assert (marker.read_text(), list(tmp_path.rglob("copy-of-evidence*"))) == ("xx", [])
    assert events.rows("ref") == [("S1.1:1",), ("S1.2:1",)] and not events.coverage.partial


def test_a_full_disk_gets_back_the_space_of_the_file_that_was_not_finished(events, monkeypatch):
    finish = build.PartWriter.finish

    def until_full(writer):
        if writer._ref == "S1.2":
            writer._converter.flush()
            Path(next(writer._paths)).write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        finish(writer)

    events.add(tar(("a.log", line(1)), ("b.log", line(2))), "all.tar")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(build.PartWriter, "finish", until_full)
        events.rows()

    assert [each.name for each in events.case.folder.rglob("*.parquet")] == ["0-1.0.parquet"]
    assert events.rows("ref") == [("S1.1:1",), ("S1.2:1",)]


def test_what_killed_processes_left_is_removed_although_every_index_is_built(events):
    events.add(line(1))
    events.rows()
    cache, heads = events.case.folder / "cache", events.home.heads
    (abandoned := cache / "logs" / "0123.work").mkdir()
    old, recent = [each / ".0a.part" for each in (cache, cache / "logs", heads)], heads / ".0b.part"
    for part in old:
        part.touch()
        os.utime(part, (0, 0))
    recent.touch()

    Workspace().open(events.case.folder).store.close()
    events.rows()

    assert [each for each in (abandoned, *old, recent) if each.exists()] == [recent]


@pytest.mark.parametrize(("way", "reason"), [("once", None), ("crash", "died"), ("memory", "limit of 3")])
def test_a_file_that_ends_its_worker_costs_only_itself_and_is_not_tried_again(events, work, monkeypatch, way, reason):
    events.add(tar(("a.log", line(1)), ("bad.log", line(2)), ("c.log", line(3))), "all.tar")
    events.add(line(4))
    let_workers_die(monkeypatch, way, marker := work / "deaths")

    refs = [ref for (ref,) in events.rows("ref")]

    assert refs == ["S1.1:1", *([] if reason else ["S1.2:1"]), "S1.3:1", "S2:1"]
    coverage = events.coverage
    assert (coverage.partial, marker.read_text()) == ((True, "xx") if reason else (False, "x"))
    assert not reason or reason in coverage.files[1].skipped.text
    workers.end_idle_workers()


def test_a_worker_that_dies_outside_any_source_is_reported(events, monkeypatch):
    def die(*_):
        raise WorkerDiedError("It died.")

    events.add(line(1))
    monkeypatch.setattr(loader, "_build", die)

    with pytest.raises(WorkerDiedError):
        events.rows()


def test_one_bad_value_does_not_lose_its_file(events, monkeypatch):
    def rows():
        for number, text in enumerate(["a\n\u0303b", "half \ud800", "nul \0", "fine"], 1):
            yield LogRecord(number, text, {"note": text, "big": 10**30, "nan": float("nan")})

    add = build.PartWriter.add

    def spoiled(writer, batch):
        bad = {"source_port": 10**9, "repeats": str(2**63 - 1), "timestamp": "never"}
        add(writer, [replace(event, **bad) for event in batch])

    monkeypatch.setattr(build, "recognise", lambda _: ParseResult("json", rows()))
    monkeypatch.setattr(build.PartWriter, "add", spoiled)

    found = events.read("x", "timestamp, source_port, repeats, fields->>'note'")

    assert [row[:3] for row in found] == [(None, None, 1)] * 4
    assert (found[0][3], found[3][3]) == ("a\n\u0303b", "fine")


def test_small_files_that_are_converted_together_keep_their_rows_and_order_and_fail_alone(events, monkeypatch):
    add = build.PartWriter.add

    def spoiled(writer, batch):
        add(writer, [replace(event, record="no number") for event in batch] if writer._ref == "S1.3" else batch)

    monkeypatch.setattr(build.PartWriter, "add", spoiled)
    events.add(tar(*((f"{n}.log", lines(*range(50), user=f"u{n}")) for n in range(1, 5))), "first.tar")
    assert [file.records for file in events.coverage.files] == [50, 50, 0, 50]
    events.add(tar(*((f"{n}'.log", lines(*range(50), user=f"v{n}")) for n in range(1, 71))), "all.tar")

    rows = events.query("SELECT ref, source, user FROM events WHERE ref LIKE 'S2%'")

    assert [tuple(row.values()) for row in rows] == [
        (f"S2.{n}:{number}", f"all.tar/{n}'.log", f"v{n}") for n in range(1, 71) for number in range(1, 51)
    ]


def test_eviction_spares_what_the_event_table_uses(events, work, parsed, monkeypatch):
    events.read(line(1))
    monkeypatch.setattr(store, "MOST_BYTES", 0)
    folders = []
    for name in ("x.log", "y.log"):
        (work / name).write_text(line(2, name))
        table = events.loader.events_of([hashed_file(name, work / name, lambda: None)])
        folders.append((table.root / table.parts[0]).parent)

    assert [folder.exists() for folder in folders] == [False, True]
    assert events.rows("user") == [("ann",)] and parsed.count("a.log") == 1


def test_a_case_folder_may_have_brackets_and_quotes(home, work, tmp_path, events):
    create_case(folder := tmp_path / "it's [a] {case}", "Odd")
    odd = CaseEvents(Case(folder, events.home.heads), events.home, work)
    odd.add(lines(1, 2), "o'ne [1].log")

    assert odd.read(lines(1, 2), "source, duplicate_of")[::2] == [("o'ne [1].log", None), ("a.log", "S1:1")]
    assert odd.loader.log_tables(odd.loader.case_events()).tables[0].records == 4
    assert odd.original("S1:2") == line(2).encode()
    odd.case.close()


def test_the_refs_of_files_with_like_names_stay_apart(events, work):
    events.add(tar(("a.log", line(1, "one")), ("a.log", line(2, "two"))), "all.tar")
    outside = {
        "S1": tar(("x", line(3))),
        "S1.1": line(4).encode(),
        "b.log": b"Dec 31 23:59:59 h p: x\nJan  1 00:00:00 h p: y\n",
    }
    for name, content in outside.items():
        (work / name).write_bytes(content)
    table = events.loader.events_of([hashed_file(name, work / name, lambda: None) for name in outside])

    assert events.rows("ref, user") == [("S1.1:1", "one"), ("S1.2:1", "two")]
    assert events.original("S1.2:1") == line(2, "two").encode()
    assert [(file.ref, file.records) for file in table.coverage.files] == [("[S1].1", 1), ("[S1.1]", 1), ("[b.log]", 2)]


@pytest.mark.parametrize(("change", "word"), [("grow", "has changed"), ("edit", "has changed"), ("delete", "missing")])
def test_a_linked_source_that_changes_is_not_answered_for_silently(events, work, change, word):
    (path := work / "big.log").write_text(line(1))
    sources.attach(events.case, path, 0)
    assert not events.coverage.partial
    before = path.stat()

    path.unlink() if change == "delete" else path.write_text(line(2) if change == "edit" else lines(1, 2))
    if change == "edit":
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    coverage = events.coverage
    assert (coverage.partial, coverage.records, coverage.is_logged("sudo")) == (True, 1, None)
    assert word in events.notes


CHECK = '192.0.2.1 - - [09/Mar/2026:06:20:{:02} +0000] "GET /{} HTTP/1.1" 200 1\n'.format
DUPLICATES = {
    "a log beside its own gz": ([lines(1, 1, 2), gzip.compress(lines(1, 1, 2).encode())], ["S1:1", "S1:2", "S1:3"]),
    "overlapping exports": ([lines(1, 2, 3), lines(2, 3, 4)], ["S1:2", "S1:3"]),
    "equal lines within one log": ([lines(1, 1, 1)], []),
    "one equal health check": ([CHECK(1, name) + CHECK(2, "up") + CHECK(3, name) for name in "ab"], []),
    "regular health checks": (
        [CHECK(1, "up") + CHECK(2, name) + CHECK(3, name) + CHECK(4, "up") for name in "ab"],
        [],
    ),
    "a rotation between equal lines": ([lines(1, 2), lines(2, 3)], []),
    "three overlapping files": ([lines(1, 2, 3), lines(2, 3, 4), lines(3, 4, 5)], ["S1:2", "S1:3", "S1:3", "S2:3"]),
    "three exports of one log": (
        [lines(1, 2, 3), lines(1, 2, 3), lines(2, 3)],
        ["S1:1", "S1:2", "S1:3", "S1:2", "S1:3"],
    ),
}


@pytest.mark.parametrize("name", DUPLICATES)
def test_only_records_that_were_met_before_are_duplicates(events, name):
    files, expected = DUPLICATES[name]
    for number, content in enumerate(files):
        events.add(content, f"{number}.log")

    assert [first for (first,) in events.rows("duplicate_of") if first] == expected
    assert sum(kind.events for kind in events.coverage.kinds) == events.coverage.records - len(expected)


def test_not_logged_is_said_only_when_everything_was_understood(events):
    events.add(line(1))
    asked = [("login",), ("login", "failure"), ("login", "success"), ("sudo",)]
    coverage = events.coverage
    assert [coverage.is_logged(*each) for each in asked] == [True, True, False, False]

    events.add("some words\nmore words\n", "notes.txt")
    coverage = events.coverage

    assert [coverage.is_logged(*each) for each in asked] == [True, True, None, None]
