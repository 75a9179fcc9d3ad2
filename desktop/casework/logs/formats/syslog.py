"""Complete the fields of syslog lines that stand for several, such as "last message repeated 3 times"."""

import re
from collections.abc import Callable

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

_REPEATED = re.compile(r"message repeated (\d{1,9}) times: \[ ?(.*)\]", re.DOTALL)
_LAST_REPEATED = re.compile(r"(?:--- )?last message repeated (\d{1,9}) times?(?: ---)?")


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that gives a repeated message its text and its count, as `repeats`."""
    last: dict[str | None, tuple[object, ...]] = {}

    def prepare(fields: Fields) -> Fields:
        host, program, message = fields.get("host"), fields.get("program"), fields.get("message") or ""
        if " repeated " in message:
            # "last message repeated" refers to the line before, and may leave out the host.
            hostless = None if program else _LAST_REPEATED.fullmatch(f"{host} {message}")
            again = hostless or (None if program else _LAST_REPEATED.fullmatch(message))
            if again and (before := last.get(None if hostless else host)):
                return fields | dict(zip(("host", "program", "pid", "message"), before, strict=True), repeats=again[1])
            if repeated := _REPEATED.fullmatch(message):
                fields["repeats"], fields["message"] = repeated[1], repeated[2]
        last[host] = last[None] = (host, program, fields.get("pid"), fields.get("message"))
        return fields

    return prepare
