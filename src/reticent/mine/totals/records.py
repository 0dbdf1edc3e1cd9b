"""Columns as they are agreed before any row is seen, and rows read by them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.errors import InputError, listed
from reticent.core.labels import positions
from reticent.core.table import Table
from reticent.core.threads import mapped
from reticent.io.load import TableLike
from reticent.mine.features import Columns, holds_numbers, numbers, read_table
from reticent.mine.totals.binning import binned

Value = TypeVar("Value")

DEFAULT_BINS = 10
_BLOCK_ROWS = 2**16


@dataclass(frozen=True)
class Categorical:
    name: str
    values: tuple[str, ...] | tuple[int, ...]

    @cached_property
    def labels(self) -> pl.Series:
        return pl.Series(self.name, self.values)


@dataclass(frozen=True)
class Numeric:
    """Numbers, clipped to bounds. Totals resolve a billionth of the range, so keep it snug."""

    name: str
    low: float
    high: float
    cuts: tuple[float, ...] | None = None
    """Where each bin but the first starts, for learners that need categories. Default: ten bins."""

    @cached_property
    def edges(self) -> Floats:
        if self.cuts is None:
            return np.linspace(self.low, self.high, DEFAULT_BINS + 1)
        return np.array([self.low, *self.cuts, self.high])

    @cached_property
    def labels(self) -> pl.Series:
        bins = [f"[{start:.12g}, {stop:.12g})" for start, stop in pairwise(self.edges)]
        return pl.Series(self.name, [*bins[:-1], bins[-1][:-1] + "]"])

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        return (self.high - self.low) / 2


Variable: TypeAlias = Categorical | Numeric


@dataclass(frozen=True, eq=False)
class Records:
    """Rows: codes of categories with -1 for none, and numbers with NaN for none."""

    count: int
    cells: dict[str, np.ndarray]
    _kept: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, data: TableLike, variables: Sequence[Variable]) -> Self:
        table = read_table(data, [variable.name for variable in variables])
        return cls(len(table), {variable.name: _cells(table, variable) for variable in variables})

    def kept(self, key: object, make: Callable[[], Value]) -> Value:
        """What every round needs alike is worked out once."""
        if key not in self._kept:
            self._kept[key] = make()
        return cast(Value, self._kept[key])

    def total(self, tally: Callable[[Self], Ints], size: int) -> Ints:
        """A tally of `size` totals, over blocks that fit the cache, on every core."""
        if self.count <= _BLOCK_ROWS or 8 * size > _BLOCK_ROWS:
            return tally(self)
        return np.asarray(sum(mapped(tally, self._blocks)))

    @cached_property
    def _blocks(self) -> list[Self]:
        return [
            type(self)(
                min(_BLOCK_ROWS, self.count - at),
                {name: cells[at : at + _BLOCK_ROWS] for name, cells in self.cells.items()},
            )
            for at in range(0, self.count, _BLOCK_ROWS)
        ]

    def codes(self, variable: Variable) -> Codes:
        """Each row's category or bin, or -1."""
        cells = self.cells[variable.name]
        if isinstance(variable, Categorical):
            return cells
        return self.kept(variable, lambda: binned(np.r_[-np.inf, variable.edges[1:-1]], cells))

    def scaled(self, variable: Numeric) -> Floats:
        """Numbers clipped to the bounds, which become -1 and 1."""
        scaled = self.cells[variable.name] - variable.middle
        scaled /= variable.radius
        return np.asarray(scaled.clip(-1, 1, out=scaled))

    def present(self, variable: Variable) -> Mask:
        cells = self.cells[variable.name]
        return cells >= 0 if isinstance(variable, Categorical) else ~np.isnan(cells)

    def complete(self, variables: Sequence[Variable]) -> Self:
        """The rows that have a value of each of these variables."""
        names = frozenset(variable.name for variable in variables)
        return self.kept(names, lambda: self._complete(variables)) or self

    def _complete(self, variables: Sequence[Variable]) -> Self | None:
        kept = np.logical_and.reduce([self.present(variable) for variable in variables])
        if kept.all():
            return None
        return type(self)(int(kept.sum()), {name: c[kept] for name, c in self.cells.items()})


def _cells(table: Table, variable: Variable) -> np.ndarray:
    if isinstance(variable, Numeric):
        return numbers(table, variable.name)
    return positions(table.frame[table.resolve(variable.name)], variable.labels.cast(pl.String))


def describe(data: TableLike, *, categorical: Columns = ()) -> dict[str, Variable]:
    """Variables with the values and ranges of a table's own rows, so as private as it is."""
    table = read_table(data, categorical)
    named = [categorical] if isinstance(categorical, str) else categorical or ()
    as_categories = {table.resolve(name) for name in named}
    variables: dict[str, Variable] = {}
    for cells in (cells for cells in table.frame if cells.count()):
        name = cells.name
        if name not in as_categories and holds_numbers(table, name):
            values = numbers(table, name)
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            variables[name] = Numeric(name, low, high if high > low else low + 1)
        else:
            seen = cells.unique().sort() if cells.dtype.is_integer() else table.column(name).values
            variables[name] = Categorical(name, tuple(seen.drop_nulls()))
    return variables


def require_features(features: Sequence[Variable], target: Variable | None = None) -> None:
    names = [variable.name for variable in (*features, target) if variable]
    if not features:
        raise InputError("No column is left to learn from. Name at least one.")
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{listed(sorted(repeated))} is named twice. Use each column once.")


def require_classes(target: Variable) -> Categorical:
    if not isinstance(target, Categorical) or len(target.values) < 2:
        raise InputError(f"To be predicted as a class, {target.name!r} needs two or more `values`.")
    return target


def require_two_classes(target: Variable, method: str) -> Categorical:
    if not isinstance(target, Categorical) or len(target.values) != 2:
        raise InputError(f"For {method}, {target.name!r} needs exactly two `values`.")
    return target


def require_bounds(target: Variable) -> Numeric:
    if not isinstance(target, Numeric):
        raise InputError(f"To be predicted as a number, {target.name!r} needs `bounds`.")
    return target
