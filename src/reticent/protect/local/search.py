"""Finding groups that pass the standard, and whose rows differ little."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.grouping import order_by
from reticent.protect.local import _boxes
from reticent.protect.local.auction import auctioned
from reticent.protect.local.axes import Axis
from reticent.protect.local.sweep import sweeps_all, swept
from reticent.protect.partition import Pool, divided, renumbered, traded

_TRADING_ROUNDS = 16


class Search:
    def __init__(self, pool: Pool, axes: Sequence[Axis], blocks: Codes) -> None:
        """No group spans two `blocks`."""
        self._pool, self._axes, self._blocks = pool, axes, blocks
        tables = [axis.tables() for axis in axes]
        starts = np.cumsum([0, *(len(costs) for _, costs in tables)], dtype=np.int32)
        width = max(2, *(costs.shape[1] for _, costs in tables))
        nodes = np.zeros((starts[-1], width), np.int32)
        costs = np.zeros((starts[-1], width), np.float32)
        for axis, start, (own_nodes, own_costs) in zip(axes, starts, tables, strict=False):
            place = np.s_[start : start + len(own_costs), : own_costs.shape[1]]
            nodes[place], costs[place] = own_nodes, own_costs * axis.quasi.importance
        self._own_ranks = [a.ranks.take(a.ladder.column.codes.take(pool.rows)) for a in axes]
        self._rank_counts = np.diff(starts).tolist()
        self._ranks = np.stack(self._own_ranks, axis=1) + starts[:-1]
        self._space = self._ranks, np.array([axis.kind for axis in axes]), nodes, costs

    def best(self) -> Codes | None:
        """The partition of least loss that was found, or None if each drops too much."""
        pool = self._pool
        trees = all(axis.kind == _boxes.TREE for axis in self._axes)
        # An auction leaves next to nothing for cuts and trades to gain.
        by_auction = trees and pool.only_counts and sweeps_all(pool, self._axes)
        bottom_up = (auctioned if by_auction else swept)(pool, self._axes, self._blocks)
        starts = [bottom_up, self._absorbed(bottom_up)]
        if not by_auction:
            starts = [self._divided(renumbered(groups)) for groups in (*starts, self._blocks)]
        starts = [renumbered(groups) for groups in starts if pool.tolerates(pool.passing(groups))]
        if not starts:
            return None
        best = min(starts, key=self._loss)
        return best if by_auction else self._traded(best)

    def _measure(self, groups: Codes) -> tuple[Ints, Floats]:
        return _boxes.measure(groups, int(groups.max()) + 1, *self._space)

    def _loss(self, groups: Codes) -> float:
        dropped = sum(axis.quasi.importance for axis in self._axes)
        losses = np.where(self._pool.fails(groups), dropped, self._measure(groups)[1])
        return float(losses @ np.bincount(groups))

    def _absorbed(self, groups: Codes) -> Codes:
        """Let the rest of each block take in pieces of its coarsest groups, until it passes."""
        pool, blocks, count = self._pool, self._blocks, int(self._blocks.max()) + 1
        wanting = (np.bincount(groups, minlength=count)[:count] > 0) & ~pool.fails(blocks)
        if not (wanting & pool.fails(groups, count)[:count]).any():
            return groups
        pieces = divided(pool, groups, 1, _alternate_rows, 2 * pool.k)
        settled = groups >= count
        used = np.unique(pieces[settled])
        block_of, losses = np.zeros(pieces.max() + 1, np.int32), np.zeros(pieces.max() + 1)
        block_of[pieces], losses[pieces] = blocks, self._measure(groups)[1].take(groups)
        queue = used[np.lexsort((-losses[used], block_of[used]))]
        turns = np.zeros(len(losses), np.int64)
        turns[queue] = np.arange(len(queue)) - np.searchsorted(block_of[queue], block_of[queue])
        turn_of_row, taken = turns.take(pieces), 0
        while (wanting := wanting & pool.fails(groups, count)[:count]).any():
            taken += 1 + taken // 8
            groups = np.where(wanting.take(blocks) & (turn_of_row < taken), blocks, groups)
        return groups

    def _divided(self, groups: Codes) -> Codes:
        orders = list(map(order_by, self._own_ranks, self._rank_counts))
        pool = self._pool
        # Small parts seldom meet a model of a sensitive column.
        evenness = 0.1 if pool.only_counts else 0.25

        def cut(groups: Codes, is_open: Mask, barred: Mask) -> tuple[Mask, Ints]:
            size, in_play = len(is_open), is_open.take(groups)
            gains, along, edges = np.zeros(size), np.full(size, -1), np.zeros(size, np.int64)
            for column, order in enumerate(orders):
                orders[column] = rows = order[in_play.take(order)]
                rows = rows.take(order_by(groups.take(rows), size))
                _boxes.best_cuts(
                    rows, groups, column, barred, pool.k, evenness, gains, along, edges,
                    *self._space,
                )  # fmt: skip
            every = np.arange(len(groups))
            ranks = self._ranks[every, along.take(groups)].astype(np.int64)
            return ranks * len(groups) + every >= edges.take(groups), along

        return divided(pool, groups, len(orders), cut, 2 * pool.k)

    def _traded(self, groups: Codes) -> Codes:
        """Each round sorts by one more column, which brings other rows side by side."""
        pool, columns = self._pool, len(self._axes)
        order = np.arange(len(pool), dtype=np.int32)
        boxes, losses = self._measure(groups)
        for turn in range(-columns, _TRADING_ROUNDS):
            column = turn % columns if turn < columns else -turn % columns
            ranks = self._own_ranks[column].take(order)
            order = order.take(order_by(ranks, self._rank_counts[column]))
            if turn < 0:
                continue
            if not pool.only_counts:
                boxes, losses = self._measure(groups)
            settings = order, self._blocks, pool.k, pool.only_counts, boxes, losses
            groups = traded(pool, groups, partial(_boxes.trade, *settings, *self._space))
        return groups


def _alternate_rows(groups: Codes, is_open: Mask, barred: Mask) -> tuple[Mask, Ints]:
    """Cut each group into halves that are alike."""
    leaving = np.zeros(len(groups), np.bool_)
    leaving[order_by(groups, len(is_open))[::2]] = True
    return leaving, np.where(is_open & ~barred[:, 0], 0, -1)
