"""Rows prepared for search, and the optimal multi-step search that any lower bound allows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.table import Table


class Hits(NamedTuple):
    rows: Ints
    distances: Floats

    def ordered(self) -> "Hits":
        """Nearest first, and among equals the earlier row."""
        return self.take(np.lexsort((self.rows, self.distances)))

    def take(self, chosen: Any) -> "Hits":
        return Hits(self.rows[chosen], self.distances[chosen])

    @staticmethod
    def joined(parts: Sequence["Hits"]) -> "Hits":
        rows = np.concatenate([np.zeros(0, np.int64), *(part.rows for part in parts)])
        return Hits(rows, np.concatenate([np.zeros(0), *(part.distances for part in parts)]))


class Space(ABC):
    """Rows under a distance that is cheap enough to work out for all of them."""

    size: int

    @abstractmethod
    def read(self, queries: Table) -> Sequence[Any]:
        """Each row of a table with the same columns, in the form that `distances` takes."""

    @abstractmethod
    def distances(self, query: Any) -> Floats:
        """From the query to every row."""

    def nearest(self, queries: Sequence[Any], k: int) -> list[Hits]:
        found = []
        for distances in map(self.distances, queries):
            rows = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
            found.append(Hits(rows, distances[rows]).ordered().take(slice(k)))
        return found

    def within(self, query: Any, radius: float) -> Hits:
        distances = self.distances(query)
        rows = np.flatnonzero(distances <= radius)
        return Hits(rows, distances[rows]).ordered()

    def ranking(self, query: Any) -> Iterator[Hits]:
        """All rows in order, some at a time."""
        done = 0
        while done < self.size:
            more = min(8 * done + 16, self.size)
            yield self.nearest([query], more)[0].take(slice(done, None))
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

    def nearest(self, queries: Sequence[Any], k: int) -> list[Hits]:
        found = []
        for query in queries:
            parts, ranking, lacking = [], self.ranking(query), k
            while lacking > 0:
                parts.append(next(ranking))
                lacking -= len(parts[-1].rows)
            found.append(Hits.joined(parts).take(slice(k)))
        return found

    def within(self, query: Any, radius: float) -> Hits:
        rows = np.flatnonzero(self.bounds(query) <= radius)
        distances = self.refine(query, rows)
        return Hits(rows, distances).take(distances <= radius).ordered()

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
