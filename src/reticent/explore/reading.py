"""Columns as numbers or as codes, whether they came typed or as a file's text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Floats
from reticent.core.columns import Encoded, encode
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.engine.counted import CountedTable
from reticent.io.cells import is_plain
from reticent.io.numbers import parse_numbers

Columns = str | Sequence[str]
LARGEST = 1e150
"""Beyond this, squares overflow."""


def chosen(table: Table, columns: Columns | None) -> list[str]:
    """The named columns as the table spells them, each once."""
    return list(dict.fromkeys(table.resolve(name) for name in names(columns)))


def coded(table: Table, name: str) -> Encoded:
    """As `Table.column`, but whole numbers and dates are spelled once each, not once a row."""
    cells = table.frame[table.resolve(name)]
    counted = isinstance(table, CountedTable)
    if counted or not len(cells) or not (cells.dtype.is_integer() or cells.dtype == pl.Date):
        return table.column(name)
    distinct = cells.unique()
    few = encode(distinct, table.origin)
    return replace(few, codes=cells.replace_strict(distinct, pl.Series(few.codes)).to_numpy())


def is_numbers(table: Table, name: str) -> bool:
    """Whether a column holds quantities. Zero-padded codes and ordered categories do not."""
    cells = table.frame[name]
    if cells.dtype.is_numeric():
        return True
    if not is_plain(cells) or cells.dtype.is_temporal() or cells.dtype == pl.Enum:
        return False
    values = table.column(name).values.drop_nulls()
    if not len(values) or values.str.contains(r"^[-+]?0[0-9]|^[0-9]{16,}$").any():
        return False
    return not parse_numbers(values).has_nulls()


def number_columns(table: Table, columns: Columns | None) -> list[str]:
    """The named columns, or else all that hold numbers."""
    found = chosen(table, columns) or [n for n in table.frame.columns if is_numbers(table, n)]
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
    """Rows as vectors with no gaps."""
    frame = pl.DataFrame([table.frame[name] for name in columns])
    if frame.width and all(dtype.is_numeric() for dtype in frame.dtypes):
        points = np.require(frame.cast(pl.Float64).to_numpy(order="c"), np.float64, "C")
        # A gap is NaN, and fails too. Column by column, below, the fault gets its name.
        if points.size and points.min() >= -LARGEST and points.max() <= LARGEST:
            return points
    numbers = pl.DataFrame([require_filled(table, numbers_of(table, name)) for name in columns])
    return np.require(numbers.cast(pl.Float64).to_numpy(order="c"), np.float64, "C")


def require_filled(table: Table, cells: pl.Series) -> pl.Series:
    if cells.has_nulls():
        raise InputError(
            f"{place(table, cells.is_null().arg_true()[0], cells.name)}: the value is missing. "
            "Fill it in (rt.mine.impute), or leave out the row or the column."
        )
    return cells


def place(table: Table, row: int, name: str) -> str:
    return f"{table.origin.name}, row {table.origin.row_number(row)}, column {name!r}"
