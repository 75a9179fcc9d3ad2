"""Decode the fields of Linux audit records, raw or enriched. The lines of one event share a `serial`."""

import re
from collections.abc import Callable

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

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


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that replaces the `rest` of a line by the fields in it."""

    def prepare(fields: Fields) -> Fields:
        rest = fields.pop("rest")
        return _fields(fields["type"], rest, decoded=" " in fields["time"]) | fields

    return prepare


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
    return fields | ({"command": " ".join(arguments)} if arguments else {})
