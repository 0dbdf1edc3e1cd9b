"""The lattice of level combinations as a search sees it, and the best node found so far."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.protect.objectives import Discernibility, Loss, Objective, Outcome
from reticent.protect.problem import Problem


class Trial(NamedTuple):
    score: float
    """Infinite where too many rows are dropped."""
    dropped: int
    doomed: float
    coarser_floor: float


class Sorter(Protocol):
    """Decides which rows of some tables pass at a combination of levels."""

    problems: tuple[Problem, ...]
    drops_whole_classes: bool

    def outcome(self, levels: Ints) -> Outcome: ...

    def kept(self, levels: Ints) -> list[Mask]:
        """For each table, the rows that pass."""


class Landscape:
    def __init__(self, sorter: Sorter) -> None:
        problems = sorter.problems
        ladders = [column.ladder for problem in problems for column in problem.quasi]
        self.shape = np.array([len(ladder.levels) for ladder in ladders], np.int64)
        self.nested = np.array([ladder.nested for ladder in ladders])
        self.nodes = math.prod(self.shape.tolist())
        self.allowance = sum(problem.allowance for problem in problems)
        loss = Loss(problems, self.allowance)
        self.objective: Objective = loss
        if problems[0].standard.objective == "discernibility":
            self.objective = Discernibility(problems, self.allowance, sorter.drops_whole_classes)
        # Among equal scores the least coarsened node wins, so that the result is repeatable.
        self.coarseness = [floor + 1e-9 * np.arange(len(floor)) for floor in loss.floors]
        self._sorter = sorter
        self.best_levels: Ints | None = None
        self.best_score = math.inf
        self.best_coarseness = math.inf
        self.trials = 0
        self.show: Callable[[str], None] = lambda _state: None
        self._started = math.inf

    @property
    def seconds(self) -> float:
        """Time since the first trial, which may have had to compile."""
        return max(time.monotonic() - self._started, 0.0)

    def coarseness_of(self, levels: Ints) -> float:
        return float(sum(own[level] for own, level in zip(self.coarseness, levels, strict=True)))

    def _tolerated(self, levels: Ints) -> bool:
        """Limits on single tables and groups need rows, so only a would-be winner is asked."""
        problems = self._sorter.problems
        if len(problems) == 1 and not problems[0].caps:
            return True
        return all(map(Problem.tolerates, problems, self._sorter.kept(levels)))

    def _score(self, levels: Ints, outcome: Outcome) -> float:
        allowed = outcome.dropped <= self.allowance
        return self.objective.score(levels, outcome) if allowed else math.inf

    def attempt(self, levels: Ints, *, exact: bool = True) -> Trial:
        """Unless `exact`, a node that cannot win may get lower bounds in place of its figures."""
        outcome = self._sorter.outcome(levels)
        score = self._score(levels, outcome)
        if outcome.completed and (exact or (score <= self.best_score and score < math.inf)):
            outcome = outcome.completed()
            score = self._score(levels, outcome)
        if score <= self.best_score and score < math.inf:
            rank = (score, self.coarseness_of(levels))
            if rank < (self.best_score, self.best_coarseness):
                if self._tolerated(levels):
                    self.best_score, self.best_coarseness = rank
                    self.best_levels = levels.copy()
                else:
                    score = math.inf
        self.trials += 1
        if self.trials == 1:
            self._started = time.monotonic()
        self.show(f"{self.trials:,} combinations of levels tried")
        return Trial(score, outcome.dropped, outcome.doomed, self.objective.coarser_floor(outcome))
