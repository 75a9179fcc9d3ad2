"""Tell workbooks and other Office documents from the archives and the Outlook messages whose form they share."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from casework.documents.file_types import COMPOUND_FILE
from casework.system.compression import ZIP

OfficeKind = Literal["workbook", "document", "encrypted"]

_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."
_PARTS: dict[str, OfficeKind] = {
    "xl/workbook.xml": "workbook",
    "xl/workbook.bin": "workbook",
    "word/document.xml": "document",
    "word/document2.xml": "document",
    "ppt/presentation.xml": "document",
    "visio/document.xml": "document",
    "FixedDocSeq.fdseq": "document",
    "FixedDocumentSequence.fdseq": "document",
}
_STREAMS: dict[str, OfficeKind] = {
    "Workbook": "workbook",
    "Book": "workbook",
    "WordDocument": "document",
    "PowerPoint Document": "document",
    "EncryptedPackage": "encrypted",
}


def office_kind(archive: zipfile.ZipFile) -> OfficeKind | None:
    """Return the kind of Office file that a ZIP archive is, or None if it is an ordinary archive."""
    names = set(archive.namelist())
    if {"mimetype", "content.xml"} <= names:
        with suppress(RuntimeError), archive.open("mimetype") as stream:
            if (media_type := stream.read(100)).startswith(_OPEN_DOCUMENT):
                return "workbook" if b".spreadsheet" in media_type else "document"
    return next((kind for part, kind in _PARTS.items() if part in names), None)


def office_kind_of(path: Path, head: bytes) -> OfficeKind | None:
    """Return the kind of an Office file of the newer or the older form, or None for any other file."""
    if head.startswith(ZIP):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return office_kind(archive)
    elif head.startswith(COMPOUND_FILE):
        import olefile

        # On a damaged file the library raises errors of many types.
        with suppress(Exception), path.open("rb") as stream, olefile.OleFileIO(stream) as file:
            return next((kind for name, kind in _STREAMS.items() if file.exists(name)), None)
    return None
