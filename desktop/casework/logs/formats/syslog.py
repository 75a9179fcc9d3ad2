"""Complete the fields of syslog lines that depend on other lines, or that hold structured data."""

import re
from collections.abc import Callable

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

_REPEATED = re.compile(r"message repeated (\d{1,9}) times: \[ ?(.*)\]", re.DOTALL)
_LAST_REPEATED = re.compile(r"(?:--- )?last message repeated (\d{1,9}) times?(?: ---)?")
_PAM = re.compile(r"(pam_\w+)\(([^\s:]+):(\w+)\): |PAM \d+ more authentication ")
# How pam_sss, pam_krb5 and pam_winbind say that they checked a password.
_VERDICT = re.compile(r"authentication (?:success|failure);|user \S+ (?:granted access|authenticated as)")
_ELEMENT = re.compile(r'\[([^\s\]]++)((?:[^]"]|"(?:[^"\\]|\\.)*+")*+)\]')
_PARAMETER = re.compile(r' ([^\s="]++)="((?:[^"\\]|\\.)*+)"')
# Check Point writes [name:"value"; name:"value"] in the place of an element.
_CHECK_POINT_PARAMETER = re.compile(r'(?<=[\[ ])(\w++):"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r'\\(["\\\]])')
# A program's own time and two words, which look like the header of a relayed line that has no process id.
_OWN_HEADER = re.compile(r"\d{4}-\d\d-\d\d[T ]\S++ ++([^\s.]++)\S*+ ++[^\s:\[]++: ")
# A line with no time is syslog only on its own. In a program's message, a user may have written it.
_QUOTED_TAG = re.compile(r"(?:[\w.-]++ )?(?:[\w-]++\[\d++\]|sudo): ")
_COPIED = ("host", "program", "pid", "message")
_MOST_REMEMBERED = 10_000


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that completes the lines of one file."""
    return _SyslogPreparer().prepare


class _SyslogPreparer:
    def __init__(self) -> None:
        self._last: dict[str | None, Fields] = {}
        # The last verdict on a password in each process, and the module that gave it.
        self._verdicts: dict[tuple[object, ...], tuple[str, Fields]] = {}

    def prepare(self, fields: Fields) -> Fields:
        if "structured_data" in fields:
            _add_structured_data(fields)
        if " repeated " in (fields.get("message") or ""):
            self._add_repeats(fields)
        if (message := fields.get("message")) and message.startswith(("pam_", "PAM ")):
            self._add_pam(fields, message)
        elif message and fields.get("program") and (header := _OWN_HEADER.match(message)):
            fields["own_header"] = None if header[1] == (fields.get("host") or "").partition(".")[0] else "yes"
        elif message and fields.get("program") and _QUOTED_TAG.match(message):
            fields["own_header"] = "yes"
        self._last[fields.get("host")] = self._last[None] = fields
        return fields

    def _add_repeats(self, fields: Fields) -> None:
        """Give a line that stands for several its text and its count, as `repeats`."""
        host, program, message = fields.get("host"), fields.get("program"), fields["message"]
        # "last message repeated" refers to the line before, and may leave out the host.
        hostless = None if program else _LAST_REPEATED.fullmatch(f"{host} {message}")
        again = hostless or (None if program else _LAST_REPEATED.fullmatch(message))
        if again and (before := self._last.get(None if hostless else host)):
            fields.update({name: before.get(name) for name in _COPIED}, repeats=again[1])
        elif repeated := _REPEATED.fullmatch(message):
            fields["repeats"], fields["message"] = repeated[1], repeated[2]

    def _add_pam(self, fields: Fields, message: str) -> None:
        """Add `pam_service`, and add `decided_by` to a failure of pam_unix if another module checked that password.

        pam_unix knows only local accounts, so it fails for every account of a directory.
        """
        if not (found := _PAM.match(message)):
            return
        process = fields.get("host"), fields.get("program"), fields.get("pid")
        module_before, before = self._verdicts.get(process, ("pam_unix", {}))
        fields["pam_service"] = found[2] or before.get("pam_service") or fields.get("program")
        if not found[1] and module_before != "pam_unix":
            fields["decided_by"] = module_before
        elif found[3] == "auth" and _VERDICT.match(message, found.end()):
            # With no process id, only the name shows that two lines are of one attempt.
            same = fields.get("pid") or before.get("message", "").endswith(f"user={message.rpartition('user=')[2]}")
            if same and module_before == "pam_unix" != found[1]:
                before["decided_by"] = found[1]
            if len(self._verdicts) > _MOST_REMEMBERED:
                del self._verdicts[next(iter(self._verdicts))]
            self._verdicts[process] = found[1], fields


def _add_structured_data(fields: Fields) -> None:
    """Replace RFC 5424's `[origin ip="..."]` by fields such as `origin.ip`, and drop an empty message id."""
    if not fields.get("message_id"):
        fields.pop("message_id", None)
    text = fields.pop("structured_data") or ""
    if _CHECK_POINT_PARAMETER.match(text, 1):
        for name, value in _CHECK_POINT_PARAMETER.findall(text):
            fields.setdefault(name, _ESCAPE.sub(r"\1", value))
        return
    for element, parameters in _ELEMENT.findall(text):
        for name, value in _PARAMETER.findall(parameters):
            fields.setdefault(f"{element}.{name}", _ESCAPE.sub(r"\1", value))
