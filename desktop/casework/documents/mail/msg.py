"""Parse mail as Outlook saves it: properties in a compound file (MS-OXMSG)."""

import io
from email.utils import format_datetime, quote

import compressed_rtf
import olefile
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from casework.documents.mail import rtf
from casework.documents.mail.eml import headers_of
from casework.documents.mail.message import LARGEST, MailMessage, MailPart, PartCounter, check_limit
from casework.records.errors import FileError

_PROPERTIES = "__properties_version1.0"
_ATTACHED = "__substg1.0_3701000D"
# The bytes before the first property: in the file's own message, an attached one, and an attachment or recipient.
_OUTER, _INNER, _ITEM = 32, 24, 8

_SUBJECT, _HEADERS, _SENT, _MESSAGE_ID = 0x0037, 0x007D, 0x0039, 0x1035
_TEXT, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_DATA, _MEDIA_TYPE, _FLAGS, _RECIPIENT_KIND = 0x3701, 0x370E, 0x3714, 0x0C15
_SHOWN_IN_BODY = 4
_FILE_NAMES = (0x3707, 0x3704, 0x3001)
# Each is a name, an internet address, and an address that may be Exchange's own kind.
_AUTHOR, _SENDER, _RECIPIENT = (0x0042, 0x5D02, 0x0065), (0x0C1A, 0x5D01, 0x0C1F), (0x3001, 0x39FE, 0x3003)


def is_msg(data: bytes) -> bool:
    return data.startswith(olefile.MAGIC) and "__substg1.0_".encode("utf-16-le") in data


def read_msg(data: bytes, part_counter: PartCounter) -> MailMessage:
    """Return the message in an Outlook file. Raises `FileError` if it is damaged or over a limit."""
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            streams = [each for each in file.direntries if each and each.entry_type == olefile.STGTY_STREAM]
            check_limit(sum(each.size for each in streams), LARGEST, "bytes")
            storage = Storage.from_ole(file)
            faults = ["its container is damaged, so parts may be missing or cut short"] if file.parsing_issues else []
        mail = _read_storage(storage, _OUTER, part_counter)
    except FileError:
        raise
    except Exception as error:
        # On a broken file these libraries raise built-in errors of every kind, and bare `Exception`.
        raise FileError(f"The Outlook file is damaged and cannot be read ({type(error).__name__}: {error}).") from error
    mail.faults += faults
    return mail


def _read_storage(storage: Storage, offset: int, part_counter: PartCounter) -> MailMessage:
    properties = Properties(storage, offset)
    headers = headers_of(
        _text(properties, _HEADERS).removeprefix("Microsoft Mail Internet Headers Version 2.0").strip()
    )
    # A draft, a sent item or mail within one Exchange system has no internet headers.
    present = {name.lower() for name, _ in headers}
    own = _own_headers(storage, properties)
    headers += [(name.title(), value) for name, value in own if value and name not in present]
    mail = MailMessage("msg", headers)
    if text := _text(properties, _TEXT):
        mail.texts.append(text)
    if page := properties.binary_prop_value(_HTML):
        mail.pages.append(page.decode(properties.body_encoding, "replace"))
    elif markup := _text(properties, _HTML):
        mail.pages.append(markup)
    elif packed := properties.binary_prop_value(_RTF):
        mail.pages.append(rtf.as_html(compressed_rtf.decompress(packed)))
    mail.parts += [_part(each, part_counter) for each in storage.iter_attachment_storages()]
    return mail


def _own_headers(storage: Storage, properties: Properties) -> list[tuple[str, str]]:
    recipients = [Properties(each, _ITEM) for each in storage.iter_recipient_storages()]

    def listed(kind: int) -> str:
        wanted = (each for each in recipients if each.int_prop_value(_RECIPIENT_KIND) == kind)
        return ", ".join(_mailbox(each, _RECIPIENT) for each in wanted)

    sent = properties.date_prop_value(_SENT)
    return [
        ("from", _mailbox(properties, _AUTHOR) or _mailbox(properties, _SENDER)),
        ("sender", _mailbox(properties, _SENDER)),
        ("to", listed(1)),
        ("cc", listed(2)),
        ("subject", _text(properties, _SUBJECT)),
        ("date", format_datetime(sent) if sent else ""),
        ("message-id", _text(properties, _MESSAGE_ID)),
    ]


def _part(storage: Storage, part_counter: PartCounter) -> MailPart:
    part_counter.add_part()
    properties = Properties(storage, _ITEM)
    name, declared = _text(properties, *_FILE_NAMES) or None, _text(properties, _MEDIA_TYPE).lower() or None
    for inner in storage.storages:
        # An embedded OLE object lies in the same place, but has no properties.
        if inner.name == _ATTACHED and any(stream.name == _PROPERTIES for stream in inner.streams):
            return MailPart(name, declared, None, attached_message=_read_storage(inner, _INNER, part_counter))
    inline = bool((properties.int_prop_value(_FLAGS) or 0) & _SHOWN_IN_BODY)
    return MailPart(name, declared, properties.binary_prop_value(_DATA), inline)


def _mailbox(properties: Properties, ids: tuple[int, int, int]) -> str:
    name, address = _text(properties, ids[0]), _text(properties, *ids[1:])
    return f'"{quote(name)}" <{address if "@" in address else ""}>' if name or "@" in address else ""


def _text(properties: Properties, *ids: int) -> str:
    """Return the first of these properties that has a value, or ""."""
    return next(filter(None, ((properties.str_prop_value(each) or "").rstrip("\0") for each in ids)), "")
