"""Read rule files from a folder, a ZIP or one file. A ZIP is never unpacked, because antivirus programs flag rules."""

import hashlib
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from casework.detection.rules import RuleFault
from casework.records.errors import FileError
from casework.records.formatting import byte_size, well_formed
from casework.system.files import open_ordinary

LARGEST_ZIP = 500_000_000
LARGEST_FILE = 2_000_000
_LARGEST_SET = 100_000_000
_MOST_FILES = 50_000
VERSION_FILE = "version.txt"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)
# SigmaHQ's repository also holds withdrawn rules, test data and settings.
_NOT_CURRENT = ("deprecated/", "unsupported/", "rules-placeholder/", "regression_data/", "tests/", "documentation/")
_SIGMAHQ_PROCESS_RULE = re.compile(r"(.*)windows/process_creation/proc_creation_win_")
_FEWEST_SIGMAHQ_FILES = 100

# Each file's path with its content, or with the reason why it cannot be read.
RuleFiles = dict[str, bytes | RuleFault]


def read_rule_files(path: Path) -> RuleFiles:
    """Return the YAML files at a path, and any `version.txt`. Raises `FileError` if it is unreadable or too large."""
    if path.is_dir():
        return _within_limits(_folder_files(path))
    with open_ordinary(path) as stream:
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        content = stream.read((LARGEST_ZIP if is_zip else LARGEST_FILE) + 1)
    if not is_zip:
        name = well_formed(path.name)
        return _within_limits([(name if _is_wanted(name) else f"{name.lstrip('.')}.yml", content)])
    if len(content) > LARGEST_ZIP:
        raise FileError(f"{path} is larger than the limit of {byte_size(LARGEST_ZIP)}.")
    return files_in_zip(content)


def files_in_zip(content: bytes) -> RuleFiles:
    """Return the YAML files of a ZIP. Raises `FileError` if it is damaged or too large."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _within_limits(_zip_files(archive))
    except _ZIP_ERRORS as error:
        raise FileError(f"The ZIP cannot be read: {error}.") from error


def sigmahq_files(files: RuleFiles) -> RuleFiles | None:
    """Return the current rules under their paths in SigmaHQ's repository, or None if the files are not SigmaHQ's."""
    roots = Counter(found[1] for name in files if (found := _SIGMAHQ_PROCESS_RULE.match(name)))
    root, count = max(roots.items(), key=lambda each: each[1], default=("", 0))
    if count < _FEWEST_SIGMAHQ_FILES:
        return None
    if not f"/{root}".endswith("/rules/"):
        # It is the folder `rules` alone.
        return {f"rules/{name.removeprefix(root)}": each for name, each in files.items()}
    root = root.removesuffix("rules/")
    inside = {name.removeprefix(root): each for name, each in files.items()}
    return {name: each for name, each in inside.items() if not name.startswith(_NOT_CURRENT)}


def digest_of(files: RuleFiles) -> str:
    """Return a SHA-256 of the files' names and contents."""
    digest = hashlib.sha256()
    for name, content in files.items():
        data = content if isinstance(content, bytes) else content.reason.encode()
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    return digest.hexdigest()


def _is_wanted(name: str) -> bool:
    parts = PurePosixPath(name).parts
    hidden = any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)
    return not hidden and (name.lower().endswith((".yml", ".yaml")) or parts[-1:] == (VERSION_FILE,))


def _folder_files(folder: Path) -> Iterator[tuple[str, bytes | RuleFault]]:
    for path in folder.rglob("*"):
        if _is_wanted(name := well_formed(path.relative_to(folder).as_posix())) and not path.is_dir():
            try:
                with open_ordinary(path) as stream:
                    yield name, stream.read(LARGEST_FILE + 1)
            except FileError as error:
                yield name, RuleFault(name, well_formed(str(error)))


def _zip_files(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes | RuleFault]]:
    for entry in archive.infolist():
        if _is_wanted(name := entry.filename.replace("\\", "/")) and not entry.is_dir():
            # The other methods decompress without a bound on their output.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                yield name, RuleFault(name, "It is encrypted, or compressed by a method other than deflate.")
                continue
            try:
                with archive.open(entry) as stream:
                    yield name, stream.read(LARGEST_FILE + 1)
            except _ZIP_ERRORS as error:
                yield name, RuleFault(name, f"It cannot be read from the ZIP: {error}.")


def _within_limits(found: Iterable[tuple[str, bytes | RuleFault]]) -> RuleFiles:
    files: RuleFiles = {}
    size = 0
    for count, (name, content) in enumerate(found, 1):
        size += len(content) if isinstance(content, bytes) else 0
        if size > _LARGEST_SET or count > _MOST_FILES:
            raise FileError(f"The rules pass the limit of {_MOST_FILES:,} files or {byte_size(_LARGEST_SET)}.")
        if isinstance(content, bytes) and len(content) > LARGEST_FILE:
            content = RuleFault(name, f"It is larger than the limit of {byte_size(LARGEST_FILE)}.")
        files[name] = content
    return dict(sorted(files.items()))
