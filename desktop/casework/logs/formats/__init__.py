"""The log formats, one in each module.

Each module's `recognise` looks at a file's content, never at its name, and returns a `ParseResult` or None. To add a
format, write such a module and list it here.
"""

import re

from casework.documents.file_types import kind_of
from casework.logs.formats import access, auditd, delimited, evtx, iis, json_text, pcap, plain, syslog, workbook, zeek
from casework.logs.parser import LogFile, ParseResult
from casework.logs.report import SkippedFile, SkipReason
from casework.records.errors import FileError

_BINARY = (evtx.recognise, pcap.recognise, workbook.recognise)
# The first match wins, so the formats that are easiest to tell apart come first.
_TEXT = (
    zeek.recognise,
    iis.recognise,
    delimited.recognise_by_header,
    auditd.recognise,
    access.recognise,
    syslog.recognise,
    json_text.recognise,
    delimited.recognise,
)


def recognise(log_file: LogFile) -> ParseResult | SkippedFile | None:
    """Return the file's format and records, or the reason why it is not read as a log, or None if it is empty."""
    try:
        return _recognise(log_file)
    except FileError as error:
        return SkippedFile(SkipReason.UNREADABLE, str(error))


def _recognise(log_file: LogFile) -> ParseResult | SkippedFile | None:
    if result := next(filter(None, (each(log_file) for each in _BINARY)), None):
        return result
    if (kind := kind_of(log_file.head)) != "log":
        return SkippedFile(SkipReason.MAIL if kind == "mail" else SkipReason.PDF)
    # A crash leaves a run of zeros in a log. In other files they are scattered.
    if len(re.findall("\0+", log_file.head_text[:4000])) > 10:
        return SkippedFile(SkipReason.NOT_TEXT)
    if not log_file.sample:
        return None
    return next(filter(None, (each(log_file) for each in _TEXT)), None) or plain.recognise(log_file)
