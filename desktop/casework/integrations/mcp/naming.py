"""Derive the published names of servers and their tools. Each depends only on the server's and the tool's own names."""

import hashlib
import re

from casework.records.formatting import well_formed

# Begins the name of each built-in lookup, so that a server called `virustotal` can keep that name.
LOOKUP_PREFIX = "lookup_"

_LONGEST = 64
_LONGEST_PREFIX = 30
_HASH = 8
# Built-in integrations' names, and some kept free, so that a later release renames no server's tools.
_RESERVED = frozenset(
    {"files", "evidence", "shell", "web", "memory", "todo", "skills", "scripts", "tools", "history", "logs", "mail"}
    | {"pdf", "decode", "lookup", "siem", "casework", "events", "detect"}
)


def integration_name(server: str) -> str:
    plain = re.fullmatch(r"[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*", server) and len(server) <= _LONGEST_PREFIX
    reserved = server in _RESERVED or server.startswith(LOOKUP_PREFIX)
    return server if plain and not reserved else _hashed(server, _LONGEST_PREFIX)


def tool_name(integration: str, tool: str) -> str:
    room = _LONGEST - len(integration) - 2
    plain = re.fullmatch(r"[A-Za-z0-9_-]+", tool) and len(tool) <= room
    return f"{integration}__{tool if plain else _hashed(tool, room)}"


def _hashed(name: str, room: int) -> str:
    stem = "_".join(re.findall("[A-Za-z0-9-]+", name))[: room - _HASH - 1].strip("_")
    return f"{stem or 'x'}-{hashlib.sha256(well_formed(name).encode()).hexdigest()[:_HASH]}"
