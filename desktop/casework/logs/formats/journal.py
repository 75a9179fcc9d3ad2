"""Interpret the systemd journal, as `journalctl -o json` writes it."""

from contextlib import suppress

from casework.logs.formats import unix_messages
from casework.logs.parser import Fields, LogFormat

FORMAT = LogFormat("journal", "systemd journal", unix_messages.COLUMNS)
TIME = "__REALTIME_TIMESTAMP"


def interpret(fields: Fields) -> Fields:
    message = str(fields.pop("MESSAGE", None) or "")
    # A message with control characters in it comes as a list of bytes.
    if message.startswith("[") and message[1:2].isdigit() and message.endswith("]") and "," in message:
        with suppress(ValueError):
            message = bytes(map(int, message[1:-1].split(","))).decode(errors="replace")
    program = fields.get("SYSLOG_IDENTIFIER") or fields.get("_COMM")
    return fields | unix_messages.interpret(fields.get("_HOSTNAME"), program, fields.get("_PID"), message.rstrip())
