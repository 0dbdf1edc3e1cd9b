"""Cases of plans and `rt.ops`."""

from itertools import count
from typing import Any

import polars as pl

import reticent as rt
from benchmarks.cases.case import ONE, QUICK, SLOW, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI

_SEEDS = count()
"""`fold` remembers its last draw, which a timing must not profit from."""


def _judge(train: Any, test: Any) -> Any:
    model = train.pipe(rt.mine.regress, target="cost", columns=["age"], method="linear")
    return model.pipe(rt.ops.evaluate, test).pipe(rt.ops.score, "r2")


def _variant(data: Any, bins: int) -> Any:
    binned = data.pipe(rt.explore.discretize, columns="age", bins=bins)
    return binned.pipe(rt.ops.aggregate, by="age", mean="cost").pipe(rt.ops.score, "cost_mean")


def _heads(data: pl.DataFrame) -> pl.DataFrame:
    return data.head()


PLANS = {
    "source": on(QUICK, "table", **ONE),
    "col": Case(0, lambda d: given("age")),
    "operator": Case(0, lambda d: given(_heads)),
    "algebra.catalogue": Case(0, lambda d: given()),
    "algebra.cross_validated": Case(USUAL, lambda d: given(rt.source(d.table, **ONE), _judge)),
    "algebra.search": Case(
        USUAL, lambda d: given(rt.source(d.table, **ONE), _variant, over={"bins": range(2, 8)})
    ),
}

OPS = {
    "select": Case(QUICK, lambda d: given(d.table, rt.col("age") > 50)),
    "project": on(QUICK, "table", QUASI),
    "aggregate": on(QUICK, "table", by=["ward"], mean=["cost"]),
    "join": Case(QUICK, lambda d: given(d.table, d.table[["id", "a"]].reverse(), on=["id"])),
    "union": Case(QUICK, lambda d: given(d.table, d.table[::2])),
    "difference": Case(QUICK, lambda d: given(d.table, d.table[::2])),
    "combine": Case(QUICK, lambda d: given(d.table[QUASI], d.noisy)),
    "transpose": Case(500, lambda d: given(d.table[["id", *NUMBERS]], column="id")),
    "segment": on(QUICK, "table", by=["ward"]),
    "for_each": Case(QUICK, lambda d: given(rt.ops.segment(d.table, by=["zip"]), len)),
    "repeat_until": on(QUICK, "table", lambda rows: rows[::2], until=lambda _, rows: len(rows) < 9),
    "fold": Case(QUICK, lambda d: given(d.table, index=1, seed=next(_SEEDS))),
    "shuffle": on(QUICK, "table", ["ill"]),
    "score": on(QUICK, "table", "cost"),
    "to_table": on(0, "itemsets"),
    "attribute": on(0, "itemsets", "total"),
    "average": Case(0, lambda d: given(1.0, [2.0, 3.0])),
    "pair": Case(0, lambda d: given(1, 2)),
    "extend": Case(SLOW, lambda d: given(d.baskets, d.itemsets)),
    "reduce": Case(USUAL, lambda d: given(d.baskets, d.itemsets)),
    "evaluate": Case(USUAL, lambda d: given(d.itemsets, d.baskets)),
    "compare": Case(USUAL, lambda d: given(d.itemsets, d.itemsets)),
    "rank": on(USUAL, "itemsets", by="count", top=10),
    "at_least": on(USUAL, "itemsets", min_support=0.05),
    "select_patterns": Case(USUAL, lambda d: given(d.itemsets, rt.col("items") > 1)),
    "accuracy": Case(SLOW, lambda d: given(d.model, d.table)),
    "agreement": Case(USUAL, lambda d: given(d.clusters, d.clusters)),
    "generate": Case(USUAL, lambda d: given(d.clusters, rows=d.size)),
    "coarsen": on(QUICK, "numbers", size=2),
    "distance": Case(0, lambda d: given(d.numbers[0], d.numbers[1])),
    "nearest": Case(QUICK, lambda d: given(d.numbers, d.noisy[0])),
    "contains": Case(QUICK, lambda d: given(d.numbers, d.noisy[0])),
}

CASES = under("rt", PLANS) | under("rt.ops", OPS)
