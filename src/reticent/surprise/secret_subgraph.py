"""Communities, released while the density of some nodes stays secret."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reticent.core.errors import InputError
from reticent.surprise import community_mining
from reticent.surprise.community_search import CommunitySearch
from reticent.surprise.discretion import Discreet, Strategy, Tactics, levels, mostly_in, release
from reticent.surprise.exposure import Limit, Measure, count_secret
from reticent.surprise.graph import GraphLike, Node, Subgraph, read_graph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior
from reticent.surprise.ranking import require_top
from reticent.surprise.refitting import refitted_graph

_LARGEST_SUBGRAPH = 500
_MEANING = "A dense set has at least its number of edges, and a sparse one at most."


def discreet_communities(
    graph: GraphLike,
    *,
    secret: Iterable[Node],
    bound: float,
    measure: Measure = "gain",
    within: tuple[float, float] | None = None,
    strategy: Strategy = "conceal",
    top: int = 10,
    prior: GraphPrior | None = None,
    beliefs: GraphBeliefs | None = None,
    directed: bool | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Discreet:
    """Release communities, while the number of edges among some nodes stays a surprise.

    Args:
        graph: A network, as for `communities`.
        secret: The nodes whose density is sensitive.
        bound: The most "gain" or "belief", or the least "surprise" or "uncertainty".
        measure: What is bounded. Belief is a probability, and the others are in bits.
        within: For belief, the range of counts that the reader must doubt. By default, the
            true count or more.
        strategy: For a pattern that breaks the bound: "conceal" a part of it, "offset" it with
            another true pattern, choose from "both", or "withhold" it.
        top: The number of patterns to release, besides those that offset them.
        prior: What the reader knows: the "degrees", which is the default, or the "density".
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `graph_beliefs`.
        directed: Whether an edge leads one way. By default only if a GML file says so.
        person: Not for a network, in which a node is a person.
        one_row_per_person: State that nobody is more than one node.
    """
    limit, top = Limit(measure, bound), require_top(top)
    if person is not None or one_row_per_person is not True:
        raise InputError("State that nobody is more than one node, with one_row_per_person.")
    network = read_graph(graph, directed=directed)
    truth = network.subgraph(secret)
    beliefs = community_mining.prepared(network, beliefs, prior)
    search = CommunitySearch(network, _LARGEST_SUBGRAPH)

    def weaker(reader: GraphBeliefs, pattern: Subgraph) -> Iterator[Subgraph]:
        for edges in levels(int(reader.edge_count(pattern.nodes).mean) + 1, pattern.edges - 1):
            yield replace(pattern, edges=edges)
        shared = np.intersect1d(pattern.nodes, truth.nodes)
        for count in levels(1, min(len(shared), len(pattern.nodes) - 2)):
            nodes = np.setdiff1d(pattern.nodes, shared[:count])
            yield Subgraph(nodes, network.edges_among(nodes))

    def offsets(reader: GraphBeliefs, pattern: Subgraph) -> Iterator[Subgraph]:
        # Sets that hold more of the secret offset more, and take more nodes to be sparse.
        order = truth.nodes[np.argsort(np.isin(truth.nodes, pattern.nodes), stable=True)]
        for count in levels(2, len(order)):
            if (sparse := search.sparse_around(reader, order[:count])) is not None:
                yield sparse

    def is_secret(pattern: Subgraph) -> bool:
        return pattern.dense and mostly_in(pattern.nodes, truth.nodes)

    kept = count_secret(lambda reader: reader.edge_count(truth.nodes), truth.edges, within, limit)
    return release(
        search.subgraphs(beliefs, [True]),
        beliefs,
        [kept, lambda reader: kept(refitted_graph(reader))],
        Tactics(search.length, is_secret, weaker, offsets, _MEANING),
        partial(community_mining.described, graph=network),
        limit=limit,
        strategy=strategy,
        top=top,
        aspect="the number of edges among certain nodes",
    )
