"""Server-sent events and JSON Lines. Lines are split on bytes: httpx's own splitter also breaks at U+2028."""

from collections.abc import AsyncIterable, AsyncIterator

from casework.records.errors import ProviderError

LONGEST_EVENT = 16 * 2**20


async def event_data(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Yield the data of each event.

    An unfinished last line is dropped. Raises `ProviderError` if an event is longer than `LONGEST_EVENT`.
    """
    pending, data = b"", list[bytes]()
    async for chunk in chunks:
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif not line.strip() and data:
                yield b"\n".join(data)
                data = []
        if len(pending) + sum(map(len, data)) > LONGEST_EVENT:
            raise ProviderError(f"The server sent an event of more than {LONGEST_EVENT:,} bytes.")
    if data:
        yield b"\n".join(data)


async def json_lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Yield each line, stripped. Raises `ProviderError` if a line is longer than `LONGEST_EVENT`."""
    pending = b""
    async for chunk in chunks:
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            yield line.strip()
        if len(pending) > LONGEST_EVENT:
            raise ProviderError(f"The server sent a line of more than {LONGEST_EVENT:,} bytes.")
    yield pending.strip()
