"""Find the files that belong with another one, such as a hive's transaction logs, by their names."""

import re
from collections.abc import Iterable

SUFFIXES = (".log1", ".log2", ".log", "-wal", "-shm", "-journal")
_JOURNAL = re.compile(r"(?<![^/])(?:(?:\$|%24)extend/)?(?:(?:\$|%24)usnjrnl[^/]{0,6}j|(?:\$|%24)j)$")
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zst)$")


def siblings_among(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """Return the names of the siblings of each file that has any, by their suffix. A journal's table is "$mft".

    Case is ignored, as on Windows, and so is the ending of a compressed file.
    """
    plain = {name: _COMPRESSED.sub("", name.lower()) for name in names}
    by_plain = {each: name for name, each in plain.items()}
    found = {
        name: {suffix: by_plain[each + suffix] for suffix in SUFFIXES if each + suffix in by_plain}
        for name, each in plain.items()
    }
    for name, each in plain.items():
        if journal := _JOURNAL.search(each):
            tables = (by_plain.get(each[: journal.start()] + table) for table in ("$mft", "%24mft"))
            if table := next(filter(None, tables), None):
                found[name]["$mft"] = table
    return {name: siblings for name, siblings in found.items() if siblings}
