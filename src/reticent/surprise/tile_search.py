"""The most surprising tile, again and again: closed itemsets, scored lazily."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import gammaln, log_expit

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_ITEMSETS
from reticent.core.threads import mapped
from reticent.io.baskets import Baskets
from reticent.mine.item_lists import ItemLists
from reticent.mine.itemset_search import Query, search
from reticent.mine.itemset_table import Found
from reticent.surprise._tiles import sum_cells
from reticent.surprise.beliefs import BIT
from reticent.surprise.lazy import leaders
from reticent.surprise.matrix_model import MatrixBeliefs, Tile, density_of

_CANDIDATES = 1_000_000
_COMMON = 1 / 16
_NOISY_SEEDS = 8
_PIECES, _FEW_BASKETS = 2, 50_000
_NOTHING = 1e-9


class TileCode:
    """The length of a tile's description: each basket and item is in it with the same chance."""

    def __init__(self, baskets: Baskets) -> None:
        chance = min(density_of(baskets), 0.5)
        lines = len(baskets) + np.count_nonzero(baskets.counts)
        self._each, self._base = np.log2((1 - chance) / chance), -lines * np.log2(1 - chance)

    def exact(self, heights: Ints | int, widths: Ints | int) -> Floats:
        return np.asarray(self._base + self._each * (heights + widths))

    def noisy(self, heights: Ints | int, widths: Ints | int, zeros: Ints | int) -> Floats:
        """Exceptions, if there are any, take their number and their places."""
        cells = heights * widths
        listing = gammaln(cells + 2) - gammaln(zeros + 1) - gammaln(cells - zeros + 1)
        return np.asarray(self.exact(heights, widths) + listing / BIT * (zeros > 0))

    def merit(
        self, bits: Floats | float, heights: Ints | int, widths: int, zeros: Ints | int
    ) -> Floats:
        """Interestingness, but no more than with the exceptions' length taken off the information.

        Listing noise tells about a bit for each bit, which would flatter a tile that tells less.
        """
        exact, noisy = self.exact(heights, widths), self.noisy(heights, widths, zeros)
        return np.asarray(np.minimum(bits / noisy, (bits - noisy + exact) / exact))

    def of(self, tile: Tile) -> float:
        return float(self.noisy(len(tile.rows), len(tile.columns), len(tile.zeros)))


class TileSearch:
    def __init__(self, baskets: Baskets, min_count: int | None, min_length: int) -> None:
        self.code, self._min_length = TileCode(baskets), min_length
        self.min_count, found = _closed_sets(baskets, min_count, min_length)
        coded = Baskets(baskets.starts, baskets.codes, _codes_of(baskets), baskets.counts)
        table = found.table(coded, len(baskets))
        lengths = table["items"].list.len().to_numpy().astype(np.int64)
        self._sets = ItemLists.sized(
            lengths, table["items"].explode().drop_nulls().to_numpy().copy()
        )
        self._counts = table["count"].to_numpy()
        self._lengths = self.code.exact(self._counts, lengths)
        ones, shape = np.ones(len(baskets.codes), np.bool_), (len(baskets), len(baskets.labels))
        indices = baskets.codes.astype(np.int32), baskets.starts.astype(np.int32)
        self._by_row = csr_array((ones, *indices), shape)
        self._by_item = self._by_row.tocsc()
        self._ends = self._by_item.indptr.astype(np.int64)
        self._holders = self._by_item.indices.astype(np.int64)
        common = np.flatnonzero(baskets.counts >= _COMMON * len(baskets))
        self._shelves = np.full(len(baskets.labels), -1)
        self._shelves[common] = np.arange(len(common))
        self._entries = np.full((len(common), len(baskets)), -1, np.int32)
        for row, item in zip(self._entries, common.tolist(), strict=True):
            row[self._holding(item)] = np.arange(self._ends[item], self._ends[item + 1])

    def tiles(self, beliefs: MatrixBeliefs, *, noisy: bool) -> Iterator[Tile]:
        """Each is the best for someone who has seen those before it."""
        if not len(self._sets):
            return
        counts = np.diff(self._ends)
        groups = beliefs.row_groups[self._holders], beliefs.column_groups.repeat(counts)
        costs = (-log_expit(beliefs.group_logits) / BIT)[groups]
        for known in beliefs.known:
            self._forget(costs, known)
        bounds = self._dearest_rows(costs) * self._counts / self._lengths
        while True:
            best = leaders(bounds, partial(self._scores, costs), _NOISY_SEEDS if noisy else 1)
            if not (options := [self._tile(at) for at in best if bounds[at] > _NOTHING]):
                return
            if noisy:
                options = [self._grown(tile, beliefs) for tile in options]
                options.sort(key=lambda tile: -self._merit(tile, beliefs))
            yield options[0]
            beliefs = beliefs.update(options[0])
            self._forget(costs, options[0])

    def _dearest_rows(self, costs: Floats) -> Floats:
        """For each itemset, the most that its cells can tell in an average basket of its own."""
        sets, sizes = self._sets, np.diff(self._ends)
        firsts, (dearest, mean, square) = self._ends[:-1][sizes > 0], np.zeros((3, len(sizes)))
        dearest[sizes > 0] = np.maximum.reduceat(costs, firsts)
        mean[sizes > 0] = np.add.reduceat(costs, firsts) / sizes[sizes > 0]
        square[sizes > 0] = np.add.reduceat(costs**2, firsts) / sizes[sizes > 0]
        deviation = np.sqrt(np.abs(square - mean**2))
        # Of n numbers, k lie on average at most sqrt(n / k - 1) deviations above the mean.
        reach = np.sqrt(sizes[sets.codes] / self._counts.repeat(sets.lengths) - 1)
        cells = np.fmin(dearest[sets.codes], mean[sets.codes] + deviation[sets.codes] * reach)
        return np.asarray(np.add.reduceat(cells, sets.starts[:-1]))

    def _scores(self, costs: Floats, chosen: Ints) -> Floats:
        sets, totals, height = self._sets, np.empty(len(chosen)), self._by_row.shape[0]
        pieces = _PIECES if self._counts[chosen].sum() > _FEW_BASKETS else 1

        def add_up(piece: int) -> None:
            own = chosen[piece::pieces].copy()
            own_totals = np.empty(len(own))
            sum_cells(
                self._ends, self._holders, costs, self._shelves, self._entries, sets.starts,
                sets.codes, own, np.empty(sets.lengths[own].max(initial=0), np.int64),
                np.empty(height, np.int64), np.empty(height), own_totals,
            )  # fmt: skip
            totals[piece::pieces] = own_totals

        mapped(add_up, range(pieces), together=pieces > 1)
        return totals / self._lengths[chosen]

    def _holding(self, item: int) -> Ints:
        return np.asarray(self._holders[self._ends[item] : self._ends[item + 1]])

    def _tile(self, at: int) -> Tile:
        columns = np.sort(self._sets[at]).astype(np.int64)
        rows, *others = sorted(map(self._holding, columns), key=len)
        for holders in others:
            rows = rows[holders.take(np.searchsorted(holders, rows), mode="clip") == rows]
        return Tile(rows, columns)

    def _forget(self, costs: Floats, tile: Tile) -> None:
        inside = np.zeros(self._by_row.shape[0], np.bool_)
        inside[tile.rows] = True
        for item in tile.columns:
            costs[self._ends[item] + np.flatnonzero(inside[self._holding(item)])] = 0

    def _merit(self, tile: Tile, beliefs: MatrixBeliefs) -> float:
        sizes = len(tile.rows), len(tile.columns), len(tile.zeros)
        return float(self.code.merit(beliefs.information(tile), *sizes))

    def _grown(self, tile: Tile, beliefs: MatrixBeliefs) -> Tile:
        """Choose the best items for the baskets, and the best baskets for the items, in turn."""
        sides = [tile.rows, tile.columns]
        score, zeros = self._merit(tile, beliefs), 0
        side, idle = 1, 0
        while idle < 2:
            fixed = sides[1 - side]
            cells = self._by_row[fixed].T if side else self._by_item[:, fixed]
            # A line that is half zeros is no part of a tile.
            lines = np.flatnonzero(2 * cells.sum(axis=1) > len(fixed))
            ones = csr_array(cells)[lines].toarray()
            logits = beliefs.logits(*(lines[:, None], fixed)[:: -1 if side else 1])
            gains = -log_expit(np.where(ones, logits, -logits)).sum(axis=1) / BIT
            gaps = len(fixed) - ones.sum(axis=1)
            price = max(score, 1) * np.log2(len(sides[0]) * len(sides[1]) / (zeros + 1))
            order = np.argsort(price * gaps - gains, stable=True)
            sizes, missing = np.arange(1, len(order) + 1), gaps[order].cumsum()
            scores = self.code.merit(gains[order].cumsum(), sizes, len(fixed), missing)
            scores[: (self._min_length if side else self.min_count) - 1] = 0
            if scores.max(initial=0) > score * (1 + _NOTHING):
                last = int(scores.argmax())
                sides[side], score, zeros = (
                    np.sort(lines[order[: last + 1]]),
                    scores[last],
                    missing[last],
                )
                idle = 0
            side, idle = 1 - side, idle + 1
        rows, columns = sides
        down, across = np.nonzero(~self._by_row[rows][:, columns].toarray())
        return Tile(rows, columns, np.column_stack([rows[down], columns[across]]))


def _codes_of(baskets: Baskets) -> pl.Series:
    return pl.int_range(len(baskets.labels), dtype=pl.Int32, eager=True)


def _closed_sets(baskets: Baskets, min_count: int | None, min_length: int) -> tuple[int, Found]:
    """Without a threshold, about the lowest that leaves the candidates few enough."""

    def closed(count: int, limit: int) -> Found | None:
        return search(baskets, Query("closed", count, min_length), limit)

    if min_count is not None:
        if (found := closed(min_count, MAX_ITEMSETS)) is None:
            raise InputError(f"There are over {MAX_ITEMSETS:,} candidate tiles. Raise min_count.")
        return min_count, found
    count = max(2, len(baskets) // 50)
    while (found := closed(count, _CANDIDATES)) is None:
        count = min(2 * count, (count + len(baskets)) // 2 + 1)
    while count > 2 and len(found) < _CANDIDATES / 8:
        lower = max(2, count // (4 if len(found) < _CANDIDATES / 100 else 2))
        if (more := closed(lower, _CANDIDATES)) is None:
            break
        count, found = lower, more
    return count, found
