"""Association rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_RULES
from reticent.io.baskets import Baskets, BasketsLike, Item, Reading, read_baskets
from reticent.mine.basket_patterns import BasketPatterns, braced, item_codes
from reticent.mine.frequent import Itemsets, itemsets
from reticent.mine.item_lists import ItemLists, Trie
from reticent.mine.occurring import least_count

SIDES = ("antecedent", "consequent")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rules(BasketPatterns):
    """`table` has a row per rule: its `antecedent`, its `consequent` and their measures.

    A rule occurs in a basket that holds both sides.
    """

    min_confidence: float

    def summary(self) -> str:
        found = (
            f"{self.table.height:,} rules from {self.total:,} baskets, each with a confidence of "
            f"at least {self.min_confidence:g}."
        )
        return "\n".join([found, *self.notes])

    def item_lists(self) -> pl.Series:
        return self.table.select(pl.concat_list(SIDES)).to_series()

    def names(self) -> pl.Series:
        antecedent, consequent = (braced(self.table[side]) for side in SIDES)
        return (antecedent + " => " + consequent).alias("pattern")

    def evaluate(self, data: BasketsLike) -> pl.DataFrame:
        """Each rule's measures in this data; null where they would divide zero by zero."""
        baskets = self.read(data)
        lists = self.item_lists(), *self.table.select(SIDES)
        both, left, right = (ItemLists.of(each, baskets).counts(baskets) for each in lists)
        return self.table.select(SIDES).hstack(_measures(both, left, right, len(baskets)))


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
    splitter = _Splitter(data, min_confidence, min_lift, int(max_consequent), allowed, redundant)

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


class _Split(NamedTuple):
    """Rules that cut itemsets of one length at the same places."""

    antecedents: Codes
    consequents: Codes
    both: Ints
    left: Ints
    right: Ints


@dataclass(frozen=True, eq=False)
class _Splitter:
    baskets: Baskets
    min_confidence: float
    min_lift: float
    max_consequent: int
    allowed: Mask
    redundant: bool

    def table(self, found: pl.DataFrame) -> pl.DataFrame:
        none, nothing = np.empty((0, 1), np.int32), np.empty(0, np.int64)
        splits, size = [_Split(none, none, nothing, nothing, nothing)], 0
        for split in self._splits(found):
            splits.append(split)
            if (size := size + len(split.both)) > MAX_RULES:
                raise InputError(
                    f"There are more than {MAX_RULES:,} rules. Ask for a few of the commonest "
                    "(top), a higher min_count or min_confidence, or a lower max_length."
                )
        columns = list(zip(*splits, strict=True))
        left, right = map(ItemLists.stacked, columns[:2])
        both, left_counts, right_counts = map(np.concatenate, columns[2:])
        table = pl.DataFrame(
            {
                "antecedent": left.to_series(self.baskets),
                "consequent": right.to_series(self.baskets),
            }
        ).hstack(_measures(both, left_counts, right_counts, len(self.baskets)))
        if self.redundant:
            return table
        # Each consequent becomes one new item, so that only rules that share it are compared.
        marks = len(self.baskets.labels) + Trie(right).find(right)
        marked = ItemLists.sized(left.lengths + 1, np.insert(left.codes, left.starts[:-1], marks))
        return table.filter(~marked.outdone(table["confidence"].to_numpy()))

    def _splits(self, found: pl.DataFrame) -> Iterator[_Split]:
        lists, counts = ItemLists.of(found["items"], self.baskets), found["count"].to_numpy()
        trie = Trie(lists)

        def count(matrix: Codes) -> Ints:
            if matrix.shape[1] == 1:
                return self.baskets.counts[matrix[:, 0]]
            rows = trie.find(ItemLists.rows_of(matrix))
            known = counts[rows]
            if (unlisted := rows < 0).any():
                known[unlisted] = ItemLists.rows_of(matrix[unlisted]).counts(self.baskets)
            return known

        for rows, matrix in lists.by_length():
            length = matrix.shape[1]
            # Moving an item to the consequent never raises confidence, so only passed rules grow.
            waiting: list[tuple[list[int], Codes, Ints]] = [([], matrix, counts[rows])]
            while waiting and length > 1:
                moved, sets, totals = waiting.pop()
                for place in range(moved[-1] + 1 if moved else 0, length):
                    places = [*moved, place]
                    antecedents = np.delete(sets, places, axis=1)
                    left = count(antecedents)
                    passed = (totals / left >= self.min_confidence) & self.allowed[sets[:, place]]
                    if not len(kept := np.flatnonzero(passed)):
                        continue
                    both, left, consequents = totals[kept], left[kept], sets[kept[:, None], places]
                    if len(places) < min(self.max_consequent, length - 1):
                        waiting.append((places, sets[kept], both))
                    right = count(consequents)
                    split = _Split(antecedents.take(kept, axis=0), consequents, both, left, right)
                    if self.min_lift:
                        lifted = both * len(self.baskets) / (left * right) >= self.min_lift
                        split = _Split(*(column[lifted] for column in split))  # type: ignore[arg-type]
                    yield split


def _measures(both: Ints, left: Ints, right: Ints, total: int) -> pl.DataFrame:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = {
            "support": both / total,
            "confidence": both / left,
            "lift": both * total / (left * right),
            "leverage": (both * total - left * right) / total**2,
            "conviction": left * (total - right) / (total * (left - both)),
            "coverage": left / total,
        }
    return pl.DataFrame({"count": both, **ratios}, nan_to_null=True)
