"""What itemsets, rules and emerging patterns share: each is made of items, and found in baskets."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Codes
from reticent.core.errors import InputError, listed
from reticent.io.baskets import Baskets, BasketsLike, Item, Reading, is_table, read_baskets
from reticent.io.lists import flattened
from reticent.mine.item_lists import ItemLists
from reticent.mine.occurring import Matches, OccurringPatterns


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BasketPatterns(OccurringPatterns[BasketsLike]):
    reading: Reading = field(default_factory=Reading, repr=False)
    """How the mined data was read, which is how other tables and files will be."""
    notes: tuple[str, ...] = ()

    def as_baskets(self, data: BasketsLike) -> Baskets:
        """Other data as baskets, read as the mined data was."""
        if isinstance(data, Baskets):
            return data
        if isinstance(data, str | os.PathLike) or is_table(data):
            return read_baskets(data, **self.reading)
        return read_baskets(data, missing=self.reading.get("missing", ()))

    def item_lists(self) -> pl.Series:
        """All the items of each pattern."""
        return self.table["items"]

    def names(self) -> pl.Series:
        return braced(self.table["items"]).alias("pattern")

    def evaluate(self, data: BasketsLike) -> pl.DataFrame:
        """Each pattern's `count` and `support` in this data."""
        baskets = self.as_baskets(data)
        counts = ItemLists.of(self.item_lists(), baskets).counts(baskets)
        return self.table.select("items").with_columns(
            count=counts, support=counts / max(len(baskets), 1)
        )

    def _match(self, data: BasketsLike) -> Matches:
        baskets = self.as_baskets(data)
        holders = ItemLists.of(self.item_lists(), baskets).holders(baskets)
        rows = slice(None) if baskets.owners is None else baskets.owners
        return Matches(baskets.to_frame(), len(baskets), holders, rows)


def braced(lists: pl.Series) -> pl.Series:
    return "{" + lists.cast(pl.List(pl.String)).list.join(", ") + "}"


def item_codes(name: str, items: Item | Iterable[Item], baskets: Baskets) -> tuple[int, ...]:
    """The codes of the items that an argument names. A mistyped item must not pass unseen."""
    given = [items] if isinstance(items, str | int) else list(items)
    if not given:
        return ()
    codes = baskets.find(flattened([given])[1])
    if absent := [item for item, code in zip(given, codes, strict=True) if code < 0]:
        raise InputError(
            f"{name} names {listed(absent)}, which no basket holds. Check the spelling and letter "
            "case; an item of a table reads column=value."
        )
    return tuple(np.unique(codes).tolist())


def ignoring(reading: Reading, column: str | None) -> Reading:
    """The same reading, in which a column gives no items."""
    if column is None:
        return reading
    return reading | Reading(ignore=(*names(reading.get("ignore")), column))


def per_basket(baskets: Baskets, column: str, codes: Codes) -> Codes:
    """A code per row of the baskets' table as one per basket."""
    if baskets.owners is None or baskets.source is None:
        return codes
    shared = np.empty(len(baskets), np.int32)
    shared[baskets.owners] = codes
    if (differs := shared[baskets.owners] != codes).any():
        origin = baskets.source.origin
        raise InputError(
            f"{origin.name}, row {origin.row_number(int(differs.argmax()))}, column {column!r} "
            "differs from another row of its basket. Give each basket one value."
        )
    return shared
