"""Read the tables of cron and anacron, and the scripts in folders such as /etc/cron.daily."""

import re
from collections.abc import Iterator

from casework.logs.artefacts.entries import whole_file
from casework.logs.artefacts.unix_values import first_program, rooted_path
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.system.text import decode

_FORMAT = "cron"
_LARGEST_SCRIPT = 10**7
_SYSTEM_TABLE = re.compile(r"/(?:etc/crontab|cron\.d/[^/]+)$")
_USER_TABLE = re.compile(r"/(?:spool/cron|crontabs|(?:cron|at)/tabs)/(?P<user>[^/.][^/]*)$")
_SCRIPT = re.compile(r"/(?:cron\.|etc/periodic/)(?P<period>hourly|daily|weekly|monthly|yearly|15min)/[^/.][^/]*$")
_FIELD = r"(?:[\d*~,/-]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)[a-z]*+)++"
_JOB = re.compile(
    rf"-?(?P<schedule>@(?:reboot|yearly|annually|monthly|weekly|daily|midnight|hourly)"
    rf"|(?:[\d*~,/-]++\s++){{3}}{_FIELD}\s++{_FIELD})\s++(?P<command>\S.*)"
)
_ANACRON_JOB = re.compile(r"(?P<schedule>\d++|@[a-z]++)\s++\d++\s++\S++\s++(?P<command>\S.*)")
_USER_FIRST = re.compile(r"(?P<user>[A-Za-z_][\w.@$-]*+)\s++(?P<command>\S.*)")
_SETTING = re.compile(r"""(?P<name>[A-Za-z_]\w*+)\s*+=\s*+(?P<value>.*)""")


def recognise_by_place(log_file: LogFile) -> ParseResult | None:
    """Return the jobs of a file in one of cron's folders. A table that an exploit wrote may be mostly binary."""
    path = rooted_path(log_file)
    if script := _SCRIPT.search(path):
        return ParseResult(_FORMAT, iter([_script(log_file, script["period"])]))
    if not (_SYSTEM_TABLE.search(path) or _USER_TABLE.search(path)):
        return None
    lines = _sample(log_file)
    is_table = any(map(_JOB.match, lines)) or (log_file.sample and all(map(_SETTING.match, lines)))
    return _table(log_file, _JOB, has_users=bool(_SYSTEM_TABLE.search(path))) if is_table else None


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the jobs of a table that lies anywhere else. Unless it has the name of one, all its lines must fit."""
    name = rooted_path(log_file).rpartition("/")[2].lower()
    pattern = _ANACRON_JOB if "anacrontab" in name else _JOB
    found = [pattern.match(line) for line in _sample(log_file) if not _SETTING.match(line)]
    if not (jobs := [job for job in found if job]) or len(jobs) * (2 if "crontab" in name else 1) < len(found):
        return None
    # Columns of numbers have neither a star among the first five nor a word after them.
    is_plain = any(re.search("[*@]", job["schedule"]) and re.match(r"\S*?[A-Za-z/\[(]", job["command"]) for job in jobs)
    if not is_plain and "crontab" not in name:
        return None
    users = [first and first["user"] for first in (_USER_FIRST.match(job["command"]) for job in jobs)]
    return _table(log_file, pattern, has_users=pattern is _JOB and all(users) and "root" in users)


def _sample(log_file: LogFile) -> list[str]:
    return [line for line in map(str.strip, log_file.head_text.split("\n", 1000)[:-1]) if line[:1] not in ("", "#")]


def _table(log_file: LogFile, pattern: re.Pattern[str], *, has_users: bool) -> ParseResult:
    path = rooted_path(log_file)
    owner = found["user"] if (found := _USER_TABLE.search(path)) else "root" if pattern is _ANACRON_JOB else None
    shared = {"table": log_file.original_path or log_file.name, "user": owner}

    def records() -> Iterator[LogRecord]:
        for number, line in log_file.non_blank_lines():
            if job := pattern.match(text := line.strip()):
                fields: Fields = shared | job.groupdict() | {"kind": "job" if pattern is _JOB else "anacron_job"}
                if has_users and (first := _USER_FIRST.match(job["command"])):
                    fields |= first.groupdict()
                fields |= {"schedule": " ".join(job["schedule"].split()), "program": first_program(fields["command"])}
                yield LogRecord(number, line, fields, _FORMAT)
            elif setting := _SETTING.match(text):
                yield LogRecord(number, line, shared | setting.groupdict() | {"kind": "setting"}, _FORMAT)
            elif not text.startswith("#"):
                yield unparsed(number, line, "not a line of this format (cron table)")

    return ParseResult(_FORMAT, records(), by_line=True)


def _script(log_file: LogFile, period: str) -> LogRecord:
    """Return the record of a script, whose command is its text without comments. That of a program is its path."""
    path = log_file.original_path or log_file.name
    text = path if log_file.is_mostly_binary else decode(whole_file(log_file, _LARGEST_SCRIPT))
    command = "\n".join(line.rstrip() for line in text.split("\n") if line.strip()[:1] not in ("", "#"))
    fields = {"kind": "script", "table": path, "schedule": period, "user": "root", "program": path, "command": command}
    return LogRecord(1, text, fields, _FORMAT)
