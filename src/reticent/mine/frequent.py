"""Frequent, closed and maximal itemsets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.errors import InputError
from reticent.core.limits import MAX_ITEMSETS
from reticent.engine.choosing import is_large, refuse
from reticent.io.baskets import Baskets, BasketsLike, Item, Reading
from reticent.io.baskets import read_baskets as read_baskets
from reticent.mine.basket_patterns import BasketPatterns, item_codes
from reticent.mine.itemset_search import KINDS, Kind, Query, search
from reticent.mine.itemset_table import Found
from reticent.mine.occurring import least_count
from reticent.report.words import count


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Itemsets(BasketPatterns):
    """`table` has a row per itemset: its `items` in order, `count` and `support`."""

    kind: Kind
    min_count: int
    baskets: Baskets | None = None
    """What was mined. Rules need it for the counts that closed and maximal sets leave out."""

    def summary(self) -> str:
        found = (
            f"{count(self.table.height, f'{self.kind} itemset')}, each in at least "
            f"{self.min_count:,} of {count(self.total, 'basket')}."
        )
        return "\n".join([found, *self.notes])


def itemsets(
    baskets: BasketsLike,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    top: int | None = None,
    kind: Kind = "frequent",
    min_length: int = 1,
    max_length: int | None = None,
    containing: Sequence[Item] = (),
    without: Sequence[Item] = (),
    **reading: Unpack[Reading],
) -> Itemsets:
    """Find the sets of items that many baskets hold, shortest first.

    Constraints select among the itemsets of the kind; they do not change what is closed or maximal.

    Args:
        baskets: Lists of items, a file of one basket a line, or a table.
        min_count: The fewest baskets that must hold an itemset.
        min_support: The same as a share of all baskets.
        top: Keep only so many, commonest first, and of equals the shortest. It needs no threshold.
        kind: "closed" leaves out a set if a larger one is in the same baskets, and "maximal" if a
            larger one is frequent.
        min_length: The fewest items in a set.
        max_length: The most items in a set.
        containing: Items that every set must hold.
        without: Items that no set may hold.
        reading: How to read a table or file: see `read_baskets`.
    """
    require_choice("kind", kind, KINDS)
    require_number("min_length", min_length, least=1, most=2**31, whole=True)
    if max_length is not None:
        require_number("max_length", max_length, least=min_length, whole=True)
    if kind == "maximal" and min_count is None and min_support is None:
        raise InputError("Which sets are maximal depends on a threshold. Give min_count.")
    if is_large(baskets):
        from reticent.mine.large_itemsets import large_itemsets

        refuse({f"{kind} itemsets": kind != "frequent", "top": top is not None})
        refuse({"containing": containing, "without": without})
        lengths = int(min_length), max_length and int(max_length)
        table, total, least = large_itemsets(
            baskets, reading, min_count, min_support, lengths, _within_limit
        )
        return Itemsets(table, total, kind=kind, min_count=least, reading=reading)
    everything = chosen = read_baskets(baskets, **reading)
    total = len(everything)
    query = Query(
        kind,
        least_count(total, min_count, min_support, top),
        int(min_length),
        None if max_length is None else int(max_length),
        item_codes("containing", containing, everything),
        item_codes("without", without, everything),
    )
    if set(query.containing) & set(query.without):
        raise InputError("An item is named in both containing and without. Remove it from one.")
    if query.containing:
        held = [everything.holding(code) for code in query.containing]
        chosen = everything.where(np.logical_and.reduce(held))
    if top is None:
        table, threshold = _within_limit(chosen, query).table(chosen, total), query.min_count
    else:
        table = _commonest(chosen, query, int(top), total)
        full = table.height == top and kind != "maximal"
        threshold = table["count"][-1] if full else query.min_count
    return Itemsets(
        table,
        total,
        kind=kind,
        min_count=threshold,
        baskets=everything,
        reading=reading,
        notes=everything.notes,
    )


def _within_limit(baskets: Baskets, query: Query) -> Found:
    if (found := search(baskets, query, MAX_ITEMSETS)) is None:
        fewer = {"frequent": "closed sets (kind), ", "closed": "maximal sets (kind), "}
        raise InputError(
            f"There are more than {MAX_ITEMSETS:,} {query.kind} itemsets. Ask for "
            f"{fewer.get(query.kind, '')}a few of the commonest (top), a higher min_count or a "
            "lower max_length."
        )
    return found


def _commonest(baskets: Baskets, query: Query, top: int, total: int) -> pl.DataFrame:
    """Look for a threshold that gives enough sets, and not very many more."""
    if query.kind == "maximal":
        return _first(_within_limit(baskets, query).table(baskets, total), top)
    enough = min(MAX_ITEMSETS, 8 * top + 10_000)
    # Too many sets reach `low`, or it is below the threshold; too few reach `high`.
    low, high = query.min_count - 1, int(baskets.counts.max(initial=0)) + 1
    while high - low > 1:
        middle = (low + high) // 2
        found = search(baskets, replace(query, min_count=middle), enough)
        if found is None:
            low = middle
        elif len(found) >= top or middle == query.min_count:
            return _first(found.table(baskets, total), top)
        else:
            high = middle
    table = above = _within_limit(baskets, replace(query, min_count=high)).table(baskets, total)
    # Very many sets tie at `low`: take them by length.
    longest = min(query.longest or 2**31, int(baskets.lengths.max(initial=0)))
    for length in range(query.shortest, longest + 1):
        if table.height >= top or low < query.min_count:
            break
        tied = _within_limit(baskets, replace(query, min_count=low, longest=length))
        table = pl.concat([above, tied.table(baskets, total).filter(pl.col("count") == low)])
    return _first(table, top)


def _first(table: pl.DataFrame, top: int) -> pl.DataFrame:
    items = pl.col("items")
    if table.height > top:
        table = table.filter(pl.col("count") >= pl.col("count").top_k(top).min())
    if table.schema["items"] == pl.List(pl.Categorical):
        items = items.cast(pl.List(pl.String))
    return table.sort(-pl.col("count"), items.list.len(), items).head(min(top, table.height))
