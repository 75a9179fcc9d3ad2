"""The commands `sources` and `record`."""

import base64
import gzip
import json
import shutil
import sys

import pytest

from tests.logs.test_index import line, lines, tar
from tests.store.test_read_only import contents, unprivileged
from tests.support.case_driver import casework, sample

pytestmark = pytest.mark.slow


@pytest.fixture
def attach(cli, work):
    def run(name, content):
        (work / name).write_bytes(content)
        assert cli("attach", "a", work / name).status == 0

    return run


def test_sources_lists_each_file_with_its_format_or_why_it_is_unread(cli, attach):
    attach("all.tar", tar(("a.log", lines(1, 2)), ("b\x1b[2J.bin", bytes(range(256)) * 40)))

    read, unread = cli("sources", "a", "--json").json

    span = {"first": "2026-03-09T06:20:01Z", "last": "2026-03-09T06:20:02Z"}
    assert read.items() >= ({"name": "all.tar/a.log", "format": "syslog", "records": 2, "unread": None} | span).items()
    assert (unread["format"], unread["records"], unread["first"], bool(unread["unread"])) == (None, 0, None, True)
    assert b"not read" in (out := cli("sources", "a").out) and b"\x1b" not in out


def test_a_record_is_given_byte_for_byte(cli, attach, monkeypatch):
    odd = line(2, "b\x1b[2Jb").replace("\n", "\r\n").encode().replace(b"ssh2", b"\xff")
    attach("a.log", line(1).encode() + odd)
    attach("b.csv", b'time,user,note\r\n2026-03-09 06:20:11,ann,"one\r\ntwo"\r\n2026-03-09 06:20:12,bob,x')
    attach("c.tar", tar(("x", "x"), ("in.tar.gz", gzip.compress(tar(("a.log", lines(3, 4)))))))
    attach("d.json", b'[\n {"time": "2026-03-09T06:20:11Z", "n": 1},\n {"time": "2026-03-09T06:20:12Z", "n": 2}\n]')
    expected = {"S1:2": odd, "S2:2": b'2026-03-09 06:20:11,ann,"one\r\ntwo"\r\n', "S3.2.1:2": line(4).encode()}

    for _before_and_after_indexing in range(2):
        assert {ref: cli("record", "a", ref).out for ref in expected} == expected
        assert json.loads(cli("record", "a", "S4:2").out)["n"] == 2
        assert [cli("record", "a", ref).status for ref in ("S2:3", "S9:1", "S1:9", "nonsense")] == [1, 1, 1, 2]
        cli("sources", "a")
    assert casework("record", "a", "S1:2").stdout == odd
    assert base64.b64decode(cli("record", "a", "S1:2", "--json").json["base64"]) == odd
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert b"Failed password" in (shown := cli("record", "a", "S1:2").out) and b"\x1b[2J" not in shown


def test_a_record_of_an_event_log_is_the_one_in_its_row(cli):
    cli("attach", "a", min(sample("").rglob("*.evtx"), key=lambda path: (path.stat().st_size, path)))
    sql = "SELECT ref, fields->>'EventRecordID' AS id FROM events ORDER BY timestamp DESC LIMIT 1"
    cli("call", "a", "logs__query", {"sql": sql})
    row = cli("evidence", "a", "E1").json

    record = cli("record", "a", row["ref"], "--json").json

    assert str(record["record"]) == row["id"] and row["id"] in record["text"]


def test_a_record_of_an_altered_copy_is_refused(cli, attach, home):
    attach("a.log", content := line(1).encode())
    assert cli("sources", "a").status == cli("record", "a", "S1:1").status == 0
    (copy,) = [path for path in (home / "cases").rglob("*") if path.is_file() and path.stat().st_size == len(content)]
    copy.chmod(0o600)
    copy.write_bytes(content.replace(b"ann", b"bob"))

    refused = cli("record", "a", "S1:1")

    assert (refused.status, refused.out, "altered" in refused.err) == (1, b"", True)


def test_options_for_a_path_inside_an_archive_reach_it_and_a_mistyped_path_is_refused(cli, attach):
    attach("all.tar", tar(*((f"{host}/a.log", f"Mar  9 06:20:11 {host} cron[1]: x\n") for host in ("one", "two"))))

    for wrong in ("all.tar/on", "all.tar/one/b.log"):
        assert "holds no" in cli("options", "a", wrong, "--year", 2020).err
    assert cli("options", "a", "all.tar", "--year", 2021).status == 0
    assert cli("options", "a", "all.tar/one/", "--year", 2020).status == 0

    assert [each["first"][:4] for each in cli("sources", "a", "--json").json] == ["2020", "2021"]


def test_a_read_only_case_is_indexed_elsewhere_and_nothing_is_left(cli, attach, home, work, monkeypatch):
    attach("a.log", lines(1, 2).encode())
    shutil.copytree(home / "cases" / "a", case := work / "copy")
    for path in (case, *case.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = contents(case)
    (temporary := work / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))

    assert json.loads(unprivileged("sources", case, "--json").stdout)[0]["records"] == 2
    assert unprivileged("record", case, "S1:2").stdout == line(2)
    assert (contents(case), list(temporary.iterdir())) == (before, [])
