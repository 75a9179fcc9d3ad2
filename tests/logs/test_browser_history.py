import plistlib
import shutil
import sqlite3
from contextlib import closing

import pytest

from casework.system.secret_files import holds_secret
from tests.support.windows_files import ReadFile, day

UNIX = int(day(2).timestamp())
CHROME, FIREFOX, APPLE = (UNIX + 11_644_473_600) * 10**6, UNIX * 10**6, UNIX - 978_307_200
URL = "https://a.example/t"
VISITS = f"""
    CREATE TABLE meta(key); CREATE TABLE urls(id INTEGER PRIMARY KEY, url, title, last_visit_time);
    CREATE TABLE visits(id INTEGER PRIMARY KEY, url, visit_time, from_visit, transition);
    INSERT INTO urls VALUES (7, '{URL}', 'T', {CHROME}); INSERT INTO visits VALUES (1, 7, {CHROME}, 0, 805306369);
"""
PLACES = f"""
    CREATE TABLE moz_places(id INTEGER PRIMARY KEY, url, title, last_visit_date);
    CREATE TABLE moz_historyvisits(id INTEGER PRIMARY KEY, place_id, visit_date, visit_type);
    INSERT INTO moz_places VALUES (7, '{URL}', 'T', {FIREFOX});
"""
DOWNLOADS = {
    "chrome": f"""{VISITS}
        CREATE TABLE downloads(id INTEGER PRIMARY KEY, target_path, start_time, state);
        CREATE TABLE downloads_url_chains(id, chain_index, url);
        INSERT INTO downloads VALUES (3, 'C:\\a b.exe', {CHROME}, 1);
        INSERT INTO downloads_url_chains VALUES (3, 1, '{URL}'), (3, 0, 'https://b.example/');""",
    "old chrome": f"""{VISITS}
        CREATE TABLE downloads(id INTEGER PRIMARY KEY, full_path, url, start_time, state);
        INSERT INTO downloads VALUES (3, 'C:\\a b.exe', '{URL}', {UNIX}, 1);""",
    "firefox": f"""{PLACES}
        CREATE TABLE moz_anno_attributes(id INTEGER PRIMARY KEY, name);
        CREATE TABLE moz_annos(id INTEGER PRIMARY KEY, place_id, anno_attribute_id, content, dateAdded);
        INSERT INTO moz_anno_attributes VALUES (1, 'downloads/destinationFileURI'), (2, 'downloads/metaData');
        INSERT INTO moz_annos VALUES (3, 7, 1, 'file:///C:/a%20b.exe', {FIREFOX}), (4, 7, 2, '{{"state":1}}', 0);""",
    "old firefox": f"""
        CREATE TABLE moz_downloads(id INTEGER PRIMARY KEY, source, target, startTime, state);
        INSERT INTO moz_downloads VALUES (3, '{URL}', 'file:///C:/a%20b.exe', {FIREFOX}, 1);""",
}
SAFARI = f"""
    CREATE TABLE history_items(id INTEGER PRIMARY KEY, url);
    CREATE TABLE history_visits(id INTEGER PRIMARY KEY, history_item, visit_time REAL, title);
    INSERT INTO history_items VALUES (7, '{URL}'); INSERT INTO history_visits VALUES (1, 7, {APPLE}, 'T');
"""


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        (VISITS, "visit"),
        (f"{PLACES} INSERT INTO moz_historyvisits VALUES (1, 7, {FIREFOX}, 2);", "visit"),
        (SAFARI, "visit"),
        (f"{VISITS} DELETE FROM visits;", "last_visit"),
    ],
    ids=["chrome", "firefox", "safari", "removed"],
)
def test_a_visit_has_its_url_time_and_user(tmp_path, script, kind):
    read = ReadFile(tmp_path, database(script), "Users/ann/any")

    assert read.rows("action event_type target timestamp user") == [("page_visit", kind, URL, day(2), "ann")]


@pytest.mark.parametrize("schema", DOWNLOADS)
def test_a_download_has_its_saved_path_and_its_url(tmp_path, schema):
    event = ReadFile(tmp_path, database(DOWNLOADS[schema])).events[-1]

    assert (event.action, event.target, event.timestamp, event.outcome) == (
        "download",
        r"C:\a b.exe",
        day(2),
        "success",
    )
    assert (event.fields["url"], event.fields["row_id"]) == (URL, 3)


@pytest.mark.parametrize("form", [plistlib.FMT_BINARY, plistlib.FMT_XML])
def test_safaris_downloads_are_read_from_their_list(tmp_path, form):
    item = {
        "DownloadEntryURL": URL,
        "DownloadEntryPath": "/a",
        "DownloadEntryDateAddedKey": day(2).replace(tzinfo=None),
    }

    read = ReadFile(tmp_path, plistlib.dumps({"DownloadHistory": [item, {"DownloadEntryURL": URL}]}, fmt=form))

    assert read.rows("action target timestamp") == [("download", "/a", day(2)), ("download", None, None)]


def test_visits_that_are_only_in_the_write_ahead_log_are_read_and_it_is_not_changed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "live")) as connection:
        connection.executescript(f"PRAGMA synchronous = 0; {VISITS} PRAGMA journal_mode = wal;")
        connection.executescript(f"INSERT INTO visits VALUES (2, 7, {CHROME}, 1, 0)")
        content, wal = (tmp_path / "live").read_bytes(), shutil.copy(tmp_path / "live-wal", tmp_path / "kept")
    before = wal.read_bytes()

    both, alone = ReadFile(tmp_path, content, siblings={"-wal": wal}), ReadFile(tmp_path, content)

    assert (len(both.events), len(alone.events), wal.read_bytes()) == (2, 1, before)
    assert "-wal" in str(alone.notes) and "-wal" not in str(both.notes)


@pytest.mark.parametrize(
    ("downloads", "damaged"),
    [
        ("VIEW downloads AS WITH RECURSIVE n(url) AS (SELECT 1 UNION ALL SELECT url FROM n) SELECT url FROM n", 0),
        ("TABLE downloads(id, url AS (hex(id))); INSERT INTO downloads VALUES (1)", 1),
    ],
    ids=["view", "computed column"],
)
def test_sql_in_the_database_is_never_run(tmp_path, downloads, damaged):
    read = ReadFile(tmp_path, database(f"{VISITS} CREATE {downloads};"))

    assert (read.rows("action"), read.damaged) == ([("page_visit",)], damaged)


def test_the_rows_on_both_sides_of_a_damaged_page_are_read(tmp_path):
    many = "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 900)"
    content = database(f"{VISITS} {many} INSERT INTO visits SELECT i, 7, {CHROME}, 0, 0 FROM n;")

    read = ReadFile(tmp_path, content[: 5 * 4096] + bytes(4096) + content[6 * 4096 :])
    cut = ReadFile(tmp_path, content[:-5000])

    ids = [event.fields["row_id"] for event in read.events]
    assert (ids[0], ids[-1], read.damaged, cut.damaged) == (1, 900, 1, 1)
    assert 600 < len(ids) < 900 and len(cut.events) > 300


@pytest.mark.parametrize(
    "table", ["cookies(creation_utc, value)", "logins (origin_url, password_value)", "moz_cookies(a)"]
)
def test_cookies_and_passwords_are_secrets_under_any_name(tmp_path, table):
    (path := tmp_path / "copy").write_bytes(database(f"PRAGMA page_size = 32768; CREATE TABLE {table};"))

    assert holds_secret("copy", path)


@pytest.mark.slow
def test_a_history_is_not_taken_for_damaged_on_a_disk_with_just_room_for_its_copy(tmp_path, small_disk, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "live")) as connection:
        connection.executescript(f"{VISITS} PRAGMA journal_mode = wal;")
    content = (tmp_path / "live").read_bytes()
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free - len(content)))
    monkeypatch.setattr("tempfile.tempdir", str(small_disk))

    assert ReadFile(tmp_path, content).rows("target") == [(URL,)]
