"""Recounting a table from its source: true values, sensitive cells, and who fills a cell alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from reticent.check.table_cells import TOTAL, Cells, Tree
from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Facts:
    """The source's rows, and the rules that a table of them claims to meet."""

    labels: Sequence[pl.Series]
    people: Codes
    amounts: Floats
    counts: bool
    min_count: int
    p_percent: float | None
    dominance: tuple[int, float] | None


@dataclass(frozen=True, eq=False)
class Secrets:
    """One entry for each cell, and after those one for each pool."""

    values: Floats
    people: Ints
    below: Floats
    above: Floats
    """How far from its value a reader must think each could be; 0 unless it is sensitive."""
    pools: list[list[int]]
    """Sensitive cells of one line that share a person, and whose sum is sensitive too."""
    shares: pl.DataFrame
    """cell, person, amount."""


def recount(cells: Cells, trees: Sequence[Tree], facts: Facts) -> Secrets:
    shares = _shares(cells, trees, facts)
    judged = _judge(shares, len(cells.keys), facts)
    people = judged["people"].to_numpy()
    sensitive = (judged["above"].to_numpy() > 0).tolist()
    pools = [[c for c in parts if sensitive[c]] for _, parts in cells.sums[: cells.lines]]
    pools = [pool for pool in pools if len(pool) > 1]
    pooled = _judge(_pooled(shares, pools), len(pools), facts)
    apart = pl.Series([int(people[pool].sum()) for pool in pools], dtype=pl.Int64)
    kept = (pooled["above"] > 0) & (pooled["people"] < apart)
    pools = [pool for pool, keep in zip(pools, kept, strict=True) if keep]
    extra = _pooled(shares, pools).with_columns(pl.col("cell") + len(cells.keys))
    judged = pl.concat([judged, pooled.filter(kept)])
    values, people, below, above = (column.to_numpy() for column in judged)
    return Secrets(values, people, below, above, pools, pl.concat([shares, extra]))


def _shares(cells: Cells, trees: Sequence[Tree], facts: Facts) -> pl.DataFrame:
    names = [str(i) for i in range(len(trees))]
    types = [pl.Enum([*tree, TOTAL]) for tree in trees]
    schema = dict(zip(names, types, strict=True))
    # Cells that only tie a ring of tables together come last, and are no part of any table.
    in_tables = 1 + max((max([total, *parts]) for total, parts in cells.sums[: cells.lines]))
    keys = pl.DataFrame(cells.keys[:in_tables], schema, orient="row")
    keys = keys.with_columns(cell=pl.int_range(pl.len()))
    columns = {n: labels.cast(t) for n, labels, t in zip(names, facts.labels, types, strict=True)}
    rows = pl.DataFrame({**columns, "person": facts.people, "amount": facts.amounts}).lazy()
    levels = [_levels(tree) for tree in trees]
    wanted = {
        depths
        for span in cells.spans
        for depths in product(*(range(len(at) if i in span else 1) for i, at in enumerate(levels)))
    }
    parts = [
        rows.with_columns(
            pl.col(name).replace_strict(at[depth], default=None, return_dtype=schema[name])
            for name, at, depth in zip(names, levels, depths, strict=True)
        )
        .join(keys.lazy(), on=names)
        .select("cell", "person", "amount")
        for depths in wanted
    ]
    if pl.Series(facts.people).n_unique() < len(facts.people):
        parts = [part.group_by("cell", "person").agg(pl.col("amount").sum()) for part in parts]
    return pl.concat(parts).collect()


def _levels(tree: Tree) -> list[dict[str, str]]:
    """For each depth below the total, the label there of every category that reaches it."""
    levels: list[dict[str, str]] = []
    for leaf in tree.keys() - tree.values():
        path = [leaf]
        while path[0] != TOTAL:
            path.insert(0, tree[path[0]])
        levels += [{} for _ in range(len(path) - len(levels))]
        for level, label in zip(levels, path, strict=False):
            level[leaf] = label
    if not levels:
        raise InputError("A column of the table has no category besides its total.")
    return levels


def _pooled(shares: pl.DataFrame, pools: list[list[int]]) -> pl.DataFrame:
    pairs = [(number, cell) for number, pool in enumerate(pools) for cell in pool]
    members = pl.DataFrame(pairs, {"pool": pl.Int64, "cell": pl.Int64}, orient="row")
    joined = shares.join(members, on="cell").group_by("pool", "person").agg(pl.col("amount").sum())
    return joined.rename({"pool": "cell"})


def _judge(shares: pl.DataFrame, size: int, facts: Facts) -> pl.DataFrame:
    amount, value, people = pl.col("amount"), pl.col("value"), pl.col("people")
    measures = {"value": amount.sum(), "people": pl.len().cast(pl.Int64)}
    margins = [pl.lit(0.0)]
    if facts.p_percent:
        measures |= {"first": amount.max(), "two": amount.top_k(2).sum()}
        margins.append((facts.p_percent * pl.col("first") - 100 * (value - pl.col("two"))) / 100)
    if facts.dominance:
        n, k = facts.dominance
        measures["top"] = amount.top_k(int(n)).sum()
        margins.append((100 * pl.col("top") - k * value) / k)
    few = people < facts.min_count
    above: pl.Expr
    if facts.counts:
        below = pl.lit(0.0)
        above = pl.when(few).then(pl.max_horizontal(facts.min_count - people, (0.1 * value).ceil()))
    else:
        own = pl.max_horizontal(margins)
        margin = pl.when(own > 0).then(own).when(few).then(0.1 * value)
        below, above = margin.clip(upper_bound=value), margin.clip(lower_bound=1)
    judged = shares.group_by("cell").agg(**measures).with_columns(below=below, above=above)
    every = pl.DataFrame({"cell": np.arange(size)})
    every = every.join(judged, on="cell", how="left", maintain_order="left")
    return every.select("value", "people", "below", "above").fill_null(0)
