"""Load and check the format files. `resources/docs/log-formats.md` describes what they hold."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import translate
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from casework.logs.events import FILLED_COLUMNS, OUTCOMES, actions
from casework.logs.fields import key
from casework.logs.mapping.templates import FieldBatch, Placeholder, Template, WordTables
from casework.system.home import resource, resource_table
from casework.system.text import decode

Texts = str | list[str]
ColumnTemplates = dict[str, list[Template]]

# A line's pattern is tried as part of one pattern for all formats, in which names cannot repeat.
_GROUP_NAME = re.compile(r"\(\?P<\w+>")
_PART = re.compile(r"\(\?&(\w+)\)")


class _FormatFile(Struct, forbid_unknown_fields=True):
    title: str = ""
    extends: str = ""
    table: str = ""
    keeps_outer_table: bool = False
    priority: int = 0
    known_by: Texts = []
    patterns: Texts = []
    loose_patterns: Texts = []
    parts: dict[str, str] = {}
    skip: dict[str, str] = {}
    continues: str = ""
    pairs: str = ""
    prepare: str = ""
    inner: Texts = []
    no_inner: dict[str, Texts] = {}
    only_wraps: bool = False
    time: Texts = []
    utc_time: Texts = []
    find_time: bool | None = None
    time_is_optional: bool = False
    understood: bool = True
    id: Texts = []
    values: dict[str, Texts] = {}
    columns: dict[str, Texts] = {}
    words: dict[str, dict[str, str]] = {}
    rules: list[dict[str, Any]] = field(default_factory=list)


class FieldTest:
    """A test of one field against some values, which ignores case. `*` stands for any text, and "" for no value."""

    def __init__(self, name: str, values: Any, words: WordTables) -> None:
        self.field = Placeholder(name, words)
        texts = {str(value).lower() for value in (values if isinstance(values, list) else [values])}
        self._exact = {text for text in texts if "*" not in text}
        self._wildcards = [translate(re.sub(r"([?[])", r"[\1]", text)) for text in texts - self._exact]

    def accepts(self, value: str | None) -> bool:
        if value is None or (value := value.lower()) in self._exact:
            return value is not None or "" in self._exact
        return any(re.match(pattern, value) for pattern in self._wildcards)

    def positions(self, batch: FieldBatch) -> list[int]:
        """Return the positions of the records that pass."""
        values = self.field.fill(batch) or [None] * len(batch.rows)
        accepted = set(filter(self.accepts, set(values)))
        return [position for position, value in enumerate(values) if value in accepted]


class EventRule:
    """The columns that a format gives to the records which pass some tests. Raises `ValueError` if it is not valid."""

    def __init__(self, rule: Mapping[str, Any], words: WordTables, parts: Mapping[str, str]) -> None:
        tests = msgspec.convert(rule.get("when", {}), dict[str, Any])
        self.tests = {name: FieldTest(name, values, words) for name, values in tests.items()}
        patterns = msgspec.convert(rule.get("match", {}), dict[str, str])
        self._patterns = {name: _with_parts(pattern, parts) for name, pattern in patterns.items()}
        self.is_fallback = bool(rule.get("fallback"))
        columns = {name: value for name, value in rule.items() if name not in ("when", "match", "fallback")}
        self.columns = _column_templates(msgspec.convert(columns, dict[str, Texts]), words)

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        """Return the pattern that each field must match in full. Their named groups become fields."""
        return {name: re.compile(pattern, re.DOTALL) for name, pattern in self._patterns.items()}


class LogFormat:
    """One format file, checked and ready for use. Raises `ValueError` or `re.error` if it is not valid."""

    def __init__(self, name: str, file: _FormatFile, base: "LogFormat | None") -> None:
        self.name, self.title, self.priority = name, file.title or name, file.priority
        self.table, self.pairs, self.prepare = file.table, file.pairs, file.prepare
        self.inner, self.only_wraps = _listed(file.inner), file.only_wraps
        self.known_by = [frozenset(map(key, names.split())) for names in _listed(file.known_by)]
        self.skip = {what: re.compile(pattern) for what, pattern in file.skip.items()}
        self.continues = re.compile(file.continues) if file.continues else None
        parts: dict[str, str] = {}
        for part, pattern in file.parts.items():
            parts[part] = _with_parts(pattern, parts)
        self._patterns, self._loose_patterns = (
            [_with_parts(pattern, parts) for pattern in _listed(each)] for each in (file.patterns, file.loose_patterns)
        )
        self.understood, self.keeps_outer_table = file.understood, file.keeps_outer_table
        self.time_is_optional = file.time_is_optional
        # A line's pattern says where its time is, if it has one.
        self.find_time = not (file.patterns or file.loose_patterns) if file.find_time is None else file.find_time
        self.words: WordTables = {**(base.words if base else {}), **file.words}
        self.values: dict[str, list[Template]] = (base.values if base else {}) | {
            name: [Template(text, self.words) for text in _listed(texts)] for name, texts in file.values.items()
        }
        self.no_inner: list[FieldTest] = [FieldTest(*each, self.words) for each in file.no_inner.items()]
        self.no_inner += base.no_inner if base else []
        self.time, self.utc_time, self.id = (
            [Template(text, self.words) for text in _listed(each)] for each in (file.time, file.utc_time, file.id)
        )
        self.rules: list[EventRule] = [EventRule(rule, self.words, parts) for rule in file.rules] + (
            base.rules if base else []
        )
        # The templates that apply after the rules', in order.
        self.defaults: list[ColumnTemplates] = [_column_templates(file.columns, self.words)]
        self.defaults += base.defaults if base else []
        if self.table and self.table not in resource_table("logs/tables.toml"):
            raise ValueError(f"{self.table} is not one of the documented tables")
        if self.only_wraps and not self.inner:
            raise ValueError("only_wraps needs inner")

    @property
    def any_pattern(self) -> str:
        """Return one pattern, with no named groups, for every line that shows this format."""
        return "|".join(f"(?:{_GROUP_NAME.sub('(?:', pattern)})" for pattern in self._patterns)

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(pattern, re.DOTALL) for pattern in self._patterns]

    @cached_property
    def loose_patterns(self) -> list[re.Pattern[str]]:
        """Return the patterns that are tried only in a file in which other lines have shown this format."""
        return [re.compile(pattern, re.DOTALL) for pattern in self._loose_patterns]

    def check_patterns(self) -> None:
        """Compile every pattern now, and raise `re.error` if one is not valid."""
        _ = self.patterns, self.loose_patterns, re.compile(self.any_pattern), [rule.patterns for rule in self.rules]


class FormatCatalog:
    """Every format, by name. The analyst's own come first, and replace a built-in one of the same name."""

    def __init__(self, own: Mapping[str, bytes]) -> None:
        built_in = {path.stem: path.read_bytes() for path in resource("logs/formats").glob("*.toml")}
        self._texts, self._own = built_in | dict(own), set(own)
        self._formats: dict[str, LogFormat] = {}
        # A sentence for each of the analyst's files that cannot be used.
        self.problems: list[str] = []
        for name in own:
            try:
                self._load(name).check_patterns()
            except (ValueError, re.error, msgspec.MsgspecError) as error:
                self.problems.append(f"Your format file {name}.toml was not used: {error}.")
                self._own.remove(name)
                self._formats.clear()
                self._texts = built_in | {each: own[each] for each in self._own}
        self.formats = sorted(
            map(self._load, self._texts), key=lambda f: (f.name not in self._own, -f.priority, f.name)
        )

    def __getitem__(self, name: str) -> LogFormat:
        return self._formats[name]

    def _load(self, name: str, extended_by: Sequence[str] = ()) -> LogFormat:
        if name not in self._formats:
            file = msgspec.toml.decode(decode(self._texts[name]), type=_FormatFile)
            if file.extends and (file.extends not in self._texts or file.extends in extended_by):
                raise ValueError(f"it cannot extend {file.extends}")
            base = self._load(file.extends, [*extended_by, name]) if file.extends else None
            self._formats[name] = LogFormat(name, file, base)
        return self._formats[name]

    def known_by(self, names: Sequence[str]) -> LogFormat | None:
        """Return the format that records with these fields have. Of several, the one that names the most wins."""
        keys = {key(part) for name in names for part in (name, name.partition(".")[0])}
        fitting = (
            ((each.name in self._own, each.priority, len(signs)), each)
            for each in self.formats
            for signs in each.known_by
            if signs <= keys
        )
        return max(fitting, key=lambda pair: pair[0], default=(None, None))[1]

    def of_line(self, text: str) -> LogFormat | None:
        """Return the first format that has a pattern for this line."""
        found = self._any_line.fullmatch(text)
        return self.formats[int(found.lastgroup[1:])] if found and found.lastgroup else None

    @cached_property
    def _any_line(self) -> re.Pattern[str]:
        named = (f"(?P<f{number}>{each.any_pattern})" for number, each in enumerate(self.formats) if each.any_pattern)
        return re.compile("|".join(named), re.DOTALL)


def load_formats(own_folder: Path | None) -> FormatCatalog:
    """Return the built-in formats with those in the analyst's folder."""
    own = sorted(own_folder.glob("*.toml")) if own_folder else []
    return _catalog(tuple((path.stem, path.read_bytes()) for path in own))


@lru_cache(maxsize=2)
def _catalog(own: tuple[tuple[str, bytes], ...]) -> FormatCatalog:
    return FormatCatalog(dict(own))


def _listed(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


def _with_parts(pattern: str, parts: Mapping[str, str]) -> str:
    """Return a pattern with each `(?&name)` replaced by that part. Raises `ValueError` if there is no such part."""
    if unknown := set(_PART.findall(pattern)) - parts.keys():
        raise ValueError(f"{min(unknown)} is not among the parts before it")
    return _PART.sub(lambda found: f"(?-x:{parts[found[1]]})", pattern)


def _column_templates(columns: Mapping[str, Texts], words: WordTables) -> ColumnTemplates:
    templates = {name: [Template(text, words) for text in _listed(texts)] for name, texts in columns.items()}
    if unknown := templates.keys() - set(FILLED_COLUMNS):
        raise ValueError(f"{min(unknown)} is not a column of events")
    for name, allowed in (("action", actions()), ("outcome", OUTCOMES)):
        for template in templates.get(name, ()):
            if template.is_constant and template.text and template.text not in allowed:
                raise ValueError(f"{template.text} is not an {name}")
    return templates
