"""An order of axes that cuts clutter: columns that move together stand side by side."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np
import polars as pl

from reticent.core.arrays import Floats

_SAMPLE = 10_000
_EXACT = 8


def rank_correlations(matrices: Sequence[Floats]) -> Floats:
    """Spearman's, on a sample of the rows. A constant column has none."""
    rows = np.concatenate(matrices, axis=1)
    if rows.shape[1] > _SAMPLE:
        rows = rows[:, np.random.default_rng(0).integers(rows.shape[1], size=_SAMPLE)]
    ranks = np.array([pl.Series(values).rank().to_numpy() for values in rows])
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-9)
    return np.asarray(ranks @ ranks.T)


def best_order(correlations: Floats) -> list[int]:
    """The greatest sum of neighbours' absolute correlations: exactly for few, else locally."""
    strength, size = np.abs(correlations), len(correlations)

    def best(orders: Sequence[Sequence[int]]) -> list[int]:
        tried = np.array(orders)
        worth = strength[tried[:, :-1], tried[:, 1:]].sum(axis=1).round(9)
        return list(orders[int(worth.argmax())])

    if size <= _EXACT:
        return best(list(permutations(range(size))))
    paths = [[start] for start in range(size)]
    for path in paths:
        while rest := [at for at in range(size) if at not in path]:
            path.append(rest[int(strength[path[-1], rest].argmax())])
    order = best(paths)
    while True:
        turns = [
            order[:a] + order[a:b][::-1] + order[b:] for a, b in combinations(range(size + 1), 2)
        ]
        if (better := best([order, *turns])) == order:
            return order
        order = better
