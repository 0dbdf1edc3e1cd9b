"""Placing nodes so that their distances explain the edges that the prior does not."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BELIEF_GROUPS
from reticent.core.progress import progress
from reticent.surprise.embedding._forces import add_forces
from reticent.surprise.graph import Graph
from reticent.surprise.graph_model import GraphBeliefs

# Distances are half-normal, with a spread of 1 along edges and of 2 between other nodes.
LIFT, DECAY = math.log(2), (1 - 1 / 4) / 2
CERTAIN = 200.0
"""Log odds are cut here, which keeps their exponentials finite."""
_DRAWS_PER_EDGE, _LEAST_DRAWS, _POOL = 3, 10, 16_384
_RATE, _START = 0.2, 0.3


def fit_points(
    graph: Graph, beliefs: GraphBeliefs, dimensions: int, rounds: int, random: np.random.Generator
) -> Floats:
    """Adam from a Gaussian start. The second half of the path is averaged, to cancel its noise."""
    points = _START * random.standard_normal((len(graph), dimensions))
    drift, square, total = (np.zeros_like(points) for _ in range(3))
    with ThreadPoolExecutor(2) as threads, progress("Embedding") as show:
        gradient = sampled_gradient(graph, beliefs, random, threads)
        for step in range(1, rounds + 1):
            show(f"round {step} of {rounds}")
            forces = gradient(points)
            drift += 0.1 * (forces - drift)
            square += 0.01 * (forces * forces - square)
            rate = _RATE * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            points += rate * drift / (np.sqrt(square) + 1e-9)
            if step > rounds // 2:
                total += points
    return total / (rounds - rounds // 2)


def sampled_gradient(
    graph: Graph, beliefs: GraphBeliefs, random: np.random.Generator, threads: ThreadPoolExecutor
) -> Callable[[Floats], Floats]:
    """A function that estimates the log-likelihood's gradient over 2 `DECAY`, without bias."""
    classes, odds = _class_odds(beliefs)
    starts = graph.adjacency.indptr.astype(np.int64)
    neighbours, degrees = graph.adjacency.indices.astype(np.int64), np.diff(starts)
    draws = _LEAST_DRAWS + _DRAWS_PER_EDGE * degrees
    # Nodes with many edges push the hardest, so they are drawn more often and weigh less.
    reach = np.cumsum(draws)
    middle = int(np.searchsorted(reach, reach[-1] // 2))

    def gradient(points: Floats) -> Floats:
        size = min(_POOL, 4 * len(graph))
        ticks = (np.arange(size) + random.random()) * (reach[-1] / size)
        pool = random.permutation(np.searchsorted(reach, ticks))
        sample = (pool, points[pool], classes[pool], reach[-1] / draws[pool])
        offsets, forces = random.integers(size, size=len(graph)), np.zeros_like(points)
        given = (points, starts, neighbours, classes, odds, DECAY, *sample, offsets, draws, forces)
        other_half = threads.submit(lambda: add_forces(0, middle, *given))
        add_forces(middle, len(graph), *given)
        other_half.result()
        return forces

    return gradient


def _class_odds(beliefs: GraphBeliefs) -> tuple[Ints, Floats]:
    first, classes = beliefs.alike(np.arange(len(beliefs.ids)))
    if len(first) > MAX_BELIEF_GROUPS:
        raise InputError(
            f"The beliefs tell over {MAX_BELIEF_GROUPS:,} kinds of node apart. Declare less."
        )
    logits = beliefs.logits(first[:, None], first).clip(max=CERTAIN)
    return classes, np.exp(logits + LIFT)
