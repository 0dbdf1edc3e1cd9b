"""Columns whose being blank says something about a coarsened column."""

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.core.columns import Encoded
from reticent.risk._recovery import Coarsened


def narrows(exposed: Encoded, hidden: Coarsened, rows: Ints) -> bool:
    """Whether filled or blank cells rule out part of a label. `rows` has one per person."""
    filled = exposed.codes[rows] < exposed.values.count()
    leaves, first = hidden.leaves[0][rows], hidden.leaves[1]
    total = np.bincount(leaves, minlength=len(first))
    answered = np.bincount(leaves[filled], minlength=len(first))
    narrowed = _narrowed(hidden, answered, total) | _narrowed(hidden, total - answered, total)
    return bool(narrowed.any())


def _narrowed(hidden: Coarsened, seen: Ints, total: Ints) -> Mask:
    """The labels of which a good part is never seen, though chance would have shown it."""
    first = hidden.leaves[1]
    label, size = hidden.labels.codes[first], len(hidden.labels.values)
    in_label = np.bincount(label, total, size)
    rate = np.bincount(label, seen, size) / np.maximum(in_label, 1)
    never = (seen == 0) & (total * rate[label] >= 4)
    if hidden.is_quantity:
        rank = hidden.source.ranks[hidden.source.column.codes[first]]
        low, high = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(low, label[seen > 0], rank[seen > 0])
        np.maximum.at(high, label[seen > 0], rank[seen > 0])
        never |= (rank < low[label]) | (rank > high[label])
    ruled_out = np.bincount(label, total * never, size) / np.maximum(in_label, 1)
    evidence = -rate * in_label * np.log1p(-np.minimum(ruled_out, 0.999))
    return np.asarray((ruled_out >= 0.1) & (evidence >= 12))
