"""How far a synthetic table's marginals are from the source's. The figures are private."""

import math
from itertools import combinations

import numpy as np
import polars as pl

from reticent.dp.synthesis.marginals import Clique, Coded

_MOST_MARGINALS = 500
_DENSE_CELLS = 2**18


def marginal_distances(
    source: Coded, synthetic: Coded, names: list[str], most_cells: float = math.inf
) -> pl.DataFrame:
    """The total variation distance of each marginal of up to three columns, worst first."""
    rows = [
        ([names[at] for at in clique], width, _distance(source, synthetic, clique))
        for width in (1, 2, 3)
        for clique in _cliques(len(names), width)
        if source.height and source.cells(clique) <= most_cells
    ]
    schema = pl.Schema(
        {"columns": pl.List(pl.String), "width": pl.Int64(), "distance": pl.Float64()}
    )
    return pl.DataFrame(rows, schema, orient="row").sort("distance", descending=True)


def _cliques(count: int, width: int) -> list[Clique]:
    """All of them, or a fixed random choice where there are too many."""
    if math.comb(count, width) <= _MOST_MARGINALS:
        return list(combinations(range(count), width))
    random, chosen = np.random.default_rng(0), set[Clique]()
    while len(chosen) < _MOST_MARGINALS:
        chosen.add(tuple(sorted(random.choice(count, width, replace=False).tolist())))
    return sorted(chosen)


def _distance(first: Coded, second: Coded, clique: Clique) -> float:
    if first.cells(clique) <= max(_DENSE_CELLS, 8 * first.height):
        counts = [first.counts(clique), second.counts(clique)]
    else:
        keys = np.concatenate([first.keys(clique), second.keys(clique)])
        used, cells = np.unique(keys, return_inverse=True)
        counts = [np.bincount(part, None, len(used)) for part in np.split(cells, [first.height])]
    return float(np.abs(counts[0] / first.height - counts[1] / second.height).sum() / 2)
