"""Tools in the form that every provider accepts. Calls are still validated against a tool's own name and schema."""

import hashlib
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from casework.providers.history import Document
from casework.records.models import ModelPart, ModelRequest, ReplyEnd

_LONGEST_NAME = 64
_CHOICES = ("anyOf", "oneOf")
_COMBINERS = ("allOf", *_CHOICES)
# Anthropic or OpenAI refuses the whole request if a tool's schema has one of these at its root.
_NOT_AT_THE_ROOT = (*_COMBINERS, "$ref", "not", "enum", "const")


def sendable(request: ModelRequest) -> ModelRequest:
    """Return the request with tool names and schemas that no provider refuses."""
    tools = tuple(replace(tool, name=_sent_name(tool.name), schema=flattened(tool.schema)) for tool in request.tools)
    history = tuple(_with_sent_names(part) if isinstance(part, ModelPart) else part for part in request.history)
    return replace(request, tools=tools, history=history)


def with_own_names(end: ReplyEnd, request: ModelRequest) -> ReplyEnd:
    """Return the end of a reply to the original `request`, with each call under its tool's own name."""
    names = [tool.name for tool in request.tools] + [call.tool.removeprefix("_") for call in end.calls]
    own = {_sent_name(name): name for name in reversed(names)}
    return replace(end, calls=tuple(replace(call, tool=own.get(call.tool, call.tool)) for call in end.calls))


def _sent_name(name: str) -> str:
    """Put `_` before a first digit or dash, which Gemini refuses. No tool's own name begins with `_`."""
    if not name.startswith(tuple("0123456789-")):
        return name
    if len(name) < _LONGEST_NAME:
        return f"_{name}"
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
    return f"_{name[: _LONGEST_NAME - len(digest) - 2]}-{digest}"


def _with_sent_names(part: ModelPart) -> ModelPart:
    if all(_sent_name(each.request.tool) == each.request.tool for each in part.exchanges):
        return part
    renamed = (
        replace(each, request=replace(each.request, tool=_sent_name(each.request.tool))) for each in part.exchanges
    )
    return replace(part, exchanges=tuple(renamed))


def flattened(schema: Document) -> Document:
    """Return a schema whose root is one plain object, with the arguments of every alternative."""
    if schema.get("type") == "object" and not any(key in schema for key in _NOT_AT_THE_ROOT):
        return schema
    merger = _SchemaMerger(schema)
    required = merger.gather(schema)
    flat = {key: value for key, value in schema.items() if key not in (*_NOT_AT_THE_ROOT, "required")}
    properties = {name: forms[0] if len(forms) == 1 else {"anyOf": forms} for name, forms in merger.forms.items()}
    flat |= {"type": "object", "properties": properties} | ({"required": required} if required else {})
    if merger.notes:
        flat["description"] = " ".join([str(schema.get("description") or ""), *merger.notes]).strip()
    return merger.keep_references(flat)


class _SchemaMerger:
    """Collects the arguments of a schema and of the schemas that it combines."""

    def __init__(self, root: Document) -> None:
        self._root = root
        # Each argument's schemas, and sentences that say which arguments go together.
        self.forms: dict[str, list[Any]] = {}
        self.notes: list[str] = []
        self._required_by_pointer: dict[str, list[str]] = {}

    def gather(self, node: Any) -> list[str]:
        """Take in the arguments of a schema, and return those that it always requires."""
        if not isinstance(node, dict):
            return []
        for name, form in _field(node, "properties", dict).items():
            if form not in self.forms.setdefault(name, []):
                self.forms[name].append(form)
        required = [name for name in _field(node, "required", list) if isinstance(name, str)]
        if pointer := _field(node, "$ref", str):
            if pointer not in self._required_by_pointer:
                # The empty entry ends a reference that leads back to itself.
                self._required_by_pointer[pointer] = []
                self._required_by_pointer[pointer] = self.gather(self._target(pointer))
            required += self._required_by_pointer[pointer]
        for part in _field(node, "allOf", list):
            required += self.gather(part)
        for key in _CHOICES:
            if choices := [self.gather(choice) for choice in _field(node, key, list)]:
                shared = [name for name in choices[0] if all(name in choice for choice in choices)]
                rest = [" and ".join(name for name in choice if name not in shared) for choice in choices]
                self.notes += [f"Give {', or '.join(rest)}."] if all(rest) else []
                required += shared
        return list(dict.fromkeys(required))

    def keep_references(self, flat: Document) -> Document:
        """Copy into `$defs` whatever a reference points at in a part that flattening has removed."""
        names: dict[str, str] = {}
        moved: Document = {}

        def rewrite(node: Any) -> Any:
            if isinstance(node, list):
                return [rewrite(each) for each in node]
            if not isinstance(node, dict):
                return node
            copy = {key: rewrite(value) for key, value in node.items()}
            if (pointer := _field(node, "$ref", str)).startswith(tuple(f"#/{key}/" for key in _COMBINERS)):
                if pointer not in names:
                    names[pointer] = f"moved{len(names)}"
                    moved[names[pointer]] = rewrite(self._target(pointer))
                copy["$ref"] = f"#/$defs/{names[pointer]}"
            return copy

        result: Document = rewrite(flat)
        return result | ({"$defs": _field(result, "$defs", dict) | moved} if moved else {})

    def _target(self, pointer: str) -> Any:
        """Return what a reference within the schema points at, or an empty schema."""
        if not pointer.startswith("#/"):
            return {}
        node: Any = self._root
        try:
            for step in unquote(pointer).split("/")[1:]:
                node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            return {}
        return node


def _field(node: Document, key: str, kind: type) -> Any:
    """Return a field's value, or an empty one if it is missing or of another type."""
    return node[key] if isinstance(node.get(key), kind) else kind()
