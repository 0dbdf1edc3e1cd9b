"""Which records of one file are the same person."""

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.link.deciding import (
    Decision,
    best_of_each,
    candidates,
    equal_digests,
    reaching_score,
)
from reticent.link.decoys import below_the_cut
from reticent.link.encodings import Encodings
from reticent.link.margins import margins, standings
from reticent.link.neighbours import Pairs
from reticent.link.weights import TELLING_FIELDS, Weights

_ROUNDS, _FITTED_RECORDS = 100, 50_000
_FEWEST_DECOYS, _ASSUMED_DECOYS, _STEEPEST_RISE = 30, 2, 1.25


def within(file: Encodings, blocking: bool | None, least: float | None) -> Decision:
    if file.level == "exact":
        pairs = equal_digests(file, file, exclusive=False).links
        return Decision(pairs.take(pairs.queries != pairs.references), np.zeros(0), 0, np.nan)
    pairs, blocked = candidates(file, file, blocking)
    pairs = pairs.take(pairs.queries != pairs.references)
    margin, evidence = _evidence(file, pairs)
    chances = _by_mixture(best_of_each(pairs.queries, margin)[:_FITTED_RECORDS], margin)
    if evidence is not margin:
        # Many copies of a record make its values look common, so weights alone would part them.
        chances = np.maximum(_by_weights(evidence, len(file)), chances * (pairs.scores == 1))
    linked = chances > 0.5 if least is None else reaching_score(pairs.scores, least)
    if least is None:
        weaker, fresh, false = _weaker_links(file, pairs, evidence, linked)
        linked[weaker], evidence[weaker], chances[weaker] = True, fresh, 1 - false
    ends = np.minimum(*pairs[:2]), np.maximum(*pairs[:2])
    order = np.lexsort((-margin, ~linked))
    order = order[np.sort(np.unique((ends[0] * len(file) + ends[1])[order], True)[1])]
    first = np.diff(pairs.queries, prepend=-1) > 0
    kept, rejected = order[linked[order]], order[first[order] & ~linked[order]]
    # Equal records are linked however little they hold, which says nothing of the cut.
    evidence[pairs.scores == 1] = evidence.max(initial=0)
    best = _strongest(pairs.queries[linked], evidence[linked])
    best = np.flatnonzero(linked)[best]
    missed = max(chances[rejected].sum(), below_the_cut(evidence[best], 1 - chances[best]) / 2)
    links = Pairs(*ends, pairs.scores).take(kept)
    return Decision(links, pairs.scores[rejected], (1 - chances[kept]).sum(), missed, blocked)


def groups_of(pairs: Pairs, records: int) -> Ints:
    """For each record, a number that all those share which the pairs connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs.queries)), pairs[:2]), shape=(records, records))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _evidence(file: Encodings, pairs: Pairs) -> tuple[Floats, Floats]:
    """The pairs' margins; and their match weights, or the margins again if there are none."""
    standing, _ = standings(file, file)
    margin = margins(pairs, standing)
    if file.level != "field" or len(file.kinds) < TELLING_FIELDS:
        return margin, margin
    return margin, Weights(file, file, standing).of(pairs, file, file)


def _strongest(queries: Ints, evidence: Floats) -> Ints:
    """Each query's best pair, strongest first."""
    order = np.argsort(-evidence, kind="stable")
    return order[np.sort(np.unique(queries[order], return_index=True)[1])]


def _weaker_links(
    file: Encodings, pairs: Pairs, evidence: Floats, sure: Mask
) -> tuple[Ints, Floats, Floats]:
    """More pairs to link, their evidence, and the chance of each to be false.

    Cut each sure group down to one record. What that record finds next is a decoy: mostly a
    namesake or a housemate. Where lone records find far better than that, they have a copy too.
    """
    groups = groups_of(pairs.take(sure), len(file))
    grouped, kept = np.bincount(groups)[groups] > 1, np.sort(np.unique(groups, True)[1])
    if grouped[kept].sum() < _FEWEST_DECOYS:
        return kept[:0], np.zeros(0), np.zeros(0)
    rows = np.full(len(file), -1)
    rows[kept] = np.arange(len(kept))
    among = np.flatnonzero((rows[pairs.queries] >= 0) & (rows[pairs.references] >= 0))
    left = Pairs(rows[pairs.queries[among]], rows[pairs.references[among]], pairs.scores[among])
    _, fresh = _evidence(file.take(kept), left)
    best = _strongest(left.queries, fresh)
    is_decoy = grouped[kept][left.queries[best]]
    lone = among[best[~is_decoy]]
    beaten_by = (is_decoy.cumsum()[~is_decoy] + _ASSUMED_DECOYS) / (
        is_decoy.sum() + _ASSUMED_DECOYS
    )
    taken, false = np.arange(1, len(lone) + 1), len(lone) * beaten_by
    # Worse copies trail off from the sure ones. A crowd that stands apart from those is housemates.
    weaker, surer = evidence[lone], np.sort(best_of_each(pairs.queries[sure], evidence[sure]))
    mirrored = np.searchsorted(surer, 2 * weaker.max(initial=-np.inf) - np.sort(weaker)[::-1])
    feared = np.maximum(false, taken - _STEEPEST_RISE * (mirrored + _ASSUMED_DECOYS))
    # To merge two people is twice as bad as to miss a copy, and a noisy count gives up its noise.
    count = int(np.append(0, taken - 3 * feared - 2 * np.sqrt(feared)).argmax())
    return lone[:count], fresh[best[~is_decoy][:count]], np.diff(false[:count], prepend=0)


def _by_weights(weights: Floats, records: int) -> Floats:
    """Each pair's chance, under the number of copies a record that explains the pairs best."""
    ratios, copies = np.exp(weights) / records, 1.0
    for _ in range(_ROUNDS // 2):
        chances: Floats = copies * ratios / (copies * ratios + 1)
        copies = (chances.sum() + 1) / records
    return chances


def _by_mixture(best: Floats, margin: Floats) -> Floats:
    """Each pair's chance, from a mixture that is fitted to each record's best margin.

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

    for _ in range(_ROUNDS):
        weights = parts(best)
        sizes = weights.sum(axis=0) + prior
        means = ((best @ weights + prior * start) / sizes).clip(low, high)
        squares = (weights * (best[:, None] - means) ** 2).sum(axis=0) + prior * 0.1**2
        spreads, shares = np.sqrt(squares / sizes).clip(0.05, 0.1), sizes / sizes.sum()
    return np.asarray(parts(margin)[:, 2:].sum(axis=1))
