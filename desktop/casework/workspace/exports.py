"""Writing a case out. It is rendered in a worker process, and what is saved is what was previewed."""

from pathlib import Path

from casework.records.exports import Export, Format
from casework.reports import exporting
from casework.system import workers
from casework.system.threads import in_thread, to_the_end
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace


async def render(workspace: Workspace, case: OpenCase, chosen: Format) -> Export:
    credentials = await in_thread(workspace._credentials)
    return await workers.compute(exporting.render, case.folder, workspace.home.heads, chosen, credentials)


async def save(workspace: Workspace, case: OpenCase, export: Export, path: Path) -> None:
    originals = [source.path for source in await in_thread(case.store.sources.where)]
    await to_the_end(in_thread(exporting.write, export.rendering.content, path, workspace.home, originals))
