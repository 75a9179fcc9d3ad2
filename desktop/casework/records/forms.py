"""The fields of a form that an MCP server asks the analyst to fill in, and the conversion of typed values."""

import math
from typing import Any

from msgspec import Struct

from casework.records.approvals import InputForm
from casework.records.errors import UsageError
from casework.records.servers import as_text

_BOOLEANS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
_BOUNDS = {"number": ("minimum", "maximum"), "string": ("minLength", "maxLength"), "array": ("minItems", "maxItems")}


class FormField(Struct, frozen=True):
    """One field of an `InputForm`, described by its JSON schema."""

    name: str
    required: bool
    schema: dict[str, Any]

    @property
    def title(self) -> str:
        return str(self.schema.get("title") or self.name)

    @property
    def kind(self) -> str:
        return str(self.schema.get("type", "string"))

    @property
    def default(self) -> str:
        given = self.schema.get("default", "")
        return ", ".join(map(as_text, given)) if isinstance(given, list) else as_text(given)

    @property
    def choices(self) -> dict[str, str]:
        """Return the title of each value that the field allows, keyed by the value."""
        listed = self.schema.get("items", self.schema)
        titled = {each["const"]: each.get("title") for each in listed.get("oneOf") or listed.get("anyOf") or ()}
        plain = listed.get("enum", ())
        titled |= dict(zip(plain, listed.get("enumNames", plain), strict=False))
        return {as_text(value): str(title or value) for value, title in titled.items()}

    def value(self, typed: str | list[str]) -> dict[str, Any]:
        """Convert typed text and return `{name: value}`, or `{}` if an optional field was left empty.

        Raises `UsageError` if a required field is empty or the value does not fit the schema.
        """
        if not typed:
            if self.required:
                raise UsageError(f"{self.title} is required.")
            return {}
        value = typed if isinstance(typed, list) else self._converted(typed)
        if self.choices and not set(map(as_text, value if isinstance(value, list) else [value])) <= set(self.choices):
            raise UsageError(f"{self.title} must be from: {', '.join(self.choices)}.")
        least, most = (self.schema.get(key) for key in _BOUNDS.get(self.kind, _BOUNDS["number"]))
        size = len(value) if isinstance(value, str | list) else value
        if (least is not None and size < least) or (most is not None and size > most):
            bounds = [f"at {word} {limit}" for word, limit in (("least", least), ("most", most)) if limit is not None]
            raise UsageError(
                f"{self.title} must {'be' if size is value else 'have a length of'} {' and '.join(bounds)}."
            )
        return {self.name: value}

    def _converted(self, typed: str) -> Any:
        try:
            match self.kind:
                case "boolean":
                    return _BOOLEANS[typed.lower()]
                case "integer":
                    return int(typed)
                case "number" if math.isfinite(float(typed)):
                    return float(typed)
                case "array":
                    return [word.strip() for word in typed.split(",")]
                case "string":
                    return typed
        except (KeyError, ValueError):
            pass
        wanted = {"boolean": "yes or no", "integer": "a whole number"}.get(self.kind, "a number")
        raise UsageError(f"{self.title} must be {wanted}.")


def fields(form: InputForm) -> list[FormField]:
    return [FormField(name, name in form.schema.get("required", ()), schema) for name, schema in form.fields.items()]
