"""The file tools that change nothing, through the whole path of a call."""

import hashlib
import os

import pytest

from casework.system import workers
from casework.system.files import BLOCK
from tests.support.case_driver import posix_only, sample


@pytest.fixture
def in_worker(monkeypatch):
    """Grows by one for each job that goes to a worker process."""
    jobs, stream = [], workers.stream
    monkeypatch.setattr(workers, "stream", lambda *arguments: jobs.append(1) or stream(*arguments))
    return jobs


async def test_the_public_log_has_713_failed_passwords(desk):
    await desk.attach(sample("elastic-examples/auth.log"))
    assert (await desk.call("files__search", path="auth.log", pattern="Failed password")).counts[0] == 713


async def test_a_search_gives_numbered_lines_with_context_and_then_the_count(desk, work):
    (work / "a.log").write_bytes(b"one\ntwo\nTHREE\nfour\nfive\n")

    record = await desk.call("files__search", path="a.log", pattern="three", ignore_case=True, context_lines=1)

    assert desk.output(record) == b"2- two\n3: THREE\n4- four\n1 matching lines of 5 searched\n"


async def test_a_large_file_is_searched_in_a_worker_with_context_across_its_blocks(desk, work, in_worker):
    lines = [f"{number:015}\n" for number in range(1, 12 * BLOCK // 16)]
    last_of_block = BLOCK // 16
    (work / "big.log").write_bytes(data := "".join(lines).encode())

    pattern = f"^0*({last_of_block}|{2 * last_of_block + 1})$"
    record = await desk.call("files__search", path="big.log", pattern=pattern, context_lines=1)

    shown = [
        f"{hit + step}{'-' if step else ':'} {lines[hit + step - 1]}"
        for hit in (last_of_block, 2 * last_of_block + 1)
        for step in (-1, 0, 1)
    ]
    assert desk.output(record).decode() == "".join(shown) + f"2 matching lines of {len(lines)} searched\n"
    assert [read.sha256 for read in record.reads] == [hashlib.sha256(data).hexdigest()]
    assert in_worker


async def test_a_costly_pattern_goes_to_a_worker_so_that_a_timeout_can_end_it(desk, work, in_worker):
    (work / "a.log").write_bytes(os.urandom(900_000).hex().encode())
    desk.limit(call_timeout=0.3)

    record = await desk.call("files__search", path="a.log", pattern="[0-7].{999}x|[4-9].{999}y")

    assert (record.status, in_worker) == ("timeout", [1])


async def test_more_context_than_the_limit_is_invalid(desk, log):
    record = await desk.call("files__search", path=log, pattern="a", context_lines=10**30)
    assert (record.status, "maximum of 1000" in record.error) == ("invalid", True)


@pytest.mark.parametrize("attached", [False, True])
async def test_a_folder_is_searched_file_by_file_with_each_line_labelled(desk, work, attached):
    (work / "logs/old").mkdir(parents=True)
    (work / "logs/a.log").write_bytes(b"hit\nmiss")
    (work / "logs/old/b.log").write_bytes(b"miss\nhit\n")
    if attached:
        await desk.attach(work / "logs")
        (work / "logs").rename(work / "gone")

    record = await desk.call("files__search", path="logs", pattern="hit")

    prefix = "logs/" * attached
    assert desk.output(record).decode() == (
        f"{prefix}a.log:1: hit\n{prefix}old/b.log:2: hit\n2 matching lines of 4 searched\n"
    )
    assert (record.counts, len(record.reads)) == ((2, 4, 2), 2)


@posix_only
async def test_a_folder_with_a_link_to_a_key_asks_first(desk, work):
    (work / "logs").mkdir()
    (work / "logs/id_rsa").write_text("secret")
    (work / "logs/notes.txt").symlink_to(work / "logs/id_rsa")

    record = await desk.call("files__search", path="logs/*.txt", pattern=".")

    assert (record.status, record.policy.rule) == ("denied", "reads_secret")


@pytest.mark.parametrize(
    ("data", "doubt"),
    [
        ("Müller\n".encode("cp1252"), "give `encoding`"),
        ("Müller\n".encode("utf-16-le"), "give `encoding`"),
        (b"one\rtwo\r", "Carriage returns"),
    ],
    ids=["cp1252", "utf-16 with no mark", "old Mac"],
)
async def test_a_search_that_may_have_missed_lines_says_why(desk, work, data, doubt):
    (work / "a.log").write_bytes(data)
    assert doubt in (await desk.call("files__search", path="a.log", pattern="Müller")).summary


async def test_a_space_matches_a_no_break_space(desk, work):
    (work / "a.log").write_bytes("Failed password\nFailed\xa0password\n".encode())

    plain = await desk.call("files__search", path="a.log", pattern="Failed password")

    assert desk.output(plain).decode().splitlines()[:2] == ["1: Failed password", "2: Failed\xa0password"]
    assert plain.summary == "2 lines match, of 2 searched."


@pytest.mark.parametrize(("data", "doubted"), [(b"one\rtwo\r", True), (b"one\r\ntwo\r\n", False)])
async def test_a_read_doubts_its_line_count_only_where_lines_end_in_a_bare_return(desk, work, data, doubted):
    (work / "a.log").write_bytes(data)
    assert ("Carriage returns" in (await desk.call("files__read", path="a.log")).summary) is doubted


async def test_a_named_encoding_is_used_and_an_unknown_one_refused(desk, work):
    (work / "a.log").write_bytes("Müller\n".encode("cp1252"))

    named = await desk.call("files__search", path="a.log", pattern="Müller", encoding="windows-1252")
    unknown = await desk.call("files__search", path="a.log", pattern="Müller", encoding="klingon")

    assert named.summary == "1 line matches, of 1 searched."
    assert "klingon is not an encoding" in unknown.error


@pytest.mark.parametrize("size", [0, 256, 3 * BLOCK + 1])
async def test_a_read_keeps_the_bytes_exactly(desk, work, size):
    (work / "a.bin").write_bytes(data := os.urandom(size))

    record = await desk.call("files__read", path="a.bin")

    assert (record.status, desk.output(record)) == ("ok" if size else "empty", data)


async def test_a_file_over_the_output_limit_is_refused_before_it_is_read(desk, log):
    desk.limit(output_bytes=100)
    record = await desk.call("files__read", path=log)
    assert (record.status, record.size, "over the limit of 100 bytes" in record.error) == ("error", 0, True)


async def test_the_hashes_are_the_published_ones_for_abc(desk, work):
    (work / "abc").write_bytes(b"abc")
    assert desk.output(await desk.call("files__hash", path="abc")).decode().splitlines() == [
        "sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        "sha1: a9993e364706816aba3e25717850c26c9cd0d89d",
        "md5: 900150983cd24fb0d6963f7d28e17f72",
    ]


@posix_only
async def test_a_listing_has_one_line_for_each_entry_whatever_its_name(desk, work):
    (work / "a\nforged\tfile").write_bytes(b"12")
    (work / "folder").mkdir()
    (work / "link").symlink_to("nowhere")
    os.mkfifo(work / "pipe")

    lines = desk.output(await desk.call("files__list", path=".")).decode().splitlines()

    assert [line.split("\t")[:2] for line in lines] == [
        ["a⟨U+000A⟩forged⟨U+0009⟩file", "file"],
        ["folder", "folder"],
        ["link", "link"],
        ["pipe", "special"],
    ]
    assert (await desk.call("files__list", path="folder")).status == "empty"


async def test_a_wrong_name_is_answered_with_the_case_s_sources(desk, log):
    await desk.attach(log)
    assert 'sources are ["auth.log"]' in (await desk.call("files__read", path="/no/auth.log")).error
