"""Vectors under a weighted p-norm: a k-d tree, or boxes and lower bounds on principal axes."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from reticent.core.arrays import Floats, Ints
from reticent.core.blocks import in_blocks
from reticent.core.table import Table
from reticent.explore.reading import LARGEST, matrix_of
from reticent.explore.spaces import Hits, Space

_TREE_COLUMNS = 8
_SCANNED_CELLS = 100_000
"""Up to here, looking at every row is quicker than building anything."""
_SAMPLE = 20_000
_BOX_AXES = 16
_BATCH = 128
_SLACK = 1 + 1e-9


def vector_space(points: Floats, p: float, weights: Floats) -> "Vectors":
    if points.size <= _SCANNED_CELLS:
        return Vectors(points, p, weights)
    if p == 2 and points.shape[1] > _TREE_COLUMNS:
        return Boxes(points, p, weights)
    # A tree adds up p-th powers, which overflow for a large p.
    return (Tree if p <= 2 or p == np.inf else Vectors)(points, p, weights)


class Vectors(Space):
    def __init__(self, points: Floats, p: float, weights: Floats) -> None:
        self.points, self.p, self.weights, self.size = points, p, weights, len(points)
        self.stretch = weights if p == np.inf else weights ** (1 / p)
        """What each column is multiplied by, for the norm to need no weights."""

    def read(self, queries: Table) -> Sequence[Any]:
        return list(matrix_of(queries, queries.frame.columns))

    def distances(self, query: Floats) -> Floats:
        parts = in_blocks(lambda rows: self.measured(query, rows), self.size, 2**14)
        return np.concatenate(parts)

    def measured(self, query: Floats, rows: Ints | slice) -> Floats:
        gaps = np.abs(self.points[rows] - query)
        if self.p in (1, 2):
            # Added from left to right, as the kernel does, so that both agree to the last bit.
            total = np.cumsum(self.weights * gaps**self.p, axis=1)[:, -1]
            return np.sqrt(total) if self.p == 2 else total.copy()
        gaps *= self.stretch
        widest: Floats = gaps.max(axis=1)
        if self.p == np.inf:
            return widest
        gaps /= np.where(widest > 0, widest, 1)[:, None]
        return np.asarray(widest * (gaps**self.p).sum(axis=1) ** (1 / self.p))


class Tree(Vectors):
    """SciPy's tree finds candidates. They are measured again, so that ties fall as in a scan."""

    @cached_property
    def tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points * self.stretch, leafsize=16, balanced_tree=False)

    def nearest(self, queries: Sequence[Floats], k: int) -> list[Hits]:
        far, rows = self.tree.query(np.array(queries) * self.stretch, k + 1, p=self.p, workers=-1)
        found = []
        for query, reach, near in zip(queries, far, rows, strict=True):
            if reach[k] <= (radius := self._widened(query, reach[k - 1])):
                found.append(self.within(query, radius).take(slice(k)))
            else:
                found.append(Hits(near[:k], self.measured(query, near[:k])).ordered())
        return found

    def within(self, query: Floats, radius: float) -> Hits:
        near = self.tree.query_ball_point(
            query * self.stretch, self._widened(query, radius), self.p
        )
        rows = np.array(near, np.int64)
        distances = self.measured(query, rows)
        return Hits(rows, distances).take(distances <= radius).ordered()

    def _widened(self, query: Floats, radius: float) -> float:
        return radius * _SLACK + 1e-15 * float(np.abs(query) @ self.stretch)


class Boxes(Vectors):
    """Rows in blocks of neighbours, each with its bounding box, on the data's principal axes."""

    @cached_property
    def layout(self) -> tuple[Any, ...]:
        from reticent.explore._search import BLOCK, STRIDE

        points, width = self.points, self.points.shape[1]
        some = points[:: self.size // _SAMPLE + 1]
        centre = np.median(some, axis=0)
        unit = max(float((np.abs(some - centre) * self.stretch).max()), 1 / LARGEST)
        axes = np.linalg.eigh(np.cov((some - centre) * (self.stretch / unit), rowvar=False))[1]
        turn = np.zeros((width, -(-width // STRIDE) * STRIDE))
        turn[:, :width] = axes[:, ::-1] * (self.stretch / unit)[:, None]
        turned = np.empty((self.size, turn.shape[1]), np.float32)
        first = np.empty((_BOX_AXES, self.size), np.float32)

        def place(rows: slice) -> None:
            turned[rows] = _turned(points[rows], centre, turn)
            first[:, rows] = turned[rows, :_BOX_AXES].T

        with threadpool_limits(1, "blas"):
            in_blocks(place, self.size, 2**11)
        order = _neighbourly(first, turned, BLOCK)
        filled = np.pad(order, (0, -self.size % BLOCK), "edge").reshape(-1, BLOCK)
        blocks = np.empty((len(filled), turn.shape[1], BLOCK), np.float32)
        boxes = np.empty((2, _BOX_AXES, len(filled)), np.float32)

        def pack(some: slice) -> None:
            blocks[some] = turned[filled[some]].transpose(0, 2, 1)
            leading = blocks[some, :_BOX_AXES]
            boxes[0, :, some], boxes[1, :, some] = leading.min(axis=2).T, leading.max(axis=2).T

        in_blocks(pack, len(filled), 64)
        members = filled.astype(np.int32)
        members.ravel()[self.size :] = -1
        frozen = points.view()
        frozen.flags.writeable = False  # As Polars may give it: one compilation serves both.
        return centre, turn, (blocks, boxes, members, frozen, self.weights, unit)

    def nearest(self, queries: Sequence[Floats], k: int) -> list[Hits]:
        if k > self.size // 16:
            return super().nearest(queries, k)
        return self._searched(np.array(queries), k, np.inf)

    def within(self, query: Floats, radius: float) -> Hits:
        room = 1024
        while len((hits := self._searched(np.array([query]), room, radius)[0]).rows) == room:
            room *= 16
        return hits

    def _searched(self, queries: Floats, k: int, radius: float) -> list[Hits]:
        from reticent.explore._search import nearest_in_blocks

        centre, turn, layout = self.layout
        turned = _turned(queries, centre, turn)
        found, squares = np.full((len(queries), k), self.size), np.full((len(queries), k), np.inf)

        def search(some: slice) -> None:
            nearest_in_blocks(
                *layout, queries[some], turned[some], radius, found[some], squares[some]
            )  # type: ignore[call-arg]

        in_blocks(search, len(queries), min(_BATCH, -(-len(queries) // (os.cpu_count() or 1))))
        every = map(Hits, found, np.sqrt(squares))
        return [h.take((h.rows < self.size) & (h.distances <= radius)).ordered() for h in every]


def _turned(points: Floats, centre: Floats, turn: Floats) -> np.ndarray:
    """Clipping brings no two points further apart, so the bounds stay bounds."""
    turned = (points - centre) @ turn
    return np.asarray(turned.clip(-1e15, 1e15, out=turned), np.float32)


def _neighbourly(axes: np.ndarray, points: np.ndarray, block: int) -> Ints:
    """An order of rows in which each block is a leaf of a k-d tree on the leading `axes`."""
    order = np.arange(axes.shape[1])
    waiting = [order]
    while waiting:
        if len(rows := waiting.pop()) > block:
            some = points[rows[:: len(rows) // 32], : len(axes)]
            apart = some[1:] - some[:-1]
            widest = np.einsum("ij,ij->j", apart, apart)
            half = (-(-len(rows) // block) // 2) * block
            rows[:] = rows[np.argpartition(axes[widest.argmax()].take(rows), half)]
            waiting += [rows[:half], rows[half:]]
    return order
