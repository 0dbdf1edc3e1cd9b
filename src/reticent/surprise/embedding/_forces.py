"""The gradient of a network's likelihood, with its edges exact and its other pairs sampled."""

import math

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel


@kernel
def add_forces(
    first: int,
    last: int,
    points: Floats,
    starts: Ints,
    neighbours: Ints,
    classes: Ints,
    odds: Floats,
    decay: float,
    pool: Ints,
    pool_points: Floats,
    pool_classes: Ints,
    pool_weights: Floats,
    offsets: Ints,
    draws: Ints,
    forces: Floats,
) -> None:
    """Add the sum of (chance - edge) (x_i - x_j) over j, for the nodes i from `first` to `last`.

    Node i samples `draws[i]` nodes of the pool, in a run from `offsets[i]` that wraps around.
    `odds` are those of two classes at no distance.
    """
    width = points.shape[1]
    beside = np.full(len(points), -1, np.int32)
    for node in range(first, last):
        own, force, own_odds = points[node], forces[node], odds[classes[node]]
        for at in range(starts[node], starts[node + 1]):
            other = neighbours[at]
            beside[other] = node
            square = 0.0
            for axis in range(width):
                square += (own[axis] - points[other, axis]) ** 2
            pull = 1 / (1 + own_odds[classes[other]] * math.exp(-decay * square))
            for axis in range(width):
                force[axis] -= pull * (own[axis] - points[other, axis])
        at = offsets[node]
        for _ in range(draws[node]):
            at = at + 1 if at + 1 < len(pool) else 0
            if beside[pool[at]] == node:
                continue
            square = 0.0
            for axis in range(width):
                square += (own[axis] - pool_points[at, axis]) ** 2
            ratio = own_odds[pool_classes[at]] * math.exp(-decay * square)
            push = pool_weights[at] * ratio / ((1 + ratio) * draws[node])
            for axis in range(width):
                force[axis] += push * (own[axis] - pool_points[at, axis])
