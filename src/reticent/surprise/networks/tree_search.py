"""Growing a tree from chosen nodes towards a root. The best tree is NP-hard to find."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TREE_DEPTH
from reticent.surprise.graph import Graph
from reticent.surprise.networks.edge_model import EdgeBeliefs, Edges

_MOST_ROOTS = 60


def tree_length(size: int, chosen: int, nodes: int) -> float:
    """The bits that name a tree's other nodes, and then each node's parent."""
    return (size - chosen + 1) * math.log2(nodes - chosen + 1) + size * math.log2(size + 1)


def trees(graph: Graph, chosen: Ints, beliefs: EdgeBeliefs, depth: int | None) -> Iterator[Edges]:
    """Trees of (parent, child) pairs, each the best found given those before, while one is new."""
    parents = csr_array(graph.adjacency.T, dtype=float)
    away = dijkstra(parents, indices=chosen, unweighted=True)
    farthest = away.max(axis=0)
    if np.isinf(least := farthest.min()):
        raise InputError("No node leads to all of these nodes. Choose nodes that are connected.")
    if least > MAX_TREE_DEPTH:
        raise InputError(
            f"A tree over these nodes would be more than {MAX_TREE_DEPTH} edges deep. Choose nodes "
            "that are closer."
        )
    if (depth := int(least) + 1 if depth is None else depth) < least:
        raise InputError(f"These nodes are too far apart. Set max_depth to {least:.0f} or more.")
    roots = np.flatnonzero(farthest <= depth)
    roots = roots[np.argsort(away[:, roots].sum(axis=0), stable=True)[:_MOST_ROOTS]]
    levels = dijkstra(graph.adjacency, indices=roots, unweighted=True, limit=depth)
    children, above = parents.tocoo().coords
    arcs, wanted = np.column_stack([above, children]).astype(np.int64), chosen.tolist()
    while True:
        best: dict[int, int] = {}
        bits, ratio = beliefs.bits(arcs), 0.0
        for sideways in (False, True, True):
            for root, level in zip(roots.tolist(), levels, strict=True):
                # An edge is worth its length if it tells more per bit than the best tree does.
                size = max(len(best) + 1, len(wanted))
                longer, length = (tree_length(size + n, len(wanted), len(graph)) for n in (1, 0))
                growth = _Growth(parents, bits, level, ratio * (longer - length), {root: 0})
                if tree := growth.grown(wanted, depth, sideways):
                    length = tree_length(len(tree) + 1, len(wanted), len(graph))
                    if (score := bits[list(tree.values())].sum() / length) > ratio + 1e-12:
                        best, ratio = tree, score
        if not best:
            return
        yield (pattern := Edges(arcs[list(best.values())]))
        beliefs = beliefs.update(pattern)


@dataclass(frozen=True)
class _Growth:
    parents: csr_array
    bits: Floats
    """For each arc of `parents`."""
    level: Floats
    """Each node's distance from the root."""
    price: float
    """What a further node must tell."""
    depths: dict[int, int]
    arcs: dict[int, int] = field(default_factory=dict)
    """For each node of the tree but its root, the arc from its parent. Parents come first."""

    def grown(self, chosen: list[int], depth: int, sideways: bool) -> dict[int, int] | None:
        for node in sorted(chosen, key=lambda node: -self.level[node]):
            room = depth if sideways else int(self.level[node])
            if node not in self.depths and not self._attach(node, room, chosen):
                return None
        above = {node: int(self.parents.indices[arc]) for node, arc in self.arcs.items()}
        root = next(iter(self.depths))
        while root not in chosen and len(below := [n for n in above if above[n] == root]) == 1:
            del above[root := below[0]], self.arcs[root]
        return self.arcs

    def _attach(self, node: int, room: int, chosen: list[int]) -> bool:
        """Add a path that puts the node at a depth of at most `room`."""
        path: dict[int, int] = {}
        memory: dict[tuple[int, int], float] = {}

        def worth(parent: int, room: int) -> float:
            """Of going on from a node, straight towards the root."""
            if parent in self.depths:
                return 0 if self.depths[parent] <= room else -math.inf
            if (parent, room) not in memory:
                closer = self._options(parent, self.level[parent] - 1)
                onward = (bits + worth(other, room - 1) for _, other, bits in closer)
                cost = 0 if parent in chosen else self.price
                memory[parent, room] = max(onward, default=-math.inf) - cost
            return memory[parent, room]

        while node not in self.depths:
            path[node], room = -1, room - 1
            options = self._options(node, min(self.level[node], room))
            scored = ((bits + worth(n, room), arc, n) for arc, n, bits in options if n not in path)
            gain, path[node], parent = max(scored, default=(-math.inf, -1, -1))
            if gain == -math.inf:
                return False
            node = parent
        for child, arc in reversed(path.items()):
            self.depths[child], self.arcs[child] = self.depths[node] + 1, arc
            node = child
        return True

    def _options(self, node: int, level: float) -> Iterator[tuple[int, int, float]]:
        """The arcs into a node from at most this level, with their parents and bits."""
        first, last = self.parents.indptr[node : node + 2]
        arcs = first + np.flatnonzero(self.level[self.parents.indices[first:last]] <= level)
        parts = (arcs, self.parents.indices[arcs], self.bits[arcs])
        return zip(*(part.tolist() for part in parts), strict=True)
