"""Parse logs whose header names their fields: IIS and others in the W3C extended format, Exchange's, and VPC flows.

The header may change in the middle of a file.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo

from casework.logs.fields import Fields
from casework.logs.formats.lines import cleaned_line
from casework.logs.mapping.definitions import load_formats
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

# A VPC flow log's header is only the names.
_BARE_HEADER = re.compile(r"(?=.*\bsrcaddr\b)(?=.*\bdstaddr\b)[a-z\d-]++(?: [a-z\d-]++)++")


def recognise(log_file: LogFile) -> ParseResult | None:
    start = list(map(cleaned_line, log_file.sample[:10]))
    first = start[0]
    if _BARE_HEADER.fullmatch(first):
        return ParseResult("csv", _rows(log_file), by_line=True)
    fits = first.startswith(("#", "`")) and any(line.startswith("#Fields:") for line in start)
    return ParseResult("iis", _rows(log_file), by_line=True) if fits else None


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    catalog = load_formats(log_file.context.formats_folder)
    names: list[str] = []
    zone: tzinfo | None = UTC
    day, separator, format_name = "", " ", "iis"
    for number, line in log_file.non_blank_lines():
        # Windows fills the end of a log that is still open with zeros.
        if not (text := cleaned_line(line).strip("\0 \r\t")):
            continue
        if text[0].islower() and "dstaddr" in text and _BARE_HEADER.fullmatch(text):
            text = f"#Fields: {text}"
        if text.startswith("#"):
            directive, _, value = text.partition(":")
            if directive == "#Fields":
                separator = "," if "," in value else " "
                names = [name.strip() for name in value.split(",")] if "," in value else value.split()
                known = catalog.known_by(names)
                format_name = known.name if known else "csv" if "," in value else "iis"
            elif directive == "#Date":
                day = value.strip()[:10]
            # The Windows firewall departs from the format here.
            elif directive == "#Time Format":
                zone = None if "local" in value.lower() else UTC
        elif values := _values(text, separator, len(names)):
            fields: Fields = {name: value for name, value in zip(names, values, strict=True) if value not in ("-", "")}
            time = (f"{fields.get('date', day)} {fields['time']}", zone) if "time" in fields else None
            yield LogRecord(number, line, fields, format_name, time=time)
        else:
            yield unparsed(number, line, "not as many fields as the #Fields line names")


def _values(text: str, separator: str, count: int) -> list[str] | None:
    """Return a line's values, or None if it does not have `count` of them.

    Exchange writes two spaces before some users, and proxies quote a value that has spaces.
    """
    if separator == " ":
        values = text.split("\t" if "\t" in text else " ")
        if len(values) == count or len(values := text.split()) == count:
            return values
    with suppress(csv.Error):
        if len(values := next(csv.reader([text], delimiter=separator, skipinitialspace=True))) == count:
            return values
    return None
