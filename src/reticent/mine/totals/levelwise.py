"""Frequent itemsets, with one round of counts for each length."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, groupby, islice
from typing import TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Ints
from reticent.core.limits import MAX_TOTALS
from reticent.io.baskets import Baskets
from reticent.io.lists import as_lists
from reticent.mine.frequent import Itemsets
from reticent.mine.item_lists import ItemLists
from reticent.mine.occurring import least_count
from reticent.mine.totals.source import Source, counting

Itemset: TypeAlias = tuple[int, ...]

_BASKETS_SHARE = 0.04


def itemsets(
    source: Source[Baskets],
    *,
    items: Sequence[str] | Sequence[int],
    min_count: int | None = None,
    min_support: float | None = None,
    top: int | None = None,
    max_length: int | None = None,
    widest: int | None = None,
    kinds: Sequence[int] | None = None,
) -> Itemsets:
    """Find the sets of items that many baskets hold, commonest first and of equals the shortest.

    Args:
        source: Where the totals come from.
        items: Every item that counts.
        min_count: The fewest baskets that must hold an itemset.
        min_support: The same as a share of all baskets.
        top: Keep only so many. It needs no threshold.
        max_length: The most items in a set.
        widest: The most of `items` that any basket holds, if that is known.
        kinds: A number for each item, if no basket holds two items with the same number.
    """
    least_count(0, min_count, min_support, top)
    if max_length is not None:
        require_number("max_length", max_length, least=1, whole=True)
    labels = pl.Series(items)
    order = labels.arg_sort().to_numpy()
    labels, kind = (
        labels.gather(order),
        (order if kinds is None else np.array(kinds)[order]).tolist(),
    )
    widest = min(widest or len(labels), len(set(kind)))
    longest = min(int(max_length or widest), widest)

    found: dict[Itemset, int] = {}
    candidates: list[Itemset] = [(item,) for item in range(len(labels))]
    for length in range(1, longest + 1):
        patterns = len({frozenset(kind[item] for item in itemset) for itemset in candidates})
        request = counting(
            f"counts of the candidate sets of {length}",
            len(candidates),
            partial(_counts, _lists(labels, candidates)),
            per_row=min(patterns, math.comb(widest, length)),
            share=(1 - _BASKETS_SHARE) / longest,
        )
        answer = source.total(request).values.tolist()
        if length == 1:
            # The larger request goes first: if it is refused, nothing has been spent.
            size = counting("number of baskets", 1, _number, per_row=1, share=_BASKETS_SHARE)
            total = max(int(source.total(size).values[0]), 0)
            least = least_count(total, min_count, min_support, top)
        for itemset, count in zip(candidates, answer, strict=True):
            # Inexact counts must not put a set above its parts.
            if count >= least:
                found[itemset] = min(count, *(found.get(part, total) for part in _parts(itemset)))
        ranked = sorted(found, key=lambda itemset: (-found[itemset], len(itemset), itemset))
        found = {itemset: found[itemset] for itemset in ranked[: top and int(top)]}
        level = sorted(itemset for itemset in found if len(itemset) == length)
        candidates = list(islice(_joined(level, kind), MAX_TOTALS + 1)) if length < longest else []
        if not candidates:
            break
    counts = pl.Series("count", found.values(), pl.Int64)
    support = (counts / max(total, 1)).alias("support")
    table = pl.DataFrame([_lists(labels, list(found)), counts, support])
    threshold = counts[-1] if len(found) == top else least
    return Itemsets(table, total, kind="frequent", min_count=threshold)


def _parts(itemset: Itemset) -> Iterator[Itemset]:
    return combinations(itemset, len(itemset) - 1)


def _joined(level: list[Itemset], kind: list[int]) -> Iterator[Itemset]:
    """The sets one longer, all of whose parts are in a sorted level."""
    known = set(level)
    for _, siblings in groupby(level, key=lambda itemset: itemset[:-1]):
        for left, right in combinations(siblings, 2):
            joined = (*left, right[-1])
            if kind[left[-1]] != kind[right[-1]] and known.issuperset(_parts(joined)):
                yield joined


def _lists(labels: pl.Series, sets: list[Itemset]) -> pl.Series:
    flat = np.array([item for itemset in sets for item in itemset], np.int64)
    return as_lists(labels.gather(flat), np.array(list(map(len, sets)), np.int64)).alias("items")


def _number(baskets: Baskets) -> Ints:
    return np.array([len(baskets)])


def _counts(lists: pl.Series, baskets: Baskets) -> Ints:
    return np.asarray(ItemLists.of(lists, baskets).counts(baskets), np.int64)
