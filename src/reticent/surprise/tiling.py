"""Tiles: sets of items that go together in more baskets than the analyst expects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.io.baskets import Baskets, BasketsLike, Item, Reading, read_baskets
from reticent.mine.basket_patterns import BasketPatterns
from reticent.mine.item_lists import ItemLists
from reticent.surprise.drawable import Drawable
from reticent.surprise.matrix_model import (
    MatrixBeliefs,
    MatrixPrior,
    Tile,
    declared,
    matrix_beliefs,
)
from reticent.surprise.ranking import require_beliefs, require_top, shown
from reticent.surprise.tile_search import TileSearch

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tiles(BasketPatterns, Drawable):
    """`table` has each tile's `items`, the `count` of its baskets, its `zeros` and its measures.

    On other data, a tile occurs in the baskets that hold all its items.
    """

    patterns: tuple[Tile, ...]
    """In the order of `step`."""
    beliefs: MatrixBeliefs
    """Those of an analyst who has seen all the tiles."""
    baskets: Baskets
    min_count: int

    def summary(self) -> str:
        found = (
            f"{self.table.height:,} tiles of at least {self.min_count:,} of {self.total:,} "
            f"baskets, for {self.beliefs.prior}."
        )
        return "\n".join([found, *self.notes])

    def plot(self) -> "Chart":
        """The first twelve tiles, in the matrix of items and baskets."""
        from reticent.surprise.plotting import tiles_chart

        return tiles_chart(self)

    def names(self) -> pl.Series:
        # Noisy tiles may share their items.
        names = super().names()
        numbered = names + " (" + self.table["step"].cast(pl.String) + ")"
        return names.zip_with(names.is_first_distinct(), numbered)


def tiles(
    baskets: BasketsLike,
    *,
    top: int = 10,
    prior: MatrixPrior | None = None,
    known: Sequence[Iterable[Item]] = (),
    beliefs: MatrixBeliefs | None = None,
    noisy: bool = False,
    min_count: int | None = None,
    min_length: int = 2,
    **reading: Unpack[Reading],
) -> Tiles:
    """Find the sets of items that tell the most for their length, each given those before it.

    Args:
        baskets: Lists of items, a file of one basket a line, or a table.
        top: The number of tiles.
        prior: What the analyst knows: the "margins" (each basket's size and each item's count),
            which is the default, or only the "density".
        known: Itemsets that they know already.
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `matrix_beliefs`.
        noisy: Let a tile take in baskets that lack some of its items.
        min_count: The fewest baskets in a tile. By default, as few as leave at most a million
            closed itemsets to choose from.
        min_length: The fewest items in a tile.
        reading: How to read a table or file: see `rt.mine.read_baskets`.
    """
    top = require_top(top)
    baskets = read_baskets(baskets, **reading)
    beliefs, search = prepared(baskets, prior, known, beliefs, min_count, min_length)
    found, measures, after = shown(search.tiles(beliefs, noisy=noisy), beliefs, top, search.code.of)
    table = described(found, baskets).with_columns(
        support=pl.col("count") / len(baskets),
        zeros=pl.Series([len(tile.zeros) for tile in found], dtype=pl.Int64),
    )
    return Tiles(
        table.hstack(measures),
        len(baskets),
        patterns=found,
        beliefs=after,
        baskets=baskets,
        min_count=search.min_count,
        reading=reading,
        notes=baskets.notes,
    )


def prepared(
    baskets: Baskets,
    prior: MatrixPrior | None,
    known: Sequence[Iterable[Item]],
    beliefs: MatrixBeliefs | None,
    min_count: int | None,
    min_length: int,
) -> tuple[MatrixBeliefs, TileSearch]:
    require_number("min_length", min_length, least=1, most=2**31, whole=True)
    if min_count is not None:
        require_number("min_count", min_count, least=1, most=2**31, whole=True)
    if beliefs is None:
        beliefs = matrix_beliefs(baskets, prior=prior or "margins")
    else:
        require_beliefs(beliefs, MatrixBeliefs, prior=prior)
        beliefs.require_about(baskets)
    beliefs = declared(beliefs, baskets, known)
    return beliefs, TileSearch(baskets, min_count and int(min_count), int(min_length))


def described(found: Sequence[Tile], baskets: Baskets) -> pl.DataFrame:
    widths = np.array([len(tile.columns) for tile in found], np.int64)
    codes = np.concatenate([widths[:0], *(tile.columns for tile in found)])
    counts = pl.Series([len(tile.rows) for tile in found], dtype=pl.Int64)
    return pl.DataFrame(
        {"items": ItemLists.sized(widths, codes).to_series(baskets), "count": counts}
    )
