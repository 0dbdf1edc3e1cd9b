"""Where to cut, with no labels.

A file is searched against itself. What a record finds there is a decoy: a namesake, a housemate or
a chance likeness, and not the same person. A record with no partner finds the like in the other
file, so the decoys tell how many false links to expect above any cut.
"""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats

_ROUNDS = 20
_BANDS, _SLOWEST_FALL = 4, 0.7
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
    unseen = below_the_cut(evidence[:links], np.diff(false[: links + 1]))
    missed = min(max(partners - (links - wrong), unseen), queries - (links - wrong))
    return Cut(links, wrong, missed)


def below_the_cut(evidence: Floats, false: Floats) -> float:
    """About how many true pairs are weaker than the links, given each link's chance to be false.

    They are lost among strangers, so they cannot be counted. The links of the two weakest bands
    show how fast true pairs thin out, and that is carried on downwards.
    """
    low, middle = np.quantile(evidence, [0, 0.5]) if len(evidence) else (0, 0)
    if low == middle:
        return 0
    bands = (_BANDS * (evidence - low) / (middle - low)).clip(max=2).astype(np.int64)
    weakest, following = np.bincount(bands, 1 - false, 3)[:2].clip(0)
    ratio = min(weakest / (following + _BANDS), _SLOWEST_FALL)
    return float(weakest * ratio / (1 - ratio))
