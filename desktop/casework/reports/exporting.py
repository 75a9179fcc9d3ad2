"""Render a case in one export format, and write the result to a checked destination."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from casework.engine.credential_mask import CredentialMask
from casework.records.exports import Export, ExportFormat, ExportOptions
from casework.records.report import ReportPreview
from casework.records.verification import Verification
from casework.reports.material import CaseMaterial
from casework.reports.snapshot import CaseSnapshot
from casework.store import migrations
from casework.store.database import FILE_NAME, InspectedDatabase
from casework.store.verification import audited
from casework.store.verification_log import VerificationLog


def render(
    folder: Path,
    heads: Path,
    chosen: ExportFormat,
    credentials: Collection[str],
    options: ExportOptions,
    material: CaseMaterial,
) -> Export:
    """Verify a case and render it, with the credentials masked. A case that does not verify is marked as such."""
    log, mask = VerificationLog(), CredentialMask(credentials)
    with audited(folder, heads, log) as database:
        found = masked(log.result(), credentials)
        # The renderer is imported by name, so that a format loads only its own libraries.
        renderer = resolve_name(f"casework.reports.{chosen.renderer}")
        rendering = renderer(snapshot := CaseSnapshot(database, found, mask, material, options))
        unread = material.problem and mask.over(f"The logs could not be read for this export. {material.problem}")
        gaps = [each for each in (snapshot.unfinished_triage, unread) if each]
    rendering = replace(rendering, omissions=tuple(dict.fromkeys([*gaps, *rendering.omissions])))
    return Export(chosen, rendering, found, bool(gaps))


def preview(folder: Path, found: Verification, credentials: Collection[str], material: CaseMaterial) -> ReportPreview:
    """Return the report's pages. It takes an earlier verification, because a new one can take minutes."""
    from casework.reports import pages, pdf
    from casework.reports.sections import compose_with_outline

    found, mask = masked(found, credentials), CredentialMask(credentials)
    with closing(InspectedDatabase(folder / FILE_NAME)) as database, database.snapshot():
        migrations.show_as_current(database)
        document, outline = compose_with_outline(CaseSnapshot(database, found, mask, material, ExportOptions()))
    return ReportPreview(pages.printed(pdf.write(document)), outline, found)


def masked(found: Verification, credentials: Collection[str]) -> Verification:
    """Return a verification whose sentences hold no credential."""
    mask = CredentialMask(credentials)
    return replace(found, problems=tuple(map(mask.over, found.problems)), notes=tuple(map(mask.over, found.notes)))
