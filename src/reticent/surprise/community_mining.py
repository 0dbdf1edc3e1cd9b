"""Communities: sets of nodes with more edges among them than the analyst expects, or fewer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.limits import MAX_BELIEF_GROUPS
from reticent.io.lists import as_lists
from reticent.mine.basket_patterns import braced
from reticent.mine.occurring import Matches, OccurringPatterns
from reticent.report.words import count
from reticent.surprise.community_search import CommunitySearch
from reticent.surprise.drawable import Drawable
from reticent.surprise.graph import Attribute, Graph, GraphLike, Node, Subgraph, read_graph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior, declared, graph_beliefs
from reticent.surprise.ranking import require_beliefs, require_top, shown

if TYPE_CHECKING:
    from reticent.report.figures import Chart

_SIDES = {"dense": (True,), "sparse": (False,), "both": (True, False)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Communities(OccurringPatterns[GraphLike], Drawable):
    """`table` has each subgraph's `nodes`, their `count`, its `edges` and its measures.

    `extend` and `filter` give a graph's table of nodes.
    """

    patterns: tuple[Subgraph, ...]
    """In the order of `step`."""
    beliefs: GraphBeliefs
    """Those of an analyst who has seen all the subgraphs."""
    graph: Graph

    def summary(self) -> str:
        return (
            f"{count(self.table.height, 'subgraph')} of a network of {self.total:,} nodes, for "
            f"{self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The first twelve subgraphs, in the adjacency matrix."""
        from reticent.surprise.plotting import communities_chart

        return communities_chart(self)

    def names(self) -> pl.Series:
        return braced(self.table["nodes"]).alias("pattern")

    def evaluate(self, data: GraphLike) -> pl.DataFrame:
        """How many of each subgraph's nodes this graph has, and how many edges among them."""
        graph = self._read(data)
        places = [np.flatnonzero(held) for held in self._match(graph).holders]
        return self.table.select("nodes").with_columns(
            count=np.array([len(nodes) for nodes in places], np.int64),
            edges=np.array([graph.edges_among(nodes) for nodes in places], np.int64),
        )

    def _read(self, data: GraphLike) -> Graph:
        return read_graph(data, directed=self.graph.directed)

    def _match(self, data: GraphLike) -> Matches:
        graph = self._read(data)
        ids, lists = graph.ids.cast(pl.String), self.table["nodes"].cast(pl.List(pl.String))
        holders = (ids.is_in(nodes).to_numpy() for nodes in lists.to_list())
        return Matches(graph.nodes, len(graph), holders)


def communities(
    graph: GraphLike,
    *,
    top: int = 10,
    prior: GraphPrior | None = None,
    blocks: Attribute | None = None,
    assortative: Attribute | None = None,
    known: Sequence[Iterable[Node]] = (),
    beliefs: GraphBeliefs | None = None,
    kind: Literal["dense", "sparse", "both"] = "dense",
    max_size: int = 500,
    directed: bool | None = None,
) -> Communities:
    """Find the sets of nodes that tell the most for their length, each given those before it.

    Args:
        graph: A GML file or edge list, pairs of nodes, or a table with a row per edge.
        top: The number of subgraphs.
        prior: What the analyst knows: the "degrees", which is the default, or only the "density".
        blocks: An attribute. They know the number of edges between each two of its values.
        assortative: An attribute. They know the number of edges at each distance in it.
        known: Communities that they know already.
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `graph_beliefs`.
        kind: Whether to look for more edges than expected, for fewer, or for both.
        max_size: The most nodes in a subgraph.
        directed: Whether an edge leads one way. By default only if a GML file says so.
    """
    top = require_top(top)
    require_choice("kind", kind, _SIDES)
    require_number("max_size", max_size, least=2, most=MAX_BELIEF_GROUPS, whole=True)
    graph = read_graph(graph, directed=directed)
    beliefs = declared(prepared(graph, beliefs, prior, blocks, assortative), graph, known)
    search = CommunitySearch(graph, int(max_size))
    found, measures, after = shown(
        search.subgraphs(beliefs, _SIDES[kind]), beliefs, top, search.length
    )
    table = described(found, graph).with_columns(support=pl.col("count") / len(graph))
    return Communities(
        table.hstack(measures), len(graph), patterns=found, beliefs=after, graph=graph
    )


def prepared(
    graph: Graph,
    beliefs: GraphBeliefs | None,
    prior: GraphPrior | None,
    blocks: Attribute | None = None,
    assortative: Attribute | None = None,
) -> GraphBeliefs:
    if beliefs is None:
        return graph_beliefs(
            graph, prior=prior or "degrees", blocks=blocks, assortative=assortative
        )
    require_beliefs(beliefs, GraphBeliefs, prior=prior, blocks=blocks, assortative=assortative)
    beliefs.require_about(graph)
    return beliefs


def described(found: Sequence[Subgraph], graph: Graph) -> pl.DataFrame:
    sizes = np.array([len(pattern.nodes) for pattern in found], np.int64)
    nodes = np.concatenate([sizes[:0], *(pattern.nodes for pattern in found)])
    kinds = ["dense" if pattern.dense else "sparse" for pattern in found]
    return pl.DataFrame(
        {
            "nodes": as_lists(graph.ids.gather(nodes), sizes),
            "kind": pl.Series(kinds, dtype=pl.String),
            "count": sizes,
            "edges": pl.Series([pattern.edges for pattern in found], dtype=pl.Int64),
        }
    )
