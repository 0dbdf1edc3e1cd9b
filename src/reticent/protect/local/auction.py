"""Groups from the bottom up, where any k rows make a class.

Rows without a class bid ever more loss. A class forms once its rows' bids pay for its labels, and
for the rows that it must borrow from classes of more than k.
"""

import math
from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Codes
from reticent.core.grouping import group, order_by
from reticent.protect.local import _auction
from reticent.protect.local.axes import Axis
from reticent.protect.partition import Pool

_RAISE = 1.6
_FIRST_BID = 1 / 200
"""As a share of the loss of a dropped row."""


def auctioned(pool: Pool, axes: Sequence[Axis], blocks: Codes) -> Codes:
    """A partition in which all groups pass but the rest of each block, numbered as the block."""
    count = int(blocks.max()) + 1
    # Blocks are a column of one level. Columns that split the rows most come next, to prune early.
    codes, trees, prices = [blocks], [np.arange(count)[:, None]], [np.zeros((count, 1))]
    for axis in sorted(axes, key=_agreement):
        codes.append(axis.ranks.take(axis.ladder.column.codes.take(pool.rows)))
        tree, losses = axis.tables()
        trees.append(np.asarray(tree))
        prices.append(losses * axis.quasi.importance)
    sizes, heights = (np.array(each) for each in zip(*(t.shape for t in trees), strict=True))
    starts = np.cumsum(sizes) - sizes
    nodes, costs = np.zeros((heights.max(), sizes.sum()), np.int32), np.zeros(0)
    floors = np.zeros((len(trees), heights.max()))
    for floor, start, own_nodes, own_prices in zip(floors, starts, trees, prices, strict=True):
        floor[: own_prices.shape[1]] = own_prices.min(axis=0)
        for level, (own, price) in enumerate(zip(own_nodes.T, own_prices.T, strict=True)):
            nodes[level, start : start + len(own)] = own + len(costs)
            costs = np.append(costs, np.zeros(own.max() + 1))
            costs[nodes[level, start : start + len(own)]] = price

    cell_of, first = group(codes, sizes.tolist())
    ranks = (np.stack([each.take(first) for each in codes]) + starts[:, None]).astype(np.int32)
    rows = np.bincount(cell_of)
    books = np.stack([rows, rows, np.cumsum(rows), np.full(len(rows), -1)]).astype(np.int32)
    lent = np.full(len(pool), -1, np.int32)
    whole = sum(axis.quasi.importance for axis in axes) * (1 + 1e-9)
    # The last bid lets a single row pay for a whole class.
    steps = math.ceil(math.log(pool.k / _FIRST_BID, _RAISE))
    bids = whole * np.append(1e-9, np.geomspace(_FIRST_BID, pool.k, steps))
    _auction.form_classes(ranks, heights, nodes, costs, floors, bids, pool.k, books, lent)
    settled, by_cell = books[-1].take(cell_of), order_by(cell_of, len(first))
    settled[by_cell[lent >= 0]] = lent[lent >= 0]
    return np.where(settled < 0, blocks, settled + count)


def _agreement(axis: Axis) -> float:
    """How many pairs of rows share a value."""
    return float(np.sum(axis.ladder.column.counts.astype(np.float64) ** 2))
