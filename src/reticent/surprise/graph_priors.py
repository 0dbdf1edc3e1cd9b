"""What an analyst may expect of a network before seeing it."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import block_diag, csr_array, eye_array, hstack, vstack
from scipy.special import logit

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BELIEF_GROUPS, MAX_NODE_KINDS
from reticent.surprise.graph import Attribute, Graph, GraphLike, Node, Subgraph, read_graph
from reticent.surprise.graph_fit import fit_multipliers
from reticent.surprise.graph_model import GraphBeliefs

GraphPrior: TypeAlias = Literal["degrees", "density"]


def graph_beliefs(
    graph: GraphLike,
    *,
    prior: GraphPrior = "degrees",
    blocks: Attribute | None = None,
    assortative: Attribute | None = None,
    density: float | None = None,
    known: Sequence[Iterable[Node]] = (),
    directed: bool | None = None,
) -> GraphBeliefs:
    """The beliefs of an analyst who knows some totals of a network, and nothing else.

    Args:
        graph: A network, as for `read_graph`.
        prior: Whether they know each node's "degrees" (in and out), or only the "density".
        blocks: An attribute. They know the number of edges between each two of its values.
        assortative: An attribute. They know the number of edges at each distance in it: the
            difference of two numbers, or else whether two values are the same.
        density: The density that they expect, with no other prior, if it is not the true one.
        known: Sets of nodes whose number of edges they know.
        directed: Whether an edge leads one way. By default only if a GML file says so.
    """
    require_choice("prior", prior, ("degrees", "density"))
    graph = read_graph(graph, directed=directed)
    kinds, features = _kinds(graph, blocks, assortative)
    degrees = np.column_stack([graph.adjacency.sum(axis=1), graph.adjacency.sum(axis=0)])
    told = degrees * (prior == "degrees")
    ranks = np.unique(told[:, 0] * len(graph) + told[:, 1], return_inverse=True)[1]
    keys = ranks * MAX_NODE_KINDS + kinds
    _, first, groups, sizes = np.unique(keys, True, True, True)
    if len(sizes) > MAX_BELIEF_GROUPS:
        raise InputError(
            f"The nodes have over {MAX_BELIEF_GROUPS:,} combinations of degree and attributes. "
            'Use prior="density", or coarser attributes.'
        )
    sources, targets = graph.adjacency.tocoo().coords
    width = int(kinds.max()) + 1
    between = np.bincount(kinds[sources] * width + kinds[targets], minlength=width**2)
    totals = np.concatenate([*(degrees[first].T * sizes), between]).astype(float)
    if prior == "density" and not features:
        features = [np.zeros((1, 1), np.int64)]
    words = _words(graph, prior, blocks, assortative)
    if density is not None:
        require_number("density", density, above=0, most=1)
        if prior != "density" or blocks is not None or assortative is not None:
            raise InputError('A stated density goes with prior="density", and no attribute.')
        totals[-1] = density * len(graph) * (len(graph) - 1)
        words = f"an analyst who expects a density of {density:g}"
    design, start = _design(graph, told[first] if prior == "degrees" else None, sizes, features)
    outward, inward, terms = fit_multipliers(sizes, kinds[first], design, totals, start)
    beliefs = GraphBeliefs(
        words, (), graph.ids, graph.directed, groups, outward, inward, kinds[first], terms,
        np.zeros(0), by_margins=prior == "degrees",
    )  # fmt: skip
    return declared(beliefs, graph, known)


def declared(beliefs: GraphBeliefs, graph: Graph, known: Sequence[Iterable[Node]]) -> GraphBeliefs:
    """The beliefs of someone who also knows how many edges these sets of nodes hold."""
    for nodes in known:
        true = graph.subgraph(nodes)
        dense = true.edges >= beliefs.edge_count(true.nodes).mean
        beliefs = beliefs.update(Subgraph(true.nodes, true.edges, dense))
    return beliefs


def _words(graph: Graph, prior: str, blocks: Attribute | None, similar: Attribute | None) -> str:
    def named(attribute: Attribute) -> str:
        return repr(attribute) if isinstance(attribute, str) else "an attribute"

    degree = "in-degree and out-degree" if graph.directed else "degree"
    parts = [f"every node's {degree}" if prior == "degrees" else "the network's density"]
    if blocks is not None:
        parts.append(f"the number of edges between each two values of {named(blocks)}")
    if similar is not None:
        parts.append(f"the number of edges at each distance in {named(similar)}")
    return "an analyst who knows " + " and ".join(parts)


def _kinds(
    graph: Graph, blocks: Attribute | None, assortative: Attribute | None
) -> tuple[Ints, list[Ints]]:
    """Each node's combination of attributes; and per attribute, each two combinations' feature."""
    block, place = (
        pl.zeros(len(graph), pl.Int64, eager=True) if given is None else graph.attribute(given)
        for given in (blocks, assortative)
    )
    block_codes, place_codes = (c.rank("dense").cast(pl.Int64).to_numpy() for c in (block, place))
    _, first, kinds = np.unique(block_codes * (len(graph) + 1) + place_codes, True, True)
    if len(first) > MAX_NODE_KINDS:
        raise InputError(f"The attributes have over {MAX_NODE_KINDS:,} combinations. Coarsen them.")
    features = []
    if blocks is not None:
        pairs = block_codes[first, None] * (len(first) + 1) + block_codes[first]
        features.append(pairs if graph.directed else np.minimum(pairs, pairs.T))
    if assortative is not None and place.dtype.is_numeric():
        values = place.cast(pl.Float64).to_numpy()[first]
        # Rounded, since 0.3 - 0.2 is not 0.2 - 0.1.
        features.append(np.round(np.abs(values[:, None] - values) / (np.ptp(values) or 1), 10))
    elif assortative is not None:
        features.append(place_codes[first, None] == place_codes[first])
    return kinds, [np.unique(feature, return_inverse=True)[1] for feature in features]


def _design(
    graph: Graph, degrees: Ints | None, sizes: Ints, features: list[Ints]
) -> tuple[csr_array, Floats]:
    """Which multipliers add up to each term of the log odds, and a first guess at them."""
    count, others = len(sizes), len(graph) - 1
    average = logit(min(graph.adjacency.nnz / (len(graph) * others), 0.99))
    indicators = [csr_array((np.ones(f.size), (np.arange(f.size), f.ravel()))) for f in features]
    pairwise = hstack(indicators) if indicators else csr_array((1, 0))
    start = np.zeros(pairwise.shape[1])
    if degrees is None:
        own, guess = csr_array((2 * count, 0)), np.zeros(0)
        start += average / len(features)
    else:
        own = eye_array(2 * count) if graph.directed else vstack([eye_array(count)] * 2)
        shares = (degrees.T.ravel()[: own.shape[1]] / others).clip(1e-12, 0.99)
        guess = logit(shares) - average / 2
    return csr_array(block_diag([own, pairwise])), np.concatenate([guess, start])
