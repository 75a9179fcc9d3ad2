"""A search looks inside everything that Casework can read, and says where it could not look."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from tests.documents.making import mail, pdf, words
from tests.logs.test_as_saved import workbook
from tests.support.case_driver import sample
from tests.support.scripted_model import call, says

pytestmark = pytest.mark.slow

TEXT = b"nothing here\nlogin from 203.0.113.77\n"
WORD = "<w:body><w:p><w:t>Dear</w:t></w:p><w:p><w:t>203.0.</w:t><w:t>113.77</w:t></w:p></w:body>"


def zipped(name, data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return stream.getvalue()


def tarred(name, data):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:xz") as archive:
        (entry := tarfile.TarInfo(name)).size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return stream.getvalue()


@pytest.fixture
def search(desk, work):
    async def run(data, pattern=r"203\.0\.113\.77"):
        (work / "logs").mkdir(exist_ok=True)
        (work / "logs/auth.log").write_text("quiet\n")
        (work / "logs/other").write_bytes(data)
        await desk.attach(work / "logs")
        record = await desk.call("files__search", path="logs", pattern=pattern)
        return record, desk.output(record).decode().splitlines()

    return run


@pytest.mark.parametrize(
    ("make", "label"),
    [
        (lambda: gzip.compress(TEXT), "logs/other:2"),
        (lambda: bz2.compress(TEXT), "logs/other:2"),
        (lambda: lzma.compress(TEXT), "logs/other:2"),
        (lambda: zipped("var/a.gz", gzip.compress(TEXT)), "logs/other/var/a.gz:2"),
        (lambda: tarred("._script", TEXT), "logs/other/._script:2"),
        (lambda: workbook([["user", "ip"], ["bob", "203.0.113.77"]]), "logs/other/S1:2"),
        (lambda: zipped("word/document.xml", WORD), "logs/other/word/document.xml:2"),
        (lambda: pdf(words("Visit 203.0.113.77")), "logs/other:1"),
        (lambda: mail(files=[("a.zip", zipped("a.log", TEXT))]), "logs/other/a.zip/a.log:2"),
        (lambda: mail(headers="X-Note: =?utf-8?B?MjAzLjAuMTEzLjc3?="), "logs/other/decoded:1"),
    ],
    ids=["gzip", "bzip2", "xz", "gzip in zip", "tar", "workbook", "word", "pdf", "attachment", "encoded header"],
)
async def test_a_match_is_found_inside(search, make, label):
    record, lines = await search(make())

    assert (record.status, record.partial, record.counts[0]) == ("ok", False, 1)
    assert lines[0].startswith(f"{label}: ") and "203.0.113.77" in lines[0]


@pytest.mark.parametrize(
    ("name", "pattern", "whole"),
    [
        ("evtx/new-user-security.evtx", r"EventID=4720", True),
        ("evtx/sysmon.evtx", r"C:\\Windows\\System32", None),
        ("dpkt/http.pcap", "path=/download.html", False),
        ("outlook-message-parser/nested_simple_mail.msg", "(?i)^subject: ", None),
    ],
)
async def test_a_match_is_found_inside_a_public_sample(search, name, pattern, whole):
    record, _ = await search(sample(name).read_bytes(), pattern)

    assert record.status == "ok" and whole in (None, not record.partial)


@pytest.mark.parametrize(
    "data",
    [
        b"\x28\xb5\x2f\xfd\x24compressed",
        bytes(range(256)) * 4,
        TEXT.decode().encode("utf-16-le"),
        gzip.compress(b"quiet\n" * 9000)[:-30],
        b"ElfFile\0 with no header",
        b"%PDF-1.4 and no more",
    ],
    ids=["zstd", "binary", "utf-16 with no mark", "cut gzip", "damaged event log", "damaged pdf"],
)
async def test_a_file_that_could_not_be_searched_is_named_and_makes_the_result_partial(search, data):
    record, lines = await search(data)

    assert (record.status, record.partial) == ("empty", True)
    assert lines[0].startswith("Not searched in full: logs/other (")


async def test_each_message_of_a_mailbox_is_decoded_by_itself(search):
    border = b"From a@bank.example Mon Mar  9 08:20:00 2026\n"
    plain, encoded = mail(headers="x-note: 203.0.113.77"), mail(headers="X-Note: =?utf-8?B?MjAzLjAuMTEzLjc3?=")

    _, lines = await search(border + plain + b"\n" + border + encoded)

    assert [line.partition(":")[0] for line in lines[:-1]] == ["logs/other", "logs/other/2/decoded"]


async def test_an_answer_that_cites_a_partial_search_gets_the_caveat(desk, model, search):
    await search(bytes(range(256)))
    model.script(call("files__search", path="logs", pattern="intruder"), says("Nothing matched [E2]."))

    assert len((await desk.ask()).assessment.caveats) == 1
