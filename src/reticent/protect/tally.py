"""Sparse totals by group and item: all that a privacy model needs to know about classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.grouping import order_by
from reticent.protect import _tally


@dataclass(frozen=True, eq=False)
class Tally:
    """How much of each item (a sensitive value, a person) each of `size` groups holds.

    Entries are sorted by item, so that groups merge in one pass with no hashing.
    """

    groups: Codes
    items: Codes
    weights: Floats
    size: int

    @classmethod
    def of_rows(cls, items: Codes, weights: Floats, counted: Mask | None = None) -> Self:
        """Each row as a group of its own, which is empty unless the row is counted."""
        rows = order_by(items, int(items.max(initial=0)) + 1)
        if counted is not None:
            rows = rows[counted.take(rows)]
        return cls(rows, items.take(rows), weights.take(rows), len(items))

    def regroup(self, group_of: Codes, size: int) -> Self:
        return type(self)(
            *_tally.merge(self.groups, self.items, self.weights, group_of, size), size
        )

    def only(self, chosen: Mask) -> Self:
        """With all but the chosen groups emptied."""
        at = np.flatnonzero(chosen.take(self.groups))
        return type(self)(self.groups[at], self.items[at], self.weights[at], self.size)

    def pool(self, item_of: Codes) -> Self:
        """Merge items. `item_of` must never decrease, so that entries stay sorted."""
        pooled = type(self)(self.groups, item_of.take(self.items), self.weights, self.size)
        return pooled.regroup(np.arange(self.size, dtype=np.int32), self.size)

    @cached_property
    def _summary(self) -> tuple[Floats, Floats, Floats]:
        return _tally.summarize(self.groups, self.weights, self.size)

    @property
    def distinct(self) -> Floats:
        return self._summary[0]

    @property
    def total(self) -> Floats:
        return self._summary[1]

    @property
    def largest(self) -> Floats:
        return self._summary[2]

    def heaviest(self, how_many: int) -> Floats:
        """The weight of each group's heaviest items together."""
        how_many = min(how_many, int(self.distinct.max(initial=0)))
        return _tally.heaviest(self.groups, self.weights, self.size, how_many)

    def entropy(self) -> Floats:
        total = np.where(self.total > 0, self.total, 1)
        spread = np.bincount(self.groups, self.weights * np.log(self.weights), self.size)
        return np.log(total) - spread / total

    def total_variation(self, shares: Floats) -> Floats:
        """Each group's distance from the given shares, when all items are equally far apart."""
        extra = _tally.surplus(self.groups, self.items, self.weights, self.total, shares)
        return extra / np.where(self.total > 0, self.total, 1)

    def ordered_distance(self, shares: Floats) -> Floats:
        """Each group's distance from the given shares, when items lie evenly from 0 to 1."""
        cumulative = np.cumsum(shares)
        area = np.concatenate(([0.0], np.cumsum(cumulative)))
        moved = _tally.displacement(
            self.groups, self.items, self.weights, self.total, cumulative, area
        )
        return moved / max(len(shares) - 1, 1)


class _Regrouped(Sequence[tuple[Tally, ...]]):
    """A criterion's tallies are merged when first read: many nodes are ruled out by k alone."""

    def __init__(self, finer: Sequence[tuple[Tally, ...]], group_of: Codes, size: int) -> None:
        self._finer, self._group_of, self._size = finer, group_of, size
        self._merged: list[tuple[Tally, ...] | None] = [None] * len(finer)

    def __len__(self) -> int:
        return len(self._merged)

    def __getitem__(self, at: int) -> tuple[Tally, ...]:  # type: ignore[override]
        if (merged := self._merged[at]) is None:
            merged = tuple(tally.regroup(self._group_of, self._size) for tally in self._finer[at])
            self._merged[at] = merged
            if None not in self._merged:
                self._finer = ()
        return merged


@dataclass(frozen=True, eq=False)
class Census:
    """Groups of rows: their sizes, and for each criterion the tallies that it asked for."""

    rows: Ints
    tallies: Sequence[tuple[Tally, ...]]

    def __len__(self) -> int:
        return len(self.rows)

    def regroup(self, group_of: Codes, size: int) -> Self:
        """Merge groups: group g joins `group_of[g]`."""
        rows = _tally.add_up(self.rows, group_of, size)
        return type(self)(rows, _Regrouped(self.tallies, group_of, size))

    def only(self, chosen: Mask) -> Self:
        """With all but the chosen groups emptied."""
        return type(self)(
            self.rows * chosen,
            tuple(tuple(tally.only(chosen) for tally in own) for own in self.tallies),
        )
