"""Parse IIS and other logs in the W3C extended format. The `#Fields` line may change in the middle of a file."""

from collections.abc import Iterator
from datetime import UTC, tzinfo

from casework.logs.parser import Fields, LogFile, LogFormat, LogRecord, ParseResult, unparsed

# Named as in an access log, so that one query serves both.
_SHARED = {
    "c-ip": "source_ip",
    "cs-username": "user",
    "cs-method": "method",
    "cs-uri-stem": "path",
    "cs-uri-query": "query",
    "sc-status": "status",
    "sc-bytes": "bytes",
    "cs(referer)": "referrer",
    "cs(user-agent)": "user_agent",
    "cs-host": "host",
}
_NUMBERS = {"status": "INTEGER", "bytes": "BIGINT"}
FORMAT = LogFormat("iis", "W3C or IIS log", {name: _NUMBERS.get(name, "VARCHAR") for name in _SHARED.values()})


def recognise(log_file: LogFile) -> ParseResult | None:
    fits = log_file.sample[0].startswith(("#", "`")) and any(
        line.startswith("#Fields:") for line in log_file.sample[:10]
    )
    return ParseResult(FORMAT, _rows(log_file)) if fits else None


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    names: list[str] = []
    zone: tzinfo | None = UTC
    day = ""
    for number, line in log_file.non_blank_lines():
        if (text := line.strip()).startswith("#"):
            directive, _, value = text.partition(":")
            if directive == "#Fields":
                names = [_SHARED.get(name.lower(), name) for name in value.split()]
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
        if agent := fields.get("user_agent"):
            fields["user_agent"] = agent.replace("+", " ")
        time = log_file.context.timestamps.read(f"{fields.pop('date', day)} {fields.pop('time', '')}", zone)
        yield LogRecord(number, line, time, fields)
