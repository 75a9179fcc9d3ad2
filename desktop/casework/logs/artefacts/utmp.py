"""Read the login records of Linux: utmp, wtmp and btmp."""

import re
import struct
from collections.abc import Iterator
from ipaddress import ip_address
from itertools import islice

from casework.logs.artefacts.entries import result_of
from casework.logs.artefacts.unix_values import unix_time
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, ParseResult

# The type, process, terminal, user, remote host, seconds, microseconds, address and unused bytes. The times have 64
# bits on some processors, such as ARM64, which makes a record 400 bytes long instead of 384.
_LAYOUTS = [
    struct.Struct(f"{order}h2xi32s4x32s256s4x{rest}") for order in "<>" for rest in ("4xII16s20s", "8xQQ16s20s4x")
]
_KINDS = ("empty", "run_level", "boot", "new_time", "old_time", "init", "prompt", "login", "ended", "accounting")
_CONTROL = re.compile(r"[\x01-\x1f]")
_PROBED = 100


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records in the layout that fits the file best, or None if none fits half of its first records."""
    name = log_file.known_path.rpartition("/")[2].lower()
    if b"\0" not in log_file.head[:2] and not re.search("[buw]tmp", name):
        return None
    layout, dated = max(((each, _dated(log_file.head, each)) for each in _LAYOUTS), key=lambda each: len(each[1]))
    if not dated:
        return None
    # A prompt has the user LOGIN. A failed attempt has the type of a prompt, and the name that was tried.
    has_failures = all(each["kind"] == "prompt" and each["user"] not in ("LOGIN", "") for each in dated)
    are_failures = "btmp" in name or (has_failures and not re.search("[uw]tmp", name))
    return result_of(log_file, "utmp", _entries(log_file, layout, are_failures))


def _dated(head: bytes, layout: struct.Struct) -> list[Fields]:
    """Return those of the first records that have a likely time, or none if too many others are not valid."""
    slots = (head[start : start + layout.size] for start in range(0, len(head) - layout.size + 1, layout.size))
    probed = [_decoded(data, layout) for data in islice(filter(any, slots), _PROBED)]
    valid = [each for each in probed if each]
    dated = [each for each in valid if each["kind"] != "empty" and (each["time"] or "") > "1990"]
    return dated if 2 * len(valid) >= len(probed) else []


def _entries(log_file: LogFile, layout: struct.Struct, are_failures: bool) -> Iterator[Fields]:
    sessions: dict[str, Fields] = {}
    context, after_zeros = log_file.context, False
    with log_file.path.open("rb") as stream:
        for number, data in enumerate(iter(lambda: stream.read(layout.size), b"")):
            context.bytes_read = offset = number * layout.size
            if not any(data):
                if not after_zeros and len(data) == layout.size:
                    yield {"kind": "zeros", "offset": offset}
            elif len(data) == layout.size and (fields := _decoded(data, layout)):
                yield _interpreted(fields, sessions, are_failures) | {"offset": offset}
            else:
                context.damaged += 1
            after_zeros = not any(data)


def _interpreted(fields: Fields, sessions: dict[str, Fields], are_failures: bool) -> Fields:
    """Return a record with its exact kind. A logout names only its terminal, so it gets the user of the login there."""
    kind, terminal = fields["kind"], fields["terminal"]
    if kind in ("prompt", "login") and (are_failures or (kind, terminal) == ("prompt", "ssh:notty")):
        fields["kind"] = "failed_login"
    elif kind == "login" and fields["user"]:
        sessions[terminal] = {name: fields[name] for name in ("user", "remote_host", "address")}
    elif kind in ("ended", "login") and (terminal in sessions or terminal.startswith("pts/") or kind == "login"):
        fields |= sessions.pop(terminal, {}) | {"kind": "logout"}
    elif kind == "boot" or (kind, fields["user"]) == ("run_level", "shutdown"):
        fields["kind"] = "boot" if kind == "boot" else "shutdown"
        sessions.clear()
    return fields


def _decoded(data: bytes, layout: struct.Struct) -> Fields | None:
    """Return the fields of a record, or None if the bytes are not one."""
    kind, pid, *texts, seconds, microseconds, address, unused = layout.unpack(data)
    terminal, user, host = (each.partition(b"\0")[0].decode(errors="replace") for each in texts)
    if not (0 <= kind < len(_KINDS) and pid >= 0 and seconds < 1 << 32 and microseconds < 10**6):
        return None
    if any(unused) or _CONTROL.search(terminal) or not (terminal or user or kind in (0, 5, 8)):
        return None
    return {
        "kind": _KINDS[kind],
        "time": unix_time(seconds * 10**6 + microseconds),
        "user": user,
        "terminal": terminal,
        "remote_host": host,
        "address": str(ip_address(address if any(address[4:]) else address[:4])) if any(address) else None,
        "pid": pid,
    }
