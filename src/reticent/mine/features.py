"""Tables as the matrices that scikit-learn takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Self, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_FEATURE_CELLS
from reticent.core.table import Table
from reticent.core.text import as_text, folded
from reticent.hierarchies.dates import looks_like_dates, parse_dates
from reticent.io.load import TableLike, load_typed
from reticent.io.numbers import parse_numbers

Columns: TypeAlias = str | Sequence[str] | None

MOST_CATEGORIES = 100
_NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-", "–"]
_MOST_SLIPS = 5
_TEXTS = (pl.String, pl.Categorical, pl.Enum)
_CODE = r"^[-+]?(0[0-9]|[0-9]{16,}$)"


def read_table(data: TableLike, *expected: Columns) -> Table:
    """A table in which a file's columns of numbers are numbers."""
    if not all(isinstance(columns, Iterable | None) for columns in expected):
        raise InputError("Columns are named by a text, or by a list of texts.")
    return load_typed(data, expect=[name for columns in expected for name in names(columns)])


def extended(frame: pl.DataFrame, *columns: pl.Series) -> pl.DataFrame:
    present = set(frame.columns)
    if taken := [column.name for column in columns if column.name in present]:
        raise InputError(f"The data already has columns named {listed(taken)}. Rename them.")
    return pl.DataFrame([*frame, *columns])


def numbers(table: Table, name: str) -> Floats:
    """A column as numbers, with NaN where there is none. Dates count in days."""
    return number_cells(table, name).to_numpy()


def number_cells(table: Table, name: str) -> pl.Series:
    """As `numbers`, with null or NaN."""
    cells = table.frame[name := table.resolve(name)]
    if holds_written_dates(table, name):
        cells = parse_dates(table.column(name)).gather(table.column(name).codes)
    if cells.dtype in (pl.Date, pl.Datetime):
        cells = cells.dt.epoch("ms") / 86_400_000
    elif cells.dtype.is_temporal():
        cells = cells.to_physical()
    elif not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        column = table.column(name)
        parsed, strays = _parsed(column.values)
        if strays.any():
            raise InputError(
                f"{column.where(int(strays.argmax()))} is not a number, though the column is "
                "used as numbers. Correct or empty the cell, or leave the column out."
            )
        cells = parsed.gather(column.codes)
    # A finite sum rules out infinite cells, and is far quicker to find.
    if cells.dtype.is_float() and not isfinite(cells.sum()) and cells.is_infinite().any():
        row = table.origin.row_number(cells.is_infinite().arg_true()[0])
        raise InputError(f"{table.origin.name}, row {row}, column {name!r} is infinite. Empty it.")
    return cells.cast(pl.Float64).alias(name)


def holds_numbers(table: Table, name: str) -> bool:
    """Whether a column is numbers, even if it is text because of an `NA` or a slip."""
    dtype = table.frame[name].dtype
    if dtype not in _TEXTS:
        return dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean
    if not _has_digits(values := table.column(name).values):
        return False
    parsed, strays = _parsed(values)
    # Codes are not numbers: `0, 1, 2, 3+`, ICD-9's many V codes, or a few declared categories.
    slips, measured = int(strays.sum()), (parsed % 1 != 0).any()
    enough = max((2 if measured else 20) * slips, 0 if dtype == pl.String else 10)
    if parsed.count() > enough and slips <= _MOST_SLIPS and not values.str.contains(_CODE).any():
        return True
    return holds_written_dates(table, name)


def holds_written_dates(table: Table, name: str) -> bool:
    if table.frame[name].dtype not in _TEXTS:
        return False
    column = table.column(name)
    values = column.values
    return _has_digits(values) and not parse_numbers(values).count() and looks_like_dates(column)


def _has_digits(values: pl.Series) -> bool:
    return values.str.contains("[0-9]").any()


def _parsed(values: pl.Series) -> tuple[pl.Series, Mask]:
    parsed = parse_numbers(values)
    absent = folded(values).is_in(_NO_NUMBER).fill_null(True)
    return parsed, (parsed.is_null() & ~absent).to_numpy()


def _is_usable(table: Table, name: str) -> bool:
    cells = table.frame[name]
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object) or not cells.count():
        return False
    # A text that never repeats names its row, and says nothing about any other.
    return holds_numbers(table, name) or table.column(name).values.count() < cells.count()


def chosen_columns(table: Table, columns: Columns, besides: Iterable[str] = ()) -> list[str]:
    """The named columns, or else all that hold numbers or categories."""
    if len(table) < 2:
        raise InputError(f"At least 2 rows are needed; {table.origin.name} has {len(table)}.")
    if columns is None:
        chosen = [name for name in table.frame.columns if _is_usable(table, name)]
    else:
        chosen = [table.resolve(name) for name in names(columns)]
    if not (chosen := [name for name in chosen if name not in besides]):
        raise InputError(
            f"No column of {table.origin.name} is left to learn from. Name columns of "
            "numbers or categories with columns=."
        )
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True, eq=False)
class Features:
    """How columns become numbers. A category gets an indicator for each of its usual values."""

    categories: dict[str, pl.Series | None]
    """For each column its values, or None if it holds numbers."""

    @classmethod
    def learn(cls, table: Table, columns: Columns, besides: Iterable[str] = ()) -> Self:
        chosen = chosen_columns(table, columns, besides)
        return cls({n: None if holds_numbers(table, n) else _usual(table, n) for n in chosen})

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.categories)

    @cached_property
    def owners(self) -> Ints:
        """For each column of the matrix, the position in `columns` of the one it comes from."""
        widths = [1 if values is None else len(values) for values in self.categories.values()]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def numeric(self) -> Mask:
        """Which columns of the matrix are not indicators."""
        return np.array([values is None for values in self.categories.values()])[self.owners]

    @property
    def labels(self) -> list[str]:
        return [
            label
            for name, values in self.categories.items()
            for label in ([name] if values is None else [f"{name}={value}" for value in values])
        ]

    def matrix(self, table: Table) -> Floats:
        """A missing number is NaN. A missing, rare or unseen category has no indicator set."""
        if len(table) * len(self.owners) > MAX_FEATURE_CELLS:
            raise InputError(
                f"{len(table):,} rows of {len(self.owners):,} features are more than "
                f"{MAX_FEATURE_CELLS:,} cells. Take a sample, or name fewer with columns=."
            )
        matrix = np.zeros((len(table), len(self.owners)), order="F")
        starts = np.searchsorted(self.owners, range(len(self.categories)))
        for start, (name, values) in zip(starts, self.categories.items(), strict=True):
            if values is None:
                matrix[:, start] = numbers(table, name)
            else:
                column = table.column(name)
                places = positions(folded(column.values), values).take(column.codes)
                rows = np.flatnonzero(places >= 0)
                matrix.T.reshape(-1)[(start + places.take(rows)) * len(table) + rows] = 1
        return matrix


def positions(cells: pl.Series, values: pl.Series) -> Ints:
    """Where each cell is among distinct texts, or -1."""
    places = as_text(cells).cast(pl.Enum(values), strict=False).to_physical()
    return places.cast(pl.Int64).fill_null(-1).to_numpy()


def _usual(table: Table, name: str) -> pl.Series:
    column = table.column(name)
    counted = pl.DataFrame({"value": folded(column.values), "rows": column.counts}).drop_nulls()
    ranked = counted.group_by("value").sum().sort("rows", "value", descending=[True, False])
    return ranked["value"].head(MOST_CATEGORIES)
