"""Running the search for itemsets on every core."""

import threading
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS, empty_words
from reticent.core.progress import progress
from reticent.core.threads import cores, mapped
from reticent.io.baskets import Baskets
from reticent.mine import _itemset_records as records
from reticent.mine import _itemset_search
from reticent.mine._itemset_arrays import lay_out, mark_baskets
from reticent.mine._itemset_dense import finish_dense
from reticent.mine.itemset_table import Batch, Found

Kind: TypeAlias = Literal["frequent", "closed", "maximal"]
KINDS: tuple[Kind, ...] = ("frequent", "closed", "maximal")

_BATCHES = 8 * max(2, cores())
# If every frequent item is in this share of the baskets, one bit set each serves the whole search.
_DENSE_SHARE = 1 / 16
# Threads cost more than they save on fewer items than this, in all and distinct.
_FEW_CELLS, _FEW_RANKS = 2_000, 16
_COUNTERS = (np.int32, np.uint32, np.int64, np.int64, np.bool_)
_FIRST_ROOM = {
    records.NEEDS_STREAM: 2**21,
    records.NEEDS_ARENA: 2**20,
    records.NEEDS_BITS: 2**19,
    records.NEEDS_ENTRIES: 2**14,
}


@dataclass(frozen=True)
class Query:
    """What to search for. Items are codes of the baskets."""

    kind: Kind
    min_count: int
    shortest: int = 1
    longest: int | None = None
    containing: tuple[int, ...] = ()
    """Items that every basket given to the search holds."""
    without: tuple[int, ...] = ()


def search(baskets: Baskets, query: Query, limit: float) -> Found | None:
    """The itemsets, or None as soon as there are more than `limit`."""
    frequent = np.flatnonzero(baskets.counts >= query.min_count)
    unwanted = np.isin(frequent, query.without)
    barred, wanted = frequent[unwanted], frequent[~unwanted]
    if query.kind == "frequent":
        barred = barred[:0]
    everywhere = baskets.counts[wanted] == len(baskets)
    root, branching = wanted[everywhere], wanted[~everywhere]
    # Barred items come first, where they extend nothing, but still keep a set from being closed.
    ranked = np.concatenate([barred, branching[np.argsort(baskets.counts[branching], stable=True)]])
    deepest = int(baskets.lengths.max(initial=0)) + 1
    run = _Run(baskets, query, ranked, root, deepest, limit)

    rival = baskets.counts[ranked if query.kind == "maximal" else barred].max(initial=0)
    whole = {"frequent": True, "closed": rival < len(baskets), "maximal": rival == 0}[query.kind]
    batches = [run.root_batch(wanted=whole), *run.all_batches(len(barred) + 1)]
    if run.spent.sum() > limit + 0.5:
        return None
    return Found(batches, np.concatenate([ranked, root]), query.shortest, run.longest, deepest)


class _Run:
    """What the threads of one search share."""

    def __init__(
        self, baskets: Baskets, query: Query, ranked: Ints, root: Ints, deepest: int, limit: float
    ) -> None:
        self.query, self.deepest, self.total = query, deepest, len(baskets)
        self.longest = min(deepest, query.longest or deepest)
        self.limit = int(min(limit, 2**53))
        self.ranks = len(ranked) + len(root) + 1
        optional = ~np.isin(root, query.containing) & (query.kind == "frequent")
        self.root = 2 * np.arange(len(ranked) + 1, self.ranks) + optional
        self.optional = int(optional.sum())
        # The last two places are for the root, and for stopping everything.
        self.spent = np.zeros(_BATCHES + 2)
        self.rooms = threading.local()

        ranks = np.zeros(len(baskets.labels), np.uint32)
        ranks[ranked] = np.arange(1, len(ranked) + 1)
        self.starts = np.cumsum(np.concatenate([[0, 1], baskets.counts[ranked]]))
        self.dense = bool(
            baskets.counts[ranked].min(initial=self.total) >= _DENSE_SHARE * self.total
        )
        if self.dense:
            width = -(-self.total // BLOCK_BITS) * BLOCK_WORDS
            self.sets = np.zeros((len(ranked) + 1) * width, np.uint64)
            mark_baskets(baskets.starts, baskets.codes, ranks.astype(np.int64) * width, self.sets)
            order = np.arange(1, len(ranked) + 1)
            self.entries = np.column_stack([order, baskets.counts[ranked], order * width])
            return
        self.db = np.empty(self.starts[-1] + len(baskets), np.uint32)
        self.occurrences = np.empty(self.starts[-1], np.uint32)
        lay_out(
            baskets.starts, baskets.codes, ranks, self.starts, self.db, self.occurrences,
            self.starts.astype(np.uint32), np.empty(len(baskets), np.uint32),
        )  # fmt: skip

    def root_batch(self, *, wanted: bool) -> Batch:
        """The itemsets made only of items that are in every basket."""
        path, state, sizes = self._fresh(_BATCHES)
        stream = np.empty(len(self.root) + 3, np.int32)
        if wanted:
            records.record(path, len(self.root), self.optional, self.total, state, stream, sizes)
        self.spent[_BATCHES] = sizes[0]
        return Batch(stream[: state[records.USED]], sizes)

    def all_batches(self, first: int) -> list[Batch]:
        last = len(self.starts) - 1
        if first >= last or len(self.root) - self.optional >= self.longest:
            return []
        threads = self.starts[-1] > _FEW_CELLS or last > _FEW_RANKS
        batches = _BATCHES // (2 if self.dense else 1) if threads else 1
        shares = np.linspace(self.starts[first], self.starts[last], batches + 1)
        edges = np.unique(np.searchsorted(self.starts, shares)).tolist()
        with progress("Searching for itemsets") as show:

            def work(index: int) -> Batch:
                batch = self._batch(index, edges[index], edges[index + 1])
                show(f"{self.spent.sum():,.0f} found")
                return batch

            return mapped(work, range(len(edges) - 1), together=threads, stop=self._stop)

    def _stop(self) -> None:
        self.spent[-1] = np.inf

    def _fresh(self, index: int) -> tuple[Ints, Ints, Floats]:
        path = np.empty(self.deepest + self.ranks, np.int64)
        path[: len(self.root)] = self.root
        state = np.zeros(records.STATE_FIELDS, np.int64)
        state[: records.STATUS] = (
            KINDS.index(self.query.kind), self.query.min_count, self.query.shortest, self.longest,
            self.limit, index,
        )  # fmt: skip
        return path, state, np.zeros(self.longest + 1)

    def _batch(self, index: int, first: int, last: int) -> Batch:
        room: dict[Any, Any] = vars(self.rooms)
        if not room:
            room["sizes"] = dict(_FIRST_ROOM)
            room["sizes"][records.NEEDS_ENTRIES] += self.ranks
            room["sizes"][records.NEEDS_BITS] += 4 * len(self.sets) if self.dense else 0
        while True:
            path, state, sizes = self._fresh(index)
            if self.spent.sum() > self.limit + 0.5:
                return Batch(np.empty(0, np.int32), sizes)
            if "arrays" not in room:
                room["arrays"] = self._room(room["sizes"])
            stream, *working = room["arrays"]
            counters: list[Any] = [np.zeros(self.ranks + 1, kind) for kind in _COUNTERS]
            if self.dense:
                arena, bits, entries, frames, _ = working
                bits[: len(self.sets)], entries[: len(self.entries)] = self.sets, self.entries
                node = len(self.root), self.optional, len(self.sets)
                frames[0] = 0, first - 1, len(self.entries), *node
                # All items have bit sets, so no basket is read: only their number matters.
                finish_dense(
                    arena, np.empty(self.total, np.uint32), bits, entries, frames, last - 1, 0,
                    path, counters[4], counters[3], state, stream, sizes, self.spent,
                )  # fmt: skip
            else:
                _itemset_search.search(
                    self.db, self.starts, self.occurrences, first, last, path, len(self.root),
                    self.optional, state, stream, sizes, self.spent, *working, *counters,
                )  # fmt: skip
            self.spent[index] = sizes[0]
            if state[records.STATUS] not in _FIRST_ROOM:
                return Batch(stream[: state[records.USED]].copy(), sizes)
            room["sizes"][state[records.STATUS]] *= 4
            del room["arrays"], stream, working

    def _room(self, sizes: dict[int, int]) -> tuple[Any, ...]:
        entries = sizes[records.NEEDS_ENTRIES]
        return (
            np.empty(sizes[records.NEEDS_STREAM], np.int32),
            np.empty(sizes[records.NEEDS_ARENA], np.uint32),
            empty_words(sizes[records.NEEDS_BITS]),
            np.empty((entries, 3), np.int64),
            np.empty((self.deepest + 1, 6), np.int64),
            np.empty((entries, 5), np.int64),
        )
