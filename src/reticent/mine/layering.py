"""Placing a directed graph in layers, so that most arrows point down and few cross."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import isotonic_regression

Point: TypeAlias = tuple[float, int]
"""Across, in the unit of the widths; and the layer. Nodes are on even layers."""
_SWEEPS = 30
_GAP = 0.14


class Arrow(NamedTuple):
    source: int
    target: int
    label_width: float


class Layout(NamedTuple):
    nodes: list[Point]
    routes: list[list[Point]]
    """Each arrow from its source to its target. Its label has room at the middle point."""


def lay_out(widths: Sequence[float], arrows: Sequence[Arrow]) -> Layout:
    """Node 0 is on top and the last node at the bottom. Arrows come strongest first, no loops."""
    layers, sizes = [2 * depth for depth in _depths(len(widths), arrows)], list(widths)
    routes = []
    for source, target, label_width in arrows:
        step = 1 if layers[source] < layers[target] else -1
        between = range(layers[source] + step, layers[target], step)
        routes.append([source, *range(len(layers), len(layers) + len(between)), target])
        sizes += [label_width * (at == len(between) // 2) for at in range(len(between))]
        layers += between
    links = [pair for route in routes for pair in pairwise(route)]
    across = _spread(np.array(layers), np.array(sizes), links)
    points = list(zip(across.tolist(), layers, strict=True))
    return Layout(points[: len(widths)], [[points[at] for at in route] for route in routes])


def _depths(count: int, arrows: Sequence[Arrow]) -> list[int]:
    """An arrow that would close a cycle of stronger ones points up."""
    above = np.eye(count, dtype=np.bool_)
    above[0], above[:, -1] = True, True
    for source, target, _ in arrows:
        if not above[target, source]:
            above |= np.outer(above[:, source], above[target])
    depths = np.full(count, -1)
    for node in np.argsort(above.sum(axis=0)):
        depths[node] = depths[above[:, node]].max() + 1
    return list(map(int, depths))


def _spread(layers: np.ndarray, sizes: np.ndarray, links: list[tuple[int, int]]) -> np.ndarray:
    """Sweep down and up, moving each point towards its neighbours; keep the fewest crossings."""
    neighbours = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    rows = [np.flatnonzero(layers == layer) for layer in np.unique(layers)]
    ends = np.array([sorted(link, key=lambda at: layers[at]) for link in links], int).reshape(-1, 2)
    level = layers[ends[:, 0], None] == layers[ends[:, 0]]

    def sweep(across: np.ndarray, direction: int, reorder: bool) -> None:
        for row in rows[::direction]:
            wishes = across[row]
            for place, at in enumerate(row.tolist()):
                before = [n for n in neighbours[at] if layers[n] == layers[at] - direction]
                if near := before if reorder else neighbours[at]:
                    wishes[place] = across[near].mean()
            order = np.lexsort((across[row], wishes) if reorder else (across[row],))
            room = sizes[row[order]] + _GAP
            packed = np.cumsum(room) - room / 2
            across[row[order]] = packed + isotonic_regression(wishes[order] - packed).x

    def crossings(across: np.ndarray) -> int:
        upper, lower = (across[end, None] - across[end] for end in ends.T)
        return int((level & (upper * lower < 0)).sum())

    tries = []
    random = np.random.default_rng(0)
    for turn in range(_SWEEPS):
        if turn % 6 == 0:
            across = random.random(len(layers))
        sweep(across, (-1) ** turn, reorder=True)
        tries.append(across.copy())
    best = min(tries, key=crossings)
    for turn in range(_SWEEPS):
        sweep(best, (-1) ** turn, reorder=False)
    return best
