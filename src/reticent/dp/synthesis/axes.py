"""The cells that a column's values are counted in, and the way back from cells to values."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.labels import MISSING
from reticent.dp.columns import Bounded, Listed
from reticent.dp.synthesis.curator import Curator
from reticent.dp.synthesis.model import generator
from reticent.dp.synthesis.pooling import Layout

_EXACT_VALUES = 128
_EQUAL_CELLS = 64
_NARROWING_CELLS = 24
_SEEN = 4


@dataclass(frozen=True, eq=False)
class Axis:
    """Cells of one column. After those that `edges` opens comes one for the missing value."""

    column: Listed | Bounded
    edges: Ints
    """The first code of each cell."""
    layout: Layout
    unit: int = 1
    """Synthetic values are multiples of this many steps."""

    @property
    def size(self) -> int:
        return len(self.edges) + 1

    def cells(self, codes: Codes) -> Codes:
        inside = codes
        if isinstance(self.column, Bounded):
            inside = np.searchsorted(self.edges[1:], codes, side="right").astype(np.int32)
        return np.where(codes == MISSING, np.int32(len(self.edges)), inside)

    def codes(self, cells: Codes) -> Codes:
        """Any value of each cell, all being equally likely."""
        inside = cells
        if isinstance(self.column, Bounded):
            choices = -(-np.diff(self.edges, append=self.column.span + 1) // self.unit)
            steps = generator().integers(choices.take(cells, mode="clip")) * self.unit
            inside = (self.edges.take(cells, mode="clip") + steps).astype(np.int32)
        return np.where(cells == len(self.edges), np.int32(MISSING), inside)


def axis_of(column: Listed | Bounded, unit: int = 1) -> Axis:
    if isinstance(column, Listed):
        return Axis(column, np.arange(len(column.values)), "categories")
    lowest = -column.first % unit
    last = (column.span - lowest) // unit
    if column.bins is not None:
        points = -((lowest - column.edges()) // unit)
    elif last < _EXACT_VALUES:
        points = np.arange(last + 1)
    else:
        # Amounts crowd near 0 and pile up on it and on the bounds, so cells are narrow there.
        zero = np.clip(-(column.first + lowest) // unit, 0, last)
        near = np.ceil(last / 8 * 0.5 ** (np.arange(_NARROWING_CELLS) / 2))
        equal = np.linspace(0, last, _EQUAL_CELLS + 1)
        points = np.concatenate([equal, zero + near, zero - near, [1, zero, zero + 1]])
    edges = lowest + unit * np.unique(points.astype(np.int64).clip(0, last))
    return Axis(column, edges, "scale" if column.bins is None else "bins", unit)


def comparing_axis(column: Listed | Bounded) -> Axis:
    """The cells of a histogram: the listed values, or the schema's bins."""
    return axis_of(column) if isinstance(column, Listed) else Axis(column, column.edges(), "bins")


def possible_units(column: Bounded) -> list[int]:
    """In steps: every power of ten up to a whole number. The grid's step must be such a power."""
    most = min(column.span, math.ceil(1 / column.step))
    return [10**power for power in range(len(str(most)))]


def decimal_places(codes: Codes, column: Bounded) -> Ints:
    """For each possible unit, the rows that are multiples of it and of no larger one."""
    steps = codes[codes != MISSING] + np.int32(column.first)
    multiples = [np.count_nonzero(steps % unit == 0) for unit in possible_units(column)]
    return np.asarray(-np.diff(multiples, append=0), np.int64)


def noisy_unit(places: Ints, column: Bounded, curator: Curator, share: float) -> int:
    """The finest decimal place that many rows need, so that whole numbers stay whole."""
    units, noisy = possible_units(column), curator.measure(places, share)
    seen = noisy >= max(_SEEN * curator.deviation(share), noisy.sum() / 1000)
    if seen.any():
        return units[int(seen.argmax())]
    return max(unit for unit in units if unit == 1 or 10 * unit <= column.span)


def values_of(codes: Codes, column: Listed | Bounded, unit: int = 1) -> pl.Series:
    """What codes stand for: labels, whole numbers, decimals or dates."""
    known = pl.Series(codes).replace(MISSING, None)
    if isinstance(column, Listed):
        return column.labels.gather(known)
    numbers = pl.Series(np.where(codes == MISSING, np.nan, column.value(codes)), nan_to_null=True)
    if column.date_format:
        return numbers.cast(pl.Int32).cast(pl.Date)
    whole = (unit * column.step).denominator == 1 and max(-column.low, column.high) < 2**53
    return numbers.cast(pl.Int64) if whole else numbers
