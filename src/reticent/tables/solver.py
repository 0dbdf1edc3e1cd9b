"""Handing linear programs to HiGHS."""

import highspy
import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats

Bounds = tuple[Floats | float, Floats | float]


def program(
    matrix: sparse.sparray, costs: Floats, columns: Bounds, rows: Bounds, *, whole: bool = False
) -> highspy.Highs:
    """Minimize `costs @ x`, with `x` within `columns` and `matrix @ x` within `rows`."""
    matrix = sparse.csc_array(matrix)
    model = highspy.HighsLp()
    model.num_row_, model.num_col_ = height, width = matrix.shape
    model.col_cost_ = costs
    model.col_lower_, model.col_upper_ = (np.full(width, bound, np.float64) for bound in columns)
    model.row_lower_, model.row_upper_ = (np.full(height, bound, np.float64) for bound in rows)
    model.a_matrix_.start_ = matrix.indptr
    model.a_matrix_.index_ = matrix.indices
    model.a_matrix_.value_ = matrix.data
    if whole:
        model.integrality_ = [highspy.HighsVarType.kInteger] * width
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.passModel(model)
    return solver


def solve(solver: highspy.Highs) -> Floats | None:
    """The best solution found, or None without one."""
    solver.run()
    if solver.getInfoValue("primal_solution_status")[1] != highspy.kSolutionStatusFeasible:
        return None
    return np.array(solver.getSolution().col_value)
