"""Loops over a model's cells and a table's rows."""

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel

_TINY = 1e-200


@kernel
def propagate(cells: Floats, nodes: Ints, links: Codes, scratch: Floats) -> None:
    """Turn the factors in `cells` into each node's marginal distribution.

    A node is a table whose rows stand for the columns that it shares with its parent, which comes
    later. `nodes` holds its start, height and width, its parent's start and size, and where in
    `links` the row of each of the parent's cells is listed. The last cell is the root.
    """
    for node in range(len(nodes)):
        start, height, width, parent, size, link = nodes[node]
        own, above, rows = cells[start:], cells[parent:], links[link:]
        largest = 0.0
        for row in range(height):
            line, total = own[row * width :], 0.0
            for at in range(width):
                total += line[at] + _TINY
            for at in range(width):
                line[at] = (line[at] + _TINY) * (1 / total)
            scratch[row] = total
            largest = max(largest, total)
        for row in range(height):
            scratch[row] /= largest
        for at in range(size):
            above[at] *= scratch[np.uint32(rows[at])]
    cells[-1] = 1.0
    for node in range(len(nodes) - 1, -1, -1):
        start, height, width, parent, size, link = nodes[node]
        own, above, rows = cells[start:], cells[parent:], links[link:]
        for row in range(height):
            scratch[row] = 0.0
        for at in range(size):
            scratch[np.uint32(rows[at])] += above[at]
        for row in range(height):
            line = own[row * width :]
            for at in range(width):
                line[at] *= scratch[row]


@kernel
def eliminate(joined: Ints, sizes: Floats, order: Ints) -> float:
    """Take out, again and again, the column with the smallest table, and join its neighbours.

    Returns the cells of all those tables. A column's row of `joined` ends as its table's others.
    """
    count = len(sizes)
    cells, left = np.empty(count), np.empty(count, np.bool_)
    for column in range(count):
        cells[column], left[column] = sizes[column], True
        for other in range(count):
            if joined[column, other]:
                cells[column] *= sizes[other]
    total = 0.0
    for step in range(count):
        best = -1
        for column in range(count):
            if left[column] and (best < 0 or cells[column] < cells[best]):
                best = column
        order[step], left[best] = best, False
        total += cells[best]
        for column in range(count):
            if joined[best, column]:
                joined[column, best] = 0
                cells[column] /= sizes[best]
                for other in range(count):
                    if other != column and joined[best, other] and not joined[column, other]:
                        joined[column, other] = 1
                        cells[column] *= sizes[other]
    return total


@kernel
def deal(groups: Ints, order: Ints, running: Floats, offsets: Floats, dealt: Codes) -> None:
    """Give the rows of each group values in proportion, to within one row, in the given order.

    `running` has the cumulative weights of the values in each group.
    """
    sizes = np.zeros(len(running), np.int64)
    for group in groups:
        sizes[group] += 1
    seen, values = np.zeros(len(running), np.int64), np.zeros(len(running), np.int64)
    last = running.shape[1] - 1
    for row in order:
        group = groups[row]
        point = (seen[group] + offsets[group]) / sizes[group] * running[group, last]
        while values[group] < last and running[group, values[group]] <= point:
            values[group] += 1
        seen[group] += 1
        dealt[row] = values[group]


@kernel
def tally(first: Codes, second: Codes, third: Codes, strides: Ints, counts: Ints) -> None:
    """Count rows by three columns. One whose stride is 0 plays no part."""
    a, b, c = strides[0], strides[1], strides[2]
    for row in range(len(first)):
        counts[np.uint64(first[row] * a + second[row] * b + third[row] * c)] += 1
