"""Compile Sigma files into rules and filters. Importing this module imports pySigma, so import it only to parse."""

import re
from collections.abc import Iterable
from typing import Any, cast, get_args

from sigma.correlations import SigmaCorrelationCondition, SigmaCorrelationRule
from sigma.exceptions import SigmaError

from casework.detection.detections import compile_detection
from casework.detection.rule_yaml import documents_in
from casework.detection.rules import (
    Comparison,
    CompiledRules,
    CorrelationKind,
    LogSource,
    RuleCorrelation,
    RuleFault,
    RuleFilter,
    RuleQuery,
    SigmaRule,
)
from casework.records.detection import LEVELS, RuleLevel
from casework.records.formatting import shortened, visible, well_formed

_MOST_CORRELATED = 100
_TECHNIQUE = re.compile(r"attack\.(t\d{4}(?:\.\d{3})?)")
_TACTIC = re.compile(r"attack\.([a-z_-]{4,40})")


def compile_files(files: Iterable[tuple[str, bytes | RuleFault]]) -> CompiledRules:
    """Return the rules of these files, given as names and contents. A bad file or rule becomes a fault."""
    compiled = CompiledRules()
    for name, content in files:
        if isinstance(content, RuleFault):
            compiled.faults.append(content)
            continue
        # The parsers raise errors of many types on a rule of the wrong shape, and one rule must not stop the others.
        try:
            documents = documents_in(content)
        except Exception as error:
            compiled.faults.append(RuleFault(name, _reason(error)))
            continue
        if not documents:
            compiled.faults.append(RuleFault(name, "It is empty."))
        for number, document in enumerate(documents, 1):
            try:
                _add(compiled, document, name, number)
            except Exception as error:
                title = _line(document.get("title")) if isinstance(document, dict) else ""
                compiled.faults.append(RuleFault(name, _reason(error), title))
    return compiled


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "Its condition is nested too deeply."
    expected = isinstance(error, ValueError | SigmaError)
    return _line(str(error) if expected else f"It does not have the shape of a Sigma rule: {error}").rstrip(".") + "."


def _line(value: Any, limit: int = 300) -> str:
    """Return a value of a rule as one short line, with no control characters."""
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return shortened(visible(" ".join(well_formed(text).split())), limit)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _add(compiled: CompiledRules, document: Any, file: str, number: int) -> None:
    if not isinstance(document, dict) or not document.keys() & {"detection", "correlation", "filter", "casework_query"}:
        raise ValueError("It is not a Sigma rule: it has no detection, correlation or filter")
    if not (title := _line(document.get("title"))):
        raise ValueError("It has no title")
    if "detection" not in document and "filter" in document:
        detection = dict(document["filter"])
        named = tuple(_line(each) for each in _listed(detection.pop("rules", None)) if each != "any")
        compiled.filters.append(RuleFilter(_log_source(document), named, compile_detection(detection)))
        return
    name = _line(document.get("name"))
    tags = [str(tag).lower() for tag in _listed(document.get("tags"))]
    correlates, query = "correlation" in document, document.get("casework_query")
    rule = SigmaRule(
        id=_line(document.get("id")) or _line(f"{file}#{name or number}"),
        name=name,
        title=title,
        level=_level(document),
        author=_line(document.get("author"), 1000),
        description=_line(document.get("description"), 2000),
        licence=_line(document.get("license")),
        techniques=tuple(dict.fromkeys(found[1].upper() for found in map(_TECHNIQUE.fullmatch, tags) if found)),
        tactics=tuple(dict.fromkeys(found[1].replace("_", "-") for found in map(_TACTIC.fullmatch, tags) if found)),
        file=file,
        log_source=LogSource() if correlates or query else _log_source(document),
        condition=None if correlates or query else compile_detection(document["detection"]),
        correlation=_correlation(document) if correlates else None,
        query=RuleQuery(tuple(map(_line, query["actions"])), str(query["sql"])) if query else None,
        titles={str(shown): _line(text) for shown, text in dict(document.get("casework_titles") or {}).items()},
    )
    compiled.rules.append(rule)


def _level(document: dict[str, Any]) -> RuleLevel:
    # A rule with a name and no level is written as a part of a correlation.
    level = _line(document.get("level")).lower() or ("informational" if "name" in document else "medium")
    if level not in LEVELS:
        raise ValueError(f"Its level {level!r} is not one of {', '.join(LEVELS)}")
    return level


def _log_source(document: dict[str, Any]) -> LogSource:
    given = document.get("logsource")
    names = (
        [_line(given.get(key), 60).lower() for key in LogSource.__struct_fields__] if isinstance(given, dict) else []
    )
    if not any(names):
        raise ValueError("It has no logsource with a product, a category or a service")
    return LogSource(*names)


def _correlation(document: dict[str, Any]) -> RuleCorrelation:
    given = dict(document["correlation"])
    if isinstance(condition := given.get("condition") or {}, str):
        raise ValueError("A correlation's condition must be a comparison, such as gte: 5, and not an expression")
    # The specification allows a range, and pySigma only one comparison at a time.
    comparisons: list[Comparison] = [each for each in get_args(Comparison) if each in condition]
    rest = {key: value for key, value in condition.items() if key not in comparisons}
    limits = [(each, SigmaCorrelationCondition.from_dict(rest | {each: condition[each]}).count) for each in comparisons]
    if limits:
        given["condition"] = rest | dict(limits[:1])
    parsed = SigmaCorrelationRule.from_dict({"title": "", "correlation": given})
    first = cast(SigmaCorrelationCondition, parsed.condition)
    rules = [each.reference for each in parsed.rules or ()]
    if not 0 < len(rules) <= _MOST_CORRELATED:
        raise ValueError(f"Its correlation must name from 1 to {_MOST_CORRELATED} rules")
    aliases = {alias.alias: {key.reference: name for key, name in alias.mapping.items()} for alias in parsed.aliases}
    if unknown := [rule for names in aliases.values() for rule in names if rule not in rules]:
        raise ValueError(f"An alias names {unknown[0]!r}, which is not among the correlation's rules")
    return RuleCorrelation(
        kind=cast(CorrelationKind, parsed.type.name.lower()),
        rules=tuple(map(_line, rules)),
        seconds=min(parsed.timespan.seconds, 10**12),
        group_by=tuple(map(_line, parsed.group_by or ())),
        limits=tuple((each, float(number)) for each, number in limits) or (("gte", len(rules)),),
        fields=tuple(map(_line, _listed(first.fieldref))),
        percentile=min(100, max(0, 50 if first.percentile is None else first.percentile)),
        aliases=tuple(
            {_line(alias): _line(names[rule]) for alias, names in aliases.items() if rule in names} for rule in rules
        ),
        generate=parsed.generate or document.get("generate") is True,
    )
