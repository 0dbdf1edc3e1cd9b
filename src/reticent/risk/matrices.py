"""Tables as matrices of numbers, for the attacks that compare a source with its release."""

from typing import TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers

MatrixLike: TypeAlias = TableLike | Floats
_LARGEST = 1e100


def numbers_in(table: Table, name: str) -> Floats:
    """A column's numbers, with NaN for a blank. Any other cell is an error."""
    cells = table.frame[table.resolve(name)]
    plain = cells.cast(pl.Float64, strict=False) if cells.dtype == pl.String else cells
    if cells.dtype == pl.String and plain.is_finite().sum() < cells.count():
        plain = cells
    if plain.dtype.is_numeric():
        numbers = plain.cast(pl.Float64).to_numpy()
        unusable = np.abs(numbers) > _LARGEST
    else:
        column = table.column(name)
        numbers = parse_numbers(column.values).to_numpy().take(column.codes)
        unusable = column.present & ~(np.abs(numbers) <= _LARGEST)
    if unusable.any():
        row = table.origin.row_number(int(unusable.argmax()))
        raise InputError(
            f"{table.origin.name}, row {row}, column {cells.name!r}: this is not a number of a "
            "usable size. Correct it, or list its text under `missing`."
        )
    return numbers


def numbers_or_none(table: Table, name: str) -> Floats | None:
    try:
        return numbers_in(table, name)
    except InputError:
        return None


def table_of(data: MatrixLike) -> Table:
    if not isinstance(data, np.ndarray):
        return load(data)
    if data.ndim not in (1, 2):
        raise InputError(f"A table has rows and columns; this array has {data.ndim} dimensions.")
    return Table(pl.DataFrame(data if data.ndim == 2 else data[:, None], orient="row"))


def matrix_of(table: Table) -> Floats:
    """All columns, with a column's mean in place of a blank."""
    # Each column lies in one piece, which makes work on columns several times faster.
    return np.array([filled(numbers_in(table, name)) for name in table.frame.columns]).T


def filled(numbers: Floats) -> Floats:
    if not (blank := np.isnan(numbers)).any():
        return numbers
    return np.where(blank, 0.0 if blank.all() else numbers[~blank].mean(), numbers)


def aligned(original: MatrixLike, released: MatrixLike) -> tuple[Table, Table]:
    before, after = table_of(original), table_of(released)
    if len(before) != len(after) or not len(before):
        raise InputError(
            "Row i of the release must be the release of row i of the source, and there must be "
            f"at least one; the source has {len(before):,} rows and the release {len(after):,}."
        )
    return before, after


def some_rows(rows: int, most: int) -> Ints:
    """The rows on which an attack is tried. The choice protects nobody, so it is repeatable."""
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)
