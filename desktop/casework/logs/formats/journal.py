"""Give the records of `journalctl -o json` the fields of a syslog line."""

from collections.abc import Callable
from contextlib import suppress

from casework.logs.fields import Fields
from casework.logs.formats import syslog
from casework.logs.parser import LogFile


def preparer(log_file: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that adds `host`, `program`, `pid` and `message` to a record."""
    as_syslog = syslog.preparer(log_file)

    def prepare(fields: Fields) -> Fields:
        message = fields.pop("MESSAGE", None) or ""
        # A message with control characters in it comes as a list of bytes.
        with suppress(ValueError, TypeError):
            message = bytes(message).decode(errors="replace") if type(message) is list else message
        program = str(fields.get("SYSLOG_IDENTIFIER") or fields.get("_COMM") or "")
        header = {"host": str(fields.get("_HOSTNAME") or ""), "program": program, "pid": fields.get("_PID")}
        return as_syslog(
            fields | {name: value or None for name, value in header.items()} | {"message": str(message).rstrip()}
        )

    return prepare
