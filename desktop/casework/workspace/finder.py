"""Searching all the cases on this computer, for the analyst."""

from collections.abc import Sequence

from casework.analysis.indicators import refang
from casework.records.finder import Found, Sightings
from casework.records.memory import Entity
from casework.store.memory import finder
from casework.system.threads import in_thread
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace


async def search(workspace: Workspace, text: str, limit: int = 50) -> Found:
    """Titles, memory and messages that hold every word of `text`, as typed or refanged."""
    return await in_thread(finder.search, workspace.library.folders(), [text, refang(text)], limit)


async def also_in(workspace: Workspace, case: OpenCase, entities: Sequence[Entity]) -> Sightings:
    return await in_thread(finder.sightings, workspace.library.folders(but=case.folder), entities)


async def warm_up(workspace: Workspace) -> None:
    """The first search opens every case, and that can be done while the analyst is still typing."""
    await in_thread(finder.sightings, workspace.library.folders(), ())
