"""The ledger's chain, and what opening a case checks: its head, its format, and that it is a case at all."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from casework.records.errors import ConflictError, StoreError
from casework.store import conversations, migrations
from casework.store.case import Case, create_case
from tests.support.scripted_model import call, says


@pytest.fixture
def folder(home):
    create_case(home / "cases/c", "A case")
    return home / "cases/c"


@pytest.fixture
def opened(folder, home):
    return lambda: closing(Case(folder, home / "heads"))


def query(path, statement):
    """As an outsider would, with nothing but SQLite."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


async def test_an_outsider_can_recompute_the_chain_of_a_whole_turn(desk, model, log):
    model.script(call("files__search", path=log, pattern="Failed"), says("Three [E1]."))
    (record,) = (await desk.ask("A private question?")).calls

    rows = query(desk.case.folder / "case.db", "SELECT seq, body, texts, hash FROM ledger ORDER BY seq")

    previous = "0" * 64
    for number, (seq, body, texts, recorded) in enumerate(rows, 1):
        previous = sha256(f"{previous}\n{body}")
        assert (seq, recorded) == (number, previous)
        assert json.loads(body)["hashes"] == {name: sha256(text) for name, text in json.loads(texts).items()}
        assert "private" not in body
    entries = [json.loads(row[1]) for row in rows]
    assert [entry["action"] for entry in entries if entry["id"] == "E1"] == ["requested", "decided", "ended", "shown"]
    assert any(entry["fields"].get("sha256") == record.sha256 for entry in entries)
    assert (entries[-1]["fields"]["stop_reason"], desk.case.head().hash) == ("completed", previous)


@pytest.mark.parametrize("statement", ["DELETE FROM ledger", "UPDATE ledger SET body = '{}'"])
def test_the_ledger_refuses_to_be_rewritten(folder, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        query(folder / "case.db", statement)


def test_a_transaction_that_fails_leaves_neither_a_row_nor_an_entry(opened):
    with opened() as case:
        head = case.ledger.head()
        with pytest.raises(ZeroDivisionError), case.database.transaction():
            conversations.start(case)
            raise ZeroDivisionError
        assert (case.ledger.head(), case.conversations.count()) == (head, 0)


def test_a_write_from_an_outdated_reading_is_a_conflict_and_not_an_overwrite(opened):
    with opened() as one, opened() as other:
        seen = conversations.start(one)
        conversations.rename(other, seen, "Theirs")
        with pytest.raises(ConflictError):
            conversations.rename(one, seen, "Mine")
        assert one.conversations.get(seen.id).title == "Theirs"


async def test_a_case_s_title_carries_a_generation(desk):
    seen = desk.case.info
    await desk.case.amend(seen, archived=True)
    with pytest.raises(ConflictError):
        await desk.case.amend(seen, title="Late")
    assert desk.case.info.title == seen.title


def test_an_older_copy_put_back_is_noticed_once_and_on_the_record(opened, folder, work):
    shutil.copy(folder / "case.db", work)
    with opened() as case:
        conversations.start(case)
    with opened() as case:
        assert case.notices.count() == 0

    shutil.copy(work / "case.db", folder)

    for _ in range(2):
        with opened() as case:
            assert [(notice.kind, "entry 2" in notice.text) for notice in case.notices.where()] == [("rollback", True)]


def test_two_copies_of_a_case_can_each_go_their_own_way(opened, folder, home, work):
    shutil.copytree(folder, work / "copy")
    Case(work / "copy", home / "heads").close()
    for place in (folder, work / "copy", folder, work / "copy"):
        with closing(Case(place, home / "heads")) as case:
            conversations.start(case)
            assert case.notices.count() == 0


def test_a_copy_that_lacks_the_latest_work_is_noticed_wherever_it_is_put(opened, folder, home, work):
    shutil.copytree(folder, work / "copy")
    with opened() as case:
        conversations.start(case)

    with closing(Case(work / "copy", home / "heads")) as copy:
        assert [notice.kind for notice in copy.notices.where()] == ["rollback"]


def test_a_case_from_a_newer_release_is_refused_and_left_untouched(opened, folder):
    query(folder / "case.db", "PRAGMA user_version = 99")
    before = (folder / "case.db").read_bytes()

    with pytest.raises(StoreError, match="format 99, from a newer release"):
        opened()

    assert (folder / "case.db").read_bytes() == before


@pytest.mark.parametrize("then", ["SELECT 1", "not SQL"], ids=["succeeding", "failing"])
def test_a_migration_makes_a_backup_first_and_is_whole_or_nothing(opened, folder, monkeypatch, then):
    def migration(database):
        database.sql.execute("CREATE TABLE later (x)")
        database.sql.execute(then)

    def state(path):
        return query(
            path,
            "SELECT user_version, (SELECT count(*) FROM sqlite_master WHERE name = 'later'), title "
            "FROM pragma_user_version, info",
        )

    old = migrations.current_format()
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, migration])
    if then == "not SQL":
        with pytest.raises(StoreError):
            opened()
        assert state(folder / "case.db") == [(old, 0, "A case")]
    else:
        with opened():
            assert state(folder / "case.db") == [(old + 1, 1, "A case")]

    (backup,) = (folder / "backups").glob("*.db")
    assert state(backup) == [(old, 0, "A case")]


@pytest.mark.parametrize("content", [b"", b"not a database" * 100], ids=["empty", "garbage"])
async def test_a_case_that_cannot_be_read_is_still_listed_with_its_problem(workspace, folder, content):
    (folder / "case.db").write_bytes(content)

    (entry,) = workspace.cases()

    assert str(folder) in entry.problem
    with pytest.raises(StoreError, match=r"not a (database|Casework case)"):
        workspace.open(folder)
