"""Parse and validate the arguments of a call. Invalid arguments are never repaired or given default values."""

import json
from collections import Counter
from functools import lru_cache
from typing import Any

from casework.records.errors import UsageError
from casework.records.formatting import shortened
from casework.records.tools import ToolSpec


def parse(raw: str) -> dict[str, Any]:
    """Parse the arguments as a JSON object. Empty text means no arguments. Raises `UsageError` if invalid."""
    try:
        arguments = json.loads(raw.strip() or "{}", object_pairs_hook=_unique, parse_constant=_not_json)
        json.dumps(arguments, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The arguments are not valid JSON: {error}.") from error
    if not isinstance(arguments, dict):
        raise UsageError("The arguments must be a JSON object.")
    return arguments


def validate(raw: str, spec: ToolSpec) -> dict[str, Any]:
    """Parse the arguments and return them. Raises `UsageError` if they do not fit the tool's schema."""
    arguments = parse(raw)
    try:
        validator = _validator(json.dumps(spec.schema))
        faults = [
            "".join(f"{part}: " for part in error.path) + shortened(error.message, 200)
            for error in validator.iter_errors(arguments)
        ]
    except Exception as error:
        raise UsageError(f"The schema of {spec.name} cannot be used: {shortened(str(error), 200)}") from error
    if faults:
        names = ", ".join(spec.schema.get("properties", {})) or "no arguments"
        raise UsageError(f"The arguments do not fit {spec.name}: {'; '.join(faults[:5])}. It takes {names}.")
    return arguments


def fingerprint(tool: str, raw: str) -> tuple[str, str]:
    """Return a key that is equal for two calls that differ only in spacing or in the order of keys."""
    try:
        return tool, json.dumps(parse(raw), sort_keys=True)
    except UsageError:
        return tool, raw


@lru_cache(256)
def _validator(schema_text: str) -> Any:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(schema_text)
    # With a registry of its own, a `$ref` to a URL fails instead of being fetched.
    return validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # With a repeated key, an approver could read one value while the tool takes the other.
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {name!r} appears twice")
    return dict(pairs)


def _not_json(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")
