"""Compile the `detection` part of a Sigma rule into a condition. pySigma parses it and applies the modifiers."""

from collections.abc import Iterable, Iterator
from typing import Any

import re2
from sigma import conditions, types
from sigma.rule import SigmaDetection, SigmaDetectionItem, SigmaDetections

from casework.detection.rules import (
    WHOLE_RECORD,
    AllOf,
    AnyOf,
    EmptyTest,
    Negation,
    NetworkTest,
    NumberTest,
    ReferenceTest,
    RegexTest,
    RuleCondition,
    TextTest,
    field_tests,
)
from casework.detection.text_search import compiled_regex

_LONGEST_CONDITION = 4000
_MOST_CHARACTERS = 2_000_000
_LONGEST_NAME = 300
_MOST_TESTS = 5000
_GROWTH = {"base64": 2, "base64offset": 4, "wide": 2, "utf16": 2, "utf16be": 2}
_ANY = types.SpecialChars.WILDCARD_MULTI


def compile_detection(detection: Any) -> RuleCondition:
    """Return the condition of a `detection` map. Raises `ValueError` or pySigma's errors if it is not valid."""
    if not isinstance(detection, dict):
        raise ValueError("Its detection must be a map of selections and a condition")
    if len(str(detection.get("condition"))) > _LONGEST_CONDITION:
        raise ValueError(f"Its condition is longer than the limit of {_LONGEST_CONDITION:,} characters")
    selections = {str(name): _respelled(each) for name, each in detection.items() if name != "timeframe"}
    sizes = {name: _expanded_size(each) for name, each in selections.items()}
    _check_size(sum(sizes.values()))
    parsed = SigmaDetections.from_dict(selections)
    compiled = {name: _selection(each) for name, each in parsed.detections.items()}
    tests = {name: sum(1 for _ in field_tests(each)) for name, each in compiled.items()}
    size = test_count = 0

    def convert(node: Any) -> RuleCondition:
        nonlocal size, test_count
        if isinstance(node, conditions.ConditionIdentifier):
            if node.identifier not in compiled:
                raise ValueError(f"Its condition names {node.identifier!r}, which is not one of its selections")
            size, test_count = size + sizes[node.identifier], test_count + tests[node.identifier]
            _check_size(size, test_count)
            return compiled[node.identifier]
        if isinstance(node, conditions.ConditionSelector):
            if not (named := node.resolve_referenced_detections(parsed)):
                raise ValueError(f"Its condition names {node.pattern!r}, which fits none of its selections")
            return _joined(node.cond_class is conditions.ConditionAND, map(convert, named))
        if isinstance(node, conditions.ConditionNOT):
            return Negation(convert(node.args[0]))
        return _joined(isinstance(node, conditions.ConditionAND), map(convert, node.args))

    return _joined(False, (convert(each.parse(postprocess=False)) for each in parsed.parsed_condition))


def _respelled(selection: Any) -> Any:
    """Return a selection in the form that pySigma accepts, where the specification allows more."""
    if isinstance(selection, list):
        return [_respelled(each) for each in selection]
    if not isinstance(selection, dict):
        return selection
    result = {}
    for key, value in selection.items():
        field, *modifiers = str(key).split("|")
        if len(set(modifiers)) < len(modifiers):
            raise ValueError(f"It repeats a modifier in {key!r}")
        if {"contains", "startswith", "endswith", "re"}.intersection(modifiers):
            values = value if isinstance(value, list) else [value]
            value = [str(each) if isinstance(each, int | float) else each for each in values]
        # pySigma forgets `cased` when another modifier follows it.
        modifiers.sort(key=lambda each: each == "cased")
        result["|".join([field, *("wide" if each == "utf16le" else each for each in modifiers)])] = value
    return result


def _expanded_size(selection: Any, modifiers: tuple[str, ...] = ()) -> int:
    """Return an upper bound on the characters that a selection has once its modifiers are applied."""
    if isinstance(selection, dict):
        return sum(_expanded_size(value, tuple(str(key).split("|")[1:])) for key, value in selection.items())
    if isinstance(selection, list):
        return sum(_expanded_size(each, modifiers) for each in selection)
    text = str(selection)
    size = len(text) + 1
    for modifier in modifiers:
        size *= 5 ** min(3, text.count("-") + text.count("/")) if modifier == "windash" else _GROWTH.get(modifier, 1)
    return size


def _check_size(characters: int, tests: int = 0) -> None:
    if characters > _MOST_CHARACTERS or tests > _MOST_TESTS:
        raise ValueError(f"It expands past the limit of {_MOST_CHARACTERS:,} characters or {_MOST_TESTS:,} tests")


def _selection(selection: SigmaDetection | SigmaDetectionItem) -> RuleCondition:
    if isinstance(selection, SigmaDetection):
        return _joined(selection.item_linking is conditions.ConditionAND, map(_selection, selection.detection_items))
    field = _checked_name(selection.field or WHOLE_RECORD)
    tests = (_test(field, value) for value in selection.value or [types.SigmaNull()])
    condition = _joined(selection.value_linking is conditions.ConditionAND, tests)
    if selection.negated:
        # A missing field does not differ from a value.
        return AllOf((Negation(EmptyTest(field)), Negation(condition)))
    return condition


def _checked_name(field: str) -> str:
    if len(field) > _LONGEST_NAME:
        raise ValueError(f"A field's name is longer than the limit of {_LONGEST_NAME} characters")
    return field


def _test(field: str, value: types.SigmaType) -> RuleCondition:
    match value:
        case types.SigmaExpansion():
            return _joined(False, (_test(field, each) for each in value.values))
        case types.SigmaString():
            return _text_test(field, value)
        case types.SigmaNumber() | types.SigmaBool() if field == WHOLE_RECORD:
            return TextTest(field, contains=(str(value).lower(),))
        case types.SigmaNumber() | types.SigmaCompareExpression():
            return _number_test(field, value)
        case types.SigmaBool():
            return TextTest(field, equals=(str(value).lower(),))
        case types.SigmaRegularExpression() if not value.contains_placeholder():
            flags = "".join(sorted(value.sigma_to_re_flag[flag] for flag in value.flags))
            return _regex_test(field, (f"(?{flags})" if flags else "") + value.regexp.to_plain(regex=True))
        case types.SigmaCIDRExpression():
            return NetworkTest(field, (str(value.network),))
        case types.SigmaFieldReference():
            other = _checked_name(value.field)
            if value.starts_with:
                return ReferenceTest(field, other, "contains" if value.ends_with else "starts")
            return ReferenceTest(field, other, "ends" if value.ends_with else "equals")
        case types.SigmaNull() | types.SigmaExists() if field != WHOLE_RECORD:
            return Negation(EmptyTest(field)) if getattr(value, "exists", False) else EmptyTest(field)
    raise ValueError(f"The value of {field or 'a keyword'} is of a kind that cannot be tested")


def _number_test(field: str, value: types.SigmaNumber | types.SigmaCompareExpression) -> RuleCondition:
    comparison: Any = "eq"
    if isinstance(value, types.SigmaCompareExpression):
        comparison, value = value.op.name.lower(), value.number
    if isinstance(value, types.SigmaTimestampPart):
        return NumberTest(field, comparison, float(value.number), value.timestamp_part.name.lower())
    if comparison == "eq" and isinstance(value.number, int):
        # Windows writes many numbers in hexadecimal.
        return TextTest(field, equals=(str(value.number), hex(value.number)))
    return NumberTest(field, comparison, float(value.number))


def _text_test(field: str, value: types.SigmaString) -> RuleCondition:
    parts: list[Any] = [part for part in value.s if part != ""]
    if placeholders := [part.name for part in parts if isinstance(part, types.Placeholder)]:
        raise ValueError(f"It needs values for the placeholder %{placeholders[0]}%. Write them into a copy of the rule")
    if field == WHOLE_RECORD:
        parts = [_ANY, *parts, _ANY]
    if not parts:
        return EmptyTest(field)
    if isinstance(value, types.SigmaCasedString):
        return _regex_test(field, _wildcard_regex(parts))
    parts = [part.casefold() if isinstance(part, str) else part for part in parts]
    literals = [part for part in parts if isinstance(part, str)]
    if len(literals) > 1 or types.SpecialChars.WILDCARD_SINGLE in parts:
        pattern = _regex_test(field, _wildcard_regex(parts)).pattern
        return TextTest(field, wildcards=((max(literals, key=len, default=""), pattern),))
    text = ("".join(literals),)
    if parts[0] is _ANY:
        return TextTest(field, contains=text) if parts[-1] is _ANY else TextTest(field, ends=text)
    return TextTest(field, starts=text) if parts[-1] is _ANY else TextTest(field, equals=text)


def _wildcard_regex(parts: list[Any]) -> str:
    pieces = (re2.escape(part) if isinstance(part, str) else ".*" if part is _ANY else "." for part in parts)
    return f"(?s)^{''.join(pieces)}$"


def _regex_test(field: str, pattern: str) -> RegexTest:
    try:
        compiled_regex(pattern)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(f"RE2 cannot run the regular expression of {field or 'a keyword'}: {reason}") from error
    return RegexTest(field, pattern)


def _joined(needs_all: bool, conditions: Iterable[RuleCondition]) -> RuleCondition:
    """Return the conditions as one, with the cheapest first, so that the others see fewer events."""
    kind = AllOf if needs_all else AnyOf
    parts = [part for each in conditions for part in (each.parts if isinstance(each, kind) else [each])]
    parts = sorted(parts if needs_all else _merged(parts), key=_cost)
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def _merged(alternatives: list[RuleCondition]) -> Iterator[RuleCondition]:
    """Yield the alternatives, with the texts or the ranges of each field in one test."""
    texts: dict[str, list[TextTest]] = {}
    networks: dict[str, list[str]] = {}
    for each in alternatives:
        if isinstance(each, TextTest):
            texts.setdefault(each.field, []).append(each)
        elif isinstance(each, NetworkTest):
            networks.setdefault(each.field, []).extend(each.networks)
        else:
            yield each
    for field, tests in texts.items():
        lists = TextTest.__struct_fields__[1:]
        yield TextTest(field, *(tuple(text for test in tests for text in getattr(test, name)) for name in lists))
    yield from (NetworkTest(field, tuple(ranges)) for field, ranges in networks.items())


def _cost(condition: RuleCondition) -> int:
    if isinstance(condition, AllOf | AnyOf):
        return max(map(_cost, condition.parts))
    if isinstance(condition, TextTest):
        return 2 if condition.field == WHOLE_RECORD else 1 if condition.contains or condition.wildcards else 0
    return 4 if isinstance(condition, Negation) else 3
