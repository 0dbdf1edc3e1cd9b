"""What is publicly known of a column, and the whole-number codes that its cells become.

The code of a cell that is empty, unparsable or unlisted is `MISSING`.
"""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints
from reticent.mine.totals.binning import binned

MOST_STEPS = 10**9
"""No bound is further from 0 on its grid, so codes fit 32 bits and any sum of them fits 64."""
DEFAULT_BINS = 10
EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Listed:
    """A column of known values. A cell's code is its place in the list."""

    values: tuple[str, ...] | tuple[int, ...]

    @cached_property
    def labels(self) -> pl.Series:
        """The values as the schema has them: whole numbers or texts."""
        return pl.Series(self.values)


@dataclass(frozen=True)
class Unlisted:
    """A column whose values are private too. Only those that many people hold can be shown."""


@dataclass(frozen=True)
class Bounded:
    """Numbers, or dates as days since 1970, clipped and rounded to a grid.

    A cell's code is its number of steps above the lower bound, from 0 to `span`.
    """

    first: int
    """The lower bound, in steps from 0."""
    span: int
    step: Fraction
    bins: int | tuple[float, ...] | None = None
    """A number of equal bins, or the edges between bins."""
    date_format: str | None = None
    """None for numbers."""

    @property
    def low(self) -> float:
        return float(self.first * self.step)

    @property
    def high(self) -> float:
        return float((self.first + self.span) * self.step)

    def amount(self, steps: Floats | Ints | Codes) -> Floats:
        """Steps in the column's own unit."""
        return np.asarray(steps * float(self.step.numerator) / float(self.step.denominator))

    def value(self, codes: Floats | Ints | Codes) -> Floats:
        """The numbers that codes stand for."""
        values = np.add(codes, self.first, dtype=np.float64)
        values *= float(self.step.numerator)
        values /= float(self.step.denominator)
        return values

    def code(self, number: float) -> Fraction:
        """Where a number lies on the grid, neither rounded nor clipped."""
        return Fraction(str(number)) / self.step - self.first

    def edges(self, bins: int | None = None) -> Ints:
        """The first code of each bin: of `bins` equal ones, or else of the schema's."""
        wanted = bins or self.bins or DEFAULT_BINS
        if isinstance(wanted, int):
            # A coarse grid, such as that of whole numbers, may have a bin for every value.
            width = self.span + 1 if wanted > self.span else self.span
            return np.unique(-(-np.arange(wanted) * width // wanted).clip(-self.span, 0))
        inner = (math.ceil(self.code(edge)) for edge in wanted)
        return np.unique([0, *(code for code in inner if 0 < code <= self.span)])

    def binned(self, codes: Codes, bins: int | None = None) -> Codes:
        """Each code's bin. `MISSING` stays."""
        return binned(self.edges(bins), codes)

    def bin_labels(self, bins: int | None = None) -> pl.Series:
        ends = [self.spell(end) for end in (*self.value(self.edges(bins)), self.high)]
        labels = [f"[{start}, {stop})" for start, stop in pairwise(ends)]
        return pl.Series([*labels[:-1], labels[-1][:-1] + "]"])

    def spell(self, number: float) -> str:
        return str(EPOCH + timedelta(round(number))) if self.date_format else f"{number:.12g}"


Column: TypeAlias = Listed | Unlisted | Bounded


def on_grid(low: float, high: float, step: float | None) -> tuple[int, int, Fraction]:
    """`first`, `span` and `step`. By default the step is the finest power of ten that fits."""
    ends = [Fraction(str(end)) for end in (low, high)]
    finest = max(map(abs, ends)) / MOST_STEPS
    size = Fraction(str(step)) if step else Fraction(10) ** math.ceil(math.log10(finest))
    if step and size < finest * Fraction(999, 1000):
        raise ValueError(f"`step` must be at least {float(finest):g} for these bounds")
    if step and any(end % size for end in ends):
        raise ValueError("Both bounds must be multiples of `step`")
    first, last = (round(end / size) for end in ends)
    if not step and last - first < 100:
        raise ValueError("The bounds are too close for their size. Subtract a constant first")
    return first, last - first, size
