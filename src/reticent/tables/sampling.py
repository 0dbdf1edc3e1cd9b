"""Witnesses in bulk: random changes of all hidden cells at once, projected onto the sums.

One factorization and a few hundred of them meet most needs, each of which would otherwise take
several linear programs.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from reticent.core.arrays import Floats, Mask
from reticent.tables.problem import Problem

_BATCH = 32


def random_changes(problem: Problem, hidden: Mask, batches: int) -> Iterator[Floats]:
    cells = np.flatnonzero(hidden & (problem.room > 0))
    if not len(cells):
        return
    # Each cell moves in proportion to its room, so that no small one stops the rest early.
    scale = np.minimum(problem.room[cells], np.quantile(problem.room[cells], 0.9))
    lines = problem.lines[:, cells]
    lines = lines[np.diff(lines.indptr) > 0] @ sparse.diags_array(scale)
    lines = sparse.diags_array((lines * lines).sum(axis=1) ** -0.5) @ lines
    # Some sums follow from others; the small diagonal allows for that, and repeating undoes it.
    normal = sparse.csc_array(lines @ lines.T + 1e-10 * sparse.eye_array(lines.shape[0]))
    factors = splu(normal, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    generator = np.random.default_rng(0)  # These only search for a proof, and protect nothing.
    for _ in range(batches):
        draws = generator.standard_normal((len(cells), _BATCH))
        for _ in range(3):
            draws -= lines.T @ factors.solve(lines @ draws)
        draws[np.abs(draws) < 1e-12] = 0
        for draw in draws.T:
            change = np.zeros(len(hidden))
            change[cells] = draw * scale
            yield change


def stretched(problem: Problem, change: Floats) -> Iterator[Floats]:
    """A change and its opposite, each as far as the cells that fall allow."""
    moved = np.flatnonzero(change)
    for way in (change, -change):
        falling = moved[way[moved] < 0]
        if len(falling):
            factor = min((problem.room[falling] / -way[falling]).min(), 1e3)
            yield way * (np.floor(factor) if problem.whole else factor)
