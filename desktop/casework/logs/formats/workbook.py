"""Parse Excel and OpenDocument workbooks. Each row is a record, and formulas are never evaluated."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from casework.logs.formats import tabular
from casework.logs.formats.headers import TableLine
from casework.logs.office import office_kind_of
from casework.logs.parser import LogFile, LogRecord, ParseResult
from casework.records.errors import FileError


def recognise(log_file: LogFile) -> ParseResult | None:
    is_workbook = office_kind_of(log_file.path, log_file.head) == "workbook"
    return ParseResult("xlsx", _rows(log_file, read_sheets(log_file))) if is_workbook else None


def read_sheets(log_file: LogFile) -> list[Any]:
    """Return the sheets that hold anything. Raises `FileError` if the workbook cannot be read."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        with log_file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            return [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.start]
    except PasswordError as error:
        raise FileError("an encrypted workbook (save a copy without its password)") from error
    except CalamineError as error:
        too_wide = "a workbook whose cells lie too far apart (save the sheet as CSV)"
        raise FileError(too_wide if "limit exceeded" in str(error) else "a damaged workbook") from error


def _rows(log_file: LogFile, sheets: list[Any]) -> Iterator[LogRecord]:
    # If another sheet holds a table, a sheet with one column is usually a note about it.
    if (tables := [sheet for sheet in sheets if sheet.width > 1]) and len(tables) < len(sheets):
        log_file.context.note("A sheet with only one column is taken for a note, and left out.")
        sheets = tables
    if len(sheets) > 1:
        log_file.context.note("The rows are of several sheets, which the column sheet names.")
    for sheet in sheets:
        for row in tabular.rows(_lines(sheet.iter_rows()), log_file.context, aligned=True):
            row.fields |= {"sheet": sheet.name} if len(sheets) > 1 else {}
            yield row


def _lines(rows: Iterator[list[Any]]) -> Iterator[TableLine]:
    for number, row in enumerate(rows, 1):
        # One stray cell far down makes a million empty rows.
        if row.count("") < len(row):
            cells = [cell_text(cell) for cell in row]
            yield tabular.line(number, "\t".join(cells), cells)


def cell_text(cell: Any) -> str:
    """Return a cell's value as it would be typed."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bool):
        return str(cell).lower()
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
