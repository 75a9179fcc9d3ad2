"""The tools that read, list and hash files."""

import hashlib
import os
import stat
from datetime import UTC, datetime

from casework.analysis.search import BARE_RETURNS
from casework.integrations.definition import ToolContext, tool
from casework.integrations.files.members import members, one_file
from casework.integrations.files.paths import locate, reads_path, sources_below
from casework.integrations.files.versions import version_note
from casework.records.calls import CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.errors import FileError
from casework.records.formatting import byte_size, counted, visible
from casework.records.interfaces import Arguments
from casework.store.case import Case
from casework.system.files import blocks, open_ordinary
from casework.system.text import occurrences


@tool("files__read", "Read file", reads_path, core=True, keywords="open contents view")
def read(context: ToolContext, path: str) -> ToolOutcome:
    """Read a whole file. Not for finding or counting lines."""
    returns = 0
    with one_file(context, path) as file, open_ordinary(file.location) as stream:
        if (size := file.location.stat().st_size) > context.output_limit:
            limit = byte_size(context.output_limit)
            raise FileError(f"The file is {byte_size(size)}, over the limit of {limit} for one call. Search it.")
        for block in blocks(stream):
            context.write(block)
            returns += occurrences(b"\r", block)
    sha256, size, lines = context.written()
    consumed = file.consumed(sha256, size)
    summary = f"{counted(lines, 'line')}, {counted(size, 'byte')}." if size else "The file is empty."
    return ToolOutcome(
        summary + version_note(context.case, [file], [consumed]) + (BARE_RETURNS if returns > lines else ""),
        CallStatus.OK if size else CallStatus.EMPTY,
        counts=(lines, size),
        reads=(consumed, *file.archive_reads),
    )


def _lists(arguments: Arguments, case: Case) -> list[Effect]:
    if sources_below(case, arguments["path"]):
        return [Effect(EffectKind.READ_CASE, "")]
    return reads_path(arguments, case)


@tool("files__list", "List folder", _lists, core=True, keywords="directory contents")
def list_folder(context: ToolContext, path: str) -> ToolOutcome:
    """List a folder or archive. Not for a file's content."""
    partial = False
    if below := sources_below(context.case, path):
        lines = [f"{visible(source.name)}\tfile\t{source.size}" for source in below]
    elif (file := locate(context.case, path)).source:
        with members(context, file, copy=False) as found:
            kinds = (f"unreadable\t{visible(x.problem)}" if x.problem else f"file\t{x.size}" for x in found)
            lines = sorted(f"{visible(each.name)}\t{kind}" for each, kind in zip(found, kinds, strict=True))
            partial = any(each.problem for each in found)
    else:
        file.require(context.case)
        if not file.location.is_dir():
            raise FileError(f"{file.name} is not a folder.")
        with os.scandir(file.location) as entries:
            lines = sorted(map(_describe, entries))
    context.write("".join(f"{line}\n" for line in lines).encode())
    if not lines:
        return ToolOutcome("The folder has no entries.", CallStatus.EMPTY, counts=(0,))
    summary = f"{counted(len(lines), 'entry', 'entries')}: name, kind, bytes, modified."
    return ToolOutcome(summary, partial=partial, counts=(len(lines),))


def _describe(entry: os.DirEntry[str]) -> str:
    # A line feed in a name is escaped, so that it cannot pass for a second entry.
    name = visible(entry.name)
    try:
        facts = entry.stat(follow_symlinks=False)
        modified = datetime.fromtimestamp(facts.st_mtime, UTC)
    except (OSError, ValueError, OverflowError):
        return f"{name}\tunreadable"
    kinds = {stat.S_IFDIR: "folder", stat.S_IFREG: "file", stat.S_IFLNK: "link"}
    return f"{name}\t{kinds.get(stat.S_IFMT(facts.st_mode), 'special')}\t{facts.st_size}\t{modified:%Y-%m-%dT%H:%M:%SZ}"


@tool("files__hash", "Hash file", reads_path, keywords="checksum digest fingerprint")
def hash_file(context: ToolContext, path: str) -> ToolOutcome:
    """Give a file's SHA-256, SHA-1 and MD5. Not for its content."""
    digests = {name: hashlib.new(name, usedforsecurity=False) for name in ("sha256", "sha1", "md5")}
    size = 0
    with one_file(context, path) as file, open_ordinary(file.location) as stream:
        for block in blocks(stream):
            context.check_cancelled()
            size += len(block)
            for digest in digests.values():
                digest.update(block)
    consumed = file.consumed(digests["sha256"].hexdigest(), size)
    context.write("".join(f"{name}: {digest.hexdigest()}\n" for name, digest in digests.items()).encode())
    summary = f"Hashed {counted(size, 'byte')}.{version_note(context.case, [file], [consumed])}"
    return ToolOutcome(summary, counts=(size,), reads=(consumed, *file.archive_reads))
