"""Connections: closing them, and the addresses that they open."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from casework.records.errors import StoreError
from casework.store import database as module
from casework.store.case import create_case
from casework.store.database import FILE_NAME, Database


@pytest.fixture
def database(work):
    create_case(work, "Case")
    yield (opened := Database(work / FILE_NAME))
    opened.close()


def test_a_query_in_another_thread_outlives_closing_and_the_next_is_refused(database, work, monkeypatch):
    monkeypatch.setattr(module, "_WAIT_FOR_OTHER_THREADS", 0)
    inside, closed = threading.Event(), threading.Event()

    def query():
        database.sql.conn.create_function("pause", 0, lambda: inside.set() or closed.wait(5))
        return database.rows("SELECT pause() AS waited, title FROM info")

    with ThreadPoolExecutor(1) as pool:
        rows = pool.submit(query)
        inside.wait()
        database.close()
        closed.set()

        assert rows.result() == [{"waited": 1, "title": "Case"}]
        assert [path.name for path in work.iterdir()] == [FILE_NAME]
        with pytest.raises(StoreError, match="has been closed"):
            pool.submit(database.value, "SELECT 1").result()


def test_closing_waits_for_a_transaction_in_another_thread(database, work):
    inside = threading.Event()

    def write():
        with database.transaction():
            inside.set()
            for number in range(200):
                database.sql.execute("INSERT INTO blobs VALUES (?, 0, NULL)", [number])
            return database.value("SELECT count(*) FROM blobs")

    with ThreadPoolExecutor(1) as pool:
        count = pool.submit(write)
        inside.wait()
        database.close()

        assert [path.name for path in work.iterdir()] == [FILE_NAME]
        assert count.result() == 200
