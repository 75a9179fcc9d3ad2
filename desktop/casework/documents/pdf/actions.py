"""Find what a PDF would do in a viewer, by reading its objects."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct
from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, PdfObject, StreamObject

from casework.records.errors import FileError
from casework.system.text import decode

MOST_OBJECTS = 500_000


class ActiveKind(StrEnum):
    """The kinds of active content. Each value is the name that a report gives it."""

    JAVASCRIPT = "JavaScript"
    LAUNCH = "launch action"
    SUBMIT_FORM = "form submission"
    OPEN_FILE = "other file opened"
    EMBEDDED_FILE = "embedded file"
    XFA_FORM = "XFA form"
    EMBEDDED_MEDIA = "embedded media"


_ACTIONS = {
    "/Launch": ActiveKind.LAUNCH,
    "/SubmitForm": ActiveKind.SUBMIT_FORM,
    "/ImportData": ActiveKind.OPEN_FILE,
    "/GoToR": ActiveKind.OPEN_FILE,
    "/GoToE": ActiveKind.OPEN_FILE,
}
# The kinds that run code.
RUNNING = (ActiveKind.JAVASCRIPT, ActiveKind.LAUNCH)


class ActiveContent(Struct, frozen=True):
    """Something in a PDF that a viewer would run or open, such as a script or an embedded file."""

    kind: ActiveKind
    # The script, or the name of the program or file.
    detail: str


def entry(dictionary: object, key: str) -> PdfObject | None:
    return dictionary[key] if isinstance(dictionary, DictionaryObject) and key in dictionary else None


def text_of(value: object) -> str:
    if isinstance(value, StreamObject):
        return decode(value.get_data())
    if isinstance(value, DictionaryObject):
        # A file's name, or a program's with its parameters.
        return f"{text_of(entry(value, '/UF') or entry(value, '/F'))} {text_of(entry(value, '/P'))}".strip()
    if isinstance(value, bytes):
        return decode(value)
    return str(value) if isinstance(value, str) else ""


def dictionaries(root: PdfObject) -> Iterator[DictionaryObject]:
    """Yield every dictionary that can be reached from the root. Raises `FileError` if there are too many objects.

    An action can belong to a page, a field, a bookmark or another action, so all are searched.
    """
    waiting: list[PdfObject | None] = [root]
    seen: set[tuple[int, int]] = set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, IndirectObject) and (value.idnum, value.generation) not in seen:
            seen.add((value.idnum, value.generation))
            if len(seen) > MOST_OBJECTS:
                raise FileError(f"The PDF has more than the limit of {MOST_OBJECTS:,} objects.")
            waiting.append(value.get_object())
        elif isinstance(value, DictionaryObject):
            yield value
            waiting += reversed(dict.values(value))
        elif isinstance(value, ArrayObject):
            waiting += reversed(value)


def active_in(dictionary: DictionaryObject) -> Iterator[ActiveContent]:
    if "/JS" in dictionary:
        yield ActiveContent(ActiveKind.JAVASCRIPT, text_of(dictionary["/JS"]))
    if kind := _ACTIONS.get(text_of(entry(dictionary, "/S"))):
        yield ActiveContent(kind, text_of(entry(dictionary, "/Win") or entry(dictionary, "/F")))
    if "/EF" in dictionary:
        yield ActiveContent(ActiveKind.EMBEDDED_FILE, text_of(dictionary))
    if "/XFA" in dictionary:
        yield ActiveContent(ActiveKind.XFA_FORM, "")
    if "/RichMediaContent" in dictionary:
        yield ActiveContent(ActiveKind.EMBEDDED_MEDIA, "")
