"""Global generalization: one level for each column, and the rows that fail are dropped."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl

from reticent.check.release import listed_in
from reticent.core.arrays import Ints, Mask
from reticent.core.limits import MAX_PROVABLE_NODES
from reticent.core.progress import progress
from reticent.hierarchies.ladder import Ladder
from reticent.protect.anytime import explore
from reticent.protect.criteria import Ruling
from reticent.protect.frequency import FrequencySet
from reticent.protect.landscape import Landscape, Sorter
from reticent.protect.objectives import Outcome, share_saved
from reticent.protect.problem import Problem, Recoded, Recoding
from reticent.protect.proof import prove

_ALWAYS_PROVEN_NODES = 20_000


class ClassSorter:
    """Rows stand or fall with their class."""

    drops_whole_classes = True

    def __init__(self, problem: Problem) -> None:
        self.problems: tuple[Problem, ...] = (problem,)
        self._judge = problem.judge
        ladders = [column.ladder for column in problem.quasi]
        self._frequencies = FrequencySet(ladders, problem.census())

    def outcome(self, levels: Ints) -> Outcome:
        classes = self._frequencies.at(levels)
        judge, sizes = self._judge, classes.census.rows
        by_k = judge.rule_first(classes.census)

        def under(ruling: Ruling, completed: Callable[[], Outcome] | None = None) -> Outcome:
            lost = sizes * ruling.fails
            dropped, doomed = int(np.add.reduce(lost)), np.add.reduce(ruling.doomed)
            return Outcome(sizes, lost, dropped, doomed, classes.pick, completed)

        def in_full() -> Outcome:
            return under(judge.rule_further(classes.census, by_k))

        if len(judge.criteria) == 1:
            return under(by_k)
        return under(by_k, in_full) if self.problems[0].standard.k > 1 else in_full()

    def kept(self, levels: Ints) -> list[Mask]:
        finest = self._frequencies.finest
        classes = self._frequencies.classify(finest, levels)
        fails = self._judge.rule(finest.census.regroup(classes.ids, classes.size)).fails
        passes = self._frequencies.rows_in((~fails).take(classes.ids))
        return [passes & self.problems[0].candidates]


def search(landscape: Landscape, time_limit: float) -> bool:
    """Find the landscape's best node; True if it is proven that there is no better one."""
    with progress("Searching") as landscape.show:
        if landscape.nodes <= _ALWAYS_PROVEN_NODES:
            return prove(landscape, math.inf)
        if landscape.nodes > MAX_PROVABLE_NODES:
            return explore(landscape, time_limit)
        # A good first answer rules out most nodes, and stands if the proof does not finish.
        return explore(landscape, time_limit / 3, patience=0.1) or prove(landscape, time_limit)


def recode_globally(sorter: Sorter) -> Recoding | None:
    """The least-damaged global generalization, or None if none meets the standard."""
    if any(problem.quasi for problem in sorter.problems):
        landscape = Landscape(sorter)
        optimal = search(landscape, sorter.problems[0].standard.time_limit)
        levels = landscape.best_levels
    else:
        levels, optimal = np.zeros(0, np.int64), True
    if levels is None:
        return None
    kept = sorter.kept(levels)
    if not all(map(Problem.tolerates, sorter.problems, kept)):
        return None
    by_table = np.split(levels, np.cumsum([len(p.quasi) for p in sorter.problems])[:-1])
    return Recoding(tuple(map(at_levels, sorter.problems, by_table, kept)), optimal)


def can_pass(sorter: Sorter) -> bool:
    """A quick and sufficient test that there is a release: the coarsest levels give one."""
    top = [len(column.ladder.levels) - 1 for p in sorter.problems for column in p.quasi]
    return all(map(Problem.tolerates, sorter.problems, sorter.kept(np.array(top, np.int64))))


def at_levels(problem: Problem, levels: Ints, kept: Mask) -> Recoded:
    chosen = list(zip(problem.quasi, levels.tolist(), strict=True))
    return Recoded(
        labels=tuple(column.ladder.at(level) for column, level in chosen),
        kept=kept,
        levels={column.name: column.min_level + level for column, level in chosen},
        descriptions={c.name: c.ladder.levels[level].description for c, level in chosen},
        column_losses={c.name: 1 - share_saved(c.ladder, level, kept) for c, level in chosen},
        truths={c.name: listed_in(labelling(c.ladder, level)) for c, level in chosen},
    )


def labelling(ladder: Ladder, level: int) -> pl.DataFrame:
    """Each `value` of the column with its `label`."""
    chosen = ladder.levels[level]
    return pl.DataFrame({"value": ladder.column.values, "label": chosen.labels[chosen.codes]})
