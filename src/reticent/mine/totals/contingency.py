"""Counts of each value of each feature by class, from which naive Bayes and trees are made."""

from collections.abc import Callable, Sequence

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.mine.totals.records import Categorical, Records, Variable
from reticent.mine.totals.source import Source, counting


def slots(records: Records, feature: Variable) -> Ints:
    """Each row's value or bin. The last slot is for rows that have none."""
    return records.codes(feature).astype(np.int64) % (len(feature.labels) + 1)


def class_counts(
    source: Source[Records],
    target: Categorical,
    features: Sequence[Variable],
    *,
    name: str,
    parts: int = 1,
    part_of: Callable[[Records], Ints] | None = None,
    share: float = 1.0,
) -> tuple[list[Floats], float]:
    """For each feature, counts by part, slot and class; and their error. Part -1 is left out."""
    classes = len(target.values)
    sizes = [parts * (len(feature.labels) + 1) * classes for feature in features]

    def tally(records: Records) -> Ints:
        part = part_of(records) if part_of else np.zeros(records.count, np.int64)
        kept = np.flatnonzero((part >= 0) & records.present(target))
        part, truth = part[kept], records.codes(target)[kept]
        cells = (
            (slots(records, feature)[kept] * parts + part) * classes + truth for feature in features
        )
        return np.concatenate(
            [np.bincount(c, minlength=n) for c, n in zip(cells, sizes, strict=True)]
        )

    values, error = source.total(
        counting(name, sum(sizes), tally, per_row=len(features), share=share)
    )
    tables = np.split(values.astype(np.float64), np.cumsum(sizes)[:-1])
    return [table.reshape(-1, parts, classes).swapaxes(0, 1) for table in tables], error


def class_sizes(tables: Sequence[Floats]) -> Floats:
    """Rows by part and class. Every table tells them; those with fewer slots err less."""
    weights = [1 / table.shape[1] for table in tables]
    sizes = np.average([table.sum(axis=1) for table in tables], axis=0, weights=weights)
    return np.asarray(np.rint(sizes).clip(0))
