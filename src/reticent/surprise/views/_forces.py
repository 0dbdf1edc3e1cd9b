"""The sums in the gradient of t-SNE. Far points repel together, as in Barnes and Hut's method.

Points lie in a balanced tree. Cell c has the children 2c and 2c + 1, and leaf j, which is cell
`leaves + j`, holds the points `order[bounds[j] : bounds[j + 1]]`.
"""

import math

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel


@kernel
def measure_cells(places: Floats, order: Ints, bounds: Ints, cells: Floats) -> None:
    """Give each cell its centre across and up, its number of points, and its radius."""
    leaves = len(bounds) - 1
    for cell in range(1, 2 * leaves):
        first = last = cell
        while first < leaves:
            first, last = 2 * first, 2 * last + 1
        held = order[bounds[first - leaves] : bounds[last + 1 - leaves]]
        x = y = square = 0.0
        for point in held:
            x, y = x + places[point, 0], y + places[point, 1]
        x, y = x / len(held), y / len(held)
        for point in held:
            square = max(square, (places[point, 0] - x) ** 2 + (places[point, 1] - y) ** 2)
        cells[cell, 0], cells[cell, 1] = x, y
        cells[cell, 2], cells[cell, 3] = len(held), math.sqrt(square)


@kernel
def _repel(own: Floats, size: int, x: float, y: float, points: float) -> None:
    # The loop runs over the sums, not into one, so that it is vectorized.
    for at in range(size):
        dx, dy = own[0, at] - x, own[1, at] - y
        near = 1 / (1 + dx * dx + dy * dy)
        own[2, at] += points * near
        own[3, at] += points * near * near * dx
        own[4, at] += points * near * near * dy


@kernel
def repel(
    places: Floats, order: Ints, bounds: Ints, cells: Floats, angle: float, part: Ints, sums: Floats
) -> None:
    """For the points i of some leaves, add up t and t^2 (y_i - y_j) over all points j.

    A cell counts as one point if its radius is less than `angle` times its distance.
    """
    leaves = len(bounds) - 1
    own = np.empty((5, len(order) // leaves + 8))
    for leaf in part:
        held, home = order[bounds[leaf] : bounds[leaf + 1]], leaves + leaf
        size = len(held) + -len(held) % 8
        own[:] = 0
        for at in range(len(held)):
            own[0, at], own[1, at] = places[held[at], 0], places[held[at], 1]
        cell = 1
        while cell:
            x, y = cells[cell, 0], cells[cell, 1]
            away = math.sqrt((x - cells[home, 0]) ** 2 + (y - cells[home, 1]) ** 2) - cells[home, 3]
            # t is flat within a distance of about 1.
            if cells[cell, 3] ** 2 < angle**2 * (0.1 + max(away, 0.0) ** 2):
                _repel(own, size, x, y, cells[cell, 2])
            elif cell < leaves:
                cell *= 2
                continue
            else:
                for other in order[bounds[cell - leaves] : bounds[cell + 1 - leaves]]:
                    _repel(own, size, places[other, 0], places[other, 1], 1.0)
            while cell & 1:
                cell >>= 1
            cell += cell > 0
        for at in range(len(held)):
            for kind in range(3):
                sums[held[at], kind] = own[2 + kind, at]


@kernel
def attract(
    places: Floats, starts: Ints, neighbours: Ints, weights: Floats, part: Ints, sums: Floats
) -> None:
    """For some points i, add up p t (y_i - y_j) over their neighbours j."""
    for point in part:
        x, y, right, rise = places[point, 0], places[point, 1], 0.0, 0.0
        for at in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
            other = np.uint64(neighbours[at])
            dx, dy = x - places[other, 0], y - places[other, 1]
            pull = weights[at] / (1 + dx * dx + dy * dy)
            right, rise = right + pull * dx, rise + pull * dy
        sums[point, 0], sums[point, 1] = right, rise
