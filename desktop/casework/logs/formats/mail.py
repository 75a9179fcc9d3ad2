"""Read saved mail (.eml, mbox and .msg), as one record for each message. No body or attachment is kept."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casework.documents.file_types import COMPOUND_FILE, kind_of
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.records.errors import FileError
from casework.records.formatting import shortened, well_formed
from casework.system.secret_files import is_secret

if TYPE_CHECKING:
    from casework.documents.mail.analysis import MailAnalysis

_FORMAT = "mail"
_LONGEST_VALUE = 4000
_LEFT_OUT = ("format", "body_cut", "date_as_written", "sending_ip_from")


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the messages of a file, or None if it is not mail."""
    if kind_of(log_file.head) != "mail":
        return None
    from casework.documents.mail.msg import is_msg

    if log_file.head.startswith(COMPOUND_FILE) and not any(is_msg(data) for _, data in _messages(log_file)):
        return None
    return ParseResult(
        _FORMAT,
        (_record(*each) for each in _messages(log_file)),
        original=lambda number: next(islice(_messages(log_file), number - 1, None))[1],
    )


def _messages(log_file: LogFile) -> Iterator[tuple[int, bytes]]:
    from casework.documents.mail.mbox import split_mailbox

    with log_file.path.open("rb") as stream:
        for message in split_mailbox(stream):
            log_file.context.bytes_read = stream.tell()
            yield message


def _record(line: int, data: bytes) -> LogRecord:
    from casework.documents.mail.analysis import examine_file
    from casework.documents.mail.message import LARGEST, check_limit

    try:
        check_limit(len(data), LARGEST, "bytes")
        messages = [_without_secrets(each) for each in examine_file(data)]
        fields = {name: _storable(value) for name, value in _fields(messages).items() if value}
    except (OSError, MemoryError):
        raise
    # Whoever sends a message chooses its bytes, and it must not stop the rest of a mailbox from being read.
    except Exception as error:
        why = str(error) if isinstance(error, FileError) else f"unreadable ({type(error).__name__} in its reader)"
        return unparsed(line, f"A message of {len(data):,} bytes that could not be read", well_formed(why))
    headers = "\n".join(f"{name}: {value}" for name, value in messages[0].mail.headers)
    return LogRecord(line, well_formed(headers), fields, _FORMAT)


def _without_secrets(message: "MailAnalysis") -> "MailAnalysis":
    """Return a message without the links in its attached keys and password files, since a link can hold a password."""
    secret = {each.label for each in message.attachments if is_secret(each.label, each.part.data or b"")}
    return replace(message, links=[link for link in message.links if link.found_in not in secret])


def _fields(messages: list["MailAnalysis"]) -> Fields:
    """Return the fields of the outer message. Its links, attachments and warnings include those of attached ones."""
    from casework.documents.mail.mailboxes import author, mailboxes
    from casework.documents.mail.message import decoded, stamp
    from casework.documents.mail.report import facts
    from casework.documents.mail.signals import signals

    outer, attached = messages[0], [each.mail for each in messages[1:]]
    fields: Fields = {name: value for name, value in facts(outer).items() if name not in _LEFT_OUT}
    for header in ("to", "cc", "bcc", "delivered-to"):
        fields[header.replace("-", "_")] = [each.address for each in mailboxes(outer.mail, header)]
    links = [link for each in messages for link in each.links if link.kind != "image"]
    files = [attachment for each in messages for attachment in each.attachments]
    warnings = [signal for each in messages for signal in signals(each)]
    alarms = [signal for signal in warnings if signal.weight == "alarm"]
    return fields | {
        # The last server wrote the topmost Received header, so the sender could not choose its time.
        "delivered": next((stamp(hop.time) for hop in reversed(outer.hops) if hop.time), None),
        "link_hosts": [link.host for link in links],
        "link_urls": [link.target for link in links],
        "attachment_names": [each.part.name for each in files],
        "attachment_types": [each.type for each in files],
        "attachment_sha256": [each.sha256 for each in files],
        # Each list leaves out what repeats, so only this one says which hash goes with which name.
        "attachment_files": [f"{each.sha256 or ''} {each.part.name or ''}".rstrip() for each in files],
        "attached_from": [author(each).address for each in attached],
        "attached_subjects": [decoded(each.first("subject")) for each in attached],
        "warnings": [signal.kind for signal in warnings],
        "alarms": [signal.kind for signal in alarms],
        # The notice of a removed attachment quotes the body.
        "alarm_texts": [signal.text for signal in alarms if signal.kind != "attachment_removed"],
    }


def _storable(value: object) -> object:
    if isinstance(value, list):
        return [_storable(each) for each in dict.fromkeys(value) if each]
    return shortened(well_formed(str(value)), _LONGEST_VALUE)
