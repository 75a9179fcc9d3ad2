"""Read a skill's folder: its `SKILL.md`, and the other files that it may refer to."""

import re
from pathlib import Path
from typing import Any

from casework.records.errors import FileError, UsageError
from casework.records.formatting import byte_size, shortened
from casework.records.workflows import Skill, SkillOrigin
from casework.system.files import open_ordinary, resolved
from casework.system.text import decode

FILE_NAME = "SKILL.md"
NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
NAME_RULE = "A name has up to 64 lower-case letters, digits and single hyphens."
LARGEST_FILE = 10**7
_LONGEST_DESCRIPTION = 1024
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
# The commonest fault in skills written for other agents: a colon inside a value that has no quotes.
_BARE_VALUE = re.compile(r"""^([\w-]+):[ \t]+(?![|>"'\[{])(.*:\s.*)$""", re.MULTILINE)


def read_skill(folder: Path, origin: SkillOrigin) -> Skill:
    """Return the skill in a folder. If it cannot be used, its `problem` says why, and nothing is raised."""
    try:
        return described(text_of(read_inside(folder, FILE_NAME)[1]), folder, origin)
    except (FileError, UsageError) as error:
        return Skill(folder.name, folder, origin, problem=str(error))


def described(text: str, folder: Path, origin: SkillOrigin) -> Skill:
    """Return the skill that the text of a `SKILL.md` describes. Raises `UsageError` if it cannot be used."""
    front = split(text)[0]
    name, description, tools = (front.get(key) or "" for key in ("name", "description", "allowed-tools"))
    if not isinstance(description, str) or not description.strip():
        raise UsageError("It has no description, so the assistant could not tell when to use it.")
    if not re.fullmatch(r"[\w.-]{1,64}", folder.name):
        raise UsageError(f"Its folder's name cannot be a skill's. {NAME_RULE}")
    is_too_long = len(description) > _LONGEST_DESCRIPTION
    faults = [
        f"It goes by its folder's name, not by {shortened(str(name), 64)!r}." if name != folder.name else "",
        "" if NAME.fullmatch(folder.name) else NAME_RULE,
        f"Its description is cut at {_LONGEST_DESCRIPTION:,} characters." if is_too_long else "",
    ]
    return Skill(
        folder.name,
        folder,
        origin,
        shortened(" ".join(description.split()), _LONGEST_DESCRIPTION),
        tuple(re.findall(r"[\w-]+__[\w-]+", tools if isinstance(tools, str) else " ".join(map(_word, tools)))),
        warning=" ".join(filter(None, faults)),
    )


def split(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter and the body. Raises `UsageError` if the front matter is missing or is not YAML."""
    import yaml

    if not (found := _FRONT.match(text)):
        raise UsageError(f"{FILE_NAME} must begin with its name and description, between two lines of ---.")
    quoted = _BARE_VALUE.sub(lambda line: f"{line[1]}: '{line[2].replace(chr(39), chr(39) * 2)}'", found[1])
    try:
        # This loader makes only text, lists and tables.
        front = yaml.load(quoted, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = text.count("\n", 0, found.start(1)) + (mark.line if mark else 0) + 1
        raise UsageError(f"{FILE_NAME}, line {line}: {getattr(error, 'problem', 'it is not YAML')}.") from error
    return front if isinstance(front, dict) else {}, text[found.end() :].strip()


def text_of(data: bytes) -> str:
    try:
        return decode(data, errors="strict").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise FileError(f"{FILE_NAME} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def inside(folder: Path, relative: str) -> Path:
    """Resolve a path in a skill's folder. Raises `UsageError` if it leaves the folder, also through a link."""
    path = resolved(folder / relative.replace("\\", "/"))
    if not path.is_relative_to(resolved(folder)):
        raise UsageError(f"{shortened(relative, 200)} is outside the skill's folder.")
    return path


def read_inside(folder: Path, relative: str) -> tuple[Path, bytes]:
    """Return the path and the bytes of a skill's file. Raises `UsageError` as `inside` does, or `FileError`."""
    path = inside(folder, relative)
    with open_ordinary(path) as stream:
        data = stream.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise FileError(f"{path.name} is over the limit of {byte_size(LARGEST_FILE)} for a skill's file.")
    return path, data


def _word(item: object) -> str:
    return item if isinstance(item, str) else ""
