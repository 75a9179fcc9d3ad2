"""Read the public keys that may log in to an account over SSH."""

import hashlib
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator

from casework.logs.artefacts.unix_values import rooted_path
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

_FORMAT = "authorized_keys"
_QUOTED = r'"(?:\\"|[^"])*+"'
# Options are matched by their form and names, since a line of known_hosts has a host's name in their place.
_OPTION = (
    rf"(?i:[a-z-]++={_QUOTED}|(?:no-)?(?:(?:agent|port|x11)-forwarding|pty|user-rc|touch-required)"
    r"|restrict|cert-authority|verify-required)"
)
_LINE = re.compile(
    rf"(?:(?P<options>{_OPTION}(?:,{_OPTION})*+)\s++)?(?P<key_type>(?:ssh|ecdsa|sk)-\S++)\s++"
    r"(?P<key>AAAA[A-Za-z\d+/]++)=*+(?:\s++(?P<comment>.*))?"
)
_VALUE = re.compile(rf"([\w-]++)(?:=({_QUOTED}))?")
_NAME = re.compile(r"authorized_keys[^/]*$|/authorized_keys(?:\.d)?/(?P<user>[^/]+)$")
_UNNAMED_NOTE = "The file is read as authorized_keys by its content. It may be only a list of public keys."


def recognise_by_place(log_file: LogFile) -> ParseResult | None:
    """Return the keys of a file with the usual name. One that an exploit wrote may be mostly binary."""
    named = _NAME.search(rooted_path(log_file))
    if not (named and any(map(_LINE.fullmatch, log_file.sample))):
        return None
    return ParseResult(_FORMAT, _records(log_file, named["user"]), by_line=True)


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the keys of a file with another name, if it holds nothing else. A .pub file grants nothing."""
    lines = [line for line in log_file.sample if not line.startswith("#")]
    if not (lines and all(map(_LINE.fullmatch, lines))) or rooted_path(log_file).endswith(".pub"):
        return None
    log_file.context.note(_UNNAMED_NOTE)
    return ParseResult(_FORMAT, _records(log_file, None), by_line=True)


def _records(log_file: LogFile, user: str | None) -> Iterator[LogRecord]:
    user = user or log_file.owner or ("root" if "/root/.ssh/" in rooted_path(log_file) else None)
    for number, line in log_file.non_blank_lines():
        if (found := _LINE.fullmatch(line.strip())) and len(found["key"]) % 4 != 1:
            yield LogRecord(number, line, {"user": user, **_key_fields(found)}, _FORMAT)
        elif not line.lstrip().startswith("#"):
            yield unparsed(number, line, "not a line of this format (authorized keys)")


def _key_fields(found: re.Match[str]) -> Fields:
    digest = hashlib.sha256(b64decode(found["key"] + "==")).digest()
    values = {name.lower(): value[1:-1].replace('\\"', '"') for name, value in _VALUE.findall(found["options"] or "")}
    return {
        # As sshd logs it at a login.
        "fingerprint": f"SHA256:{b64encode(digest).decode().rstrip('=')}",
        **{name: found[name] for name in ("key_type", "comment", "options")},
        "command": values.get("command"),
        "from": values.get("from"),
    }
