"""Running the search for itemsets on every core, and making a table of what it finds."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.bits import empty_words
from reticent.core.progress import progress
from reticent.io.baskets import Baskets
from reticent.mine import _itemset_search as kernels
from reticent.mine._itemset_arrays import expand, lay_out

Kind: TypeAlias = Literal["frequent", "closed", "maximal"]
KINDS: tuple[Kind, ...] = ("frequent", "closed", "maximal")
Outcome = TypeVar("Outcome")

_BATCHES = 32
# Threads cost more than they save on fewer items in all baskets than this.
_FEW_CELLS = 2_000
_COUNTERS = (np.int32, np.uint32, np.int64, np.int64, np.bool_)
_FIRST_ROOM = {
    kernels.NEEDS_STREAM: 2**21,
    kernels.NEEDS_ARENA: 2**20,
    kernels.NEEDS_BITS: 2**19,
    kernels.NEEDS_ENTRIES: 2**14,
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


class Batch(NamedTuple):
    stream: Codes
    sizes: Floats


@dataclass(frozen=True, eq=False)
class Found:
    """Itemsets in the search's compact records, whose number is known before their table."""

    batches: Sequence[Batch]
    codes: Ints
    """The item of each rank from 1 up."""
    shortest: int
    longest: int
    deepest: int

    def __len__(self) -> int:
        return round(sum(batch.sizes[1:].sum() for batch in self.batches))

    def table(self, baskets: Baskets, total: int) -> pl.DataFrame:
        """The columns `items`, `count` and `support`, with short itemsets first."""
        places = np.zeros(len(self.codes) + 1, np.int32)
        places[1 + np.argsort(self.codes)] = np.arange(len(self.codes))
        written, as_items = _spelling(baskets.labels.gather(np.sort(self.codes)))
        # A row per length and a column per batch, which is the order of the output.
        sizes = np.rint([batch.sizes for batch in self.batches]).astype(np.int64).T.copy()
        sizes[0] = 0
        widths = sizes * np.arange(len(sizes))[:, None]
        rows, cells = (np.cumsum(part).reshape(part.shape) - part for part in (sizes, widths))
        items, counts = np.empty(widths.sum(), np.int32), np.empty(sizes.sum(), np.int64)

        def write(index: int) -> None:
            expand(
                self.batches[index].stream, places, written, self.shortest, self.longest,
                rows[:, index].copy(), cells[:, index].copy(), items, counts,
                np.empty((6, self.deepest + 1), np.int64),
            )  # fmt: skip

        on_every_core(write, len(self.batches), threads=len(items) > 50 * _FEW_CELLS)
        flat = as_items(items)
        lists = [
            flat.slice(cells[length, 0], size * length).reshape((size, length)).arr.to_list()
            for length, size in enumerate(sizes.sum(axis=1).tolist())
            if size
        ]
        column = pl.concat(lists, rechunk=False) if lists else pl.Series(dtype=pl.List(flat.dtype))
        return pl.DataFrame({"items": column, "count": counts, "support": counts / max(total, 1)})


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


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(
    work: Callable[[int], Outcome],
    count: int,
    *,
    threads: bool = True,
    stop: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """`work(i)` for each i below `count`. On an interrupt, `stop` must make running work end."""
    if not threads:
        return [work(index) for index in range(count)]
    with ThreadPoolExecutor(cores()) as pool:
        try:
            return list(pool.map(work, range(count)))
        except BaseException:
            stop()
            raise


def _spelling(labels: pl.Series) -> tuple[Codes, Callable[[Codes], pl.Series]]:
    """Four bytes to write for each label, and how such bytes become a column."""
    if labels.dtype == pl.Int32:
        return labels.to_numpy(writable=True), pl.Series
    if labels.dtype == pl.Int64:
        return np.arange(len(labels), dtype=np.int32), labels.gather
    names = labels.cast(pl.Categorical)
    written = names.to_physical().to_numpy(writable=True).view(np.int32)
    return written, lambda items: pl.Series(items.view(np.uint32)).cat.to(names.dtype)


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
            kernels.record(path, len(self.root), self.optional, self.total, state, stream, sizes)
        self.spent[_BATCHES] = sizes[0]
        return Batch(stream[: state[kernels.USED]], sizes)

    def all_batches(self, first: int) -> list[Batch]:
        last = len(self.starts) - 1
        if first >= last or len(self.root) - self.optional >= self.longest:
            return []
        threads = len(self.db) > _FEW_CELLS or last > _BATCHES // 2
        shares = np.linspace(self.starts[first], self.starts[last], _BATCHES + 1 if threads else 2)
        edges = np.unique(np.searchsorted(self.starts, shares)).tolist()
        with progress("Searching for itemsets") as show:

            def work(index: int) -> Batch:
                batch = self._batch(index, edges[index], edges[index + 1])
                show(f"{self.spent.sum():,.0f} found")
                return batch

            return on_every_core(work, len(edges) - 1, threads=threads, stop=self._stop)

    def _stop(self) -> None:
        self.spent[-1] = np.inf

    def _fresh(self, index: int) -> tuple[Ints, Ints, Floats]:
        path = np.empty(self.deepest + self.ranks, np.int64)
        path[: len(self.root)] = self.root
        state = np.zeros(kernels.STATE_FIELDS, np.int64)
        state[: kernels.STATUS] = (
            KINDS.index(self.query.kind), self.query.min_count, self.query.shortest, self.longest,
            self.limit, index,
        )  # fmt: skip
        return path, state, np.zeros(self.longest + 1)

    def _batch(self, index: int, first: int, last: int) -> Batch:
        room: dict[Any, Any] = vars(self.rooms)
        if not room:
            room["sizes"] = dict(_FIRST_ROOM)
            room["sizes"][kernels.NEEDS_ENTRIES] += self.ranks
        while True:
            path, state, sizes = self._fresh(index)
            if self.spent.sum() > self.limit + 0.5:
                return Batch(np.empty(0, np.int32), sizes)
            if "arrays" not in room:
                room["arrays"] = self._room(room["sizes"])
            stream, *working = room["arrays"]
            kernels.search(
                self.db, self.starts, self.occurrences, first, last, path, len(self.root),
                self.optional, state, stream, sizes, self.spent, *working,
                *(np.zeros(self.ranks + 1, kind) for kind in _COUNTERS),
            )  # fmt: skip
            self.spent[index] = sizes[0]
            if state[kernels.STATUS] not in _FIRST_ROOM:
                return Batch(stream[: state[kernels.USED]].copy(), sizes)
            room["sizes"][state[kernels.STATUS]] *= 4
            del room["arrays"], stream, working

    def _room(self, sizes: dict[int, int]) -> tuple[Any, ...]:
        entries = sizes[kernels.NEEDS_ENTRIES]
        return (
            np.empty(sizes[kernels.NEEDS_STREAM], np.int32),
            np.empty(sizes[kernels.NEEDS_ARENA], np.uint32),
            empty_words(sizes[kernels.NEEDS_BITS]),
            np.empty((entries, 3), np.int64),
            np.empty((self.deepest + 1, 6), np.int64),
            np.empty((entries, 5), np.int64),
        )
