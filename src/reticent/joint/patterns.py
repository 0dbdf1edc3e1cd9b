"""Itemsets, and the rules and recommendations that follow from their counts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.io.baskets import Baskets, read_baskets
from reticent.joint import columns
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.results import Outcome, Play
from reticent.joint.summed import Summed
from reticent.mine import association
from reticent.mine.frequent import Itemsets
from reticent.mine.totals import levelwise
from reticent.mine.totals.source import Source


def _miner(holding: Holding, max_length: int | None) -> Callable[[Party], Itemsets]:
    job = holding.job
    if bool(job.items) == bool(job.variables):
        raise InputError("Give the job either `items`, for baskets, or `[variables]`, for a table.")
    if job.items and job.noise:
        raise InputError("With `noise`, describe a table in `[variables]` instead of `items`.")
    features = [] if job.items else holding.features
    labels = {f.name: f"{f.name}=" + f.labels.cast(pl.String) for f in features}
    items: Any = job.items or [item for each in labels.values() for item in each]
    kinds = [at for at, each in enumerate(labels.values()) for _ in each] or None
    source: Callable[[Party], Source[Baskets]]
    if job.holds:
        source = columns.supports(holding, features, items)
    else:
        if job.items:
            own = holding.baskets()
        else:
            records = holding.records(features)
            codes = {f.name: pl.Series(records.codes(f)).replace(-1, None) for f in features}
            cells = [labels[name].gather(places) for name, places in codes.items()]
            own = read_baskets(pl.select(pl.concat_list(cells).list.drop_nulls()).to_series())

        def source(party: Party, /) -> Source[Baskets]:
            return Summed(party, holding, own)

    return lambda party: levelwise.itemsets(
        source(party),
        items=items,
        min_count=job.min_count or (None if job.min_support else job.k),
        min_support=job.min_support,
        max_length=max_length,
        kinds=kinds,
    )


def itemsets(holding: Holding) -> Play:
    mine = _miner(holding, holding.job.max_length)
    return lambda party: Outcome.of(mine(party))


def rules(holding: Holding) -> Play:
    mine = _miner(holding, holding.job.max_length)

    def play(party: Party) -> Outcome:
        found = mine(party)
        single = _singles(found).sort("item")
        # Every part of a frequent set is frequent, so the rules need no basket, only their number.
        nothing = Baskets(
            np.broadcast_to(np.int64(0), found.total + 1),
            np.zeros(0, np.uint32),
            single["item"],
            single["count"].to_numpy(),
        )
        least = holding.job.min_confidence
        return Outcome.of(association.rules(replace(found, baskets=nothing), min_confidence=least))

    return play


def recommendations(holding: Holding) -> Play:
    """For each item, the `top` others by the cosine between their sets of baskets."""
    mine = _miner(holding, 2)

    def play(party: Party) -> Outcome:
        found = mine(party)
        single, pairs = _singles(found), found.table.filter(pl.col("items").list.len() == 2)
        ends = pl.col("items").list.first(), pl.col("items").list.last()
        both = pl.concat(
            pairs.select(item=one, recommended=other, count="count")
            for one, other in (ends, ends[::-1])
        )
        left, right = (
            pl.col(name).replace_strict(single["item"], single["count"]).cast(pl.Float64)
            for name in ("item", "recommended")
        )
        ranked = both.with_columns(similarity=pl.col("count") / (left * right).sqrt()).sort(
            "item", "similarity", "recommended", descending=[False, True, False]
        )
        return Outcome(ranked.filter(pl.int_range(pl.len()).over("item") < holding.job.top))

    return play


def _singles(found: Itemsets) -> pl.DataFrame:
    items = pl.col("items").list
    return found.table.filter(items.len() == 1).select(item=items.first(), count="count")
