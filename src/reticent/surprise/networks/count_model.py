"""Beliefs about counts at nodes: each is geometric, given its node's and its attribute's total."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.surprise.beliefs import BIT, Beliefs, generator

BINS = np.array([0.0, 2, 3, 4, 6, 8, 12, 16])
"""The edges of the bins of tail probabilities, in bits: 3 stands for at most 1/8."""
_MOST_ROUNDS = 500


@dataclass(frozen=True, eq=False)
class Exceptional:
    """At all these nodes, each of some tails has a probability of at most 2 to the minus `bits`."""

    nodes: Ints
    tails: Ints
    """Tail 2a is attribute a's upper one, and 2a + 1 its lower one."""
    bits: Floats


@dataclass(frozen=True, eq=False, repr=False)
class CountBeliefs(Beliefs[Exceptional, Ints]):
    """The chance that a count is at least y is its ratio to the power of y."""

    ids: pl.Series
    columns: tuple[str, ...]
    ratios: Floats

    def extremes(self, counts: Floats) -> Floats:
        """For each node and tail, the highest of `BINS` that is true of its count."""
        tails = np.stack([self.ratios**counts, 1 - self.ratios ** (counts + 1)], axis=2)
        bits = -np.log(tails.clip(1e-300)).reshape(len(counts), -1) / BIT
        return np.asarray(BINS[np.searchsorted(BINS, bits + 1e-9) - 1])

    def told(self) -> Floats:
        """For each node and tail, the bits that are known."""
        told = np.zeros((len(self.ids), 2 * len(self.columns)))
        for pattern in self.known:
            cells = np.ix_(pattern.nodes, pattern.tails)
            told[cells] = np.maximum(told[cells], pattern.bits)
        return told

    def information(self, pattern: Exceptional) -> float:
        known = self.told()[np.ix_(pattern.nodes, pattern.tails)]
        return float((pattern.bits - known).clip(0).sum())

    def update(self, pattern: Exceptional) -> Self:
        """With the pattern's cells cut down to their tails."""
        return replace(self, known=(*self.known, pattern))

    def sample(self, *, seed: int = 0) -> Ints:
        """A count for each node and attribute."""
        room = 2 ** -self.told()
        upper = generator(seed).uniform(1 - room[:, 1::2], room[:, ::2]).clip(1e-300)
        return np.asarray(np.log(upper) // np.log(self.ratios.clip(1e-300))).astype(np.int64)


def count_beliefs(
    ids: pl.Series, columns: tuple[str, ...], counts: Floats, prior: str
) -> CountBeliefs:
    """With one attribute, a node's total would be its count, so only the attribute's is known."""
    ratios, words = np.zeros(counts.shape), "every node's and every attribute's total"
    rows, across = counts.sum(axis=1), counts.sum(axis=0)
    if len(columns) == 1 or prior == "columns":
        ratios[:], words = across / (len(counts) + across), "every attribute's total"
    elif counts.any():
        ratios[np.ix_(rows > 0, across > 0)] = _fit(rows[rows > 0], across[across > 0])
    return CountBeliefs(f"an analyst who knows {words}", (), ids, columns, ratios)


def _fit(rows: Floats, columns: Floats) -> Floats:
    """A cell's ratio is exp(-own - shared), for a rate of its row and one of its column."""
    totals, groups, sizes = np.unique(rows, return_inverse=True, return_counts=True)
    own, shared = np.log1p(len(columns) / totals), np.log1p(len(rows) / columns)
    for _ in range(_MOST_ROUNDS):
        own, _ = _stepped(own, shared, np.ones(len(columns)), totals)
        shared, error = _stepped(shared, own, sizes.astype(float), columns)
        if error < 1e-9:
            break
    return np.asarray(np.exp(-own[groups, None] - shared))


def _stepped(own: Floats, others: Floats, sizes: Floats, totals: Floats) -> tuple[Floats, float]:
    """Newton's step on the reciprocals of the totals, which are nearly linear in the rates."""
    means = 1 / np.expm1((own[:, None] + others).clip(max=700))
    expected, slope = means @ sizes, (means * (1 + means)) @ sizes
    errors = expected / totals - 1
    step = (errors * expected / slope).clip(-0.9 * (own + others.min()), 3)
    return own + step, float(np.abs(errors).max())
