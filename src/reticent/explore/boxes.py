"""An index for the Euclidean distance in many columns."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.blocks import in_blocks
from reticent.core.native_threads import one_native_thread
from reticent.explore.reading import LARGEST
from reticent.explore.spaces import Found, Hits, Queries
from reticent.explore.vectors import Vectors

_SAMPLE = 20_000
_BOX_AXES = 16
_BATCH = 128


def suits_boxes(points: Floats, stretch: Floats) -> bool:
    """Whether the boxes' axes hold most of the spread. Otherwise they rule out too few rows."""
    some = points[:: len(points) // 1_000 + 1]
    some = (some - np.median(some, axis=0)) * stretch
    some /= np.abs(some).max(axis=1, keepdims=True).clip(1 / LARGEST)
    spread = np.linalg.svdvals(some) ** 2
    return bool(spread[:_BOX_AXES].sum() >= 0.6 * spread.sum())


class Boxes(Vectors):
    """Rows in blocks of neighbours, each with its bounding box, on the data's principal axes."""

    @cached_property
    def layout(self) -> tuple[Any, ...]:
        from reticent.explore._search import BLOCK, STRIDE

        points, width = np.ascontiguousarray(self.points), self.points.shape[1]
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

        with one_native_thread():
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

    def nearest(self, queries: Queries, k: int) -> Hits:
        if k > self.size // 16:
            return super().nearest(queries, k)
        return self._searched(queries, k, np.inf)

    def within(self, queries: Queries, radius: float) -> Iterator[Found]:
        for start in range(0, len(queries), 2 * _BATCH):
            some = queries[start : start + 2 * _BATCH]
            for query, *found in zip(some, *self._searched(some, 64, radius), strict=True):
                hits = Hits(*found)
                while hits.rows[-1] < self.size and hits.distances[-1] <= radius:
                    hits = self._searched([query], 16 * len(hits.rows), radius).take(0)
                yield Found.one(hits.take(hits.rows < self.size).inside(radius))

    def _searched(self, given: Queries, k: int, radius: float) -> Hits:
        """Places that no row fills come last, and hold the number of rows."""
        from reticent.explore._search import nearest_in_blocks

        centre, turn, layout = self.layout
        queries = np.array(given, order="C")
        turned = _turned(queries, centre, turn)
        found, squares = np.full((len(queries), k), self.size), np.full((len(queries), k), np.inf)

        def search(some: slice) -> None:
            nearest_in_blocks(
                *layout, queries[some], turned[some], radius, found[some], squares[some]
            )  # type: ignore[call-arg]

        in_blocks(search, len(queries), min(_BATCH, -(-len(queries) // (os.cpu_count() or 1))))
        return Hits(found, np.sqrt(squares)).ordered()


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
