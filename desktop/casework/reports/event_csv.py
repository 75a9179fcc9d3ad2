"""Write events as CSV, a batch at a time, so that a case of any size fits in memory. This runs in a worker."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from casework.engine.credential_mask import CredentialMask
from casework.logs.browsing.requests import CaseOverlay
from casework.logs.events import COLUMNS
from casework.logs.index.event_table import EventTable
from casework.records.browsing import EventView
from casework.records.exports import WrittenEvents
from casework.records.formatting import counted
from casework.records.logs import TextGrid
from casework.reports.csv_exports import STATUS_COLUMNS, safe_cell
from casework.reports.destination import ExportTarget

ALL_EVENTS = EventView(columns=tuple(name for name in COLUMNS if name != "duplicate_of"))
_MARK_COLUMNS = ("alert", "starred", "tags")
_PREVIEWED = 200


class EventExport(Struct, frozen=True):
    """Which events to write, and what to write with them."""

    events: EventTable
    overlay: CaseOverlay
    view: EventView
    # The values of `STATUS_COLUMNS`.
    status: tuple[str, str]
    credentials: Collection[str]

    @property
    def columns(self) -> tuple[str, ...]:
        """Return the view's columns. Every row has its ref, which leads back to the original."""
        return tuple(dict.fromkeys(("ref", *self.view.columns)))

    @property
    def header(self) -> tuple[str, ...]:
        return (*map(safe_cell, self.columns), *_MARK_COLUMNS, *STATUS_COLUMNS)


def preview(export: EventExport) -> tuple[TextGrid, bool]:
    """Return the first rows, and whether there are more."""
    rows = [row for batch in _batches(export, _PREVIEWED + 1) for row in batch]
    return TextGrid(export.header, tuple(islice(rows, _PREVIEWED))), len(rows) > _PREVIEWED


def omissions(export: EventExport) -> tuple[str, ...]:
    """Return sentences about what the case's sources hold and the file does not."""
    files = export.events.coverage.files
    duplicates = sum(each.duplicates for file in files for each in file.formats)
    lacking = sum(bool(file.skipped or file.damaged or file.incomplete) for file in files)
    sentences = (
        duplicates and f"It leaves out {counted(duplicates, 'duplicate')} of records that it has.",
        lacking
        and f"{counted(lacking, 'file')} could not be read as logs, or only in part. `casework sources` says why.",
    )
    return tuple(each for each in sentences if each)


def write(export: EventExport, target: ExportTarget) -> WrittenEvents:
    """Write the file, and return what was written. Raises as `ExportTarget.writing` does, or for a wrong filter."""
    rows = 0
    with target.writing() as stream:
        stream.write(_encoded([export.header]))
        for batch in _batches(export, None):
            stream.write(_encoded(batch))
            rows += len(batch)
        size, sha256 = target.remember(stream)
    return WrittenEvents(rows, size, sha256)


def _batches(export: EventExport, limit: int | None) -> Iterator[list[tuple[str, ...]]]:
    from casework.logs.browsing.browsed_case import BrowsedCase

    mask = CredentialMask(export.credentials)
    with closing(BrowsedCase(export.events, reads_all=limit is None)) as case:
        for batch in case.every_row(export.overlay, replace(export.view, columns=export.columns), limit):
            columns = []
            for column in zip(*batch, strict=True):
                # Most columns repeat a few values.
                cells = {text: safe_cell(mask.over(text)) if text else "" for text in set(column)}
                columns.append(map(cells.__getitem__, column))
            yield [row + export.status for row in zip(*columns, strict=True)]


def _encoded(rows: Sequence[Sequence[str]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()
