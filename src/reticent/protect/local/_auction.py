"""Kernels of `auction`. A cell is the rows that share all values, and an offer is the cells that
one combination of labels is true of."""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel
from reticent.protect._wide import wide

_WAITING, _HELD, _CHILD, _PLACE = range(4)
_MIXED = -2
_PRICE_STEPS = 128
_OFFERED_PER_CELL, _LEAST_ROOM = 16, 2**16

Cells = NDArray[np.uint32]


@kernel
def _accept(
    offered: Cells,
    edges: Ints,
    losses: Floats,
    offers: int,
    bid: float,
    k: int,
    books: Codes,
    spare: Ints,
    paid: Floats,
    lent: Codes,
    groups: int,
) -> int:
    """Form classes, from the least loss for each waiting row up to `bid`; returns their number."""
    waiting, rows, ends, homes = books[0], books[1], books[2], books[3]
    heads, links = np.empty(_PRICE_STEPS + 1, np.int64), np.empty(offers, np.int64)
    lenders = np.empty(k, np.int64)
    for step in range(_PRICE_STEPS + 1):
        heads[step] = -1
    for offer in range(offers):
        step = int(losses[offer] / bid * _PRICE_STEPS)
        links[offer], heads[step] = heads[step], offer
    for step in range(_PRICE_STEPS + 1):
        while heads[step] >= 0:
            offer = heads[step]
            heads[step], bidders, taken = links[offer], 0, 0
            for at in range(edges[offer], edges[offer + 1]):
                bidders += waiting[offered[np.uint64(at)]]
            price = max(bidders, k) * losses[offer]
            while bidders and bidders + taken < k:
                best, most = -1, -1.0
                for at in range(edges[offer], edges[offer + 1]):
                    cell = offered[np.uint64(at)]
                    home = homes[cell]
                    if rows[cell] and not waiting[cell] and spare[home] and paid[home] > most:
                        best, most = wide(cell), paid[home]
                if best < 0:
                    break
                lenders[taken], taken, price = best, taken + 1, price - most
                rows[best] -= 1
                spare[homes[best]] -= 1
            due = _PRICE_STEPS + 1
            if bidders + taken >= k:
                due = int(price / bidders / bid * _PRICE_STEPS)
            for turn in range(taken):
                best = lenders[turn]
                if due <= step:
                    ends[best] -= 1
                    lent[ends[best]] = groups
                else:
                    rows[best] += 1
                    spare[homes[best]] += 1
            if due <= step:
                for at in range(edges[offer], edges[offer + 1]):
                    if waiting[offered[at]]:
                        waiting[offered[at]], homes[offered[at]] = 0, groups
                spare[groups], paid[groups], groups = bidders + taken - k, losses[offer], groups + 1
            elif due <= _PRICE_STEPS:
                links[offer], heads[due] = heads[due], offer
    return groups


@kernel
def form_classes(
    ranks: Codes,
    heights: Ints,
    nodes: Codes,
    costs: Floats,
    floors: Floats,
    bids: Floats,
    k: int,
    books: Codes,
    lent: Codes,
) -> None:
    """For each bid, find the offers that it can pay for, depth first and a column at a time.

    `ranks` is columns x cells, `nodes` is levels x ranks, `costs` has each node's, and `floors`
    the least of each column and level. `books` holds each cell's waiting rows, its rows that are
    not lent, where those end in `lent`, and their group. `lent` gets the groups of the others.
    """
    columns, cells = ranks.shape
    waiting, rows, homes = books[0], books[1], books[3]
    room, most = cells * (len(nodes) * columns + 1), max(cells * _OFFERED_PER_CELL, _LEAST_ROOM)
    stack = np.empty(room, np.uint32)
    frames, spent = np.empty((len(costs), 4), np.int64), np.empty(len(costs))
    offered, edges, losses = np.empty(most, np.uint32), np.empty(most + 1, np.int64), np.empty(most)
    tally, seen = np.zeros((len(costs), 4), np.int32), np.empty(len(costs), np.uint32)
    spare, paid = np.zeros(len(lent), np.int64), np.empty(len(lent))
    groups, edges[0] = wide(0), 0
    for bid in bids:
        top, offers, depth = 0, wide(0), 1
        for each in range(cells):
            if waiting[each] or (rows[each] and spare[homes[each]]):
                stack[top], top = each, top + 1
        frames[0, 0], frames[0, 1], frames[0, 2], frames[0, 3], spent[0] = 0, top, 0, k, 0.0
        while depth:
            depth -= 1
            start, stop, column = frames[depth, 0], frames[depth, 1], frames[depth, 2]
            cost, top, left = spent[depth], stop, bid * frames[depth, 3] / k - spent[depth]
            if column == columns:
                for at in range(start, stop):
                    offered[np.uint64(edges[offers] + at - start)] = stack[np.uint64(at)]
                edges[offers + 1], losses[offers] = edges[offers] + stop - start, cost
                offers += 1
            for level in range(heights[column] if column < columns else 0):
                if floors[column, level] > left:
                    continue
                found, before = 0, top
                for at in range(start, stop):
                    cell = stack[np.uint64(at)]
                    rank = np.uint32(ranks[column, cell])
                    node = np.uint32(nodes[level, rank])
                    child = nodes[level - 1, rank] if level else _MIXED
                    if tally[node, _HELD] == 0:
                        seen[found], found = node, found + 1
                        tally[node, _WAITING], tally[node, _PLACE] = 0, 0
                        tally[node, _CHILD] = child
                    elif tally[node, _CHILD] != child:
                        tally[node, _CHILD] = _MIXED
                    tally[node, _WAITING] += waiting[cell]
                    tally[node, _HELD] += max(rows[cell], 1)
                    tally[node, _PLACE] += 1
                for turn in range(found):
                    node = seen[turn]
                    own, size = min(tally[node, _WAITING], k), tally[node, _PLACE]
                    tally[node, _PLACE], total = -1, cost + costs[node]
                    # A label with one child among these rows is never the finest that is true.
                    finest = tally[node, _CHILD] == _MIXED
                    if finest and own and tally[node, _HELD] >= k and total * k <= bid * own:
                        frames[depth, 0], frames[depth, 1] = top, top + size
                        frames[depth, 2], frames[depth, 3] = column + 1, own
                        spent[depth], tally[node, _PLACE] = total, top
                        top, depth = top + size, depth + 1
                    tally[node, _HELD] = 0
                for at in range(start, stop if top > before else start):
                    cell = stack[np.uint64(at)]
                    node = np.uint32(nodes[level, np.uint32(ranks[column, cell])])
                    if tally[node, _PLACE] >= 0:
                        stack[np.uint64(tally[node, _PLACE])] = cell
                        tally[node, _PLACE] += 1
            if depth == 0 or edges[offers] + cells > most:
                groups = _accept(
                    offered, edges, losses, offers, bid, k, books, spare, paid, lent, groups
                )
                offers = wide(0)
