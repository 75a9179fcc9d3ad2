"""Find the outside addresses that a Word, Excel or PowerPoint file refers to, such as links and remote templates."""

import zipfile
import zlib
from xml.parsers import expat

from casework.documents.mail.message import TEXT_SEARCHED

_CONTENT_TYPES = "[Content_Types].xml"
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, LookupError)


def is_office_file(archive: zipfile.ZipFile) -> bool:
    """Return whether a ZIP file is in the Office Open XML format."""
    return _CONTENT_TYPES in archive.namelist()


def outside_targets(archive: zipfile.ZipFile) -> tuple[list[tuple[str, str]], bool]:
    """Return the kind and the address of each outside relationship, and whether all could be read."""
    targets: list[tuple[str, str]] = []

    def take(_: str, attributes: dict[str, str]) -> None:
        if attributes.get("TargetMode", "").lower() == "external" and attributes.get("Target"):
            targets.append(("image" if attributes.get("Type", "").endswith("/image") else "link", attributes["Target"]))

    def refuse_declaration(*_: object) -> None:
        raise ValueError("The format allows no document type, and its entities could expand without limit.")

    budget, whole = TEXT_SEARCHED, True
    for entry in archive.infolist():
        if not entry.filename.lower().endswith(".rels"):
            continue
        # The format allows only these two, and Python cannot limit how much the others unpack at once.
        if entry.file_size > budget or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            whole = False
            continue
        budget -= entry.file_size
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.StartDoctypeDeclHandler = take, refuse_declaration
        try:
            with archive.open(entry) as part:
                parser.Parse(part.read(entry.file_size), True)
        except (expat.ExpatError, *_UNPACKING_ERRORS):
            whole = False
    return targets, whole
