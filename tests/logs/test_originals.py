"""Reading a record again from its source."""

import gzip
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casework.logs import originals
from casework.logs.parser import ParseResult
from casework.records.errors import FileError, NotFoundError
from casework.records.logs import RecordRef
from casework.store import sources
from tests.logs.test_index import line, lines, tar

TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff"), max_size=12)
WRITERS = [
    lambda text: line(1, text).rstrip(),
    lambda text: json.dumps({"time": "2026-03-09T06:20:11Z", "note": text}),
    lambda text: '2026-03-09 06:20:11,ann,"{0}\n{0}"'.format(text.replace('"', '""')),
    lambda text: f"note {text}",
]


@pytest.mark.slow
@settings(max_examples=20, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(range(4)),
    st.lists(TEXT, min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.booleans(),
)
def test_every_ref_leads_to_the_raw_of_its_row(events, kind, texts, end, packed):
    content = (("time,user,note" + end) * (kind == 2) + end.join(map(WRITERS[kind], texts))).encode()
    name = f"{events.case.sources.count()}.log"
    events.add(tar(("in.gz", gzip.compress(content))) if packed else content, name)

    rows = events.query(f"SELECT ref, raw FROM events WHERE split_part(source, '/', 1) = '{name}'")

    assert len(rows) >= len(texts)
    for row in rows:
        assert events.original(row["ref"]).decode().replace("\r\n", "\n").removesuffix("\n") == row["raw"]


def test_a_record_of_an_indexed_log_is_found_without_parsing_the_others(events, monkeypatch):
    events.add("".join(f"entry {number}\n" for number in range(1, 301)) + "\nlast")
    assert events.coverage.records == 301
    monkeypatch.setattr(originals, "recognise", lambda _: ParseResult("text", iter(()), by_line=True))
    monkeypatch.setattr(originals, "blocks", lambda stream: iter(lambda: stream.read(24), b""))

    for number in (299, 1, 4, 5, 150, 300):
        assert events.original(f"S1:{number}") == f"entry {number}\n".encode()
    assert events.original("S1:302") == b"last"
    for absent in ("S1:301", "S1:303", "S1:0", "S1.1:1"):
        with pytest.raises(NotFoundError):
            events.original(absent)


def test_a_file_that_is_kept_unpacked_is_still_refused_once_its_source_is_altered(events, monkeypatch):
    events.add(tar(("a.log", lines(1, 2))), "all.tar")

    def read(ref):
        return events.loader.original(RecordRef.parse(ref), keep_unpacked=True)

    read("S1.1:1")
    with monkeypatch.context() as patch:
        patch.delattr(originals, "files_in")
        assert (read("S1.1:2").source, read("S1.1:2").content) == ("all.tar/a.log", line(2).encode())
    (copy := sources.location(events.case, events.case.sources.get("S1"))).chmod(0o600)
    copy.write_bytes(copy.read_bytes().replace(b"ann", b"bob"))

    with pytest.raises(FileError, match="altered"):
        read("S1.1:2")
