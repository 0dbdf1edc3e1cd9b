"""The quickest way to search some vectors: a scan at first, and an index once it pays."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.explore.boxes import Boxes, suits_boxes
from reticent.explore.reading import matrix_of, place
from reticent.explore.screening import Screened
from reticent.explore.spaces import Found, Hits, Queries, Space
from reticent.explore.vectors import SLACK, Vectors

_TREE_COLUMNS = 8
_FEW_CELLS = 20_000
_BOXED_ROWS = 5_000
_BUILDING, _A_PASS = 512, 16
"""What building an index costs, and what any pass over all rows does, in screened queries."""
_AT_ONCE = 2**18


class Patient(Vectors):
    """Scans until scanning has cost as much as building an index does."""

    spent = 0

    def nearest(self, queries: Queries, k: int) -> Hits:
        return self._way(len(queries)).nearest(queries, k)

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        return self._way(len(queries)).within(queries, radius)

    def _way(self, queries: int) -> Vectors:
        alone = queries == 1 and (self.p == 1 or self.points.shape[1] <= _TREE_COLUMNS)
        screens = self.p in (1, 2) and not alone
        screens &= self.points.size * queries > _FEW_CELLS
        self.spent += _A_PASS + queries * (1 if screens and self.p == 2 else _A_PASS // 2)
        if self.spent > _BUILDING and self._index:
            return self._index
        return (Screened if screens else Vectors)(self.points, self.p, self.weights)

    @cached_property
    def _index(self) -> Vectors | None:
        columns = self.points.shape[1]
        if self.p == 2 and columns > _TREE_COLUMNS:
            suits = self.size > _BOXED_ROWS and suits_boxes(self.points, self.stretch)
            return Boxes(self.points, 2, self.weights) if suits else None
        # A tree adds up p-th powers, which overflow for a large p.
        if (2 < self.p < np.inf) or (self.p == 1 and columns > 2 * _TREE_COLUMNS):
            return None
        return Tree(self.points, self.p, self.weights)


class Tree(Vectors):
    """SciPy's tree finds candidates. They are measured again, so that ties fall as in a scan."""

    @cached_property
    def tree(self) -> Any:
        from scipy.spatial import KDTree

        points = np.multiply(self.points, self.stretch, order="C")
        return KDTree(points, leafsize=16, balanced_tree=False, compact_nodes=False)

    def nearest(self, queries: Queries, k: int) -> Hits:
        return self._among(np.asarray(queries), k, k + 1)

    def _among(self, queries: Floats, k: int, room: int) -> Hits:
        """The best k of the tree's `room` nearest. Where ties may reach beyond those, of more."""
        if room > self.size or room > max(self.size // 16, 64):
            return super().nearest(queries, k)
        found = Hits(np.empty((len(queries), k), np.int64), np.empty((len(queries), k)))
        # Queries that lie close together find the tree's nodes in the cache.
        order, step = np.argsort(queries[:, 0]), _AT_ONCE // room + 1
        for chosen in np.split(order, range(step, len(order), step)):
            some = queries[chosen]
            far, rows = self.tree.query(some * self.stretch, room, p=self.p, workers=-1)
            hits = Hits(rows, self.measured(some[:, None], rows)).ordered()
            found.rows[chosen], found.distances[chosen] = hits.take(np.s_[:, :k])
            if len(tied := chosen[far[:, -1] <= self._widened(some, far[:, k - 1])]):
                distinct, copies = np.unique(queries[tied], axis=0, return_inverse=True)
                more = self._among(distinct, k, 4 * room)
                found.rows[tied], found.distances[tied] = more.take(copies)
        return found

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        queries = np.asarray(queries)

        def near(some: Floats, **options: bool) -> Any:
            reach, workers = self._widened(some, radius), -1 if len(some) > 64 else 1
            return self.tree.query_ball_point(
                some * self.stretch, reach, self.p, workers=workers, **options
            )

        counts: Ints = near(queries, return_length=True)
        for run in self.runs(counts):
            rows = np.fromiter(
                chain.from_iterable(near(queries[run], return_sorted=True)), np.int64
            )
            owners = np.repeat(np.arange(len(counts[run])), counts[run])
            yield self.verified(queries[run], owners, rows, radius)

    def _widened(self, queries: Floats, radius: Floats | float) -> Floats:
        return np.asarray(radius * SLACK + 1e-15 * (np.abs(queries) * self.stretch).sum(axis=1))


class Angles(Space):
    """One less the cosine: half the squared distance between rows scaled to a length of 1."""

    def __init__(self, table: Table, centred: bool) -> None:
        self.size, self.centred = len(table), centred
        self.units = Patient(self.read(table), 2, np.ones(table.frame.width))

    def read(self, queries: Table) -> Floats:
        points = matrix_of(queries, queries.frame.columns)
        reach = np.ptp(points, axis=1) if self.centred else np.abs(points).max(axis=1)
        if not reach.all():
            raise InputError(
                f"{place(queries, int(reach.argmin()), queries.frame.columns[0])}: all numbers "
                f"of this row are {'equal' if self.centred else '0'}, so it has no direction."
            )
        points = points - points.mean(axis=1, keepdims=True) if self.centred else points
        points = points / reach[:, None]
        return np.asarray(points / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None])

    def distances(self, query: Floats) -> Floats:
        return self.units.distances(query) ** 2 / 2

    def matrix(self, queries: Queries) -> Floats:
        return self.units.matrix(queries) ** 2 / 2

    def nearest(self, queries: Queries, k: int) -> Hits:
        rows, apart = self.units.nearest(queries, k)
        return Hits(rows, apart**2 / 2)

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        # Rows of one direction differ by rounding, and still lie within a radius of 0.
        reach = (2 * radius) ** 0.5 * (1 + 1e-15) + 1e-12
        for (rows, apart), counts in self.units.within(queries, reach):
            yield Found(Hits(rows, apart**2 / 2), counts)
