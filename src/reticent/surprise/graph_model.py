"""Beliefs about a network: each pair of nodes is linked, or not, independently of the others."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.surprise.beliefs import Beliefs, generator, positions
from reticent.surprise.counts import Count
from reticent.surprise.drawing import draw_cells
from reticent.surprise.graph import Graph, Subgraph

_MOST_REVISIONS = 200


@dataclass(frozen=True, eq=False, repr=False)
class GraphBeliefs(Beliefs[Subgraph, Ints]):
    """Nodes are positions in `ids`, and those of one group are alike to the prior.

    The log odds of an edge from group g to group h are `outward[g] + inward[h] +
    between[kinds[g], kinds[h]]`, plus the `shifts` of the known subgraphs that hold both nodes.
    """

    ids: pl.Series
    directed: bool
    groups: Ints
    outward: Floats
    inward: Floats
    kinds: Ints
    between: Floats
    shifts: Floats
    by_margins: bool = field(default=False, kw_only=True)
    """Whether the prior is of each node's degree."""

    @cached_property
    def members(self) -> Mask:
        """For each known subgraph, which nodes it holds."""
        members = np.zeros((len(self.known), len(self.groups)), np.bool_)
        for row, pattern in zip(members, self.known, strict=True):
            row[pattern.nodes] = True
        return members

    def logits(self, sources: Ints, targets: Ints) -> Floats:
        """The log odds of edges between different nodes. The arrays are broadcast."""
        logits = self._prior_logits(sources, targets)
        for held, shift in zip(self.members, self.shifts, strict=True):
            if (first := held[sources]).any() and (second := held[targets]).any():
                logits += shift * (first & second)
        return logits

    def probability(self, sources: Ints, targets: Ints) -> Floats:
        """The chances of edges. The arrays are broadcast."""
        return np.asarray(expit(self.logits(sources, targets)) * np.not_equal(sources, targets))

    def alike(self, nodes: Ints) -> tuple[Ints, Ints]:
        """One node of each class that these beliefs cannot tell apart, and each node's class."""
        keys = self.groups[nodes]
        for held in self.members:
            inside = held[nodes]
            if inside.any():
                keys[inside] = keys.max() + 1 + np.unique(keys[inside], return_inverse=True)[1]
        _, first, classes = np.unique(keys, return_index=True, return_inverse=True)
        return nodes[first], classes

    def edge_count(self, nodes: Ints) -> Count:
        """The distribution of the number of edges among some nodes."""
        sources, targets, sizes = self._pairs(positions("nodes", nodes, len(self.groups)))
        return Count.of(self.logits(sources, targets), sizes)

    def information(self, pattern: Subgraph) -> float:
        ends = (pattern.edges, math.inf) if pattern.dense else (0, pattern.edges)
        return self.edge_count(pattern.nodes).surprise(*ends)

    def update(self, pattern: Subgraph) -> Self:
        """The nearest beliefs under which this and all earlier patterns hold in expectation."""
        nodes = positions("nodes", pattern.nodes, len(self.groups))
        pairs = len(nodes) * (len(nodes) - 1) // (1 if self.directed else 2)
        require_number("edges", pattern.edges, least=0, most=pairs, whole=True)
        known = (*self.known, replace(pattern, nodes=nodes))
        after = replace(self, known=known, shifts=np.append(self.shifts, 0))
        waiting = [len(self.known)]
        for _ in range(_MOST_REVISIONS * len(known)):
            if not waiting:
                break
            if after._revise(at := waiting.pop(0)):
                overlapping = np.flatnonzero(after.members[:, known[at].nodes].sum(axis=1) > 1)
                waiting += sorted(set(overlapping.tolist()) - {at, *waiting})
        return after

    def sample(self, *, seed: int = 0) -> Ints:
        """Edges, as an n x 2 array of positions."""
        first, classes = self.alike(np.arange(len(self.groups)))
        pairs = draw_cells(
            classes, classes, lambda at: expit(self.logits(first[[at]], first)), generator(seed)
        )
        return pairs[pairs[:, 0] != pairs[:, 1] if self.directed else pairs[:, 0] < pairs[:, 1]]

    def require_about(self, graph: Graph) -> None:
        if self.directed != graph.directed or not self.ids.equals(graph.ids):
            raise InputError("These beliefs are about another graph. Fit them to this one.")

    def _prior_logits(self, sources: Ints, targets: Ints) -> Floats:
        first, second = self.groups[sources], self.groups[targets]
        between = self.between[self.kinds[first], self.kinds[second]]
        return np.asarray(self.outward[first] + self.inward[second] + between)

    def _pairs(self, nodes: Ints) -> tuple[Ints, Ints, Ints]:
        """A pair of nodes for each pair of classes, and the number of pairs that it stands for."""
        first, classes = self.alike(nodes)
        counts = np.bincount(classes)
        sizes = np.outer(counts, counts) - np.diag(counts)
        if not self.directed:
            sizes = np.triu(sizes, 1) + np.diag(sizes.diagonal() // 2)
        down, across = np.nonzero(sizes)
        return first[down], first[across], sizes[down, across]

    def _revise(self, at: int) -> bool:
        """Make one pattern hold, while the beliefs are being built. Says if that changed them."""
        pattern, shift = self.known[at], self.shifts[at]
        count = self.edge_count(pattern.nodes)
        lack = (pattern.edges - count.mean) * (1 if pattern.dense else -1)
        if abs(lack) < 1e-7 * max(pattern.edges, 1) or (lack < 0 and shift == 0):
            return False
        # "At least" never makes an edge less likely, nor "at most" more.
        self.shifts[at] = (max if pattern.dense else min)(0, shift + count.shift_to(pattern.edges))
        return True
