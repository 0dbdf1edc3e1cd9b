"""The distribution that best fits noisy marginals. Nothing here sees a private row."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.randomness import random_words
from reticent.dp.synthesis._kernels import deal
from reticent.dp.synthesis.junction import JunctionTree
from reticent.dp.synthesis.marginals import Clique, Coded, Measured, estimated_rows

_LEAST_LOG = -60.0


class Model:
    """A Markov random field with one factor for each measured marginal."""

    def __init__(self, singles: Sequence[Measured]) -> None:
        self.sizes = tuple(len(each.counts) for each in singles)
        self.measured = {each.clique: each for each in singles}
        self._logs = {
            each.clique: np.log(np.maximum(each.counts, 0.1 * np.sqrt(each.variance.min())))
            for each in singles
        }
        self.fit(30)

    def add(self, new: Measured) -> None:
        """Take in a measurement. It has no effect before `fit`."""
        earlier = self.measured.get(new.clique)
        self.measured[new.clique] = earlier.pooled_with(new) if earlier else new
        self._logs.setdefault(new.clique, np.zeros(len(new.counts)))

    def fit(self, steps: int) -> None:
        """Lower the squared error, weighted by precision, by mirror descent with momentum.

        Cells move in proportion to their size, so those that noise swamps stay near what the other
        marginals imply.
        """
        measured = sorted(self.measured.values(), key=lambda each: len(each.clique))
        cliques = [each.clique for each in measured]
        self.rows = estimated_rows(measured)[0]
        self.tree = JunctionTree(self.sizes, cliques)
        starts = np.array(self.tree.starts[: len(cliques) + 1])
        lengths = np.diff(starts)
        target = np.concatenate([each.counts for each in measured]) / self.rows
        weights = 1 / np.concatenate([each.variance for each in measured])
        weights /= weights.max()

        def judged(logs: Floats) -> tuple[float, Floats]:
            logs = logs - np.repeat(np.maximum.reduceat(logs, starts[:-1]), lengths)
            errors = self.tree.marginals(np.exp(np.maximum(logs, _LEAST_LOG))) - target
            slope = weights * errors
            return float((slope * errors).sum()), slope

        logs = np.concatenate([self._logs[clique] for clique in cliques])
        loss, slope = judged(logs)
        velocity, rate, run = np.zeros(len(logs)), 2.0, 0
        for _ in range(steps):
            push = -rate * slope
            moving = run / (run + 3) * velocity + push
            trial = logs + push + run / (run + 3) * moving
            new_loss, new_slope = judged(trial)
            if new_loss <= loss:
                logs, loss, slope, velocity = trial, new_loss, new_slope, moving
                rate, run = rate * 1.02, run + 1
            else:
                rate, run = rate * 0.6, run // 2 if run > 4 else 0
                velocity *= 0.5
        fitted = judged(logs)[1] / weights + target
        self._shares = dict(zip(cliques, np.split(fitted, starts[1:-1]), strict=True))
        self._logs = dict(zip(cliques, np.split(logs, starts[1:-1]), strict=True))

    def sample(self, rows: int) -> Coded:
        """Rows in random order, whose counts follow the model more closely than chance would."""
        table = Coded([np.zeros(rows, np.int32)] * len(self.sizes), self.sizes)
        for column, given, weights in self.tree.conditionals():
            table.columns[column] = dealt(table.keys(given), weights)
        return table

    def shares(self, clique: Clique) -> Floats:
        """The fitted distribution of a measured marginal."""
        return self._shares[clique]


def generator() -> np.random.Generator:
    """For choices that protect nothing, as they are made from noisy marginals alone."""
    return np.random.default_rng(random_words(4))


def dealt(groups: Ints, weights: Floats) -> Codes:
    """A value for each row, in proportion to its group's row of `weights`."""
    random, values = generator(), np.empty(len(groups), np.int32)
    order = random.permutation(len(groups))
    deal(groups, order, weights.cumsum(axis=1), random.random(len(weights)), values)
    return values
