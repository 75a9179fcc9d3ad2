"""Export, verify, import and redact cases. The work is done in a worker process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from casework.records.browsing import EventView
from casework.records.errors import SecretsError, StoreError
from casework.records.exports import Export, ExportFormat, ExportOptions, Rendering, WrittenEvents
from casework.records.redactions import RedactionResult
from casework.records.verification import ExpectedSeal, Verification
from casework.reports import event_csv, exporting
from casework.reports.bundle import importing, reading, writing
from casework.reports.bundle.expectations import BundleOrigin, SealHistory
from casework.reports.csv_exports import status_cells
from casework.reports.destination import ExportTarget, require_allowed
from casework.store import redaction, verification
from casework.system import signing, workers
from casework.system.files import explain, make_private_folder, resolved
from casework.system.home import Home
from casework.system.temporary import staging_folder
from casework.system.threads import in_thread, uninterruptible
from casework.workspace.event_overlay import read_overlay
from casework.workspace.export_material import MaterialReader
from casework.workspace.facts import recheck
from casework.workspace.logs import CaseLogs
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace


async def render(
    workspace: Workspace, case: OpenCase, chosen: ExportFormat, options: ExportOptions | None = None
) -> Export:
    """Verify the case and render it. The events get only a preview here, and `save` writes them."""
    if not chosen.renderer:
        found = await verify_case(workspace, case.folder)
        wanted = await _event_export(workspace, case, None, found)
        grid, cut = await workers.compute(event_csv.preview, wanted)
        return Export(
            chosen, Rendering(b"", grid, cut, event_csv.omissions(wanted)), exporting.masked(found, wanted.credentials)
        )
    await recheck(workspace, case)
    credentials, options = await in_thread(workspace._credentials), options or ExportOptions()
    if not options.template and (saved := workspace.preferences.read().report.template):
        options = replace(options, template=Path(saved).expanduser())
    work = partial(exporting.render, case.folder, workspace.home.heads, chosen, credentials, options)
    return await MaterialReader(workspace, case).compute(work, for_report=chosen.is_report)


async def save(workspace: Workspace, case: OpenCase, export: Export, path: Path, *, force: bool = False) -> None:
    """Write the export. Without `force`, raises `ExistingFileError` for a file that is not an earlier export."""
    async with export_target(workspace, case, path, force) as target:
        if export.format.renderer:
            await uninterruptible(in_thread(target.write_export, export.rendering.content))
        else:
            wanted = await _event_export(workspace, case, None, export.verification)
            await workers.compute(event_csv.write, wanted, target)


async def save_view(
    workspace: Workspace, case: OpenCase, view: EventView, path: Path, *, force: bool = False
) -> tuple[WrittenEvents, Verification]:
    """Verify the case and write a view of its events as CSV. It raises as `save` does, and records nothing."""
    async with export_target(workspace, case, path, force) as target:
        found = await verify_case(workspace, case.folder)
        return await workers.compute(event_csv.write, await _event_export(workspace, case, view, found), target), found


async def _event_export(
    workspace: Workspace, case: OpenCase, view: EventView | None, found: Verification
) -> event_csv.EventExport:
    """Index the sources, and return the export of a view, or with None, that of all the records."""
    logs = CaseLogs(workspace, case)
    events = await logs.events()
    overlay = await logs.run(partial(read_overlay, case.store, events), lambda _: None)
    status, credentials = status_cells(f"TLP:{case.info.tlp}", found), await in_thread(workspace._credentials)
    overlay = overlay if view else replace(overlay, memory=())
    return event_csv.EventExport(events, overlay, view or event_csv.ALL_EVENTS, status, credentials)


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
        await uninterruptible(in_thread(stack.close))


async def verify_case(workspace: Workspace, folder: Path, expected: ExpectedSeal | None = None) -> Verification:
    """Check a case against its ledger. The case need not be open, and is not changed."""
    return await workers.compute(verification.verify_case, resolved(folder), workspace.home.heads, expected)


async def verify_in_background(workspace: Workspace, folder: Path) -> Verification:
    """Do as `verify_case` does, without leaving a worker that holds memory while the window is idle."""
    with workers.leaving_no_worker():
        return await verify_case(workspace, folder)


async def verify_bundle(workspace: Workspace, path: Path, expected: ExpectedSeal | None = None) -> Verification:
    return await workers.compute(reading.verify_bundle, resolved(path), await _origin(workspace, path, expected))


async def export_bundle(workspace: Workspace, case: OpenCase, path: Path, *, force: bool = False) -> Verification:
    """Write a bundle and return its verification. If the case does not verify, this raises and writes nothing."""
    await recheck(workspace, case)
    key, signing_notes = None, []
    try:
        key = await in_thread(signing.private_key, workspace.secrets)
    except SecretsError as error:
        signing_notes.append(f"It could not be signed. {error}")
    async with export_target(workspace, case, path, force) as target:
        sealed = await workers.compute(writing.write_bundle, target, key)
    return replace(sealed, notes=(*sealed.notes[:1], *signing_notes, *sealed.notes[1:]))


async def import_bundle(workspace: Workspace, path: Path, expected: ExpectedSeal | None = None) -> OpenCase:
    """Open a bundle as a new case. One that does not verify raises, and leaves nothing behind."""
    home, origin = workspace.home, await _origin(workspace, path, expected)
    try:
        make_private_folder(home.cases)
        async with staging(home, home.cases) as draft:
            draft.mkdir(mode=0o700)
            folder = await workers.compute(
                importing.import_bundle, resolved(path), draft, home, workspace.analyst, origin
            )
    except OSError as error:
        raise StoreError(f"Cannot import the bundle. {explain(error)}") from error
    return workspace.open(folder)


async def redact(workspace: Workspace, case: OpenCase, secret: str, reason: str) -> RedactionResult:
    """Remove a secret from a case. Once it has begun, it runs to its end even if it is cancelled.

    Records that were read before may refer to bytes that are gone, so read them again.
    """
    async with case.redacting:
        await case.close_readers()
        work = workers.compute(redaction.redact, case.folder, workspace.home.heads, secret, reason, workspace.analyst)
        try:
            return await uninterruptible(asyncio.create_task(work))
        finally:
            await case.close_readers()


async def _origin(workspace: Workspace, path: Path, expected: ExpectedSeal | None) -> BundleOrigin:
    # The keyring is read only for an unsigned bundle, since a locked keyring asks for its password.
    unsigned = await workers.compute(reading.lacks_signature, resolved(path))
    own_signer = await in_thread(signing.own_fingerprint, workspace.secrets) if unsigned else None
    return BundleOrigin(expected or ExpectedSeal(), SealHistory(workspace.home, own_signer))
