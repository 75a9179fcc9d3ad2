"""The log readers, on generated files."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.slow

LINES = {
    "syslog": "Mar  9 06:20:11 gate sshd[102]: Failed password for admin from 198.51.100.9 port 40001 ssh2",
    "access": '198.51.100.9 - - [09/Mar/2026:07:20:11 +0100] "GET /a?b=1 HTTP/1.1" 200 512 "-" "curl"',
    "auditd": 'type=EXECVE msg=audit(1773037211.000:1): argc=2 a0="nc" a1=3434',
    "jsonl": '{"time": "2026-03-09T06:20:11Z", "user": "admin", "port": 40001}',
}
CHARACTERS = st.characters(codec="utf-8", exclude_categories=["Cc", "Cn", "Co"]) | st.sampled_from("\"',;[]{}\\ \t")
SAVED_AS = st.tuples(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
# Each example is a call in the one case.
generated = settings(deadline=None, max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("kind", LINES)
@given(st.lists(st.tuples(st.integers(0, 90), st.text(CHARACTERS, max_size=20)), min_size=1, max_size=5), SAVED_AS)
@generated
async def test_no_damaged_line_is_dropped_or_takes_a_whole_one_with_it(logs, kind, damage, saved_as):
    whole, (encoding, ending) = LINES[kind], saved_as
    lines = [whole] * 12
    for kept, rubbish in damage:
        lines += [f"{whole[:kept]}?{rubbish}", whole]

    found = await logs.read(ending.join(lines).encode(encoding), "record, timestamp IS NOT NULL")

    assert [record for record, _ in found] == list(range(1, len(lines) + 1))
    assert all(timed for (_, timed), line in zip(found, lines, strict=True) if line == whole)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", None])
@given(st.lists(st.text(CHARACTERS | st.just("\n"), max_size=15).map("a{}z".format), min_size=2, max_size=6), SAVED_AS)
@generated
async def test_any_text_comes_back_from_a_table_as_it_was_written(logs, delimiter, notes, saved_as):
    rows, written = [{"number": number, "note": note} for number, note in enumerate(notes)], io.StringIO()
    if delimiter:
        writer = csv.DictWriter(
            written, rows[0], delimiter=delimiter, lineterminator=saved_as[1], quoting=csv.QUOTE_NONNUMERIC
        )
        writer.writeheader()
        writer.writerows(rows)
    else:
        json.dump(rows, written, ensure_ascii=False, indent=1)

    assert await logs.read(written.getvalue().encode(saved_as[0]), "number, note") == list(enumerate(notes))
