"""Read the catalogue of models, and install one of them on this computer."""

import asyncio
import os
import shutil
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec

from casework.providers.embedded import convert, download, hardware
from casework.records.approvals import Confirmation
from casework.records.errors import DeclinedError, DownloadRefusedError, ProviderError, ToolError
from casework.records.formatting import byte_size
from casework.records.interfaces import UserPrompter
from casework.records.models import CatalogueEntry
from casework.records.updates import Announcement, Emit, Progress
from casework.system import workers
from casework.system.files import explain, make_private_folder
from casework.system.held_files import retry_while_held
from casework.system.home import resource_table
from casework.system.locks import ProcessLock
from casework.system.threads import in_thread


@cache
def catalogue() -> tuple[CatalogueEntry, ...]:
    return msgspec.convert(resource_table("models/catalogue.toml")["models"], tuple[CatalogueEntry, ...])


class ModelStore:
    """The folder of installed models. It downloads a catalogue entry, and converts it if necessary."""

    def __init__(self, folder: Path, entries: tuple[CatalogueEntry, ...]) -> None:
        self.folder = folder
        self.entries = entries

    def path(self, entry: CatalogueEntry) -> Path:
        return self.folder / f"{entry.id}.gguf"

    def holds(self, entry: CatalogueEntry) -> bool:
        return self.path(entry).is_file()

    def prefix_folder(self) -> Path | None:
        """Make and return the folder for `PrefixCache`, or return None if it cannot be written."""
        folder = self.folder / "prefixes"
        with suppress(OSError):
            make_private_folder(folder)
        return folder if os.access(folder, os.W_OK) else None

    async def obtain(self, wanted: CatalogueEntry | None, emit: Emit, prompter: UserPrompter) -> CatalogueEntry:
        """Install the wanted model if needed, or with None the best one, and return its entry.

        If the hub refuses a download, announce that and try the next entry. Raises `DeclinedError` if the analyst
        declines the download, and `ProviderError` if no model can be installed.
        """
        if wanted is None:
            if present := next(filter(self.holds, self.entries), None):
                return present
            candidates = await self._suitable(emit)
        else:
            candidates = list(self.entries[self.entries.index(wanted) :])
        for entry in candidates:
            try:
                await self._install(entry, emit, prompter)
            except DownloadRefusedError as refusal:
                emit(Announcement(f"{refusal} Moving on to the next model in the catalogue."))
            except (OSError, ToolError) as error:
                cause = explain(error) if isinstance(error, OSError) else error
                raise ProviderError(f"Cannot install {entry.title}. {cause}") from error
            else:
                return entry
        raise ProviderError("Every download in the catalogue was refused. Choose a GGUF file or a model server.")

    async def _suitable(self, emit: Emit) -> list[CatalogueEntry]:
        await _require_avx2()
        if not any(entry.memory_gb or entry.gflops for entry in self.entries):
            return list(self.entries)
        emit(Progress("Measuring this computer's speed"))
        try:
            return list(filter((await workers.compute_alone(hardware.measure)).suits, self.entries))
        except ToolError as error:
            raise ProviderError(f"Cannot load llama.cpp on this computer. {error}") from error

    async def _install(self, entry: CatalogueEntry, emit: Emit, prompter: UserPrompter) -> None:
        if self.holds(entry):
            return
        await _require_avx2()
        emit(Progress(f"Looking for {entry.title}"))
        entry = await download.check_served(entry)
        text = (
            f"{entry.title} ({entry.licence}) is {byte_size(entry.size)}, from {download.hub()}. "
            "It runs on this computer, and no case data is sent. You can stop the download and resume it later."
        )
        if not await prompter.confirm(Confirmation("Download a model?", text, "Download")):
            raise DeclinedError("No model is installed. Download one, or choose a model in the settings.")
        parts = self.folder / f"{entry.id}.download"
        make_private_folder(parts)
        lock = ProcessLock(self.folder / f"{entry.id}.lock")
        while not lock.take():
            emit(Progress(f"Waiting for another download of {entry.title}"))
            await asyncio.sleep(1)
        try:
            if not self.holds(entry):
                await self._assemble(entry, parts, emit)
            shutil.rmtree(parts, ignore_errors=True)
        finally:
            lock.release(keep_file=True)

    async def _assemble(self, entry: CatalogueEntry, parts: Path, emit: Emit) -> None:
        ready_made = entry.files[-1].name.endswith(".gguf")
        needed = entry.size + (0 if ready_made else entry.size * 6 // 10)
        needed -= sum(part.stat().st_size for part in parts.iterdir())
        if (free := shutil.disk_usage(parts).free) < needed:
            raise ProviderError(
                f"{entry.title} needs {byte_size(needed)} in {self.folder}, which has {byte_size(free)} free."
            )

        def report(before: int, received: int) -> None:
            emit(Progress(f"Downloading {entry.title}, {byte_size(entry.size)}", (before + received) / entry.size))

        done = 0
        for file in entry.files:
            await download.fetch(entry, file, parts, partial(report, done))
            done += file.size
        made = parts / (entry.files[-1].name if ready_made else "converted.gguf")
        if not ready_made:
            emit(Progress(f"Converting {entry.title}"))
            await workers.compute(convert.to_gguf, parts, made, entry.quantisation)
        retry_while_held(made.replace, self.path(entry))


async def _require_avx2() -> None:
    if await in_thread(hardware.lacks_avx2):
        raise ProviderError(f"{hardware.NO_AVX2}.")
