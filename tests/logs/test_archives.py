import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from tests.conftest import LOG

pytestmark = pytest.mark.slow

slow = pytest.mark.slow

DATA = LOG.encode()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(name):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo(name)).size = len(DATA)
        archive.addfile(entry, io.BytesIO(DATA))
    return stream.getvalue()


@pytest.mark.parametrize(
    "packed",
    [
        pytest.param(gzip.compress(DATA), marks=slow),
        pytest.param(lzma.compress(DATA), marks=slow),
        tarred("../../out"),
        zipped({"../../out": gzip.compress(DATA), "__MACOSX/._x": b"\0"}),
    ],
    ids=["gzip", "xz", "tar", "gzip in zip"],
)
async def test_a_packed_log_gives_the_same_table_and_writes_nothing_by_a_name_inside(logs, packed, tmp_path):
    assert await logs.read(packed, "*", year=2026) == await logs.read(DATA, "*", year=2026)
    assert list(tmp_path.rglob("out")) == []


@slow
async def test_a_folder_and_a_glob_are_one_table_whose_rows_name_their_file(logs, desk):
    for name, content in {"auth.log": DATA, "auth.log.1.gz": gzip.compress(DATA), "old/web.csv": b"a,b\n1,2"}.items():
        logs.write(content, f"host/{name}")
    sql = "SELECT file, count(*) FROM log GROUP BY 1 ORDER BY 1"

    assert await logs.rows("host/auth*", sql) == [("auth.log", 5), ("auth.log.1.gz", 5)]
    assert await logs.rows("host/**/*.csv", "SELECT a FROM log") == [(1,)]
    await desk.attach(logs.work / "host")
    assert await logs.rows("host", sql) == [("host/auth.log", 5), ("host/auth.log.1.gz", 5), ("host/old/web.csv", 1)]
    assert len(logs.call.reads) == 3 and await logs.rows("host/*.gz", "SELECT count(*) FROM syslog") == [(5,)]


@slow
async def test_what_comes_before_a_break_is_read_and_the_result_is_partial(logs):
    packed = gzip.compress("".join(f"Mar  9 06:20:11 gate a: {number}\n" for number in range(50_000)).encode())
    [(count,)] = await logs.rows(logs.write(packed[: len(packed) // 2]), "SELECT count(*) FROM log")
    assert 20_000 < count < 30_000 and logs.call.partial and "1 damaged part" in logs.call.summary


async def test_a_file_that_cannot_be_read_is_named_and_the_rest_are(logs, desk):
    path = logs.write(zipped({"auth.log": DATA, "photo": bytes(range(256)) * 40}), "a.zip")
    call = await desk.call("logs__describe", path=path)
    assert call.partial and call.counts == (5,) and b'a.zip/photo","skipped":"not text' in desk.output(call)


async def test_mail_among_the_logs_is_read_and_the_result_is_still_whole(logs, desk):
    path = logs.write(zipped({"auth.log": DATA, "m": b"From: a@example.org\nSubject: b\n\nc"}), "a.zip")
    call = await desk.call("logs__describe", path=path)
    assert not call.partial and b'"table":"mail"' in desk.output(call)


def nested(depth):
    return zipped({"inner": nested(depth - 1)}) if depth else DATA


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: nested(6), "limit of 5 deep"),
        pytest.param(lambda: zipped(dict.fromkeys(map(str, range(50_001)), b"x")), "limit of 50,000 files", marks=slow),
        pytest.param(lambda: gzip.compress(bytes(10**7)) * 60, "more than 500.0 MB", marks=slow),
    ],
    ids=["nesting", "files", "size"],
)
async def test_an_archive_past_a_limit_is_refused_and_leaves_nothing_behind(logs, desk, make, limit):
    assert limit in await logs.refusal(logs.write(make()))
    left = (path for path in (desk.case.folder / "cache/logs").rglob("*") if path.is_file())
    assert {path.name for path in left if path.suffix != ".lock"} == {"manifest.json"}
