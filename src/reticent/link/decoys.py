"""Where to cut, with no labels.

A file is searched against itself. What a record finds there is a decoy: a namesake, a housemate or
a chance likeness, and not the same person. A record with no partner finds the like in the other
file, so the decoys tell how many false links to expect above any cut.
"""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats

_ROUNDS = 20
_COMMONPLACE = 0.75
"""Evidence that does not beat this share of the decoys is never enough."""


class Decoys(NamedTuple):
    evidence: Floats
    """The best that each of a sample of records found in its own file."""
    scale: float
    """How many times larger the file is that the real search went through."""


class Cut(NamedTuple):
    links: int
    """How many of the pairs, from the best down, are links."""
    false: float
    missed: float


def cut_by_decoys(
    evidence: Floats,
    decoys: list[Decoys],
    queries: int,
    references: int,
    links: int | None,
    *,
    exclusive: bool,
    log_ratios: bool,
) -> Cut:
    """The cut with the fewest false plus missed links expected, unless `links` sets it.

    Args:
        evidence: One value a pair, descending.
        decoys: The same measure, for records that have no partner.
        queries: The number of records that sought a partner.
        references: The number that they sought among.
        links: How many pairs to take.
        exclusive: Whether each reference can be taken only once.
        log_ratios: Whether the evidence is a log likelihood ratio. That gives a second cut, at
            even odds; where it is the stricter, the two meet halfway.
    """
    cuts = np.append(np.inf, evidence)
    beaten_by = 1 - np.mean(
        [(np.searchsorted(np.sort(best), cuts) / len(best)) ** scale for best, scale in decoys], 0
    )
    taken = np.arange(len(evidence) + 1)
    # Pairs with equal evidence stand or fall together.
    possible = (beaten_by <= 1 - _COMMONPLACE) & np.r_[True, np.diff(evidence, append=-np.inf) < 0]
    partners = 0.0
    for _ in range(_ROUNDS):
        free = 1 - partners / (references + 1) if exclusive else 1
        false = (queries + 1 - partners) * (1 - (1 - beaten_by) ** free)
        # The highest of many noisy counts is too high, so each gives up its noise.
        partners = float((taken - false - 2 * np.sqrt(false))[possible].max())
    if links is None:
        links = int(np.where(possible, taken - 2 * false, -np.inf).argmax())
    if log_ratios and links:
        # Luck can carry the decoys' cut too far, and the model's even odds trust its assumptions.
        unpartnered = (queries + 1 - partners) * free * references
        halfway = (cuts[links] + np.log(unpartnered / (partners + 1))) / 2
        links = min(links, int((evidence >= halfway).sum()))
    wrong = min(float(false[links]), links)
    return Cut(links, wrong, max(partners - (links - wrong), 0))


def chance_of_duplicate(best: Floats, margins: Floats) -> Floats:
    """Within one file there are no decoys, so fit a mixture to each record's best margin.

    Its parts are strangers, near misses such as housemates, and duplicates with and without
    errors. Each part's mean is held to its own range, so that none stands in for an absent one.
    """
    low, high = np.array([[-0.2, 0.3, 0.7, 0.9], [0.25, 0.5, 0.85, 1]])
    means, spreads, shares = (low + high) / 2, np.full(4, 0.1), np.full(4, 1 / 4)
    start, prior = means, 2

    def parts(values: Floats) -> Floats:
        apart = (values.clip(means[0], means[-1])[:, None] - means) / spreads
        density = shares / spreads * np.exp(-(apart**2) / 2)
        return np.asarray(density / density.sum(axis=1, keepdims=True))

    for _ in range(5 * _ROUNDS):
        weights = parts(best)
        sizes = weights.sum(axis=0) + prior
        means = ((best @ weights + prior * start) / sizes).clip(low, high)
        squares = (weights * (best[:, None] - means) ** 2).sum(axis=0) + prior * 0.1**2
        spreads, shares = np.sqrt(squares / sizes).clip(0.05, 0.1), sizes / sizes.sum()
    return np.asarray(parts(margins)[:, 2:].sum(axis=1))
