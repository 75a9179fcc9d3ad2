"""Add the raw output of a call to the case as a source, so that it can be queried together with the logs."""

import re

from casework.records.calls import Call, CallStatus
from casework.records.cases import Source
from casework.records.errors import UsageError
from casework.records.formatting import now
from casework.store.blobs import EVIDENCE
from casework.store.case import Case
from casework.store.sources import unused_name
from casework.system.files import path_text

_JSON_LINES = re.compile(rb"\{[^\n]*\}\r?(?:\n|\Z)")
_HEAD = 2**20


def add_as_source(case: Case, evidence: str) -> Source:
    """Add a call's output as a source, unless it is one already, and return the source. The two share their bytes.

    Raises `NotFoundError` if there is no such call, and `UsageError` if it did not succeed or found nothing.
    """
    with case.database.transaction():
        call = case.calls.get(evidence)
        if known := case.sources.first("evidence = ?", [call.id]):
            return known
        if not call.status.succeeded:
            raise UsageError(f"{call.id} cannot be a source, because it has no result: its status is {call.status}.")
        if call.status is CallStatus.EMPTY or not (call.sha256 and call.size):
            raise UsageError(f"{call.id} cannot be a source, because it found nothing.")
        _keep_as_file(case, call)
        name = unused_name(case, f"{call.id}-{re.sub(r'[^A-Za-z0-9_-]', '_', call.tool)}{_extension(case, call)}")
        source = Source(
            name=name,
            # No such file exists. Policy and grants need a path that names this source and nothing else.
            path=path_text(case.folder / EVIDENCE / name),
            size=call.size,
            lines=call.lines,
            sha256=call.sha256,
            preserved=True,
            modified_at=call.ended_at or call.started_at,
            attached_at=now(),
            evidence=call.id,
            partial=call.partial,
            secret=any(map(_read_secret, case.with_origins(call.id))),
        )
        return case.sources.add("attached", source)


def _keep_as_file(case: Case, call: Call) -> None:
    """Move a small output from the database to a file, because tools read a source by its path."""
    if isinstance((blob := case.output(call)).location, bytes):
        writer = case.blobs.new_writer(as_file=True)
        try:
            for block in blob.checked(call.sha256, call.id):
                writer.write(block)
            writer.seal()
            case.blobs.keep(writer)
        finally:
            writer.discard()


def _extension(case: Case, call: Call) -> str:
    with case.output(call).open() as stream:
        return ".jsonl" if _JSON_LINES.match(stream.read(_HEAD)) else ".txt"


def _read_secret(call: Call) -> bool:
    decisions = [call.policy, *(effect.ruling for effect in call.effects)]
    return any(effect.secret for effect in call.effects) or any(
        decision and decision.rule == "reads_secret" for decision in decisions
    )
