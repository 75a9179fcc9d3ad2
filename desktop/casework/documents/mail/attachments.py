"""Identify an attachment by its bytes, and find what it holds. Nothing is written to disk or run."""

import hashlib
import io
import re
import zipfile
from dataclasses import dataclass, field

from casework.documents.mail import links, office, rules
from casework.documents.mail.eml import is_eml
from casework.documents.mail.links import MailLink
from casework.documents.mail.markup import HtmlBody
from casework.documents.mail.message import PDF_PAGES_SEARCHED, TEXT_SEARCHED, MailPart
from casework.documents.mail.msg import is_msg
from casework.documents.pdf.actions import ActiveContent
from casework.documents.pdf.document import read_document
from casework.records.errors import FileError
from casework.system.text import decode

EML, MSG = "message/rfc822", "application/vnd.ms-outlook"

_OPENING = 40_000
_HTML = re.compile(r"(?i)<(?:!doctype html|html|head|body|script|form|iframe|meta|a|div|p)[\s>]")
_ENCRYPTED = ("application/pkcs7-mime", "application/x-pkcs7-mime", "application/pgp-encrypted")


@dataclass
class Attachment:
    """An attachment with its real type and hash, and the links, files and active content found in it."""

    part: MailPart
    type: str | None
    sha256: str | None
    links: list[MailLink] = field(default_factory=list)
    # The names in an archive.
    contains: list[str] = field(default_factory=list)
    active: list[ActiveContent] = field(default_factory=list)
    page: HtmlBody | None = None
    text: str = ""
    has_macros: bool = False
    # Why some of its content is unknown, as the end of a sentence.
    unread: str = ""

    @property
    def label(self) -> str:
        return self.part.name or f"an unnamed {self.part.declared_type or 'attachment'}"


def type_of(data: bytes) -> str:
    """Return the media type of a file, going by its bytes."""
    if is_msg(data):
        return MSG
    # This comes first, since the start of a short message can hold the signature of its attachment.
    if is_eml(data):
        return EML
    if kind := rules.type_by_signature(data):
        return kind
    text = decode(data[:_OPENING]).lstrip()
    if not data or "\0" in text:
        return "application/octet-stream" if data else "application/x-empty"
    if text.startswith("<") and re.search(r"(?i)<svg[\s>]", text) and "<html" not in text.lower():
        return "image/svg+xml"
    return "text/html" if text.startswith("<") and _HTML.search(text) else "text/plain"


def examine(part: MailPart) -> Attachment:
    if part.attached_message:
        return Attachment(part, MSG, None)
    if part.data is None:
        return Attachment(part, None, None, unread="it is a link to a file, or an embedded object")
    found = Attachment(part, kind := type_of(part.data), hashlib.sha256(part.data).hexdigest())
    if kind == "application/pdf":
        _read_pdf(found, part.data)
    elif kind == "application/zip":
        _list_archive(found, part.data)
    elif kind == "application/x-ole-storage":
        found.has_macros = "_VBA_PROJECT".encode("utf-16-le") in part.data
        encrypted = "EncryptedPackage".encode("utf-16-le") in part.data
        found.unread = "it is encrypted" if encrypted else "links in the older Office formats are not looked for"
    elif kind == "application/rtf":
        found.unread = "links and objects in an RTF document are not looked for"
    elif kind.startswith("text/") or kind == "image/svg+xml":
        _read_text(found, part.data)
    if rules.table("types").get(kind, {}).get("closed"):
        found.unread = f"files of the type {kind} are not looked into"
    elif part.declared_type in _ENCRYPTED and kind != EML:
        found.unread = "it is encrypted, or sealed in a signature"
    return found


def _read_pdf(found: Attachment, data: bytes) -> None:
    try:
        document = read_document(data, range(1, PDF_PAGES_SEARCHED + 1))
    except FileError as error:
        found.unread = str(error).replace("The PDF", "it").removesuffix(".")
        return
    found.links = [links.link("link", target, "", found.label) for target in document.links]
    found.active = document.active
    if document.damaged:
        found.unread = "it is damaged"
    elif gap := next((page.gap for page in document.pages if page.gap), None):
        found.unread = f"a page has {gap}"
    elif len(document.pages) < document.page_count:
        found.unread = f"after page {PDF_PAGES_SEARCHED}, only links that can be clicked are listed"


def _list_archive(found: Attachment, data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            is_office_file = office.is_office_file(archive)
            targets, whole = office.outside_targets(archive)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        found.unread = "it is a damaged archive"
        return
    found.contains = [entry.filename for entry in entries]
    found.links = [links.link(kind, target, "", found.label) for kind, target in targets]
    found.has_macros = any(name.lower().endswith("vbaproject.bin") for name in found.contains)
    if any(entry.flag_bits & 1 for entry in entries):
        found.unread = "it is an archive with a password"
    elif not whole:
        found.unread = "some of its links could not be read"
    elif not is_office_file and entries:
        found.unread = "the files in it are judged only by their names"
    elif any("/embeddings/" in name.lower() for name in found.contains):
        found.unread = "the objects embedded in it are not looked into"


def _read_text(found: Attachment, data: bytes) -> None:
    found.text = decode(data[:TEXT_SEARCHED])
    # The ending decides which program opens a file, whatever it begins with.
    if found.type != "text/plain" or rules.ending(found.part.name) in rules.listed("web_pages"):
        found.page = HtmlBody(found.text)
        found.links, found.text = links.in_page(found.page, found.label), found.page.text
    found.links += links.in_text(found.text, found.label)
    if len(data) > TEXT_SEARCHED:
        found.unread = f"only its first {TEXT_SEARCHED:,} bytes were searched for links"
