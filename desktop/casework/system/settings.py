"""Read and write `settings.toml`, and the text of other settings files."""

import tomllib
from collections.abc import MutableMapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from casework.records.errors import SettingsError
from casework.records.settings import Settings
from casework.system.files import explain, make_private_folder, replacing, resolved
from casework.system.text import decode

# tomlkit attaches the comments before a table to the previous table, so deleting a table would delete them too.
# The table is emptied instead. Its heading gets this mark, and is left out when the file is written.
_DROPPED = "casework: heading of a dropped table"


def load(path: Path) -> Settings:
    """Return the settings, or the defaults if the file is missing. Raises `SettingsError` if it is broken."""
    try:
        return _parsed(read_text(path, "settings"))
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise SettingsError(f"{path} is broken: {error}. Correct it, or move it away.") from error


def save(path: Path, settings: Settings) -> None:
    """Write the values that changed, and keep the analyst's comments and layout.

    Raises `SettingsError` if the settings are not valid or cannot be written, or if the file is broken. A broken file
    is not overwritten.
    """
    import tomlkit

    before = msgspec.to_builtins(load(path))
    after = msgspec.to_builtins(settings)
    try:
        msgspec.convert(after, Settings)
    except msgspec.ValidationError as error:
        raise SettingsError(f"These settings are not valid: {error}.") from error
    # Without a final line end, tomlkit would run a new table into the last line.
    document = tomlkit.parse((read_text(path, "settings").removesuffix("\n") + "\n").lstrip())
    _apply(document, before, after)
    text = "".join(line for line in tomlkit.dumps(document).splitlines(keepends=True) if _DROPPED not in line)
    write_text(path, text, "settings")


def write_text(path: Path, text: str, what: str) -> None:
    """Replace a settings file atomically. Raises `SettingsError`, whose message calls the file `what`."""
    try:
        make_private_folder(path.parent)
        with replacing(resolved(path)) as stream:
            stream.write(text.encode())
    except OSError as error:
        raise SettingsError(f"Cannot save the {what}. {explain(error)}") from error


def read_text(path: Path, what: str) -> str:
    """Return a file's text, or "" if it is missing. Raises `SettingsError` if it cannot be read or decoded."""
    try:
        return decode(path.read_bytes(), errors="strict")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SettingsError(f"Cannot read the {what}. {explain(error)}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


@lru_cache(4)
def _parsed(text: str) -> Settings:
    return msgspec.convert(tomllib.loads(text), Settings)


def _apply(table: MutableMapping[str, Any], before: dict[str, Any], after: dict[str, Any]) -> None:
    for key in before.keys() - after.keys():
        if isinstance(before[key], tuple):
            _apply_to_list(table[key], before[key], ())
        else:
            del table[key]
    for key, value in after.items():
        if isinstance(value, dict) and key in table:
            _apply(table[key], before.get(key, {}), value)
        elif isinstance(value, tuple) and key in before:
            _apply_to_list(table[key], before[key], value)
        elif key not in before or value != before[key]:
            table[key] = value


def _apply_to_list(tables: Any, before: Sequence[dict[str, Any]], after: Sequence[dict[str, Any]]) -> None:
    """Remove the tables that are not in `after`, and append the new ones. Their order does not matter."""
    from tomlkit.items import AoT

    for index in reversed([index for index, old in enumerate(before) if old not in after]):
        if isinstance(tables, AoT):
            tables[index].clear()
            tables[index].comment(_DROPPED)
        else:
            del tables[index]
    for new in after:
        if new not in before:
            tables.append(new)
