"""A network's backbone: the most surprising edges that keep it connected."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from reticent.core.arguments import require_number
from reticent.core.errors import InputError
from reticent.surprise.drawable import Drawable
from reticent.surprise.graph import Attribute, Graph, GraphLike, Node, read_graph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior
from reticent.surprise.networks.edge_model import EdgeBeliefs, Edges, edge_beliefs

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class Backbone(Drawable):
    """`table` has each edge's `source`, `target`, `information`, and whether it is `spanning`."""

    table: pl.DataFrame
    pattern: Edges
    beliefs: EdgeBeliefs
    """Those of an analyst who has seen the backbone."""
    graph: Graph

    def summary(self) -> str:
        return (
            f"{self.table.height:,} of a network's {len(self.graph.pairs):,} edges, which tell "
            f"{self.table['information'].sum():,.0f} bits to {self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The backbone over the other edges, around its most surprising one."""
        from reticent.surprise.networks.diagrams import backbone_chart

        return backbone_chart(self.graph, self.pattern.pairs)


def backbone(
    graph: GraphLike,
    *,
    edges: int | None = None,
    prior: GraphPrior | None = None,
    blocks: Attribute | None = None,
    assortative: Attribute | None = None,
    known: Sequence[Sequence[Node]] = (),
    beliefs: EdgeBeliefs | GraphBeliefs | None = None,
    directed: bool | None = None,
) -> Backbone:
    """Keep the edges that tell the most, among the sets that leave a network as connected as it is.

    Args:
        graph: A GML file or edge list, pairs of nodes, or a table with a row per edge.
        edges: How many to keep. By default the fewest that connect it, in either direction.
        prior: What the analyst knows: the "degrees", which is the default, or only the "density".
        blocks: An attribute. They know the number of edges between each two of its values.
        assortative: An attribute. They know the number of edges at each distance in it.
        known: Edges that they know. These connect their nodes, and are not reported.
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `graph_beliefs`.
        directed: Whether an edge leads one way. By default only if a GML file says so.
    """
    if edges is not None:
        require_number("edges", edges, least=0, whole=True)
    graph = read_graph(graph, directed=directed)
    before = edge_beliefs(graph, beliefs, prior, blocks, assortative, known)
    pairs = graph.pairs
    bits, new = before.bits(pairs), ~before.knows(pairs)
    order = np.lexsort((-bits, new))
    pairs, bits, new = pairs[order], bits[order], new[order]
    ranks = csr_array((np.arange(1.0, len(pairs) + 1), tuple(pairs.T)), graph.adjacency.shape)
    spanning = np.zeros(len(pairs), np.bool_)
    spanning[minimum_spanning_tree(ranks).data.astype(np.int64) - 1] = True
    kept = spanning & new
    if edges is not None:
        if edges < (least := int(kept.sum())):
            raise InputError(
                f"It takes {least:,} edges to keep this network connected. Allow more."
            )
        kept[np.flatnonzero(new & ~spanning)[: int(edges) - least]] = True
    source, target = (graph.ids.gather(side) for side in pairs[kept].T)
    table = pl.DataFrame(
        {"source": source, "target": target, "information": bits[kept], "spanning": spanning[kept]}
    )
    return Backbone(table, pattern := Edges(pairs[kept]), before.update(pattern), graph)
