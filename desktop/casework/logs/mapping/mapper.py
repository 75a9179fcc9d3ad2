"""Fill the shared columns of a file's records, by the rules of their formats."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice, pairwise, repeat
from operator import attrgetter, not_
from typing import Any

import msgspec

from casework.logs.collections.host import HostFacts
from casework.logs.events import FILLED_COLUMNS, OUTCOMES, actions
from casework.logs.fields import Fields
from casework.logs.mapping.addresses import forwarded_client, valid_address
from casework.logs.mapping.definitions import EventRule, FormatCatalog, LogFormat
from casework.logs.mapping.recognition import Group, RecordRecogniser
from casework.logs.mapping.templates import Column, FieldBatch, Template, fill_first, first_of
from casework.logs.parser import LogFile, LogRecord, ParseResult

_FROM_RECORD = ("number", "record", "table", "format", "timestamp", "fields", "raw", "inner_text", "parse_error")
_FROM_FORMAT = (*FILLED_COLUMNS, "proxy_ip", "id")
# One row of `events` before it is stored. `id` is the record's own identifier, if its format has one.
Event: Any = msgspec.defstruct(
    "Event", [(name, Any, None) for name in (*_FROM_RECORD, *_FROM_FORMAT)], omit_defaults=True, gc=False
)

_BATCH = 4096
_BATCH_CHARACTERS = 1 << 23
# No ordinary message is this long, and matching patterns against one could be slow.
_LONGEST_MATCHED = 20_000
_FIELDS_IN_A_SUMMARY = 12
_CHECKS: dict[str, Callable[[str], str | None]] = {
    "source_ip": valid_address,
    "dest_ip": valid_address,
    "action": lambda word: word if word in actions() else None,
    "outcome": lambda word: word if word in OUTCOMES else None,
}
_FORWARDED_NOTE = (
    "Behind a proxy, source_ip is taken from the forwarded header, which can be forged. proxy_ip has the proxy."
)
_NOT_FORWARDED_NOTE = (
    "A forwarded header from an outside address can be forged, so source_ip is that address. See forwarded_for."
)
_WITH_UIDS = ("auditd", "journal")
_kind_of = attrgetter("host", "process", "action", "outcome")

# Records, and the rules that they all passed.
_Matched = tuple[tuple[EventRule, ...], list[LogRecord]]


class EventMapper:
    """Turns the records of one file into events."""

    def __init__(self, log_file: LogFile, parsed: ParseResult, catalog: FormatCatalog) -> None:
        self._log_file, self._parsed, self._catalog = log_file, parsed, catalog
        self._recogniser = RecordRecogniser(log_file, catalog, parsed.format)
        self._rule_indexes: dict[str, _RuleIndex] = {}
        # The format and table of the records that could not be parsed: those of most of the others.
        self._usual = parsed.format, catalog[parsed.format].table
        # The kinds of event that were logged in their own right. See `_settled`.
        self._kinds: set[object] = set()
        # The names of the records' own fields in each table, in the order in which they were met.
        self.field_names: dict[str, dict[str, None]] = {}

    def batches(self) -> Iterator[list[Any]]:
        """Yield the events in the order of the file, some thousands at a time."""
        held: tuple[list[Any], list[Any]] | None = None
        # The next batch is prepared before this one is mapped, so a preparer can complete a record from a later one.
        prepared = ((records, self._recogniser.groups(records)) for records in self._numbered_batches())
        for (records, groups), _ in pairwise(chain(prepared, [([], [])])):
            mapped = self._events(records, groups)
            if held:
                yield self._settled(*held)
            held = mapped
        if held:
            yield self._settled(*held)

    def _settled(self, events: list[Any], fallbacks: list[Any]) -> list[Any]:
        """Take the action and outcome from the events of a fallback rule, if the program logs them itself too.

        PAM and sshd both log a failed password, and it must count once.
        """
        for event in fallbacks:
            if _kind_of(event) in self._kinds:
                event.action = event.outcome = None
        return events

    def _numbered_batches(self) -> Iterator[list[LogRecord]]:
        count, by_line = 0, self._parsed.by_line
        while True:
            batch, size = [], 0
            for record in islice(self._parsed.rows, _BATCH):
                count += 1
                record.number = record.record if by_line else count
                batch.append(record)
                if (size := size + len(record.raw)) > _BATCH_CHARACTERS:
                    break
            if not batch:
                return
            yield batch

    def _events(self, records: list[LogRecord], groups: Sequence[Group]) -> tuple[list[Any], list[Any]]:
        """Return the events of a batch, and those of them that a fallback rule made."""
        parsed = [record for record in records if not record.parse_error]
        times = self._log_file.context.timestamps.read_all([(each.time, each.outer_time) for each in parsed])
        own_format = self._catalog[self._parsed.format]
        for record, time in zip(parsed, times, strict=True):
            record.timestamp, record.table = time, record.table or own_format.table
        # Coverage does not warn of such a format's records that have no time.
        if own_format.time_is_optional and any(each.time and not each.timestamp for each in parsed):
            self._log_file.context.note("Some records give a time that could not be read.")
        events: list[Any] = []
        fallbacks: list[Any] = []
        for log_format, group in groups:
            if log_format.name not in self._rule_indexes:
                self._rule_indexes[log_format.name] = _RuleIndex(log_format, self._log_file.name)
            index = self._rule_indexes[log_format.name]
            for rules, matched in index.matched(group):
                events += (filled := self._filled(log_format, rules, matched))
                if any(rule.is_fallback for rule in rules):
                    fallbacks += filled
                elif index.has_fallbacks:
                    self._kinds.update(map(_kind_of, filled))
        self._note_field_names(parsed)
        if len(parsed) < len(records):
            events += self._unparsed(records, parsed)
        events.sort(key=attrgetter("number"))
        return events, fallbacks

    def _note_field_names(self, records: Sequence[LogRecord]) -> None:
        for table, names in dict.fromkeys([(record.table, tuple(record.fields)) for record in records]):
            self.field_names.setdefault(table, {}).update(dict.fromkeys(names))

    def _unparsed(self, records: Sequence[LogRecord], parsed: Sequence[LogRecord]) -> list[Any]:
        if parsed:
            self._usual = Counter((each.format, each.table) for each in parsed).most_common(1)[0][0]
        (name, table), host = self._usual, self._log_file.collection.host or None
        return [
            Event(
                each.number,
                each.record,
                table,
                name,
                None,
                {},
                each.raw,
                None,
                each.parse_error,
                summary=each.raw,
                host=host,
            )
            for each in records
            if each.parse_error
        ]

    def _filled(self, log_format: LogFormat, rules: Sequence[EventRule], records: list[LogRecord]) -> list[Any]:
        batch = FieldBatch([record.fields for record in records], self._log_file.name, log_format.values)
        templates: dict[str, list[Template]] = {"id": log_format.id}
        for each in (*(rule.columns for rule in rules), *log_format.defaults):
            for name, listed in each.items():
                templates[name] = [*templates.get(name, ()), *listed]
        summaries = templates.pop("summary", [])
        columns = {name: fill_first(listed, batch, _CHECKS.get(name)) for name, listed in templates.items()}
        if any(outer_hosts := [record.outer_host for record in records]):
            columns["host"] = first_of(columns.get("host"), outer_hosts)
        if (collection := self._log_file.collection).host:
            columns |= _on_host(columns, collection, log_format.name, len(records))
        if any(headers := columns.get("forwarded_for") or []):
            columns["source_ip"], columns["proxy_ip"] = self._clients(columns.get("source_ip"), headers)
        batch.shared = {name: columns.get(name) for name in FILLED_COLUMNS}
        columns["summary"] = _summaries(fill_first(summaries, batch), batch.rows, columns.get("proxy_ip"))
        from_records = zip(*map(attrgetter(*_FROM_RECORD), records), strict=True)
        return list(map(Event, *from_records, *(columns.get(name) or repeat(None) for name in _FROM_FORMAT)))

    def _clients(self, peers: Column | None, headers: Column) -> tuple[Column, Column]:
        """Return the address of each client, and of its proxy if a forwarded header named the client."""
        peers = peers or [None] * len(headers)
        clients = [header and forwarded_client(peer, header) for peer, header in zip(peers, headers, strict=True)]
        if any(clients):
            self._log_file.context.note(_FORWARDED_NOTE)
        if any(
            header and not client and header != peer
            for peer, header, client in zip(peers, headers, clients, strict=True)
        ):
            self._log_file.context.note(_NOT_FORWARDED_NOTE)
        return first_of(clients, peers), [client and peer for client, peer in zip(clients, peers, strict=True)]


def _on_host(columns: Mapping[str, Column | None], facts: HostFacts, format_name: str, count: int) -> dict[str, Column]:
    """Return the columns that a file's collection completes: the host, and the names of accounts that are numbers."""
    hosts = columns.get("host") or [None] * count
    changed: dict[str, Column] = {"host": [host or facts.host for host in hosts]}
    if ids := columns.get("id"):
        # An id is unique only on its own host.
        changed["id"] = [
            each if host or not each else f"{facts.host} {each}" for each, host in zip(ids, hosts, strict=True)
        ]
    for name in ("user", "actor") if facts.accounts else ():
        if values := columns.get(name):
            known = facts.accounts.keys() & set(values)
            # In most logs, such as a web server's, a user who is a number is no account of the host.
            names = {each: facts.accounts[each] for each in known if format_name in _WITH_UIDS or not each.isdigit()}
            changed[name] = [names.get(each or "", each) for each in values]
    return changed


def _summaries(filled: Column | None, rows: Sequence[Fields], proxies: Column | None) -> Column:
    summaries = filled or [None] * len(rows)
    if not all(summaries):
        summaries = [summary or _listing(fields) for summary, fields in zip(summaries, rows, strict=True)]
    if not proxies:
        return summaries
    return [
        f"{summary} (the address is from the forwarded header, through {proxy})" if proxy else summary
        for summary, proxy in zip(summaries, proxies, strict=True)
    ]


def _listing(fields: Fields) -> str:
    """Return the first fields that have values, as the summary of a record for which no template gives one."""
    named = [
        f"{name}: {value}" for name, value in islice(fields.items(), 2 * _FIELDS_IN_A_SUMMARY) if value or value == 0
    ]
    return "; ".join(named[:_FIELDS_IN_A_SUMMARY]) or "An empty record"


class _RuleIndex:
    """Finds the rules that records pass. The field that most rules test narrows the rules that are tried."""

    def __init__(self, log_format: LogFormat, file_name: str) -> None:
        self._rules, self._values, self._file_name = log_format.rules, log_format.values, file_name
        tested = Counter(name for rule in self._rules for name in rule.tests)
        self._main = max(tested, key=tested.__getitem__, default="")
        self._candidates: dict[str | None, tuple[EventRule, ...]] = {}
        self.has_fallbacks = any(rule.is_fallback for rule in self._rules)

    def matched(self, records: list[LogRecord]) -> Iterator[_Matched]:
        """Yield the records in groups that pass the same rules."""
        for candidates, group in self._by_candidates(records):
            groups: list[tuple[tuple[EventRule, ...], list[LogRecord], FieldBatch]] = [((), group, self._batch(group))]
            for rule in candidates:
                groups = [each for before in groups for each in self._split(rule, *before)]
            yield from ((rules, passed) for rules, passed, _ in groups)

    def _by_candidates(self, records: list[LogRecord]) -> Iterable[_Matched]:
        if not self._main:
            return [(tuple(self._rules), records)]
        field = next(rule.tests[self._main].field for rule in self._rules if self._main in rule.tests)
        values = field.fill(self._batch(records)) or [None] * len(records)
        groups: dict[tuple[EventRule, ...], list[LogRecord]] = {}
        by_value = {value: groups.setdefault(self._rules_for(value), []) for value in dict.fromkeys(values)}
        for record, value in zip(records, values, strict=True):
            by_value[value].append(record)
        return groups.items()

    def _rules_for(self, value: str | None) -> tuple[EventRule, ...]:
        if value not in self._candidates:
            if len(self._candidates) > _BATCH:
                self._candidates.clear()
            self._candidates[value] = tuple(
                rule for rule in self._rules if self._main not in rule.tests or rule.tests[self._main].accepts(value)
            )
        return self._candidates[value]

    def _split(
        self, rule: EventRule, rules: tuple[EventRule, ...], records: list[LogRecord], batch: FieldBatch
    ) -> Iterator[tuple[tuple[EventRule, ...], list[LogRecord], FieldBatch]]:
        """Yield the records that pass a rule, and then those that do not. A pattern's groups are added as fields."""
        passes: list[Any] = [True] * len(records)
        for test in (test for name, test in rule.tests.items() if name != self._main):
            values = test.field.fill(batch) or [None] * len(records)
            if not (accepted := set(filter(test.accepts, set(values)))):
                passes = []
                break
            passes = [passed and value in accepted for passed, value in zip(passes, values, strict=True)]
        for name, pattern in rule.patterns.items() if any(passes) else ():
            texts: list[Any] = batch.column(name) or [None] * len(records)
            if all(passes) and all(texts) and max(map(len, texts), default=0) < _LONGEST_MATCHED:
                passes = list(map(pattern.fullmatch, texts))
            else:
                passes = [
                    passed and text and len(text) < _LONGEST_MATCHED and pattern.fullmatch(text)
                    for passed, text in zip(passes, texts, strict=True)
                ]
            for record, found in compress(zip(records, passes, strict=True), passes):
                record.fields.update({group: text for group, text in found.groupdict().items() if text is not None})
        if not any(passes):
            yield rules, records, batch
            return
        passed = list(compress(records, passes))
        yield (
            (*rules, rule),
            passed,
            batch if len(passed) == len(records) and not rule.patterns else self._batch(passed),
        )
        if failed := list(compress(records, map(not_, passes))):
            yield rules, failed, self._batch(failed)

    def _batch(self, records: Sequence[LogRecord]) -> FieldBatch:
        return FieldBatch([record.fields for record in records], self._file_name, self._values)
