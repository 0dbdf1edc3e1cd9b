"""Finding the cheapest change that takes one cell a given distance and keeps every sum."""

from functools import cached_property
from typing import TYPE_CHECKING

import highspy
import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Mask
from reticent.tables.problem import Problem
from reticent.tables.solver import program, solve

if TYPE_CHECKING:
    from reticent.tables.lattice import Lattice

_NOTHING = 1e-9


class Mover:
    """A linear program over some cells, with a column for each one's rise and one for its fall."""

    def __init__(self, problem: Problem, movable: Mask, lattice: "Lattice | None" = None) -> None:
        self._problem, self._movable, self._lattice = problem, movable.copy(), lattice
        self._cells = np.flatnonzero(movable)
        self._columns = np.arange(2 * len(self._cells), dtype=np.int32)
        self._steps = 0

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        lines = self._problem.lines[:, self._cells]
        lines = lines[np.diff(lines.indptr) > 0]
        return sparse.hstack([lines, -lines])

    @cached_property
    def _solver(self) -> highspy.Highs:
        solver = program(self._matrix, np.ones(len(self._columns)), (0, 0), (0, 0))
        # A change touches few cells, so preparing the whole program costs more than solving it.
        solver.setOptionValue("presolve", "off")
        solver.setOptionValue("simplex_scale_strategy", 0)
        solver.setOptionValue("simplex_dual_edge_weight_strategy", 2)  # Steepest edge.
        return solver

    @property
    def work(self) -> int:
        """A measure of what the last move cost, the same on every machine."""
        return (self._steps + 30) * len(self._cells)

    def move(self, cell: int, distance: float, frozen: Mask, costs: Floats) -> Floats | None:
        """`costs` are for using a cell to the full: by the whole distance, or all that it has."""
        self._steps = 0
        if lattice := self._lattice:
            change = lattice.move(cell, distance, self._movable, frozen, costs)
            self._steps = lattice.steps // 8
            if change is not None:
                return change
        change = self._solved(cell, distance, frozen, costs)
        self._steps += max(self._solver.getInfo().simplex_iteration_count, 0)
        if lattice and change is not None:
            lattice.learn(change)
        return change

    def _solved(self, cell: int, distance: float, frozen: Mask, costs: Floats) -> Floats | None:
        size, whole = len(self._cells), self._problem.whole
        room = self._problem.room[self._cells]
        unit = 1 if whole else abs(distance)
        upper = np.r_[np.full(size, np.inf), room / unit]
        upper[np.tile(frozen[self._cells], 2)] = 0
        prices = np.tile(costs[self._cells], 2)
        prices[size:] *= abs(distance) / np.clip(room, 0.01 * abs(distance), abs(distance))
        lower = np.zeros(2 * size)
        place = int(np.searchsorted(self._cells, cell))
        upper[[place, place + size]] = 0
        place += size * (distance < 0)
        lower[place] = upper[place] = abs(distance) / unit
        self._solver.clearSolver()
        self._solver.changeColsBounds(2 * size, self._columns, lower, upper)
        self._solver.changeColsCost(2 * size, self._columns, prices)
        found = solve(self._solver)
        if found is not None and whole:
            found = self._in_whole_numbers(found, prices, lower, upper)
        if found is None:
            return None
        change = np.zeros(len(frozen))
        found = found[:size] - found[size:]
        change[self._cells] = np.where(np.abs(found) > _NOTHING, found * unit, 0)
        return change

    def _in_whole_numbers(
        self, found: Floats, prices: Floats, lower: Floats, upper: Floats
    ) -> Floats | None:
        """A reader knows that counts are whole. Fixing one fraction at a time mostly gets there."""
        for _ in range(50):
            off = np.abs(found - found.round())
            if off.max() < 1e-6:
                return found.round()
            column = int(np.argmin(np.where(off < 1e-6, np.inf, np.ceil(found) - found)))
            for value in (np.ceil(found[column]), np.floor(found[column])):
                self._solver.changeColBounds(column, value, value)
                if (fixed := solve(self._solver)) is not None:
                    break
            if fixed is None:
                break
            found = fixed
        solver = program(self._matrix, prices, (lower, upper), (0, 0), whole=True)
        solver.setOptionValue("mip_max_improving_sols", 1)
        solver.setOptionValue("mip_max_nodes", 200)
        exact = solve(solver)
        return None if exact is None else exact.round()
