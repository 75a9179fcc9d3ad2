"""Archives, Office files and binary data, read without a worker."""

import bz2
import io
import lzma
import random
import tarfile
import zipfile
from datetime import date

import py7zr
import pytest

from casework.logs.archives import ArchiveUnpacker
from casework.logs.parser import LoadContext, LogFile, ParseResult
from casework.logs.reading import recognise
from casework.logs.search_text import SearchText, contents, is_plain_text
from casework.records.coverage import SkipReason
from casework.records.errors import FileError
from casework.records.logs import ParseOptions
from casework.store import sources
from casework.system.compression import zstd
from tests.conftest import LOG
from tests.logs.test_archives import zipped

DATA = LOG.encode()
PLAIN = b"the service has started\nthe service has stopped\n"


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def seven_zipped(files, **options):
    with py7zr.SevenZipFile(stream := io.BytesIO(), "w", **options) as archive:
        for number, (name, content) in enumerate(files):
            archive.writestr(content, str(number))
            archive.header.files_info.files[-1]["filename"] = name
    return stream.getvalue()


@pytest.fixture
def file_of(tmp_path):
    def make(content):
        (path := tmp_path / "a").write_bytes(content)
        return LogFile("a", path, date(2026, 6, 1), LoadContext(ParseOptions()))

    return make


@pytest.fixture
def unpacker(work):
    return ArchiveUnpacker(work, 0)


def texts(log_file):
    found = recognise(log_file)
    return [row.raw for row in found.rows] if isinstance(found, ParseResult) else found.reason


@pytest.mark.parametrize(
    "packed",
    [
        zstd.compress(DATA[:50]) + zstd.compress(DATA[50:]),
        b"\x50\x2a\x4d\x18\0\0\0\0" + zstd.compress(DATA),
        seven_zipped([("auth.log", DATA)]),
    ],
    ids=["zstd", "pzstd", "7z"],
)
def test_a_packed_log_is_read_and_searched(file_of, work, packed):
    assert not is_plain_text(packed, "utf-8")
    found = [b"".join(each.chunks) for each in contents("a", file_of(packed).path, "utf-8", work)]
    assert found == [DATA]


def test_the_files_of_a_7z_keep_their_positions_whatever_their_names(events, tmp_path):
    packed = seven_zipped([("../../out", b"one line\n"), ("empty", b""), ("x", b"two\n"), ("x", b"three\n")])
    assert events.read(packed, "ref, raw") == [("S1.1:1", "one line"), ("S1.3:1", "two"), ("S1.4:1", "three")]
    assert events.original("S1.4:1") == b"three\n" and list(tmp_path.rglob("out")) == []


@pytest.mark.parametrize(
    ("make", "skipped"),
    [
        (lambda: seven_zipped([("x", DATA)], password="p"), {"a/x": SkipReason.ENCRYPTED}),
        (lambda: seven_zipped([("x", DATA)], password="p", header_encryption=True), {"a": SkipReason.ENCRYPTED}),
        (lambda: seven_zipped([("x", DATA)])[:-20], {"a": SkipReason.DAMAGED_ARCHIVE}),
        (lambda: zstd.compress(DATA)[:9], {"a": SkipReason.DAMAGED_ARCHIVE}),
        (lambda: bz2.compress(DATA)[:20] + noise(200), {"a": SkipReason.DAMAGED_ARCHIVE}),
    ],
    ids=["encrypted", "encrypted names", "cut 7z", "cut zstd", "damaged bzip2"],
)
def test_an_archive_that_cannot_be_unpacked_says_why(file_of, unpacker, make, skipped):
    assert list(unpacker.members(file_of(make()))) == [] and unpacker.skipped == skipped


def test_damage_in_a_7z_spares_the_other_blocks(file_of, unpacker):
    stream = io.BytesIO(seven_zipped([("x", noise(3000)), ("y", DATA)], filters=[{"id": py7zr.FILTER_COPY}]))
    with py7zr.SevenZipFile(stream, "a") as archive:
        archive.writestr(DATA, "z")
    packed = bytearray(stream.getvalue())
    packed[500] ^= 1
    whole = file_of(packed)
    found = {each.member: each.path.read_bytes() for each in unpacker.members(whole)}
    assert list(found) == [(1,), (3,)] and found[3,] == DATA
    assert whole.context.damaged == 1 and unpacker.skipped == {"a/y": SkipReason.DAMAGED_ARCHIVE}


def test_an_archive_past_a_limit_is_refused_before_its_first_file(file_of, unpacker, monkeypatch):
    monkeypatch.setattr("casework.logs.archives.MOST_FILES", 2)
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name in "xyz":
            archive.addfile(tarfile.TarInfo(name))
    for packed in (stream.getvalue(), seven_zipped([(name, DATA) for name in "xyz"])):
        with pytest.raises(FileError, match="limit of 2 files"):
            next(unpacker.members(file_of(packed)))


@pytest.mark.parametrize(
    ("head", "name"), [(b"Rar!\x1a\x07\0", "RAR"), (b"\x04\x22\x4d\x18", "LZ4"), (b"MSCF\0\0\0\0", "cabinet")]
)
def test_an_archive_of_another_kind_says_what_it_is(file_of, work, head, name):
    assert name in recognise(log_file := file_of(head + DATA)).message
    assert name in list(contents("a", log_file.path, "utf-8", work))[-1].reason


def test_a_document_is_no_log_but_is_searched(file_of, unpacker, work):
    log_file = file_of(zipped({"word/document.xml": "<w:p>hello</w:p>", "word/styles.xml": "<a/>"}))
    assert [texts(each) for each in unpacker.members(log_file)] == [SkipReason.DOCUMENT]
    assert any(
        isinstance(each, SearchText) and b"hello" in b"".join(each.chunks)
        for each in contents("a", log_file.path, "utf-8", work)
    )


def test_an_opendocument_sheet_is_a_table(file_of, unpacker):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in ("ab", "12"))
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<a><table:table table:name="S">{rows}</table:table></a>')
    (log_file,) = unpacker.members(file_of(stream.getvalue()))
    assert [row.fields for row in recognise(log_file).rows] == [{"a": "1", "b": "2"}]


def test_binary_data_of_any_length_is_not_text(file_of):
    samples = [noise(size, seed) for size in (12, 40, 300, 5000) for seed in range(25)]
    for data in (*samples, b"MZ\x90\0", b"\0\1\2", bytes(5000), LOG.encode("utf-16-le"), PLAIN + noise(5000)):
        assert texts(file_of(data)) == SkipReason.NOT_TEXT and not (any(data) and is_plain_text(data, "utf-8")), data


@pytest.mark.parametrize("before", [DATA, PLAIN * 8000], ids=["early", "late"])
def test_binary_data_inside_a_log_is_left_out_and_counts_as_damage(file_of, before):
    log_file = file_of(before + noise(50_000) + b"\n" + DATA)
    assert texts(log_file) == (before + DATA).decode().splitlines() and log_file.context.damaged == 1


@pytest.mark.parametrize(
    "data",
    [
        bytes(3_000_001) + DATA,
        DATA + bytes(4096) + DATA + bytes(100),
        DATA.replace(b"sshd", b"ss\xff\xfed"),
        DATA.replace(b"from", b"\1\2\3\xff" * 50),
        "вход пользователя выполнен\n".encode("cp1251") * 20,
        b"8=FIX.4.2\x019=17\x0135=A\x01\n",
    ],
    ids=["cut while open", "crash", "bad bytes", "controls in a name", "another encoding", "controls as separators"],
)
def test_a_log_with_zeros_or_bad_bytes_is_read_whole(file_of, data):
    assert len(texts(file_of(data))) == data.count(b"\n")


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("zst", zstd.compress),
        ("xz", lzma.compress),
        ("bz2", bz2.compress),
        ("zip", lambda data: zipped({"auth.log.1": data})),
        ("7z", lambda data: seven_zipped([("auth.log.1", data)])),
    ],
)
def test_a_log_that_rotation_compressed_is_in_view_once(events, suffix, pack):
    events.add(DATA, "auth.log.1")
    (events.folder / "auth.log.1").unlink()
    events.add(pack(DATA + PLAIN), f"auth.log.1.{suffix}")
    assert [each.name for each in sources.current(events.case)] == [f"auth.log.1.{suffix}"]
