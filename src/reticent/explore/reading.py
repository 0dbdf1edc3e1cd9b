"""Columns as numbers or as codes, whether they came typed or as a file's text."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.cells import is_plain
from reticent.io.numbers import parse_numbers

Columns = str | Sequence[str]
LARGEST = 1e150
"""Beyond this, squares overflow."""
_NO_QUANTITY = r"^[-+]?0[0-9]|^[0-9]{16,}$|^[eE]|[a-df-zA-DF-Z]"


def chosen(table: Table, columns: Columns | None) -> list[str]:
    """The named columns as the table spells them, each once."""
    return list(dict.fromkeys(table.resolve(name) for name in names(columns)))


def is_numbers(table: Table, name: str) -> bool:
    """Whether a column holds quantities. Zero-padded codes and ordered categories do not."""
    cells = table.frame[name]
    if cells.dtype.is_numeric():
        return True
    if not is_plain(cells) or cells.dtype.is_temporal() or cells.dtype == pl.Enum:
        return False
    values = table.column(name).values.drop_nulls()
    if not len(values) or values.str.contains(_NO_QUANTITY).any():
        return False
    return not parse_numbers(values).has_nulls()


def number_columns(table: Table, columns: Columns | None) -> list[str]:
    """The named columns, or else all that hold numbers."""
    found = chosen(table, columns) or [
        name
        for name, dtype in zip(table.frame.columns, table.frame.dtypes, strict=True)
        if dtype.is_numeric() or is_numbers(table, name)
    ]
    if not found:
        raise InputError(f"There is no column of numbers in {table.origin.name}.")
    return found


def numbers_of(table: Table, name: str) -> pl.Series:
    """A column as Int64 where that is exact, else as Float64; null where missing."""
    cells = table.frame[name]
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
            whole = cells.cast(pl.Int64, strict=False)
            if whole.null_count() == cells.null_count():
                return whole
        numbers = cells.cast(pl.Float64).fill_nan(None)
    else:
        column = table.column(name)
        values = parse_numbers(column.values)
        if len(strays := (values.is_null() & column.values.is_not_null()).arg_true()):
            raise InputError(
                f"{column.where(strays[0])}: this is not a number. Correct it, or list it in "
                "`missing` if it stands for no value."
            )
        whole = column.values.cast(pl.Int64, strict=False)
        if whole.null_count() == values.null_count():
            return whole.gather(column.codes).alias(name)
        numbers = values.gather(column.codes).alias(name)
    if len(huge := (numbers.abs() > LARGEST).arg_true()):
        raise InputError(f"{place(table, huge[0], name)}: the number is infinite or too large.")
    return numbers


def floats_of(table: Table, name: str) -> Floats:
    """NaN where missing."""
    return numbers_of(table, name).cast(pl.Float64).to_numpy()


def matrix_of(table: Table, columns: Sequence[str]) -> Floats:
    """Rows as vectors with no gaps. It may be a view of the table."""
    frame = only(table, columns).frame
    kinds = set(frame.dtypes)
    if all(dtype.is_numeric() for dtype in kinds):
        points = (frame if kinds == {pl.Float64} else frame.cast(pl.Float64)).to_numpy()
        if is_sound(points):
            return points
    # Column by column, a fault gets its name.
    numbers = pl.DataFrame([require_filled(table, numbers_of(table, name)) for name in columns])
    return numbers.cast(pl.Float64).to_numpy()


def matrix_blocks(table: Table, columns: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
    """As `matrix_of`, some rows at a time, so that the whole table is never copied."""
    table = only(table, columns)
    # How a text is read as a number may depend on all others.
    typed = all(dtype.is_numeric() for dtype in table.frame.dtypes)
    step = max(2**20 // len(columns), 2**12) if typed else len(table) + 1
    for start in range(0, len(table), step):
        rows = slice(start, min(start + step, len(table)))
        origin = table.origin.take(np.arange(start, rows.stop))
        yield rows, matrix_of(Table(table.frame[rows], origin), columns)


def is_sound(numbers: Floats) -> bool:
    """Whether there are some, and none is missing or too large."""
    cells = numbers.ravel("K")
    with np.errstate(over="ignore"):
        small = np.einsum("i,i", cells, cells) < LARGEST**2  # One pass settles nearly all.
    return bool(len(cells) and (small or np.abs(cells).max() <= LARGEST))


def only(table: Table, columns: Sequence[str]) -> Table:
    if list(columns) == table.frame.columns:
        return table
    return Table(pl.DataFrame([table.frame.get_column(name) for name in columns]), table.origin)


def require_filled(table: Table, cells: pl.Series) -> pl.Series:
    if cells.has_nulls():
        raise InputError(
            f"{place(table, cells.is_null().arg_true()[0], cells.name)}: the value is missing. "
            "Fill it in (rt.mine.impute), or leave out the row or the column."
        )
    return cells


def place(table: Table, row: int, name: str) -> str:
    return f"{table.origin.name}, row {table.origin.row_number(row)}, column {name!r}"
