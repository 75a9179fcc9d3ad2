"""Writing a case out. It is rendered in a worker process, and what is saved is what was previewed."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from casework.records.exports import Export, Format
from casework.reports import exporting
from casework.reports.destination import ExportTarget, require_allowed
from casework.system import workers
from casework.system.files import resolved
from casework.system.home import Home
from casework.system.temporary import staging_folder
from casework.system.threads import in_thread, to_the_end
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace


async def render(workspace: Workspace, case: OpenCase, chosen: Format) -> Export:
    credentials = await in_thread(workspace._credentials)
    return await workers.compute(exporting.render, case.folder, workspace.home.heads, chosen, credentials)


async def save(workspace: Workspace, case: OpenCase, export: Export, path: Path, *, force: bool = False) -> None:
    """Write the export. Without `force`, raises `ExistingFileError` for a file that is not an earlier export."""
    async with export_target(workspace, case, path, force) as target:
        await to_the_end(in_thread(exporting.write, export.rendering.content, target))


@asynccontextmanager
async def export_target(workspace: Workspace, case: OpenCase, path: Path, force: bool) -> AsyncIterator[ExportTarget]:
    """Check a path, and afterwards remove what the writer left beside it, even if the writer was killed."""
    home, path = workspace.home, resolved(path)
    originals = [source.path for source in await in_thread(case.store.sources.where)]
    await in_thread(require_allowed, path, home, originals)
    async with staging(home, path.parent) as folder:
        yield ExportTarget(path, folder, home, case.folder, force)


@asynccontextmanager
async def staging(home: Home, parent: Path) -> AsyncIterator[Path]:
    """Reserve a staging folder, and remove it off the event loop, since it can be large."""
    stack = ExitStack()
    try:
        yield stack.enter_context(staging_folder(home, parent))
    finally:
        await to_the_end(in_thread(stack.close))
