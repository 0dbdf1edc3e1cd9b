"""Each query's nearest references by Dice score: from all pairs, or from blocks."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.bits import Words, empty_words
from reticent.core.progress import progress
from reticent.link import _search
from reticent.link._lanes import LANES
from reticent.link.bloom import RECORD_BITS

_PAIRS_A_TASK = 2**27
_QUERIES_A_TASK = 1024
_PASSES = 96
_REACH = 4
_GOLDEN = (math.sqrt(5) - 1) / 2


class Pairs(NamedTuple):
    queries: Ints
    references: Ints
    scores: Floats

    def take(self, which: np.ndarray) -> Self:
        return type(self)(self.queries[which], self.references[which], self.scores[which])


class Nearest:
    """The best few references of each query, as the kernels fill them in."""

    def __init__(self, queries: int, most: int, least_score: float = 0) -> None:
        self.entries = np.full((queries, most), int(least_score * _search.SCALE) << 32)

    def pairs(self) -> Pairs:
        """By query, and best first within one."""
        queries, ranks = np.nonzero(self.entries & _search.ROW_MASK)
        entries = self.entries[queries, ranks]
        rows = _search.ROW_MASK - (entries & _search.ROW_MASK)
        return Pairs(queries, rows, (entries >> 32) / _search.SCALE)

    def scores(self) -> Floats:
        """A row a query, best first; the least score where there are too few references."""
        return np.asarray((self.entries >> 32) / _search.SCALE)


def sizes_of(filters: Words) -> Ints:
    sizes: Ints = np.bitwise_count(filters).sum(axis=1, dtype=np.int64)
    return sizes


def in_parts(queries: int, references: int, work: Callable[[slice], None]) -> None:
    """Do `work` on runs of queries, on every core."""
    step = min(_QUERIES_A_TASK, max(_PAIRS_A_TASK // max(references, 1), 128))
    parts = [slice(start, start + step) for start in range(0, queries, step)]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool, progress("Comparing") as show:
        for done, _ in enumerate(pool.map(work, parts)):
            show(f"{done / len(parts):.0%}")


def from_all_pairs(queries: Words, references: Words, most: int, least_score: float = 0) -> Nearest:
    sizes = sizes_of(references)
    rows = np.argsort(sizes, kind="stable")
    filters, sizes = references.take(rows, 0), sizes[rows]
    count = -(-len(rows) // LANES)
    tiles = empty_words(count * _search.TILE_WORDS)
    tiles[:] = 0
    _search.fill_tiles(filters, tiles)
    # In order of size each tile would beat the one before, and no bound would ever hold.
    visits = np.argsort((np.arange(count) - count * 2 // 3) * _GOLDEN % 1)
    nearest = Nearest(len(queries), most, least_score)

    def scan(part: slice) -> None:
        best = nearest.entries[part]
        _search.scan_tiles(queries[part], filters, sizes, rows, tiles, visits, best)

    in_parts(len(queries), len(references), scan)
    return nearest


def from_blocks(queries: Words, references: Words, most: int) -> Nearest:
    """Sort both files by a sample of their bits, compare what lands side by side, and repeat.

    Similar filters agree on most bits, so some pass brings them together. This needs nothing
    from the holders, so it tells the linker nothing more.
    """
    random = np.random.default_rng(0)
    samples = [random.permutation(RECORD_BITS)[:32].astype(np.uint16) for _ in range(_PASSES)]
    # Each thread holds a sorted copy of the references, and its own list of the best.
    threads = min(pl.thread_pool_size(), 4)

    def run(thread: int) -> Ints:
        best = Nearest(len(queries), most).entries
        keys = [np.empty(len(filters), np.uint64) for filters in (queries, references)]
        in_order = np.empty_like(references)
        for done in range(thread, _PASSES, threads):
            for filters, own in zip((queries, references), keys, strict=True):
                _search.sample_bits(filters, samples[done], own)
                own.sort()
            references.take(keys[1].view(np.int64) & _search.ROW_MASK, 0, in_order, "clip")
            _search.scan_windows(queries, keys[0], in_order, keys[1], _REACH, best)
            show(f"{done / _PASSES:.0%}")
        return best

    with progress("Comparing blocks") as show, ThreadPoolExecutor(threads) as pool:
        found = np.sort(np.hstack(list(pool.map(run, range(threads)))))
    found[:, :-1][found[:, :-1] == found[:, 1:]] = 0
    found.sort()
    nearest = Nearest(len(queries), most)
    nearest.entries[:] = found[:, : -most - 1 : -1]
    return nearest
