"""From the search's compact records to a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints
from reticent.io.baskets import Baskets
from reticent.mine._itemset_arrays import expand
from reticent.mine.every_core import on_every_core

_FEW_ITEMS, _MANY_ITEMS = 100_000, 1_500_000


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
        spelling = Spelling(baskets.labels.gather(np.sort(self.codes)))
        # A row per length and a column per batch, which is the order of the output.
        sizes = np.rint([batch.sizes for batch in self.batches]).astype(np.int64).T.copy()
        sizes[0] = 0
        widths = sizes * np.arange(len(sizes))[:, None]
        rows, cells = (np.cumsum(part).reshape(part.shape) - part for part in (sizes, widths))
        items, counts = np.empty(widths.sum(), np.int32), np.empty(sizes.sum(), np.int64)

        def write(index: int) -> None:
            expand(
                self.batches[index].stream, places, spelling.written, self.shortest, self.longest,
                rows[:, index].copy(), cells[:, index].copy(), items, counts,
                np.empty((6, self.deepest + 1), np.int64),
            )  # fmt: skip

        on_every_core(write, len(self.batches), threads=len(items) > _FEW_ITEMS)
        lengths, support = np.flatnonzero(sizes.any(axis=1)).tolist() or [1], np.empty(len(counts))

        def lists(index: int) -> pl.Series:
            length = lengths[index]
            row, cell, size = rows[length, 0], cells[length, 0], int(sizes[length].sum())
            np.divide(counts[row : row + size], total, out=support[row : row + size])
            return spelling.lists(items[cell : cell + size * length].reshape(size, length))

        parts = on_every_core(lists, len(lengths), threads=len(items) > _MANY_ITEMS)
        column = pl.concat(parts, rechunk=False)
        return pl.DataFrame({"items": column, "count": counts, "support": support})


class Spelling:
    """Four bytes to write for each label, and how such bytes become a column of lists."""

    def __init__(self, labels: pl.Series) -> None:
        self._labels = labels if labels.dtype.is_integer() else labels.cast(pl.Categorical)
        self.written = np.arange(len(labels), dtype=np.int32)
        if labels.dtype != pl.Int64:
            self.written = self._labels.to_physical().to_numpy(writable=True).view(np.int32)

    def lists(self, written: Codes) -> pl.Series:
        """A list for each row of a matrix."""
        dtype, flat = self._labels.dtype, written.ravel()
        if dtype == pl.Int32:
            items = pl.Series(flat)
        else:
            places = pl.Series(flat.view(np.uint32))
            items = self._labels.gather(places) if dtype == pl.Int64 else places.cat.to(dtype)
        return items.reshape(written.shape).cast(pl.List(dtype))
