"""AIM: again and again, measure what the model gets most wrong."""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations

import numpy as np

from reticent.dp.synthesis.curator import Curator, gap
from reticent.dp.synthesis.marginals import Clique, Coded, Measured
from reticent.dp.synthesis.model import Model, generator

SINGLES_SHARE = 0.25
_ROUNDS_PER_COLUMN = 6
_MOST_ROUNDS = 150
_SELECTING = 0.1
_EXCUSED = 0.5
"""The part of the noise's deviation that a fitted cell is expected to keep."""
_BARELY = 0.2
"""A measurement that moves cells by less than this part of its noise was too noisy to help."""
_MODEL_CELLS = 200_000
_MARGINAL_CELLS = 20_000
_CANDIDATES = 600
_SAMPLE_ROWS = 20_000, 200_000
_STEPS, _LAST_STEPS = 25, 100


def aim(table: Coded, model: Model, curator: Curator, show: Callable[[str], None]) -> None:
    """Spend what is left in rounds: choose a marginal of up to three columns, measure, refit."""
    allowance, count = curator.allowance, len(table.sizes)
    counts = lru_cache(2 * _CANDIDATES)(table.counts)
    share = allowance.left / min(_ROUNDS_PER_COLUMN * count, max(_MOST_ROUNDS, 2 * count))
    last = False
    while not last:
        show(f"{1 - allowance.left:.0%} of the budget")
        if last := allowance.left < 2 * share:
            share = allowance.left
        measuring = share * (1 - _SELECTING)
        deviation = curator.deviation(measuring)
        room = sum(table.sizes) + _MODEL_CELLS * (1 - allowance.left + share)
        cliques = _candidates(table, model, deviation, room)
        # Rows drawn from the model stand in for it: exact marginals outside its tree cost far more.
        drawn = int(np.clip(model.rows, *_SAMPLE_ROWS))
        sample, scale = model.sample(drawn), model.rows / drawn
        expected = [sample.counts(clique).astype(np.float64) * scale for clique in cliques]
        gaps = [gap(counts(c), guess) for c, guess in zip(cliques, expected, strict=True)]
        excused = [_EXCUSED * np.sqrt(deviation**2 + scale * guess).sum() for guess in expected]
        chosen = curator.worst(gaps, excused, list(map(len, cliques)), share * _SELECTING)
        clique = cliques[chosen]
        noisy = curator.measure(counts(clique), measuring)
        model.add(Measured(clique, noisy, np.full(len(noisy), deviation**2)))
        model.fit(_LAST_STEPS if last else _STEPS)
        moved = np.abs(model.rows * model.shares(clique) - expected[chosen]).sum()
        if moved <= _BARELY * deviation * len(noisy):
            share *= 2


def _candidates(table: Coded, model: Model, deviation: float, room: float) -> list[Clique]:
    """Marginals that noise would not swamp and that fit the model. The choice is public."""
    columns = range(len(table.sizes))
    linked = np.argwhere(np.triu(model.tree.graph)).tolist()
    triples = {tuple(sorted((*pair, c))) for pair in linked for c in columns if c not in pair}
    most = min(_MARGINAL_CELLS, 2 * model.rows / (_EXCUSED * deviation))
    wider: list[Clique] = []
    for cliques in (list(combinations(columns, 2)), list(triples)):
        small = [clique for clique in cliques if table.cells(clique) <= most]
        wider += [small[at] for at in generator().permutation(len(small))[:_CANDIDATES]]
    return [(c,) for c in columns] + [c for c in wider if model.tree.cells_with(c) <= room]
