"""Decode the times, lines and commands that several artefacts of Unix and of browsers have in common."""

import re
from collections.abc import Iterable, Iterator

from casework.logs.artefacts.windows_values import filetime
from casework.logs.parser import LogFile

MICROSECONDS_FROM_1601 = 11_644_473_600 * 10**6
_PROGRAM = re.compile(r"""[\s({]*+(?:\w++=(?:"[^"]*+"|'[^']*+'|\S)*+\s++)*+(?:"([^"]*+)|'([^']*+)|([^\s;|&<>()]*+))""")
_MOST_LINES = 2000


def unix_time(microseconds: int) -> str | None:
    """Return a count of microseconds from 1970 as ISO text in UTC, or None if it is not set."""
    return filetime((microseconds + MICROSECONDS_FROM_1601) * 10)


def first_program(command: str) -> str | None:
    """Return the first program of a shell's command line, after any variables that it sets."""
    found = _PROGRAM.match(command)
    return found[1] or found[2] or found[3] or None if found else None


def rooted_path(log_file: LogFile) -> str:
    """Return the file's path with a slash at its start, and without the ending of a compressed file."""
    return re.sub(r"\.(?:gz|bz2|xz|zst)$", "", "/" + log_file.known_path.lstrip("/"))


def statements(lines: Iterable[tuple[int, str]], comment: re.Pattern[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each statement's first line number, its lines, and its text as one line. A backslash continues a line."""
    first, held = 0, list[str]()

    def joined() -> tuple[int, str, str]:
        parts = (each.strip() for each in held)
        text = " ".join(part.removesuffix("\\").rstrip() for part in parts if not comment.match(part))
        return first, "\n".join(held), text.strip()

    for number, line in lines:
        is_comment = bool(comment.match(text := line.strip()))
        if held or (text and not is_comment):
            first = first if held else number
            held.append(line)
            if not (is_comment or text.endswith("\\")) or len(held) == _MOST_LINES:
                yield joined()
                held = []
    if held:
        yield joined()
