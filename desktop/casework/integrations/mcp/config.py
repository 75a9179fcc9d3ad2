"""Read and write `mcp.json`."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from casework.records.errors import SettingsError
from casework.records.servers import ServerConfig
from casework.system.settings import read_text, write_text

SECTION = "mcpServers"


def load(path: Path) -> dict[str, ServerConfig | str]:
    """Return each server's configuration, or a message if its entry is invalid.

    Raises `SettingsError` if the file as a whole is invalid.
    """
    text = read_text(path, "servers")
    servers: dict[str, ServerConfig | str] = {}
    for name, entry in _parsed(path, text)[SECTION].items():
        try:
            servers[name] = msgspec.convert(entry, ServerConfig)
        except msgspec.ValidationError as error:
            servers[name] = f"{path.name}, line {_line_of(text, name, str(error))}: {error}."
    return servers


def save(path: Path, changes: Mapping[str, ServerConfig | None]) -> None:
    """Set servers, or remove those given as None, and keep everything else in the file.

    Raises `SettingsError`, and changes nothing, if the file is invalid.
    """
    document = _parsed(path, read_text(path, "servers"))
    known = {field.encode_name for field in msgspec.structs.fields(ServerConfig)}
    for name, config in changes.items():
        earlier = document[SECTION].get(name)
        if config is None:
            document[SECTION].pop(name, None)
        else:
            foreign = {key: earlier[key] for key in earlier if key not in known} if isinstance(earlier, dict) else {}
            document[SECTION][name] = {
                key: value for key, value in msgspec.to_builtins(config).items() if value
            } | foreign
    write_text(path, json.dumps(document, indent=2) + "\n", "servers")


def _parsed(path: Path, text: str) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise SettingsError(f"{path}, line {_line_of(text, key)}: the key {key!r} appears twice.")
        return dict(pairs)

    try:
        document = json.loads(text if text.strip() else "{}", object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise SettingsError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except RecursionError as error:
        raise SettingsError(f"{path} is nested too deeply.") from error
    if not isinstance(document, dict) or not isinstance(document.get(SECTION, None if document else {}), dict):
        raise SettingsError(f'{path}, line 1: it must be of the form {{"{SECTION}": {{"name": {{…}}}}}}.')
    return {SECTION: {}} | document


def _line_of(text: str, key: str, fault: str = "") -> int:
    """Return the line number of a key, or of the key inside it that a validation error names."""
    position = 0
    for name in [key, *re.findall(r"`\$\.(\w+)", fault)]:
        found = re.compile(re.escape(json.dumps(name, ensure_ascii=False)) + r"\s*:").search(text, position)
        position = found.start() if found else position
    return text.count("\n", 0, position) + 1
