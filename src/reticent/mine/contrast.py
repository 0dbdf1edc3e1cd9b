"""Emerging patterns: itemsets that are much commoner in one class than in another."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.io.baskets import Baskets, BasketsLike, Reading, read_baskets
from reticent.mine.basket_patterns import BasketPatterns, ignoring, per_basket
from reticent.mine.frequent import itemsets
from reticent.mine.item_lists import ItemLists
from reticent.mine.itemset_search import Kind
from reticent.mine.targets import chosen_positive, is_positive


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EmergingPatterns(BasketPatterns):
    """`table` has `items`, their count and support in each class, and `growth`, the ratio.

    `total` counts the baskets of the class of interest, and `total_other` the others.
    """

    total_other: int
    target: str | None
    positive: object

    def summary(self) -> str:
        where = "" if self.target is None else f" with {self.target} = {self.positive}"
        found = (
            f"{self.table.height:,} patterns that are commoner in {self.total:,} baskets{where} "
            f"than in {self.total_other:,} others."
        )
        return "\n".join([found, *self.notes])

    def evaluate(self, data: BasketsLike, *, against: BasketsLike | None = None) -> pl.DataFrame:
        """Each pattern's measures in this data. Without two classes, only its count and support."""
        if against is not None:
            ours, theirs = self.as_baskets(data), self.as_baskets(against)
        elif self.target is not None:
            baskets = self.as_baskets(data)
            ours, theirs = map(baskets.where, classes(baskets, self.target, self.positive))
        else:
            return super().evaluate(data)
        return _with_growth(super().evaluate(ours), len(ours), theirs)


def emerging(
    baskets: BasketsLike,
    *,
    target: str | None = None,
    positive: str | int | bool | None = None,
    against: BasketsLike | None = None,
    min_count: int | None = None,
    min_support: float | None = None,
    min_growth: float = 2,
    top: int | None = None,
    kind: Kind = "frequent",
    max_length: int | None = None,
    redundant: bool = False,
    **reading: Unpack[Reading],
) -> EmergingPatterns:
    """Find the itemsets that set one class of baskets apart from the rest, highest growth first.

    Args:
        baskets: A table with a `target` column; or, with `against`, the class of interest.
        target: The column of classes. Rows where it is missing are left out.
        positive: The class of interest. In a column of yes and no, or 1 and 0, it is yes or 1.
        against: The baskets of the other class.
        min_count: The fewest baskets of the class of interest that must hold a pattern.
        min_support: The same as a share of that class.
        min_growth: The least ratio of the two supports. It is infinite where the second is zero.
        top: Keep only so many patterns.
        kind: The kind of itemsets, within the class of interest, to choose from.
        max_length: The most items in a pattern.
        redundant: True also keeps a pattern of which a part grows at least as much.
        reading: How to read a table or file: see `read_baskets`.
    """
    require_number("min_growth", min_growth, least=1)
    if (target is None) == (against is None):
        raise InputError("Give the two classes in one way: a column (target), or against.")
    reading = ignoring(reading, target)
    ours = everything = read_baskets(baskets, **reading)
    if target is not None:
        positive = chosen_positive(everything.source_table.column(target), positive)  # type: ignore[assignment]
        ours, theirs = map(everything.where, classes(everything, target, positive))
    elif against is not None:
        theirs = read_baskets(against, **reading)
    if not (len(ours) and len(theirs)):
        raise InputError("One class has no baskets, so there is nothing to compare.")
    found = itemsets(
        ours, min_count=min_count, min_support=min_support, kind=kind, max_length=max_length
    )
    table = _with_growth(found.table, len(ours), theirs).filter(pl.col("growth") >= min_growth)
    if not redundant:
        table = table.filter(
            ~ItemLists.of(table["items"], ours).outdone(table["growth"].to_numpy())
        )
    result = EmergingPatterns(
        table,
        len(ours),
        total_other=len(theirs),
        target=target,
        positive=positive,
        reading=reading,
        notes=everything.notes,
    )
    return result.rank(by="count").rank(by="growth", top=top)


def classes(baskets: Baskets, target: str, positive: object) -> tuple[np.ndarray, np.ndarray]:
    """Which baskets are of the class of interest, and which of another."""
    column = baskets.source_table.column(target)
    sides = np.where(column.values.is_null().to_numpy(), -1, is_positive(column, positive))
    side = per_basket(baskets, column.name, sides.astype(np.int32)[column.codes])
    return side == 1, side == 0


def _with_growth(table: pl.DataFrame, total: int, others: Baskets) -> pl.DataFrame:
    counts: Ints = ItemLists.of(table["items"], others).counts(others)
    with np.errstate(divide="ignore", invalid="ignore"):
        growth = table["count"].to_numpy() * len(others) / (counts * total)
    return table.with_columns(
        count_other=counts,
        support_other=counts / max(len(others), 1),
        growth=pl.Series(growth, nan_to_null=True),
    )
