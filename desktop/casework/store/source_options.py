"""Store the year, time zone, date order and encoding that the analyst gives for a source."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any
from zoneinfo import available_timezones

from msgspec.structs import asdict, replace

from casework.records.cases import OptionsChange, Source, SourceOptions
from casework.records.errors import NotFoundError, ToolError, UsageError
from casework.records.formatting import now, shortened
from casework.records.logs import ParseOptions
from casework.store import corrections, sources
from casework.store.case import Case
from casework.store.corrections import ReadingChange
from casework.system.text import encoding_named

DATE_ORDERS = ("day", "month")
_YEARS = range(1970, 3000)
_NONE = ParseOptions()
_LONGEST_NAME = 4096
_STORED = (
    "SELECT source, iif(options.path = '', '', name || '/' || options.path) AS path,"
    " year, time_zone, date_order, encoding"
    " FROM source_options AS options JOIN sources ON sources.number = CAST(substr(source, 2) AS INTEGER)"
    " WHERE year OR time_zone || date_order || encoding != '' ORDER BY options.number"
)


def stored_options(case: Case) -> dict[str, dict[str, ParseOptions]]:
    """Return the options of each source that has any, by its id and then by path.

    The path is "" for the whole source. Otherwise it is the full name of a file or folder inside an archive, such as
    `logs.zip/host1`, and never has a version such as `@1`. `in_force` combines the paths that apply to one file.
    """
    found: dict[str, dict[str, ParseOptions]] = {}
    for row in case.database.rows(_STORED):
        source, path = row.pop("source"), row.pop("path")
        found.setdefault(source, {})[path] = ParseOptions(**row)
    return found


def in_force(by_path: Mapping[str, ParseOptions], path: str) -> ParseOptions:
    """Return the options for one path of a source. Each option comes from the nearest path above it that gives it."""
    given: dict[str, Any] = {}
    for above in sorted(each for each in by_path if not each or f"{path}/".startswith(f"{each}/")):
        given |= {option: value for option, value in asdict(by_path[above]).items() if value}
    return replace(_NONE, **given)


def options_of(case: Case, name: str) -> dict[str, ParseOptions]:
    """Return the options in force for each source that a name stands for, and for each path inside that has its own.

    Raises `NotFoundError` if the name is not a source, an attached folder or a path inside a source.
    """
    stored, found = stored_options(case), {}
    for source, inner in _places(case, sources.current(case), name)[0]:
        own = sources.without_version(source)
        by_path, path = stored.get(source.id, {}), _joined(own, inner)
        for each in [path, *sorted(each for each in by_path if each.startswith(f"{path}/"))]:
            found[source.name + each.removeprefix(own)] = in_force(by_path, each)
    return found


def set_options(
    case: Case, names: str | Sequence[str], given: Mapping[str, Any], author: str, default_zone: str = ""
) -> OptionsChange:
    """Change the options that `given` has as keys, and correct case memory in the same transaction.

    A name is a source, an attached folder, or a path inside an archive. An empty value clears its option.
    `default_zone` is the zone in which times are read when none is given. Nothing is written if nothing changes.
    Raises `UsageError` if a value is not valid, and `NotFoundError` if a name is not in the case.
    """
    if not (values := checked(given)):
        return OptionsChange()
    with case.database.transaction():
        visible, stored, changes = sources.current(case), stored_options(case), []
        for name in [names] if isinstance(names, str) else names:
            places, folder = _places(case, visible, name)
            if folder:
                _save_folder(case, folder, values, author)
            for source, inner in places:
                by_path, path = stored.setdefault(source.id, {}), _joined(sources.without_version(source), inner)
                before = in_force(by_path, path)
                if _save(case, source.id, inner, values, author):
                    key = path if inner else ""
                    by_path[key] = replace(by_path.get(key, _NONE), **values)
                    changes.append(ReadingChange(source, _joined(source.name, inner), before, in_force(by_path, path)))
        withdrawn, affected = corrections.correct(case, changes, visible, default_zone)
    return OptionsChange(tuple(dict.fromkeys(change.source.id for change in changes)), withdrawn, affected)


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with each value in its standard spelling. Raises `UsageError` if one is not valid."""
    parsers = {"year": _year, "time_zone": _time_zone, "date_order": _date_order, "encoding": _encoding}
    if unknown := sorted(given.keys() - parsers.keys()):
        raise UsageError(f"{shortened(unknown[0], 40)} is not an option. The options are {', '.join(parsers)}.")
    return {
        option: parsers[option](str(value).strip()) if value else getattr(_NONE, option)
        for option, value in given.items()
    }


def _year(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) == 4 and int(text) in _YEARS):
        raise UsageError(f"Give the year in full, as in year=2026. It must be from {_YEARS[0]} to {_YEARS[-1]}.")
    return int(text)


def _time_zone(text: str) -> str:
    # A zone is looked up in the list, because some file systems would accept a spelling that others do not.
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if text.lower() not in zones:
        raise UsageError(f"{shortened(text, 60)} is not a time zone, such as UTC or Europe/Berlin.")
    return zones[text.lower()]


def _date_order(text: str) -> str:
    if text.lower() not in DATE_ORDERS:
        raise UsageError(f"{shortened(text, 40)} is not a date order. Say which comes first: day or month.")
    return text.lower()


def _encoding(text: str) -> str:
    try:
        return encoding_named(shortened(text, 60))
    except ToolError as error:
        raise UsageError(str(error)) from error


def _places(case: Case, visible: Sequence[Source], name: str) -> tuple[list[tuple[Source, str]], str]:
    """Return each source that a name stands for with the path inside it, and the folder's name if it is a folder."""
    name = name.rstrip("/")
    if source := sources.by_name(case, name):
        return [(source, "")], ""
    if below := [(source, "") for source in visible if source.name.startswith(f"{name}/")]:
        return below, name
    for outer in _parents(name) if len(name) <= _LONGEST_NAME else ():
        if source := sources.by_name(case, outer):
            return [(source, name.removeprefix(f"{outer}/"))], ""
    raise NotFoundError(f"{shortened(name, 200)} is not a source or an attached folder of this case.")


def _parents(name: str) -> Iterator[str]:
    return (str(parent) for parent in PurePosixPath(name).parents if parent.name)


def _joined(name: str, inner: str) -> str:
    return f"{name}/{inner}" if inner else name


def _save_folder(case: Case, folder: str, values: Mapping[str, Any], author: str) -> None:
    """Keep the options that later files of a folder will take. A folder's row includes what the folders above give."""
    lasting = {option: value for option, value in values.items() if option != "year"}
    rows = {row.path: row for row in case.source_options.where("source IS NULL")}
    nearest = next((rows[path] for path in (folder, *_parents(folder)) if path in rows), None)
    inherited = nearest.options if nearest else _NONE
    if (wanted := replace(inherited, **lasting)) != inherited:
        _save(case, None, folder, asdict(wanted), author, always=True)
    for path in rows:
        if path.startswith(f"{folder}/"):
            _save(case, None, path, lasting, author)


def _save(
    case: Case, source: str | None, path: str, values: Mapping[str, Any], author: str, *, always: bool = False
) -> bool:
    """Write the values that differ from the stored ones, and return whether there were any."""
    row = case.source_options.first("source IS ? AND path = ?", [source, path])
    old = row.options if row else _NONE
    changed = {option: value for option, value in values.items() if getattr(old, option) != value}
    if not (changed or always):
        return False
    if row:
        case.source_options.change("set", row.id, author=author, changed_at=now(), **changed)
    else:
        new = SourceOptions(source=source, path=path, author=author, changed_at=now(), **changed)
        case.source_options.add("set", new)
    return True
