"""Aggregates: those that finer cells add up to, and those that need the rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.table import Table
from reticent.explore.codes import coded
from reticent.explore.reading import is_numbers, numbers_of

HOLISTIC = ("median", "mode", "distinct")
_INT64 = np.iinfo(np.int64)


class Measure(NamedTuple):
    function: str
    column: str

    @property
    def name(self) -> str:
        return f"{self.column}_{self.function}"


def added(values: np.ndarray, ids: Ints, size: int) -> np.ndarray:
    """Sums by cell. Whole numbers stay exact."""
    totals = np.zeros(size, values.dtype)
    np.add.at(totals, ids, values)
    return totals


@dataclass(frozen=True, eq=False)
class Moments:
    """For each cell, all that a column's distributive and algebraic measures need."""

    filled: Ints
    total: np.ndarray
    squares: Floats | None
    """The sum of squared distances from the cell's own mean, which keeps large numbers exact."""
    ends: tuple[np.ndarray, np.ndarray] | None

    @classmethod
    def of_rows(cls, numbers: pl.Series, functions: Collection[str]) -> Self:
        """Each row as a cell of its own."""
        values = numbers.fill_null(0).to_numpy()
        if values.dtype.kind == "i" and np.abs(values, dtype=np.float64).sum() >= 2**62:
            values = values.astype(np.float64)
        present = numbers.is_not_null().to_numpy()
        ends = None
        if {"min", "max", "midrange"} & set(functions):
            lowest, highest = _extremes(values)
            ends = np.where(present, values, highest), np.where(present, values, lowest)
        squares = np.zeros(len(values)) if {"std", "variance"} & set(functions) else None
        return cls(present.astype(np.int64), values, squares, ends)

    def take(self, parts: Ints) -> "Moments":
        squares = None if self.squares is None else self.squares[parts]
        ends = self.ends and (self.ends[0][parts], self.ends[1][parts])
        return Moments(self.filled[parts], self.total[parts], squares, ends)

    def merged(self, ids: Ints, size: int) -> "Moments":
        filled, total = added(self.filled, ids, size), added(self.total, ids, size)
        squares, ends = None, None
        if self.squares is not None:
            apart = self.total / np.maximum(self.filled, 1) - (total / np.maximum(filled, 1))[ids]
            squares = added(self.squares + self.filled * apart**2, ids, size)
        if self.ends is not None:
            lowest, highest = _extremes(total)
            ends = np.full(size, highest), np.full(size, lowest)
            np.minimum.at(ends[0], ids, self.ends[0])
            np.maximum.at(ends[1], ids, self.ends[1])
        return Moments(filled, total, squares, ends)

    def measured(self, measure: Measure) -> pl.Series:
        """Null where a cell has too few values."""
        function, least = measure.function, 1
        if function in ("std", "variance"):
            assert self.squares is not None
            variance, least = self.squares / np.maximum(self.filled - 1, 1), 2
            values = np.sqrt(variance) if function == "std" else variance
        elif function in ("sum", "mean"):
            values = self.total if function == "sum" else self.total / np.maximum(self.filled, 1)
        else:
            assert self.ends is not None
            low, high = self.ends
            with np.errstate(invalid="ignore"):
                values = {"min": low, "max": high, "midrange": low / 2 + high / 2}[function]
        cells, few = pl.Series(measure.name, values), self.filled < least
        return cells.set(pl.Series(few), None) if few.any() else cells


def _extremes(values: np.ndarray) -> tuple[float, float]:
    return (_INT64.min, _INT64.max) if values.dtype.kind == "i" else (-np.inf, np.inf)


def holistic_input(table: Table, measure: Measure) -> pl.Series:
    """The column in the form that a holistic measure reads."""
    name, cells = measure.column, table.frame[measure.column]
    if cells.dtype == pl.Enum or cells.dtype.is_temporal():
        return cells
    if measure.function == "median" or is_numbers(table, name):
        return numbers_of(table, name)
    return coded(table, name).to_text()


def holistic(function: str, values: pl.Series, ids: Ints, size: int) -> pl.Series:
    """A median, a mode or a number of distinct values for each cell, from its rows."""
    rows = pl.DataFrame({"cell": ids, "value": values}).drop_nulls()
    value, times = pl.col("value"), pl.col("len")
    wanted: pl.Expr
    if function == "mode":
        rows = rows.group_by("cell", "value").len()
        commonest = value.filter(times == times.max()).sort().first()
        wanted = pl.when((times.max() > 1) | (pl.len() == 1)).then(commonest)
    elif function == "distinct":
        wanted = value.n_unique().cast(pl.Int64)
    elif values.dtype.is_numeric():
        wanted = value.median()
    else:
        wanted = value.sort().get((pl.len() - 1) // 2)
    found = rows.group_by("cell").agg(wanted.alias("value"))
    every = pl.DataFrame({"cell": np.arange(size)})
    cells = every.join(found, on="cell", how="left", maintain_order="left")["value"]
    return cells.fill_null(0) if function == "distinct" else cells
