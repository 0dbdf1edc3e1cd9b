"""Numeric columns as points, put into groups that meet a standard."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.grouping import group
from reticent.io.numbers import parse_numbers
from reticent.protect.numeric.grouping import close_groups, is_solved_exactly, tree_groups
from reticent.protect.partition import Pool
from reticent.protect.problem import Problem

_LARGEST = 1e100
_DIGITS = 12


def numbers_in(column: Encoded) -> Floats:
    """Each row's number, or NaN for a blank."""
    numbers = parse_numbers(column.values).to_numpy()
    unusable = ~(np.abs(numbers) < _LARGEST) & column.values.is_not_null().to_numpy()
    if unusable.any():
        raise InputError(
            f"{column.where(column.codes[unusable[column.codes].argmax()])}: the cell is not a "
            f"number (below {_LARGEST:g}), so it has no mean. Correct it, list it in missing = "
            "[...] if it means 'no answer', or use method = \"ranges\", which takes any column."
        )
    return numbers.take(column.codes)


def numbers_of(cells: pl.Series) -> Floats | None:
    """As `numbers_in`, for cells that are usable numbers already, without the way through text."""
    if not cells.dtype.is_numeric():
        return None
    numbers = cells.cast(pl.Float64).to_numpy()
    return None if (np.abs(numbers) >= _LARGEST).any() else numbers


class Cloud:
    """Rows share a group only if the same cells are blank in them, so a blank stays a blank."""

    def __init__(
        self,
        problem: Problem,
        columns: Sequence[Floats],
        importances: Sequence[float],
        bounds: Sequence[Encoded] = (),
    ) -> None:
        """No group spans two labels of any of the `bounds`."""
        key = np.zeros(problem.rows_in)
        for at, column in enumerate(columns):
            key += np.nan_to_num(column, nan=np.e) * np.sqrt(np.pi + at)
        self.pool = pool = Pool(problem, key)
        self._columns = columns
        self._points = np.zeros((len(pool), len(columns)))
        self.blocks = pool.classes(bounds)
        """The coarsest partition that is allowed."""
        self.variances = np.zeros(len(columns))
        for at, importance in enumerate(importances):
            values = self.values(at)
            if (blank := np.isnan(values)).any():
                self.blocks = group([self.blocks, blank.astype(np.int32)], [len(pool), 2]).ids
                values = values[~blank]
            if len(values) and values.min() < values.max():
                self.variances[at] = variance = values.var()
                scale = np.sqrt(importance / max(variance, 1e-300))
                self._points[~blank, at] = (values - values.mean()) * scale

    def values(self, column: int) -> Floats:
        """For the rows of the pool."""
        return self._columns[column].take(self.pool.rows)

    @property
    def optimal(self) -> bool:
        """Whether no partition of the same rows has a lower error than `groups`."""
        is_tree = self.pool.problem.standard.method == "tree"
        return not is_tree and is_solved_exactly(self.pool, self._points)

    def groups(self, briefly: bool = False) -> Codes:
        """`briefly` improves them no longer than those of a large table."""
        if self.pool.problem.standard.method == "tree":
            return tree_groups(self.pool, self._points, self.blocks)
        return close_groups(self.pool, self._points, self.blocks, briefly)

    def means(self, column: int, groups: Codes, kept: Mask) -> tuple[Floats, float]:
        """Each group's mean, and the squared error of the kept rows in units of the variance."""
        values = self.values(column)[kept]
        exact = np.bincount(groups, values) / np.bincount(groups)
        rounded = pl.Series(exact, nan_to_null=True).round_sig_figs(_DIGITS).to_numpy()
        one = np.empty(len(exact))
        one[groups] = values
        # A value that a whole group shares keeps all its digits.
        means = np.where(np.bincount(groups, values != one.take(groups)), rounded, one) + 0.0
        variance = self.variances[column]
        error = float(np.nansum((values - means.take(groups)) ** 2))
        return means, float(error / variance) if variance else 0.0
