"""Turn a file into searchable text: unpack archives, and decode event logs, captures, workbooks, mail and PDFs.

Anything but plain text is handled in a worker, which alone imports the parsers.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from casework.documents.file_types import kind_of
from casework.logs.archives import ArchiveUnpacker, is_archive
from casework.logs.binary import has_binary
from casework.logs.fields import Fields
from casework.logs.office import office_kind_of
from casework.logs.parser import LoadContext, LogFile, LogRecord
from casework.records.errors import FileError
from casework.records.formatting import well_formed
from casework.records.logs import ParseOptions
from casework.system.compression import unsupported_archive
from casework.system.files import blocks
from casework.system.held_files import remove_leftover
from casework.system.text import decode

if TYPE_CHECKING:
    from casework.documents.mail.message import MailMessage

_MAIL_DEPTH = 10
# The parts of a Word, PowerPoint or OpenDocument file that hold its text.
_OFFICE_TEXT = re.compile(r"/(?:word/\w+|ppt/\w*[sS]lides/\w+|(?<=\.od[tps]/)content)\.xml$")


class SearchText(Struct, frozen=True):
    """Lines to search, from one file or from a part of one."""

    name: str
    chunks: Iterable[bytes]
    encoding: str = "utf-8"
    # The unpacked file that it is from, if it came out of an archive or a message.
    unpacked: Path | None = None


class UnsearchedFile(Struct, frozen=True):
    """A file, or a part of one, in which a match could be missed."""

    name: str
    reason: str


Content = Iterator[SearchText | UnsearchedFile]


def is_plain_text(head: bytes, encoding: str) -> bool:
    """Return whether a file that begins so can be searched as it is."""
    return not (is_archive(head) or unsupported_archive(head) or has_binary(head, encoding)) and kind_of(head) == "log"


def contents(name: str, path: Path, encoding: str, work: Path) -> Content:
    """Yield the texts in a file, and what of it cannot be searched. Each text must be used before the next is taken."""
    yield from _Reader(path, work, encoding).read(name, path)


class _Reader:
    def __init__(self, original: Path, work: Path, encoding: str) -> None:
        self._original = original
        self._encoding = encoding
        self._unpacker = ArchiveUnpacker(work, original.stat().st_size, open_documents=True)
        self._part_paths = (work / f"part-{number}" for number in count())

    def read(self, name: str, path: Path, depth: int = 0) -> Content:
        context = LoadContext(ParseOptions(encoding=self._encoding))
        try:
            for file in self._unpacker.members(LogFile(name, path, date.max, context)):
                try:
                    yield from self._read_file(file, depth)
                except FileError as error:
                    yield UnsearchedFile(file.name, str(error))
                if file.path != self._original:
                    remove_leftover(file.path)
        except FileError as error:
            yield UnsearchedFile(name, str(error))
        while self._unpacker.skipped:
            yield UnsearchedFile(*self._unpacker.skipped.popitem())
        if context.damaged:
            yield UnsearchedFile(name, "a part of it is damaged")

    def _read_file(self, file: LogFile, depth: int) -> Content:
        from casework.logs.formats import evtx, pcap, windows

        kind = kind_of(file.head)
        if events := evtx.recognise(file):
            yield self._text(file, _event_lines(events.rows, windows.preparer(file)))
        elif packets := pcap.recognise(file):
            yield self._text(file, _event_lines(packets.rows, dict))
            yield UnsearchedFile(
                file.name, "of a capture, only flows, DNS and the headers of web requests are searched"
            )
        elif advice := unsupported_archive(file.head):
            yield from self._read_bytes(file)
            yield UnsearchedFile(file.name, advice)
        elif office_kind_of(file.path, file.head) == "workbook":
            yield from self._read_workbook(file)
        elif _OFFICE_TEXT.search(file.name):
            yield self._text(file, _paragraphs(decode(file.path.read_bytes())))
        elif kind == "pdf":
            yield from self._read_pdf(file)
        elif kind == "mail":
            yield from self._read_mail(file, depth)
        else:
            yield from self._read_bytes(file)
            if has_binary(file.head, self._encoding):
                yield UnsearchedFile(file.name, "binary, or text in another encoding; only its bytes were searched")

    def _text(self, file: LogFile, lines: Iterable[str]) -> SearchText:
        encoded = (well_formed(re.sub(r"[\r\n]+", " ", line) + "\n").encode() for line in lines)
        return SearchText(file.name, _batched(encoded))

    def _read_bytes(self, file: LogFile) -> Content:
        with file.path.open("rb") as stream:
            unpacked = None if file.path == self._original else file.path
            yield SearchText(file.name, blocks(stream), self._encoding, unpacked)

    def _read_workbook(self, file: LogFile) -> Content:
        from casework.logs.formats.workbook import cell_text, read_sheets

        for sheet in read_sheets(file):
            lines = ("\t".join(map(cell_text, row)) for row in sheet.iter_rows())
            yield self._text(replace(file, name=f"{file.name}/{sheet.name}"), lines)

    def _read_pdf(self, file: LogFile) -> Content:
        from casework.documents.pdf.document import MOST_PAGES, read_document

        document = read_document(file.path.read_bytes(), range(1, MOST_PAGES + 1))
        lines = [line for page in document.pages for line in page.text.splitlines()]
        written = "\n".join(lines)
        lines += [link for link in document.links if link not in written]
        lines += [*(each.detail for each in document.active), *filter(None, document.properties.values())]
        yield self._text(file, lines)
        for gap in dict.fromkeys(page.gap for page in document.pages if page.gap):
            yield UnsearchedFile(file.name, f"a page has {gap}")
        if document.damaged:
            yield UnsearchedFile(file.name, "a part of it is damaged")

    def _read_mail(self, file: LogFile, depth: int) -> Content:
        """Yield a message as it is written, and then its decoded text and its attachments."""
        from casework.documents.mail.eml import read_eml
        from casework.documents.mail.mbox import split_mailbox
        from casework.documents.mail.message import LARGEST, PartCounter
        from casework.documents.mail.msg import is_msg, read_msg

        is_text = not has_binary(file.head, self._encoding)
        if is_text:
            yield from self._read_bytes(file)
        if file.path.stat().st_size > LARGEST or depth > _MAIL_DEPTH:
            raise FileError("too large, or nested too deep, for its encoded parts to be read")
        data = file.path.read_bytes()
        if is_text:
            messages = [message for _, message in split_mailbox(BytesIO(data))]
            for number, message in enumerate(messages, 1):
                part = replace(file, name=f"{file.name}/{number}") if len(messages) > 1 else file
                searched = {line.strip() for line in decode(message).splitlines()}
                yield from self._read_decoded(part, read_eml(message, PartCounter()), searched, depth)
        elif is_msg(data):
            yield from self._read_decoded(file, read_msg(data, PartCounter()), set(), depth)
        else:
            yield from self._read_bytes(file)
            raise FileError("an Office file of the older kind; only its bytes were searched")

    def _read_decoded(self, file: LogFile, mail: "MailMessage", searched: set[str], depth: int) -> Content:
        from casework.documents.mail.markup import HtmlBody
        from casework.documents.mail.message import decoded

        lines = [f"{name}: {decoded(value)}" for name, value in mail.headers if "=?" in value or not searched]
        bodies = [*mail.texts, *mail.pages, *(HtmlBody(markup).text for markup in mail.pages)]
        lines += [line.strip() for body in bodies for line in body.splitlines()]
        lines += [part.name for part in mail.parts if part.name and not any(part.name in each for each in searched)]
        hidden = (line for line in dict.fromkeys(lines) if line and line not in searched)
        yield self._text(replace(file, name=f"{file.name}/decoded"), hidden)
        for number, part in enumerate(mail.parts, 1):
            name = f"{file.name}/{part.name or f'part-{number}'}"
            if part.attached_message:
                yield from self._read_decoded(replace(file, name=name), part.attached_message, set(), depth + 1)
            elif part.data is None:
                yield UnsearchedFile(name, "a link to a file, or an embedded object")
            else:
                (path := next(self._part_paths)).write_bytes(part.data)
                yield from self.read(name, path, depth + 1)


def _paragraphs(xml: str) -> list[str]:
    """Return the text of each paragraph. Office programs split even one word over several elements."""
    return [html.unescape(re.sub(r"<[^<>]*>", "", part)) for part in re.split(r"</\w+:p>", xml)]


def _event_lines(rows: Iterable[LogRecord], prepare: Callable[[Fields], Fields]) -> Iterator[str]:
    """Yield each record as one line of `name=value`, unescaped, so that a Windows path has single backslashes."""
    for row in rows:
        line = row.raw
        with suppress(ValueError):
            if not row.parse_error:
                values = " ".join(
                    f"{name}={value}" for name, value in prepare(row.fields).items() if value not in (None, "")
                )
                line = f"{row.time[0] if row.time else ''} record={row.record} {values}".strip()
        yield line


def _batched(lines: Iterable[bytes], size: int = 1 << 18) -> Iterator[bytes]:
    batch = bytearray()
    for line in lines:
        batch += line
        if len(batch) > size:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)
