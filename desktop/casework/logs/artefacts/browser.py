"""Read the visits and downloads of Chrome and the browsers built on it, of Firefox, and of Safari."""

import plistlib
import re
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from math import isfinite
from typing import Any
from urllib.parse import unquote
from xml.parsers.expat import ExpatError

from casework.logs.artefacts.entries import result_of, whole_file
from casework.logs.artefacts.sqlite_copy import SqliteCopy, TableRows, opened_copy
from casework.logs.artefacts.unix_values import MICROSECONDS_FROM_1601, unix_time
from casework.logs.fields import Fields, json_fields
from casework.logs.parser import LogFile, ParseResult
from casework.records.errors import FileError

_LARGEST_DATABASE = 2 * 10**9
_LONGEST_TEXT = 8000
# Many small rows can name one long URL. No real history gives this many characters for each of its bytes.
_MOST_GROWTH = 100
_SECONDS_TO_2001 = 978_307_200
_BRANDS = re.compile(r"(?i)/(?:Microsoft |google-|microsoft-)?(Edge|Chrome|Chromium|Brave|Opera|Vivaldi)\b[^/]*/")
_SAFARI_LIST = re.compile(rb"DownloadHistory|WebHistoryDates")
# How a visit began, by the browser's number for it.
_CHROME_TRANSITIONS = "link typed bookmark frame frame suggestion start_page form reload keyword keyword"
_FIREFOX_TRANSITIONS = "other link typed bookmark frame redirect redirect download frame reload"
_CHROME_STATES = {0: "in_progress", 1: "complete", 2: "cancelled", 3: "interrupted", 4: "interrupted"}
_FIREFOX_STATES = {0: "in_progress", 1: "complete", 2: "interrupted", 3: "cancelled", 4: "paused", 8: "blocked"}


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records of a history, or None. Raises `FileError` if it is too damaged to be opened."""
    size, head = log_file.path.stat().st_size, log_file.head
    if head.startswith(b"SQLite format 3\0") and size <= _LARGEST_DATABASE:
        try:
            with opened_copy(log_file) as database:
                entries, size = _from_database(database, log_file.known_path), database.size
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise FileError("a SQLite database whose list of tables is damaged") from error
    elif (head.startswith(b"bplist00") or b"<plist" in head[:300]) and _SAFARI_LIST.search(head):
        entries = _from_property_list(whole_file(log_file))
    else:
        return None
    return None if entries is None else result_of(log_file, "browser", _limited(entries, log_file, size))


def _limited(entries: Iterable[Fields], log_file: LogFile, size: int) -> Iterator[Fields]:
    left, user = _MOST_GROWTH * size, log_file.owner
    for entry in entries:
        texts = {name: value[:_LONGEST_TEXT] for name, value in entry.items() if isinstance(value, str)}
        if (left := left - sum(map(len, texts.values()))) < 0:
            raise ValueError("The history gives far more text than it holds.")
        if any(len(entry[name]) > _LONGEST_TEXT for name in texts):
            log_file.context.note(f"A URL or title of more than {_LONGEST_TEXT:,} characters is cut there.")
        yield {name: value for name, value in entry.items() if isinstance(value, int)} | texts | {"user": user}


def _from_database(database: SqliteCopy, path: str) -> Iterator[Fields] | None:
    """Return the entries of a browser's database, or None if it is another kind."""
    entries: Iterator[Fields]
    if {"urls", "visits"} <= database.tables and database.tables & {"downloads", "meta"}:
        brands = _BRANDS.findall("/" + path.replace("/", "//"))
        is_edge = any(str(name).startswith("edge_") for name in database.tables)
        browser = "Edge" if is_edge else brands[-1].title() if brands else "a Chromium browser"
        entries = chain(_chrome_visits(database), _chrome_downloads(database))
    elif {"moz_places", "moz_historyvisits"} <= database.tables or "moz_downloads" in database.tables:
        places = database.rows("moz_places", "url title last_visit_date")
        browser, entries = "Firefox", chain(_firefox_visits(database, places), _firefox_downloads(database, places))
    elif {"history_items", "history_visits"} <= database.tables:
        browser, entries = "Safari", _safari_visits(database)
    else:
        return None
    return ({"browser": browser} | entry for entry in list(entries))


def _visits(table: str, visits: TableRows, pages: TableRows, page: str, before: str) -> Iterator[tuple[Fields, Fields]]:
    """Yield each visit's row with its first fields. `page` and `before` name its columns for a page and a visit."""
    for row_id, visit in visits.items():
        own = pages.get(visit.get(page, -1), {})
        referrer = pages.get(visits.get(visit.get(before, -1), {}).get(page, -1), {})
        fields = {
            "url": own.get("url"),
            "title": visit.get("title") or own.get("title"),
            "referrer": referrer.get("url"),
        }
        yield visit, {"kind": "visit", "table": table, "row_id": row_id} | fields


def _last_visits(table: str, pages: TableRows, visited: set[Any], column: str) -> Iterator[Fields]:
    """Yield the pages that have the time of a last visit, although their visits have been removed."""
    for row_id, page in pages.items():
        if row_id not in visited and (time := _time(page.get(column))):
            fields = {"time": time, "url": page.get("url"), "title": page.get("title")}
            yield {"kind": "last_visit", "table": table, "row_id": row_id} | fields


def _chrome_visits(database: SqliteCopy) -> Iterator[Fields]:
    pages, sources = database.rows("urls", "url title last_visit_time"), database.rows("visit_source", "source")
    visits = database.rows("visits", "url visit_time from_visit transition originator_cache_guid")
    for visit, fields in _visits("visits", visits, pages, "url", "from_visit"):
        # Source 1 is this browser and 2 an extension. The others are another device, and imports.
        source = sources.get(fields["row_id"], {}).get("source", 1)
        yield fields | {
            "time": _time(visit.get("visit_time")),
            "transition": _word(_CHROME_TRANSITIONS, visit.get("transition")),
            "from_elsewhere": bool(visit.get("originator_cache_guid")) or source in (0, 3, 4, 5),
        }
    yield from _last_visits("urls", pages, {visit.get("url") for visit in visits.values()}, "last_visit_time")


def _chrome_downloads(database: SqliteCopy) -> Iterator[Fields]:
    chains: dict[Any, list[Any]] = {}
    links = database.rows("downloads_url_chains", "id chain_index url").values()
    for link in sorted(links, key=lambda link: _number(link.get("chain_index"))):
        chains.setdefault(link.get("id"), []).append(link.get("url"))
    columns = "target_path full_path current_path url start_time end_time state received_bytes"
    same = ("referrer", "tab_url", "mime_type", "danger_type", "opened")
    for row_id, row in database.rows("downloads", " ".join((columns, *same))).items():
        urls = chains.get(row_id, [row.get("url")])
        yield _download("downloads", row_id, _time(row.get("start_time")), urls[-1]) | {
            "path": row.get("target_path") or row.get("full_path") or row.get("current_path"),
            "first_url": urls[0] if len(urls) > 1 else None,
            "ended": _time(row.get("end_time")),
            "state": _CHROME_STATES.get(row.get("state", -1)),
            "bytes": row.get("received_bytes"),
            **{name: row.get(name) for name in same},
        }


def _firefox_visits(database: SqliteCopy, places: TableRows) -> Iterator[Fields]:
    visits = database.rows("moz_historyvisits", "place_id visit_date from_visit visit_type source")
    for visit, fields in _visits("moz_historyvisits", visits, places, "place_id", "from_visit"):
        yield fields | {
            "time": _time(visit.get("visit_date")),
            "transition": _word(_FIREFOX_TRANSITIONS, visit.get("visit_type")),
        }
    yield from _last_visits("moz_places", places, {each.get("place_id") for each in visits.values()}, "last_visit_date")


def _firefox_downloads(database: SqliteCopy, places: TableRows) -> Iterator[Fields]:
    """Yield the downloads, which are notes on their pages since Firefox 26, and had a table of their own before."""
    names = {row_id: row.get("name") for row_id, row in database.rows("moz_anno_attributes", "name").items()}
    rows = database.rows("moz_annos", "place_id anno_attribute_id content dateAdded")
    notes = {(row.get("place_id"), names.get(row.get("anno_attribute_id", -1))): row_id for row_id, row in rows.items()}
    for (place, name), row_id in notes.items():
        if name == "downloads/destinationFileURI":
            more = json_fields(str(rows.get(notes.get((place, "downloads/metaData"), -1), {}).get("content"))) or {}
            url = places.get(place or -1, {}).get("url")
            yield _download("moz_annos", row_id, _time(rows[row_id].get("dateAdded")), url) | {
                "path": _local_path(rows[row_id].get("content")),
                "ended": _time(_number(more.get("endTime")) * 1000),
                "state": _FIREFOX_STATES.get(int(_number(more.get("state")))) if "state" in more else None,
                "bytes": more.get("fileSize"),
            }
    old = database.rows("moz_downloads", "source target startTime endTime state referrer currBytes mimeType")
    for row_id, row in old.items():
        yield _download("moz_downloads", row_id, _time(row.get("startTime")), row.get("source")) | {
            "path": _local_path(row.get("target")),
            "ended": _time(row.get("endTime")),
            "state": _FIREFOX_STATES.get(row.get("state", -1)),
            "bytes": row.get("currBytes"),
            "referrer": row.get("referrer"),
            "mime_type": row.get("mimeType"),
        }


def _safari_visits(database: SqliteCopy) -> Iterator[Fields]:
    pages = database.rows("history_items", "url")
    visits = database.rows("history_visits", "history_item visit_time title redirect_source origin load_successful")
    for visit, fields in _visits("history_visits", visits, pages, "history_item", "redirect_source"):
        yield fields | {
            "time": _apple_time(visit.get("visit_time")),
            "from_elsewhere": bool(visit.get("origin")),
            "state": "failed" if visit.get("load_successful") == 0 else None,
        }


def _from_property_list(data: bytes) -> Iterator[Fields] | None:
    """Return the entries of Downloads.plist, or of the History.plist of Safari before version 8, or None."""
    try:
        content = plistlib.loads(data)
    except (ValueError, ExpatError, RecursionError, AttributeError, LookupError) as error:
        raise FileError("a damaged property list of Safari") from error
    for key, entry in (("DownloadHistory", _safari_download), ("WebHistoryDates", _safari_page)):
        if isinstance(content, dict) and isinstance(items := content.get(key), list):
            numbered = (each for each in enumerate(items, 1) if isinstance(each[1], dict))
            return ({"browser": "Safari", "table": key} | entry(*each) for each in numbered)
    return None


def _safari_download(number: int, item: Fields) -> Fields:
    ended = _apple_time(item.get("DownloadEntryDateFinishedKey"))
    started = _apple_time(item.get("DownloadEntryDateAddedKey"))
    return _download("DownloadHistory", number, started, item.get("DownloadEntryURL")) | {
        "path": item.get("DownloadEntryPath"),
        "ended": ended,
        "state": "interrupted" if item.get("DownloadEntryErrorCodeDictionaryKey") else ended and "complete",
        "bytes": item.get("DownloadEntryProgressBytesSoFar"),
    }


def _safari_page(number: int, item: Fields) -> Fields:
    seconds = item.get("lastVisitedDate")
    time = _apple_time(float(seconds)) if isinstance(seconds, str) and re.fullmatch(r"\d+\.?\d*", seconds) else None
    return {"kind": "last_visit", "row_id": number, "time": time, "url": item.get(""), "title": item.get("title")}


def _download(table: str, row_id: int, time: str | None, url: object) -> Fields:
    return {"kind": "download", "table": table, "row_id": row_id, "time": time, "url": url}


def _number(value: object) -> float:
    return value if isinstance(value, int) or (isinstance(value, float) and isfinite(value)) else 0


def _word(words: str, value: object) -> str | None:
    return dict(enumerate(words.split())).get(value & 0xFF) if isinstance(value, int) else None


def _time(value: object) -> str | None:
    """Return a time of Chrome or Firefox. Its size shows whether it is in seconds, and whether it counts from 1601."""
    number = int(_number(value))
    if number >= MICROSECONDS_FROM_1601:
        return unix_time(number - MICROSECONDS_FROM_1601)
    return unix_time(number * 10**6 if number < 10**10 else number)


def _apple_time(value: object) -> str | None:
    if isinstance(value, datetime):
        return unix_time(round(value.replace(tzinfo=UTC).timestamp() * 10**6))
    return unix_time(round(_number((seconds + _SECONDS_TO_2001) * 10**6))) if (seconds := _number(value)) else None


def _local_path(uri: object) -> str | None:
    """Return the path in a file: URI, as its own system writes it."""
    if not isinstance(uri, str):
        return None
    path = unquote(uri.removeprefix("file:"))
    if re.match("///[A-Za-z]:", path):
        return path[3:].replace("/", "\\")
    is_share = re.match("/{4,5}|//(?!/)", path)
    return "\\\\" + path.lstrip("/").replace("/", "\\") if is_share else path.removeprefix("//")
