"""The most surprising subgraph, again and again: climbs from the most promising starts."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.threads import mapped
from reticent.surprise._communities import SEED_SIZE, Landscape, climb, rate_seeds
from reticent.surprise.beliefs import generator
from reticent.surprise.graph import Graph, Subgraph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.lazy import leaders

# The nodes that a climb starts with, and the number of climbs.
_DENSE, _SPARSE = (SEED_SIZE, 10), (1, 30)
_WIDE_CLIMBS, _STARTS, _FINALISTS = 4, 1000, 3
_PIECE, _SMALL = 4096, 1000
_NOTHING = 1e-6


class CommunitySearch:
    def __init__(self, graph: Graph, max_size: int) -> None:
        self._graph, self._max_size = graph, min(max_size, len(graph))
        links = graph.adjacency + graph.adjacency.T if graph.directed else graph.adjacency
        links.sort_indices()
        self._ends, self._neighbours, self._weights = (
            part.astype(np.int64, copy=False) for part in (links.indptr, links.indices, links.data)
        )
        self._degrees = np.diff(self._ends)
        # A node's start has its neighbours of lowest degree, whose edges are the least expected.
        owners = np.arange(len(graph)).repeat(self._degrees)
        keys = owners * len(graph) + self._degrees[self._neighbours]
        self._seeds = self._neighbours[np.argsort(keys, stable=True)]
        # Each node is named with a chance of one in as many as there are.
        self._node_length = math.log2(max(len(graph) - 1, 2))
        self._base_length = -len(graph) * math.log2(1 - 1 / len(graph))

    def length(self, pattern: Subgraph) -> float:
        return self._base_length + self._node_length * len(pattern.nodes)

    def subgraphs(self, beliefs: GraphBeliefs, sides: Sequence[bool]) -> Iterator[Subgraph]:
        """Each is the best found for someone who has seen those before it."""
        promise = np.full(len(self._graph), np.inf)
        while True:
            found = []
            for dense in sides:
                land = self._landscape(beliefs, dense)
                if dense:
                    centres = leaders(promise, partial(self._rate, land), _STARTS)
                else:
                    # No neighbourhood hints at a sparse set: start at the ends of some edges.
                    centres = generator(len(beliefs.known)).choice(self._neighbours, _STARTS)
                found += self._summits(land, centres, *(_DENSE if dense else _SPARSE))
                if dense:
                    # A large community may have no small part that stands out.
                    hubs = np.argsort(-promise * self._degrees, stable=True)[:_STARTS]
                    hubs = hubs[self._degrees[hubs] >= SEED_SIZE]
                    found += self._summits(land, hubs, self._max_size, _WIDE_CLIMBS)
            if not found:
                return
            best = max(found, key=lambda one: beliefs.information(one) / self.length(one))
            yield best
            beliefs = beliefs.update(best)
            if not best.dense:
                promise[best.nodes] = promise[self._graph.adjacency[best.nodes].indices] = np.inf

    def sparse_around(self, beliefs: GraphBeliefs, nodes: Ints) -> Subgraph | None:
        """A set that holds these nodes, and fewer edges than expected."""
        score, found = self._climb(self._landscape(beliefs, False), nodes, len(nodes))
        return found if score > _NOTHING else None

    def _landscape(self, beliefs: GraphBeliefs, dense: bool) -> Landscape:
        first, classes = beliefs.alike(np.arange(len(self._graph)))
        groups = beliefs.groups[first]
        return Landscape(
            self._ends, self._neighbours, self._weights, classes,
            beliefs.outward[groups], beliefs.inward[groups], beliefs.kinds[groups], beliefs.between,
            np.ascontiguousarray(beliefs.members[:, first].T), beliefs.shifts,
            2 if beliefs.directed else 1, 1 if dense else -1, self._base_length, self._node_length,
        )  # fmt: skip

    def _rate(self, land: Landscape, centres: Ints) -> Floats:
        scores = np.empty(len(centres))

        def rate(piece: int) -> None:
            part = slice(piece * _PIECE, (piece + 1) * _PIECE)
            rate_seeds(land, self._seeds, centres[part], scores[part])

        mapped(rate, range(-(-len(centres) // _PIECE)), together=len(centres) > _PIECE)
        return scores

    def _summits(self, land: Landscape, centres: Ints, size: int, climbs: int) -> list[Subgraph]:
        """The best of several climbs, none of which starts in a dense set found before."""
        covered, summits = np.zeros(len(self._graph), np.bool_), []
        # In a small graph climbs are cheap, and chance makes the promising starts less so.
        climbs *= min(max(1, _SMALL // len(self._graph)), 4)
        for centre in centres:
            if covered[centre]:
                continue
            around = self._seeds[self._ends[centre] : self._ends[centre + 1]]
            around = around[: min(size, self._max_size) - 1]
            score, summit = self._climb(land, np.append(centre, around), 0)
            covered[summit.nodes if land.sign > 0 else centre] = True
            if score > _NOTHING:
                summits.append((score, summit))
            if not (climbs := climbs - 1):
                break
        return [summit for _, summit in sorted(summits, key=lambda pair: -pair[0])[:_FINALISTS]]

    def _climb(self, land: Landscape, start: Ints, pinned: int) -> tuple[float, Subgraph]:
        inside = np.zeros(len(self._graph), np.bool_)
        score = climb(land, start, pinned, self._max_size, inside)
        nodes = np.flatnonzero(inside)
        return score, Subgraph(nodes, self._graph.edges_among(nodes), land.sign > 0)
