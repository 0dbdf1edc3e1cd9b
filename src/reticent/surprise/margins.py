"""The maximum-entropy binary matrix with given row and column sums."""

from itertools import pairwise

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.surprise.newton import Slope, minimize


def fit_margins(row_sums: Floats | Ints, column_sums: Floats | Ints) -> tuple[Ints, Ints, Floats]:
    """Each row's group, each column's, and the log odds of a one for each pair of groups."""
    rows, row_groups, heights = _grouped(row_sums)
    columns, column_groups, widths = _grouped(column_sums)
    # Gale and Ryser: the k fullest rows hold at most the sum of min(column, k) ones. Where they
    # hold just so many, columns of k or more are full above that line, and the others empty below.
    lines = np.append(0, np.cumsum(heights))
    room = np.minimum(columns, lines[:, None]) @ widths - np.append(0, np.cumsum(rows * heights))
    slack = 1e-10 + 1e-14 * float(columns @ widths)
    if room.min() < -slack or room[-1] > slack or columns[0] > lines[-1]:
        raise InputError("No matrix has these row and column sums. Check that they agree.")
    logits = np.empty((len(rows), len(columns)))
    for first, last in pairwise(np.flatnonzero(room <= slack)):
        full = columns >= lines[last]
        free = ~full & (columns > lines[first])
        logits[first:last] = np.where(full, np.inf, -np.inf)
        if free.any():
            logits[first:last, free] = _fit_free(
                rows[first:last] - widths[full].sum(),
                heights[first:last],
                columns[free] - lines[first],
                widths[free],
            )
    return row_groups, column_groups, logits


def _grouped(sums: Floats | Ints) -> tuple[Floats, Ints, Floats]:
    """The distinct sums from the highest down, each sum's place among them, and their counts."""
    if sums.dtype.kind == "f":
        distinct, places, counts = np.unique(-sums, return_inverse=True, return_counts=True)
        return -distinct.astype(float), places, counts.astype(float)
    sums = sums.astype(np.int64, copy=False)
    counts = np.bincount(sums)
    present = np.flatnonzero(counts)[::-1]
    places = np.empty(len(counts), np.int64)
    places[present] = np.arange(len(present))
    return present.astype(float), places.take(sums), counts[present].astype(float)


def _fit_free(rows: Floats, heights: Floats, columns: Floats, widths: Floats) -> Floats:
    if len(rows) > len(columns):
        return _fit_free(columns, widths, rows, heights).T
    split, sizes = len(rows), np.concatenate([heights, widths])
    targets = np.concatenate([rows, columns])

    def slope_at(point: Floats) -> Slope:
        chances = np.outer(np.exp(point[:split]), np.exp(point[split:]))
        against = np.reciprocal(chances + 1)
        chances *= against
        errors = np.concatenate([chances @ widths, heights @ chances]) - targets

        def direction() -> Floats:
            # The columns' steps are eliminated, which leaves a system as small as the rows'.
            variances = np.multiply(chances, against, out=against)
            across, down = variances @ widths, heights @ variances
            scaled = variances * (widths / down)
            # Row by row: for a product this small, BLAS would spend longer waking its threads.
            system = np.diag(across) - np.matvec(variances, scaled) * heights
            # Adding to all rows and taking from all columns changes nothing: rule that out.
            system += np.outer(across, heights / heights.sum())
            row_step = np.linalg.solve(system, scaled @ errors[split:] - errors[:split])
            column_step = -(errors[split:] + (heights * row_step) @ variances) / down
            return np.concatenate([row_step, column_step])

        return Slope(errors * sizes, np.abs(errors / (1 + 1e-6 * targets)).max(), direction)

    density = (rows @ heights) / (heights.sum() * widths.sum())
    others = np.repeat([widths.sum(), heights.sum()], [split, len(columns)])
    start = np.log(targets / (others - targets)) - np.log(density / (1 - density)) / 2
    point = minimize(start, slope_at)
    return point[:split, None] + point[split:]
