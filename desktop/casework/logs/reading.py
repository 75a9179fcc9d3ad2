"""Choose the reader for a file, by its content. Its name counts only where the content cannot tell.

Each module of `formats/` with a `recognise` function is a reader. Most formats need none: a file in
`resources/logs/formats/` describes them.
"""

from casework.documents.file_types import kind_of
from casework.logs.artefacts import (
    authorized_keys,
    browser,
    cron,
    jump_list,
    mft,
    prefetch,
    recycle_bin,
    registry,
    scheduled_task,
    shortcut,
    sudoers,
    systemd,
    unix_accounts,
    usn,
    utmp,
)
from casework.logs.formats import (
    aligned,
    delimited,
    evtx,
    iis,
    journal,
    json_text,
    lines,
    mail,
    pcap,
    shell_history,
    windows_text,
    windows_xml,
    workbook,
    zeek,
)
from casework.logs.office import office_kind_of
from casework.logs.parser import LogFile, ParseResult
from casework.logs.unread_files import binary_advice
from casework.records.coverage import SkippedFile, SkipReason
from casework.records.errors import FileError
from casework.system.compression import unsupported_archive

_BINARY = (
    prefetch.recognise,
    registry.recognise,
    shortcut.recognise,
    jump_list.recognise,
    utmp.recognise,
    recycle_bin.recognise,
    evtx.recognise,
    pcap.recognise,
    mft.recognise,
    usn.recognise,
    browser.recognise,
    cron.recognise_by_place,
    authorized_keys.recognise_by_place,
    workbook.recognise,
    mail.recognise,
)
# The first match wins, so the formats that are easiest to tell apart come first.
_TEXT = (
    scheduled_task.recognise,
    windows_xml.recognise,
    windows_text.recognise,
    shell_history.recognise,
    authorized_keys.recognise,
    systemd.recognise,
    unix_accounts.recognise,
    cron.recognise,
    sudoers.recognise,
    journal.recognise,
    zeek.recognise,
    iis.recognise,
    delimited.recognise_by_header,
    lines.recognise,
    json_text.recognise,
    aligned.recognise,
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
    if advice := unsupported_archive(log_file.head):
        return SkippedFile(SkipReason.UNREADABLE, advice)
    if (office := office_kind_of(log_file.path, log_file.head)) == "encrypted":
        return SkippedFile(SkipReason.UNREADABLE, "an encrypted Office file (save a copy without its password)")
    if office:
        return SkippedFile(SkipReason.DOCUMENT)
    if (kind := kind_of(log_file.head)) != "log":
        return SkippedFile(SkipReason.OFFICE if kind == "mail" else SkipReason.PDF)
    # A program or a database holds some lines of text too, but does not begin with one.
    if (binary := log_file.is_mostly_binary) and not log_file.head_text.partition("\n")[0]:
        return _not_text(log_file)
    if not log_file.sample:
        return SkippedFile(SkipReason.EMPTY)
    if result := next(filter(None, (each(log_file) for each in _TEXT)), None):
        return result
    return _not_text(log_file) if binary else lines.plain_text(log_file)


def _not_text(log_file: LogFile) -> SkippedFile:
    return SkippedFile(SkipReason.NOT_TEXT, binary_advice(log_file.known_path, log_file.head) or "")
