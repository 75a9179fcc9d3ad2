"""Finding calls, counting them over time, and comparing two outputs."""

import pytest
from msgspec.structs import astuple

from casework.records.calls import CallStatus
from casework.records.conversations import StopReason, TurnRecord
from casework.records.errors import UsageError
from casework.records.review import ActivityBucket, CallFilter
from casework.store import diff
from casework.store.blobs import Blob
from casework.store.call_search import LARGEST_INDEXED
from casework.workspace import search
from tests.support.sealed import add_call


async def found(desk, limit=50, before=None, **wanted):
    return " ".join(call.id for call in await search.find_calls(desk.case, CallFilter(**wanted), limit, before))


def compared(earlier, later):
    return diff.between(*(Blob(len(data), data) for data in (earlier, later)))


def numbered(numbers):
    return "".join(f"line {number}\n" for number in numbers).encode()


async def test_calls_are_filtered_and_paged_newest_first(desk):
    store = desk.case.store
    add_call(store, b"one", started_at="2026-03-08T23:59:59.999Z")
    add_call(store, b"one", started_at="2026-03-09T06:00:00.000Z", tool="shell__run", status=CallStatus.ERROR)
    add_call(store, b"one", started_at="2026-03-09T23:59:59.999Z", conversation="C2")

    for text in (None, "one"):
        assert [await found(desk, 2, text=text), await found(desk, 2, "E2", text=text)] == ["E3 E2", "E1"]
        assert await found(desk, text=text, tool="files__read", conversation="C1") == "E1"
        assert await found(desk, text=text, status=CallStatus.ERROR) == "E2"
        assert await found(desk, text=text, since="2026-03-09", until="2026-03-09") == "E3 E2"
    assert await found(desk, until="2026-03-09 08:00+02:00", tool="", text=" ") == "E2 E1"
    assert await search.tools_used(desk.case) == ["files__read", "shell__run"]
    with pytest.raises(UsageError, match="is not a time"):
        await found(desk, since="last week")


async def test_typed_text_is_found_as_typed_in_arguments_errors_and_whole_outputs(desk):
    store = desk.case.store
    add_call(store, b'from 24.151.103.17 said a"b\0 after NOT (x*) 100%')
    add_call(store, b"24 151 103 17 a b", arguments_raw=r'{"path": "C:\\Users\\J\u00fcrgen"}')
    add_call(store, None, error="Zugriff verweigert: GRÖSSE", status=CallStatus.DENIED)
    add_call(store, "wide 攻撃 text".encode("utf-16"))
    add_call(store, b"filler\n" * LARGEST_INDEXED + b"deep 24.151.103.17")
    assert not (desk.case.folder / "cache").exists()
    expected = {
        "24.151.103.17": "E5 E1",
        'a"b': "E1",
        "after not (x*": "E1",
        "%": "E1",
        "c:\\users\\jürgen": "E2",
        "größe": "E3",
        "攻撃": "E4",
        "from OR wide": "",
        "text: ^x": "",
        "\0\ud800'": "",
    }

    assert {text: await found(desk, text=text) for text in expected} == expected


async def test_the_index_follows_the_case_and_is_rebuilt_if_damaged(desk):
    store = desk.case.store
    running = add_call(store, None, status=CallStatus.RUNNING, arguments_raw="early")
    assert [await found(desk, text="early"), await found(desk, text="late")] == ["E1", ""]

    store.calls.change("ended", running.id, status=CallStatus.ERROR, error="late")
    add_call(store, b"later")
    assert await found(desk, text="late") == "E2 E1"

    (desk.case.folder / "cache" / "search.db").write_bytes(b"damaged" * 1000)
    assert await found(desk, text="late") == "E2 E1"


async def test_activity_is_counted_in_even_buckets_with_the_quiet_ones_kept(desk):
    store = desk.case.store
    assert (await search.activity(desk.case)).buckets == ()
    for reason, length in ((StopReason.COMPLETED, 100), (StopReason.COMPLETED, 200), (StopReason.STEP_LIMIT, 600)):
        facts = {"stop_reason": reason, "duration_ms": length, "input_tokens": 10, "output_tokens": 1}
        store.turns.add("x", TurnRecord(conversation="C1", generation=0, started_at="2026-03-09T06:01:00Z", **facts))
    add_call(store, b"", started_at="2026-03-09T06:04:59.999Z", duration_ms=40, status=CallStatus.TIMEOUT)
    add_call(store, None, started_at="2026-03-09T06:02:00.000Z", status=CallStatus.DENIED)
    add_call(store, b"", started_at="2026-03-09T08:00:00.000Z")

    figures = await search.activity(desk.case)

    assert (figures.bucket_seconds, len(figures.buckets), figures.buckets[-1].calls) == (300, 25, 1)
    assert figures.buckets[1] == ActivityBucket(start="2026-03-09T06:05:00.000Z")
    assert figures.buckets[0] == ActivityBucket(
        start="2026-03-09T06:00:00.000Z",
        stop_reasons={"completed": 2, "step_limit": 1},
        mean_turn_ms=300,
        input_tokens=30,
        output_tokens=3,
        calls=2,
        tool_errors={"files__read": 1},
        mean_call_ms=40,
    )
    for stamp in ("9999-12-31T23:59:59.000Z", "0001-01-01T00:00:00.000Z", "not a time"):
        add_call(store, None, started_at=stamp)
    assert len((await search.activity(desk.case)).buckets) <= 60


async def test_a_difference_gives_changed_lines_with_their_numbers(desk):
    earlier, same, later, never = (add_call(desk.case.store, out) for out in (b"a\nb\n", b"a\nb\n", b"a\nc\nd", None))

    change = await search.difference(desk.case, earlier, later)

    assert [astuple(line) for line in change.lines] == [
        ("same", 1, 1, "a"),
        ("removed", 2, None, "b"),
        ("added", None, 2, "c"),
        ("added", None, 3, "d"),
    ]
    assert (change.identical, change.added, change.removed, change.partial) == (False, 2, 1, False)
    assert (await search.difference(desk.case, earlier, same)).identical
    assert (await search.difference(desk.case, earlier, never)).removed == 2


def test_a_difference_deep_in_a_long_output_is_found():
    change = compared(numbered(range(20_000)), numbered(range(20_001)))

    assert ([line.later for line in change.lines], change.partial) == ([19_998, 19_999, 20_000, 20_001], False)


def test_a_difference_says_when_it_met_a_limit_and_invents_no_change_there():
    shifted = compared(numbered(range(20_000)), numbered(range(-2, 20_000)))
    unlike = compared(numbered(range(3000)), numbered(range(3000, 6000)))
    wide = compared(b"x" * 9000 + b"a", b"x" * 9000 + b"b")

    assert (shifted.added, shifted.removed, shifted.partial) == (2, 0, True)
    assert (len(unlike.lines), unlike.added, unlike.partial) == (diff.LINES_SHOWN, 3000, True)
    assert (wide.identical, wide.partial) == (False, True)
