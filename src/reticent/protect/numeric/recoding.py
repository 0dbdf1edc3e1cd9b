"""`method = "microaggregation"` and `method = "tree"`, from a problem to its means."""

from dataclasses import replace

from reticent.check.means import mean_truths
from reticent.core.arrays import Codes, Mask
from reticent.core.errors import InputError
from reticent.core.progress import progress
from reticent.hierarchies.spans import spelled
from reticent.protect.numeric.cloud import Cloud, numbers_in
from reticent.protect.problem import Problem, Recoded, Recoding


class MeanRecoder:
    def __init__(self, problem: Problem) -> None:
        for column in problem.quasi:
            if column.min_level or column.ladder.levels[0].description.endswith("grouped"):
                raise InputError(
                    f"A mean may be an exact value, so method = {problem.standard.method!r} cannot "
                    f"keep to the min_level, top or bottom of {column.name!r}. Remove that "
                    'setting, or use method = "ranges".'
                )
        self._columns = [column.ladder.column for column in problem.quasi]
        self._cloud = Cloud(
            problem,
            [numbers_in(column) for column in self._columns],
            [column.importance for column in problem.quasi],
            [column.ladder.at(-1) for column in problem.quasi if column.max_level is not None],
        )
        self.pool, self.blocks = self._cloud.pool, self._cloud.blocks

    def recode(self) -> Recoding | None:
        with progress("Forming classes"):
            answer = self.pool.answer(self._cloud.groups(), self.blocks, self._recoded)
        return answer and replace(answer, optimal=self._cloud.optimal)

    def _recoded(self, groups: Codes, kept: Mask) -> Recoded:
        pool, names = self.pool, [column.name for column in self._columns]
        rows, rows_in = pool.rows[kept], pool.problem.rows_in
        labels, losses = [], {}
        for at, column in enumerate(self._columns):
            means, error = self._cloud.means(at, groups, kept)
            labels.append(pool.written(column, spelled(means), groups, kept))
            losses[column.name] = min((error + rows_in - len(rows)) / rows_in, 1.0)
        truths = mean_truths(
            [column.take(rows).to_text() for column in self._columns],
            [column.take(rows).to_text() for column in labels],
        )
        return Recoded(
            tuple(labels),
            pool.in_input(kept),
            {},
            dict.fromkeys(names, "the mean of the class"),
            losses,
            dict(zip(names, truths, strict=True)),
        )
