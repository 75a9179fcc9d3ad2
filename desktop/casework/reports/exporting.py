"""Render a case in one export format, and write the result to a checked destination."""

from collections.abc import Collection
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from casework.engine.credential_mask import CredentialMask
from casework.records.exports import Export, ExportFormat
from casework.reports.snapshot import CaseSnapshot
from casework.store.verification import audited
from casework.store.verification_log import VerificationLog


def render(folder: Path, heads: Path, chosen: ExportFormat, credentials: Collection[str]) -> Export:
    """Verify a case and render it, with the credentials masked. A case that does not verify is marked as such."""
    log, mask = VerificationLog(), CredentialMask(credentials)
    with audited(folder, heads, log) as database:
        found = log.result()
        found = replace(found, problems=tuple(map(mask.over, found.problems)), notes=tuple(map(mask.over, found.notes)))
        # The renderer is imported by name, so that a format loads only its own libraries.
        rendering = resolve_name(f"casework.reports.{chosen.renderer}")(CaseSnapshot(database, found, mask))
    return Export(chosen, rendering, found)
