"""A bundle opens as a case in another home, with its record and none of its authority."""

import keyring.errors
import pytest

from casework.records.calls import Decision
from casework.records.cases import Tlp
from casework.records.errors import StoreError
from casework.records.settings import SavedRule
from casework.store import turns
from casework.store.table_specs import TABLE_SPECS
from casework.workspace import Workspace, exports
from tests.support.case_driver import CaseDriver
from tests.support.sealed import SECRET, filled_case, packed, unpacked


@pytest.fixture
def case(workspace, work):
    filled_case(work).close()
    return workspace.open(work / "case")


@pytest.fixture
async def elsewhere(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("CASEWORK_HOME", str(tmp_path / "another home"))
    other = Workspace()
    yield other
    await other.close()


async def test_a_case_travels_whole_to_another_home(workspace, case, elsewhere, work):
    await exports.redact(workspace, case, SECRET, "Pasted")
    sealed = await exports.export_bundle(workspace, case, work / "case.zip")

    arrived = await exports.import_bundle(elsewhere, work / "case.zip")

    assert [entry.folder for entry in elsewhere.cases()] == [arrived.folder] == list(elsewhere.home.cases.iterdir())
    assert arrived.store.ledger.holds(case.head()) and sealed.head == case.head()
    for table in TABLE_SPECS.keys() - {"info", "sources", "notices"}:
        query = f"SELECT * FROM {table}"
        assert arrived.store.database.rows(query) == case.store.database.rows(query)
    assert [await arrived.evidence(call).intact() for call in arrived.calls()] == [True, True]
    notice = arrived.notices()[-1]
    assert (notice.kind, notice.details["fingerprint"]) == ("import", sealed.fingerprint)
    assert (await CaseDriver(elsewhere, arrived, "C1").call("files__read", path="kept.log")).status == "ok"
    assert (await exports.verify_case(elsewhere, arrived.folder)).problems == ()
    again = await exports.export_bundle(elsewhere, arrived, work / "again.zip")
    assert (again.ok, again.fingerprint) == (True, sealed.fingerprint)


async def test_a_call_in_a_bundle_does_not_meet_a_rule_that_waits_for_it(desk, work, log):
    desk.workspace.preferences.update(rules=(SavedRule(Decision.ALLOW, tool="files__write", after="files__hash"),))
    await desk.call("files__hash", path=log)
    await exports.export_bundle(desk.workspace, desk.case, work / "case.zip")
    arrived = CaseDriver(desk.workspace, await exports.import_bundle(desk.workspace, work / "case.zip"), "C1")

    assert (await arrived.call("files__write", path="a", content="x")).policy.rule == "prerequisite"
    await arrived.call("files__hash", path=log)
    assert (await arrived.call("files__write", path="a", content="x")).status == "ok"


async def test_no_grant_level_link_or_running_turn_in_a_bundle_takes_effect(workspace, case, work):
    await case.amend(case.info, tlp=Tlp.CLEAR)
    _, lock = turns.admit(case.store, "C1", "Still going")
    await exports.export_bundle(workspace, case, work / "case.zip")
    lock.release()
    assert (await CaseDriver(workspace, case, "C1").call("files__read", path="linked.log")).status == "ok"

    arrived = await exports.import_bundle(workspace, work / "case.zip")

    assert arrived.store.grants.get("G1").case_uid == case.info.uid != arrived.info.uid
    assert (arrived.info.tlp, arrived.store.turns.get("T2").stop_reason) == ("AMBER", "interrupted")
    desk = CaseDriver(workspace, arrived, "C1")
    desk.person.approves = True
    read = await desk.call("files__read", path="linked.log")
    assert (read.status, read.size, "not-in-bundle" in read.error) == ("error", 0, True)


@pytest.mark.parametrize("name", ["../../escaped", "skills/planted.md"])
async def test_a_bundle_that_does_not_verify_leaves_nothing_behind(workspace, case, elsewhere, work, name):
    await exports.export_bundle(workspace, case, work / "case.zip")

    with pytest.raises(StoreError, match=name):
        await exports.import_bundle(elsewhere, packed(unpacked(work / "case.zip") | {name: b"x"}))

    assert list(elsewhere.home.root.rglob("*")) == [elsewhere.home.cases]


async def test_a_key_that_the_keyring_refused_never_signs(workspace, case, work, vault, monkeypatch):
    def refuse(*_):
        raise keyring.errors.KeyringLocked("locked")

    monkeypatch.setattr(vault, "set_password", refuse)

    for _ in range(2):
        sealed = await exports.export_bundle(workspace, case, work / "case.zip")
        assert (sealed.ok, sealed.fingerprint) == (True, None)
        assert "unsigned" in sealed.notes[0] and "locked" in sealed.notes[1]
