"""Interpret the message of a Unix log line by the patterns of `resources/logs/messages.toml`."""

import re
from functools import cache

from casework.logs.parser import Fields
from casework.system.home import resource_table

COLUMNS = {
    "host": "VARCHAR",
    "program": "VARCHAR",
    "pid": "BIGINT",
    "repeats": "BIGINT",
    "action": "VARCHAR",
    "outcome": "VARCHAR",
    "user": "VARCHAR",
    "source_ip": "VARCHAR",
    "method": "VARCHAR",
    "target": "VARCHAR",
    "command": "VARCHAR",
    "message": "VARCHAR",
}

_REPEATED = re.compile(r"message repeated (\d{1,9}) times: \[ ?(.*)\]", re.DOTALL)
# No ordinary message is this long, and matching patterns against one could be slow.
_LONGEST = 20_000


def interpret(host: str | None, program: str | None, pid: object, message: str) -> Fields:
    """Return the columns of a line, with those of the first pattern that matches its message."""
    repeats = 1
    if message.startswith("message repeated") and (repeated := _REPEATED.fullmatch(message)):
        repeats, message = int(repeated[1]), repeated[2]
    fields = {"host": host, "program": program, "pid": pid, "repeats": repeats, "message": message}
    # Some systems log a program by its path.
    name = (program or "").rpartition("/")[2]
    for pattern, constants in _patterns().get(name, ()) if len(message) < _LONGEST else ():
        if found := pattern.fullmatch(message):
            return fields | constants | found.groupdict()
    return fields


@cache
def _patterns() -> dict[str, list[tuple[re.Pattern[str], dict[str, str]]]]:
    by_program: dict[str, list[tuple[re.Pattern[str], dict[str, str]]]] = {}
    for rule in resource_table("logs/messages.toml")["message"]:
        constants = {name: value for name, value in rule.items() if name in COLUMNS}
        for program in rule["programs"].split():
            by_program.setdefault(program, []).append((re.compile(rule["pattern"]), constants))
    return by_program
