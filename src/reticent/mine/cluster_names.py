"""Naming each cluster by the terms of a hierarchy that it is enriched in."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.stats import false_discovery_control, hypergeom

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Ints
from reticent.core.columns import encode
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.hierarchies.ladder import Ladder
from reticent.io.cells import without_missing
from reticent.io.lists import flattened
from reticent.io.load import TableLike, load
from reticent.mine.clustering import NOISE, Clusters, labels_for


@dataclass(frozen=True, eq=False, repr=False)
class ClusterNames(Result):
    """`table` has each `cluster`'s enriched terms, the most significant first.

    `count` of its `rows` fall under the `term`, and `overall` rows do in the whole table.
    """

    table: pl.DataFrame
    names: dict[int, str | None]
    """Each cluster's best term, or None if it is enriched in nothing."""

    def summary(self) -> str:
        return "\n".join(f"Cluster {n}: {name or 'no term'}" for n, name in self.names.items())


def name_clusters(
    clusters: Clusters,
    data: TableLike,
    *,
    column: str,
    hierarchy: HierarchyLike = None,
    missing: Sequence[str] = (),
    top: int = 3,
    false_discovery_rate: float = 0.05,
) -> ClusterNames:
    """Find the terms, at any level of a hierarchy, that a cluster holds more often than chance.

    Each pair of a cluster and a term gets a hypergeometric test, and all are corrected together
    by Benjamini and Hochberg's method. Rows without a term are left out.

    Args:
        clusters: The clustering.
        data: A table with the columns that were clustered, or else with the same rows in order.
        column: Each row's term, such as a diagnosis, or a list of terms.
        hierarchy: A `Hierarchy`, a built-in one's name or a file; by default, one that suits.
        missing: Codes that stand for no term, besides the empty cell.
        top: The most terms for a cluster.
        false_discovery_rate: The largest `q_value` to report.
    """
    require_number("top", top, least=1, whole=True)
    require_number("false_discovery_rate", false_discovery_rate, above=0, most=1)
    # Terms stay as written: 250.10 and 250.1 are two diagnoses.
    table = load(data, expect=[column])
    with ThreadPoolExecutor(1) as beside:
        labels = beside.submit(labels_for, clusters, data)
        owners, ladder = _terms(table, column, hierarchy, names(missing))
    under = _memberships(owners, ladder, labels.result())
    weight = pl.col("weight").sum()
    sizes = under.unique("row").group_by("cluster").agg(rows=weight)
    total = int(sizes["rows"].sum())
    # Terms that cover the same rows are one test, under the finest name.
    terms = under.group_by("level", "term").agg(pl.col("row").sort(), overall=weight)
    terms = terms.sort("level", "term").unique("row", keep="first", maintain_order=True)
    terms = terms.drop("row").filter(pl.col("overall") < total)
    pairs = under.group_by("cluster", "level", "term").agg(count=weight)
    pairs = pairs.join(terms, ["level", "term"])
    pairs = pairs.join(sizes, "cluster").filter(pl.col("cluster") != NOISE)
    pairs = pairs.select("cluster", "term", pl.col("level", "count", "rows", "overall").cast(int))
    count, rows, overall = pairs["count", "rows", "overall"].to_numpy().T
    p = hypergeom.sf(count - 1, total, overall, rows)
    # A term that a cluster lacks was tested too.
    lacking = np.ones(terms.height * int((sizes["cluster"] != NOISE).sum()) - len(p))
    q = false_discovery_control(np.append(p, lacking))[: len(p)] if len(p) else p
    found = (
        pairs.with_columns(lift=count * total / (rows * overall), p_value=p, q_value=q)
        .filter(pl.col("q_value") <= false_discovery_rate, pl.col("lift") > 1)
        .sort("cluster", "p_value", -pl.col("count") * pl.col("lift").log(), "level", "term")
        .filter(pl.int_range(pl.len()).over("cluster") < top)
    )
    best = dict(found.unique("cluster", keep="first")["cluster", "term"].rows())
    return ClusterNames(found, {n: best.get(n) for n in clusters.table["cluster"] if n != NOISE})


def _terms(
    table: Table, column: str, hierarchy: HierarchyLike, missing: Sequence[str]
) -> tuple[Ints | None, Ladder]:
    """Each term's row, if rows hold lists, and the terms in their hierarchy."""
    cells, owners, origin = table.frame[table.resolve(column)], None, table.origin
    if cells.dtype in (pl.List, pl.Array):
        lengths, cells = flattened(cells)
        owners = np.arange(len(lengths)).repeat(lengths)
        origin = origin.take(owners)
    leaves = encode(cells, origin)
    if missing:
        leaves = leaves.relabel(without_missing(leaves.values, missing))
    if not leaves.values.count():
        raise InputError(f"Column {cells.name!r} is empty, so it cannot name a cluster.")
    return owners, fit(hierarchy, leaves)


def _memberships(owners: Ints | None, ladder: Ladder, labels: Ints) -> pl.DataFrame:
    """Each row with its cluster and every term above its own. It stands for `weight` like rows."""
    leaves = ladder.column
    if owners is not None:
        rows = pl.DataFrame({"row": owners, "cluster": labels[owners], "leaf": leaves.codes})
        rows = rows.with_columns(weight=1)
    else:
        span = int(labels.max()) - NOISE + 1
        pairs = pl.Series("row", leaves.codes * np.int64(span) + (labels - NOISE))
        rows = pairs.value_counts(name="weight").with_columns(
            cluster=pl.col("row") % span + NOISE, leaf=pl.col("row") // span
        )
    rows = rows.filter(pl.col("leaf") < leaves.values.count())
    levels = [
        rows.drop("leaf").with_columns(term=level.labels[level.codes[rows["leaf"]]], level=number)
        for number, level in enumerate(ladder.levels)
    ]
    return pl.concat(levels).drop_nulls().unique()
