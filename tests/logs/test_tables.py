"""The separator, the header and the numbers of tables, read without a worker."""

import json
from datetime import date

import pytest

from casework.logs.formats import delimited
from casework.logs.parser import LoadContext, LogFile
from casework.logs.reading import recognise
from casework.records.logs import ParseOptions

T, U = "2026-03-19 06:20:11", "2026-03-19 06:20:12"
BODY = f"{T},ops,1\n{U},web,2\n"
HEAD = "time,user,n\n"
VALUES = [[T, "ops", "1"], [U, "web", "2"]]
NAMED, NUMBERED = ["time", "user", "n"], ["column1", "column2", "column3"]
JSON = '"{""a"":1,""b"":2,""c"":3,""d"":4}"'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "a").write_text(text, encoding="utf-8")
        found = recognise(LogFile("a", path, date(2026, 6, 1), LoadContext(ParseOptions())))
        return [row.fields or row.parse_error for row in found.rows] if found.format == "csv" else None

    return read


TABLES = {
    "declared separator": ("sep=^\n" + (HEAD + BODY).replace(",", "^"), NAMED, VALUES),
    "PowerShell's type": ('#TYPE A.B\n"time","user","n"\n' + BODY, NAMED, VALUES),
    "JSON cells": (f"t;d\n{T};{JSON}\n{U};{JSON}\n", ["t", "d"], [[t, '{"a":1,"b":2,"c":3,"d":4}'] for t in (T, U)]),
    "bare JSON": (f't\td\n{T}\t{{"a":1,"b":2}}\n', ["t", "d"], [[T, '{"a":1,"b":2}']]),
    "backslashes": (f't,d\n{T},"say \\"a, b\\" now"\n', ["t", "d"], [[T, 'say "a, b" now']]),
    "decimal commas": ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], [["1,5", "2,5"], ["3,5", "4,5"]]),
    "one column": ("ip\n192.0.2.1\n192.0.2.2\n", ["ip"], [["192.0.2.1"], ["192.0.2.2"]]),
    "one quoted column": ('#TYPE A\n"Name"\n"a, b"\n"c"\n', ["Name"], [["a, b"], ["c"]]),
    "no header": (BODY, NUMBERED, VALUES),
    "no header, a gap": (f"{T},ops,unknown\n{BODY}", NUMBERED, [[T, "ops", "unknown"], *VALUES]),
    "no header, mail": ("a@b.org,x,y\nc@b.org,z,w\n", NUMBERED, [["a@b.org", "x", "y"], ["c@b.org", "z", "w"]]),
    "no header, words": ("ops,login,ok\nweb,login,ok\n", NUMBERED, [["ops", "login", "ok"], ["web", "login", "ok"]]),
    "no header, a zone": (
        "Do. 19 März 2026 06:20:11 MEZ;a;b\nDo. 19 März 2026 06:20:12 MEZ;c;d\n",
        NUMBERED,
        [["Do. 19 März 2026 06:20:11 MEZ", "a", "b"], ["Do. 19 März 2026 06:20:12 MEZ", "c", "d"]],
    ),
    "numbers as names": (f"time,user,404\n{BODY}", ["time", "user", "404"], VALUES),
    "a zone in a name": (f"Time (UTC+09:00),user,2FA\n{BODY}", ["Time (UTC+09:00)", "user", "2FA"], VALUES),
    "days as names": ("u,2026-03-01,2026-03-02\na,1,2\n", ["u", "2026-03-01", "2026-03-02"], [["a", "1", "2"]]),
    "a full title": (f"Exported,{T},by ops\n\n{HEAD}{BODY}", NAMED, VALUES),
    "units": (f"{HEAD}UTC+1,,m/s2\n{BODY}", NAMED, VALUES),
    "dashes for units": (f"{HEAD},,-\n{BODY}", NAMED, VALUES),
    "a record with no time": (f"{HEAD},root,\n{BODY}", NAMED, [[None, "root", None], *VALUES]),
    "groups above": (
        f"When,Source,,Target,\ntime,name,port,name,port\n{T},a,1,b,2\n",
        ["time", "Source name", "Source port", "Target name", "Target port"],
        [[T, "a", "1", "b", "2"]],
    ),
    "names below": (
        f"time,host,user,Source,\n,,,name,port\n{T},h,u,a,1\n{U},h,u,b,2\n",
        ["time", "host", "user", "Source name", "Source port"],
        [[T, "h", "u", "a", "1"], [U, "h", "u", "b", "2"]],
    ),
    "from sqlcmd": (f"{HEAD}----,----,-\n{BODY}\n(2 rows affected)\n", NAMED, VALUES),
    "a rule": ("a|b\n---|---\n1|2\n3|4\n", ["a", "b"], [["1", "2"], ["3", "4"]]),
    "unnamed column": (f'time,user\n{T},ops,"a\n\nb"\n', ["time", "user", "column3"], [[T, "ops", "a\n\nb"]]),
    "joined": (f'\ufeff#TYPE A\n"time","user","n"\n{BODY}' * 2, NAMED, VALUES * 2),
    "joined with marks": (f'\ufeff"time","user","n"\n{BODY}' * 2, NAMED, VALUES * 2),
    "joined with titles": (f"Logins\n{HEAD}{BODY}Total,,3\n" * 2, NAMED, VALUES * 2),
    "joined in another order": (f"{HEAD}{BODY}n,time,user\n1,{T},ops\n2,{U},web\n", NAMED, VALUES * 2),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_has_the_right_columns_and_records(read, form):
    text, names, values = TABLES[form]
    assert read(text) == [dict(zip(names, row, strict=True)) for row in values]


def test_a_further_table_has_its_own_columns_and_a_record_of_words_is_no_header(read):
    found = read(f"{HEAD}{BODY}unknown,root,many\n{BODY}\nhost,seen\ngate,{T}\n")
    assert len(found) == 6 and found[2]["user"] == "root" and found[-1] == {"host": "gate", "seen": T}


@pytest.mark.parametrize(
    "line",
    [
        'x {n} 192.0.2.1:80 "GET / HTTP/1.1" "Mozilla/5.0 (compatible; MSIE 10.0; Windows NT 6.1; WOW64)" -',
        "x {n} GET / Mozilla/5.0+(X11;+Linux;+rv:1;+a) 200",
        "2026-03-19 06:20:1{n},123 INFO started a, b, c",
        'x{n} "a,b,c,d"',
    ],
)
def test_lines_with_separators_inside_them_are_no_table(read, line):
    assert read("".join(line.format(n=n) + "\n" for n in range(5))) is None


def test_a_short_table_before_a_wider_one_keeps_its_records(read):
    found = read(HEAD + BODY + "a,b,c,d,e,f,seen\n" + f"1,2,3,4,5,6,{T}\n" * 9)
    assert len(found) == 11 and list(found[0]) == NAMED and found[-1]["seen"] == T


def test_a_record_may_span_blocks_and_an_open_quote_spoils_only_its_line():
    blocks = ['1,"a\n', "b\n", 'c"\n2,"open\n', *["3,x\n" * 900] * 3, '4,"open\n5,y\n']
    found = [(each.number, each.cells) for each in delimited._lines(blocks, ",")]
    assert found[:3] == [(1, ["1", "a\nb\nc"]), (4, None), (5, ["3", "x"])]
    assert found[-2:] == [(2705, None), (2706, ["5", "y"])] and len(found) == 2704


@pytest.mark.parametrize(
    ("separator", "columns", "values", "said"),
    [
        (";", ["1.200", "1 200", "1'200'000", "1\u202f200"], ["1.200", 1200, 1200000, 1200], "decimals or thousands"),
        (";", ["1.200", "1.234.567", "\u22121 234,5", "0,5"], [1200, 1234567, -1234.5, 0.5], "thousands marks"),
        (";", ["1.200", "12,34,567.5", "1\u2019234.5", "1,200", "１２"], [1.2, 1234567.5, 1234.5, 1200, 12], ""),
        (",", ["1.200", "7"], [1.2, 7], "Column 1 of csv is read with a decimal point"),
        (";", ["7", "0,5"], [7, 0.5], "Column 2 of csv is read with a decimal comma"),
    ],
)
def test_numbers_are_read_as_their_locale_writes_them(events, separator, columns, values, said):
    events.add(separator.join("abcde"[: len(columns)]) + "\n" + separator.join(columns) + "\n")
    loader, output = events.loader, bytearray()
    tables = loader.log_tables(loader.case_events())
    loader.select(None, {"log": tables}, "SELECT COLUMNS('^[a-e]$') FROM log", output.extend)
    assert list(json.loads(output).values()) == values and said in " ".join(note.text for note in tables.notes)


def test_an_outcome_is_known_however_it_was_typed(events):
    text = "".join(
        json.dumps({"user": "ops", "outcome": word}) + "\n" for word in ("Failure.", " failure ", "ｆａｉｌｕｒｅ")
    )
    assert events.read(text, "outcome") == [("failure",)] * 3
