"""Parse syslog and auth.log, in the traditional format, with ISO times, or as RFC 5424."""

import re
from calendar import isleap
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import groupby

from casework.logs.formats import unix_messages
from casework.logs.parser import Fields, LogFile, LogFormat, LogRecord, ParseResult, unparsed
from casework.logs.report import correction_hint
from casework.logs.timestamps import Time

FORMAT = LogFormat("syslog", "syslog", unix_messages.COLUMNS)

_MONTHS = {
    name: number
    for number, name in enumerate(
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"], 1
    )
}
_START = rf"\s*(?:<\d{{1,3}}>)?({'|'.join(_MONTHS)}) +(\d\d?) (?:(\d{{4}}) )?"
# BusyBox writes the priority before the program, Solaris after it. Small devices leave out the host.
_PRIORITY = r"[a-z\d]+\.(?:debug|info|notice|warn|warning|err|error|crit|alert|emerg)"
# On macOS a program's name may have spaces, and a level or a job may follow it.
_PROGRAM = r"([^\s:\[]+|\w[\w ]{1,40}(?=\[\d))(?:\[(\d+)\](?: <\w+>| \([^\s:]+\))?)?:(?: |$)"
_REST = rf":? +(?:(?!{_PRIORITY} )(\S*[^\s:]) +)?(?:{_PRIORITY} +)?(?:{_PROGRAM})?(?:\[ID \d+ {_PRIORITY}\] )?(.*)"
_TRADITIONAL = re.compile(rf"{_START}(\d\d:\d\d:\d\d(?:\.\d+)?){_REST}")
# ISO, and the two that begin with a weekday: `journalctl -o short-full` and OpenWrt's.
_FULL_TIME = (
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]*+"
    r"|[A-Z]\w\w (?:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+|\w{3} +\d\d? \d\d:\d\d:\d\d \d{4})"
)
_DATED = re.compile(rf"\s*(?:<\d{{1,3}}>)?({_FULL_TIME}){_REST}")
_RFC_5424 = re.compile(
    r'\s*<\d{1,3}>1 (\S+) (\S+) (\S+) (\S+) \S+ (?:-|(?:\[(?:[^]"]|"(?:[^"\\]|\\.)*")*\])+)(?: \ufeff?(.*))?'
)
_DATES = re.compile(f"^{_START}".replace(r"\s*", " *"), re.MULTILINE)
_REPEATED = re.compile(r"(?:--- )?last message repeated (\d{1,9}) times?(?: ---)?")
_JOURNAL_MARK = re.compile(r"-- (?:Logs begin|Journal begins|Boot|Reboot|No entries)\b.*--")
# An application's log can look like syslog, with its level where the host would be.
_LEVELS = re.compile(r"\W*(?:trace|debug|info|notice|warn|warning|error|fatal|critical)\W*", re.IGNORECASE)


def recognise(log_file: LogFile) -> ParseResult | None:
    return ParseResult(FORMAT, _rows(log_file)) if log_file.most_lines_match(_is_syslog) else None


def _is_syslog(line: str) -> bool:
    if dated := _DATED.fullmatch(line):
        stamp, host, program, pid, _ = dated.groups()
        sure = pid or stamp[0].isalpha() or (host and "T" in stamp)
        return bool(program and sure) and not _LEVELS.fullmatch(host or program)
    return bool(_TRADITIONAL.fullmatch(line) or _RFC_5424.fullmatch(line))


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    timestamps, years = log_file.context.timestamps, _YearGuesser(log_file)
    last: dict[str | None, Fields] = {}
    for number, raw in log_file.non_blank_lines():
        line = raw.rstrip().lstrip("\0")
        if found := _TRADITIONAL.fullmatch(line):
            month, day, year, of_day, host, program, pid, message = found.groups()
            time = years.time(_MONTHS[month], day, year, of_day)
        elif found := _DATED.fullmatch(line) or _RFC_5424.fullmatch(line):
            stamp, host, program, pid, message = (None if each == "-" else each for each in found.groups())
            time = timestamps.read(stamp)
        elif _JOURNAL_MARK.fullmatch(line):
            log_file.context.skip_line("of journalctl's own")
            continue
        else:
            yield unparsed(number, raw, "not a syslog line")
            continue
        # "last message repeated" refers to the line before, and may leave out the host.
        hostless = None if program else _REPEATED.fullmatch(f"{host} {message}")
        repeated = hostless or (None if program else _REPEATED.fullmatch(message or ""))
        if repeated and (before := last.get(None if hostless else host)):
            fields = before | {"repeats": int(repeated[1])}
        else:
            fields = last[host] = last[None] = unix_messages.interpret(host, program, pid, message or "")
        yield LogRecord(number, raw, time, fields)


class _YearGuesser:
    """Gives a year to each line that has none.

    The log ends in the year that the options give, or else before its file was last changed.
    """

    def __init__(self, log_file: LogFile) -> None:
        self._log_file = log_file
        self._year = 0
        self._month = 0

    def time(self, month: int, day: str, year: str | None, of_day: str) -> Time:
        if not year:
            self._year = (self._year or self._first_year()) + _year_change(self._month, month)
            self._month = month
        with suppress(ValueError, OverflowError):
            return self._log_file.context.timestamps.to_utc(
                datetime.fromisoformat(f"{year or self._year}-{month:02}-{day:0>2}T{of_day}")
            )
        return None

    def _first_year(self) -> int:
        log_file, new_years, last, leap_days = self._log_file, 0, (0, 0), set()
        for text in log_file.text_blocks(counting=False):
            for (name, day, year), _ in groupby(_DATES.findall(text)):
                if not year:
                    new_years, last = new_years + _year_change(last[0], _MONTHS[name]), (_MONTHS[name], int(day))
                    leap_days |= {new_years} if last == (2, 29) else set()
        # One day is added, since the file's time is in UTC and the log's may not be.
        changed = min(log_file.modified, date(2999, 1, 1)) + timedelta(days=1)
        ending = log_file.context.options.year or changed.year - (last > (changed.month, changed.day))
        if not log_file.context.options.year:
            while leap_days and not isleap(ending - new_years + min(leap_days)):
                ending -= 1
        guessed = "" if log_file.context.options.year else "year"
        source = f"going by the file's date{correction_hint(guessed)}" if guessed else "as given"
        log_file.context.note(f"The log has no year. It is taken to end in {ending}, {source}.", guessed)
        if new_years > 0:
            log_file.context.note("Where its months go back, a new year is taken to begin.")
        return ending - new_years


def _year_change(before: int, month: int) -> int:
    """Return 1 where a new year begins, -1 for a late line of the old year, and else 0.

    Lines are not always in order.
    """
    return 1 if before - month > 1 else -1 if before and month - before == 11 else 0
