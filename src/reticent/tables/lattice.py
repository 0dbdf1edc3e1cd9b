"""Witnesses for counts without a program: sums of short, whole changes that keep every line.

Such changes form a lattice. A basis of it is cheap to find, and a short walk along that basis meets
most needs, each of which would otherwise take a linear program and a search for whole numbers.
"""

import heapq
from collections.abc import Collection

import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Mask
from reticent.tables._walk import MOST_STEPS, Lists, walk
from reticent.tables.problem import Problem

Change = dict[int, int]
"""By cell; and by ~line, how far that line is from adding up."""
_LONGEST = 300
_FEWEST_MISSES = 15


class Lattice:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._moves: sparse.csr_array | None = None
        self._misses = 0
        self.steps = 0
        """Of the last walk."""

    def move(
        self, cell: int, distance: float, movable: Mask, frozen: Mask, costs: Floats
    ) -> Floats | None:
        """As `Mover.move`, but not the cheapest; and None does not show that there is none."""
        if self._moves is None:
            self._use(_basis(self._problem, movable))
        free = movable & ~frozen
        least, most = np.where(free, -self._problem.room, 0), np.where(free, np.inf, 0)
        (least if distance > 0 else most)[cell] = distance
        change = np.zeros(len(free))
        found = walk(*self._lists, least, most, np.where(free, costs, 1), int(cell), change)
        self.steps = found or MOST_STEPS
        return change if found else None

    def learn(self, change: Floats) -> None:
        """Take in a change that a program had to find. After many, the basis is out of date."""
        if self._moves is not None:
            self._use(sparse.vstack([self._moves, sparse.csr_array(change[None])], "csr"))
            self._misses += 1
            if self._misses > _FEWEST_MISSES + self._moves.shape[0] // 100:
                self._moves, self._misses = None, 0

    def _use(self, moves: sparse.csr_array) -> None:
        self._moves, self._lists = moves, (_lists(moves), _lists(moves.tocsc()))


def _lists(matrix: sparse.csr_array) -> Lists:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


def _basis(problem: Problem, movable: Mask) -> sparse.csr_array:
    """Start with a change for each cell, and mend one line after another by Euclid's method."""
    columns = problem.columns
    changes: dict[int, Change] = {}
    breakers: dict[int, set[int]] = {}
    for cell in np.flatnonzero(movable).tolist():
        own = slice(*columns.indptr[cell : cell + 2])
        lines = (~columns.indices[own]).tolist()
        signs = columns.data[own].astype(np.int64).tolist()
        changes[cell] = {cell: 1, **dict(zip(lines, signs, strict=True))}
        for line in lines:
            breakers.setdefault(line, set()).add(cell)
    # The line that fewest changes break goes first, which keeps the changes short.
    waiting = sorted((len(each), line) for line, each in breakers.items())
    while waiting:
        size, line = heapq.heappop(waiting)
        if not 0 < size == len(breakers[line]):
            continue
        *_, chosen = min((abs(changes[n][line]), len(changes[n]), n) for n in breakers[line])
        pivot = changes[chosen]
        spent = size == 1 or len(pivot) > _LONGEST
        for number in () if spent else breakers[line] - {chosen}:
            change = changes[number]
            times = round(change[line] / pivot[line])
            for key, amount in pivot.items():
                if left := change.pop(key, 0) - times * amount:
                    change[key] = left
                if key < 0:
                    (breakers[key].add if left else breakers[key].discard)(number)
        for key in [key for key in pivot if key < 0]:
            if spent:
                breakers[key].discard(chosen)
            heapq.heappush(waiting, (len(breakers[key]), key))
        if spent:
            del changes[chosen]
    return _matrix(changes.values(), len(movable))


def _matrix(changes: Collection[Change], width: int) -> sparse.csr_array:
    cells = np.array([cell for change in changes for cell in change], np.int64)
    amounts = np.array([amount for change in changes for amount in change.values()], np.float64)
    starts = np.cumsum([0, *map(len, changes)])
    return sparse.csr_array((amounts, cells, starts), (len(changes), width))
