"""A first pattern: the cheapest cells that let every sensitive cell move within each of its lines.

That is necessary, and nearly enough. Choosing for all lines at once lets one cell serve several.
"""

import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Ints, Mask
from reticent.tables.problem import Problem
from reticent.tables.solver import program, solve


def shortfalls(problem: Problem, hidden: Mask, cells: Ints, distances: Floats) -> sparse.csr_array:
    """For each line that is too tight for a need, the part of the gap that each cell would fill."""
    through = problem.columns[cells].tocoo()
    cell, distance = cells[through.row], distances[through.row]
    others = problem.lines[through.col].tocoo()
    row, other = others.row, others.col
    falls = others.data * (through.data * distance)[row] > 0
    reach = np.minimum(np.where(falls, problem.room[other], np.inf), np.abs(distance)[row])
    reach *= problem.filled[other] & (other != cell[row])
    free = reach * hidden[other]
    known = np.zeros(len(cell))
    insider = (problem.lone[other] > 0) & (problem.lone[other] != problem.lone[cell][row])
    np.maximum.at(known, row[insider], free[insider])
    gap = np.abs(distance) - np.bincount(row, free, len(cell)) + known
    useful = (gap[row] > 1e-9 * np.abs(distance)[row]) & ~hidden[other] & (reach > 0)
    row, other = row[useful], other[useful]
    entries = np.minimum(reach[useful] / gap[row], 1), (row, other)
    matrix = sparse.csr_array(entries, (len(cell), len(hidden)))
    return matrix[matrix.sum(axis=1) >= 1]


def cover(problem: Problem, cells: Ints, distances: Floats) -> Mask:
    hidden = problem.given.copy()
    gaps = shortfalls(problem, hidden, cells, distances)
    if not gaps.shape[0]:
        return hidden
    useful = np.unique(gaps.indices)
    costs = problem.costs[useful]
    solver = program(gaps[:, useful], costs / np.median(costs), (0, 1), (1, np.inf), whole=True)
    solver.setOptionValue("mip_rel_gap", 0.01)
    solver.setOptionValue("mip_max_nodes", 1)
    if (chosen := solve(solver)) is not None:
        hidden[useful] = chosen > 0.5
    return hidden
