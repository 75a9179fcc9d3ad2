"""Decode the fields of Linux audit records, and complete each from the other records of its event or its login."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from typing import TypeVar

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

_Value = TypeVar("_Value")

# A long argument comes in pieces: a1[0], a1[1].
_FIELD = re.compile(r"""(?<![\w-])([\w-]++)(\[\d+\])?=(?:"([^"]*)"|([^\s'\x1d]*))""")
# `ausearch -i` decodes a command and puts no quotes around it.
_DECODED = {
    "PROCTITLE": re.compile(r"(proctitle)=(.*)"),
    "USER_CMD": re.compile(r" (cmd)=(.*?)(?= exe=| terminal=|$)"),
    "EXECVE": re.compile(r"\b(a\d+)=(.*?)(?= a\d+=|$)"),
}
_WORDED_OPERATION = re.compile(r"'op=([a-z]++(?: [a-z/]++(?!=))++) ")
_HEX = re.compile(r"(?:[0-9A-F]{2})+")
# The kernel writes these in hexadecimal, with no quotes, if they hold a space or a special character.
_ENCODED = frozenset(("proctitle", "cmd", "comm", "exe", "name", "cwd", "acct", "key", "path"))
_NO_VALUE = frozenset(("", "?", "(null)", "(none)"))
_ARGUMENT = re.compile(r"a\d+")
_LATER_PIECE = re.compile(r"a\d+\[[1-9]")
_SOCKET = re.compile(r"0200([0-9A-F]{4})([0-9A-F]{8})|0A00([0-9A-F]{4})[0-9A-F]{8}([0-9A-F]{32})")
# Rules name the first arguments, as in `a1`. All of them are in `command`.
_NAMED_ARGUMENTS = 12
# With no audit daemon, the kernel logs a type's number.
_TYPES = {
    "1100": "USER_AUTH", "1105": "USER_START", "1106": "USER_END", "1112": "USER_LOGIN", "1123": "USER_CMD",
    "1300": "SYSCALL", "1302": "PATH", "1305": "CONFIG_CHANGE", "1306": "SOCKADDR", "1307": "CWD", "1309": "EXECVE",
    "1326": "SECCOMP", "1327": "PROCTITLE", "1400": "AVC",
}  # fmt: skip
# The calls that the format file asks about, on x86-64, ARM64 and x86.
_CALLS = {
    "c000003e": {"59": "execve", "322": "execveat", "42": "connect"},
    "c00000b7": {"221": "execve", "281": "execveat", "203": "connect"},
    "40000003": {"11": "execve", "358": "execveat", "362": "connect"},
}
_OF_A_CALL = frozenset(("SYSCALL", "EXECVE", "PROCTITLE", "PATH", "CWD", "SOCKADDR"))
_OF_A_LOGIN = frozenset(("USER_AUTH", "USER_START", "USER_LOGIN"))
_FROM_SYSCALL = ("pid", "ppid", "auid", "auid_name", "uid", "uid_name", "ses", "exe", "syscall_name")
_MOST_REMEMBERED = 1000
_MOST_IN_AN_EVENT = 40


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that replaces the `rest` of a line by the fields in it."""
    return _AuditPreparer().prepare


class _AuditPreparer:
    def __init__(self) -> None:
        self._events: dict[object, list[Fields]] = {}
        # The last record of each type and result, for each process that lets users in.
        self._logins: dict[object, dict[str, Fields]] = {}
        self._calls = 0

    def prepare(self, line: Fields) -> Fields:
        rest, kind = line.pop("rest"), _TYPES.get(line["type"]) or line["type"]
        fields = _fields(kind, rest, decoded="serial" in line and " " in line["time"])
        # The record's own process is not that of a syslog header around it.
        own_pid = fields.get("pid")
        fields |= line
        fields["type"] = kind
        if own_pid or kind in _OF_A_CALL:
            fields["pid"] = own_pid
        if kind in _OF_A_CALL:
            self._join_event(fields, rest)
        elif kind in _OF_A_LOGIN:
            process = fields.get("host"), own_pid, fields.get("addr")
            _join_login(fields, _remembered(self._logins, process, {}))
        return fields

    def _join_event(self, fields: Fields, text: str) -> None:
        """Share what the records of one system call know. ausearch prints them in reverse order."""
        self._calls += fields["type"] == "SYSCALL"
        # The journal's short forms leave out the serial.
        key = (fields["time"], fields["serial"]) if "serial" in fields else fields.get("_AUDIT_ID") or self._calls
        event = _remembered(self._events, (fields.get("host"), key), [])
        for other in event:
            _complete(fields, other)
            _complete(other, fields)
            if "argc" in other and fields["type"] == "EXECVE" and "argc" not in fields and "command" in fields:
                other["command"] = ("" if _LATER_PIECE.match(text) else " ").join(
                    (other.get("command", ""), fields["command"])
                )
        if len(event) < _MOST_IN_AN_EVENT:
            event.append(fields)


def _remembered(memory: dict[object, _Value], key: object, new: _Value) -> _Value:
    if len(memory) > _MOST_REMEMBERED:
        del memory[next(iter(memory))]
    return memory.setdefault(key, new)


def _complete(fields: Fields, other: Fields) -> None:
    """Give a record what another of the same event says about it."""
    kind, other_kind = fields["type"], other["type"]
    if other_kind == "SYSCALL" and kind not in ("SYSCALL", "CWD"):
        fields.update({name: other[name] for name in _FROM_SYSCALL if name in other})
        fields["syscall_success"] = other.get("success")
    elif other_kind == "EXECVE" and kind == "SYSCALL":
        fields["counted_by"] = other_kind
    elif other_kind == "CWD" and kind == "EXECVE":
        fields["cwd"] = other.get("cwd")


def _join_login(fields: Fields, earlier: dict[str, Fields]) -> None:
    """Leave one record to count for each attempt, and give a login the name and the method that PAM saw."""
    kind, operation = fields["type"], fields.get("op", "")
    if kind != "USER_LOGIN" and not operation.startswith(("PAM:", "pubkey_auth")):
        return
    step = f"{kind} {fields.get('res')}"
    if step == "USER_AUTH failed" and "USER_LOGIN failed" in earlier:
        earlier["USER_LOGIN failed"]["counted_by"] = kind
    elif step == "USER_LOGIN failed":
        if "USER_AUTH failed" in earlier:
            fields["counted_by"] = "USER_AUTH"
        # sshd records an unknown name once as such, and again when the attempt fails.
        if earlier.get(step, {}).get("acct") == "(unknown user)" != fields.get("acct"):
            earlier[step]["counted_by"] = kind
    elif step in ("USER_LOGIN success", "USER_START success"):
        if checked := earlier.get("USER_AUTH success"):
            fields["login_method"] = "password" if checked["op"].startswith("PAM:") else "publickey"
        session = earlier.get("USER_START success") if kind == "USER_LOGIN" else None
        if session:
            session["counted_by"] = kind
        fields["login_name"] = (session or checked or {}).get("acct")
        earlier.pop("USER_AUTH failed", None)
    earlier[step] = fields


def _fields(kind: str, text: str, *, decoded: bool) -> Fields:
    fields: Fields = {}
    if decoded and (commands := _DECODED.get(kind)):
        fields, text = dict(commands.findall(text.rstrip())), commands.sub("", text)
    if worded := _WORDED_OPERATION.search(text):
        fields["op"] = worded[1]
    is_command = kind == "EXECVE"
    for name, piece, in_quotes, bare in _FIELD.findall(text):
        value = in_quotes or bare
        is_argument = is_command and _ARGUMENT.fullmatch(name)
        if (is_argument or name in _ENCODED) and not decoded and _HEX.fullmatch(bare):
            value = bytes.fromhex(bare).decode(errors="replace").replace("\0", " ")
        if piece:
            fields[name] = fields.get(name, "") + value
        elif name in ("addr", "res"):
            # These come after the account's name, which a client chooses and `ausearch -i` does not quote.
            fields[name] = None if value in _NO_VALUE else value
        elif value not in _NO_VALUE or (is_argument and value):
            # Enriched records repeat `uid` as `UID`, with a name for the number.
            fields.setdefault(f"{name.lower()}_name" if name.isupper() else name, value)
    if is_command and (arguments := list(filter(_ARGUMENT.fullmatch, fields))):
        fields["command"] = " ".join(map(fields.__getitem__, arguments))
        for name in arguments[_NAMED_ARGUMENTS:]:
            del fields[name]
    elif call := fields.get("syscall"):
        named = _CALLS.get(fields.get("arch", ""), {}).get(call) if call.isdecimal() else call
        fields.setdefault("syscall_name", named)
    elif socket := _SOCKET.match(fields.get("saddr", "")):
        port, address = filter(None, socket.groups())
        fields |= {"laddr": str(ip_address(bytes.fromhex(address))), "lport": str(int(port, 16))}
    return fields
