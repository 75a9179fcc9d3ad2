"""Choose the reader for a file, by its content. Only a shell history may be known by its name.

Each module of `formats/` with a `recognise` function is a reader. Most formats need none: a file in
`resources/logs/formats/` describes them.
"""

import re

from casework.documents.file_types import kind_of
from casework.logs.formats import delimited, evtx, iis, json_text, lines, mail, pcap, shell_history, workbook, zeek
from casework.logs.parser import LogFile, ParseResult
from casework.records.coverage import SkippedFile, SkipReason
from casework.records.errors import FileError

_BINARY = (evtx.recognise, pcap.recognise, workbook.recognise, mail.recognise)
# The first match wins, so the formats that are easiest to tell apart come first.
_TEXT = (
    shell_history.recognise,
    zeek.recognise,
    iis.recognise,
    delimited.recognise_by_header,
    lines.recognise,
    json_text.recognise,
    delimited.recognise,
)


def recognise(log_file: LogFile) -> ParseResult | SkippedFile:
    """Return the file's records, or the reason why it is not read as a log."""
    try:
        return _recognise(log_file)
    except FileError as error:
        return SkippedFile(SkipReason.UNREADABLE, str(error))


def _recognise(log_file: LogFile) -> ParseResult | SkippedFile:
    if result := next(filter(None, (each(log_file) for each in _BINARY)), None):
        return result
    if (kind := kind_of(log_file.head)) != "log":
        return SkippedFile(SkipReason.OFFICE if kind == "mail" else SkipReason.PDF)
    # A crash leaves a run of zeros in a log. In other files they are scattered.
    if len(re.findall("\0+", log_file.head_text[:4000])) > 10:
        return SkippedFile(SkipReason.NOT_TEXT)
    if not log_file.sample:
        return SkippedFile(SkipReason.EMPTY)
    return next(filter(None, (each(log_file) for each in _TEXT)), None) or lines.plain_text(log_file)
