"""Map Sigma's log sources and field names to events, as `resources/detection/` describes them."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from casework.detection.rules import LogSource, SigmaRule
from casework.records.coverage import ARTEFACT_FORMATS
from casework.records.detection import LEVELS, RuleLevel
from casework.system.home import resource_table

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class RoutedKind(NamedTuple):
    """What decides which log sources an event belongs to."""

    format: str | None
    action: str | None
    event_type: str | None
    platform: str | None
    # Of a Windows event: its channel, or its provider if the export leaves the channel out.
    channel: str | None


class SourceRoute(Struct, frozen=True, forbid_unknown_fields=True):
    """Events that belong to a log source, and how its fields are read from them. `log_sources.toml` has the details."""

    product: str = ""
    category: str = ""
    service: str = ""
    format: tuple[str, ...] = ()
    not_format: tuple[str, ...] = ()
    action: tuple[str, ...] = ()
    event_type: tuple[str | int, ...] = ()
    platform: tuple[str, ...] = ()
    channel: tuple[str, ...] = ()
    # Pairs of a field and a regular expression that must be found in it.
    where: tuple[tuple[str, str], ...] = ()
    fields: str = ""
    stand_in: bool = False
    shows: str = ""
    title: str = "{}"
    least_level: RuleLevel | Literal["none"] = "informational"

    def title_of(self, rule: SigmaRule) -> str | None:
        """Return what a rule's match on these events is called, or None if the rule is not run on them."""
        if own := rule.titles.get(self.shows):
            return own
        is_run = self.least_level != "none" and LEVELS.index(rule.level) >= LEVELS.index(self.least_level)
        return self.title.replace("{}", rule.title) if is_run else None

    def accepts(self, kind: RoutedKind) -> bool:
        """Return whether events of this kind belong here, before `where` is applied."""
        wanted = (self.format, self.action, self.event_type, self.platform, self.channel)
        if kind.format in ARTEFACT_FORMATS and not (self.shows or self.fields == "casework"):
            return False
        return kind.format not in self.not_format and all(
            not allowed or (value or "").lower() in _lowered(allowed)
            for allowed, value in zip(wanted, kind, strict=True)
        )


class FieldNames(Struct, frozen=True):
    """Where the fields of a log source are found in an event."""

    # By `plain_name`. A field that is not listed is one of the record's own.
    places: dict[str, list[str]]
    # What exports put before a field's name, or what rules do and exports do not.
    prefixes: tuple[str, ...]


@cache
def _lowered(values: tuple[str | int, ...]) -> frozenset[str]:
    return frozenset(str(value).lower() for value in values)


@lru_cache(maxsize=50_000)
def plain_name(name: str) -> str:
    """Return a field's name without its letter case and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", name).lower()


@lru_cache(maxsize=1024)
def routes_for(source: LogSource) -> tuple[SourceRoute, ...]:
    """Return the routes to the events of a log source. There are none if it has no mapping."""
    if source.product == "casework":
        actions, formats = (tuple(filter(None, [name])) for name in (source.category, source.service))
        formats = tuple(resource_table("detection/log_sources.toml")["format_sets"].get(source.service, formats))
        return (SourceRoute(action=actions, format=formats, fields="casework"),)
    routes = _routes()
    if source.category:
        # A category says which events are meant. A service or a product beside it only says who wrote them.
        fitting = [each for each in routes if each.category == source.category]
        of_product = [each for each in fitting if each.product == source.product]
        return tuple(of_product or (each for each in fitting if not (each.product and source.product)))
    fitting = [each for each in routes if not each.category and each.service == source.service]
    return tuple(each for each in fitting if source.product in ("", each.product))


@cache
def _routes() -> list[SourceRoute]:
    routes = []
    for group in resource_table("detection/log_sources.toml")["group"]:
        shared = {key: value for key, value in group.items() if key not in ("category", "service")}
        for level in ("category", "service"):
            for name, entry in group.get(level, {}).items():
                routes.append(msgspec.convert(shared | entry | {level: name}, SourceRoute))
    return routes


@cache
def field_names(name: str) -> FieldNames:
    """Return the table of `fields.toml` that has this name, together with any table that it extends."""
    if not name:
        return FieldNames({}, ())
    table = dict(resource_table("detection/fields.toml")["fields"][name])
    base = field_names(table.pop("extends", ""))
    prefixes = tuple(map(plain_name, table.pop("prefixes", ())))
    places = {plain_name(field): [each] if isinstance(each, str) else each for field, each in table.items()}
    return FieldNames(base.places | places, base.prefixes + prefixes)


def converted(conversion: str, text: str) -> tuple[str, ...]:
    """Return the values that a conversion of `fields.toml` makes of a text. A text that it does not fit is kept."""
    if conversion == "plus_as_space":
        return text, text.replace("+", " ")
    values = [
        template.format(*found.groups(""))
        for pattern, template in _conversion(conversion)
        for found in pattern.finditer(text)
    ]
    return tuple(dict.fromkeys(filter(None, values))) if values else (text,)


@cache
def _conversion(name: str) -> list[tuple[re.Pattern[str], str]]:
    steps = resource_table("detection/fields.toml")["conversions"][name]
    return [(re.compile(pattern, re.IGNORECASE | re.DOTALL), template) for pattern, template in steps]
