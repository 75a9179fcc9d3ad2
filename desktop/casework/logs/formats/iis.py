"""Parse IIS and other logs in the W3C extended format. The `#Fields` line may change in the middle of a file."""

from collections.abc import Iterator
from datetime import UTC, tzinfo

from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed


def recognise(log_file: LogFile) -> ParseResult | None:
    fits = log_file.sample[0].startswith(("#", "`")) and any(
        line.startswith("#Fields:") for line in log_file.sample[:10]
    )
    return ParseResult("iis", _rows(log_file), by_line=True) if fits else None


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    names: list[str] = []
    zone: tzinfo | None = UTC
    day = ""
    for number, line in log_file.non_blank_lines():
        if (text := line.strip()).startswith("#"):
            directive, _, value = text.partition(":")
            if directive == "#Fields":
                names = value.split()
            elif directive == "#Date":
                day = value.strip()[:10]
            # The Windows firewall departs from the format here.
            elif directive == "#Time Format" and "local" in value.lower():
                zone = None
            continue
        if len(values := text.split("\t" if "\t" in text else " ")) != len(names):
            yield unparsed(number, line, "not as many fields as the #Fields line names")
            continue
        fields: Fields = {name: value for name, value in zip(names, values, strict=True) if value != "-"}
        time = f"{fields.get('date', day)} {fields.get('time', '')}"
        yield LogRecord(number, line, fields, "iis", time=(time, zone))
