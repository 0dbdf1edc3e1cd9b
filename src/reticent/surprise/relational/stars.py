"""Where every relationship pairs one type, the hub, with another, patterns are closed itemsets."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.io.baskets import Baskets
from reticent.mine.itemset_search import Query, search
from reticent.surprise.relational.database import Database


def star_patterns(database: Database, least: Sequence[int], limit: float) -> list[Ints] | None:
    """All maximal sets with the `least` hub entities; None if it is no star, or they are many."""
    pairs, count = [each.types for each in database.relationships], len(database.labels)
    hubs = set(pairs[0]).intersection(*pairs)
    if not hubs or len(set(pairs)) < len(pairs) or max(map(len, pairs)) > 2:
        return None
    hub = max(hubs, key=np.diff(database.starts).item)
    links = [
        each.tuples[:, :: 1 if each.types[0] == hub else -1] for each in database.relationships
    ]
    owners, items = np.divmod(np.sort(np.concatenate(links) @ [count, 1]), count)
    starts = np.searchsorted(owners, np.arange(database.starts[hub], database.starts[hub + 1] + 1))
    labels = pl.int_range(count, eager=True)
    baskets = Baskets(starts, items.astype(np.uint32), labels, np.bincount(items, minlength=count))
    if (found := search(baskets, Query("closed", max(least[hub], 1)), limit)) is None:
        return None
    holders: list[set[int]] = [set() for _ in range(count)]
    for owner, item in zip(owners.tolist(), items.tolist(), strict=True):
        holders[item].add(owner)

    def whole(itemset: list[int]) -> Ints:
        rarest, *others = sorted(map(holders.__getitem__, itemset), key=len)
        return np.array(sorted([*itemset, *rarest.intersection(*others)]))

    return list(map(whole, sorted(found.table(baskets, len(baskets))["items"].to_list())))
