"""Kernels of `search`: the loss of a group, from the box that its rows span in every column.

`ranks` is rows x columns. A rank is a row of `nodes` and `costs`, whose meaning depends on the
column's kind (see `axes`). In a set, a rank is one of 64 bits: beyond 64, costs are estimates.
"""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.jit import kernel
from reticent.protect._wide import wide

TREE, RANGE, SET = 0, 1, 2
_FAR = 2**40
_LOW, _NEXT_LOW, _HIGH, _NEXT_HIGH, _HELD, _HELD_TWICE = range(6)
_LARGEST_TRADER = 2000
_NEIGHBOURS = 2
_FEW_CLASSES, _WASTEFUL = 8, 0.6
"""In a group of few classes, a cut that leaves room for one fewer counts for less."""

Costs = NDArray[np.float32]


@kernel
def _cell(kind: int, low: int, high: int, held: int, nodes: Codes, costs: Costs) -> float:
    first, last = np.uint32(low), np.uint32(high)
    if low == high:
        return float(costs[first, 0])
    if kind == RANGE:
        return float(min(costs[last, 2] - costs[first, 1], costs[first, 3]))
    if kind == SET:
        members = 0
        while held:
            held &= held - 1
            members += 1
        return float(costs[last, 0] + (members - 1) * costs[last, 1])
    level = np.uint32(1)
    while level + 1 < nodes.shape[1] and nodes[first, level] != nodes[last, level]:
        level = np.uint32(level + 1)
    return float(costs[first, level])


@kernel
def _clear(boxes: Ints, group: int) -> None:
    for column in range(boxes.shape[1]):
        boxes[group, column, _LOW] = boxes[group, column, _NEXT_LOW] = _FAR
        boxes[group, column, _HIGH] = boxes[group, column, _NEXT_HIGH] = -1
        boxes[group, column, _HELD] = boxes[group, column, _HELD_TWICE] = 0


@kernel
def _add(boxes: Ints, group: int, ranks: Codes, row: int) -> None:
    """The runners-up tell what the box would be without any one row."""
    at, source = np.uint32(group), np.uint32(row)
    for column in range(boxes.shape[1]):
        rank = ranks[source, column]
        low, high, bit = boxes[at, column, _LOW], boxes[at, column, _HIGH], 1 << (rank & 63)
        boxes[at, column, _NEXT_LOW] = min(boxes[at, column, _NEXT_LOW], max(low, rank))
        boxes[at, column, _NEXT_HIGH] = max(boxes[at, column, _NEXT_HIGH], min(high, rank))
        boxes[at, column, _LOW], boxes[at, column, _HIGH] = min(low, rank), max(high, rank)
        boxes[at, column, _HELD_TWICE] |= boxes[at, column, _HELD] & bit
        boxes[at, column, _HELD] |= bit


@kernel
def _cost(
    boxes: Ints,
    group: int,
    out: int,
    into: int,
    ranks: Codes,
    kinds: Ints,
    nodes: Codes,
    costs: Costs,
) -> float:
    """The loss of one row of a group, without the row `out` and with `into`; -1 is no row."""
    total, at = 0.0, np.uint32(group)
    for column in range(len(kinds)):
        low, high = boxes[at, column, _LOW], boxes[at, column, _HIGH]
        held = boxes[at, column, _HELD]
        if out >= 0:
            rank = ranks[out, column]
            low = boxes[at, column, _NEXT_LOW] if rank == low else low
            high = boxes[at, column, _NEXT_HIGH] if rank == high else high
            held ^= (1 << (rank & 63)) & ~boxes[at, column, _HELD_TWICE]
        if into >= 0:
            rank = ranks[into, column]
            low, high, held = min(low, rank), max(high, rank), held | 1 << (rank & 63)
        if low <= high:
            total += _cell(kinds[column], low, high, held, nodes, costs)
    return total


@kernel
def measure(
    groups: Codes, size: int, ranks: Codes, kinds: Ints, nodes: Codes, costs: Costs
) -> tuple[Ints, Floats]:
    """Each group's box, and the loss of one of its rows."""
    boxes, losses = np.empty((size, len(kinds), 6), np.int64), np.empty(size)
    none = wide(-1)
    for group in range(size):
        _clear(boxes, group)
    for row in range(len(groups)):
        _add(boxes, wide(groups[row]), ranks, row)
    for group in range(size):
        losses[group] = _cost(boxes, group, none, none, ranks, kinds, nodes, costs)
    return boxes, losses


@kernel
def best_cuts(
    order: Codes,
    groups: Codes,
    column: int,
    barred: Mask,
    k: int,
    evenness: float,
    gains: Floats,
    along: Ints,
    edges: Ints,
    ranks: Codes,
    kinds: Ints,
    nodes: Codes,
    costs: Costs,
) -> None:
    """Note each group's best cut along a column, if it gains more than the best so far.

    `order` lists rows by group, rank and number; `edges` gets the last two of the first to leave.
    Cuts that leave a side less than the share `evenness` come last,
    since shaving slivers off a group would take quadratic time.
    """
    box, before = np.empty((1, len(kinds), 6), np.int64), np.empty(len(order))
    only, none, stop = wide(0), wide(-1), wide(0)
    while stop < len(order):
        start, group = stop, groups[order[stop]]
        while stop < len(order) and groups[order[stop]] == group:
            stop += 1
        if barred[group, column] or ranks[order[start], column] == ranks[order[stop - 1], column]:
            continue
        _clear(box, only)
        due, whole = start + k, 0.0
        for at in range(start, stop):
            before[at] = -1.0
            if start + k <= at <= stop - k and (
                at == start + k
                or at == stop - k
                or (at >= due and ranks[order[at], column] != ranks[order[at - 1], column])
            ):
                before[at] = (at - start) * _cost(box, only, none, none, ranks, kinds, nodes, costs)
                due = at + ((stop - start) // 32 if kinds[column] == RANGE else 0)
            _add(box, only, ranks, wide(order[at]))
        whole = (stop - start) * _cost(box, only, none, none, ranks, kinds, nodes, costs)
        _clear(box, only)
        for at in range(stop - 1, start + k - 1, -1):
            _add(box, only, ranks, wide(order[at]))
            if before[at] >= 0:
                after = (stop - at) * _cost(box, only, none, none, ranks, kinds, nodes, costs)
                rank = wide(ranks[order[at], column])
                tied = rank == ranks[order[at - 1], column]
                gain = whole - before[at] - after + (-1e-6 * whole if tied else 1e-9)
                if (at - start) // k + (stop - at) // k < (stop - start) // k <= _FEW_CLASSES:
                    gain *= _WASTEFUL
                balance = min(at - start, stop - at) / (stop - start)
                gain *= 1.0 if balance >= evenness else balance / 100
                if gain > gains[group]:
                    gains[group], along[group] = gain, column
                    edges[group] = rank * len(groups) + order[at]


@kernel
def trade(
    order: Codes,
    blocks: Codes,
    k: int,
    freely: bool,
    boxes: Ints,
    losses: Floats,
    ranks: Codes,
    kinds: Ints,
    nodes: Codes,
    costs: Costs,
    groups: Codes,
    partners: Codes,
) -> None:
    """Move and swap rows that are neighbours in `order`, wherever that loses no more."""
    sizes, heads = np.zeros(len(losses), np.int64), np.empty(len(losses), np.int64)
    links, none = np.empty(len(groups), np.int64), wide(-1)
    for group in range(len(losses)):
        heads[group] = -1
    for row in range(len(groups)):
        sizes[groups[row]] += 1
        links[row], heads[groups[row]] = heads[groups[row]], row
    for at in range(len(order)):
        for other in range(at + 1, min(at + 1 + _NEIGHBOURS, len(order))):
            x, y = wide(order[at]), wide(order[other])
            a, b = wide(groups[x]), wide(groups[y])
            if a == b or losses[a] + losses[b] == 0 or blocks[x] != blocks[y]:
                continue
            if partners[a] >= 0 or partners[b] >= 0 or max(sizes[a], sizes[b]) > _LARGEST_TRADER:
                continue
            best, home_x, home_y = sizes[a] * losses[a] + sizes[b] * losses[b] + 1e-9, a, b
            for option in range(3):
                gives, takes = option != 1, option != 0
                size_a, size_b = sizes[a] - gives + takes, sizes[b] + gives - takes
                if size_a < k or size_b < k:
                    continue
                out, into = x if gives else none, y if takes else none
                total = size_a * _cost(boxes, a, out, into, ranks, kinds, nodes, costs)
                if total < best:
                    total += size_b * _cost(boxes, b, into, out, ranks, kinds, nodes, costs)
                if total < best:
                    best, home_x, home_y = total, b if gives else a, a if takes else b
            if home_x == a and home_y == b:
                continue
            groups[x], groups[y] = home_x, home_y
            if not freely:
                partners[a], partners[b] = b, a
                continue
            chains = heads[a], heads[b]
            for group in (a, b):
                heads[group], sizes[group] = -1, 0
                _clear(boxes, group)
            for first in chains:
                row = first
                while row >= 0:
                    group, following = wide(groups[row]), links[row]
                    links[row], heads[group] = heads[group], row
                    sizes[group] += 1
                    _add(boxes, group, ranks, row)
                    row = following
            for group in (a, b):
                losses[group] = _cost(boxes, group, none, none, ranks, kinds, nodes, costs)
