"""The table `events` through the real tools: options, keys, secrets, saved results and redaction."""

import json
import lzma

import pytest

from casework.records.calls import Decision
from casework.records.settings import SavedRule
from casework.workspace import exports
from casework.workspace.logs import CaseLogs
from tests.logs.test_collections import zipped
from tests.logs.test_index import line, tar
from tests.support.case_driver import sample

pytestmark = pytest.mark.slow
KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2hunter2\n-----END OPENSSH PRIVATE KEY-----\n"


async def test_stored_options_apply_and_a_call_overrides_them_and_each_has_its_key(logs, desk, log):
    async def first(**options):
        return (await logs.rows("", "SELECT min(timestamp) FROM events", **options))[0][0], logs.call.index_key

    await desk.attach(log)
    await desk.case.set_parse_options("auth.log", {"year": 2021, "time_zone": "Asia/Tokyo"}, "tester")

    stored, overridden, again = await first(), await first(year=2019), await first()

    assert (stored[0], overridden[0], again) == ("2021-03-08T21:17:00Z", "2019-03-08T21:17:00Z", stored)
    assert stored[1] != overridden[1] and stored[1][:13] == overridden[1][:13]
    assert [read.source for read in logs.call.reads] == ["S1"]


async def test_secrets_are_never_among_the_events(logs, desk, log):
    for path in (log, logs.write(KEY, "id_ed25519"), logs.write(tar(("k", KEY), ("a.log", line(1))), "all.tar")):
        await desk.attach(path)
    await desk.case.add_as_source((await desk.call("files__read", path="id_ed25519")).id)
    await logs.rows("id_ed25519", "FROM log")

    for table in ("events", "event_rows"):
        await logs.rows("", f"SELECT *, (SELECT count(*) FROM events) FROM {table}")
        assert b"hunter2" not in desk.output(logs.call) and logs.call.counts == (6, 6)
    files = (await CaseLogs(desk.workspace, desk.case).coverage(lambda _: None)).files
    assert [file.ref for file in files if file.skipped] == ["S2", "S3.1", "S4"]


@pytest.mark.parametrize("packed", [False, True])
async def test_the_accounts_of_a_sam_hive_are_events_while_the_file_stays_a_secret(logs, desk, packed):
    content, name = lzma.decompress(sample("hosts/SAM.xz").read_bytes()), "all.zip" if packed else "copy"
    await desk.attach(logs.write(zipped({"copy": content}) if packed else content, name))

    assert ("Preston",) in await logs.rows("", "SELECT user FROM events WHERE action = 'account_present'")
    assert not any(effect.secret for effect in logs.call.effects)
    assert packed or any(effect.secret for effect in (await desk.call("files__read", path=name)).effects)


async def test_a_rule_that_denies_a_path_holds_for_events(desk, log):
    await desk.attach(log)
    rules = desk.workspace.preferences.read().rules
    desk.workspace.preferences.update(rules=(*rules, SavedRule(decision=Decision.DENY, path=str(log))))

    for tool, arguments in (("logs__query", {"sql": "SELECT raw FROM events"}), ("logs__describe", {})):
        assert (await desk.call(tool, **arguments)).status == "denied"
    call = await desk.call("logs__query", sql="SELECT raw FROM query_table('events')")
    assert not call.status.succeeded


async def test_a_saved_result_is_queried_by_its_id_and_stays_partial_as_a_source(logs, desk, log):
    logs.write(line(1), "folder/a.log")
    logs.write(b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xff\xff", "folder/b.gz")
    await logs.rows("folder", "SELECT timestamp, user FROM log")
    saved = logs.call

    assert await logs.rows(saved.id, "SELECT ref, user FROM events") == [(f"{saved.id}:1", "ann")]
    assert (saved.partial, logs.call.partial, logs.call.origin) == (True, True, saved.id)
    original = await CaseLogs(desk.workspace, desk.case).original(f"{saved.id}:1", lambda _: None)
    assert json.loads(original.content)["user"] == "ann"
    await desk.case.add_as_source(saved.id)
    assert await logs.rows("", "SELECT user FROM events") == [("ann",)]
    assert logs.call.partial and "was partial" in logs.call.summary


async def test_redaction_removes_every_index(logs, desk, log):
    await desk.attach(logs.write(line(1, "hunter2hunter2")))
    await logs.rows("a.log", "SELECT count(*) FROM log, events")
    assert list(desk.case.folder.rglob("*.parquet"))

    await exports.redact(desk.workspace, desk.case, "hunter2hunter2", "A password")

    assert not list(desk.case.folder.rglob("*.parquet"))
    assert "hunter2" not in str(await logs.rows("", "FROM events"))
