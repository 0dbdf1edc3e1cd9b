"""ID3 with a dealer, who lets each split be chosen on shares.

The counts of every column by class would spell out any row that is alone of its class in a node.
So only the chosen column's are opened, and those are the tree itself.
"""

from functools import reduce
from operator import add

import numpy as np

from reticent.core.arrays import Ints
from reticent.joint.keys import Words
from reticent.joint.reals import Reals, encoded, logarithm
from reticent.joint.shares import Shares, words
from reticent.mine.totals.contingency import ClassCounts
from reticent.mine.totals.tree import LEAST_GAIN, Level, Split

_COUNTS_AT_ONCE = 2**16


def hidden_level(
    shares: Shares, asked: ClassCounts, counts: Words, k: int, min_count: int
) -> Level:
    """From shares of the counts that were asked for."""
    party, tables, depth = shares.party, asked.tables(counts), len(asked.paths[0])
    whole = tables[0].sum(axis=1, keepdims=True)
    sizes = shares.open_numbers(whole[:, 0])
    if not depth:
        party.note("the count of each class", sizes.size, sizes, k)
        if sizes.sum() < min_count:
            return Level(sizes.astype(np.float64), [None], 0.0)
    # The first choice is not to split, and the earlier of two equal ones wins.
    scores = _disorder(shares, [whole, *tables], sizes.sum(axis=1))
    scores += shares.known(encoded(LEAST_GAIN * np.arange(len(scores)))[:, None])
    chosen = shares.least(scores, shares.known(np.ones(len(sizes))))
    best = (shares.open_numbers(chosen @ words(np.arange(len(scores)))) - 1).tolist()
    party.note(f"the column that splits each node at depth {depth}", len(best))
    kept = [tables[at][part] if at >= 0 else whole[part, :0] for part, at in enumerate(best)]
    opened = shares.open_numbers(np.concatenate(kept))
    party.note(f"the counts by class in the branches at depth {depth}", opened.size, opened, k)
    branches = np.split(opened.astype(np.float64), np.cumsum(list(map(len, kept)))[:-1])
    splits = [Split(*pair) if pair[0] >= 0 else None for pair in zip(best, branches, strict=True)]
    return Level(sizes.astype(np.float64), splits, 0.0)


def _disorder(shares: Shares, tables: list[Words], rows: Ints) -> Words:
    """For each table and node, the entropy of the class that is left, `encoded`."""
    cells = np.concatenate(tables, axis=1)
    cells = np.concatenate([cells.sum(axis=2, keepdims=True), cells], axis=2)
    starts = np.cumsum([0, *(table.shape[1] for table in tables[:-1])])
    height, entropies = max(1, _COUNTS_AT_ONCE // cells[0].size), []
    for start in range(0, len(cells), height):
        block, sizes = cells[start : start + height], rows[start : start + height]
        logs = logarithm(shares, block.ravel(), int(sizes.max()))
        terms = Reals.whole(shares, block.ravel()) * logs
        terms = Reals(shares, terms.own.reshape(block.shape))
        slots = terms[..., 0] - reduce(add, (terms[..., at] for at in range(1, block.shape[2])))
        entropies.append((slots * (1 / sizes.clip(1))[:, None]).short)
    return np.add.reduceat(np.concatenate(entropies), starts, axis=1).T
