"""Choose the field that says when a record happened, in a table or JSON whose format does not name one."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC

from casework.logs.fields import Fields, key
from casework.logs.parser import LoadContext
from casework.logs.timestamps import WrittenTime
from casework.records.logs import ParseOptions
from casework.system.home import resource_table

TimeFinder = Callable[[Fields], WrittenTime | None]

# The rank of a field whose name does not suggest a time.
_UNNAMED = 1000


def time_finder(sample: Sequence[Fields], context: LoadContext) -> TimeFinder:
    """Return the function that gives a record's time, going by a sample of the records."""
    trial = LoadContext(ParseOptions()).timestamps
    names = list(dict.fromkeys(name for fields in sample for name in fields))
    dates, clocks = ([name for name in names if _bare(name) == part] for part in ("date", "time"))
    choices: list[tuple[str, ...]] = [(dates[0], clocks[0])] if dates and clocks else []
    choices += [(name,) for name in sorted(names, key=lambda name: (_rank(name), key(name)))]

    def text(fields: Fields, parts: tuple[str, ...]) -> str:
        return " ".join([str(value) for part in parts if (value := fields.get(part))])

    def fits(parts: tuple[str, ...]) -> bool:
        values = [value for fields in sample if (value := text(fields, parts))]
        # Any number could be read as a time, so a bare number counts only if the field's name suggests a time.
        may_be_numbers = _rank(parts[0]) < _UNNAMED
        read = [value for value in values if (may_be_numbers or not _is_number(value)) and trial.read(value)]
        return 2 * len(read) >= len(values) > 0

    chosen = next(filter(fits, choices), ())
    zone = UTC if any("utc" in key(part) for part in chosen) else None
    return lambda fields: (written, zone) if (written := text(fields, chosen)) else None


def names_a_time(name: str) -> bool:
    return key(name).lstrip("@_") in _usual_names()


def _usual_names() -> list[str]:
    names: list[str] = resource_table("logs/times.toml")["fields"].split()
    return names


def _bare(name: str) -> str:
    return key(name).lstrip("@_").removesuffix("utc")


def _rank(name: str) -> int:
    if (bare := _bare(name)) in (usual := _usual_names()):
        return usual.index(bare)
    return _UNNAMED - bool(re.search(r"(?:time|stamp|date|epoch|seen)$", bare) or name.endswith("_at"))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"\d+(?:[.,]\d+)?", text.strip()))
