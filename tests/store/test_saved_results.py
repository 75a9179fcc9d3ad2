"""The raw output of a call can be added to the case as a source."""

import json

import pytest

from casework.records.errors import NotFoundError, UsageError
from casework.reports.bundle.writing import write_bundle
from casework.reports.destination import ExportTarget
from casework.store.blobs import INLINE_LIMIT
from casework.store.redaction import redact
from tests.support import independent_verifier
from tests.support.scripted_model import call, says


@pytest.mark.parametrize("lines", [1, INLINE_LIMIT // 100], ids=["in the database", "in a file"])
async def test_a_result_is_added_once_with_one_copy_of_its_bytes_and_is_redacted_with_it(desk, work, lines):
    (work / "hits").write_text(f"{json.dumps({'token': 'hunter2-token', 'text': 'x' * 100})}\n" * lines)
    result, store = await desk.call("files__read", path=work / "hits"), desk.case.store

    source = await desk.case.add_as_source(result.id)

    assert (source.name, source.evidence, source.sha256) == ("E1-files__read.jsonl", "E1", result.sha256)
    assert (await desk.case.add_as_source(result.id), desk.case.sources()) == (source, [source])
    assert store.database.rows("SELECT sha256, data FROM blobs") == [{"sha256": result.sha256, "data": None}]

    redact(store.folder, desk.workspace.home.heads, "hunter2-token", "A token", "analyst")

    assert [b"hunter2" in path.read_bytes() for path in (store.folder / "evidence").iterdir()] == [False]
    assert store.sources.get("S1").sha256 == store.calls.get("E1").sha256
    target = ExportTarget(work / "a.casework", work / "staging", desk.workspace.home, store.folder)
    assert write_bundle(target, None).problems == ()
    independent_verifier.verify(target.path)


async def test_a_call_with_no_result_is_refused(desk, log):
    await desk.call("files__read", path=log.with_name("absent"))
    await desk.call("files__search", path=log, pattern="nowhere")

    for evidence, cause in (("E1", "its status is error"), ("E2", "found nothing"), ("E3", "no evidence E3")):
        with pytest.raises((UsageError, NotFoundError), match=cause):
            await desk.case.add_as_source(evidence)
    assert desk.case.sources() == []


async def test_whatever_reads_a_partial_result_is_partial(desk, log):
    result = await desk.call("files__read", path=log)
    desk.case.store.calls.change("ended", result.id, partial=True)

    source = await desk.case.add_as_source(result.id)

    assert (source.partial, (await desk.call("files__read", path=source.name)).partial) == (True, True)


@pytest.mark.parametrize("copied", [False, True])
async def test_a_model_must_ask_before_it_reads_a_result_that_came_from_a_secret(desk, model, work, copied):
    (work / ".env").write_text("PASSWORD=hunter2\n")
    await desk.attach(work / ".env")
    result = await desk.call("files__read", path=".env")
    if copied:
        result = await desk.call("evidence__read", id=result.id)
    source = await desk.case.add_as_source(result.id)
    model.script(call("files__read", path=source.name), says("Refused."))

    (read,) = (await desk.ask()).calls

    assert (read.status, read.policy.rule) == ("denied", "reads_secret")
    assert "hunter2" not in str(model.requests)


@pytest.mark.slow
async def test_a_saved_result_can_be_queried(desk, log):
    result = await desk.call("logs__query", path=log, sql="SELECT timestamp, user FROM log WHERE user = 'admin'")
    source = await desk.case.add_as_source(result.id)

    counted = await desk.call("logs__query", path=source.name, sql="SELECT count(*) AS records FROM log")

    assert (source.name, json.loads(desk.output(counted))) == ("E1-logs__query.jsonl", {"records": 2})
