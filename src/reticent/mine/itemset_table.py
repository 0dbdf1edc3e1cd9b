"""From the search's compact records to a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.threads import mapped
from reticent.io.baskets import Baskets
from reticent.io.lists import in_rows
from reticent.mine._itemset_arrays import expand

_FEW_ITEMS, _MANY_ITEMS = 100_000, 4_000_000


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

        mapped(write, range(len(self.batches)), together=len(items) > _FEW_ITEMS)
        lengths = np.flatnonzero(sizes.any(axis=1)).tolist() or [1]
        ends = np.append(cells[:, 0], len(items)).tolist()

        def lists(own: list[int]) -> list[pl.Series]:
            first = ends[own[0]]
            flat = spelling.items(items[first : ends[own[-1] + 1]])
            return [in_rows(flat[ends[n] - first : ends[n + 1] - first], n) for n in own]

        many = len(items) > _MANY_ITEMS
        parts = mapped(lists, [[n] for n in lengths] if many else [lengths], together=many)
        column = pl.concat(chain.from_iterable(parts), rechunk=False)
        support = counts / max(total, 1)
        return pl.DataFrame({"items": column, "count": counts, "support": support})


class Spelling:
    """Four bytes to write for each label, and how such bytes become a column."""

    def __init__(self, labels: pl.Series) -> None:
        self._labels = labels if labels.dtype.is_integer() else labels.cast(pl.Categorical)
        self.written = np.arange(len(labels), dtype=np.int32)
        if labels.dtype != pl.Int64:
            self.written = self._labels.to_physical().to_numpy(writable=True).view(np.int32)

    def items(self, written: Codes) -> pl.Series:
        if (dtype := self._labels.dtype) == pl.Int32:
            return pl.Series(written)
        places = pl.Series(written.view(np.uint32))
        return self._labels.gather(places) if dtype == pl.Int64 else places.cat.to(dtype)
