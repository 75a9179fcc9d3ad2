"""Read /etc/passwd and /etc/group. A password's hash, which old systems keep there, is left out of every record."""

import re
from collections.abc import Callable, Iterator

from casework.logs.artefacts.unix_values import rooted_path
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

_START = r"(?P<name>[^\s:,;\"]++):(?P<password>[^\s:]*+):"
_PASSWD = re.compile(
    rf"{_START}(?P<uid>-?\d{{1,10}}):(?P<gid>-?\d{{1,10}}):(?P<full_name>[^:]*+):"
    r"(?P<home>[^:]*+):(?P<shell>[^:]*+)"
)
_GROUP = re.compile(rf"{_START}(?P<gid>-?\d{{1,10}}):(?P<members>[^:]*+)")
_PASSWORDS = {"x": "shadow", "": "none", "*": "locked", "!": "locked", "!!": "locked", "!*": "locked"}
_SECOND_FIELD = re.compile(r"^([^:]*+:)[^:]{3,}+")
# A comment, or a line that takes in accounts from NIS.
_NOT_AN_ENTRY = ("#", "+", "-")
_MOST_IN_RAW = 2000


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the accounts or the memberships in a file, or None. With another name, all its lines must fit."""
    lines = [line for line in log_file.sample if not line.startswith(_NOT_AN_ENTRY)]
    name = rooted_path(log_file).rpartition("/")[2].lower()
    for format_name, pattern, entries in (("passwd", _PASSWD, _account), ("group", _GROUP, _memberships)):
        found = [each for each in map(pattern.fullmatch, lines) if each]
        if name.startswith(format_name):
            fits = 2 * len(found) >= len(lines) > 0
        else:
            fits = len(found) == len(lines) and any(map(_is_typical, found))
        if fits:
            return ParseResult(format_name, _records(log_file, format_name, pattern, entries))
    return None


def _is_typical(found: re.Match[str]) -> bool:
    return found["password"] in ("x", "*") and found.groupdict().get("home", "/").startswith("/")


def _records(
    log_file: LogFile, format_name: str, pattern: re.Pattern[str], entries: Callable[[Fields], Iterator[Fields]]
) -> Iterator[LogRecord]:
    # The tools that change accounts keep the earlier state in passwd- and group-.
    backup = {"is_backup": True} if rooted_path(log_file).endswith("-") else {}
    for number, line in log_file.non_blank_lines():
        raw = _SECOND_FIELD.sub(r"\1[left out]", text := line.strip())[:_MOST_IN_RAW]
        if text.startswith("#"):
            continue
        if found := pattern.fullmatch(text):
            fields = found.groupdict() | {"password": _PASSWORDS.get(found["password"], "in_file"), "line": number}
            yield from (LogRecord(number, raw, each, format_name) for each in entries(fields | backup))
        elif text.startswith(_NOT_AN_ENTRY):
            log_file.context.note("The file takes in further entries from NIS, which are not in it.")
        else:
            yield unparsed(number, raw, f"not a line of this format ({format_name})")


def _account(fields: Fields) -> Iterator[Fields]:
    yield fields | {"uid": int(fields["uid"]), "gid": int(fields["gid"])}


def _memberships(fields: Fields) -> Iterator[Fields]:
    members = [each for each in map(str.strip, fields.pop("members").split(",")) if each]
    for member in members or [""]:
        yield fields | {"gid": int(fields["gid"]), "member": member or None}
