"""Parse Windows events as XML, and as the JSON that mirrors that XML."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import webencodings

from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.system.files import blocks

LONGEST_EVENT = 16 * 10**6
# The System part's elements that are kept. An attribute is named with its element, so that no data field has its name.
SYSTEM_TEXTS = ("EventID", "Channel", "Computer", "EventRecordID", "Level", "Keywords")
_SYSTEM_ATTRIBUTES = {
    "Provider": ("Name", "Provider_Name"),
    "TimeCreated": ("SystemTime", "SystemTime"),
    "Execution": ("ProcessID", "Execution_ProcessID"),
    "Security": ("UserID", "Security_UserID"),
}
SYSTEM_NAMES = (*SYSTEM_TEXTS, *(name for _, name in _SYSTEM_ATTRIBUTES.values()))

_START = re.compile(r"<Event[\s>]")
_END = "</Event>"
_FIRST_EVENT = re.compile(r"<Event(?:\s[^<>]*+)?>[\s-]*+<System[\s>]")
# What may stand around events: a declaration, a root, the dashes of Event Viewer's XML view, and python-evtx's titles.
_AROUND = re.compile(r"(?:[\s\0\ufeff\]>-]++|<[?!][^<>]*+>?|</?[A-Za-z][^<>]*+>|Record \d++|```\w*+)*+")
# Windows writes control characters into events, although XML forbids them.
_FORBIDDEN = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1?[\da-fA-F]|0*[12]?\d|3[01]);")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_NO_SYSTEM = "not an event with a System part"


def recognise(log_file: LogFile) -> ParseResult | None:
    first = _FIRST_EVENT.search(text := log_file.head_text)
    return ParseResult("windows", _rows(log_file)) if first and _AROUND.fullmatch(text, 0, first.start()) else None


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    number = 0
    for piece in _pieces(log_file):
        event, end, rest = piece.partition(_END)
        if end and _START.match(event):
            yield LogRecord(number := number + 1, event + end, {"EventXml": event + end}, "windows")
        else:
            rest = piece
        if _START.match(rest):
            why = f"an event that is cut short, or longer than {LONGEST_EVENT:,} characters"
            yield unparsed(number := number + 1, rest.strip(), why)
        elif not _AROUND.fullmatch(rest):
            yield unparsed(number := number + 1, rest.strip(), "text outside any event")


def _pieces(log_file: LogFile) -> Iterator[str]:
    """Yield the text, cut before each event. It is not read by line, since Event Viewer saves a log as one line."""
    pending = ""
    with log_file.path.open("rb") as stream:
        for text in webencodings.iter_decode(blocks(stream), log_file.context.encoding)[0]:
            log_file.context.bytes_read = stream.tell()
            if "\ufffd" in text:
                log_file.context.note(
                    "Some bytes are not text, and show as \ufffd (set encoding, such as windows-1252)."
                )
            searched, pending, at = max(1, len(pending) - len("<Event")), pending + text, 0
            for start in _START.finditer(pending, searched):
                yield pending[at : start.start()]
                at = start.start()
            if len(pending := pending[at:]) > LONGEST_EVENT:
                yield pending
                pending = ""
    yield pending


def xml_event(text: str) -> tuple[Fields, Fields]:
    """Return an event's System values and its data fields. Raises `ValueError` if the text is not an event."""
    system: Fields = {}
    data: Fields = {}
    for part in _parsed(text):
        name = _local(part)
        if name == "System":
            for element in part:
                if (name := _local(element)) in SYSTEM_TEXTS:
                    system[name] = element.text
                elif names := _SYSTEM_ATTRIBUTES.get(name):
                    system[names[1]] = element.get(names[0])
        elif name == "RenderingInfo":
            system["Message"] = part.findtext("{*}Message")
        else:
            data |= _element_data(part)
    if not system:
        raise ValueError(_NO_SYSTEM)
    return system, data


def xml_data(text: str) -> Fields:
    """Return the fields of an event's data part. Raises `ValueError` if the text is not XML."""
    return _element_data(_parsed(text))


def _parsed(text: str) -> Element:
    # Only a document type can declare entities, and it can only come before the first element.
    if not (start := re.search(r"<[A-Za-z]", text)):
        raise ValueError("not XML")
    text = text[start.start() :]
    try:
        return fromstring(text)
    except ParseError:
        try:
            return fromstring(_BARE_AMPERSAND.sub("&amp;", _FORBIDDEN.sub(" ", text)))
        except ParseError as error:
            raise ValueError(f"XML that is not well formed ({error})") from error


def _local(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _element_data(part: Element) -> Fields:
    data: Fields = {}
    for element in part.iter():
        if element is part or len(element):
            continue
        name = element.get("Name") or _local(element)
        # An indenting writer puts a line break inside an empty element.
        text = "" if not (text := element.text) or (text[0] == "\n" and text.isspace()) else text
        if name == "Data":
            data.setdefault(name, []).append(text)
        else:
            data[name] = text
    return data


def tree_event(event: Any) -> tuple[Fields, Fields]:
    """Return the System values and data fields of an event as nested JSON. Raises `ValueError` if it is not one."""
    if type(event) is not dict or type(part := event.get("System")) is not dict:
        raise ValueError(_NO_SYSTEM)
    system = {name: value.get("#text") if type(value := part.get(name)) is dict else value for name in SYSTEM_TEXTS}
    for element, (attribute, name) in _SYSTEM_ATTRIBUTES.items():
        # Converters put attributes under "#attributes", beside the element, after an @, or among the children.
        if type(holder := part.get(f"{element}_attributes") or part.get(element)) is dict:
            inner = holder.get("#attributes")
            system[name] = (inner if type(inner) is dict else holder).get(attribute) or holder.get(f"@{attribute}")
    return system, tree_data(event.get("EventData") or event.get("UserData"))


def tree_data(part: Any) -> Fields:
    """Return the fields of an event's data part as nested JSON."""
    data: Fields = {}
    pending = [part] if type(part) is dict else []
    while pending:
        for name, value in pending.pop().items():
            if name == "Data":
                _add_data_items(data, value)
            elif name.startswith(("@", "#", "xmlns")) or name.endswith("_attributes"):
                continue
            elif type(value) is not dict:
                data[name] = value
            elif "#text" in value:
                data[name] = value["#text"]
            else:
                pending.append(value)
    return data


def _add_data_items(data: Fields, items: Any) -> None:
    for item in items if type(items) is list else [items]:
        name, value = (item.get("@Name") or item.get("Name"), item.get("#text")) if type(item) is dict else (None, item)
        if type(name) is str and name != "Data":
            data[name] = value
        else:
            data.setdefault("Data", []).extend(value if type(value) is list else [value])
