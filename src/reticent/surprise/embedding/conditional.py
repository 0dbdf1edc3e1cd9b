"""Conditional network embedding: points that hold only what the prior does not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import expit

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_EMBEDDING_DIMENSIONS, MAX_EMBEDDING_STEPS
from reticent.surprise.beliefs import generator
from reticent.surprise.community_mining import prepared
from reticent.surprise.drawable import Drawable
from reticent.surprise.embedding.fitting import CERTAIN, DECAY, LIFT, fit_points
from reticent.surprise.graph import Attribute, Graph, GraphLike, Node, read_graph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior, declared
from reticent.surprise.networks.pairs import Pairs, node_pairs
from reticent.surprise.ranking import require_top

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Drawable):
    """`table` has each node's `id` and its coordinates `x1`, `x2` and so on."""

    table: pl.DataFrame
    points: Floats
    beliefs: GraphBeliefs
    """The prior, which the points add to."""
    graph: Graph

    def summary(self) -> str:
        count, width = self.points.shape
        return f"{count:,} nodes in {width} dimensions, for {self.beliefs.prior}."

    def link_probability(self, pairs: Pairs) -> Floats:
        """The chance of an edge for each of n x 2 node ids. A node has no edge to itself.

        Where ids are whole numbers, one that the graph lacks is a node with no edge yet. It has
        no point, and gets the prior's chances for the node of lowest degree.
        """
        ends = node_pairs(pairs)
        if self.graph.ids.dtype.is_integer() and ends.dtype.is_integer():
            found = ends.replace_strict(self.graph.ids, np.arange(len(self.graph)), default=-1)
            places = found.cast(pl.Int64).to_numpy()
        else:
            places = self.graph.find(ends) if len(ends) else np.zeros(0, np.int64)
        places = places.reshape(-1, 2)
        degrees = np.diff(self.graph.adjacency.indptr)
        stand_in = np.where(degrees > 0, degrees, len(degrees)).argmin()
        sources, targets = np.where(places < 0, stand_in, places).T
        chances = self._chances(sources, targets, places.min(axis=1) >= 0)
        return np.asarray(chances * (ends.gather_every(2) != ends.gather_every(2, 1)).to_numpy())

    def likely_links(self, node: Node, *, top: int = 10) -> pl.DataFrame:
        """The nodes most likely to be linked to this one, among those that are not."""
        own = self.graph.find([node])
        linked = np.append(self.graph.adjacency[own].indices, own)
        others = np.setdiff1d(np.arange(len(self.graph)), linked)
        chances = self._chances(own, others, True)
        best = np.argsort(-chances, stable=True)[: require_top(top)]
        return pl.DataFrame({"id": self.graph.ids.gather(others[best]), "chance": chances[best]})

    def plot(self, *, by: Attribute | None = None) -> "Chart":
        """The points along their two principal axes, coloured by an attribute."""
        from reticent.surprise.views.scatter import scatter_chart

        centred = np.pad(self.points - self.points.mean(axis=0), ((0, 0), (0, 1)))
        axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
        labels = None if by is None else self.graph.attribute(by)
        return scatter_chart(centred @ axes, labels, ("first principal axis", "second"))

    def _chances(self, sources: Ints, targets: Ints, placed: Mask | bool) -> Floats:
        squares = np.square(self.points[sources] - self.points[targets]).sum(axis=1)
        prior = self.beliefs.logits(sources, targets).clip(max=CERTAIN)
        return np.asarray(expit(prior + placed * (LIFT - DECAY * squares)))


def embed(
    edges: GraphLike,
    *,
    dimensions: int = 8,
    prior: GraphPrior | None = None,
    blocks: Attribute | None = None,
    known: Sequence[Iterable[Node]] = (),
    beliefs: GraphBeliefs | None = None,
    rounds: int = 200,
    seed: int = 0,
) -> Embedding:
    """Give each node a point, so that nearness explains the edges that the analyst does not expect.

    Args:
        edges: A GML file or edge list, n x 2 nodes, or a table. Directions are ignored.
        dimensions: The number of coordinates.
        prior: What the analyst knows: the "degrees", which is the default, or only the "density".
        blocks: An attribute. They know the number of edges between each two of its values.
        known: Communities that they know already.
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `graph_beliefs`.
        rounds: The number of gradient steps. Each takes time in proportion to the edges.
        seed: The same seed gives the same points.
    """
    require_number("dimensions", dimensions, least=1, most=MAX_EMBEDDING_DIMENSIONS, whole=True)
    require_number("rounds", rounds, least=1, most=MAX_EMBEDDING_STEPS, whole=True)
    if isinstance(edges, Graph) and edges.directed:
        raise InputError("An embedding has no directions. Read the graph with directed=False.")
    random, graph = generator(seed), read_graph(edges, directed=False)
    beliefs = declared(prepared(graph, beliefs, prior, blocks), graph, known)
    points = fit_points(graph, beliefs, int(dimensions), int(rounds), random)
    columns = {f"x{at + 1}": column for at, column in enumerate(points.T)}
    return Embedding(pl.DataFrame({"id": graph.ids, **columns}), points, beliefs, graph)
