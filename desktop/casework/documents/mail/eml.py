"""Parse mail in its internet format (.eml): headers and MIME parts."""

import re
from email import errors
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from io import BytesIO
from itertools import islice
from typing import Any

import webencodings

from casework.documents.mail.mbox import split_mailbox
from casework.documents.mail.message import (
    DEEPEST_PART,
    LONGEST_HEADER,
    MailMessage,
    MailPart,
    PartCounter,
    check_limit,
    decoded,
)
from casework.records.errors import FileError
from casework.system.text import decode

_OPENING = 200_000
_HEADER_BLOCK = re.compile(r"\s*(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+)")
_APPLE_LENGTH = re.compile(rb"(\d{2,10}) *\n")
_USUAL = re.compile(r"(?im)^(from|to|subject|date|received|message-id|return-path|mime-version|delivered-to):")
_FAULTS = {
    errors.CloseBoundaryNotFoundDefect: "its last part is never closed, so it may have been cut short or edited",
    errors.StartBoundaryNotFoundDefect: "the parts that it announces are missing, so its body is read as plain text",
    errors.NoBoundaryInMultipartDefect: "it names no boundary between its parts, so its body is read as plain text",
    errors.MissingHeaderBodySeparatorDefect: "a line among its headers is no header, and all after it is read as body",
    errors.InvalidBase64LengthDefect: "a part's base64 is cut short, so that part is taken undecoded",
    errors.InvalidBase64CharactersDefect: "a part's base64 holds stray characters",
}


class _AsWritten(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        check_limit(len(value), LONGEST_HEADER, "characters in a header")
        return re.sub(r"\r?\n|\r", "", decode(value.encode(errors="surrogateescape"))).strip()


class _Entity(Message):
    depth = 0

    @property
    def declared_type(self) -> str:
        return super().get_content_type()

    def get_content_type(self) -> str:
        # The parser would take an attached message apart, and its exact bytes are needed for its hash.
        return "application/octet-stream" if self.declared_type.startswith("message/") else self.declared_type

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        check_limit(payload.depth, DEEPEST_PART, "levels of parts within parts")
        super().attach(payload)


def is_eml(data: bytes) -> bool:
    block = _HEADER_BLOCK.match(re.sub(r"\r\n?", "\n", decode(_without_apple_frame(data[:_OPENING]))) + "\n")
    return block is not None and len({name.lower() for name in _USUAL.findall(block[1])}) > 1


def _without_apple_frame(data: bytes) -> bytes:
    """Return the message in Apple Mail's .emlx, which has its length before it and its flags after it."""
    length = _APPLE_LENGTH.match(data)
    return data[length.end() : length.end() + int(length[1])] if length else data


def headers_of(text: str) -> list[tuple[str, str]]:
    return _headers(BytesParser(policy=_AsWritten()).parsebytes(text.encode(errors="replace"), headersonly=True))


def read_eml(data: bytes, part_counter: PartCounter) -> MailMessage:
    """Return the message in an .eml file. Raises `FileError` if it holds several messages or is over a limit."""

    def entity(policy: Any) -> _Entity:
        part_counter.add_part()
        return _Entity(policy)

    # Each part names its own encoding, so bytes that are not UTF-8 pass through as they are.
    data = decode(_without_apple_frame(data), "surrogateescape").lstrip().encode(errors="surrogateescape")
    if b"\n" not in data:
        # The parser accepts bare carriage returns, but its quoted-printable decoder then drops text.
        data = data.replace(b"\r", b"\n")
    if len(list(islice(split_mailbox(BytesIO(data)), 2))) > 1:
        raise FileError("This is a mailbox with several messages. Save the one that is wanted as a file of its own.")
    root: Any = BytesParser(policy=_AsWritten(message_factory=entity)).parsebytes(data)
    mail = MailMessage("eml", _headers(root))
    for each in root.walk():
        if not each.is_multipart():
            _add(mail, each)
        mail.faults += [_FAULTS[type(defect)] for defect in each.defects if type(defect) in _FAULTS]
    return mail


def _headers(message: Message) -> list[tuple[str, str]]:
    return list(message.items())


def _add(mail: MailMessage, entity: _Entity) -> None:
    payload, kind = entity.get_payload(decode=True), entity.declared_type
    data = payload if isinstance(payload, bytes) else b""
    name = decoded(entity.get_filename() or "") or None
    attached = entity.get_content_disposition() == "attachment"
    if name or attached or not kind.startswith(("text/plain", "text/html", "multipart/")):
        mail.parts.append(MailPart(name, kind, data, inline=not attached))
    else:
        text = webencodings.decode(data, webencodings.lookup(entity.get_content_charset() or "") or "utf-8")[0]
        (mail.pages if kind == "text/html" else mail.texts).append(text)
