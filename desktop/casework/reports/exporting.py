"""Rendering a case in one format, and writing the result where it harms nothing."""

from collections.abc import Collection
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from casework.engine.credential_mask import CredentialMask
from casework.records.exports import Export, ExportFormat
from casework.reports.destination import ExportTarget
from casework.reports.snapshot import CaseSnapshot
from casework.store.verification import audited
from casework.store.verification_log import VerificationLog


def render(folder: Path, heads: Path, chosen: ExportFormat, credentials: Collection[str]) -> Export:
    """A case that does not verify is rendered too, and marked so."""
    findings, mask = VerificationLog(), CredentialMask(credentials)
    with audited(folder, heads, findings) as database:
        found = findings.result()
        found = replace(found, problems=tuple(map(mask.over, found.problems)), notes=tuple(map(mask.over, found.notes)))
        # Named as text, so that a format loads only its own libraries.
        rendering = resolve_name(f"casework.reports.{chosen.renderer}")(CaseSnapshot(database, found, mask))
    return Export(chosen, rendering, found)


def write(content: bytes, target: ExportTarget) -> None:
    with target.writing() as stream:
        stream.write(content)
