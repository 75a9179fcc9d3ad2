"""Choose the files of a collection that show its host's name, time zone and accounts."""

import re
from collections.abc import Mapping

from casework.logs.collections.layouts import FilePlace

_SYSTEM32 = r"[a-z]:/(?:windows|winnt)/system32"
_ETC, _LOG = "(?:/private)?/etc", "(?:/private)?/var/log"
# The kind of each file, from the most trusted. `facts.py` has a reader for each kind.
_CLUES = (
    ("system", rf"{_SYSTEM32}/config/system"),
    ("sam", rf"{_SYSTEM32}/config/sam"),
    ("software", rf"{_SYSTEM32}/config/software"),
    ("event_log", rf"{_SYSTEM32}/winevt/logs/system\.evtx"),
    ("event_log", rf"{_SYSTEM32}/winevt/logs/security\.evtx"),
    ("event_log", rf"{_SYSTEM32}/winevt/logs/application\.evtx"),
    ("event_log", rf"{_SYSTEM32}/winevt/logs/(?!forwarded|wec|archive-)[^/]+\.evtx"),
    ("hostname", rf"{_ETC}/hostname|live_response/network/hostname\.txt"),
    ("zone_file", rf"{_ETC}/localtime"),
    ("settings", r"live_response/system/timedatectl[^/]*\.txt"),
    ("zone_name", rf"{_ETC}/timezone"),
    ("settings", rf"{_ETC}/(?:sysconfig/(?:clock|network)|rc\.conf)"),
    ("passwd", rf"{_ETC}/passwd"),
    ("settings", r"client_info\.json|uac\.log"),
    ("kape_log", r"[^/]*_console_?log\.txt"),
    ("syslog", rf"{_LOG}/(?:auth\.log|secure|syslog|messages|system\.log)"),
)
_ANY = re.compile("|".join(f"({pattern})" for _, pattern in _CLUES), re.IGNORECASE)


def clues_by_root(places: Mapping[str, FilePlace]) -> dict[str, list[tuple[str, str]]]:
    """Return the kind and the name of each such file, from the most trusted, by the folder of its collection."""
    matches = ((_ANY.fullmatch(place.path), place.path, name) for name, place in places.items())
    clues: dict[str, list[tuple[str, str]]] = {place.root: [] for place in places.values()}
    for rank, _, name in sorted((found.lastindex or 0, path, name) for found, path, name in matches if found):
        clues[places[name].root].append((_CLUES[rank - 1][0], name))
    return clues
