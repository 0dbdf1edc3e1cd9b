"""Association rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.errors import InputError
from reticent.io.baskets import BasketsLike, Item, Reading, read_baskets
from reticent.mine.basket_patterns import BasketPatterns, braced, item_codes
from reticent.mine.frequent import Itemsets, itemsets
from reticent.mine.item_lists import ItemLists
from reticent.mine.occurring import least_count
from reticent.mine.rule_splitting import SIDES, Splitter, measures
from reticent.report.words import count


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rules(BasketPatterns):
    """`table` has a row per rule: its `antecedent`, its `consequent` and their measures.

    A rule occurs in a basket that holds both sides.
    """

    min_confidence: float

    def summary(self) -> str:
        found = (
            f"{count(self.table.height, 'rule')} from {count(self.total, 'basket')}, each with a "
            f"confidence of at least {self.min_confidence:g}."
        )
        return "\n".join([found, *self.notes])

    def item_lists(self) -> pl.Series:
        return self.table.select(pl.concat_list(SIDES)).to_series()

    def names(self) -> pl.Series:
        antecedent, consequent = (braced(self.table[side]) for side in SIDES)
        return (antecedent + " => " + consequent).alias("pattern")

    def evaluate(self, data: BasketsLike) -> pl.DataFrame:
        """Each rule's measures in this data; null where they would divide zero by zero."""
        baskets = self.as_baskets(data)
        lists = self.item_lists(), *self.table.select(SIDES)
        both, left, right = (ItemLists.of(each, baskets).counts(baskets) for each in lists)
        return self.table.select(SIDES).hstack(measures(both, left, right, len(baskets)))


def rules(
    baskets: BasketsLike | Itemsets,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.5,
    min_lift: float = 0,
    top: int | None = None,
    max_length: int | None = None,
    max_consequent: int = 1,
    predicting: Sequence[Item] = (),
    redundant: bool = True,
    **reading: Unpack[Reading],
) -> Rules:
    """Find rules that say: baskets with these items tend to hold those too.

    Args:
        baskets: Baskets, as for `itemsets`; or itemsets of any kind, each of which is then split
            into rules.
        min_count: The fewest baskets that must hold both sides.
        min_support: The same as a share of all baskets.
        min_confidence: The least share of the baskets with the antecedent that hold the consequent.
        min_lift: The least ratio of the confidence to the consequent's support.
        top: Keep only so many rules, the commonest. It needs no threshold.
        max_length: The most items on both sides together.
        max_consequent: The most items in a consequent.
        predicting: The only items that a consequent may hold.
        redundant: False leaves out a rule if another has the same consequent, a part of its
            antecedent, and a confidence at least as high.
        reading: How to read a table or file: see `read_baskets`.
    """
    require_number("min_confidence", min_confidence, least=0, most=1)
    require_number("min_lift", min_lift, least=0)
    require_number("max_consequent", max_consequent, least=1, whole=True)
    if max_length is not None:
        require_number("max_length", max_length, least=2, whole=True)
    if isinstance(baskets, Itemsets):
        data, reading = baskets.baskets, baskets.reading
        if data is None:
            raise InputError("These itemsets came without their baskets. Give the baskets instead.")
        if min_count is None and min_support is None:
            min_count = baskets.min_count
    else:
        data = read_baskets(baskets, **reading)
    threshold = least_count(len(data), min_count, min_support, top)
    allowed = np.full(len(data.labels), not (codes := item_codes("predicting", predicting, data)))
    allowed[list(codes)] = True
    splitter = Splitter(data, min_confidence, min_lift, int(max_consequent), allowed, redundant)

    if isinstance(baskets, Itemsets):
        if threshold < min(baskets.min_count, len(data) + 1):
            raise InputError("The itemsets were mined at a higher threshold. Mine them again.")
        short = pl.col("items").list.len() <= (max_length or len(data.labels))
        table = splitter.table(baskets.table.filter(short, pl.col("count") >= threshold))
    else:
        wanted = None if top is None else 4 * int(top)
        while True:
            found = itemsets(data, min_count=threshold, top=wanted, max_length=max_length).table
            table = splitter.table(found)
            if wanted is None or top is None or table.height >= top or found.height < wanted:
                break
            wanted *= 4
    result = Rules(
        table, len(data), min_confidence=min_confidence, reading=reading, notes=data.notes
    )
    if top is None:
        return result
    return replace(result, table=result.rank(by="confidence").rank(by="count", top=top).table)
