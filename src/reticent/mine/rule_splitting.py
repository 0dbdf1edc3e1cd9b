"""Splitting itemsets into rules, and measuring those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import comb
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_RULES
from reticent.core.threads import mapped
from reticent.io.baskets import Baskets
from reticent.io.lists import in_rows
from reticent.mine.item_lists import ItemLists, Trie
from reticent.mine.itemset_table import Spelling

SIDES = ("antecedent", "consequent")
_FEW_ITEMSETS = 10_000


class _Split(NamedTuple):
    """Rules that cut itemsets of one length at the same places."""

    antecedents: Codes
    consequents: Codes
    both: Ints
    left: Ints
    right: Ints


_NO_RULES = _Split(*np.empty((2, 0, 1), np.int32), *np.empty((3, 0), np.int64))


@dataclass(frozen=True, eq=False)
class Splitter:
    baskets: Baskets
    min_confidence: float
    min_lift: float
    max_consequent: int
    allowed: Mask
    redundant: bool

    def table(self, found: pl.DataFrame) -> pl.DataFrame:
        lists, counts = ItemLists.of(found["items"], self.baskets), found["count"].to_numpy()
        trie, spelling = Trie(lists), Spelling(self.baskets.labels)
        groups = list(lists.by_length())
        sizes = [0] * len(groups)
        fewest, most = self._bounds(groups, counts)
        _require_few(fewest)

        def count(matrix: Codes) -> Ints:
            if matrix.shape[1] == 1:
                return self.baskets.counts.take(matrix[:, 0])
            rows = trie.find(ItemLists.rows_of(matrix))
            known = counts.take(rows)
            if (unlisted := rows < 0).any():
                known[unlisted] = ItemLists.rows_of(matrix[unlisted]).counts(self.baskets)
            return known

        def side(matrices: Sequence[Codes]) -> pl.Series:
            flats = (spelling.items(spelling.written.take(m.ravel())) for m in matrices)
            widths = (matrix.shape[1] for matrix in matrices)
            return pl.concat(map(in_rows, flats, widths), rechunk=False)

        def frame(splits: Sequence[_Split]) -> pl.DataFrame:
            columns = list(zip(*splits, strict=True))
            sides = dict(zip(SIDES, map(side, columns[:2]), strict=True))
            both, left, right = map(np.concatenate, columns[2:])
            return pl.DataFrame(sides).hstack(measures(both, left, right, len(self.baskets)))

        def of_length(room: int, index: int) -> pl.DataFrame:
            """Past so many rules in all, they are only counted."""
            (rows, matrix), splits = groups[index], [_NO_RULES]
            for split in self._splits(matrix, counts[rows], count):
                sizes[index] += len(split.both)
                _require_few(sum(sizes))
                if sum(sizes) <= room:
                    splits.append(split)
            return frame(splits)

        # A result that may be refused is counted before much memory is taken for it.
        for room in (MAX_RULES // 10 if most > MAX_RULES else MAX_RULES, MAX_RULES):
            sizes[:], together = [0] * len(groups), len(lists) > _FEW_ITEMSETS
            parts = mapped(partial(of_length, room), range(len(groups)), together=together)
            if sum(sizes) <= room:
                break
        table = pl.concat(parts or [frame([_NO_RULES])], rechunk=False)
        return table if self.redundant else table.filter(~self._outdone(table))

    def _bounds(self, groups: Sequence[tuple[Ints, Codes]], counts: Ints) -> tuple[int, int]:
        """The fewest and the most rules that itemsets of each length can give."""
        fewest = most = 0
        for rows, matrix in groups:
            length = matrix.shape[1]
            ways = sum(comb(length, n) for n in range(1, min(self.max_consequent + 1, length)))
            most += ways * len(rows)
            # With single consequents, counting is about as quick as this bound.
            if ways > length and not self.min_lift and self.allowed.all():
                # No antecedent is commoner than the set's commonest item.
                commonest = self.baskets.counts.take(matrix).max(axis=1)
                fewest += ways * int((counts[rows] / commonest >= self.min_confidence).sum())
        return fewest, most

    def _outdone(self, table: pl.DataFrame) -> Mask:
        left, right = (ItemLists.of(table[side], self.baskets) for side in SIDES)
        # Each consequent becomes one new item, so that only rules that share it are compared.
        marks = len(self.baskets.labels) + Trie(right).find(right)
        marked = ItemLists.sized(left.lengths + 1, np.insert(left.codes, left.starts[:-1], marks))
        return marked.outdone(table["confidence"].to_numpy())

    def _splits(
        self, matrix: Codes, counts: Ints, count: Callable[[Codes], Ints]
    ) -> Iterator[_Split]:
        length = matrix.shape[1]
        # Moving an item to the consequent never raises confidence, so only passed rules grow.
        waiting: list[tuple[list[int], Codes, Ints]] = [([], matrix, counts)]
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


def _require_few(rules: int) -> None:
    if rules > MAX_RULES:
        raise InputError(
            f"There are more than {MAX_RULES:,} rules. Ask for a few of the commonest (top), a "
            "higher min_count or min_confidence, or a lower max_length."
        )


def measures(both: Ints, left: Ints, right: Ints, total: int) -> pl.DataFrame:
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
