"""The `category` hierarchy: ever more of the rarest categories share one label."""

import numpy as np
import polars as pl

from reticent.core.columns import Encoded
from reticent.core.text import folded
from reticent.hierarchies.sketch import (
    UNCHANGED,
    Sketch,
    Step,
    commonest_spellings,
    distinct,
    rows_under,
)

_POOLED_SHARES = (0.01, 0.04, 0.12, 0.3)


def category(column: Encoded) -> Sketch:
    leaves, keys = distinct(folded(column.values.drop_nulls()))
    names = commonest_spellings(column, leaves)
    steps = [Step(leaves, names, UNCHANGED)]
    rows = rows_under(column, leaves)
    ranked = np.sort(rows)
    within = np.searchsorted(ranked.cumsum(), np.multiply(_POOLED_SHARES, rows.sum()), "right")
    # The label lists no category: which ones k released people hold is not known yet.
    pool = "Other (pooled)"
    while pool.lower() in keys:
        pool = f"{pool[:-1]}, rare)"
    labels = pl.concat([names, pl.Series([pool])])
    # Equally common categories are pooled together, and the commonest never.
    for most in sorted({*ranked[within[within > 0] - 1], ranked[-1] - 1}):
        if most < ranked[-1] and (pooled := rows <= most).sum() > 1:
            codes = np.where(pooled[leaves], len(names), leaves)
            steps.append(Step(codes, labels, "rarer categories pooled"))
    return Sketch(leaves, steps)
