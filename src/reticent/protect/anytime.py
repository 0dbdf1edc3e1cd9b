"""The search for lattices too large to prove: good at any moment, better with time."""

import math

import numpy as np

from reticent.core.arrays import Ints
from reticent.protect.landscape import Landscape, Trial

_KICKS_PER_STEP = 25
_WANDER = 0.01


class _Walker:
    """Iterated local search: refine a few columns at random, then coarsen others greedily."""

    def __init__(self, landscape: Landscape, time_limit: float) -> None:
        self.landscape = landscape
        self.time_limit = time_limit
        self.top = landscape.shape - 1
        self.known: dict[bytes, Trial] = {}
        self._floors = np.concatenate(landscape.objective.floors)
        self._coarseness = np.concatenate(landscape.coarseness)
        self._first = np.cumsum(landscape.shape) - landscape.shape

    @property
    def out_of_time(self) -> bool:
        return self.landscape.seconds >= self.time_limit

    def attempt(self, levels: Ints) -> Trial:
        key = levels.tobytes()
        if key not in self.known:
            self.known[key] = self.landscape.attempt(levels)
        return self.known[key]

    def floor(self, levels: Ints) -> float:
        return float(self._floors[self._first + levels].sum())

    def coarseness(self, levels: Ints) -> float:
        return float(self._coarseness[self._first + levels].sum())

    def bisect(self) -> None:
        """Find a first release on the chain that always takes the cheapest step up."""
        steps = sorted(
            (cost, column)
            for column, own in enumerate(self.landscape.coarseness)
            for cost in own[1:]
        )
        columns = np.array([column for _, column in steps], np.int64)
        low, high = 0, len(steps)
        self.attempt(self.top)
        while low < high:
            middle = (low + high) // 2
            levels = np.bincount(columns[:middle], minlength=len(self.top))
            if self.attempt(levels).score < math.inf:
                high = middle
            else:
                low = middle + 1

    def repair(self, levels: Ints, fixed: Ints, bar: float) -> tuple[float, Ints]:
        """The best release met while coarsening other columns than `fixed` below the bar."""
        here = self.attempt(levels)
        best = (here.score, levels)
        while True:
            step, best_rate = None, -math.inf
            for column in np.flatnonzero(levels < self.top):
                coarser = levels.copy()
                coarser[column] += 1
                if self.out_of_time:
                    return best
                if column in fixed or self.floor(coarser) >= min(bar, best[0]):
                    continue
                there = self.attempt(coarser)
                if there.score < best[0]:
                    best = (there.score, coarser)
                if here.score < math.inf:
                    rate = here.score - there.score if there.score < here.score else -math.inf
                else:
                    cost = max(self.coarseness(coarser) - self.coarseness(levels), 1e-9)
                    rate = math.log((here.dropped + 1) / (there.dropped + 1)) / cost
                if rate > best_rate:
                    step, best_rate = (coarser, there), rate
            if step is None:
                return best
            levels, here = step


def explore(landscape: Landscape, time_limit: float, patience: float = 1) -> bool:
    """Search until time is up or progress has long stopped. True if nothing can be better."""
    walker = _Walker(landscape, time_limit)
    walker.bisect()
    if landscape.nested.all() and walker.attempt(walker.top).doomed > landscape.allowance + 1e-6:
        return True
    # This randomness protects nothing; a fixed seed makes the choice of levels repeatable.
    random = np.random.default_rng(0)
    levels = walker.top if landscape.best_levels is None else landscape.best_levels
    lowest = sum(floor.min() for floor in landscape.objective.floors)
    least_kicks = patience * _KICKS_PER_STEP * walker.top.sum()
    kicks = last_gain = 0
    while not walker.out_of_time and kicks < last_gain + max(least_kicks, last_gain):
        best = landscape.best_score
        if best <= lowest * (1 + 1e-12):
            return True
        kicks += 1
        refinable = np.flatnonzero(levels)
        chosen = random.permutation(refinable)[: random.geometric(0.6)]
        kicked = levels.copy()
        kicked[chosen] = random.integers(levels[chosen])
        bar = best * (1 + _WANDER * random.exponential())
        score, repaired = walker.repair(kicked, chosen, bar)
        if score < bar:
            levels = repaired
        if landscape.best_score < best:
            last_gain = kicks
    return False
