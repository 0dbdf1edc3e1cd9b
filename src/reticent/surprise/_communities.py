"""Hill climbing over sets of nodes, scored by Chernoff's bound on their information.

Edges lead from `neighbours[ends[i] : ends[i + 1]]` to node i and back, `weights` times in all.
Nodes of one class are alike to the beliefs.
"""

import math
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.jit import kernel

SEED_SIZE = 24


class Landscape(NamedTuple):
    ends: Ints
    neighbours: Ints
    weights: Ints
    classes: Ints
    outward: Floats
    inward: Floats
    kinds: Ints
    between: Floats
    members: Mask
    """For each class, the known subgraphs that hold it."""
    shifts: Floats
    ways: int
    """The edges that two nodes can have: 2 if directed."""
    sign: int
    """1 for dense sets, -1 for sparse ones."""
    base_length: float
    node_length: float


@kernel
def _add_expected(land: Landscape, own: int, others: Ints, times: float, totals: Floats) -> None:
    """Add the edges expected between a node of one class and a node of each of the others."""
    outward, inward, kinds, between = land.outward, land.inward, land.kinds, land.between
    members, shifts, shifted = land.members, land.shifts, False
    for known in range(len(shifts)):
        shifted |= members[own, known]
    for at in range(len(others)):
        other, shift = others[at], 0.0
        if shifted:
            for known in range(len(shifts)):
                if members[own, known] and members[other, known]:
                    shift += shifts[known]
        logit = outward[own] + inward[other] + between[kinds[own], kinds[other]]
        totals[at] += times / (1 + math.exp(-logit - shift))
        if land.ways == 2:
            logit = outward[other] + inward[own] + between[kinds[other], kinds[own]]
            totals[at] += times / (1 + math.exp(-logit - shift))


@kernel
def _score(
    size: int, edges: int, expected: float, ways: int, sign: int, base: float, each: float
) -> float:
    """Negative on the wrong side of what is expected, so that a climb can leave it."""
    pairs = ways * size * (size - 1) / 2
    if abs(edges - expected) < 1e-5 * (1 + edges):
        return 0.0
    expected = min(max(expected, 1e-12), pairs * (1 - 1e-12))
    information = edges * math.log(edges / expected) if edges else 0.0
    if edges < pairs:
        information += (pairs - edges) * math.log((pairs - edges) / (pairs - expected))
    return math.copysign(information, sign * (edges - expected)) / (base + each * size)


@kernel
def rate_seeds(land: Landscape, seeds: Ints, chosen: Ints, scores: Floats) -> None:
    """Score the neighbourhoods of some nodes: each with its first neighbours in `seeds`."""
    ends, neighbours, weights = land.ends, land.neighbours, land.weights
    nodes, classes = np.empty(SEED_SIZE, np.int64), np.empty(SEED_SIZE, np.int64)
    totals = np.empty(SEED_SIZE)
    for place in range(len(chosen)):
        centre, edges, expected, best = chosen[place], 0, 0.0, 0.0
        for size in range(min(SEED_SIZE, ends[centre + 1] - ends[centre] + 1)):
            node = seeds[ends[centre] + size - 1] if size else centre
            nodes[size], classes[size] = node, land.classes[node]
            for at in range(size):
                totals[at] = 0
                low, high = ends[nodes[at]], ends[nodes[at] + 1]
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if neighbours[middle] <= node else (low, middle)
                if neighbours[low] == node:
                    edges += weights[low]
            _add_expected(land, classes[size], classes[:size], 1.0, totals)
            for at in range(size):
                expected += totals[at]
            score = _score(
                size + 1, edges, expected, land.ways, land.sign, land.base_length, land.node_length
            )
            best = max(best, score)
        scores[place] = best


@kernel
def climb(land: Landscape, start: Ints, pinned: int, most: int, inside: Mask) -> float:
    """Add or remove the best node until none helps. The first `pinned` of `start` stay."""
    ends, neighbours, weights, classes = land.ends, land.neighbours, land.weights, land.classes
    ways, sign, base, each = land.ways, land.sign, land.base_length, land.node_length
    count, width = len(classes), len(land.outward)
    links, nearby = np.zeros(count, np.int64), np.empty(count, np.int64)
    held, every = np.empty(most + len(start), np.int64), np.empty(width, np.int64)
    into, own, leader = np.zeros(width), np.zeros(width), np.empty(width, np.int64)
    for at in range(width):
        every[at] = at
        _add_expected(land, at, every[at : at + 1], 1.0, own[at : at + 1])
    # Any node may make a set sparser; only a neighbour makes it denser.
    reached = count if sign < 0 else 0
    seen = np.zeros(count, np.bool_)
    for at in range(reached):
        nearby[at], seen[at] = at, True
    size, edges, expected, started = 0, 0, 0.0, 0
    while True:
        best = _score(size, edges, expected, ways, sign, base, each)
        bar, move, slot = best + 1e-9, -1, -1
        if started < len(start):
            move, started = start[started], started + 1
        else:
            for at in range(pinned, size if size > 2 else 0):
                node = held[at]
                less = expected - into[classes[node]] + own[classes[node]]
                score = _score(size - 1, edges - links[node], less, ways, sign, base, each)
                if score > bar:
                    bar, move, slot = score, node, at
            for at in range(width):
                leader[at] = -1
            for at in range(reached if size < most else 0):
                new = nearby[at]
                rival = leader[classes[new]]
                if not inside[new] and (rival < 0 or sign * (links[new] - links[rival]) > 0):
                    leader[classes[new]] = new
            for at in range(width):
                if leader[at] >= 0:
                    joined, more = edges + links[leader[at]], expected + into[at]
                    score = _score(size + 1, joined, more, ways, sign, base, each)
                    if score > bar:
                        bar, move, slot = score, leader[at], -1
            if move < 0:
                return best
        kind = classes[move]
        if slot < 0:
            step, held[size] = 1, move
            expected += into[kind]
        else:
            step, held[slot] = -1, held[size - 1]
            expected -= into[kind] - own[kind]
        size, edges, inside[move] = size + step, edges + step * links[move], slot < 0
        _add_expected(land, kind, every, float(step), into)
        for entry in range(ends[move], ends[move + 1]):
            other = neighbours[entry]
            links[other] += step * weights[entry]
            if not seen[other]:
                nearby[reached], seen[other], reached = other, True, reached + 1
