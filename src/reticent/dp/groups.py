"""The groups of an answer: all that the schema lists, or those that many people are in."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.grouping import group
from reticent.core.labels import MISSING
from reticent.dp.bounding import bounded
from reticent.dp.columns import Bounded
from reticent.dp.filters import passing
from reticent.dp.mechanisms import Allowance
from reticent.dp.reading import Rows
from reticent.dp.request import Request


@dataclass(frozen=True, eq=False)
class Grouped:
    rows: Rows
    ids: Codes
    """Each row's group."""
    size: int
    keys: list[pl.Series]
    """Each group's value of each `by` column."""

    def people(self) -> Ints:
        """The number of people in each group."""
        ids, people = self.ids, self.rows.people
        if people is not None and len(people):
            ids = ids[group([people, ids], [int(people.max()) + 1, self.size]).first]
        return np.bincount(ids, minlength=self.size)


def contributing(rows: Rows, request: Request) -> Rows:
    """The rows that count. Capping comes last, so that no place is lost to a row that does not."""
    rows = passing(rows, request.where)
    for name in request.by:
        rows = rows.having(name)
    return bounded(rows)


def grouped(rows: Rows, request: Request) -> Grouped:
    """Groups in an order that the rows' own order has no part in. Unlisted ones spend budget."""
    labels = [
        request.keys[name] if name in request.keys else rows.labels[name] for name in request.by
    ]
    codes, sizes = by_codes(rows, request), list(map(len, labels))
    places: list[np.ndarray]
    if request.threshold is None:
        ids = codes[0] if codes else np.zeros(rows.count, np.int32)
        for column, size in zip(codes[1:], sizes[1:], strict=True):
            ids = ids * size + column
        count = request.public_groups
        places = list(np.unravel_index(np.arange(count), sizes)) if codes else []
    else:
        ids, first = group(codes, [max(size, 1) for size in sizes])
        shown = shown_groups(Grouped(rows, ids, len(first), []).people(), request)
        shown = shown[np.lexsort([column[first[shown]] for column in reversed(codes)])]
        renumbered = np.full(len(first), MISSING, np.int32)
        renumbered[shown] = np.arange(count := len(shown))
        ids, places = renumbered[ids], [column[first[shown]] for column in codes]
        rows, ids = rows.where(ids != MISSING), ids[ids != MISSING]
    # Gathered text would still point into the buffer that holds every private label.
    keys = [
        pl.Series(name, values.gather(place).to_list(), values.dtype)
        for name, values, place in zip(request.by, labels, places, strict=True)
    ]
    return Grouped(replace(rows, labels={}), ids, count, keys)


def shown_groups(people: Ints, request: Request) -> Ints:
    """Which unlisted groups have enough people, by a noisy count. This spends budget."""
    assert request.threshold is not None
    noisy = Allowance(request.for_groups).measure(people, share=1, l1=request.groups_per_person)
    return np.flatnonzero(noisy >= request.threshold)


def by_codes(rows: Rows, request: Request) -> list[Codes]:
    return [_codes(rows, name, request) for name in request.by]


def _codes(rows: Rows, name: str, request: Request) -> Codes:
    column, codes = request.schema.column(name), rows.codes[name]
    return column.binned(codes, request.bins.get(name)) if isinstance(column, Bounded) else codes
