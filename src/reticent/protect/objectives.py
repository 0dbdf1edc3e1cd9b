"""The two measures of damage, and the lower bounds that let a search skip nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.limits import MAX_ROWS
from reticent.engine.counted import repeats_of, rows_by
from reticent.hierarchies.ladder import Ladder, Level
from reticent.protect.frequency import LevelTable, by_level
from reticent.protect.problem import Problem


@dataclass(frozen=True, eq=False)
class Outcome:
    """What becomes of the eligible rows at one combination of levels."""

    sizes: Ints
    """The rows of each class."""
    lost: Ints
    """The rows that each class drops."""
    dropped: int
    doomed: float
    """Rows that are dropped, at the least, here and at all finer levels."""
    values_of: Callable[[Ints], Codes]
    """For the given classes, a member's value in each column; -1 in other tables' columns."""
    completed: "Callable[[], Outcome] | None" = None
    """Where only k has been judged so far: the outcome under all models, which is no better."""


class Objective(Protocol):
    """A node scores at least the sum, over its levels, of floor + slope x dropped rows."""

    floors: list[Floats]
    slopes: list[Floats]
    bounds_coarser: bool

    def score(self, levels: Ints, outcome: Outcome) -> float: ...

    def coarser_floor(self, outcome: Outcome) -> float:
        """A floor for this node and all coarser ones, if `bounds_coarser`."""


def overall_loss(column_losses: Sequence[float], importances: Sequence[float]) -> float:
    if not importances:
        return 0.0
    return float(np.expm1(np.average(np.log1p(column_losses), weights=importances)))


def discernibility(kept_sizes: Ints, rows_in: int) -> int:
    return _squares(kept_sizes, rows_in) + rows_in * (rows_in - int(kept_sizes.sum()))


def _squares(sizes: Ints, rows: int) -> int:
    # Those of billions of rows outgrow 64 bits.
    wide = sizes if rows <= MAX_ROWS else sizes.astype(object)
    return int(wide @ wide)


def _steps(ladder: Ladder) -> int:
    return max(ladder.leaves - 1, 1)


def _steps_saved(ladder: Ladder, level: Level) -> Ints:
    """For each value, 1 - cell loss in whole steps, so that row order moves no last digit."""
    return np.maximum(_steps(ladder) + 1 - level.leaves, 0).take(level.codes)


def _counts(ladder: Ladder, rows: Mask | None) -> Ints:
    column = ladder.column
    if rows is None:
        return column.counts
    return column.counts - rows_by(
        column.codes, len(column.values), repeats_of(column.origin), ~rows
    )


def share_saved(ladder: Ladder, level: int, kept: Mask) -> float:
    """What the kept rows take off a column's mean cell loss, which is 1 with no rows."""
    saved = int(_steps_saved(ladder, ladder.levels[level]) @ _counts(ladder, kept))
    return saved / (_steps(ladder) * int(ladder.column.counts.sum()))


class Loss:
    """Scores ln(1 + loss), which is a sum over columns."""

    bounds_coarser = False

    def __init__(self, problems: Sequence[Problem], allowance: int) -> None:
        columns = [(problem, column) for problem in problems for column in problem.quasi]
        importances = np.array([column.importance for _, column in columns], np.float64)
        self._weights = importances / importances.sum()
        self._at_stake = np.array([_steps(c.ladder) * p.rows_in for p, c in columns], np.float64)
        self.floors, self.slopes, tables, totals = [], [], [], []
        for (problem, column), weight, at_stake in zip(
            columns, self._weights, self._at_stake, strict=True
        ):
            saved = np.stack([_steps_saved(column.ladder, level) for level in column.ladder.levels])
            total = saved @ _counts(column.ladder, problem.eligible)
            # With several tables, a dropped row may belong to another.
            least = saved.min(axis=1) * (len(problems) == 1)
            none_dropped = np.log1p(1 - total / at_stake)
            most_dropped = np.log1p(1 - (total - allowance * least) / at_stake)
            self.floors.append(weight * none_dropped)
            # The logarithm is concave, so its chord lies below it.
            self.slopes.append(weight * (most_dropped - none_dropped) / max(allowance, 1))
            # The value -1 reads the zero that ends the table before.
            tables.append(list(np.hstack([saved, np.zeros((len(saved), 1), np.int64)])))
            totals.append(total)
        self._saved = LevelTable(tables)
        self._saved_in_all = by_level(totals)
        self._columns = np.arange(len(columns))

    def score(self, levels: Ints, outcome: Outcome) -> float:
        losing = np.flatnonzero(outcome.lost)
        entries = outcome.values_of(losing) + self._saved.starts[self._columns, levels, None]
        given_up = self._saved.entries.take(entries) @ outcome.lost[losing]
        saved = self._saved_in_all[self._columns, levels] - given_up
        return float(np.log1p(1 - saved / self._at_stake) @ self._weights)

    def coarser_floor(self, outcome: Outcome) -> float:
        return 0.0


class Discernibility:
    def __init__(self, problems: Sequence[Problem], allowance: int, whole_classes: bool) -> None:
        self._rows = sum(problem.rows_in for problem in problems)
        # Dropping a part of a class can lower the sum of squares by more than the slope allows.
        self.bounds_coarser = whole_classes
        self.floors = [np.zeros(len(c.ladder.levels)) for p in problems for c in p.quasi]
        # A dropped row costs all rows in place of its class's size, which is within the allowance.
        slope = (self._rows - allowance) / len(self.floors)
        self.slopes = [floor + slope for floor in self.floors]

    def score(self, levels: Ints, outcome: Outcome) -> float:
        return discernibility(outcome.sizes - outcome.lost, self._rows)

    def coarser_floor(self, outcome: Outcome) -> float:
        return float(_squares(outcome.sizes, self._rows))
