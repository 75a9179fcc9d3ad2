"""Reading and writing `settings.toml`, and the text of any other file of settings."""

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

# tomlkit files the comments that stand before a table under the table above. Deleting that one would take them
# along, so it is emptied instead, and its heading, marked with this, is left out when the file is written.
_DROPPED = "casework: heading of a dropped table"


def load(path: Path) -> Settings:
    try:
        return _parsed(read_text(path, "settings"))
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise SettingsError(f"{path} is broken: {error}. Correct it, or move it away.") from error


def save(path: Path, settings: Settings) -> None:
    """Write the values that changed. The analyst's comments and layout stay, and so does a broken file."""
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
    try:
        make_private_folder(path.parent)
        with replacing(resolved(path)) as stream:
            stream.write(text.encode())
    except OSError as error:
        raise SettingsError(f"Cannot save the {what}. {explain(error)}") from error


def read_text(path: Path, what: str) -> str:
    """A file that is not there is empty."""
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
    """Drop the tables that went and append those that came. Their order means nothing."""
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
