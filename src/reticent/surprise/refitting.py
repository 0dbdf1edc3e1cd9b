"""The beliefs of a reader who holds on to the totals that they knew, whatever they are shown.

`update` lets the totals slip, which is quick and serves for ranking. A secret needs this reader
too: what the patterns leave of a known total must lie in the rest of the data.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from reticent.core.arrays import Floats, Ints
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.matrix_model import MatrixBeliefs

_FARTHEST = 40.0
_STOP = {"ftol": 1e-15, "gtol": 1e-6, "maxiter": 300}


class _Grid(NamedTuple):
    """Classes of rows by classes of columns."""

    logits: Floats
    sizes: Floats
    expected: Floats
    """The ones that the prior expects."""
    features: Ints
    """The cells of one feature share a total."""


def refitted_graph(beliefs: GraphBeliefs) -> GraphBeliefs:
    if not beliefs.known:
        return beliefs
    first, classes = beliefs.alike(np.arange(len(beliefs.groups)))
    groups, counts = beliefs.groups[first], np.bincount(classes).astype(float)
    kinds, sizes = beliefs.kinds[groups], np.outer(counts, counts) - np.diag(counts)
    logits = replace(beliefs, known=(), shifts=np.zeros(0)).logits(first[:, None], first)
    features = np.unique(beliefs.between, return_inverse=True)[1].reshape(beliefs.between.shape)
    outward, inward, between, shifts = _multipliers(
        _Grid(logits, sizes, sizes * expit(logits), features[kinds][:, kinds]),
        beliefs.by_margins,
        beliefs.members[:, first].astype(float),
        np.array([one.edges * (1 if beliefs.directed else 2) for one in beliefs.known]),
        np.array([1 if one.dense else -1 for one in beliefs.known]),
    )
    return replace(
        beliefs,
        groups=classes,
        kinds=kinds,
        outward=beliefs.outward[groups] + outward,
        inward=beliefs.inward[groups] + inward,
        between=beliefs.between + between[features],
        shifts=shifts,
    )


def refitted_matrix(beliefs: MatrixBeliefs) -> MatrixBeliefs:
    if not beliefs.known:
        return beliefs
    rows, columns = beliefs.row_groups, beliefs.column_groups
    for tile in beliefs.known:
        rows, columns = _split(rows, tile.rows), _split(columns, tile.columns)
        zeros = np.reshape(tile.zeros, (-1, 2))
        for column in np.unique(zeros[:, 1]):
            rows, columns = _split(rows, zeros[zeros[:, 1] == column, 0]), _split(columns, column)
    (down, heights), (across, widths) = (
        np.unique(side, return_index=True, return_counts=True)[1:] for side in (rows, columns)
    )
    prior = replace(beliefs, known=()).logits(down[:, None], across)
    sizes, none = np.outer(heights, widths).astype(float), np.zeros(0)
    logits = beliefs.logits(down[:, None], across)
    grid = _Grid(logits, sizes, sizes * expit(prior), np.zeros(sizes.shape, np.int64))
    by_row, by_column, level, _ = _multipliers(grid, beliefs.by_margins, None, none, none)
    moved = prior + by_row[:, None] + by_column + level
    return replace(beliefs, row_groups=rows, column_groups=columns, group_logits=moved)


def _split(classes: Ints, members: Ints) -> Ints:
    keys = 2 * classes.astype(np.int64)
    keys[members] += 1
    return np.unique(keys, return_inverse=True)[1]


def _multipliers(
    grid: _Grid, by_margins: bool, members: Floats | None, ones: Floats, signs: Floats
) -> list[Floats]:
    """What to add to the log odds by row, column, feature and subgraph, for all totals to hold.

    A subgraph has `ones` or more if its sign is positive, and otherwise that many or fewer.
    """
    height, width = grid.sizes.shape
    features = grid.features.ravel()
    ends = np.cumsum([height, width, features.max() + 1])

    def totals(cells: Floats) -> Floats:
        inside = () if members is None else ((members @ cells) * members).sum(axis=1)
        by_feature = np.bincount(features, cells.ravel())
        return np.concatenate([cells.sum(axis=1), cells.sum(axis=0), by_feature, inside])

    targets = np.concatenate([totals(grid.expected)[: ends[2]], ones])
    targets -= totals(grid.sizes * (grid.logits == np.inf))
    free = np.isfinite(grid.logits)
    sizes, start = grid.sizes * free, np.where(free, grid.logits, 0)
    scale = 1 / np.sqrt(1 + np.abs(targets))

    def dual(point: Floats) -> tuple[float, Floats]:
        by_row, by_column, by_feature, shifts = np.split(terms := point * scale, ends)
        logits = start + by_row[:, None] + by_column + by_feature[grid.features]
        if members is not None:
            logits += (members.T * shifts) @ members
        odds = np.exp(logits.clip(max=700))
        value = (sizes * np.log1p(odds)).sum() - terms @ targets
        return float(value), (totals(sizes * (odds / (1 + odds))) - targets) * scale

    reach = _FARTHEST / scale
    reach[: ends[1]] *= by_margins
    sides = np.concatenate([np.zeros(ends[2]), signs])
    bounds = Bounds(-reach * (sides <= 0), reach * (sides >= 0))
    best = minimize(dual, 0 * scale, jac=True, method="L-BFGS-B", bounds=bounds, options=_STOP)
    return np.split(best.x * scale, ends)
