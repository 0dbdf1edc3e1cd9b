"""How a privacy model judges classes, and the criterion that all releases share: k."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.unit import People
from reticent.protect.tally import Census, Tally

TOLERANCE = 1e-10


class Ruling(NamedTuple):
    fails: Mask
    doomed: Floats | Ints
    """For each class, how many of its rows are dropped at the least, however it is split.

    This is how a model declares its monotonicity: the search prunes on it alone.
    """

    def joined(self, other: "Ruling") -> "Ruling":
        return Ruling(self.fails | other.fails, np.maximum(self.doomed, other.doomed))


@dataclass(frozen=True, eq=False)
class Criterion:
    """A model bound to one input: the tallies that it needs, and its rule over them."""

    tallies: tuple[Tally, ...]
    rule: Callable[[Ints, Sequence[Tally]], Ruling]


@dataclass(frozen=True, eq=False)
class Judge:
    """Several criteria at once, over any grouping of an input's rows."""

    rows: int
    criteria: tuple[Criterion, ...]

    def census(self) -> Census:
        """Every row as its own group; `regroup` it into classes."""
        return Census(np.ones(self.rows, np.int64), tuple(c.tallies for c in self.criteria))

    def rule(self, classes: Census) -> Ruling:
        return self.rule_further(classes, self.rule_first(classes))

    def rule_first(self, classes: Census) -> Ruling:
        return self.criteria[0].rule(classes.rows, classes.tallies[0])

    def rule_further(self, classes: Census, ruling: Ruling) -> Ruling:
        for at, criterion in enumerate(self.criteria[1:], 1):
            ruling = ruling.joined(criterion.rule(classes.rows, classes.tallies[at]))
        return ruling


def both(first: Criterion, second: Criterion) -> Criterion:
    split = len(first.tallies)

    def rule(rows: Ints, tallies: Sequence[Tally]) -> Ruling:
        return first.rule(rows, tallies[:split]).joined(second.rule(rows, tallies[split:]))

    return Criterion((*first.tallies, *second.tallies), rule)


def repeat_visitors(people: People, counted: Mask | None = None) -> Tally:
    """The rows of each person who has several."""
    several = (people.rows > 1).take(people.codes)
    counted = several if counted is None else several & counted
    return Tally.of_rows(people.codes, np.ones(len(several)), counted)


def k_people(k: int, people: People) -> Criterion:
    """No person holds more than 1/k of a class's rows."""

    def by_rows(rows: Ints, _tallies: Sequence[Tally]) -> Ruling:
        fails = rows < k
        return Ruling(fails, rows * fails)

    def by_people(rows: Ints, tallies: Sequence[Tally]) -> Ruling:
        (repeats,) = tallies
        heads = rows - repeats.total + repeats.distinct
        # With enough people, a part that leaves out the heavy visitor may still pass.
        return Ruling(np.maximum(repeats.largest, 1) * k > rows, rows * (heads < k))

    if people.one_row_each:
        return Criterion((), by_rows)
    return Criterion((repeat_visitors(people),), by_people)
