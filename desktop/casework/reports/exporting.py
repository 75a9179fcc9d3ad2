"""Render a case in one export format, and write the result to a checked destination."""

from collections.abc import Collection
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from casework.engine.credential_mask import CredentialMask
from casework.logs.browsing.triage import unfinished_triage
from casework.records.exports import Export, ExportFormat
from casework.records.verification import Verification
from casework.reports.snapshot import CaseSnapshot
from casework.store.verification import audited
from casework.store.verification_log import VerificationLog


def render(folder: Path, heads: Path, chosen: ExportFormat, credentials: Collection[str]) -> Export:
    """Verify a case and render it, with the credentials masked. A case that does not verify is marked as such."""
    log, mask = VerificationLog(), CredentialMask(credentials)
    with audited(folder, heads, log) as database:
        found = masked(log.result(), credentials)
        # The renderer is imported by name, so that a format loads only its own libraries.
        rendering = resolve_name(f"casework.reports.{chosen.renderer}")(CaseSnapshot(database, found, mask))
        if unfinished := unfinished_triage(database):
            rendering = replace(rendering, omissions=(unfinished, *rendering.omissions))
    return Export(chosen, rendering, found, bool(unfinished))


def masked(found: Verification, credentials: Collection[str]) -> Verification:
    """Return a verification whose sentences hold no credential."""
    mask = CredentialMask(credentials)
    return replace(found, problems=tuple(map(mask.over, found.problems)), notes=tuple(map(mask.over, found.notes)))
