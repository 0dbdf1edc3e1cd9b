"""Vectors under a weighted p-norm, searched by looking at every row."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.blocks import in_blocks
from reticent.core.table import Table
from reticent.core.threads import mapped
from reticent.explore.reading import matrix_of
from reticent.explore.spaces import Found, Hits, Queries, Space

SLACK = 1 + 1e-9
"""Covers the rounding of any other way to work out a distance."""
_CACHED_CELLS = 2**17
_FEW_QUERIES = 16


def norms(gaps: Floats, p: float, weights: Floats | None) -> Floats:
    """Along the last axis. `gaps` is used up."""
    if p in (1, 2):
        terms = np.square(gaps, out=gaps) if p == 2 else np.abs(gaps, out=gaps)
        if weights is not None:
            terms *= weights
        # Added from left to right, as the kernel does, so that all ways agree to the last bit.
        if terms.size > 256 * terms.shape[-1]:
            total = reduce(np.add, np.moveaxis(terms, -1, 0))
        else:
            total = np.cumsum(terms, axis=-1, out=terms)[..., -1].copy()
        return np.asarray(np.sqrt(total) if p == 2 else total)
    np.abs(gaps, out=gaps)
    if weights is not None:
        gaps *= weights if p == np.inf else weights ** (1 / p)
    widest: Floats = gaps.max(axis=-1)
    if p == np.inf:
        return widest
    gaps /= np.where(widest > 0, widest, 1)[..., None]
    return np.asarray(widest * norms(gaps**p, 1, None) ** (1 / p))


class Vectors(Space):
    def __init__(self, points: Floats, p: float, weights: Floats) -> None:
        self.points, self.p, self.weights, self.size = points, p, weights, len(points)
        self.weighted = bool((weights != 1).any())
        self.stretch = weights if p == np.inf else weights ** (1 / p)
        """What each column is multiplied by, for the norm to need no weights."""

    def read(self, queries: Table) -> Queries:
        return matrix_of(queries, queries.frame.columns)

    def measured(self, query: Floats, rows: Ints | slice) -> Floats:
        return norms(self.points[rows] - query, self.p, self.weights if self.weighted else None)

    def distances(self, query: Floats) -> Floats:
        found, block = np.empty(self.size), _CACHED_CELLS // len(query)

        def measure(start: int) -> None:
            found[start : start + block] = self.measured(query, slice(start, start + block))

        mapped(measure, range(0, self.size, block), together=self.points.size > 64 * _CACHED_CELLS)
        return found

    def matrix(self, queries: Queries) -> Floats:
        if len(queries) < _FEW_QUERIES or self.p not in (1, 2):
            return super().matrix(queries)
        found, points = np.empty((len(queries), self.size)), np.ascontiguousarray(self.points)
        in_blocks(lambda some: self.pairs(queries[some], points, found[some]), len(queries), 64)
        return found

    def pairs(self, queries: Queries, points: Floats, out: Floats | None = None) -> Floats:
        from scipy.spatial.distance import cdist

        name = "euclidean" if self.p == 2 else "cityblock"
        weights = {"w": self.weights} if self.weighted else {}
        return np.asarray(
            cdist(*map(np.ascontiguousarray, (queries, points)), name, out=out, **weights)
        )

    def runs(self, pairs: Ints) -> Iterator[slice]:
        """Runs of queries that can be measured at once, given each one's number of candidates."""
        filled = np.cumsum(pairs) * self.points.shape[1] // (8 * _CACHED_CELLS)
        starts = np.flatnonzero(np.diff(filled, prepend=-1)).tolist()
        return map(slice, starts, [*starts[1:], len(pairs)])

    def verified(self, queries: Floats, owners: Ints, rows: Ints, reach: Floats | float) -> Found:
        """The pairs of a query and a row that are in reach. They come in the order of both."""
        distances = self.measured(queries[owners], rows)
        kept = np.flatnonzero(distances <= np.broadcast_to(reach, len(queries))[owners])
        kept = kept[np.lexsort((distances[kept], owners[kept]))]
        return Found(
            Hits(rows[kept], distances[kept]), np.bincount(owners[kept], None, len(queries))
        )
