"""Distance-based record linkage: does a person's true record lead to their released row?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Floats
from reticent.core.blocks import in_blocks
from reticent.core.columns import factorize
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.report.words import count, percent
from reticent.risk._nearest import own_share
from reticent.risk.matrices import MatrixLike, aligned, filled, numbers_or_none, some_rows

_WORTH_THREADS = 500_000
_OTHER_CATEGORY = 2.0
"""The mean squared distance between two standardized numbers."""


@dataclass(frozen=True, eq=False, repr=False)
class DistanceLinkage(Result):
    """`table` has each `row` that was tried, counted from 0, and its `chance` of being found."""

    table: pl.DataFrame
    rate: float
    """The share of people whose nearest released row is their own. Ties are guessed at."""
    people: int

    def summary(self) -> str:
        tried = self.table.height
        among = count(self.people, "person", "people")
        if tried < self.people:
            among = f"a sample of {tried:,} of {among}"
        return (
            f"A reader who knows the true values and takes the nearest released row is right for "
            f"{percent(self.rate)} of {among}."
        )


def distance_linkage(
    original: MatrixLike,
    released: MatrixLike,
    *,
    person: str | Codes | None = None,
    sample: int = 1000,
) -> DistanceLinkage:
    """Link true records to their nearest released rows, and count the links that are right.

    Numbers are measured in the source's standard deviations; texts are equal or not.

    Args:
        original: The true values, as a table or an array.
        released: The same columns as released. Row i is the release of the source's row i.
        person: The column of `original` that says who a row is about, which is not compared, or
            a whole number for each row's person. By default everyone has one row.
        sample: The most people to try, each with one row. All released rows are searched.
    """
    require_number("sample", sample, least=1, whole=True)
    before, after = aligned(original, released)
    if isinstance(person, str):
        ids, person = before.resolve(person), people_of(before, person, False).codes
        before, after = (_without(table, ids) for table in (before, after))
    if before.frame.width != after.frame.width or not before.frame.width:
        raise InputError("The source and the release must have the same columns.")
    people = np.arange(len(before), dtype=np.int32) if person is None else np.asarray(person)
    if people.shape != (len(before),):
        raise InputError("`person` must name a column, or hold one number for each row.")
    _, codes, sizes = np.unique(people, return_inverse=True, return_counts=True)
    by_person, ends = np.argsort(codes, kind="stable"), np.cumsum(sizes)
    tried = np.sort(some_rows(len(sizes), int(sample)))
    tried_rows = by_person[ends[tried] - 1]

    axes = [(true[tried_rows], shown, cap) for true, shown, cap in _axes(before, after)]
    axes.sort(key=lambda axis: (-axis[2], -len(np.unique(axis[0]))))
    targets = np.column_stack([axis[0] for axis in axes])
    caps = np.array([axis[2] for axis in axes])
    order = np.argsort(axes[0][1])
    rows = np.empty((len(order), len(axes)))
    for at, axis in enumerate(axes):
        rows[:, at] = axis[1][order]
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    owners = codes[order].astype(np.int32)
    starts = np.searchsorted(rows[:, 0], targets[:, 0])

    def chance(target: Floats, person: int, start: int) -> float:
        own_rows = rows[place[by_person[ends[person] - sizes[person] : ends[person]]]]
        own = np.minimum((own_rows - target) ** 2, caps).sum(axis=1).min()
        return own_share(target, person, own, start, rows, owners, caps)

    tries = list(zip(targets, tried, starts, strict=True))
    size = 50 if rows.size > _WORTH_THREADS else len(tries)
    chances = np.concatenate(
        in_blocks(lambda at: list(starmap(chance, tries[at])), len(tries), size)
    )
    table = pl.DataFrame({"row": tried_rows, "chance": chances})
    return DistanceLinkage(table, float(np.mean(chances)), len(sizes))


def _without(table: Table, column: str) -> Table:
    kept = {cells.name: cells for cells in table.frame if cells.name != table.find(column)}
    return replace(table, frame=pl.DataFrame(kept))


def _axes(before: Table, after: Table) -> Iterator[tuple[Floats, Floats, float]]:
    """Coordinates before and after, and the most that each adds to a squared distance."""
    for source, shown in zip(before.frame.columns, after.frame.columns, strict=True):
        true, released = numbers_or_none(before, source), numbers_or_none(after, shown)
        if true is None or released is None:
            texts = [before.column(source).to_text(), after.column(shown).to_text().alias(source)]
            codes = factorize(pl.concat(texts))[0].astype(np.float64) * _OTHER_CATEGORY
            yield codes[: len(before)], codes[len(before) :], _OTHER_CATEGORY
            continue
        blank = np.isnan(true)
        if blank.any() and np.array_equal(blank, np.isnan(released)):
            yield blank * 1e3, blank * 1e3, np.inf  # Blanks that stay blank are a clue.
        true = filled(true)
        centre, spread = true.mean(), true.std() or 1.0
        yield (true - centre) / spread, np.nan_to_num((released - centre) / spread), np.inf
