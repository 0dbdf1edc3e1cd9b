"""k-means with a dealer, whose centres stay in shares until the last round.

Two rounds' sums differ by the rows that moved, and late rounds move one row at a time. Opening them
would spell those rows out, so a round opens only the clusters' sizes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.joint.aligning import Aligned, prepared, stack
from reticent.joint.job import Job
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.results import Outcome, Play
from reticent.joint.shares import Shares, words
from reticent.mine.totals.kmeans import KMeans, restarts, starting
from reticent.mine.totals.records import Numeric, Records
from reticent.mine.totals.source import ONE, Request, Totals, fixed

_BITS = ONE.bit_length() - 1
_FURTHER_BITS = 16
# For each column. Scores closer than their rounding are a tie, which the earlier centre wins.
_TIE = 16 << (_BITS - _FURTHER_BITS)


def hidden_kmeans(
    holding: Holding, features: Sequence[Numeric], learn: Callable[..., KMeans], rounds: int
) -> Play:
    def coding(records: Records, feature: Numeric) -> Ints:
        return fixed(np.nan_to_num(records.scaled(feature)))[:, None]

    gather: Callable[[Party], Aligned]
    if holding.job.holds:
        gather = prepared(holding, features, coding, needed=features)
    else:
        own = holding.records(features).complete(features)
        gather = partial(stack, own=np.hstack([coding(own, feature) for feature in features]))

    def play(party: Party) -> Outcome:
        source = _LastRound(gather(party), holding.job, rounds)
        return Outcome.of(replace(learn(source, rounds=1), rounds=source.done))

    return play


@dataclass(eq=False)
class _LastRound:
    """Asked for the first round's totals, it runs every round and gives the last one's."""

    rows: Aligned
    job: Job
    rounds: int
    done: int = 0

    def total(self, request: Request[Any]) -> Totals:
        rows, shares, job, party = self.rows, self.rows.shares, self.job, self.rows.shares.party
        tally: Any = request.tally
        box, _ = tally.args
        start, random = starting(box, job.clusters or 0, job.start, job.seed)
        if np.abs(start).max() > 1 + 1e-9:
            raise InputError("With a dealer, every centre in `start` must lie within the `bounds`.")
        weights = _agreed(rows, ONE * box.weights**2 / (box.weights**2).sum())
        centres, earlier = shares.known(_agreed(rows, ONE * start)), None
        for self.done in range(1, self.rounds + 1):  # noqa: B020
            members = shares.least(_scores(rows, centres, weights), rows.present[:, 0])
            sizes, sums = (
                shares.open_numbers(members.sum(axis=0)),
                shares.cross(members, rows.cells),
            )
            party.note(f"sizes of the clusters in round {self.done}", len(sizes), sizes, job.k)
            if earlier is not None and sizes.all() and _alike(shares, sums, earlier):
                break
            held, earlier = sizes > 0, sums
            centres = np.where(held[:, None], _means(shares, sums, sizes.clip(1)), centres)
            for empty, large, offset in restarts(sizes, held, random, len(weights)):
                centres[empty] = centres[large] + shares.known(_agreed(rows, ONE * offset))
        party.note("sums of the clusters in the last round", sums.size)
        return Totals(np.column_stack([sizes * ONE, shares.open_numbers(sums)]).ravel())


def _agreed(rows: Aligned, numbers: Floats) -> Words:
    """Public factors of shares. Holders' floats may differ in the last bit, and these must not."""
    party = rows.shares.party
    whole = np.rint(numbers).astype(np.int64).tolist()
    return words(party.announce(party.holders[0], "factors", whole))


def _scores(rows: Aligned, centres: Words, weights: Words) -> Words:
    """For each centre and row, the squared distance less the row's own squared length."""
    shares, exact = rows.shares, centres * weights
    high = shares.shifted(exact, _BITS)
    low = shares.shifted(exact - (high << _BITS), _BITS - _FURTHER_BITS)
    both = shares.cross(np.vstack([high, low]).T, np.vstack([centres, rows.cells]).T)
    count = len(centres)
    products = both[:count] + shares.shifted(both[count:], _FURTHER_BITS)
    ties = shares.known(np.arange(count) * _TIE * len(weights))
    return np.asarray((products.diagonal() + ties)[:, None] - 2 * products[:, count:])


def _means(shares: Shares, sums: Words, sizes: Ints) -> Words:
    """Long division by public sizes: each step divides what the one before left over."""
    means, divisors = np.zeros_like(sums), words(sizes)[:, None]
    error = ONE
    while error:
        means += shares.shifted((sums - means * divisors) * (2 * ONE // divisors), _BITS + 1)
        error = error * int(sizes.max()) // (2 * ONE)
    return means


def _alike(shares: Shares, sums: Words, earlier: Words) -> bool:
    equal = shares.zero(sums - earlier).ravel().sum(keepdims=True)
    shares.party.note("whether any row moved", 1)
    return bool(shares.open(shares.zero(equal - shares.known(sums.size)))[0])
