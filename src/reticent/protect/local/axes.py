"""How a quasi column is shown for a group of rows, and what that loses."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from reticent.check.release import Truth, listed_in
from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.grouping import group
from reticent.protect.global_recoding import labelling
from reticent.protect.local._boxes import TREE
from reticent.protect.problem import QuasiColumn


class Members(NamedTuple):
    """The released rows of one column, sorted by group."""

    values: Codes
    """Each row's value code."""
    people: Codes
    starts: Ints
    """Where each group begins."""
    k: int

    def ends(self, of_value: Codes) -> tuple[Codes, Codes]:
        """Each group's least and greatest, given a number for each value."""
        numbers = of_value.take(self.values)
        return np.minimum.reduceat(numbers, self.starts), np.maximum.reduceat(numbers, self.starts)


class Shown(NamedTuple):
    labels: pl.Series
    """Each group's label."""
    leaves: Ints
    """How many leaves each label covers."""
    truth: Truth


class Axis(ABC):
    kind: ClassVar[int]
    description: str
    ranks: Codes
    """For each of the column's values, its place in an order that keeps like values together."""

    def __init__(self, quasi: QuasiColumn) -> None:
        self.quasi, self.ladder = quasi, quasi.ladder
        self.steps = max(self.ladder.leaves - 1, 1)

    @abstractmethod
    def tables(self) -> tuple[Codes | int, Floats]:
        """The `nodes` and `costs` of each rank, for the kernels."""

    @abstractmethod
    def shown(self, members: Members) -> Shown: ...

    def cell_losses(self, leaves: Ints) -> Floats:
        losses: Floats = (leaves - 1).clip(0, self.steps) / self.steps
        return losses

    def value_losses(self, k: int) -> Floats:
        """Levels x values: the weighted loss to expect of a row whose group formed at a level."""
        losses = [self.cell_losses(self._covered(l.leaves, k))[l.codes] for l in self.ladder.levels]
        weighted: Floats = np.stack(losses) * self.quasi.importance
        return weighted

    def _covered(self, leaves: Ints, k: int) -> Ints:
        return leaves


class TreeAxis(Axis):
    """The finest label of the hierarchy that is true of the whole group.

    A rank's `nodes` and `costs` are those of its ancestors, level by level.
    """

    kind = TREE
    description = "labels of its hierarchy, at a level that differs from class to class"

    def __init__(self, quasi: QuasiColumn) -> None:
        super().__init__(quasi)
        self._order = np.lexsort([level.codes for level in self.ladder.levels])
        finest = self.ladder.levels[0].codes[self._order]
        new = np.diff(finest, prepend=-1) != 0
        if not self.ladder.nested:
            new[:] = True
        self.ranks = np.empty(len(new), np.int32)
        self.ranks[self._order] = np.cumsum(new) - 1
        self._order = self._order[new]

    def tables(self) -> tuple[Codes, Floats]:
        levels = self.ladder.levels
        codes = [level.codes[self._order] for level in levels]
        costs = [self.cell_losses(l.leaves)[own] for l, own in zip(levels, codes, strict=True)]
        if not self.ladder.nested:  # A node is then its path from the root.
            for at in reversed(range(len(codes) - 1)):
                codes[at] = group(codes[at : at + 2], [len(self.ranks)] * 2).ids
        return np.stack(codes, axis=1), np.stack(costs, axis=1)

    def shown(self, members: Members) -> Shown:
        levels = self.ladder.levels
        chosen, start = np.full(len(members.starts), -1), 0
        for level in levels:
            low, high = members.ends(level.codes)
            chosen = np.where((chosen < 0) & (low == high), start + low, chosen)
            start += len(level.labels)
        return Shown(
            pl.concat([level.labels for level in levels]).gather(chosen),
            np.concatenate([level.leaves for level in levels])[chosen],
            listed_in(pl.concat([labelling(self.ladder, at) for at in range(len(levels))])),
        )
