"""Trying to tell the people in the source from people who were left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.dp.bounding import fair_choice
from reticent.dp.synthesis.marginals import Clique, Coded
from reticent.dp.synthesis.model import generator

FEWEST_LEFT_OUT = 40
_TESTED_PEOPLE = 1_000
_TESTED_ROWS = 3
_MOST_MARGINALS = 300
_Z = 2.241
"""For two intervals that hold together 95 times in 100."""


@dataclass(frozen=True)
class Attack:
    """`auc` is how often a member outscores someone who was left out. Guessing gives 0.5."""

    name: str
    auc: float
    low: float
    high: float
    people: int
    """How many were tested on each side."""


@dataclass(frozen=True, eq=False)
class Group:
    """Rows, and the person of each."""

    table: Coded
    people: Codes

    def of(self, people: Codes) -> "Group":
        """A few rows of each of these people, who are numbered afresh."""
        rows = np.flatnonzero(np.isin(self.people, people))
        rows = rows[fair_choice(self.people[rows], _TESTED_ROWS)]
        table = Coded([column[rows] for column in self.table.columns], self.table.sizes)
        return Group(table, np.unique(self.people[rows], return_inverse=True)[1].astype(np.int32))

    def means(self, scores: Floats) -> Floats:
        return np.bincount(self.people, scores) / np.bincount(self.people)


def attacks(
    synthetic: Coded, measured: Sequence[Clique], members: Group, others: Group
) -> tuple[Attack, ...]:
    """Two attacks, or none with too few people. Some of `others` serve as the attacker's sample."""
    inside, outside = (generator().permutation(np.unique(g.people)) for g in (members, others))
    size = min(_TESTED_PEOPLE, len(inside), len(outside) // 2)
    if 2 * size < FEWEST_LEFT_OUT:
        return ()
    tested = members.of(inside[:size]), others.of(outside[:size])
    reference = others.of(outside[size:]).table
    singles = combinations(range(len(synthetic.sizes)), 1)
    cliques = list(islice([*measured, *singles], _MOST_MARGINALS))
    nearness = [each.means(_nearness(each.table, synthetic)) for each in tested]
    excess = [each.means(_excess(each.table, synthetic, reference, cliques)) for each in tested]
    return _judged("nearest row", *nearness), _judged("marginal excess", *excess)


def most_auc(epsilon: float, delta: float) -> float:
    """The area under the best curve of hits against false alarms that the guarantee allows."""
    return 1 - (1 - delta) ** 2 * math.exp(-epsilon) / (1 + math.exp(-epsilon))


def _nearness(targets: Coded, synthetic: Coded) -> Floats:
    """The most columns in which one synthetic row agrees with each target."""
    kind = np.min_scalar_type(max(synthetic.sizes))
    rows, wanted = (np.array(table.columns, kind) for table in (synthetic, targets))
    best = [(rows == target[:, None]).sum(axis=0, dtype=np.uint8).max() for target in wanted.T]
    return np.array(best, np.float64)


def _excess(targets: Coded, synthetic: Coded, reference: Coded, cliques: list[Clique]) -> Floats:
    """How much commoner each target's cells are in the synthetic rows than among other people."""
    scores = np.zeros(targets.height)
    for clique in cliques:
        ours, theirs = (
            _occurrences(targets.keys(clique), table.keys(clique)) / table.height
            for table in (synthetic, reference)
        )
        scores += np.log((ours + 1 / reference.height) / (theirs + 1 / reference.height))
    return scores


def _occurrences(wanted: Ints, keys: Ints) -> Ints:
    keys = np.sort(keys)
    return np.searchsorted(keys, wanted, side="right") - np.searchsorted(keys, wanted)


def _judged(name: str, members: Floats, others: Floats) -> Attack:
    """With DeLong's standard error."""
    wins = (1 + np.sign(members[:, None] - others)) / 2
    auc = float(wins.mean())
    margin = _Z * math.sqrt(sum(wins.mean(axis=side).var(ddof=1) for side in (0, 1)) / len(members))
    return Attack(name, auc, max(auc - margin, 0), min(auc + margin, 1), len(members))
