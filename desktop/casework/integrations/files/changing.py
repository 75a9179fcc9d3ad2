"""The tools that write, move and delete files. Each acts on the paths that policy checked, not on its arguments."""

import os
import shutil
from pathlib import Path

from casework.integrations.definition import ToolContext, tool
from casework.integrations.files.paths import network_effects
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.errors import FileError
from casework.records.formatting import byte_size, counted, well_formed
from casework.records.interfaces import Arguments
from casework.store.case import Case
from casework.system.files import replacing, resolved
from casework.system.held_files import retry_while_held
from casework.system.paths import network_host, resolved_offline


def _entry(text: str) -> Path:
    """Return a path with only its folder resolved, because moving or deleting a link acts on the link itself."""
    path = Path(text)
    if network_host(text):
        return resolved_offline(text)
    return resolved(text) if path.name in ("", "..") or text == "~" else resolved(path.parent) / path.name


def _change(path: Path, note: str) -> list[Effect]:
    return [Effect(EffectKind.WRITE, str(path), note), *network_effects(path)]


def _targets(context: ToolContext) -> list[Path]:
    return [Path(effect.target) for effect in context.effects if effect.kind is EffectKind.WRITE]


def _writes(arguments: Arguments, _: Case) -> list[Effect]:
    path = resolved_offline(arguments["path"])
    if network_host(path):
        return _change(path, "Creates or replaces the file")
    note = f"Replaces the file, which holds {byte_size(path.stat().st_size)}" if path.is_file() else "Creates the file"
    return _change(path, note)


def _moves(arguments: Arguments, _: Case) -> list[Effect]:
    origin, target = _entry(arguments["path"]), _entry(arguments["destination"])
    return _change(origin, "Moves this away") + _change(target, "Puts it here")


def _deletes(arguments: Arguments, _: Case) -> list[Effect]:
    return _change(_entry(arguments["path"]), "Deletes this for good")


@tool("files__write", "Write file", _writes, keywords="save disk")
def write(context: ToolContext, path: str, content: str) -> ToolOutcome:
    """Create or replace a text file. Only when the analyst asks for a file."""
    (target,) = _targets(context)
    if target.exists() and not target.is_file():
        raise FileError(f"{target} exists and is not an ordinary file.")
    data = content.encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as stream:
        stream.write(data)
    context.write(data)
    return ToolOutcome(f"Wrote {counted(len(data), 'byte')}.", counts=(len(data),))


@tool("files__move", "Move file", _moves, keywords="rename disk")
def move(context: ToolContext, path: str, destination: str) -> ToolOutcome:
    """Move or rename a file. Only when asked. Never overwrites."""
    origin, target = _targets(context)
    if not os.path.lexists(origin):
        raise FileError(f"There is no file {origin}.")
    if os.path.lexists(target):
        raise FileError(f"{target} already exists. Give the whole new path, with a name that is free.")
    shutil.move(origin, target)
    context.write(well_formed(f"Moved {origin} to {target}\n").encode())
    return ToolOutcome("Moved.")


@tool("files__delete", "Delete file", _deletes, keywords="erase remove disk")
def delete(context: ToolContext, path: str) -> ToolOutcome:
    """Delete a file or an empty folder. Only when asked."""
    (target,) = _targets(context)
    if target.is_dir() and not target.is_symlink():
        target.rmdir()
    else:
        retry_while_held(target.unlink)
    context.write(well_formed(f"Deleted {target}\n").encode())
    return ToolOutcome("Deleted.")
