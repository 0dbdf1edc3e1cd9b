"""Secondary suppression: cover every line, repair what is still exposed, then give back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Mask
from reticent.core.errors import PrivacyError
from reticent.core.progress import progress
from reticent.tables.cover import cover, shortfalls
from reticent.tables.moves import Mover
from reticent.tables.needs import Needs
from reticent.tables.problem import Problem
from reticent.tables.sampling import random_changes, stretched

if TYPE_CHECKING:
    from reticent.tables.lattice import Lattice

_FREE = 1e-4
_WORTH_A_LATTICE = 150
"""Fewer hidden counts are proved before Numba would have started."""
_ROUNDS = 3
# Giving back is limited by work and not by time, so that the same data give the same table.
_EFFORT = 60_000_000


class Pattern(NamedTuple):
    hidden: Mask
    witnesses: sparse.csr_array


class _Case(NamedTuple):
    """A need, a reader, and the change that showed the one to the other."""

    need: int
    reader: int
    cells: np.ndarray
    amounts: Floats


def suppress(problem: Problem) -> Pattern:
    if not problem.margins.above.any():
        return Pattern(problem.given, sparse.csr_array((0, len(problem.given))))
    with progress("Choosing cells to hide") as show:
        return _Search(problem, show).run()


class _Search:
    def __init__(self, problem: Problem, show: Callable[[str], None]) -> None:
        self.problem, self.show = problem, show
        self.needs = Needs(problem)
        self.costs = problem.costs / np.median(problem.costs[problem.filled])
        # Unequal prices spare the solver a walk among equally good answers.
        self.jitter = 1 + np.random.default_rng(0).random(len(self.costs))
        self.effort = _EFFORT
        self.cases: list[_Case] = []
        self.lattice: Lattice | None = None
        self.repairer = Mover(problem, problem.filled)

    def run(self) -> Pattern:
        hidden = cover(self.problem, self.needs.cells, self.needs.distances)
        if self.problem.whole and hidden.sum() > _WORTH_A_LATTICE:
            from reticent.tables import lattice

            self.lattice = lattice.Lattice(self.problem)
        best = self._secure(hidden)
        tried = self.problem.given.copy()
        # Giving back looks at the hard cases alone, so each round ends with a proof of the rest.
        for _ in range(_ROUNDS):
            if not self._give_back(hidden, tried):
                break
            pattern = self._secure(hidden)
            if self.costs[pattern.hidden].sum() < self.costs[best.hidden].sum():
                best = pattern
        return best

    def _secure(self, hidden: Mask) -> Pattern:
        """Find a witness for every need, and hide more where there is none."""
        problem, needs = self.problem, self.needs
        needs.restart()
        if not problem.whole:
            for change in random_changes(problem, hidden, 1 + min(hidden.sum() // 400, 5)):
                self._record(change)
        for case in self.cases:
            self._keep(case)
        mover = Mover(problem, hidden, self.lattice)
        for need in np.argsort(-np.abs(needs.distances), kind="stable"):
            while needs.open[need]:
                self.show(f"{needs.open.sum():,} intervals to secure")
                readers = needs.doubters(need)
                found = self._try(mover, hidden, need, readers)
                if not found and (found := self._repair(hidden, need, readers)):
                    hidden[found.cells] = True
                    mover = Mover(problem, hidden, self.lattice)
                if found:
                    self._keep(found)
                    self.cases.append(found)
                if needs.open[need] and readers[0] in needs.doubters(need):
                    raise PrivacyError(
                        "No safe pattern was found, since the cells differ too much in size. Use "
                        "coarser categories, or round the amounts."
                    )
        return Pattern(hidden.copy(), needs.witnesses())

    def _repair(self, hidden: Mask, need: int, readers: np.ndarray) -> _Case | None:
        """A witness that may move published cells too, which then have to be hidden."""
        if not self.lattice:
            return self._try(self.repairer, hidden, need, readers)
        # Any count can move by a few, so the cheapest cells nearly always do.
        others = np.flatnonzero(self.problem.filled & ~hidden)
        shortlist = hidden.copy()
        shortlist[others[np.argsort(self.costs[others], kind="stable")[: hidden.sum()]]] = True
        found = self._try(Mover(self.problem, shortlist), hidden, need, readers)
        if found := found or self._try(self.repairer, hidden, need, readers):
            self.lattice.learn(self._change(found))
        return found

    def _give_back(self, hidden: Mask, tried: Mask) -> bool:
        """Publish again the cells that later choices made needless, dearest first."""
        before = hidden.sum()
        extra = np.flatnonzero(hidden & ~tried)
        for cell in extra[np.argsort(-self.costs[extra], kind="stable")]:
            if self.effort <= 0:
                break
            self.show(f"{hidden.sum():,} hidden; looking for needless ones")
            tried[cell], hidden[cell] = True, False
            hidden[cell] = not self._do_without(cell, hidden)
        return bool(hidden.sum() < before)

    def _do_without(self, cell: int, hidden: Mask) -> bool:
        problem, needs = self.problem, self.needs
        near = np.isin(needs.cells, problem.lines[problem.columns[[cell]].indices].indices)
        if shortfalls(problem, hidden, needs.cells[near], needs.distances[near]).shape[0]:
            return False
        mover = Mover(problem, hidden, self.lattice)
        self.effort -= mover.work
        for place, case in enumerate(self.cases):
            if cell in case.cells:
                other = self._try(mover, hidden, case.need, np.array([case.reader]))
                self.effort -= mover.work
                if not other or self.effort <= 0:
                    return False
                self.cases[place] = other
        return True

    def _try(self, mover: Mover, hidden: Mask, need: int, readers: np.ndarray) -> _Case | None:
        """A witness for the first reader, which avoids the others' cells where it can."""
        lone, needs = self.problem.lone, self.needs
        avoided = (lone > 0) & np.isin(lone, readers)
        costs = np.where(hidden, self.jitter * (1 + 4 * avoided), self.costs / _FREE)
        frozen = avoided & (lone == readers[0])
        change = mover.move(needs.cells[need], needs.distances[need], frozen, costs)
        if change is None:
            return None
        moved = np.flatnonzero(change)
        return _Case(need, readers[0], moved, change[moved])

    def _change(self, case: _Case) -> Floats:
        change = np.zeros(len(self.costs))
        change[case.cells] = case.amounts
        return change

    def _keep(self, case: _Case) -> None:
        change = self._change(case)
        self._record(change)
        self.needs.record(change)

    def _record(self, change: Floats) -> None:
        for each in stretched(self.problem, change):
            self.needs.record(each)
