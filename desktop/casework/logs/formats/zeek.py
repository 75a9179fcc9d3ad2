"""Parse Zeek's tab-separated logs, and give its JSON logs the same columns."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import zip_longest

from casework.logs.fields import Fields, key
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

# The JSON form does not always say which log it is. The first log with one of these fields is taken, so a log comes
# before those whose fields it shares: kerberos has ssl's `cipher`, sip has http's `uri`, and many have a `fuid`.
_STREAMS = {
    "conn": "conn_state",
    "notice": "note",
    "intel": "seen.indicator",
    "weird": "notice",
    "dns": "trans_id qtype_name rcode_name",
    "sip": "call_id request_from response_from",
    "smtp": "helo mailfrom rcptto last_reply fuids",
    "http": "uri status_code request_body_len",
    "kerberos": "request_type till forwardable error_msg",
    "ssh": "auth_attempts auth_success cipher_alg host_key",
    "rdp": "cookie security_protocol keyboard_layout cert_count",
    "ssl": "cipher established resumed ssl_history server_name",
    "x509": "certificate.serial certificate.subject",
    "ocsp": "certStatus issuerNameHash",
    "dhcp": "msg_types assigned_addr assigned_ip lease_time",
    "ntp": "stratum",
    "dce_rpc": "named_pipe endpoint operation",
    "smb_mapping": "share_type native_file_system",
    "tunnel": "tunnel_type",
    "smb_files": "action times.modified",
    "ftp": "reply_code command",
    "radius": "framed_addr reply_msg connect_info",
    "socks": "request_p request.host request.name",
    "ntlm": "domainname hostname server_nb_computer_name server_dns_computer_name",
    "files": "fuid seen_bytes",
    "pe": "compile_ts",
    "software": "software_type",
    "dpd": "failure_reason",
    "capture_loss": "percent_lost",
}
_ESCAPE = re.compile(r"\\x([0-7][0-9a-f])")


def recognise(log_file: LogFile) -> ParseResult | None:
    fits = any(line.startswith(("#separator", "#fields\tts\t")) for line in log_file.sample[:2])
    return ParseResult("zeek", _rows(log_file), by_line=True) if fits else None


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that names a record's log in `_path`, if the record does not."""

    def prepare(fields: Fields) -> Fields:
        if not fields.get("_path"):
            fields["_path"] = _stream(tuple(fields))
        return fields

    return prepare


@lru_cache(maxsize=1024)
def _stream(names: tuple[str, ...]) -> str | None:
    keys = set(map(key, names))
    return next((log for log, signs in _STREAMS.items() if keys.intersection(map(key, signs.split()))), None)


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    separator, directives = "\t", dict[str, list[str]]()
    for number, line in log_file.non_blank_lines():
        if line.startswith("#separator"):
            separator = _unescaped(line.split()[-1])
        elif line.startswith("#"):
            name, *values = line[1:].rstrip().split(separator)
            directives[name] = values
        elif len(values := line.rstrip(" ").split(separator)) != len(directives.get("fields", ())):
            yield unparsed(number, line, "not as many fields as the #fields line names")
        else:
            yield LogRecord(number, line, _fields(values, directives), "zeek")


def _fields(values: list[str], directives: dict[str, list[str]]) -> Fields:
    null_markers = (*directives.get("unset_field", ["-"]), *directives.get("empty_field", ["(empty)"]))
    fields: Fields = {"_path": "".join(directives.get("path", ()))}
    for name, kind, value in zip_longest(directives["fields"], directives.get("types", ())[: len(values)], values):
        if value in null_markers:
            fields[name] = None
        else:
            fields[name] = value == "T" if kind == "bool" else _unescaped(value) if "\\" in value else value
    return fields


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
