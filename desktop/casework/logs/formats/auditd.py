"""Parse Linux audit records, raw or enriched. Each line is a row, and the lines of one event share a `serial`."""

import re
from collections.abc import Iterator

from casework.logs.parser import Fields, LogFile, LogFormat, LogRecord, ParseResult, unparsed

_TEXTS = ("type", "outcome", "user", "actor", "source_ip", "exe", "command", "host")
FORMAT = LogFormat("auditd", "auditd", {"serial": "BIGINT"} | dict.fromkeys(_TEXTS, "VARCHAR"))

_LINE = re.compile(r"\s*(?:node=(\S+) )?type=(\S+) msg=audit\(([^)]+):(\d+)\) ?:\s*(.*)")
# A long argument comes in pieces: a1[0], a1[1].
_FIELD = re.compile(r"""(?<![\w-])([\w-]+)(\[\d+\])?=(?:"([^"]*)"|([^\s'\x1d]*))""")
# `ausearch -i` decodes a command and puts no quotes around it.
_DECODED = {
    "PROCTITLE": re.compile(r"(proctitle)=(.*)"),
    "USER_CMD": re.compile(r" (cmd)=(.*?)(?= exe=| terminal=|$)"),
    "EXECVE": re.compile(r"\b(a\d+)=(.*?)(?= a\d+=|$)"),
}
_HEX = re.compile(r"(?:[0-9A-F]{2})+")
# The kernel writes these in hexadecimal, with no quotes, if they hold a space or a special character.
_ENCODED = re.compile(r"proctitle|cmd|comm|exe|name|cwd|acct|key|path")
_ARGUMENT = re.compile(r"a\d+")
_OUTCOMES = dict.fromkeys(("success", "yes", "1"), "success") | dict.fromkeys(("failed", "no", "0"), "failure")


def recognise(log_file: LogFile) -> ParseResult | None:
    # ausearch separates its events with a line of dashes and a time.
    fits = log_file.most_lines_match(lambda line: _LINE.match(line) or line.startswith(("----", "time->")))
    return ParseResult(FORMAT, _rows(log_file)) if fits and any(map(_LINE.match, log_file.sample)) else None


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    for number, line in log_file.non_blank_lines():
        if found := _LINE.match(line):
            host, kind, time, serial, rest = found.groups()
            fields = _fields(kind, rest, decoded=" " in time) | {"type": kind, "serial": serial, "host": host}
            yield LogRecord(number, line, log_file.context.timestamps.read(time), fields)
        elif line.startswith(("----", "time->")):
            log_file.context.skip_line("between events")
        else:
            yield unparsed(number, line, "not an audit record")


def _fields(kind: str, text: str, *, decoded: bool) -> Fields:
    fields: Fields = {}
    if decoded and (commands := _DECODED.get(kind)):
        fields, text = dict(commands.findall(text.rstrip())), commands.sub("", text)
    for name, piece, in_quotes, bare in _FIELD.findall(text):
        encoded = _ENCODED.fullmatch(name) or (kind == "EXECVE" and _ARGUMENT.fullmatch(name))
        if encoded and not decoded and _HEX.fullmatch(bare):
            in_quotes = bytes.fromhex(bare).decode(errors="replace").replace("\0", " ")
        if piece:
            fields[name] = fields.get(name, "") + (in_quotes or bare)
        elif (value := in_quotes or bare) not in ("", "?", "(null)", "(none)"):
            # Enriched records repeat `uid` as `UID`, with a name for the number.
            fields.setdefault(f"{name.lower()}_name" if name.isupper() else name, value)
    arguments = [fields.pop(name) for name in list(fields) if kind == "EXECVE" and _ARGUMENT.fullmatch(name)]
    return fields | {
        "outcome": _OUTCOMES.get(fields.get("res") or fields.get("success", "")),
        "user": fields.get("acct") or fields.get("id_name") or fields.get("id"),
        "actor": fields.get("auid_name") or fields.get("auid"),
        "source_ip": fields.get("addr"),
        "command": " ".join(arguments) or fields.get("cmd") or fields.get("proctitle"),
    }
