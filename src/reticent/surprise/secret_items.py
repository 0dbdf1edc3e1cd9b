"""Tiles, released while who holds some items, or how many do, stays secret."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.errors import InputError, PrivacyError
from reticent.io.baskets import BasketsLike, Item, Reading, read_baskets
from reticent.io.lists import as_lists
from reticent.mine.basket_patterns import ignoring, item_codes
from reticent.protect.basket_people import people_per_basket
from reticent.surprise import tiling
from reticent.surprise.discretion import Discreet, Strategy, Tactics, levels, release
from reticent.surprise.exposure import (
    Limit,
    Measure,
    count_secret,
    frequency,
    holders_secret,
)
from reticent.surprise.matrix_model import MatrixBeliefs, MatrixPrior, Tile
from reticent.surprise.ranking import require_top
from reticent.surprise.refitting import refitted_matrix

_MEANING = "Its items are present in, or absent from, the baskets listed, and perhaps others."


def discreet_tiles(
    baskets: BasketsLike,
    *,
    secret: Sequence[Item],
    bound: float,
    aspect: Literal["holders", "frequency"] = "holders",
    measure: Measure = "gain",
    within: tuple[float, float] | None = None,
    strategy: Strategy = "conceal",
    top: int = 10,
    prior: MatrixPrior | None = None,
    beliefs: MatrixBeliefs | None = None,
    min_count: int | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
    **reading: Unpack[Reading],
) -> Discreet:
    """Release tiles, while it stays a surprise who holds some items, or how many baskets do.

    A tile names its `baskets` by position, so it is for a reader who may know the baskets apart.
    The other arguments are those of `discreet_communities` and `tiles`.

    Args:
        secret: An item, or items that are sensitive together.
        aspect: "holders" bounds the measure for each person who has them; "frequency" bounds it
            for the number of baskets. For one item, the prior is then the "density".
    """
    limit, top = Limit(measure, bound), require_top(top)
    require_choice("aspect", aspect, ("holders", "frequency"))
    data = read_baskets(baskets, **ignoring(reading, person))
    people = people_per_basket(data, person, one_row_per_person)
    items = np.array(item_codes("secret", secret, data), np.int64)
    if not len(items) or not (held := np.all([data.holding(at) for at in items], axis=0)).any():
        raise InputError("No basket holds all the items in secret, so there is nothing to keep.")
    if within is not None and aspect == "holders":
        raise InputError('within goes with aspect="frequency".')
    is_margin = aspect == "frequency" and len(items) == 1
    if is_margin and beliefs is None:
        prior = prior or "density"
    beliefs, search = tiling.prepared(data, prior, (), beliefs, min_count, 2)
    if is_margin and beliefs.by_margins:
        raise PrivacyError(
            "A reader who knows the margins knows how many baskets hold an item. If yours does "
            'not, use prior="density".'
        )

    def is_secret(tile: Tile) -> bool:
        return aspect == "frequency" and not len(tile.zeros) and set(tile.columns) == set(items)

    def weaker(_reader: MatrixBeliefs, tile: Tile) -> Iterator[Tile]:
        for item in np.intersect1d(tile.columns, items)[: None if len(tile.columns) > 2 else 0]:
            yield Tile(tile.rows, tile.columns[tile.columns != item])
        for count in levels(2, len(tile.rows) - 1):
            yield Tile(tile.rows[:count], tile.columns)

    def offsets(reader: MatrixBeliefs, _tile: Tile) -> Iterator[Tile]:
        """That the baskets likeliest to hold the rarest secret item do not."""
        item = items[[data.counts[items].argmin()]]
        lacking = np.flatnonzero(~data.holding(item[0]))
        lacking = lacking[np.argsort(-reader.probability(lacking, item), stable=True)]
        for count in levels(1, (len(lacking) - 1) * (aspect == "frequency")):
            rows = np.sort(lacking[:count])
            yield Tile(rows, item, np.column_stack([rows, item.repeat(count)]))

    def described(found: Sequence[Tile]) -> pl.DataFrame:
        table = tiling.described(found, data)
        rows = pl.Series(np.concatenate([items[:0], *(tile.rows for tile in found)]))
        kinds = ["absent" if len(tile.zeros) else "present" for tile in found]
        return table.with_columns(
            kind=pl.Series(kinds, dtype=pl.String),
            baskets=as_lists(rows, table["count"].to_numpy()),
        )

    if aspect == "holders":
        kept, words = holders_secret(items, held, people.codes), "any holder's having certain items"
    else:
        kept = count_secret(partial(frequency, items=items), int(held.sum()), within, limit)
        words = "the number of baskets that hold certain items"
    return release(
        search.tiles(beliefs, noisy=False),
        beliefs,
        [kept, lambda reader: kept(refitted_matrix(reader))],
        Tactics(search.code.of, is_secret, weaker, offsets, _MEANING),
        described,
        limit=limit,
        strategy=strategy,
        top=top,
        aspect=words,
    )
