"""Keep the server's reading of fixed instructions between runs, since on a CPU it takes most of a minute.

The files lie outside every case. What is saved is therefore built from the shared instructions alone, and never taken
from a request that held anything else.
"""

import hashlib
import os
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from casework.providers.history import Document
from casework.providers.http_provider import SHAPE_ERRORS
from casework.records.errors import ProviderError
from casework.records.updates import Progress
from casework.system.held_files import remove_leftover, retry_while_held
from casework.system.threads import in_thread

MOST_KEPT = 4
# Sends a document to one of the server's own routes, and returns the answer. Raises `ProviderError`.
Post = Callable[[str, Document], Awaitable[Any]]


class PrefixCache:
    """The saved starts of prompts for one running server, which has one slot and saves it to `folder`."""

    def __init__(self, folder: Path, model: Path, post: Post) -> None:
        self._folder, self._model, self._post = folder, model, post
        # After the first time, the server keeps a prefix in its own memory.
        self._loaded: set[str] = set()

    async def load(self, instructions: str, request: Document) -> AsyncGenerator[Progress, None]:
        """Put the instructions into the server's slot, from their file or else by reading and saving them.

        No other request may run meanwhile. A failure is ignored: the server then reads them with the request.
        """
        if instructions in self._loaded:
            return
        with suppress(ProviderError, OSError, *SHAPE_ERRORS):
            prefix = await self._prefix(instructions)
            # Some templates put the tools first, and those may name the case's files.
            if not (await self._post("apply-template", request))["prompt"].startswith(prefix):
                return
            key = self._key(prefix)
            if not await self._restore(key):
                yield Progress("The model is reading its instructions. Later runs skip this")
                await self._save(prefix, key)
        self._loaded.add(instructions)

    async def _prefix(self, instructions: str) -> str:
        """Return a prompt up to the end of the instructions. Raises `ValueError` if the template changes them."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": "?"}]
        prompt: str = (await self._post("apply-template", {"messages": messages}))["prompt"]
        return prompt[: prompt.index(instructions.strip())] + instructions.strip()

    def _key(self, prefix: str) -> str:
        model = self._model.stat()
        described = f"{self._model}\n{model.st_size}\n{model.st_mtime_ns}\n{prefix}"
        return hashlib.sha256(described.encode(errors="replace")).hexdigest()[:32]

    async def _restore(self, key: str) -> bool:
        """Return whether a file was restored. One that is damaged, or that the server refuses, is deleted."""
        for path in list(self._folder.glob(f"{key}-*.slot")):
            # A file that was cut short ends the server, so its name holds its checksum.
            if path == await in_thread(_final_path, key, path):
                with suppress(ProviderError):
                    await self._post("slots/0?action=restore", {"filename": path.name})
                    path.touch()
                    return True
            remove_leftover(path)
        return False

    async def _save(self, prefix: str, key: str) -> None:
        part = self._folder / f"{key}-{os.getpid()}.part"
        read = await self._post("completion", {"prompt": prefix, "n_predict": 0})
        try:
            saved = await self._post("slots/0?action=save", {"filename": part.name})
            if saved["n_saved"] == read["tokens_evaluated"]:
                retry_while_held(part.replace, await in_thread(_final_path, key, part))
        finally:
            remove_leftover(part)
        for old in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-MOST_KEPT]:
            remove_leftover(old)


def _final_path(key: str, file: Path) -> Path:
    with file.open("rb") as stream:
        return file.with_name(f"{key}-{hashlib.file_digest(stream, 'sha256').hexdigest()[:16]}.slot")
