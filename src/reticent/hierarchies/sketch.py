"""What each built-in hierarchy proposes, and the rules that turn any proposal into a ladder."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.hierarchies.ladder import Ladder, Level

STAR = "*"
HIDDEN = "hidden"
UNCHANGED = "original values"
EXACT_NUMBERS = 1e15
"""From here up, a float no longer tells neighbouring whole numbers apart."""


class Step(NamedTuple):
    """A level over the values that are not missing."""

    codes: Codes | Ints
    labels: pl.Series
    """In any order; they may repeat, or be unused."""
    description: str

    def then(self, labels: pl.Series, description: str) -> "Step":
        """The level that gives each of this one's labels a new label."""
        return Step(self.codes, labels, description)


class Sketch(NamedTuple):
    leaves: Codes | Ints
    """Each value's leaf, numbered in natural order; spellings of one value share it."""
    steps: Sequence[Step]
    """From level 0 up, each nested in the next, without the final star."""


def distinct(keys: pl.Series) -> tuple[Ints, pl.Series]:
    """Each key's rank, and the distinct keys in order. No key is null."""
    ranks = keys.rank("dense").to_numpy().astype(np.int64) - 1
    holder = np.zeros(ranks.max(initial=-1) + 1, np.int64)
    holder[ranks] = np.arange(len(ranks))
    return ranks, keys.gather(holder)


def rows_under(column: Encoded, codes: Codes | Ints) -> Ints:
    """The number of rows under each code, given a code for each value that is not missing."""
    return np.bincount(codes, column.counts[: len(codes)]).astype(np.int64)


def commonest_spellings(column: Encoded, leaves: Ints) -> pl.Series:
    """For each leaf, the value that most rows spell it with."""
    order = np.lexsort((-column.counts[: len(leaves)], leaves))
    return column.values.gather(order[np.diff(leaves[order], prepend=-1) > 0])


def refuse(column: Encoded, unreadable: Mask, expected: str) -> None:
    """Raise for the first row whose value is marked, without showing that value."""
    if not unreadable.any():
        return
    codes = np.flatnonzero(unreadable)
    first = column.codes[np.isin(column.codes, codes).argmax()]
    others = int(column.counts[codes].sum()) - 1
    raise InputError(
        f"{column.where(first)}: the cell is not {expected}"
        + (f" (cells like it: {others:,} more)" if others else "")
        + ". Correct it, list it in missing = [...] if it means 'no answer', or choose another "
        "hierarchy."
    )


def hidden(values: int, leaves: int) -> Level:
    return Level(np.zeros(values, np.int32), pl.Series([STAR]), np.array([leaves]), HIDDEN)


def assemble(column: Encoded, kind: str, sketch: Sketch, keep: Sequence[str] = ()) -> Ladder:
    """Add the missing value and the star. Levels that merge nothing go, unless named in `keep`."""
    leaves = sketch.leaves
    if column.has_missing:
        leaves = np.append(leaves, leaves.max(initial=-1) + 1)
    one_of_each = np.zeros(leaves.max(initial=-1) + 1, np.int64)
    one_of_each[leaves] = np.arange(len(leaves))
    levels: list[Level] = []
    for step in sketch.steps:
        used = np.bincount(step.codes, minlength=len(step.labels)) > 0
        ranks, labels = distinct(step.labels.filter(used))
        codes = ranks[(np.cumsum(used) - 1)[step.codes]]
        if column.has_missing:
            codes, labels = np.append(codes, len(labels)), labels.extend_constant(None, 1)
        if not levels or step.description in keep or 1 < len(labels) < len(levels[-1].labels):
            under = np.bincount(codes[one_of_each])
            levels.append(Level(codes.astype(np.int32), labels, under, step.description))
    levels.append(hidden(len(leaves), len(one_of_each)))
    order = np.argsort(leaves, kind="stable").astype(np.int32)
    return Ladder(column, tuple(levels), len(one_of_each), kind, order)
