"""`method = "local"` and `method = "ranges"`, from a problem to its labels."""

import numpy as np

from reticent.core.arrays import Codes, Mask
from reticent.core.grouping import order_by
from reticent.core.progress import progress
from reticent.protect.local.axes import Members, TreeAxis
from reticent.protect.local.ranges import range_axis
from reticent.protect.local.search import Search
from reticent.protect.partition import Pool
from reticent.protect.problem import Problem, Recoded, Recoding

_MIXER = 0x2545F4914F6CDD1D


class LocalRecoder:
    def __init__(self, problem: Problem) -> None:
        ranges = problem.standard.method == "ranges"
        self._axes = [range_axis(q, problem) if ranges else TreeAxis(q) for q in problem.quasi]
        key = np.zeros(problem.rows_in, np.int64)
        for column in problem.quasi:
            key = key * _MIXER + column.ladder.column.codes
        self.pool = Pool(problem, key)
        bounded = [
            axis.ladder
            for axis in self._axes
            if isinstance(axis, TreeAxis) or axis.quasi.max_level is not None
        ]
        self.blocks = self.pool.classes([l.at(-1) for l in bounded if len(l.levels[-1].labels) > 1])
        """The coarsest partition that is allowed."""

    def recode(self) -> Recoding | None:
        with progress("Forming classes"):
            best = Search(self.pool, self._axes, self.blocks).best()
        return self.pool.answer(best, self.blocks, self._recoded)

    def _recoded(self, groups: Codes, kept: Mask) -> Recoded:
        pool, axes = self.pool, self._axes
        problem, sizes = pool.problem, np.bincount(groups)
        rows = pool.rows[kept].take(order_by(groups, len(sizes)))
        people, starts = problem.people.codes.take(rows), np.cumsum(sizes) - sizes
        labels, losses, truths = [], {}, {}
        for axis in axes:
            column = axis.ladder.column
            shown = axis.shown(Members(column.codes.take(rows), people, starts, pool.k))
            labels.append(pool.written(column, shown.labels, groups, kept))
            lost = float(axis.cell_losses(shown.leaves) @ sizes) + problem.rows_in - len(rows)
            losses[column.name], truths[column.name] = lost / problem.rows_in, shown.truth
        descriptions = {axis.quasi.name: axis.description for axis in axes}
        return Recoded(tuple(labels), pool.in_input(kept), {}, descriptions, losses, truths)
