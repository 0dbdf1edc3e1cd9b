"""Which records of two files are the same person."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.bits import Words
from reticent.link._search import first_free
from reticent.link.decoys import Decoys, cut_by_decoys
from reticent.link.encodings import Encodings
from reticent.link.margins import Standing, margins, standings
from reticent.link.neighbours import Nearest, Pairs, from_blocks
from reticent.link.weights import Weights, are_two_people

_FEWEST_CANDIDATES, _CANDIDATE_PAIRS = 4, 10**6
_DECOYS = 5000
_COMPARABLE = 4
# A few assumed decoys keep the cut sensible where a file is too small to give its own.
_ASSUMED_MARGINS = np.linspace(0.1, 0.5, 10)
_ASSUMED_LOG_ODDS = np.linspace(-4, 2, 10)
_BLOCKING_FROM, _BLOCKING_COST = 10**10, 30_000


Search: TypeAlias = Callable[[Words, Words, int], Nearest]


class Decision(NamedTuple):
    links: Pairs
    """Best first."""
    rejected: Floats
    """The scores of the best pairs that were not good enough."""
    false: float
    missed: float
    blocked: bool = False


def between(
    left: Encodings,
    right: Encodings,
    exclusive: bool,
    blocking: bool | None,
    least: float | None,
    search: Search = from_blocks,
) -> Decision:
    """Each left record gets at most one partner; if `exclusive`, so does each right one."""
    if exclusive and len(left) > len(right):
        turned = between(right, left, exclusive, blocking, least, search)
        rights, lefts, scores = turned.links
        return turned._replace(links=Pairs(lefts, rights, scores))
    if left.level == "exact":
        return equal_digests(left, right, exclusive)
    pairs, blocked = candidates(left, right, blocking, search)
    evidence, decoys = _evidence(left, right, pairs, exclusive, by_score=least is not None)
    order = np.argsort(-evidence, kind="stable")
    queries = pairs.queries[order]
    rivals = pairs.references[order] if exclusive else queries
    free = [np.zeros(max(len(left), len(right)), np.bool_) for _ in range(2)]
    order = order[first_free(queries, rivals, *free)]
    cut = cut_by_decoys(
        evidence[order],
        decoys,
        len(left),
        len(right),
        None if least is None else int(reaching_score(evidence[order], least).sum()),
        exclusive=exclusive,
        log_ratios=least is None and left.level == "field",
    )
    links, rejected = pairs.take(order[: cut.links]), pairs.scores[order[cut.links :]]
    return Decision(links, rejected, cut.false, cut.missed, blocked)


def reaching_score(scores: Floats, least: float) -> np.ndarray:
    """Scores are rounded down at the thirtieth bit, which must not lose one that equals `least`."""
    return scores >= least - 2**-30


def candidates(
    left: Encodings, right: Encodings, blocking: bool | None, search: Search = from_blocks
) -> tuple[Pairs, bool]:
    if blocking is None:
        affordable = max(_BLOCKING_FROM, _BLOCKING_COST * (len(left) + len(right)))
        blocking = left.level != "blindfold" and len(left) * len(right) > affordable
    most = _most_candidates(left)
    if blocking:
        return search(left.filters, right.filters, most).pairs(), True
    return left.nearest_in(right, most).pairs(), False


def _most_candidates(file: Encodings) -> int:
    """Weights can lift a pair from further down the order of Dice scores than margins can."""
    wanted = 64 if file.level == "field" else 16
    return max(min(wanted, _CANDIDATE_PAIRS // len(file)), _FEWEST_CANDIDATES)


def _evidence(
    left: Encodings, right: Encodings, pairs: Pairs, exclusive: bool, *, by_score: bool
) -> tuple[Floats, list[Decoys]]:
    """What speaks for each pair, and the same measure for each file's decoys."""
    ours, theirs = standings(left, right)
    # One file may be cleaner than the other, so both give decoys where both can.
    both = exclusive and _COMPARABLE * len(left) >= len(right)
    sides = [(right, theirs), (left, ours)][: 1 + both]
    decoys = [(file, standing, _decoy_pairs(file, standing)) for file, standing in sides]
    if by_score:
        evidence, assumed = pairs.scores, np.zeros(1)
        measured = [found.scores for _, _, found in decoys]
    elif left.level == "field":
        weights = Weights(left, right, theirs)
        weights.learn(pairs, decoys[0][2], left, right)
        evidence, assumed = weights.of(pairs, left, right), _ASSUMED_LOG_ODDS + np.log(len(right))
        measured = [weights.of(found, file, file) for file, _, found in decoys]
    else:
        evidence, assumed = margins(pairs, ours, theirs), _ASSUMED_MARGINS
        measured = [margins(found, standing) for _, standing, found in decoys]
    return evidence, [
        Decoys(np.append(best_of_each(found.queries, values), assumed), len(right) / len(file))
        for (file, _, found), values in zip(decoys, measured, strict=True)
    ]


def _decoy_pairs(file: Encodings, standing: Standing) -> Pairs:
    sample = file.take(np.arange(min(len(file), _DECOYS)))
    found = sample.nearest_in(file, _most_candidates(file) + 1).pairs()
    found = found.take(found.queries != found.references)
    return found.take(are_two_people(file, found, standing))


def best_of_each(queries: Ints, evidence: Floats) -> Floats:
    return np.maximum.reduceat(evidence, np.flatnonzero(np.diff(queries, prepend=-1)))


def equal_digests(left: Encodings, right: Encodings, exclusive: bool) -> Decision:
    """Records with one digest pair off in the order of their tokens."""

    def numbered(file: Encodings) -> pl.DataFrame:
        digests = pl.DataFrame(file.arrays["exact"], ["high", "low"], orient="row").with_row_index()
        complete = digests.filter((pl.col("high") | pl.col("low")) != 0)
        return complete.with_columns(copy=pl.int_range(pl.len()).over("high", "low"))

    ours = numbered(left) if exclusive else numbered(left).with_columns(copy=pl.col("copy") * 0)
    both = ours.join(numbered(right), on=["high", "low", "copy"], maintain_order="left")
    rows = (both[name].to_numpy().astype(np.int64) for name in ("index", "index_right"))
    return Decision(Pairs(next(rows), next(rows), np.ones(len(both))), np.zeros(0), 0, np.nan)
