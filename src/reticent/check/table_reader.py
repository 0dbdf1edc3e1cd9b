"""What a reader can derive about hidden cells, by linear and integer programming."""

import highspy
import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import PrivacyError

_STATUS = highspy.HighsModelStatus
_SETTLED = (_STATUS.kOptimal, _STATUS.kUnbounded)
_MOST_NODES = 2_000


class Reader:
    """Knows that `equations @ x == totals` and `x >= floors`; with `whole`, that x is whole."""

    def __init__(
        self, equations: sparse.csr_array, totals: Floats, floors: Floats, whole: bool
    ) -> None:
        used = (np.diff(equations.indptr) > 0) | (totals != 0)
        self._matrix, self._totals = sparse.csc_array(equations[used]), totals[used]
        self._floors, self._whole = floors, whole
        self._linear = self._program(whole=False)
        # Only the objective changes between programs, so each starts from the last one's answer.
        self._linear.setOptionValue("simplex_strategy", 4)
        self._linear.setOptionValue("presolve", "off")

    def consistent(self) -> bool:
        """Whether any table fits what is published."""
        if not len(self._floors):
            return not self._totals.any()
        solver = self._program(whole=self._whole)
        solver.run()
        return solver.getModelStatus() == _STATUS.kOptimal

    def extreme(self, cell: int, sign: float, known: Ints | None = None) -> Floats | None:
        """A table in which a cell is greatest (sign 1) or least (-1); None if it has no limit.

        The cells in `known` are held at 0, which suits a reader whose x are changes.
        """
        held = np.zeros(0, np.int32) if known is None else known.astype(np.int32)
        found = self._run(self._linear, cell, sign, held)
        if found is None or not self._whole:
            return found
        if np.abs(found - found.round()).max() > 1e-6:
            found = self._run(self._program(whole=True), cell, sign, held)
        return None if found is None else found.round()

    def intervals(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each cell."""
        low, high = np.full(len(self._floors), np.inf), np.full(len(self._floors), -np.inf)
        ceilings = self._ceilings()
        for cell in range(len(low)):
            for sign, seen, limit in ((1, high, ceilings), (-1, low, self._floors)):
                # An earlier table may have put this cell at a limit that is plain to see.
                if seen[cell] != limit[cell]:
                    if (table := self.extreme(cell, sign)) is None:
                        high[cell] = np.inf
                    else:
                        np.minimum(low, table, out=low)
                        np.maximum(high, table, out=high)
        return low, high

    def _ceilings(self) -> Floats:
        """What is left of a published total when its other parts are at their floors."""
        entries = self._matrix.tocoo()
        left = self._totals - self._matrix @ self._floors
        plain = ~np.isin(entries.row, entries.row[entries.data < 0])
        ceilings = np.full(len(self._floors), np.inf)
        np.minimum.at(ceilings, entries.col[plain], left[entries.row[plain]])
        return np.asarray(ceilings + self._floors)

    def _run(
        self, solver: highspy.Highs, cell: int, sign: float, held: np.ndarray
    ) -> Floats | None:
        zeros = np.zeros(len(held))
        solver.changeColCost(cell, -sign)
        solver.changeColsBounds(len(held), held, zeros, zeros)
        solver.run()
        if solver.getModelStatus() not in _SETTLED and solver is self._linear:
            solver.clearSolver()  # A start that has drifted can stall.
            solver.run()
        status, found = solver.getModelStatus(), np.array(solver.getSolution().col_value)
        solver.changeColCost(cell, 0)
        solver.changeColsBounds(len(held), held, self._floors[held], zeros + np.inf)
        if status not in _SETTLED:
            raise PrivacyError("The audit could not settle a cell's interval, so it shows nothing.")
        return found if status == _STATUS.kOptimal else None

    def _program(self, *, whole: bool) -> highspy.Highs:
        height, width = self._matrix.shape
        solver = highspy.Highs()  # type: ignore[no-untyped-call]
        solver.setOptionValue("output_flag", False)
        solver.setOptionValue("mip_rel_gap", 0.0)
        solver.setOptionValue("mip_max_nodes", _MOST_NODES)
        solver.addRows(height, self._totals, self._totals, 0, [], [], [])
        entries = (
            self._matrix.nnz,
            self._matrix.indptr[:-1],
            self._matrix.indices,
            self._matrix.data,
        )
        solver.addCols(width, np.zeros(width), self._floors, np.full(width, np.inf), *entries)
        if whole:
            solver.changeColsIntegrality(width, np.arange(width), np.ones(width, np.uint8))
        return solver
