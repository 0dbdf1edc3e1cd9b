"""What is still to be shown, and to whom.

A witness is a change of hidden cells after which every sum still holds. A reader cannot rule it
out, so it shows that each cell could lie as far from its value as the change takes it. An insider
can rule it out if it moves the cells that they alone fill. But between a witness that raises those
cells and one that lowers them lies a third that leaves them be.
"""

import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Ints, Mask
from reticent.tables.problem import Problem

_SLACK = 2e-7


class Needs:
    """Each need is a cell, a signed distance, and the readers to whom it is not yet shown."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        below, above = problem.margins
        rising, falling = np.flatnonzero(above), np.flatnonzero(below)
        # Nobody can be made to doubt their own share, so for them a cell falls only that far.
        own = problem.shares[falling].tocoo()
        rest = problem.values[falling[own.row]] - own.data
        short = rest < below[falling[own.row]]
        need, reader, rest = own.row[short], own.col[short], rest[short]
        special = rest > 0
        self.cells = np.r_[rising, falling, falling[need[special]]]
        self.distances = np.r_[above[rising], -below[falling], -rest[special]]

        self._readers = problem.shares.shape[1]
        general = len(rising) + len(falling)
        doubters = np.tile(np.packbits(np.ones(self._readers, np.bool_)), (len(self.cells), 1))
        doubters[general:] = 0
        _set(doubters, general + np.arange(special.sum()), reader[special], True)
        _set(doubters, len(rising) + need, reader, False)
        owned = np.flatnonzero(problem.lone[self.cells])
        _set(doubters, owned, problem.lone[self.cells[owned]], False)
        self._all = doubters
        self._lone = np.flatnonzero(problem.lone)
        self._lone = self._lone[np.argsort(problem.lone[self._lone])]
        self._starts = np.flatnonzero(np.diff(problem.lone[self._lone], prepend=0))
        self.restart()

    def restart(self) -> None:
        self._never_up, self._never_down = self._all.copy(), self._all.copy()
        self.open: Mask = np.asarray(self._all.any(axis=1))
        self._witnesses: list[tuple[Ints, Floats]] = []

    def doubters(self, need: int) -> Ints:
        """The readers to whom a need is not yet shown."""
        return np.flatnonzero(np.unpackbits(self._never_up[need] | self._never_down[need]))

    def record(self, change: Floats) -> None:
        """Take a change as a witness for every need that it meets."""
        problem = self._problem
        met = np.flatnonzero(self.open & (change[self.cells] / self.distances >= 1 - _SLACK))
        if not len(met):
            return
        error = max(np.abs(problem.lines @ change).max(), (-change - problem.room).max())
        met = met[error <= _SLACK * np.abs(self.distances[met])]
        moves = change[self._lone]
        least, most = np.zeros((2, self._readers))
        least[1:] = np.minimum.reduceat(moves, self._starts)
        most[1:] = np.maximum.reduceat(moves, self._starts)
        alike = (least == 0) & (most == 0) if problem.whole else most - least <= 1e-9 * np.abs(most)
        up, down = np.packbits(alike & (least >= 0)), np.packbits(alike & (most <= 0))
        never_up, never_down = self._never_up[met], self._never_down[met]
        if (never_up & up).any() or (never_down & down).any():
            self._never_up[met] = never_up = never_up & ~up
            self._never_down[met] = never_down = never_down & ~down
            self.open[met] = (never_up | never_down).any(axis=1)
            moved = np.flatnonzero(change)
            self._witnesses.append((moved, change[moved]))

    def witnesses(self) -> sparse.csr_array:
        cells = [np.zeros(0, np.int64), *(cells for cells, _ in self._witnesses)]
        changes = np.concatenate([[], *(change for _, change in self._witnesses)])
        entries = changes, np.concatenate(cells), np.cumsum([len(each) for each in cells])
        return sparse.csr_array(entries, (len(self._witnesses), len(self._problem.values)))


def _set(bits: np.ndarray, rows: Ints, columns: Ints, on: bool) -> None:
    mask = (128 >> columns % 8).astype(np.uint8)
    if on:
        np.bitwise_or.at(bits, (rows, columns // 8), mask)
    else:
        np.bitwise_and.at(bits, (rows, columns // 8), ~mask)
