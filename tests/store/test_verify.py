"""Tampering with each table and file of a case, and seeing the item named."""

import shutil
import subprocess
import sys

import pytest

from casework.store.table_specs import TABLE_SPECS
from casework.store.verification import verify_case
from tests.support.case_driver import PROJECT
from tests.support.sealed import add_call, filled_case, tamper

WRITER = """
import os, sys
from pathlib import Path
from casework.store.case import Case
from tests.support.sealed import add_call
case = Case(Path(sys.argv[1]), Path(sys.argv[2]))
while True:
    add_call(case, os.urandom(140_000))
    print(flush=True)
"""
FILLED = ["info", "sources", "conversations", "turns", "messages", "calls", "checks", "notes", "grants", "notices"]


@pytest.fixture
def case(work):
    filled = filled_case(work)
    yield filled
    filled.close()


def verified(case):
    return verify_case(case.folder, case.folder.parent / "heads")


def contents(folder):
    """The `-shm` file is SQLite's shared memory, in which every reader marks its place."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if path.suffix != ".db-shm"}


def test_an_untouched_case_verifies_and_is_left_as_it_was(case, work):
    head = case.ledger.head()
    case.close()
    before = contents(work)

    found = verified(case)

    assert (found.problems, found.head, found.entries, found.fingerprint) == ((), head, head.seq, None)
    assert "Source S2 (linked.log) is linked, so its bytes were not checked." in found.notes
    assert contents(work) == before


@pytest.mark.parametrize("table", FILLED)
def test_a_change_to_any_column_and_an_added_or_missing_row_are_named(case, table):
    spec = TABLE_SPECS[table]
    item, columns = f"{spec.noun.capitalize()} {spec.prefix}", sorted(spec.columns)
    tamper(
        case, f"INSERT INTO {table} (number, {','.join(columns)}) SELECT 9, {','.join(columns)} FROM {table} LIMIT 1"
    )
    added = f"{item}9 is not in the ledger, and was added to the table {table}."
    tamper(case, f"UPDATE {table} SET {', '.join(f'{name} = 777' for name in columns)} WHERE number = 1")

    changed = f"{item}1 in the table {table} disagrees with the ledger on: {', '.join(columns)}."
    assert verified(case).problems == (changed, added)

    tamper(case, f"DELETE FROM {table} WHERE number = 1")
    assert verified(case).problems == (f"{item}1 is missing from the table {table}.", added)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("UPDATE ledger SET body = replace(body, 'attached\"', 'x\"') WHERE seq = 2", "2 (source S1) was changed"),
        ("UPDATE ledger SET hash = 'x' WHERE seq = 2", "2 (source S1) was changed"),
        ("UPDATE ledger SET body = x'ff' WHERE seq = 2", "entry 2 cannot be read"),
        ("UPDATE ledger SET texts = '[]' WHERE seq = 2", "2 (source S1) has free text that cannot be read"),
        ("UPDATE ledger SET texts = '{}' WHERE seq = 2", "2 (source S1): its name is missing"),
        ("UPDATE ledger SET texts = json_set(texts, '$.x', 'y') WHERE seq = 2", "2 (source S1): its x was added"),
        (
            "UPDATE ledger SET texts = replace(texts, 'Saw', 'Hid'); UPDATE notes SET text = replace(text,'Saw','Hid')",
            "(note R1): its text was changed",
        ),
        ("DELETE FROM ledger WHERE seq = 3", "Ledger entry 3 is missing"),
        ("DELETE FROM ledger WHERE seq IN (3, 4, 5)", "Ledger entries 3 to 5 are missing"),
        ("INSERT INTO ledger SELECT 0, body, texts, hash FROM ledger WHERE seq = 2", "0 (source S1) is out of order"),
        (
            "UPDATE ledger SET seq = -seq WHERE seq IN (2, 3); UPDATE ledger SET seq = 5 + seq WHERE seq < 0",
            "2 (source S2) is out of order: it was written as entry 3",
        ),
        ("UPDATE blobs SET data = zeroblob(size) WHERE data IS NOT NULL", "The bytes of evidence E1"),
        ("UPDATE blobs SET data = 'text' WHERE data IS NOT NULL", "The bytes of evidence E1"),
        ("UPDATE blobs SET size = 1 WHERE size > 1000", "The bytes of evidence E2"),
        ("DELETE FROM blobs WHERE data IS NOT NULL", "The bytes of evidence E1"),
        ("INSERT INTO blobs VALUES ('abc', 1, x'00')", "The bytes abc were added"),
        ("DROP TABLE notes", "The table notes is missing"),
        ("DROP TABLE blobs", "The table blobs is missing"),
        ("ALTER TABLE notes ADD COLUMN extra", "Note R1 in the table notes disagrees with the ledger on: extra"),
        ("CREATE TRIGGER quiet AFTER INSERT ON notes BEGIN DELETE FROM notes; END", "The trigger quiet was added"),
    ],
)
def test_tampering_with_the_database_is_named(case, script, named):
    tamper(case, script)

    assert named in "\n".join(verified(case).problems)


def test_changed_missing_and_added_files_are_named(case):
    source, output = case.sources.get("S1").sha256, case.calls.get("E2").sha256
    case.blobs.path(source).unlink()
    case.blobs.path(output).write_bytes(case.blobs.path(output).read_bytes().replace(b"x", b"y", 1))
    (case.folder / "evidence" / "planted.txt").write_text("x")

    assert set(verified(case).problems) == {
        f"The bytes of source S1 ({source}) are missing or cannot be read.",
        f"The bytes of evidence E2 ({output}) were changed.",
        "The file evidence/planted.txt was added: nothing names it.",
    }


def test_only_the_outside_head_shows_a_ledger_that_was_neatly_cut_short(case, work):
    last = case.ledger.head().seq
    add_call(case, None)
    tamper(case, f"DELETE FROM ledger WHERE seq > {last}; DELETE FROM calls WHERE number = 3")

    (problem,) = verified(case).problems
    assert f"Ledger entry {last + 1} as this computer last saw it" in problem

    shutil.rmtree(work / "heads")
    elsewhere = verified(case)
    assert elsewhere.ok
    assert "a shortened ledger would pass" in "\n".join(elsewhere.notes)


def test_a_file_that_is_no_database_is_a_problem_and_not_a_crash(case):
    case.close()
    (case.folder / "case.db").write_bytes(b"not a database" * 100)

    assert "not a database" in verified(case).problems[0]


def test_a_file_whose_row_was_never_committed_is_only_noted(case):
    with pytest.raises(KeyboardInterrupt), case.database.transaction():
        add_call(case, b"y" * 200_000)
        raise KeyboardInterrupt

    found = verified(case)

    assert found.ok
    assert "from an unfinished write" in found.notes[-1]


def test_a_case_verifies_while_another_process_writes_and_after_that_one_is_killed(case, work):
    case.close()
    command = [sys.executable, "-c", WRITER, case.folder, work / "heads"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=PROJECT) as writer:
        try:
            heads = set()
            while len(heads) < 5:
                assert writer.stdout.readline()
                found = verified(case)
                assert found.problems == ()
                heads.add(found.head)
        finally:
            writer.kill()
    before = contents(work)
    assert case.folder / "case.db-wal" in before

    assert verified(case).problems == ()
    assert contents(work) == before
