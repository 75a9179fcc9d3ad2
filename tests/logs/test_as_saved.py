"""A table as people really save it gives what the clean one gives, or says what is unclear."""

import io
import json
import unicodedata
import zipfile

import pytest

from casework.documents.file_types import HEAD

pytestmark = pytest.mark.slow

slow = pytest.mark.slow

ROWS = [("2026-03-09 06:20:11", "müller", "1234.5"), ("2026-03-19 16:20:15", "a, b", "2")]
CLEAN = 'time,source_name,size\n2026-03-09 06:20:11,müller,1234.5\n2026-03-19 16:20:15,"a, b",2\n'
COLUMNS = "timestamp, source_name, size"
RIGHT = [("2026-03-09T06:20:11Z", "müller", 1234.5), ("2026-03-19T16:20:15Z", "a, b", 2)]
OBJECTS = [{"time": time, "source": {"name": name}, "size": float(size)} for time, name, size in ROWS]


def dated(first, second):
    return CLEAN.replace(ROWS[0][0], first).replace(ROWS[1][0], second)


def workbook(*sheets):
    def sheet(rows):
        cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
        # A row is its values, or else its own XML.
        return "".join(row if isinstance(row, str) else f"<row>{''.join(map(cell.format, row))}</row>" for row in rows)

    numbers = range(1, len(sheets) + 1)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as book:
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        relation = f'<Relationship Id="r{{}}" Type="{kinds}/{{}}" Target="{{}}"/>'
        book.writestr(
            "_rels/.rels", f"<Relationships>{relation.format(0, 'officeDocument', 'xl/workbook.xml')}</Relationships>"
        )
        listed = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="r"><sheets>{listed}</sheets></workbook>')
        related = "".join(relation.format(n, "worksheet", f"worksheets/sheet{n}.xml") for n in numbers)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{related}</Relationships>")
        for number, rows in zip(numbers, sheets, strict=True):
            book.writestr(
                f"xl/worksheets/sheet{number}.xml", f"<worksheet><sheetData>{sheet(rows)}</sheetData></worksheet>"
            )
    return stream.getvalue()


SAVED = {
    "clean": CLEAN,
    "from PowerShell": ("#TYPE Selected.Event\n" + CLEAN).replace("\n", "\r\n").encode("utf-16"),
    "with a byte-order mark": CLEAN.encode("utf-8-sig"),
    "with old Mac line ends": CLEAN.replace("\n", "\r"),
    "with accents apart": unicodedata.normalize("NFD", CLEAN),
    "in German": "sep=;\nTime;Source name;Size\n09.03.2026 06:20:11;müller;1.234,5\n19.03.2026 16:20:15;a, b;2\n",
    "with tabs": "time\tsource_name\tsize\n" + "\n".join(map("\t".join, ROWS)),
    "with a title and a total": f"Logins,,\nExported,2026-04-01\n\n{CLEAN},,\nTotal,,1236.5\n",
    "with units": CLEAN.replace("size\n", "size\nUTC,,kB\n"),
    "twice over": CLEAN.replace("\n2026-03-19", "\ntime,source_name,size\n2026-03-19"),
    "with thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "day first": dated("09/03/2026 06:20:11", "19/03/2026 16:20:15"),
    "month first": dated("3/9/2026 6:20:11 AM", "3/19/2026 4:20:15 PM"),
    "with month names": dated("9 Mar 2026 07:20:11 +0100", '"March 19, 2026 16:20:15"'),
    "with epochs": dated("1773037211", "1773937215000"),
    "with serial numbers": dated("46090.264016204", "46100.680729167"),
    "with the date and the time apart": CLEAN.replace("time,", "date,time,")
    .replace("9 06", "9,06")
    .replace("9 16", "9,16"),
    "as JSON Lines": "// export\n" + "\n".join(map(json.dumps, OBJECTS)),
    "as an indented array": json.dumps(OBJECTS, indent=2).encode("utf-16"),
    "as objects in a row": "\n".join(json.dumps(each, indent=1) for each in OBJECTS),
    "as a workbook": workbook([["Read me"], ["Exported today"]], [["Logins"], ["time", "Source Name", "size"], *ROWS]),
}
QUICK = ("clean", "as JSON Lines", "as a workbook")


@pytest.mark.parametrize("form", [pytest.param(form, marks=() if form in QUICK else slow) for form in SAVED])
async def test_the_table_is_the_same(logs, form):
    assert await logs.read(SAVED[form], COLUMNS) == RIGHT


@slow
@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ('Level,Event ID\nError,1,"two\nlines"\nError,2,one\n', "column3", ["two\nlines", "one"]),
        (",user,team\nx,ops,admins\ny,web,staff\n", "user", ["ops", "web"]),
        ("Mar 9 06:20:11,ops,in\nMar 9 06:20:12,web,out\n", "column2", ["ops", "web"]),
        ("_raw,host\nMar  9 06:20:11 a b: c,one\nMar  9 06:20:11 a b: c,two\n", "host", ["one", "two"]),
        ("time,n\n134175108110000000,1\n202603090620,2\n", "timestamp", [RIGHT[0][0], "2026-03-09T06:20:00Z"]),
        ('{"who": "a", "events": []}\n{"who": "b", "events": [{}, {}]}\n', "who", ["a", "b"]),
        ('{"Records": [{"n": 1}, {"n": 2}]}{"Records": [{"n": 3}], "NextToken": "x"}', "n", [1, 2, 3]),
        (workbook([["a", "b"], [1, 2], [3, 4], [5, 6, "note"]]), "a", [1, 3, 5]),
    ],
    ids=["Event Viewer", "all words", "no header", "Splunk", "no epochs", "no wrappers", "wrappers", "a note beside"],
)
async def test_each_record_is_one_row(logs, text, column, values):
    assert await logs.read(text, column) == [(value,) for value in values]


@slow
async def test_a_wrapper_is_known_wherever_its_head_ends(logs):
    text = '{"Records": [' + '{"n": 1}'.rjust(HEAD - 13) + ', {"n": 2}]}'
    assert await logs.read(text, "n") == [(1,), (2,)]


@slow
async def test_a_sheet_keeps_its_row_numbers_and_one_too_sparse_to_read_says_so(logs):
    def row(number, *columns):
        cells = "".join(f'<c r="{each}{number}" t="inlineStr"><is><t>{each}</t></is></c>' for each in columns)
        return f'<row r="{number}">{cells}</row>'

    assert await logs.read(workbook([row(5, "C", "D"), row(9000, "D")]), "record, C, D") == [(9000, None, "D")]
    assert "too far apart" in await logs.refusal(logs.write(workbook([row(1, "A"), row(1_000_000, "XFD")])))


@slow
async def test_lines_that_are_not_records_are_counted(logs):
    await logs.read(SAVED["with a title and a total"], COLUMNS)
    assert "2 lines above the header" in logs.call.summary and "1 line below the table" in logs.call.summary


async def test_dates_that_could_be_read_either_way_stop_only_a_query_that_uses_them(logs):
    path = logs.write(dated("09/03/2026 06:20:11", "10/03/2026 16:20:15"))

    assert "could be 2026-09-03 or 2026-03-09" in await logs.refusal(path, "SELECT min(timestamp) FROM log")
    for sql in (
        'FROM log WHERE log."TimeStamp" IS NULL',
        "FROM log a JOIN log b USING (timestamp)",
        "SELECT COLUMNS('^timestamp$') FROM log",
        "SELECT * RENAME (timestamp AS t) FROM log",
    ):
        assert "ambiguous" in await logs.refusal(path, sql)
    assert await logs.rows(path, "SELECT count('2026-01-01'::TIMESTAMP) FROM log WHERE raw != 'timestamp'") == [(2,)]
    assert await logs.rows(path, "SELECT count(*) FROM log") == [(2,)] and "ambiguous" in logs.call.summary
    assert await logs.rows(path, "SELECT min(timestamp) FROM log", date_order="day") == [(RIGHT[0][0],)]


@slow
@pytest.mark.parametrize(
    ("cells", "values", "said"),
    [
        (["1,234", "2"], ["1,234", "2"], "decimals or thousands"),
        (["about 5", "2"], ["about 5", "2"], "record 2 has no number"),
        (["n/a", "2.5"], [None, 2.5], ""),
        (["007", "012"], ["007", "012"], ""),
        (["192.168.100.200", "192.168.100.201"], ["192.168.100.200", "192.168.100.201"], ""),
        (["12345678901234567890", "12345678901234567891"], ["12345678901234567890", "12345678901234567891"], ""),
    ],
)
async def test_a_value_becomes_a_number_only_where_that_is_sure(logs, cells, values, said):
    assert await logs.read("name;size\n" + "".join(f"x;{cell}\n" for cell in cells), "size") == [(v,) for v in values]
    assert said in logs.call.summary


@slow
async def test_another_encoding_is_noticed_and_can_be_named(logs):
    await logs.read(CLEAN.encode("cp1252"), COLUMNS)
    assert "set encoding" in logs.call.summary
    assert await logs.read(CLEAN.encode("cp1252"), COLUMNS, encoding="windows-1252") == RIGHT


@slow
async def test_a_stray_quote_spoils_only_its_own_row_and_a_quoted_line_break_none(logs):
    text = 'n,note\n1,"open\n2,plain\n3,"two\nlines"\n4,a,b\n'
    found = await logs.read(text, "record, note, parse_error IS NOT NULL")
    assert found == [(2, None, True), (3, "plain", False), (4, "two\nlines", False), (6, None, True)]


@slow
async def test_a_broken_object_in_an_array_spoils_only_itself(logs):
    text = json.dumps([{"n": 1}, {"n": 2}, {"n": 3}], indent=2).replace('"n": 2', '"n": two')
    assert await logs.read(text, "n, contains(raw, 'two')") == [(1, False), (None, True), (3, False)]


@slow
async def test_columns_that_clash_are_all_kept_and_a_name_is_never_sql(logs):
    text = 'raw,a b,A_B,"x"" FROM log; --",\n1,2,3,4,\n'
    (row,) = await logs.objects(logs.write(text), "SELECT * EXCLUDE (record, timestamp, parse_error, raw) FROM log")
    assert row == {"own_raw": 1, "a_b": 2, "A_B_2": 3, "x_FROM_log": 4}


@slow
async def test_fields_past_the_limit_of_columns_stay_in_raw(logs):
    (row,) = await logs.objects(logs.write(json.dumps({f"k{n}": n for n in range(600)})), "FROM log")
    assert "k499" in row and "k500" not in row and '"k599"' in row["raw"] and "limit of 500" in logs.call.summary
