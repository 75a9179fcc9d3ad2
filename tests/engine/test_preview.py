"""What the model is shown of an output: bounded, honest about what is missing, and free of credentials."""

import base64
import re
from urllib.parse import quote

import pytest

from casework.analysis.tokens import estimate
from casework.engine import preview
from casework.engine.credential_mask import CredentialMask
from casework.records.settings import ModelProfile
from tests.support.scripted_model import call, says

KEY = "QZ7/Wk3+Xv9Jm2Tb6Ry4Hn8Lc5"


async def read(desk, work, data):
    (work / "file").write_bytes(data)
    record = await desk.call("files__read", path="file")
    assert desk.output(record) == data
    return record


def shown(record):
    return re.findall(r"^\d+\| .*", record.preview, re.MULTILINE)


def leaks(record):
    return [KEY[start : start + 4] for start in range(len(KEY) - 3) if KEY[start : start + 4] in record.preview]


async def test_many_lines_are_cut_with_a_pointer_that_goes_on_at_the_next_line(desk, work):
    desk.limit(preview_tokens=200)

    record = await read(desk, work, b"".join(b"event %d\n" % number for number in range(1, 50_001)))

    assert record.truncated and 150 < estimate("\n".join(shown(record))) <= 210
    assert "50,000 lines" in record.preview
    start = int(re.search(r"start_line (\d+)", record.preview)[1])
    assert start == len(shown(record)) + 1
    assert shown(await desk.call("evidence__read", id=record.id, start_line=start))[0].endswith(f"event {start}")


@pytest.mark.parametrize(
    "line", ["word " * 10**5, "1," * 200 + "a" * 10**5, " " * 10**5], ids=["even", "dense", "blank"]
)
async def test_one_huge_line_is_cut_with_a_pointer_to_the_next_column(desk, work, line):
    desk.limit(preview_tokens=200)

    record = await read(desk, work, line.encode())

    column = int(re.search(r"column (\d+)", record.preview)[1])
    assert shown(record) == [f"1| {line[: column - 1]}"]
    assert record.truncated and estimate(shown(record)[0]) <= 200 and 100 < column <= 1200


async def test_binary_output_is_not_shown(desk, work):
    records = [await read(desk, work, data) for data in (b"MZ\0\0" * 100, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")]

    assert [(record.truncated, "\0" in record.preview) for record in records] == [(True, False)] * 2


async def test_utf16_is_shown_as_text(desk, work):
    record = await read(desk, work, "Grüße\r\nĊ two\r\n".encode("utf-16"))

    assert (shown(record), record.truncated) == (["1| Grüße", "2| Ċ two"], False)


async def test_a_small_window_gets_a_smaller_preview(desk, model, work):
    small = ModelProfile(base_url=model.url, model="scripted", context_window=4096)
    desk.workspace.preferences.update(models={"test": small})
    (work / "file").write_text("a line of the log\n" * 5000)
    model.script(call("files__read", path="file"), says("Done."))

    transcript = await desk.ask()

    assert transcript.turns[0].stop_reason == "completed"
    assert 0 < estimate("\n".join(shown(transcript.calls[0]))) <= 4096 // 8


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_a_stored_credential_is_masked_in_the_preview_and_exact_in_the_evidence(desk, model, work, encoding):
    keyed = ModelProfile(base_url=model.url, model="scripted", needs_key=True)
    desk.workspace.preferences.update(models={"test": keyed})
    await desk.workspace.models.save_key(model.url, KEY)

    record = await read(desk, work, f"key={KEY} url=?k={quote(KEY, safe='')} end\n".encode(encoding))

    assert leaks(record) == []
    assert re.fullmatch(r"1\| key=\[credential]\*+ url=\?k=\[credential]\*+ end", shown(record)[0])


async def test_a_credential_is_masked_where_a_preview_or_a_column_cuts_it(desk, work, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", KEY)
    desk.limit(preview_tokens=100)
    early = await read(desk, work, f"{' ' * 590}{KEY} and on".encode())
    late = await read(desk, work, f"{' ' * 19_990}{KEY} and on".encode())

    tails = [await desk.call("evidence__read", id=early.id, column=591 + skip) for skip in (1, 13, 22)]
    searched = await desk.call("evidence__read", id=tails[1].id, pattern="and")
    cut = await desk.call("evidence__read", id=late.id)
    head = await desk.call("evidence__read", id=cut.id, column=19_980)

    assert "[cred" in early.preview and KEY[:10].encode() in desk.output(head)
    assert [leaks(record) for record in (early, *tails, searched, head)] == [[]] * 6
    assert all(shown(record)[0].endswith(" and on") for record in tails)


async def test_a_credential_in_a_basic_header_or_with_escaped_slashes_is_masked(desk, work, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", KEY)
    header, escaped = base64.b64encode(f"svc:{KEY}".encode()).decode(), KEY.replace("/", "\\/")

    record = await read(desk, work, f'Authorization: Basic {header} ok\n{{"key": "{escaped}"}}\n'.encode())

    assert (leaks(record), header[10:20] in record.preview, record.preview.count("[credential]")) == ([], False, 2)


def test_a_placeholder_key_masks_nothing_and_overlapping_keys_are_both_masked():
    assert CredentialMask(["none"]).over("none of it") == "none of it"
    assert CredentialMask(["abcdefgh", "efghijkl"]).over("<abcdefghijkl>") == "<[credential]>"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", True),
        (b"a\nb\nc\nd\ndata:image/png;base64,AAAA", True),
        (b"a\nb\nc\nd\ndata:image/png;base64," + b"A" * 50_000 + b"\n" + b"a line\n" * 5000, True),
        (b"a line\n" * 5000 + b"data:image/png;base64,AAAA\n", False),
        (b"The output is binary (1 kB), so it is not shown.\n", False),
        (b"", False),
    ],
    ids=["binary", "embedded", "embedded before the cut", "embedded after the cut", "only the sentence", "empty"],
)
async def test_binary_data_is_recognised_from_the_saved_output(desk, work, data, expected):
    record = await read(desk, work, data)

    assert preview.omits_binary(desk.case.store, record) is expected
