"""Kernels of `proof`. A node is a mixed-radix number with one digit for each column's level."""

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.jit import kernel

FLOOR, SLOPE, DOOMED, COARSENESS = range(4)


@kernel
def spread(
    bounds: Floats, node: int, value: float, step: int, shape: Ints, strides: Ints, nested: Mask
) -> None:
    """Raise a bound to `value` at a node and all finer (step -1) or coarser (step 1) ones."""
    if bounds[node] >= value:
        return
    bounds[node] = value
    pending = [node]
    while pending:
        node = rest = pending.pop()
        for column in range(len(shape)):
            level = rest // strides[column]
            rest -= level * strides[column]
            target = level + step
            if not nested[column] and level > 0:
                # Only the leaves are sure to be finer than a level that does not nest.
                target = 0 if step < 0 else -1
            if 0 <= target < shape[column]:
                neighbour = node + (target - level) * strides[column]
                if bounds[neighbour] < value:
                    bounds[neighbour] = value
                    pending.append(neighbour)


@kernel
def _is_open(facts: Floats, tried: Mask, node: int, limits: Floats) -> bool:
    allowance, best_score, best_coarseness = limits[0], limits[1], limits[2]
    if tried[node] or facts[DOOMED, node] > allowance:
        return False
    bound = facts[FLOOR, node] + facts[SLOPE, node] * facts[DOOMED, node]
    if facts[COARSENESS, node] < best_coarseness:
        return bool(bound <= best_score * (1 + 1e-12))
    return bool(bound < best_score * (1 - 1e-12))


@kernel
def next_probe(
    facts: Floats,
    tried: Mask,
    order: Ints,
    position: int,
    limits: Floats,
    shape: Ints,
    strides: Ints,
    height: float,
) -> tuple[int, int]:
    """The node at `height` (0 to 1) on a chain of open ones up from the finest; else -1."""
    while position < len(order) and not _is_open(facts, tried, order[position], limits):
        position += 1
    if position == len(order):
        return -1, position
    chain = [order[position]]
    while True:
        node, successor = chain[-1], -1
        for column in range(len(shape)):
            neighbour = node + strides[column]
            if node // strides[column] % shape[column] == shape[column] - 1:
                continue
            if _is_open(facts, tried, neighbour, limits) and (
                successor < 0 or facts[COARSENESS, neighbour] < facts[COARSENESS, successor]
            ):
                successor = neighbour
        if successor < 0:
            return chain[np.int64(height * len(chain))], position
        chain.append(successor)
