"""Groups of rows whose numbers lie close together."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.grouping import order_by
from reticent.protect.numeric import _means
from reticent.protect.partition import Pool, divided, renumbered, traded

_MDAV_WORK, _MDAV_ROWS = 2**31, 8192
"""MDAV takes quadratic time, so a tree first cuts a large table into parts: the larger the table,
the smaller the parts, down to this size."""
_SEARCHED_GROUPS = 2048
_NEAR_GROUPS = 12
_TRADING_WORK = 2_000_000
"""Rows x k x rounds: small tables get many rounds of trading, and large ones few."""
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 60
_ROUNDS_PER_SEARCH = 4


def means_of(points: Floats, groups: Codes) -> Floats:
    sizes = np.maximum(np.bincount(groups), 1)
    return np.stack([np.bincount(groups, column) / sizes for column in points.T], axis=1)


def tree_groups(pool: Pool, points: Floats, blocks: Codes, least: int = 0) -> Codes:
    """A perturbation tree: cut at the median of the column that varies most, while parts pass."""

    def cut(groups: Codes, is_open: Mask, barred: Mask) -> tuple[Mask, Ints]:
        size, rows = len(is_open), np.flatnonzero(is_open.take(groups))
        own = groups.take(rows)
        sizes = np.maximum(np.bincount(own, minlength=size), 1)
        spread = np.empty(barred.shape)
        for at, column in enumerate(points.T):
            values = column[rows]
            values -= (np.bincount(own, values, size) / sizes).take(own)
            spread[:, at] = np.bincount(own, values * values, size)
        # MDAV needs small parts even where all rows are alike.
        spread[barred | ((spread < 1e-20) & (least == 0))] = -1
        along = np.where(is_open & (spread.max(axis=1) >= 0), spread.argmax(axis=1), -1)
        order = np.argsort(points[rows, along.take(own)], kind="stable")
        order = order.take(order_by(own.take(order), size))
        own = own.take(order)
        turn = np.arange(len(own)) - np.searchsorted(own, np.arange(size)).take(own)
        # A multiple of k on one side wastes no rows.
        stay = np.maximum(sizes // pool.k // 2, 1) * pool.k if pool.only_counts else sizes // 2
        leaving = np.zeros(len(groups), np.bool_)
        leaving[rows.take(order)] = turn >= stay.take(own)
        return leaving, along

    return divided(pool, blocks, points.shape[1], cut, max(least, 2 * pool.k))


def is_solved_exactly(pool: Pool, points: Floats) -> bool:
    return pool.only_counts and points.shape[1] == 1


def close_groups(pool: Pool, points: Floats, blocks: Codes, briefly: bool = False) -> Codes:
    """The best groups for one column; for several, MDAV's or a tree's, improved by trading."""
    if is_solved_exactly(pool, points):
        rows = np.flatnonzero(pool.passing(blocks))
        rows = rows[np.lexsort((points[rows, 0], blocks[rows]))]
        groups = blocks.copy()
        groups[rows] = _means.best_runs(points[rows, 0], blocks[rows], pool.k) + blocks.max() + 1
        return groups
    if not pool.only_counts:
        return _refined(pool, points, blocks, tree_groups(pool, points, blocks), briefly)
    parts = _members(tree_groups(pool, points, blocks, max(_MDAV_WORK // len(pool), _MDAV_ROWS)))
    groups, start = np.empty(len(pool), np.int32), 0
    found = _in_threads(lambda rows: _means.mdav(points[rows].T.copy(), pool.k), parts)
    for part, own in zip(parts, found, strict=True):
        groups[part], start = own + start, start + int(own.max()) + 1
    return _refined(pool, points, blocks, groups, briefly)


def _members(groups: Codes) -> list[Codes]:
    sizes = np.bincount(groups)
    return np.split(order_by(groups, len(sizes)), np.cumsum(sizes[sizes > 0])[:-1])


def _in_threads(work: Callable[[Codes], Codes], parts: list[Codes]) -> list[Codes]:
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(work, parts))


def _refined(pool: Pool, points: Floats, blocks: Codes, groups: Codes, briefly: bool) -> Codes:
    rounds = min(max(_TRADING_WORK // (len(pool) * pool.k), _FEWEST_ROUNDS), _MOST_ROUNDS)
    rounds = _FEWEST_ROUNDS if briefly else rounds
    rounds = min(rounds, _TRADING_WORK * 500 // (len(pool) * pool.k))
    random = np.random.default_rng(0)  # This randomness protects nothing.
    for turn in range(rounds):
        if turn % _ROUNDS_PER_SEARCH == 0 or rounds < _ROUNDS_PER_SEARCH:
            groups = renumbered(groups)
            block_of = np.empty(groups.max() + 1, np.int32)
            block_of[groups] = blocks
            near = _near(means_of(points, groups), block_of, random)
        centres = means_of(points, groups)
        cooling = max(1 - (turn + 1) / (0.7 * rounds), 0)
        slack = 0.5 * cooling if pool.only_counts and rounds > 20 and turn % 4 else 0.0
        # The groups with the last numbers may have been dissolved.
        near = np.where(near < len(centres), near, np.arange(len(near), dtype=np.int32)[:, None])
        trade = partial(_means.trade, points, centres, near, pool.k, pool.only_counts, slack)
        groups = traded(pool, groups, trade)
    return groups


def _near(centres: Floats, blocks: Codes, random: np.random.Generator) -> Codes:
    """Each group's nearest in its block, sought within parts that differ from call to call."""
    waiting, parts = _members(blocks), []
    while waiting:
        groups = waiting.pop()
        if len(groups) <= _SEARCHED_GROUPS:
            parts.append(groups)
            continue
        one, other = centres[random.choice(groups, 2, replace=False)]
        waiting += np.array_split(groups[np.argsort(centres[groups] @ (one - other))], 2)
    near = np.empty((len(centres), _NEAR_GROUPS), np.int32)
    found = _in_threads(lambda at: _means.nearest_others(centres[at].T.copy(), _NEAR_GROUPS), parts)
    for groups, own in zip(parts, found, strict=True):
        near[groups] = groups.take(own)
    return near
