"""Cohesive subgraphs: nodes close to each other whose counts are exceptional."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BELIEF_COLUMNS, MAX_TREE_DEPTH
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.features import holds_numbers, numbers, read_table
from reticent.surprise.drawable import Drawable
from reticent.surprise.graph import Graph, GraphLike, read_graph
from reticent.surprise.networks.cohesive_search import CohesiveSearch, hop_balls
from reticent.surprise.networks.count_model import CountBeliefs, Exceptional, count_beliefs
from reticent.surprise.ranking import measures, require_beliefs, require_top

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class CohesiveSubgraphs(Drawable):
    """`table` has each subgraph's `nodes`, its `high` and `low` attributes, and its measures.

    The nodes are all those within `radii` edges of each of the `centres`, but the `exceptions`.
    """

    table: pl.DataFrame
    patterns: tuple[Exceptional, ...]
    beliefs: CountBeliefs
    """Those of an analyst who has seen all the subgraphs."""
    graph: Graph

    def summary(self) -> str:
        return (
            f"{self.table.height:,} cohesive subgraphs of a network of {len(self.graph):,} nodes, "
            f"for {self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The first six subgraphs, in the part of the network around them."""
        from reticent.surprise.networks.diagrams import subgraphs_chart

        labels = [
            ", ".join([*(f"high {name}" for name in high), *(f"low {name}" for name in low)])
            for high, low in self.table.select("high", "low").iter_rows()
        ]
        return subgraphs_chart(self.graph, [pattern.nodes for pattern in self.patterns], labels)


def cohesive_subgraphs(
    graph: GraphLike,
    *,
    counts: TableLike | None = None,
    node: str = "id",
    columns: str | Sequence[str] | None = None,
    top: int = 5,
    radius: int = 2,
    min_size: int = 3,
    width: int = 20,
    prior: Literal["margins", "columns"] | None = None,
    beliefs: CountBeliefs | None = None,
) -> CohesiveSubgraphs:
    """Find nodes that are close to each other and have unusually high or low counts.

    Args:
        graph: A GML file or edge list, pairs of nodes, or a table. Directions are ignored.
        counts: A table with a row for each node. By default the attributes in the graph's file.
        node: The column of `counts` that names the node.
        columns: Its columns of counts. By default all others that hold numbers.
        top: The number of subgraphs, each found given those before it.
        radius: The most edges from a ball's centre to its members.
        min_size: The fewest nodes in a subgraph.
        width: The candidates that the search keeps. Wider is slower and more thorough.
        prior: Whether the analyst knows the totals of nodes and columns, the "margins", which is
            the default; or only those of the "columns".
        beliefs: In place of a prior: the `beliefs` of an earlier result.
    """
    top = require_top(top)
    require_number("radius", radius, least=1, most=MAX_TREE_DEPTH, whole=True)
    require_number("min_size", min_size, least=1, whole=True)
    require_number("width", width, least=1, whole=True)
    graph = read_graph(graph)
    chosen, values = _read_counts(graph, counts, node, columns)
    if beliefs is None:
        require_choice("prior", prior := prior or "margins", ("margins", "columns"))
        beliefs = count_beliefs(graph.ids, chosen, values, prior)
    else:
        require_beliefs(beliefs, CountBeliefs, prior=prior)
    if beliefs.columns != chosen or not beliefs.ids.equals(graph.ids):
        raise InputError("These beliefs are about other nodes or columns. Leave them out.")
    balls = hop_balls(graph, int(radius))
    search = CohesiveSearch(balls, beliefs.extremes(values), int(min_size), int(width))
    found: list[Exceptional] = []
    rows, bits, lengths = [], [], []
    while len(found) < top and (best := search.best(beliefs.told())):
        pattern, where = best
        radii, centres = np.divmod(where.balls, len(graph))
        sets = (pattern.nodes, centres, np.setdiff1d(where.region, pattern.nodes))
        nodes, around, exceptions = (graph.ids.gather(each).to_list() for each in sets)
        sides = ([chosen[t // 2] for t in pattern.tails if t % 2 == side] for side in (0, 1))
        rows.append((nodes, len(nodes), *sides, around, (radii + 1).tolist(), exceptions))
        found.append(pattern)
        bits.append(beliefs.information(pattern))
        lengths.append(search.length(pattern, where))
        beliefs = beliefs.update(pattern)
    ids, texts = pl.List(graph.ids.dtype), pl.List(pl.String)
    schema = pl.Schema(
        {"nodes": ids, "count": pl.Int64(), "high": texts, "low": texts, "centres": ids}
        | {"radii": pl.List(pl.Int64), "exceptions": ids}
    )
    table = pl.DataFrame(rows, schema, orient="row").hstack(measures(bits, lengths))
    return CohesiveSubgraphs(table, tuple(found), beliefs, graph)


def _read_counts(
    graph: Graph, counts: TableLike | None, node: str, columns: str | Sequence[str] | None
) -> tuple[tuple[str, ...], Floats]:
    table = Table(graph.nodes) if counts is None else read_table(counts, node, columns)
    node = table.resolve(node)
    chosen = tuple(dict.fromkeys(map(table.resolve, names(columns)))) or tuple(
        name for name in table.frame.columns if name != node and holds_numbers(table, name)
    )
    if not 0 < len(chosen) <= MAX_BELIEF_COLUMNS:
        raise InputError(f"Give counts: a table with 1 to {MAX_BELIEF_COLUMNS:,} columns of them.")
    places = graph.find(table.frame[node])
    if len(np.unique(places)) != len(graph) or len(places) != len(graph):
        raise InputError(f"counts needs exactly one row for each of the {len(graph):,} nodes.")
    values = np.column_stack([numbers(table, name) for name in chosen])
    if len(wrong := np.argwhere(~(values >= 0) | (values % 1 != 0))):
        row, name = table.origin.row_number(int(wrong[0, 0])), chosen[wrong[0, 1]]
        raise InputError(
            f"{table.origin.name}, row {row}, column {name!r} is not a whole number of 0 or more. "
            "Correct it, or name the columns of counts with columns=."
        )
    return chosen, values[np.argsort(places)]
