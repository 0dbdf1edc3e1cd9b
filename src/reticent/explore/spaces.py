"""Rows prepared for search, and the optimal multi-step search that any lower bound allows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import isqrt
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.table import Table

Queries: TypeAlias = Sequence[Any] | np.ndarray


class Hits(NamedTuple):
    """Of one query, or of several with a line for each."""

    rows: Ints
    distances: Floats

    def ordered(self) -> "Hits":
        """Nearest first, and among equals the earlier row."""
        order = np.lexsort((self.rows, self.distances))
        if order.ndim == 1:
            return self.take(order)
        return self.take((np.arange(len(order))[:, None], order))

    def inside(self, radius: float) -> "Hits":
        return self.take(np.flatnonzero(self.distances <= radius)).ordered()

    def take(self, chosen: Any) -> "Hits":
        return Hits(self.rows[chosen], self.distances[chosen])

    @staticmethod
    def joined(parts: Sequence["Hits"]) -> "Hits":
        rows = np.concatenate([np.zeros(0, np.int64), *(part.rows for part in parts)])
        return Hits(rows, np.concatenate([np.zeros(0), *(part.distances for part in parts)]))

    @staticmethod
    def stacked(lines: Iterable["Hits"]) -> "Hits":
        return Hits(*map(np.vstack, zip(*lines, strict=True)))


class Found(NamedTuple):
    """The hits of a run of queries, end to end."""

    hits: Hits
    counts: Ints

    @staticmethod
    def one(hits: Hits) -> "Found":
        return Found(hits, np.array([len(hits.rows)]))


def _inside(distances: Floats, radius: float) -> Hits:
    rows = np.flatnonzero(distances <= radius)
    return Hits(rows, distances[rows]).ordered()


def _least(distances: Floats, k: int) -> Hits:
    # A sample tells how far to look, which spares partitioning all.
    some = distances[:: isqrt(len(distances) // k)]
    rows = np.flatnonzero(distances <= np.partition(some, k - 1)[k - 1])
    near = distances[rows]
    best = _inside(near, np.partition(near, k - 1)[k - 1]).take(slice(k))
    return Hits(rows[best.rows], best.distances)


class Space(ABC):
    """Rows under a distance that is cheap enough to work out for all of them."""

    size: int

    @abstractmethod
    def read(self, queries: Table) -> Queries:
        """Each row of a table with the same columns, in the form that `distances` takes."""

    @abstractmethod
    def distances(self, query: Any) -> Floats:
        """From the query to every row."""

    def lines(self, queries: Queries) -> Iterator[Floats]:
        """The distances of one query after another."""
        return map(self.distances, queries)

    def matrix(self, queries: Queries) -> Floats:
        """From every query to every row."""
        found = np.empty((len(queries), self.size))
        for at, line in enumerate(self.lines(queries)):
            found[at] = line
        return found

    def nearest(self, queries: Queries, k: int) -> Hits:
        """A line for each query, of which there is at least one."""
        return Hits.stacked(_least(line, k) for line in self.lines(queries))

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        return (Found.one(_inside(line, radius)) for line in self.lines(queries))

    def ranking(self, query: Any) -> Iterator[Hits]:
        """All rows in order, some at a time."""
        done = 0
        while done < self.size:
            more = min(8 * done + 16, self.size)
            yield self.nearest([query], more).take((0, slice(done, None)))
            done = more


class Filtered(Space):
    """Rows under a costly distance. One is measured only if its lower bound cannot rule it out."""

    @abstractmethod
    def bounds(self, query: Any) -> Floats:
        """For every row, at most its distance."""

    @abstractmethod
    def refine(self, query: Any, rows: Ints) -> Floats:
        """The distances of some rows."""

    def distances(self, query: Any) -> Floats:
        return self.refine(query, np.arange(self.size))

    def nearest(self, queries: Queries, k: int) -> Hits:
        found = []
        for query in queries:
            parts, ranking, lacking = [], self.ranking(query), k
            while lacking > 0:
                parts.append(next(ranking))
                lacking -= len(parts[-1].rows)
            found.append(Hits.joined(parts).take(slice(k)))
        return Hits.stacked(found)

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        for query in queries:
            rows = np.flatnonzero(self.bounds(query) <= radius)
            yield Found.one(Hits(rows, self.refine(query, rows)).inside(radius))

    def ranking(self, query: Any) -> Iterator[Hits]:
        bounds = self.bounds(query)
        order = np.argsort(bounds)
        bounds = np.append(bounds[order], np.inf)
        waiting, least = [], np.inf
        # Rows with equal bounds are all needed or all spared, so they are measured together.
        for start, end in pairwise(np.flatnonzero(np.diff(bounds, prepend=-1))):
            waiting.append(Hits(order[start:end], self.refine(query, order[start:end])))
            least = min(least, waiting[-1].distances.min())
            if least < bounds[end]:
                measured = Hits.joined(waiting)
                settled = measured.distances < bounds[end]
                yield measured.take(settled).ordered()
                waiting = [measured.take(~settled)]
                least = waiting[0].distances.min(initial=np.inf)
