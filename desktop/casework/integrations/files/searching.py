"""The tool that searches the content of files."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from msgspec.structs import replace

from casework.analysis.search import SearchQuery, SearchTotals
from casework.analysis.search import search as search_lines
from casework.documents.file_types import HEAD
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.files.members import all_files
from casework.integrations.files.paths import ResolvedPath, locate, permit_secret_inside, reads_all
from casework.integrations.files.versions import unread_versions, version_note
from casework.logs.index.store import IndexStore
from casework.logs.search_text import UnsearchedFile, contents, is_plain_text
from casework.records.calls import CallStatus, Effect, FileRead, ToolOutcome
from casework.records.formatting import counted, visible
from casework.records.interfaces import Arguments
from casework.store.case import Case
from casework.system import workers
from casework.system.files import blocks, open_ordinary
from casework.system.home import Home
from casework.system.secret_files import holds_secret
from casework.system.text import StreamDigest, encoding_named

_NOT_TEXT = " If so, give `encoding`, such as windows-1252 or utf-16le."


@dataclass
class _Result:
    found: SearchTotals = field(default_factory=SearchTotals)
    reads: list[FileRead] = field(default_factory=list)
    unsearched: set[str] = field(default_factory=set)


# Output, or a file that turns out to hold a secret. The caller must get approval before it takes any more output.
_Output = Generator[bytes | ResolvedPath, None, _Result]


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    return reads_all(case, [arguments["path"]])


@tool("files__search", "Search file", _effects, core=True, keywords="grep log match occur mention text string many")
def search(
    context: ToolContext,
    path: str,
    pattern: Annotated[str, about("Text or regex")],
    ignore_case: bool = False,
    context_lines: Annotated[int, about("Lines around each match", ge=0, le=1000)] = 0,
    encoding: str = "utf-8",
) -> ToolOutcome:
    """Find and count the lines of a file or folder that contain a pattern. Use it for logs. Not for file names."""
    query = SearchQuery(pattern, ignore_case, context_lines, encoding_named(encoding))
    named = locate(context.case, path)
    with all_files(context, path) as (files, left_out):
        context.write("".join(f"Not searched: {visible(entry)}\n" for entry in left_out).encode())
        labelled = [file.name for file in files] != [named.name] if named.inner else files != [named]
        result = _run(context, files, query, labelled)
    found, missed = result.found, len(left_out) + len(result.unsearched)
    sentences = [
        f"{found.count} in {counted(len(files), 'file')}." if labelled else f"{found.count}.",
        f" {counted(missed, 'entry', 'entries')} could not be searched in full." if missed else "",
        version_note(context.case, files, result.reads),
        found.doubts,
        _NOT_TEXT if found.unreadable else "",
    ]
    return ToolOutcome(
        "".join(sentences),
        CallStatus.OK if found.matches else CallStatus.EMPTY,
        partial=bool(missed or unread_versions(context.case, files)) or (found.unreadable and not pattern.isascii()),
        counts=(found.matches, found.lines, *([len(files)] if labelled else [])),
        reads=(*result.reads, *named.archive_reads),
    )


def _run(context: ToolContext, files: Sequence[ResolvedPath], query: SearchQuery, labelled: bool) -> _Result:
    def take(output: bytes | ResolvedPath) -> None:
        if isinstance(output, ResolvedPath):
            permit_secret_inside(context, output)
        else:
            context.write(output)

    size = sum(file.location.stat().st_size for file in files)
    with ExitStack() as stack:
        if all(_is_plain_text(file, query) for file in files):
            job = partial(_search_files, files, query, labelled, None)
            if query.is_quick(size):
                return workers.drain(job(), take)
        else:
            work = stack.enter_context(IndexStore(context.case, Home(context.home_folder)).working_folder())
            stack.enter_context(context.extended_timeout())
            job = partial(_search_files, files, query, labelled, work)
        return workers.stream(job, take, context.on_stop)


def _is_plain_text(file: ResolvedPath, query: SearchQuery) -> bool:
    with open_ordinary(file.location) as stream:
        return is_plain_text(stream.read(HEAD), query.encoding)


def _search_files(files: Sequence[ResolvedPath], query: SearchQuery, labelled: bool, work: Path | None) -> _Output:
    result = _Result()
    for file in files:
        digest = StreamDigest()
        with open_ordinary(file.location) as stream:
            chunks = digest.passing(blocks(stream))
            head = next(chunks, b"")
            if work is None or is_plain_text(head, query.encoding):
                label = f"{visible(file.name)}:" if labelled else ""
                yield from search_lines(chain([head], chunks), query, result.found, label)
            else:
                # The record needs the hash of the whole file.
                for _ in chunks:
                    pass
                yield from _search_inside(file, query, labelled, work, result)
        result.reads.append(file.consumed(digest.sha256, digest.size))
    yield result.found.footer()
    return result


def _search_inside(
    file: ResolvedPath, query: SearchQuery, labelled: bool, work: Path, result: _Result
) -> Generator[bytes | ResolvedPath, None, None]:
    cleared = False
    with TemporaryDirectory(dir=work) as folder:
        for content in contents(file.name, file.location, query.encoding, Path(folder)):
            if isinstance(content, UnsearchedFile):
                result.unsearched.add(f"{file.name}\0{content.name}")
                yield f"Not searched in full: {visible(content.name)} ({visible(content.reason)})\n".encode()
                continue
            if not cleared and content.unpacked and holds_secret(content.name, content.unpacked):
                cleared = True
                yield file
            label = f"{visible(content.name)}:" if labelled or content.name != file.name else ""
            yield from search_lines(content.chunks, replace(query, encoding=content.encoding), result.found, label)
