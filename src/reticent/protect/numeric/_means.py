"""Kernels of `grouping`. Points are rows x columns; the error is the sum of squared distances."""

import numpy as np

from reticent.core.arrays import Codes, Floats
from reticent.core.jit import kernel
from reticent.protect._wide import wide


@kernel
def best_runs(values: Floats, blocks: Codes, k: int) -> Codes:
    """The groups of least error for sorted values: a shortest path over runs of k to 2k - 1.

    Every block has at least k rows.
    """
    rows = len(values)
    errors, lengths = np.zeros(rows + 1), np.zeros(rows + 1, np.int64)
    for stop in range(1, rows + 1):
        errors[stop], total, squares = np.inf, 0.0, 0.0
        for length in range(1, min(2 * k - 1, stop) + 1):
            if blocks[stop - length] != blocks[stop - 1]:
                break
            gap = values[stop - length] - values[stop - 1]
            total, squares = total + gap, squares + gap * gap
            error = errors[stop - length] + squares - total * total / length
            if length >= k and error < errors[stop]:
                errors[stop], lengths[stop] = error, length
    groups, stop, group = np.empty(rows, np.int32), rows, 0
    while stop:
        for row in range(stop - lengths[stop], stop):
            groups[row] = group
        stop, group = stop - lengths[stop], group + 1
    return groups


@kernel
def _distances(columns: Floats, live: int, centre: Floats, distances: Floats) -> None:
    for row in range(live):
        distances[row] = 0.0
    for column in range(len(columns)):
        middle = centre[column]
        for row in range(live):
            distances[row] += (columns[column, row] - middle) ** 2


@kernel
def _nearest(distances: Floats, live: int, found: Codes) -> None:
    """Fill `found` with the positions of the least distances, in order."""
    held, worst = 0, np.inf
    for row in range(live):
        if distances[row] < worst:
            at = min(held, len(found) - 1)
            while at and distances[found[at - 1]] > distances[row]:
                found[at] = found[at - 1]
                at -= 1
            found[at], held = row, held + 1
            if held >= len(found):
                worst = distances[found[-1]]


@kernel
def mdav(columns: Floats, k: int) -> Codes:
    """Maximum distance to average vector. `columns` is columns x rows, and is used up.

    Groups form in turn around the row farthest from the centre, and the row farthest from that.
    """
    width, live = columns.shape
    groups, rows = np.zeros(live, np.int32), np.empty(live, np.int32)
    sums, centre, distances = np.zeros(width), np.zeros(width), np.zeros(live)
    found, group = np.empty(k, np.int32), 0
    for row in range(live):
        rows[row] = row
        for column in range(width):
            sums[column] += columns[column, row]
    while live >= 2 * k:
        if group % 2 == 0:
            for column in range(width):
                centre[column] = sums[column] / live
            _distances(columns, live, centre, distances)
        far, farthest = 0, -1.0
        for row in range(live):
            if distances[row] > farthest:
                far, farthest = row, distances[row]
        for column in range(width):
            centre[column] = columns[column, far]
        _distances(columns, live, centre, distances)
        _nearest(distances, live, found)
        group += 1
        for taken in found:
            groups[rows[taken]] = group
            for column in range(width):
                sums[column] -= columns[column, taken]
        last, live = live - 1, live - k
        for taken in found:
            if taken < live:
                while groups[rows[last]]:
                    last -= 1
                rows[taken], distances[taken] = rows[last], distances[last]
                for column in range(width):
                    columns[column, taken] = columns[column, last]
                last -= 1
    return groups


@kernel
def nearest_others(columns: Floats, how_many: int) -> Codes:
    """For each point of columns x points, the nearest ones, itself among them."""
    width, size = columns.shape
    found = np.zeros((size, how_many), np.int32)
    centre, distances = np.empty(width), np.empty(size)
    for point in range(size):
        for column in range(width):
            centre[column] = columns[column, point]
        _distances(columns, size, centre, distances)
        _nearest(distances, size, found[point])
    return found


@kernel
def _apart(points: Floats, row: int, centres: Floats, group: int) -> float:
    total = 0.0
    for column in range(points.shape[1]):
        total += (points[np.uint32(row), column] - centres[np.uint32(group), column]) ** 2
    return total


@kernel
def _move(
    points: Floats, row: int, to: int, centres: Floats, sizes: Codes, chains: Codes, groups: Codes
) -> None:
    """`chains` holds each row's next in its group, and after those each group's first row."""
    group = groups[row]
    link = len(groups) + group
    while chains[link] != row:
        link = chains[link]
    chains[link] = chains[row]
    chains[row], chains[len(groups) + to] = chains[len(groups) + to], row
    sizes[group] -= 1
    sizes[to] += 1
    groups[row] = to
    for column in range(points.shape[1]):
        value = points[row, column]
        centres[group, column] += (centres[group, column] - value) / max(sizes[group], 1)
        centres[to, column] += (value - centres[to, column]) / sizes[to]


@kernel
def trade(
    points: Floats,
    centres: Floats,
    near: Codes,
    k: int,
    freely: bool,
    slack: float,
    groups: Codes,
    partners: Codes,
) -> None:
    """Move and swap rows between near groups, and dissolve a group where that lowers the error.

    A trade may raise the error by `slack` times that of the row, to get out of a local optimum.
    """
    rows = len(groups)
    sizes, chains = np.zeros(len(centres), np.int32), np.empty(rows + len(centres), np.int32)
    for group in range(len(centres)):
        chains[rows + group] = -1
    for row in range(rows):
        sizes[groups[row]] += 1
        chains[row], chains[rows + groups[row]] = chains[rows + groups[row]], row
    members, moved = np.empty(rows, np.int64), 0
    for a in range(len(centres)):
        if partners[a] >= 0:
            continue
        size, x = sizes[a], wide(chains[rows + a])
        for at in range(size):
            members[at], x = x, wide(chains[x])
        for at in range(size):
            x = members[at]
            own = _apart(points, x, centres, a)
            best, to, swapped = slack * own - 1e-12, wide(-1), wide(-1)
            for other in near[a]:
                b = wide(other)
                if b == a or partners[a] >= 0 or partners[b] >= 0 or not sizes[b]:
                    continue
                there = _apart(points, x, centres, b)
                if sizes[a] > k:
                    change = there * sizes[b] / (sizes[b] + 1) - own * sizes[a] / (sizes[a] - 1)
                    if change < best:
                        best, to, swapped = change, b, wide(-1)
                y, pull = wide(chains[rows + b]), 1 / sizes[a] + 1 / sizes[b]
                for _ in range(min(sizes[b], 2 * k)):
                    change = 0.0
                    for column in range(points.shape[1]):
                        step = points[y, column] - points[x, column]
                        change += step * (
                            2 * (centres[b, column] - centres[a, column]) - step * pull
                        )
                    if change < best:
                        best, to, swapped = change, b, y
                    y = wide(chains[y])
            if to >= 0:
                _move(points, x, to, centres, sizes, chains, groups)
                if swapped >= 0:
                    _move(points, swapped, a, centres, sizes, chains, groups)
                if not freely:
                    partners[a], partners[to] = to, a
        if not freely or slack > 0:
            continue
        change, moved = 0.0, 0
        while sizes[a] and change < np.inf:
            x, best, to = wide(chains[rows + a]), np.inf, wide(-1)
            for other in near[a]:
                b = wide(other)
                if b != a and partners[b] < 0 and k <= sizes[b] < 2 * k - 1:
                    added = _apart(points, x, centres, b) * sizes[b] / (sizes[b] + 1)
                    if added < best:
                        best, to = added, b
            change += best - _apart(points, x, centres, a) * sizes[a] / max(sizes[a] - 1, 1)
            if to >= 0:
                _move(points, x, to, centres, sizes, chains, groups)
                members[moved], moved = x, moved + 1
        if change >= -1e-12:
            for at in range(moved):
                _move(points, members[at], a, centres, sizes, chains, groups)
