"""Groups from the bottom up: try combinations of levels, least loss first, and let every class
that passes settle there."""

import math
from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.grouping import group
from reticent.protect.local import _sweep
from reticent.protect.local.axes import Axis
from reticent.protect.partition import Pool

_MOST_NODES = 2**15
_MOST_JUDGED_NODES = 2**13
_CELLS_PER_SKIP = 10_000
"""For every so many cells that are left, one node is skipped, which bounds the work."""


def sweeps_all(pool: Pool, axes: Sequence[Axis]) -> bool:
    """Whether the combinations of levels are few enough to list."""
    return math.prod(len(axis.ladder.levels) for axis in axes) <= _most_nodes(pool)


def _most_nodes(pool: Pool) -> int:
    return _MOST_NODES if pool.only_counts else _MOST_JUDGED_NODES


def swept(pool: Pool, axes: Sequence[Axis], blocks: Codes) -> Codes:
    """A partition in which all groups pass but the rest of each block, numbered as the block."""
    columns = [axis.ladder.column for axis in axes]
    codes = [column.codes.take(pool.rows) for column in columns]
    cell_of, first = group(codes, [len(column.values) for column in columns])
    values = np.stack([each.take(first) for each in codes])
    census = pool.census.regroup(cell_of, len(first))

    random = np.random.default_rng(0)  # This randomness protects nothing.
    nodes = _nodes(pool, axes, random)
    tables: list[Ints] = []
    for at, axis in enumerate(axes):
        levels = axis.ladder.levels
        starts = sum(map(len, tables)) + len(columns[at].values) * np.arange(len(levels))
        nodes[:, at] = np.where([len(l.labels) > 1 for l in levels], starts, -1)[nodes[:, at]]
        tables += [random.integers(2**62, size=len(l.labels)).take(l.codes) for l in levels]
    words = np.concatenate(tables)
    keys = random.integers(2**62, size=blocks.max() + 1).take(blocks.take(first))

    cells, homes = np.arange(len(first), dtype=np.int32), np.full(len(first), -1, np.int32)
    if pool.only_counts:
        _sweep.sweep_by_count(
            values, keys, words, nodes, _CELLS_PER_SKIP, census.rows, pool.k, cells, homes
        )
    else:
        live, node = len(cells), 0
        classes = np.empty(live + 1, np.int32)
        while node < len(nodes) and live:
            _sweep.classify(values, keys, live, words, nodes[node], classes)
            classes[live] = live  # One last group holds all that have settled.
            passes = ~pool.problem.judge.rule(census.regroup(classes, live + 1)).fails
            if passes[:live].any():
                left = ~passes.take(classes[:live])
                live = _sweep.settle(
                    values, keys, live, classes, passes.astype(np.int64), cells, homes
                )
                places = np.append(np.where(left, np.cumsum(left) - 1, live), live)
                census = census.regroup(places.astype(np.int32), live + 1)
            node += 1 + live // _CELLS_PER_SKIP
    settled = homes.take(cell_of)
    return np.where(settled < 0, blocks, settled + blocks.max() + 1)


def _nodes(pool: Pool, axes: Sequence[Axis], random: np.random.Generator) -> Ints:
    """Combinations of levels by rising loss: all, or a sample that runs from fine to coarse."""
    losses: list[Floats] = [a.value_losses(pool.k) @ a.ladder.column.counts for a in axes]
    heights = [len(each) for each in losses]
    if sweeps_all(pool, axes):
        numbers = np.arange(math.prod(heights))
        steps = np.cumprod([1, *heights[:-1]])
        levels = numbers[:, None] // steps % heights
    else:
        coarseness = np.linspace(0, 1, _most_nodes(pool))
        levels = np.stack([random.binomial(h - 1, coarseness) for h in heights], axis=1)
    loss = np.sum([each.take(levels[:, at]) for at, each in enumerate(losses)], axis=0)
    ordered: Ints = levels[np.argsort(loss, kind="stable")]
    return ordered
