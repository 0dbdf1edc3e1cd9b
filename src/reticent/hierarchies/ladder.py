"""A hierarchy fitted to one column: what every method that coarsens works with."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import Encoded


@dataclass(frozen=True, eq=False)
class Level:
    codes: Codes
    """For each of the column's values, the position of its label in `labels`."""
    labels: pl.Series
    """Distinct and sorted as text, with null last where a missing value stays missing."""
    leaves: Ints
    """For each label, the number of the hierarchy's leaves under it."""
    description: str
    """What a reader sees at this level, such as "bands of 10". It names no value of the data."""

    def refines(self, other: Self) -> bool:
        """Whether values that share a label here also share one at the other level."""
        parent = np.zeros(len(self.labels), np.int32)
        parent[self.codes] = other.codes
        return bool((parent[self.codes] == other.codes).all())


@dataclass(frozen=True, eq=False)
class Ladder:
    column: Encoded
    levels: tuple[Level, ...]
    """From the finest to the coarsest. They nest, unless a file uses one label for two nodes."""
    leaves: int
    kind: str
    """The built-in hierarchy's name, or "file"."""
    leaf_order: Codes
    """The column's value codes in their natural order: a file's, or by size, date or code."""

    @cached_property
    def nested(self) -> bool:
        return all(a.refines(b) for a, b in zip(self.levels, self.levels[1:], strict=False))

    def up_to(self, max_level: int | None) -> Self:
        return self if max_level is None else replace(self, levels=self.levels[: max_level + 1])

    def at(self, level: int) -> Encoded:
        """The column as it reads at a level."""
        chosen = self.levels[level]
        return replace(
            self.column, codes=chosen.codes.take(self.column.codes), values=chosen.labels
        )
