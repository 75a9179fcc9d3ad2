"""A file inside an attached archive is read by the name that the events give it."""

import hashlib
import io
import json
import tarfile

import pytest

from casework.workspace import Citation
from casework.workspace.cited_records import CitationTracer
from casework.workspace.logs import CaseLogs
from tests.documents.making import mail, pdf, words
from tests.integrations.test_search_contents import zipped
from tests.support.scripted_model import call, says
from tests.workflows.triaging import guessing, write

pytestmark = pytest.mark.slow

MESSAGE = mail(headers="X-Note: first")
INNER = zipped("deep/a.txt", "from the inner archive\n")
FILES = [
    ("./mail/one.eml", MESSAGE),
    ("logs/auth.log", guessing().encode()),
    ("logs/inner.zip", INNER),
    ("report.pdf", pdf(words("Visit the portal"))),
    ("home/.ssh/id_rsa", b"hunter2\n"),
    ("twice.txt", b"old\n"),
    ("twice.txt", b"new\n"),
]


@pytest.fixture
async def archive(desk, work):
    with tarfile.open(work / "case.tar.xz", "w:xz") as packed:
        for name, data in FILES:
            (entry := tarfile.TarInfo(name)).size = len(data)
            packed.addfile(entry, io.BytesIO(data))
    await desk.attach(work / "case.tar.xz")
    return (work / "case.tar.xz").read_bytes()


async def test_each_tool_reads_a_member_and_records_both_hashes(desk, archive):
    for tool, name, data, shown in [
        ("mail__read", "./mail/one.eml", MESSAGE, '"body"'),
        ("pdf__read", "report.pdf", FILES[3][1], "Visit the portal"),
        ("files__hash", "logs/inner.zip", INNER, hashlib.sha256(INNER).hexdigest()),
        ("files__read", "logs/inner.zip/deep/a.txt", b"from the inner archive\n", "from the inner archive"),
    ]:
        record = await desk.call(tool, path=f"case.tar.xz/{name}")
        assert (record.status, shown in desk.output(record).decode()) == ("ok", True), record.error
        assert [each.sha256 for each in record.reads] == [hashlib.sha256(each).hexdigest() for each in (data, archive)]
        assert "changed" not in record.summary
    assert not list(desk.case.folder.rglob("*.work"))


async def test_a_folder_in_an_archive_is_listed_and_searched(desk, archive):
    listing = desk.output(await desk.call("files__list", path="case.tar.xz")).decode()
    assert (len(listing.splitlines()), "case.tar.xz/logs/inner.zip/deep/a.txt\tfile\t23" in listing) == (7, True)
    assert (await desk.call("files__list", path="case.tar.xz/logs/")).counts == (2,)
    for path, matches in [("logs", 14), ("logs/*.log", 13), ("logs/auth.log", 13), ("logs/inner.zip", 1)]:
        assert (await desk.call("files__search", path=f"case.tar.xz/{path}", pattern="from")).counts[0] == matches


async def test_a_cited_line_of_a_member_leads_to_its_own_record(desk, archive):
    calls = [
        await desk.call("files__read", path="case.tar.xz/logs/auth.log"),
        await desk.call("files__search", path="case.tar.xz/logs/auth.log", pattern="Accepted"),
        await desk.call("mail__read", path="case.tar.xz/./mail/one.eml"),
        await desk.call("mail__read", path="S1.1:1"),
    ]

    def trace(loader):
        tracer = CitationTracer(desk.case.store, loader, loader.case_events())
        return [tracer.trace(Citation(each.id, 1, 1)).refs for each in calls]

    refs = await CaseLogs(desk.workspace, desk.case).run(trace, lambda _: None)
    assert refs == [("S1.2:1",), ("S1.2:13",), ("S1.1:1",), ("S1.1:1",)]


async def test_a_name_that_is_not_one_file_is_refused(desk, archive):
    for name, why in [("absent", "holds no absent"), ("logs", "not one file"), ("twice.txt", "2 files named")]:
        assert why in (await desk.call("files__read", path=f"case.tar.xz/{name}")).error
    record = await desk.call("logs__query", path="case.tar.xz/logs/auth.log", sql="SELECT count(*) FROM log")
    assert "the column source" in record.error


async def test_an_archive_that_is_cut_short_gives_its_whole_files_only(desk, work):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as packed:
        for name in ("whole", "cut"):
            (entry := tarfile.TarInfo(name)).size = 5000
            packed.addfile(entry, io.BytesIO(b"line\n" * 1000))
    await desk.attach(write(work, stream.getvalue()[:9000], "a.tar"))
    assert (await desk.call("files__read", path="a.tar/whole")).counts == (1000, 5000)
    assert "damaged" in (await desk.call("files__hash", path="a.tar/cut")).error
    assert (await desk.call("files__list", path="a.tar")).partial


@pytest.mark.parametrize(("tool", "more"), [("files__read", {}), ("files__search", {"pattern": "h"})])
async def test_only_a_secret_member_asks_before_a_model_sees_it(desk, model, archive, tool, more):
    names = ("logs/auth.log", "home/.ssh/id_rsa")
    model.script(*(call(tool, path=f"case.tar.xz/{name}", **more) for name in names), says("Done."))
    log, key = (await desk.ask()).calls
    assert (log.status, key.status.succeeded, len(desk.person.requests)) == ("ok", False, 1)
    assert "hunter2" not in json.dumps(model.requests)


async def test_a_mails_ref_leads_to_its_body_and_records_keep_the_given_order(desk, work):
    border = "From a@example.com Mon Mar  9 06:00:00 2026\nFrom: a@example.com\nTo: b@x.example\n"
    border += "Subject: {0}\n\n{0} body\n"
    await desk.attach(write(work, zipped("box.mbox", border.format("First") + border.format("Second")), "mail.zip"))
    await desk.attach(write(work, guessing()))
    refs = ["S2:11", "S1.1:2", "S2:1", "S2:3"]
    record = await desk.call("events__records", refs=refs)
    assert [json.loads(line)["ref"] for line in desk.output(record).splitlines()] == refs
    assert "give its ref to mail__read" in record.summary
    body = desk.output(await desk.call("mail__read", path="S1.1:2")).decode()
    assert ("Second body" in body, "First" in body) == (True, False)
    assert "not a saved message" in (await desk.call("mail__read", path="S2:1")).error
