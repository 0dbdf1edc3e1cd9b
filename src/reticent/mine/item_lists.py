"""Many itemsets as flat arrays of codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS, empty_words
from reticent.core.threads import mapped
from reticent.io.baskets import Baskets
from reticent.io.lists import as_lists, flattened
from reticent.mine import _item_lists as kernels
from reticent.mine._itemset_arrays import mark_baskets

# Baskets are counted a stretch at a time, so that memory does not grow with items times baskets.
_STRETCH_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class ItemLists:
    """List i is `codes[starts[i] : starts[i + 1]]`. An item that the baskets lack has code -1."""

    starts: Ints
    codes: Codes

    @classmethod
    def of(cls, lists: Any, baskets: Baskets) -> Self:
        lengths, items = flattened(lists)
        return cls.sized(lengths, baskets.find(items))

    @classmethod
    def sized(cls, lengths: Ints, codes: np.ndarray) -> Self:
        return cls(np.append(0, np.cumsum(lengths)), np.ascontiguousarray(codes, np.int32))

    @classmethod
    def rows_of(cls, matrix: Codes) -> Self:
        return cls(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())

    @classmethod
    def stacked(cls, matrices: Sequence[Codes]) -> Self:
        heights, widths = np.array([matrix.shape for matrix in matrices]).T
        return cls.sized(widths.repeat(heights), np.concatenate(matrices, axis=None))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Codes:
        return self.codes[self.starts[row] : self.starts[row + 1]]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    def by_length(self) -> Iterator[tuple[Ints, Codes]]:
        """The rows of each length, and their lists as a matrix."""
        for length in np.flatnonzero(np.bincount(self.lengths)):
            rows = np.flatnonzero(self.lengths == length)
            yield rows, self.codes[self.starts[rows, None] + np.arange(length)]

    def holding(self, items: Sequence[int]) -> Mask:
        """Which lists hold all of some distinct items."""
        rows = np.searchsorted(self.starts, np.flatnonzero(np.isin(self.codes, items)), "right") - 1
        return np.asarray(np.bincount(rows, minlength=len(self)) == len(items))

    def outermost(self) -> Self:
        """The distinct lists, sorted, less those that another holds with one item more."""
        matrices = [np.sort(matrix, axis=1) for _, matrix in self.by_length()]
        lists = self.stacked([np.empty((1, 0), np.int32), *matrices])
        # Codes are raised by one, as a trie takes no -1.
        raised = type(self)(lists.starts, lists.codes + 1)
        trie = Trie(raised)
        kept = trie.find(raised) == np.arange(len(lists))
        for matrix in matrices:
            for place in range(matrix.shape[1]):
                inner = trie.find(self.rows_of(np.delete(matrix, place, axis=1) + 1))
                kept[inner[inner >= 0]] = False
        return self.sized(lists.lengths[kept], lists.codes[kept.repeat(lists.lengths)])

    def to_series(self, baskets: Baskets) -> pl.Series:
        labels = baskets.labels
        labels = labels if labels.dtype.is_integer() else labels.cast(pl.Categorical)
        return as_lists(labels.gather(self.codes), self.lengths)

    def counts(self, baskets: Baskets) -> Ints:
        """The number of baskets that hold each list."""
        blocks = min(_STRETCH_BLOCKS, len(baskets) // BLOCK_BITS + 1)
        width, stretch = blocks * BLOCK_WORDS, blocks * BLOCK_BITS
        # The last item is in no basket, and the set at 0 takes the items that no list holds.
        used = np.zeros(len(baskets.labels) + 1, np.bool_)
        used[self.codes] = True
        offsets, spare = np.cumsum(used) * used * width, (int(used.sum()) + 1) * width
        firsts = range(0, len(baskets) if len(self) else 0, stretch)

        def count(half: int) -> Ints:
            counts = np.zeros(len(self), np.int64)
            bits = empty_words(spare + (self.longest + 1) * width)
            for first in firsts[half::2]:
                bits.fill(0)
                bits[spare : spare + width] = ~np.uint64(0)
                mark_baskets(
                    baskets.starts[first : first + stretch + 1], baskets.codes, offsets, bits
                )
                kernels.count_in(offsets, self.starts, self.codes, bits, spare, blocks, counts)
            return counts

        return np.asarray(np.add(*mapped(count, range(2), together=len(firsts) > 1)))

    def holders(self, baskets: Baskets) -> Iterator[Mask]:
        """For each list, the baskets that hold it."""
        items = {
            code: np.packbits(baskets.holding(code)) for code in np.unique(self.codes).tolist()
        }
        for row in range(len(self)):
            packed = np.bitwise_and.reduce([items[code] for code in self[row].tolist()])
            yield np.unpackbits(packed, count=len(baskets)).view(np.bool_)

    def outdone(self, scores: Floats) -> Mask:
        """Which lists have, among the others, a proper part that scores at least as high."""
        trie = Trie(self)
        at_nodes, own = np.full(len(trie.keys), -np.inf), scores.astype(np.float64)
        at_nodes[trie.nodes] = scores
        stack = np.empty((self.longest + 1, 2), np.int64)
        kernels.mark_outdone(trie.keys, self.starts, self.codes, at_nodes, own, stack)
        return np.isnan(own)


class Trie:
    """Finds lists among some given ones. Items must be known, and in the same order in both."""

    def __init__(self, lists: ItemLists) -> None:
        size = 4 << len(lists).bit_length()
        while True:
            self.keys = np.full(size + 1, -1, np.int64)
            whole, self.nodes = self._walk(lists, size // 2 + 1)
            if whole:
                break
            size *= 4
        self._rows = np.full(size + 2, -1, np.int32)
        self._rows[self.nodes] = np.arange(len(lists))

    def find(self, lists: ItemLists) -> Codes:
        """Each list's row among the given ones, or -1."""
        return self._rows[self._walk(lists, 0)[1]]

    def _walk(self, lists: ItemLists, room: int) -> tuple[bool, Ints]:
        nodes, trail = np.empty(len(lists), np.int64), np.empty(lists.longest + 1, np.int64)
        return kernels.walk(self.keys, lists.starts, lists.codes, room, nodes, trail), nodes
