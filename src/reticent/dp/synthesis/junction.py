"""Exact marginals of a product of factors, by messages along a junction tree."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, permutations

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.dp.synthesis._kernels import eliminate, propagate
from reticent.dp.synthesis.marginals import Clique


def joined_by(cliques: Iterable[Clique], graph: Ints) -> Ints:
    """A copy of an adjacency matrix in which each clique's columns are neighbours."""
    graph = graph.copy()
    for clique in cliques:
        for pair in permutations(clique, 2):
            graph[pair] = 1
    return graph


class JunctionTree:
    """A node for each factor, shortest first, and then one for each column as it is eliminated."""

    def __init__(self, sizes: Sequence[int], factors: Sequence[Clique]) -> None:
        self.sizes = sizes
        self._widths = np.array(sizes, np.float64)
        self.graph = joined_by(factors, np.zeros((len(sizes), len(sizes)), np.int64))
        given, order = self.graph.copy(), np.empty(len(sizes), np.int64)
        eliminate(given, self._widths, order)
        buckets = [(*np.flatnonzero(given[at]).tolist(), at) for at in order.tolist()]
        self._scopes: list[Clique] = [*factors, *buckets, ()]
        self._factors = len(factors)
        cells = [self._size(scope) for scope in self._scopes]
        self.starts = [0, *accumulate(cells)]
        sets = [set(scope) for scope in self._scopes]
        by_size = sorted(range(len(cells)), key=cells.__getitem__)
        nodes, links, used = [], [], 0
        for node, shared in enumerate([*factors, *(bucket[:-1] for bucket in buckets)]):
            parent = next(at for at in by_size if at > node and sets[at].issuperset(shared))
            height = self._size(shared)
            own = (self.starts[node], height, cells[node] // height)
            nodes.append((*own, self.starts[parent], cells[parent], used))
            links.append(self._rows(shared, self._scopes[parent]))
            used += cells[parent]
        self._nodes, self._links = np.array(nodes, np.int64), np.concatenate(links)
        self._cells, self._scratch = np.empty(self.starts[-1]), np.empty(max(cells))

    def cells_with(self, clique: Clique) -> float:
        """How large the tree would be with one more factor."""
        order = np.empty(len(self.sizes), np.int64)
        return eliminate(joined_by([clique], self.graph), self._widths, order)

    def marginals(self, factors: Floats) -> Floats:
        """The distribution of each factor's columns, laid out end to end like the factors."""
        self._cells[: len(factors)] = factors
        self._cells[len(factors) :] = 1
        propagate(self._cells, self._nodes, self._links, self._scratch)
        return self._cells[: len(factors)].copy()

    def conditionals(self) -> Iterator[tuple[int, Clique, Floats]]:
        """After `marginals`: each column, earlier ones that it depends on, and its weights."""
        for node in reversed(range(self._factors, len(self._nodes))):
            *given, column = self._scopes[node]
            table = self._cells[self.starts[node] : self.starts[node + 1]]
            yield column, tuple(given), table.reshape(-1, self.sizes[column])

    def _size(self, scope: Clique) -> int:
        return math.prod(self.sizes[column] for column in scope)

    def _rows(self, shared: Clique, scope: Clique) -> Codes:
        """For each cell of a table over `scope`, its cell in a table over `shared`."""
        rows = np.zeros(1, np.int32)
        for column in reversed(scope):
            stride = self._size(shared[shared.index(column) + 1 :]) if column in shared else 0
            steps = np.arange(self.sizes[column], dtype=np.int32) * np.int32(stride)
            rows = np.add.outer(steps, rows).ravel()
        return rows
