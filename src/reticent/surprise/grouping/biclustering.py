"""Biclusters: rows and columns whose cells are together higher or lower than expected."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SURPRISE_CELLS
from reticent.core.threads import mapped
from reticent.io.load import TableLike
from reticent.mine.features import Columns
from reticent.surprise.beliefs import generator
from reticent.surprise.drawable import Drawable
from reticent.surprise.grouping.cell_model import Bicluster, CellBeliefs, cell_beliefs, sum_surprise
from reticent.surprise.ranking import require_beliefs, require_top, shown
from reticent.surprise.views.points import Points, read_points

if TYPE_CHECKING:
    from reticent.report.figures import Chart

_SHARE = 0.1
"""The chance that a row or column is in a bicluster, which sets the cost of naming it."""
_FEWEST_COLUMNS, _FEW_CELLS, _LEVELS = 3, 200_000, 1_000
_Rated: TypeAlias = tuple[float, Ints]


@dataclass(frozen=True, eq=False, repr=False)
class Biclusters(Drawable):
    """`table` has each one's `rows` by position, `columns`, standardized `mean` and measures."""

    table: pl.DataFrame
    patterns: tuple[Bicluster, ...]
    beliefs: CellBeliefs
    """Those of an analyst who has seen all the biclusters."""
    points: Points

    def summary(self) -> str:
        return (
            f"{self.table.height:,} biclusters of {self.points.words()}, for {self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The matrix, with the first three biclusters brought together and framed."""
        from reticent.surprise.grouping.heatmap import biclusters_chart

        return biclusters_chart(self.points, self.patterns)


def biclusters(
    data: TableLike,
    *,
    columns: Columns = None,
    top: int = 5,
    starts: int = 40,
    beliefs: CellBeliefs | None = None,
    seed: int = 0,
) -> Biclusters:
    """Find blocks of rows and columns whose sums tell the most, each given those before it.

    Args:
        data: A table, or its path.
        columns: By default, all that hold numbers. Rows with a gap in them are left out.
        top: The number of biclusters.
        starts: The rows, and the columns, from which each search starts. More is more thorough.
        beliefs: The `beliefs` of an earlier result.
        seed: For the choice of starts.
    """
    top, random, points = require_top(top), generator(seed), read_points(data, columns)
    require_number("starts", starts, least=1, whole=True)
    if min(points.values.shape) < _FEWEST_COLUMNS or points.values.size > MAX_SURPRISE_CELLS:
        raise InputError(
            f"Biclusters need {_FEWEST_COLUMNS} or more rows and columns of numbers, and at most "
            f"{MAX_SURPRISE_CELLS:,} cells. Choose other columns, or a sample of the rows."
        )
    values = points.standard()
    beliefs = cell_beliefs(values, points.columns) if beliefs is None else beliefs
    require_beliefs(beliefs, CellBeliefs)
    if beliefs.columns != points.columns or beliefs.means.shape != values.shape:
        raise InputError("These beliefs are about other rows or columns. Name the same columns.")
    found, measures, after = shown(
        _search(values, beliefs, int(starts), random),
        beliefs,
        top,
        lambda each: float(_length(len(each.rows) + len(each.columns), sum(values.shape))),
    )
    rows = [
        (
            points.rows[each.rows].tolist(),
            [points.columns[at] for at in each.columns],
            each.total / (len(each.rows) * len(each.columns)),
        )
        for each in found
    ]
    schema = pl.Schema(
        {"rows": pl.List(pl.Int64), "columns": pl.List(pl.String), "mean": pl.Float64()}
    )
    return Biclusters(
        pl.DataFrame(rows, schema, orient="row").hstack(measures), found, after, points
    )


def _length(named: Ints | int, lines: int) -> Floats:
    return np.asarray(-named * math.log2(_SHARE) - (lines - named) * math.log2(1 - _SHARE))


def _search(
    values: Floats, beliefs: CellBeliefs, starts: int, random: np.random.Generator
) -> Iterator[Bicluster]:
    while True:
        gaps, widths = values - beliefs.means, values.shape[::-1]
        jobs = [
            (signed, beliefs.variances, [random.permutation(width)[:starts] for width in widths])
            for signed in (gaps, -gaps)
        ]
        climbs = mapped(lambda job: _highest(*job), jobs, together=values.size > _FEW_CELLS)
        _, rows, columns = max(climbs, key=lambda climb: climb[0])
        yield (pattern := Bicluster(rows, columns, float(values[np.ix_(rows, columns)].sum())))
        beliefs = beliefs.update(pattern)


def _highest(gaps: Floats, variances: Floats, starts: list[Ints]) -> tuple[float, Ints, Ints]:
    """The best climb, from single columns and from single rows."""
    cells = np.ascontiguousarray(np.stack([gaps, variances], axis=1))
    best_for = partial(_best_lines, (np.ascontiguousarray(cells.T), cells), {})
    climbs = (_climb(best_for, side, line) for side in (0, 1) for line in starts[side][:, None])
    return max(climbs, key=lambda climb: climb[0])


def _climb(
    best_for: Callable[[int, Ints], _Rated], side: int, lines: Ints
) -> tuple[float, Ints, Ints]:
    """Take the best rows for the columns, then the best columns for those, while that gains."""
    best, chosen = -math.inf, [lines, lines]
    while True:
        score, lines = best_for(side, chosen[1 - side])
        if score <= best + 1e-12:
            return best, chosen[0], chosen[1]
        best, chosen[side], side = score, lines, 1 - side


def _best_lines(
    sides: tuple[Floats, Floats], met: dict[tuple[int, bytes], _Rated], side: int, others: Ints
) -> _Rated:
    """The best rows for some columns, or on side 1 the reverse. Most climbs meet another's path."""
    if (key := (side, others.tobytes())) not in met:
        gaps, variances = sides[side].take(others, 0).sum(axis=0)
        lines = len(gaps) + len(sides[side])
        useful, options = np.flatnonzero(gaps >= min(gaps.max(), 0)), []
        gaps, variances = gaps[useful], variances[useful]
        # Lines differ in variance, so neither order alone holds the best set.
        for ranks in (_ranks(gaps), _ranks(gaps / variances)):
            count, gap, variance = (np.bincount(ranks, w).cumsum() for w in (None, gaps, variances))
            scores = sum_surprise(gap.clip(0), variance) / _length(len(others) + count, lines)
            options.append((scores.max(), ranks <= scores.argmax()))
        score, chosen = max(options, key=lambda option: option[0])
        met[key] = score, useful[chosen]
    return met[key]


def _ranks(merits: Floats) -> Ints:
    """From 0 for the best. Many lines are put on a thousand levels, which spares sorting them."""
    if len(merits) <= _LEVELS or not (spread := np.ptp(merits)):
        return np.argsort(np.argsort(-merits))
    return np.asarray((merits.max() - merits) * (_LEVELS / spread)).astype(np.int64)
