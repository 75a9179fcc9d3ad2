"""Find the indicators of a list in the view `event_rows`. This runs in a worker process."""

import re
from bisect import insort
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING, Any

from casework.analysis.indicators import IndicatorKind
from casework.detection.rules import TextTest
from casework.detection.sweep.lists import NAME, RANGE, IndicatorList, ListedIndicator
from casework.detection.text_search import LiteralSearch
from casework.records.errors import ToolError
from casework.records.sweeps import SweepLine
from casework.system.home import resource_text

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_FETCH_EVENTS = 4096
_MOST_REFS, _MOST_NAMES = 5, 20
_NO_TIME = 2**63
_ADDRESS_FORMS = {4: r"[0-9][0-9.]{5,}[0-9]", 6: r"[0-9a-f:]*::[0-9a-f:]*|(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"}

# What may stand before and after a value for it to be whole. In a URL, an escape such as %2f can be the separator.
_ESCAPE = "|(?<=%[0-4][0-9a-f])"
_END_OF_NAME = r"(?![\w-]|\.\w)"
_EDGES = {
    kind: (re.compile(before).match, re.compile(after).match)
    for kind, (before, after) in {
        IndicatorKind.IP: (rf"(?<![^\W_])(?<!\d\.){_ESCAPE}|(?<=\\[nrt])", r"(?![^\W_]|\.\d)"),
        IndicatorKind.HASH: (rf"(?<![^\W_]){_ESCAPE}|(?<=\\[nrt])|(?<=0x)", r"(?![^\W_])"),
        IndicatorKind.CVE: ("", r"(?!\d)"),
        IndicatorKind.DOMAIN: (rf"(?<![\w-]){_ESCAPE}", _END_OF_NAME),
        IndicatorKind.EMAIL: (rf"(?<![\w+-])(?<!\w\.){_ESCAPE}", _END_OF_NAME),
        IndicatorKind.URL: (r"(?<![\w.-])", _END_OF_NAME),
        # A dot may follow, as the ending of a program or the domain of a host does.
        NAME: (rf"(?<!\w)(?<!\w[.-]){_ESCAPE}|(?=\W)", r"(?!\w|-\w)|(?<=\W)"),
    }.items()
}


@dataclass(slots=True)
class _Sightings:
    events: int = 0
    last: int = -_NO_TIME
    # Each is a time, the record's place among the files, and its ref.
    earliest: list[tuple[int, int, str]] = field(default_factory=list)
    hosts: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    addresses: set[str] = field(default_factory=set)

    def add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        for _, _, time, place, ref, host, source, repeats in rows:
            self.events += repeats
            self.hosts.add(host or "")
            self.sources.add(source)
            if time is None:
                time = _NO_TIME
            elif time > self.last:
                self.last = time
            if len(self.earliest) < _MOST_REFS or time <= self.earliest[-1][0]:
                insort(self.earliest, (time, place, ref))
                del self.earliest[_MOST_REFS:]

    def line(self, indicator: ListedIndicator) -> SweepLine:
        addresses = self.addresses if indicator.kind == RANGE else set()
        names = [sorted(each - {""}) for each in (addresses, self.hosts, self.sources)]
        return SweepLine(
            True,
            indicator.value,
            indicator.kind,
            self.events,
            _time_text(self.earliest[0][0]),
            _time_text(self.last),
            addresses=tuple(names[0][:_MOST_NAMES]),
            hosts=tuple(names[1][:_MOST_NAMES]),
            sources=tuple(names[2][:_MOST_NAMES]),
            refs=tuple(ref for _, _, ref in self.earliest),
            more=any(len(each) > _MOST_NAMES for each in names),
        )


def sweep_events(text: str, searched: str, connection: "Connection") -> Generator[int, None, list[SweepLine]]:
    """Yield how many events have been searched, and return the output's lines, with the most events first.

    `searched` says what the events cover. Raises `ToolError` if the text holds no indicator, or too many.
    """
    listed = IndicatorList(text)
    if not (wanted := listed.indicators):
        raise ToolError(
            "No indicator was understood. Give addresses, ranges, domains, URLs, hashes or names, one a line."
        )
    ranges = _RangeSearch([each for each in wanted if _is_range(each)])
    twins: dict[TextTest, list[ListedIndicator]] = defaultdict(list)
    for each in (each for each in wanted if not _is_range(each)):
        twins[TextTest("", contains=_spellings(each))].append(each)
    literals, seen, done = LiteralSearch(twins), defaultdict[ListedIndicator, _Sightings](_Sightings), 0
    cursor = connection.execute(resource_text("detection/sweep.sql").replace("$addresses", ranges.sql))
    while rows := cursor.fetchmany(_FETCH_EVENTS):
        for test, positions in literals.search([row[0] for row in rows]).items():
            for each in twins[test]:
                candidates = map(rows.__getitem__, dict.fromkeys(positions))
                if whole := [row for row in candidates if _holds_whole(row[0], test.contains, each.kind)]:
                    seen[each].add(whole)
        for each, (found, addresses) in ranges.search(rows).items():
            seen[each].add(found.values())
            seen[each].addresses |= addresses
        yield (done := done + len(rows))
    hits = sorted((seen[each].line(each) for each in wanted if each in seen), key=lambda line: -line.events)
    misses = (SweepLine(False, each.value, each.kind, searched=searched) for each in wanted if each not in seen)
    return [*hits, *listed.unused, *misses]


class _RangeSearch:
    """Finds addresses by their number, for ranges and for IPv6, which has many spellings."""

    def __init__(self, wanted: Sequence[ListedIndicator]) -> None:
        # By IP version and number of free bits, and then by the leading bits.
        self._ranges: dict[tuple[int, int], dict[int, list[ListedIndicator]]] = defaultdict(dict)
        for each in wanted:
            network = ip_network(each.value)
            bits = network.max_prefixlen - network.prefixlen
            self._ranges[network.version, bits].setdefault(int(network.network_address) >> bits, []).append(each)
        forms = "|".join(_ADDRESS_FORMS[each] for each in sorted({version for version, _ in self._ranges}))
        self.sql = f"list_distinct(regexp_extract_all(searched, '{forms}'))" if forms else "NULL"
        self._holding = lru_cache(maxsize=200_000)(lambda text: tuple(self._ranges_holding(text)))

    def search(self, rows: Sequence[tuple[Any, ...]]) -> dict[ListedIndicator, tuple[dict[str, Any], set[str]]]:
        """Return, for each range that is met, its rows by their ref and its addresses."""
        found: dict[ListedIndicator, tuple[dict[str, Any], set[str]]] = defaultdict(lambda: ({}, set()))
        for row in rows if self._ranges else ():
            for text in row[1]:
                for each, address in self._holding(text):
                    found[each][0][row[4]] = row
                    found[each][1].add(address)
        return found

    def _ranges_holding(self, text: str) -> Iterator[tuple[ListedIndicator, str]]:
        with suppress(ValueError):
            address = ip_address(text)
            for (version, bits), starts in self._ranges.items():
                if version == address.version:
                    yield from ((each, str(address)) for each in starts.get(int(address) >> bits, ()))


def _is_range(indicator: ListedIndicator) -> bool:
    return indicator.kind == RANGE or (indicator.kind == IndicatorKind.IP and ":" in indicator.value)


def _spellings(indicator: ListedIndicator) -> tuple[str, ...]:
    value = indicator.value.casefold()
    if indicator.kind == IndicatorKind.URL:
        # Many logs leave out the scheme, and none has the fragment.
        return (re.sub(r"^\w+://|#.*", "", value).rstrip("/") or value,)
    # A field that is a list is searched as JSON, which doubles a backslash.
    return tuple(dict.fromkeys([value, value.replace("\\", "\\\\")]))


def _holds_whole(text: str, spellings: Iterable[str], kind: str) -> bool:
    text, (before, after) = text.casefold(), _EDGES[kind]
    for value in spellings:
        at = -1
        while (at := text.find(value, at + 1)) >= 0:
            if after(text, at + len(value)) and before(text, at):
                return True
    return False


def _time_text(microseconds: int) -> str | None:
    if abs(microseconds) == _NO_TIME:
        return None
    return f"{(datetime(1970, 1, 1) + timedelta(microseconds=microseconds)).isoformat()}Z"  # noqa: DTZ001 (it is UTC)
