"""Read a list of indicators as people keep it: one a line, in prose, as CSV, as JSON Lines or as STIX."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_address, ip_network, summarize_address_range
from typing import Any, NamedTuple

import msgspec

from casework.analysis import indicators
from casework.analysis.indicators import IndicatorKind
from casework.records.errors import ToolError
from casework.records.formatting import shortened
from casework.records.sweeps import SweepLine

MOST_INDICATORS = 100_000
NAME, RANGE = "name", "range"

_SHORTEST_NAME, _LONGEST_NAME, _MOST_WORDS = 2, 500, 4
_COMMENT = re.compile(r"^\s*(?:#|//|;|sep=).*|\s#.*")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,6}[.)])\s+")
_RANGE = re.compile(r"(?<![\w.:/])(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{0,4}:[0-9a-fA-F:]{1,38})/\d{1,3}(?![\w/.])")
_SPAN = re.compile(r"(?<![\w.])(\d{1,3}(?:\.\d{1,3}){3}) ?[-–] ?(\d{1,3}(?:\.\d{1,3}){3})(?!\w)")
_URL_PATH = re.compile(r"/(?!\d{1,3}$)[^,;|\"']+")
_PATH = re.compile(r"(?:[a-zA-Z]:|%\w+%|[\w.-]*)\\|~?/")
# A mistyped address or hash would be searched for as a name, and reported as not seen.
_MISTYPED = re.compile(r"[\d.*x/ -]*\d\.\d[\d.*x/ -]*|[0-9a-f]{24,}|[0-9a-f]*:[0-9a-f:/]*:[0-9a-f:/]*|.*[*].*", re.I)
_VALUE_COLUMN = re.compile(
    r"(?:indicator|ioc|observable|artifact)s?(?:value)?|value|(?:src|dst|source|dest)?ip(?:address)?|address|cidr|domain"
    r"|url|hash|md5|sha1|sha256|email|(?:file|user|account|host)(?:name)?|path"
)
# These say where the list came from, or repeat the indicator.
_OTHER_COLUMN = re.compile(r"references?|link|.*(?:reference|report)(?:url|link)|defanged|searched|sources|hosts")
_STIX_VALUE = re.compile(r"(?:=|ISSUBSET)\s*'((?:[^'\\]|\\.)*+)'")


class ListedIndicator(NamedTuple):
    """A value to search for. Its kind is one of `IndicatorKind`, or `NAME` or `RANGE`."""

    kind: str
    value: str


class IndicatorList:
    """The distinct indicators of a text in order, and the parts of it that gave none."""

    def __init__(self, text: str) -> None:
        """Read the text. Raises `ToolError` if it is not text, or has too many indicators."""
        if "\0" in text:
            raise ToolError("The list is not text. Save it as plain text, CSV or STIX.")
        self._found: dict[tuple[str, str], ListedIndicator] = {}
        self.unused: list[SweepLine] = []
        text = unicodedata.normalize("NFC", text).translate(dict.fromkeys(map(ord, "\ufeff\u200b")))
        if isinstance(document := _json(text), dict | list):
            self._add_json(document, 0)
        else:
            self._add_lines(text.splitlines())

    @property
    def indicators(self) -> list[ListedIndicator]:
        return list(self._found.values())

    def _add_lines(self, lines: Iterable[str]) -> None:
        header: list[str] | None = None
        separator = ","
        for number, line in enumerate(lines, 1):
            if isinstance(record := _json(line), dict | list):
                self._add_json(record, number)
            elif not (entry := _COMMENT.sub("", line).strip()):
                continue
            elif header:
                self._add_row(zip([*header, *[""] * len(line)], _cells(line, separator), strict=False), number, line)
            elif header is None:
                separator = max(",;\t|", key=line.count)
                header = _header(entry, separator)
                if not header:
                    self._add_entry(entry, number)
            else:
                self._add_entry(entry, number)

    def _add_json(self, value: Any, number: int) -> None:
        pending = [value]
        while pending:
            match item := pending.pop():
                case list():
                    pending += reversed(item)
                case str():
                    self._add_entry(item, number)
                case {"objects": list(objects)}:
                    pending += reversed(objects)
                case {"type": "indicator", "pattern": str(pattern)}:
                    is_stix = item.get("pattern_type", "stix") == "stix"
                    values = [re.sub(r"\\(.)", r"\1", each) for each in _STIX_VALUE.findall(pattern) if is_stix]
                    pending += reversed(values)
                    self.unused += [] if values else [_not_understood(pattern, number)]
                # STIX's other objects describe the indicators. Only what was observed has no time of creation.
                case {"type": str(), "id": str(), "created": str()}:
                    continue
                case dict():
                    cells = [(_plain(key), each) for key, each in item.items() if isinstance(each, str)]
                    inner = [each for key, each in item.items() if _holds_values(_plain(key), each)]
                    pending += reversed(inner)
                    self._add_row(cells, number, "" if inner else msgspec.json.encode(item).decode())

    def _add_row(self, cells: Iterable[tuple[str, str]], number: int, text: str) -> None:
        """Add the cells of columns that are named for indicators, and whatever has an indicator's form in the rest."""
        used = False
        for column, cell in cells:
            if _VALUE_COLUMN.fullmatch(column) and cell.strip(" -"):
                self._add_entry(cell, number)
                used = True
            elif not _OTHER_COLUMN.fullmatch(column):
                used |= self._keep(_by_form(cell)[0])
        if text.strip(",;\t| ") and not used:
            self.unused.append(_not_understood(text, number))

    def _add_entry(self, text: str, number: int) -> None:
        entry = _BULLET.sub("", text.strip()).strip("\"'`“”,; ").removeprefix("*.")
        is_path = _PATH.match(entry) and not re.search(r"[,;\t]", entry)
        found, rest = ([], entry) if is_path else _by_form(entry)
        if self._keep(found):
            self.unused += [SweepLine(None, line=number, left_out=shortened(rest, 200))] if rest else []
            return
        for name in filter(None, (each.strip("\"' ") for each in re.split(r"[,;\t]", indicators.refang(entry)))):
            fits = _SHORTEST_NAME <= len(name) <= _LONGEST_NAME and (is_path or len(name.split()) <= _MOST_WORDS)
            if fits and any(map(str.isalnum, name)) and not name.endswith(":") and not _MISTYPED.fullmatch(name):
                self._keep([ListedIndicator(NAME, name)])
            else:
                self.unused.append(_not_understood(name, number))

    def _keep(self, found: list[ListedIndicator]) -> bool:
        for each in found:
            self._found.setdefault((each.kind, each.value.casefold()), each)
        if len(self._found) > MOST_INDICATORS:
            raise ToolError(f"The list has more than the limit of {MOST_INDICATORS:,} indicators. Split it.")
        return bool(found)


def _by_form(text: str) -> tuple[list[ListedIndicator], str]:
    """Return what can be told by its form alone, and the words that are left."""
    found, left = list[ListedIndicator](), list[str]()

    def take_range(match: re.Match[str]) -> str:
        with suppress(ValueError):
            found.append(ListedIndicator(RANGE, str(ip_network(match[0], strict=False))))
            return " "
        return match[0]

    for written in _SPAN.sub(_as_ranges, text).split():
        without_ranges, ranges = _RANGE.subn(take_range, indicators.refang(written))
        word = without_ranges if ranges else written
        done = 0
        for each in indicators.find(word):
            if each.start < done:
                continue
            kind, value, end = each.kind, each.value, each.end
            # Lists often leave out a URL's scheme.
            if kind in (IndicatorKind.DOMAIN, IndicatorKind.IP) and (path := _URL_PATH.match(word, end)):
                kind, value, end = IndicatorKind.URL, value + indicators.refang(path[0]), path.end()
            found.append(ListedIndicator(kind, value))
            left += re.split(r"[,;|]", word[done : each.start])
            done = end
        left += re.split(r"[,;|]", word[done:])
    left = [bare for each in left if any(map(str.isalnum, bare := each.strip("\"'`()[]<>.:")))]
    files = [each for each in left if found and indicators.is_file_name(each)]
    found += [ListedIndicator(NAME, each) for each in files]
    return found, " ".join(each for each in left if not indicators.is_file_name(each))


def _as_ranges(span: re.Match[str]) -> str:
    """Return the ranges that cover the addresses from a first to a last, or the text as it is if they are no span."""
    with suppress(ValueError):
        return " ".join(map(str, summarize_address_range(ip_address(span[1]), ip_address(span[2]))))
    return span[0]


def _header(line: str, separator: str) -> list[str]:
    """Return the names of a table's columns, or nothing if the line does not name them."""
    names = list(map(_plain, _cells(line, separator)))
    # Alone on a line, these could be accounts.
    is_header = any(map(_VALUE_COLUMN.fullmatch, names)) and names not in (["user"], ["host"], ["account"])
    return names if is_header and not _by_form(line)[0] else []


def _cells(line: str, separator: str) -> Iterator[str]:
    try:
        return iter(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return iter([line])


def _holds_values(name: str, value: Any) -> bool:
    if isinstance(value, list) and not any(isinstance(each, dict) for each in value):
        return any(_VALUE_COLUMN.fullmatch(each) for each in (name, name[:-1], name[:-2])) and name != "hosts"
    return isinstance(value, dict | list)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def _json(text: str) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text) if text.lstrip().startswith(("{", "[")) else None
    return None


def _not_understood(text: str, number: int) -> SweepLine:
    return SweepLine(None, line=number, not_understood=shortened(text, 200))
