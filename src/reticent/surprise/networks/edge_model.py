"""Beliefs about a network of which some single edges are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_expit

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.surprise.beliefs import BIT, Beliefs
from reticent.surprise.community_mining import prepared
from reticent.surprise.graph import Attribute, Graph, Node
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior
from reticent.surprise.networks.pairs import node_pairs
from reticent.surprise.ranking import require_beliefs


@dataclass(frozen=True, eq=False)
class Edges:
    """These edges exist."""

    pairs: Ints
    """An n x 2 array of positions in the graph's `nodes`."""


@dataclass(frozen=True, eq=False, repr=False)
class EdgeBeliefs(Beliefs[Edges, Ints]):
    """Known edges are certain, and all other pairs are as likely as `base` says."""

    base: GraphBeliefs

    def knows(self, pairs: Ints) -> Mask:
        return np.isin(self._keys(pairs), self._certain())

    def bits(self, pairs: Ints) -> Floats:
        """What each edge would tell."""
        return np.where(self.knows(pairs), 0, -log_expit(self.base.logits(*pairs.T)) / BIT)

    def information(self, pattern: Edges) -> float:
        return float(self.bits(self._pairs(np.unique(self._keys(pattern.pairs)))).sum())

    def update(self, pattern: Edges) -> Self:
        """Conditioned on the edges, exactly."""
        return replace(self, known=(*self.known, pattern))

    def sample(self, *, seed: int = 0) -> Ints:
        """Edges, as an n x 2 array of positions."""
        return self._pairs(np.union1d(self._keys(self.base.sample(seed=seed)), self._certain()))

    def _certain(self) -> Ints:
        return np.concatenate([np.zeros(0, np.int64), *(self._keys(p.pairs) for p in self.known)])

    def _keys(self, pairs: Ints) -> Ints:
        ordered = pairs if self.base.directed else np.sort(pairs)
        return np.asarray(ordered @ [len(self.base.ids), 1])

    def _pairs(self, keys: Ints) -> Ints:
        return np.column_stack(np.divmod(keys, len(self.base.ids)))


def edge_beliefs(
    graph: Graph,
    beliefs: EdgeBeliefs | GraphBeliefs | None,
    prior: GraphPrior | None,
    blocks: Attribute | None,
    assortative: Attribute | None,
    known: Sequence[Sequence[Node]],
) -> EdgeBeliefs:
    if isinstance(beliefs, EdgeBeliefs):
        require_beliefs(beliefs, EdgeBeliefs, prior=prior, blocks=blocks, assortative=assortative)
        beliefs.base.require_about(graph)
    else:
        base = prepared(graph, beliefs, prior, blocks, assortative)
        beliefs = EdgeBeliefs(base.prior, (), base)
    if not len(ends := node_pairs(known)):
        return beliefs
    pairs = graph.find(ends).reshape(-1, 2)
    if not (present := graph.adjacency[pairs[:, 0], pairs[:, 1]]).all():
        raise InputError(f"Pair {present.argmin() + 1} of known is no edge. Leave it out.")
    return beliefs.update(Edges(pairs))
