"""Work out the figures that some rows of a result give, which a count in an answer may be."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, permutations

from msgspec import Struct

from casework.claims.tables import ResultRow, ResultTable

_MOST_ADDED = 2000
_MOST_OPERANDS = 200
_LARGEST_SUM = 10**7


class RowFigure(Struct, frozen=True):
    """A cell, the sum of a column, a number of rows, or how many values a column has."""

    value: float
    table: ResultTable
    rows: Sequence[ResultRow]
    column: str = ""
    # Whether the output or its summary states it, so that it needs no calculation.
    is_stated: bool = False
    is_distinct: bool = False


def cells(table: ResultTable, rows: Sequence[ResultRow]) -> Iterator[RowFigure]:
    return (RowFigure(x, table, [row], column, is_stated=True) for row in rows for column, x in row.figures.items())


def totals(table: ResultTable, rows: Sequence[ResultRow]) -> Iterator[RowFigure]:
    """Yield the number of the rows, the sum of each column of amounts, and the number of values in each other one."""
    sums, values = defaultdict[str, float](float), defaultdict[str, set[str]](set)
    for row in rows:
        for column, figure in row.figures.items():
            sums[column] += figure
        for column, name in row.names.items():
            values[column].add(name)
    yield RowFigure(len(rows), table, rows, is_stated=len(rows) == len(table.rows))
    yield from (RowFigure(total, table, rows, column) for column, total in sums.items() if len(rows) > 1)
    for column, names in values.items():
        # An account may be counted once, however it is spelt.
        counts = {len(names), len({name.lower().rpartition("\\")[2] for name in names})}
        yield from (RowFigure(count, table, rows, column, is_distinct=True) for count in counts)


def is_a_part(value: int, rows: Sequence[ResultRow]) -> bool:
    """Tell whether some of the rows could come to a number, by counting them or by adding up one column."""
    if value <= len(rows) or value > _LARGEST_SUM or len(rows) > _MOST_ADDED:
        return value <= len(rows) or any(row.figures for row in rows)
    for column in {column for row in rows for column in row.figures}:
        # Bit n is set if some of the figures add up to n.
        sums, wanted = 1, 1 << value
        for figure in (int(row.figures.get(column, 0)) for row in rows if 0 < row.figures.get(column, 0) <= value):
            sums = (sums | sums << figure) & (2 * wanted - 1)
        if sums & wanted:
            return True
    return False


def arithmetic(numbers: Sequence[int]) -> set[int]:
    """Return the sum of each run of the numbers, and the sum and the difference of each two."""
    numbers = numbers[:_MOST_OPERANDS]
    runs = {total for start in range(len(numbers)) for total in list(accumulate(numbers[start:]))[1:]}
    return runs | {result for one, other in permutations(numbers, 2) for result in (one + other, one - other)}
