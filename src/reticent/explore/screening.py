"""A scan in which many queries meet a block of rows at once, and only near rows are measured."""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt

import numpy as np

from reticent.core.arrays import Floats
from reticent.core.blocks import in_blocks
from reticent.core.native_threads import one_native_thread
from reticent.explore.spaces import Found, Hits, Queries
from reticent.explore.vectors import SLACK, Vectors

_CELLS = 2**19
_BATCH = 512


class Screened(Vectors):
    """For p = 1 or 2."""

    def nearest(self, queries: Queries, k: int) -> Hits:
        if k > self.size // 16:
            return super().nearest(queries, k)
        # The nearest rows lie no farther than any k others. A sample's best are near enough.
        groups, wide = 4 * k, self.points.shape[1] if self.p == 2 else 0
        each = min(isqrt(self.size * k * (16 + 8 * wide)), self.size) // groups
        sample = (np.arange(groups * each) * (self.size // (groups * each))).reshape(each, -1).T
        lines, points = [], self.points[sample.ravel()]
        for some in self._batches(queries, len(points)):
            with one_native_thread():
                rough = self._excess(self._asked(some, np.zeros(len(some))), points)
            rough = rough.reshape(len(some), groups, each)
            places = rough.argmin(axis=2)
            least = np.take_along_axis(rough, places[..., None], 2)[..., 0]
            best = np.argpartition(least, k)[:, :k]
            close = sample[best, np.take_along_axis(places, best, 1)]
            for hits, counts in self._near(some, self.measured(some[:, None], close).max(axis=1)):
                lines.append(hits.take((np.cumsum(counts) - counts)[:, None] + np.arange(k)))
        return Hits.stacked(lines)

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        for some in self._batches(queries):
            yield from self._near(some, np.full(len(some), radius))

    def _batches(self, queries: Queries, sampled: int = 1) -> list[Floats]:
        most = min(_BATCH, 2**29 // self.size + 1, 2**24 // sampled + 1)
        return np.array_split(np.asarray(queries), -(-len(queries) // most))

    def _near(self, queries: Floats, reach: Floats) -> Iterator[Found]:
        asked, block = self._asked(queries, reach), _CELLS // max(queries.shape) // 8 * 8
        bits = np.empty((len(queries), -(-self.size // 8)), np.uint8)

        def screen(rows: slice) -> None:
            far = np.packbits(self._excess(asked, self.points[rows]) > 0, axis=1)
            np.invert(far, out=bits[:, rows.start // 8 :][:, : far.shape[1]])

        with one_native_thread():
            in_blocks(screen, self.size, block)
        for run in self.runs(np.array([np.count_nonzero(line) for line in bits]) * 2):
            places = np.flatnonzero(bits[run] != 0)
            marked = np.flatnonzero(np.unpackbits(bits[run].take(places)).view(np.bool_))
            owners, rows = np.divmod(8 * places[marked >> 3] + (marked & 7), 8 * bits.shape[1])
            real = rows < self.size
            yield self.verified(queries[run], owners[real], rows[real], reach[run])

    def _asked(self, queries: Floats, reach: Floats) -> np.ndarray:
        """Queries and their reach, as `_excess` takes them."""
        if self.p == 1:
            return np.column_stack([queries, reach * SLACK])
        sides = self._sides(queries)
        with np.errstate(over="ignore", invalid="ignore"):
            rest = sides[:, -1] - (reach / self._frame[1]) ** 2 / self._shrunk - 1e-30
            return np.column_stack([-2 * sides[:, :-2], rest.astype(np.float32), sides[:, -2]])

    def _excess(self, asked: np.ndarray, points: Floats) -> np.ndarray:
        """By query and point, a number that grows with their distance, and is above 0 only if
        that is out of reach. NaN says nothing."""
        if self.p == 1:
            apart = self.pairs(asked[:, :-1], points)
            apart -= asked[:, -1:]
            return apart
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(asked @ self._sides(points).T)

    def _sides(self, points: Floats) -> np.ndarray:
        """In single precision: each point about the centre, then 1, then its squared length."""
        centre, unit = self._frame
        sides = np.empty_like(points, np.float32, shape=(len(points), len(centre) + 2))
        moved = sides[:, :-2]
        with np.errstate(over="ignore", invalid="ignore"):
            if self.weighted or unit != 1:
                np.multiply(points - centre, self.stretch / unit, out=moved)
            else:
                np.subtract(points, centre, out=moved)
            squares = np.einsum("ij,ij->i", moved, moved)
        sides[:, -2], sides[:, -1] = 1, np.where(squares < 1e36, squares * self._shrunk, np.nan)
        return sides

    @property
    def _shrunk(self) -> float:
        """Taking this share of both squared lengths makes up for all rounding."""
        return float(1 - (self.points.shape[1] + 8) * 2.0**-22)

    @cached_property
    def _frame(self) -> tuple[Floats, float]:
        """A centre and a unit in which single precision holds most rows well."""
        some = self.points[:: self.size // 64 + 1]
        centre = np.median(some, axis=0)
        unit = float(np.median((np.abs(some - centre) * self.stretch).max(axis=1)))
        return centre, 1.0 if 1e-6 < unit < 1e12 or unit < 1e-150 else unit
