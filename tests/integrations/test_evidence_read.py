"""Reading back what a preview left out."""

import re

import pytest

from tests.support.scripted_model import call, calls, says


async def keep(desk, work, data):
    """Make the bytes E1."""
    (work / "a.log").write_bytes(data)
    await desk.call("files__read", path="a.log")


def numbered(count):
    return b"".join(b"line %d\n" % number for number in range(1, count + 1))


@pytest.mark.parametrize("count", [1000, 300_000], ids=["in process", "in a worker"])
async def test_a_range_or_a_pattern_comes_from_the_saved_output_and_not_the_file(desk, work, count):
    await keep(desk, work, numbered(count))
    (work / "a.log").unlink()

    ranged = await desk.call("evidence__read", id="E1", start_line=count - 1, end_line=count + 50)
    matched = await desk.call("evidence__read", id="E1", pattern=f" {count}$")

    assert desk.output(ranged) == b"line %d\nline %d\n" % (count - 1, count)
    assert desk.output(matched) == b"%d: line %d\n1 matching lines of %d searched\n" % (count, count, count)
    assert (ranged.origin, matched.origin) == ("E1", "E1")


async def test_following_a_partial_preview_goes_on_exactly_where_it_ended(desk, model, work):
    (work / "a.log").write_bytes(numbered(5000))

    def follow(body):
        return call("evidence__read", id="E1", start_line=int(re.search(r"start_line (\d+)", model.results()[0])[1]))

    model.script(call("files__read", path="a.log"), follow, says("Done."))
    first, second = (await desk.ask()).calls

    last_shown = int(re.findall(r"\| line (\d+)", first.preview)[-1])
    assert first.truncated
    assert desk.output(second).startswith(b"line %d\n" % (last_shown + 1))


async def test_a_very_long_line_is_read_in_columns(desk, work):
    await keep(desk, work, b"a" * 20_000 + b"tail\n")

    start = await desk.call("evidence__read", id="E1")
    rest = await desk.call("evidence__read", id="E1", column=20_001)

    assert (start.partial, "the rest starts at column 20001" in start.summary) == (True, True)
    assert (rest.partial, desk.output(rest)) == (False, b"tail\n")


async def test_a_pattern_that_may_have_missed_lines_says_so(desk, work):
    await keep(desk, work, "Müller\n".encode("cp1252"))
    record = await desk.call("evidence__read", id="E1", pattern="Müller")
    assert (record.status, "matches may be missed" in record.summary) == ("empty", True)


async def test_a_request_that_cannot_be_met_says_why(desk, work):
    await keep(desk, work, numbered(3))
    await desk.call("shell__run", command="never approved")

    for arguments, cause in [
        ({"id": "E99"}, "no evidence E99"),
        ({"id": "../case.db"}, "no evidence ../case.db"),
        ({"id": "E2"}, "has no output: its status is denied"),
        ({"id": "E1", "start_line": 3, "end_line": 2}, "end_line comes before start_line"),
        ({"id": "E1", "start_line": 2, "pattern": "x"}, "not both"),
        ({"id": "E1", "start_line": 4}, "E1 has only 3 lines"),
    ]:
        record = await desk.call("evidence__read", **arguments)
        assert cause in (record.error or record.summary)


async def test_recovery_attempts_are_capped_for_each_turn(desk, model, work):
    await keep(desk, work, numbered(10))
    desk.limit(recovery_reads=2)
    three = calls(*(("evidence__read", {"id": "E1", "start_line": line}) for line in (1, 2, 3)))
    model.script(three, says("Done."), call("evidence__read", id="E1"), says("Done."))

    assert [record.status for record in (await desk.ask()).calls] == ["ok", "ok", "denied"]
    assert [record.status for record in (await desk.ask()).calls] == ["ok"]


async def test_evidence_that_was_altered_on_disk_is_not_passed_on(desk, work):
    (work / "large.log").write_bytes(b"true line\n" * 20_000)
    first = await desk.call("files__read", path="large.log")
    (desk.case.folder / "evidence" / first.sha256).write_bytes(b"fake line\n" * 20_000)

    again = await desk.call("evidence__read", id=first.id)

    assert (again.status, again.size, "recorded SHA-256" in again.error) == ("error", 0, True)
