"""Connecting trees: how chosen nodes are related, along the edges that tell the most."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TREE_DEPTH, MAX_TREE_NODES
from reticent.surprise.drawable import Drawable
from reticent.surprise.graph import Attribute, Graph, GraphLike, Node, read_graph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior
from reticent.surprise.networks.edge_model import EdgeBeliefs, Edges, edge_beliefs
from reticent.surprise.networks.tree_search import tree_length, trees
from reticent.surprise.ranking import require_top, shown

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class ConnectingTrees(Drawable):
    """`table` has each tree's `root`, its edges as `parents` and `children`, and its measures."""

    table: pl.DataFrame
    patterns: tuple[Edges, ...]
    beliefs: EdgeBeliefs
    """Those of an analyst who has seen all the trees."""
    graph: Graph
    chosen: Ints

    def summary(self) -> str:
        return (
            f"{self.table.height:,} trees that connect {len(self.chosen)} nodes, for "
            f"{self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The first four trees, with the chosen nodes marked."""
        from reticent.surprise.networks.diagrams import trees_chart

        return trees_chart(self.graph, [tree.pairs for tree in self.patterns], self.chosen)


def connecting_trees(
    graph: GraphLike,
    *,
    nodes: Iterable[Node],
    top: int = 1,
    max_depth: int | None = None,
    prior: GraphPrior | None = None,
    blocks: Attribute | None = None,
    assortative: Attribute | None = None,
    known: Sequence[Sequence[Node]] = (),
    beliefs: EdgeBeliefs | GraphBeliefs | None = None,
    directed: bool | None = None,
) -> ConnectingTrees:
    """Connect some nodes by the trees that tell the most for their length.

    Args:
        graph: A GML file or edge list, pairs of nodes, or a table with a row per edge.
        nodes: The nodes to connect. Every leaf is one of them.
        top: The number of trees, each found given those before it.
        max_depth: The most edges from the root to a leaf. By default one more than is needed.
        prior: What the analyst knows: the "degrees", which is the default, or only the "density".
        blocks: An attribute. They know the number of edges between each two of its values.
        assortative: An attribute, such as a year. They know the edges at each distance in it.
        known: Edges that they know. A tree may use them, but gains nothing by it.
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `graph_beliefs`.
        directed: Whether edges lead one way, from parent to child. By default as a GML file says.
    """
    top = require_top(top)
    if max_depth is not None:
        require_number("max_depth", max_depth, least=1, most=MAX_TREE_DEPTH, whole=True)
    graph = read_graph(graph, directed=directed)
    listed = isinstance(nodes, Iterable) and not isinstance(nodes, str)
    chosen = np.unique(graph.find(list(nodes)) if listed else np.zeros(0, np.int64))
    if not 2 <= len(chosen) <= MAX_TREE_NODES:
        raise InputError(f"nodes must be a list of 2 to {MAX_TREE_NODES} different nodes.")
    before = edge_beliefs(graph, beliefs, prior, blocks, assortative, known)
    found, measures, after = shown(
        trees(graph, chosen, before, max_depth and int(max_depth)),
        before,
        top,
        lambda tree: tree_length(len(tree.pairs) + 1, len(chosen), len(graph)),
    )
    rows = [[graph.ids.gather(side).to_list() for side in tree.pairs.T] for tree in found]
    schema = dict.fromkeys(("parents", "children"), pl.List(graph.ids.dtype))
    table = pl.DataFrame(rows, schema, orient="row")
    table = table.select(pl.col("parents").list.first().alias("root"), pl.all())
    return ConnectingTrees(table.hstack(measures), found, after, graph, chosen)
