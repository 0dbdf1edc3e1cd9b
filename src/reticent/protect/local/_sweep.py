"""Kernels of `sweep`. A class is known by a sum of random words, one for each of its labels.

Two classes with one sum would only become one group, which gets labels true of both.
"""

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel


@kernel
def classify(
    values: Codes, keys: Ints, live: int, words: Ints, starts: Ints, classes: Codes
) -> None:
    """Note for each live cell the first of its class at a node; `keys` tell blocks apart."""
    sums = keys[:live].copy()
    for column in range(len(starts)):
        start = starts[column]
        if start >= 0:
            for cell in range(live):
                sums[cell] += words[np.uint64(start + values[column, cell])]
    slots = 16
    while slots < 4 * live:
        slots *= 2
    table = np.zeros(slots, np.int32)
    for cell in range(live):
        slot = np.uint64(sums[cell] & (slots - 1))
        while table[slot] != 0 and sums[np.uint32(table[slot] - 1)] != sums[cell]:
            slot = np.uint64((np.int64(slot) + 1) & (slots - 1))
        if table[slot] == 0:
            table[slot] = cell + 1
        classes[cell] = table[slot] - 1


@kernel
def settle(
    values: Codes, keys: Ints, live: int, classes: Codes, passes: Ints, cells: Codes, homes: Codes
) -> int:
    """Make a group of each class that passes, and close the ranks; returns the cells still live.

    A group takes the number of its first cell.
    """
    for cell in range(live):
        if passes[classes[cell]]:
            homes[cells[cell]] = cells[classes[cell]]
    left = 0
    for cell in range(live):
        if not passes[classes[cell]]:
            for column in range(len(values)):
                values[column, left] = values[column, cell]
            keys[left], cells[left] = keys[cell], cells[cell]
            left += 1
    return left


@kernel
def sweep_by_count(
    values: Codes,
    keys: Ints,
    words: Ints,
    nodes: Ints,
    stride: int,
    rows: Ints,
    k: int,
    cells: Codes,
    homes: Codes,
) -> None:
    live, node = len(cells), 0
    classes = np.empty(live, np.int32)
    while node < len(nodes) and live:
        classify(values, keys, live, words, nodes[node], classes)
        counts, most = np.zeros(live, np.int64), 0
        for cell in range(live):
            first = np.uint32(classes[cell])
            counts[first] += rows[np.uint32(cells[cell])]
            most = max(most, counts[first])
        if most >= k:
            for cell in range(live):
                counts[cell] = counts[cell] >= k
            live = settle(values, keys, live, classes, counts, cells, homes)
        node += 1 + live // stride
