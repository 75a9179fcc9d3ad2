"""Read the YAML of a rule file, which is untrusted, within limits."""

import re
from typing import Any, ClassVar

import yaml

from casework.system.text import decode

_MOST_DEPTH = 30
_MOST_NODES = 100_000
_MOST_CHARACTERS = 4_000_000


class _RuleLoader(yaml.CSafeLoader):
    """Keeps `no`, `010`, `12:30` and dates as text, which is what a rule means by them, and refuses a repeated key."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(f"Line {key.start_mark.line + 1} repeats the key {key.value!r}")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern, _first in (
    ("null", r"~|null|Null|NULL|", [*"~nN", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", [*"tTfF"]),
    ("int", r"0|-?[1-9][0-9]{0,14}", [*"-0123456789"]),
    ("float", r"-?(?:0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9]", [*"-0123456789"]),
    ("merge", r"<<", ["<"]),
):
    _RuleLoader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), _first)


def documents_in(content: bytes) -> list[Any]:
    """Return the documents of a YAML file. Raises `ValueError` if it is not valid or is too large once expanded."""
    text = decode(content)
    try:
        _check_size(text)
        return [each for each in yaml.load_all(text, _RuleLoader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"It is not valid YAML{line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise ValueError(f"It is not valid YAML: {error}") from error


def _check_size(text: str) -> None:
    """Measure the text with its aliases expanded, before the loader, which recurses in C, builds anything."""
    nodes = characters = 0
    anchored: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(text, _RuleLoader):
        if isinstance(event, yaml.ScalarEvent):
            nodes, characters = nodes + 1, characters + len(event.value)
            anchored[event.anchor] = (1, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes, characters))
            anchored.pop(event.anchor, None)
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before, characters_before = opened.pop()
            anchored[anchor] = (nodes - nodes_before, characters - characters_before)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise ValueError(f"The alias *{event.anchor} is not defined before it is used. Quote a value with a *")
            nodes, characters = nodes + anchored[event.anchor][0], characters + anchored[event.anchor][1]
        if len(opened) > _MOST_DEPTH:
            raise ValueError(f"It is nested deeper than the limit of {_MOST_DEPTH} levels")
        if nodes > _MOST_NODES or characters > _MOST_CHARACTERS:
            raise ValueError(f"It expands past the limit of {_MOST_NODES:,} values or {_MOST_CHARACTERS:,} characters")
