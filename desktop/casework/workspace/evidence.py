"""Read parts of a raw output of any size, without loading all of it."""

import threading
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from casework.analysis import media, output_views
from casework.analysis.search import SearchQuery, first_match
from casework.logs.binary import has_binary
from casework.records.errors import FileError, StoreError, UsageError
from casework.records.formatting import byte_size
from casework.records.logs import TextGrid
from casework.reports.destination import require_allowed
from casework.store.blobs import Blob
from casework.system import workers
from casework.system.files import blocks, explain, resolved
from casework.system.home import Home
from casework.system.temporary import replacing_privately, staging_folder
from casework.system.text import TextLine, decode, lines_from
from casework.system.threads import in_thread, stoppable

T = TypeVar("T")

_IN_PROCESS = 2 * 10**6
_JUDGED_BYTES = 8192
_MOST_PARSED = 10 * 10**6


class OutputPage(Struct, frozen=True):
    """Some lines of an output, and the number of lines in all of it."""

    lines: tuple[TextLine, ...]
    total: int


class EvidenceViewer(Struct, frozen=True):
    """Reads a call's raw output or a source, for display."""

    name: str
    sha256: str
    lines: int
    blob: Blob

    def chunks(self) -> Iterator[bytes]:
        return self.blob.checked(self.sha256, self.name)

    async def intact(self) -> bool:
        """Tell whether the bytes can be read and still have their recorded hash."""
        abandoned = threading.Event()
        reading = in_thread(lambda: any(abandoned.is_set() for _ in self.chunks()))
        try:
            await stoppable(reading, abandoned.set)
        except (StoreError, FileError):
            return False
        return True

    async def is_binary(self) -> bool:
        """Return whether it begins with data that is not text, as an archive does."""
        return has_binary(await self.bytes_at(0, _JUDGED_BYTES), "utf-8")

    async def page(self, first: int, count: int, width: int) -> OutputPage:
        if first == 1 or self.blob.size < _IN_PROCESS:
            lines = await in_thread(_read_lines, self.blob, first, count, width)
        else:
            lines = await workers.compute(_read_lines, self.blob, first, count, width)
        return OutputPage(lines, self.lines)

    async def find(self, text: str, after: int) -> int | None:
        """Return the number of the next line that holds the text, or None. It ignores case and wraps to the start."""
        if self.blob.size < _IN_PROCESS:
            return await in_thread(_find, self.blob, text, after)
        return await workers.compute(_find, self.blob, text, after)

    async def bytes_at(self, offset: int, count: int) -> bytes:
        return await in_thread(_read_bytes, self.blob, offset, count)

    async def picture(self) -> bytes:
        """Return the first picture that the output holds, or else the output itself."""
        data = await self.bytes_at(0, self.blob.size)
        return next((image.data for image in await in_thread(media.images, data)), data)

    async def table(self) -> tuple[TextGrid, bool]:
        """Return the start of the output as a table, and whether that is all. Raises `UsageError` if it is no table."""
        grid = await workers.compute(_parse_start, output_views.table, self.blob)
        return grid, self.blob.size <= _MOST_PARSED and len(grid.rows) < output_views.MOST_ROWS

    async def json(self) -> tuple[list[Any], bool]:
        """Return the first JSON documents of the output, and whether those are all. Raises `UsageError` if not JSON."""
        documents = await workers.compute(_parse_start, output_views.json_documents, self.blob)
        return documents, self.blob.size <= _MOST_PARSED and len(documents) < output_views.MOST_ROWS

    async def save_copy(self, path: Path) -> None:
        """Write the bytes to a file that only its owner can read."""

        def copy() -> None:
            home, target = Home.locate(), resolved(path)
            require_allowed(target, home, [])
            with staging_folder(home, target.parent) as staging, replacing_privately(target, staging) as stream:
                stream.writelines(self.chunks())

        try:
            await in_thread(copy)
        except OSError as error:
            raise FileError(f"Cannot save the copy. {explain(error)}") from error


def _read_bytes(blob: Blob, offset: int, count: int) -> bytes:
    with blob.open() as stream:
        stream.seek(offset)
        return stream.read(count)


def _parse_start(parse: Callable[[str], T], blob: Blob) -> T:
    text = decode(_read_bytes(blob, 0, _MOST_PARSED))
    if blob.size <= _MOST_PARSED:
        return parse(text)
    try:
        return parse(text[: text.rfind("\n") + 1] or text)
    except UsageError as error:
        raise UsageError(f"{error} This view reads only the first {byte_size(_MOST_PARSED)}.") from error


def _read_lines(blob: Blob, first: int, count: int, width: int) -> tuple[TextLine, ...]:
    with blob.open() as stream:
        return tuple(islice(lines_from(blocks(stream), first, width), count))


def _find(blob: Blob, text: str, after: int) -> int | None:
    with blob.open() as stream:
        found = first_match(blocks(stream), SearchQuery(text, ignore_case=True, literal=True), after)
    return _find(blob, text, 0) if found is None and after else found
