"""Moving the points of a t-SNE map down the slope of its divergence."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_array

from reticent.core.arrays import Floats, Ints
from reticent.core.progress import progress
from reticent.surprise.views._forces import attract, measure_cells, repel

_ROUNDS, _EARLY, _EXAGGERATION = 500, 150, 12
_LEAF, _ANGLE, _TREE_LIFE, _THREADED = 16, 0.4, 10, 800


def descend(pairs: csr_array, places: Floats) -> Floats:
    """From n x 2 places, with momentum and a rate for each coordinate."""
    velocity, gains = np.zeros_like(places), np.ones_like(places)
    pairs.indptr, pairs.indices = pairs.indptr.astype(np.int64), pairs.indices.astype(np.int64)
    with ThreadPoolExecutor(1) as threads, progress("Mapping") as show:
        for done in range(_ROUNDS):
            show(f"round {done + 1} of {_ROUNDS}")
            if done % _TREE_LIFE == 0:
                order = tree_order(places)
            pull, momentum = (_EXAGGERATION, 0.5) if done < _EARLY else (1, 0.8)
            slope = gradient(pairs, places, order, pull, threads)
            gains = np.where(slope * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
            velocity = momentum * velocity - len(places) / (4 * pull) * gains * slope
            places = places + velocity
    return places


def tree_order(places: Floats) -> Ints:
    """Halve each cell along its longer side, level by level. Any order gives right sums."""
    order, cells = np.arange(len(places)), 1
    while cells < _leaves(len(places)):
        bounds, sorted_places = _bounds(len(places), cells), places.take(order, 0)
        low = np.minimum.reduceat(sorted_places, bounds[:-1])
        sides = np.maximum.reduceat(sorted_places, bounds[:-1]) - low
        cell = np.arange(cells).repeat(np.diff(bounds))
        along = np.where((sides[:, 0] > sides[:, 1])[cell], *sorted_places.T)
        order, cells = order[np.argsort(along + 2 * np.ptp(along) * cell)], 2 * cells
    return order


def gradient(
    pairs: csr_array, places: Floats, order: Ints, pull: float, threads: ThreadPoolExecutor
) -> Floats:
    """Of the divergence, with the affinities multiplied by `pull`."""
    count, leaves = len(places), _leaves(len(places))
    bounds, cells = _bounds(count, leaves), np.empty((2 * leaves, 4))
    measure_cells(places, order, bounds, cells)
    pulls, pushes = np.empty((count, 2)), np.empty((count, 3))

    def add_up(first: int, last: int) -> None:
        repel(places, order, bounds, cells, _ANGLE, np.arange(first, last), pushes)
        points = np.arange(bounds[first], bounds[last])
        attract(places, pairs.indptr, pairs.indices, pairs.data, points, pulls)

    if count < _THREADED:
        add_up(0, leaves)
    else:
        other_half = threads.submit(add_up, 0, leaves // 2)
        add_up(leaves // 2, leaves)
        other_half.result()
    return np.asarray(4 * (pull * pulls - pushes[:, 1:] / (pushes[:, 0].sum() - count)))


def _leaves(count: int) -> int:
    return 1 << ((count - 1) // _LEAF).bit_length()


def _bounds(count: int, cells: int) -> Ints:
    return np.arange(cells + 1) * count // cells
