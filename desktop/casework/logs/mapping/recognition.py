"""Find the format of each record, and take it out of its wrappers, such as a syslog header or a SIEM's export."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from itertools import islice

from casework.logs.fields import Fields, flattened, json_fields, key, pairs
from casework.logs.formats import auditd, cef, cisco_asa, elastic, journal, syslog, windows, zeek
from casework.logs.mapping.definitions import FormatCatalog, LogFormat
from casework.logs.mapping.templates import FieldBatch, fill_first
from casework.logs.mapping.time_field import TimeFinder, time_finder
from casework.logs.parser import LogFile, LogRecord
from casework.logs.timestamps import WrittenTime

# Completes the fields of one record, in the order of the file. It raises `ValueError` if the record is not valid.
Prepare = Callable[[Fields], Fields]
Group = tuple[LogFormat, list[LogRecord]]

# What a format file's `prepare` can name. Each is called once for a file.
_PREPARERS: dict[str, Callable[[LogFile], Prepare]] = {
    "auditd": auditd.preparer,
    "cef": cef.preparer,
    "cisco_asa": cisco_asa.preparer,
    "elastic": elastic.preparer,
    "journal": journal.preparer,
    "syslog": syslog.preparer,
    "windows": windows.preparer,
    "zeek": zeek.preparer,
}
PLAIN = "text"
_DEEPEST = 6
_MOST_PREFIXES = 3
_SAMPLED = 200
_MOST_SHAPES = 10_000
# A pattern's group of this name only carries text to `inner` or `pairs`, and is not kept as a field.
_CARRIED = "record"
_JOINED_NOTE = "The export joined several log lines into one record. Only the first fills the columns: see raw."


class LineMatcher:
    """Splits lines into fields, by the first format whose pattern fits. It tries the formats that it has met first."""

    def __init__(self, catalog: FormatCatalog, *met: LogFormat, depth: int = 0) -> None:
        self._catalog, self._depth = catalog, depth
        self._met: list[LogFormat] = []
        for each in met:
            self._meet(each)
        self._inner: LineMatcher | None = None

    def match(self, text: str) -> tuple[LogFormat, Fields] | None:
        """Return a line's format and fields, or None. A prefix counts only if a record of a known format follows it."""
        for each in self._met:
            for pattern in each.patterns:
                if (found := pattern.fullmatch(text)) and (not each.only_wraps or self._holds_record(each, found)):
                    return each, found.groupdict()
        new = self._catalog.of_line(text)
        if new and new.priority >= 0:
            self._meet(new)
        # A format with a priority below 0 fits many lines, so it comes after the loose patterns.
        strict = [(new, pattern) for pattern in new.patterns] if new else []
        loose = [(each, pattern) for each in self._met for pattern in each.loose_patterns]
        for each, pattern in [*strict, *loose] if new and new.priority >= 0 else [*loose, *strict]:
            if (found := pattern.fullmatch(text)) and (not each.only_wraps or self._holds_record(each, found)):
                return each, found.groupdict()
        return None

    def _meet(self, new: LogFormat) -> None:
        """Try a format first from now on. A wrapper's pattern also fits lines of the formats that outrank it."""
        outranking = [each for each in self._catalog.formats if new.inner and each.priority > max(0, new.priority)]
        self._met = [each for each in self._catalog.formats if each is new or each in (*self._met, *outranking)]

    def _holds_record(self, wrapper: LogFormat, found: re.Match[str]) -> bool:
        """Return whether a record follows a prefix. A line of plain text with a time is one only in a file of such."""
        inner = (found.groupdict().get(wrapper.inner[0]) or "").strip()
        if inner.startswith("{") and json_fields(inner):
            return True
        if self._depth >= _MOST_PREFIXES:
            return False
        plain = [each for each in self._met if each.name == PLAIN]
        self._inner = self._inner or LineMatcher(self._catalog, *plain, depth=self._depth + 1)
        return self._inner.match(inner) is not None


class RecordRecogniser:
    """Sorts the records of one file by their formats, and gives each its fields and the text of its time."""

    def __init__(self, log_file: LogFile, catalog: FormatCatalog, default: str) -> None:
        self._log_file, self._catalog, self._default = log_file, catalog, catalog[default]
        self._by_shape: dict[tuple[str, ...], LogFormat | None] = {}
        self._matchers: dict[str, LineMatcher] = {}
        self._preparers: dict[str, Prepare] = {}
        self._time_finders: dict[str, TimeFinder] = {}

    def groups(self, records: Sequence[LogRecord]) -> list[Group]:
        """Return the records by format. Those that could not be parsed are left out, and have a `parse_error`."""
        parsed = [record for record in records if not record.parse_error]
        self._name_formats([record for record in parsed if not record.format], self._default)
        return [group for each in self._by_format(parsed) for group in self._unwrapped(*each, depth=0) if group[1]]

    def _by_format(self, records: Sequence[LogRecord]) -> list[Group]:
        by_name: dict[str, list[LogRecord]] = {}
        for record in records:
            by_name.setdefault(record.format, []).append(record)
        return [(self._catalog[name], group) for name, group in by_name.items()]

    def _name_formats(self, records: Sequence[LogRecord], otherwise: LogFormat | None) -> None:
        """Set the format of each record from the names of its fields.

        JSON leaves out empty fields, so a record that shows no format gets that of the others if most of its fields
        are theirs too.
        """
        if len(self._by_shape) > _MOST_SHAPES:
            self._by_shape.clear()
        shapes = [tuple(record.fields) for record in records]
        counts, names = Counter(shapes), dict[LogFormat, set[str]]()
        for shape, _ in counts.most_common():
            if shape not in self._by_shape:
                self._by_shape[shape] = self._catalog.known_by(shape)
            if known := self._by_shape[shape]:
                names.setdefault(known, set()).update(shape)
        chosen = {}
        for shape in counts:
            alike = (each for each, theirs in names.items() if 4 * len(theirs.intersection(shape)) > 3 * len(shape))
            found = self._by_shape[shape] or next(alike, otherwise)
            chosen[shape] = found.name if found else ""
        for record, shape in zip(records, shapes, strict=True):
            record.format = chosen[shape]

    def _unwrapped(self, log_format: LogFormat, records: list[LogRecord], depth: int) -> Iterator[Group]:
        records = self._prepared(log_format, records)
        if log_format.pairs:
            self._name_formats(records, log_format)
            for other, group in self._by_format([each for each in records if each.format != log_format.name]):
                yield from self._unwrapped(other, group, depth + 1) if depth < _DEEPEST else [(other, group)]
            records = [each for each in records if each.format == log_format.name]
        self._find_times(log_format, records)
        for name in log_format.inner if depth < _DEEPEST else ():
            wrapped, records = self._take_inner(log_format, name, records)
            for inner, group in self._by_format(wrapped):
                yield from self._unwrapped(inner, group, depth + 1)
        if log_format.only_wraps:
            for record in records:
                record.parse_error = f"its {log_format.title} holds no record of a known format"
        else:
            yield log_format, records

    def _prepared(self, log_format: LogFormat, records: list[LogRecord]) -> list[LogRecord]:
        for record in records if log_format.table else ():
            record.table = (log_format.keeps_outer_table and record.table) or log_format.table
        for record in records if log_format.pairs else ():
            if "=" in (text := str(record.fields.get(log_format.pairs))):
                record.fields = _merged(record.fields, pairs(text))
            record.fields.pop(_CARRIED, None)
        if not log_format.prepare:
            return records
        if log_format.prepare not in self._preparers:
            self._preparers[log_format.prepare] = _PREPARERS[log_format.prepare](self._log_file)
        prepare = self._preparers[log_format.prepare]
        for record in records:
            try:
                record.fields = prepare(record.fields)
            except ValueError as error:
                record.parse_error = str(error)
        return [record for record in records if not record.parse_error]

    def _find_times(self, log_format: LogFormat, records: list[LogRecord]) -> None:
        """Set each record's time from the fields that its format names, or else from the likeliest field."""
        for templates, zone in ((log_format.utc_time, UTC), (log_format.time, None)):
            if templates and (records := [record for record in records if not record.time]):
                texts = fill_first(templates, self._batch(log_format, records))
                for record, text in zip(records, texts or (), strict=False):
                    record.time = (text, zone) if text else None
        if log_format.find_time:
            records = [record for record in records if not record.time]
            if records and not (find := self._time_finders.get(log_format.name)):
                sample = [record.fields for record in islice(records, _SAMPLED)]
                find = self._time_finders[log_format.name] = time_finder(sample, self._log_file.context)
            for record in records:
                record.time = find(record.fields) if find else None

    def _take_inner(
        self, wrapper: LogFormat, name: str, records: list[LogRecord]
    ) -> tuple[list[LogRecord], list[LogRecord]]:
        """Return the records whose field `name` holds a record of a known format, as that record, and then the rest."""
        batch = self._batch(wrapper, records)
        is_built = name.startswith("$")
        actual = name if is_built else batch.names.get(key(name), [name])[0]
        texts = batch.column(name) if is_built else [record.fields.get(actual) for record in records]
        nested = any(each.startswith(f"{name}.") for names in batch.names.values() for each in names)
        is_prefix = wrapper.only_wraps and bool(wrapper.patterns)
        expected = (wrapper, self._catalog[PLAIN]) if is_prefix else ()
        matcher = self._matchers.setdefault(wrapper.name, LineMatcher(self._catalog, *expected))
        inners: dict[int, LogRecord] = {}
        closed = {position for test in wrapper.no_inner for position in test.positions(batch)}
        for position, (record, text) in enumerate(zip(records, texts or (), strict=False)):
            if position in closed:
                continue
            if type(text) is str:
                if text.startswith("{") and (fields := json_fields(text)) is not None:
                    inners[position] = LogRecord(0, text, fields)
                elif found := self._inner_line(matcher, text.strip()):
                    # Behind a header, "main.go:12:" is the program's own text, and not a prefix of grep's.
                    if found[0].only_wraps and wrapper.patterns and not is_prefix:
                        continue
                    # Bare pairs say less than a wrapper's own fields, unless their names show a format.
                    is_bare = found[0].pairs and not found[0].understood and not is_prefix
                    named = (pairs(text), "") if is_bare else (found[1], found[0].name)
                    inners[position] = LogRecord(0, text, *named)
            elif nested and (fields := _below(record.fields, f"{name}.")):
                inners[position] = LogRecord(0, "", fields)
        if not inners:
            return [], records
        unknown = self._catalog["json"] if wrapper.only_wraps else None
        self._name_formats([inner for inner in inners.values() if not inner.format], unknown)
        hosts = fill_first([each for columns in wrapper.defaults for each in columns.get("host", ())], batch)
        for position, inner in inners.items():
            _replace_by_inner(records[position], inner, actual, hosts[position] if hosts else None)
        taken = {position for position, inner in inners.items() if inner.format}
        return [records[position] for position in sorted(taken)], [
            record for position, record in enumerate(records) if position not in taken
        ]

    def _inner_line(self, matcher: LineMatcher, text: str) -> tuple[LogFormat, Fields] | None:
        """Return the format and fields of a wrapped text. Of several records that were joined, the first is read."""
        found = matcher.match(text)
        if found and "\n" in text:
            first, *others = (matcher.match(line.rstrip()) for line in text.split("\n", _SAMPLED)[:_SAMPLED])
            if first and first[0] is found[0] and any(each and each[0] is found[0] for each in others):
                self._log_file.context.note(_JOINED_NOTE)
                return first
        return found

    def _batch(self, log_format: LogFormat, records: Sequence[LogRecord]) -> FieldBatch:
        return FieldBatch([record.fields for record in records], self._log_file.name, log_format.values)


def _replace_by_inner(record: LogRecord, inner: LogRecord, name: str, host: str | None) -> None:
    """Give a wrapper's record the fields of the record inside it. If that has a format, the record takes it."""
    outer = record.fields
    if not inner.raw and not inner.format:
        return
    if not inner.raw:
        outer = {each: value for each, value in outer.items() if not each.startswith(f"{name}.")}
    elif name == _CARRIED or (inner.format and inner.raw.startswith("{")):
        outer.pop(name, None)
    if not inner.format:
        # An export has a column for every field of any record, so an empty one must not hide this record's value.
        record.fields = outer | {each: value for each, value in inner.fields.items() if outer.get(each) in (None, "")}
        return
    outer_time: WrittenTime | None = record.time or record.outer_time
    record.fields, record.format = _merged(inner.fields, outer), inner.format
    record.time, record.outer_time = None, outer_time
    record.outer_host, record.inner_text = host or record.outer_host, inner.raw or record.inner_text


def _merged(first: Fields, second: Fields) -> Fields:
    """Return the fields of both, in order. Where both have a name, the first one's value is kept."""
    return {**first, **second, **first}


def _below(fields: Fields, prefix: str) -> Fields:
    return flattened({name[len(prefix) :]: value for name, value in fields.items() if name.startswith(prefix)})
