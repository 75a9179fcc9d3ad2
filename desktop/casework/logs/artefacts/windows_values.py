"""Decode the times, texts and paths that Windows stores in its artefacts."""

import re
from datetime import UTC, datetime, timedelta
from struct import unpack_from

from casework.system.home import resource_table

_FILETIME_START = datetime(1601, 1, 1, tzinfo=UTC)
# From 1970 to 9999. Smaller and larger values stand for "never".
_FILETIMES = range(116_444_736_010_000_000, 2_650_000_000_000_000_000)
_FOLDER = re.compile(r"(?i)%[\w()]+%|\{[\da-f-]{36}\}|\\SystemRoot(?=\\)|(?:System32|SysWOW64)(?=\\)|SYSVOL(?=\\)")
# In quotes, or a full path up to a program's ending, or else the first word.
_PROGRAM = re.compile(
    r'(?i)"([^"]*)|(?=\S*\\)((?:(?! [-/%]| [a-z]:)[^"]){1,400}?'
    r"\.(?:exe|com|bat|cmd|scr|sys|dll|ps1|vbs|js))(?![^\s,])|(\S*)"
)


def filetime(ticks: int) -> str | None:
    """Return a FILETIME as ISO text in UTC, or None if it is not set."""
    if ticks not in _FILETIMES:
        return None
    return f"{_FILETIME_START + timedelta(microseconds=ticks // 10):%Y-%m-%dT%H:%M:%S.%f}Z"


def filetime_at(data: bytes, offset: int) -> str | None:
    """Return the FILETIME at an offset, or None if it is not set. Raises `struct.error` if the data ends before."""
    return filetime(unpack_from("<Q", data, offset)[0])


def number_at(data: bytes, offset: int, size: int = 4) -> int:
    """Return the unsigned number at an offset. Raises `ValueError` if the data ends before."""
    if not 0 <= offset <= len(data) - size:
        raise ValueError("a number lies outside the data")
    return int.from_bytes(data[offset : offset + size], "little")


def wide_text(data: bytes) -> str:
    """Return UTF-16 text up to its first zero. What follows that is often left over from older data."""
    return data[: len(data) // 2 * 2].decode("utf-16-le", "replace").partition("\0")[0]


def narrow_text(data: bytes) -> str:
    """Return text in the host's code page up to its first zero. No artefact names that page, so 1252 is assumed."""
    return data.partition(b"\0")[0].decode("cp1252", "replace")


def full_path(path: str) -> str:
    """Return a path with a leading variable or folder id replaced by its folder in a usual installation."""
    path = path.removeprefix("\\??\\").removeprefix("\\\\?\\")
    if path.startswith("UNC\\"):
        return "\\" + path.removeprefix("UNC")
    found = _FOLDER.match(path)
    folder = found and resource_table("logs/windows_folders.toml").get(found[0].lower())
    return folder + path[found.end() :] if found and folder else path


def program_of(command: str) -> str | None:
    """Return the path of the program that a command line starts. The path may hold spaces and lack quotes."""
    found = _PROGRAM.match(command.strip())
    return full_path(found[1] or found[2] or found[3] or "") or None if found else None


def command_line(program: str, arguments: str | None) -> str:
    """Return a program and its arguments as one line, with quotes around a path that holds a space."""
    quoted = f'"{program}"' if " " in program and '"' not in program else program
    return f"{quoted} {arguments or ''}".strip()
