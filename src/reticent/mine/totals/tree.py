"""ID3, grown a level at a time, with one round of counts for each level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.limits import MAX_NOISY_TOTALS
from reticent.mine.totals.contingency import ClassCounts, Path, class_sizes, reached
from reticent.mine.totals.models import TotalsModel
from reticent.mine.totals.records import Records, Variable, require_classes, require_features
from reticent.mine.totals.source import Request, Source

LEAST_GAIN = 1e-9
"""For each row. Gains closer than this are equal, and the earlier feature wins."""
# Inexact counts are trusted from this many errors: a leaf's own class, and a node worth splitting.
_ERRORS_TO_LABEL = 3
_ERRORS_TO_SPLIT = 12


@dataclass(frozen=True, eq=False)
class Node:
    path: Path
    counts: Floats
    label: int


class Split(NamedTuple):
    feature: int
    counts: Floats
    """By slot and class."""


class Level(NamedTuple):
    """What a round finds for the nodes that are tried."""

    sizes: Floats
    """By node and class."""
    splits: list[Split | None]
    error: float


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree(TotalsModel):
    """`table` has a row per leaf that has rows: its `rule`, class, `count` and `confidence`."""

    title = "Decision tree"
    keys = ("rule",)

    nodes: tuple[Node, ...]
    """The root comes first, and a node's children stand together in the order of their slots."""

    def _predict(self, records: Records) -> np.ndarray:
        leaves = _leaves(self.nodes)
        places = reached([leaf.path for leaf in leaves], self.features, records)
        return np.asarray(np.array([leaf.label for leaf in leaves])[places])


def decision_tree(
    source: Source[Records],
    *,
    target: Variable,
    features: Sequence[Variable],
    max_depth: int = 3,
    min_count: int = 2,
) -> DecisionTree:
    """Split each node of `min_count` rows on the feature with the highest information gain.

    A split has a branch for each value or bin, and one for rows without. Of equals the first wins.
    """
    return grown(
        partial(_level, source),
        target=target,
        features=features,
        max_depth=max_depth,
        min_count=min_count,
    )


def grown(
    level_of: Callable[[ClassCounts, Request[Records]], Level],
    *,
    target: Variable,
    features: Sequence[Variable],
    max_depth: int,
    min_count: int,
) -> DecisionTree:
    """As `decision_tree`, for those who choose the splits without seeing the counts."""
    require_features(features, target)
    require_number("max_depth", max_depth, least=1, whole=True)
    require_number("min_count", min_count, least=1, whole=True)
    target = require_classes(target)
    depth = min(int(max_depth), len(features))
    root = Node((), np.zeros(len(target.values)), 0)
    nodes, growing = list[Node](), [root]
    for at in range(depth):
        asked = ClassCounts(target, features, [node.path for node in growing])
        name = f"counts of each value by class in the nodes at depth {at}"
        sizes, splits, error = level_of(asked, asked.request(name, 1 / depth))
        if not at:
            nodes = [Node((), sizes[0], int(sizes[0].argmax()))]
            growing = nodes[:]
        children = []
        for parent, split in zip(growing, splits, strict=True):
            if split and parent.counts.sum() >= min_count:
                for slot, counts in enumerate(split.counts):
                    sure = counts.sum() > _ERRORS_TO_LABEL * error
                    label = int(counts.argmax()) if sure else parent.label
                    children.append(Node((*parent.path, (split.feature, slot)), counts, label))
        nodes += children
        least = max(min_count, _ERRORS_TO_SPLIT * error)
        growing = [
            node
            for node in children
            if node.counts.sum() >= least and node.counts.sum() - node.counts.max() > error
        ]
        if error:
            # The budget is spent by now, so the smallest nodes stay leaves rather than be refused.
            growing.sort(key=lambda node: -node.counts.sum())
            del growing[MAX_NOISY_TOTALS * len(asked.paths) // sum(asked.sizes) :]
        if not growing:
            break
    return DecisionTree(_rules(nodes, target, features), target, tuple(features), tuple(nodes))


def _level(source: Source[Records], asked: ClassCounts, request: Request[Records]) -> Level:
    values, error = source.total(request)
    tables = asked.tables(values.astype(np.float64))
    sizes, splits = class_sizes(tables), list[Split | None]()
    gains = np.stack([_gains(table, error) for table in tables], axis=1)
    gains -= LEAST_GAIN * np.outer(sizes.sum(axis=1).clip(1), range(1, len(tables) + 1))
    for node, path in enumerate(asked.paths):
        gains[node, [feature for feature, _ in path]] = 0
        best = int(gains[node].argmax())
        splits.append(Split(best, tables[best][node].clip(0)) if gains[node, best] > 0 else None)
    return Level(sizes, splits, error)


def _gains(table: Floats, error: float) -> Floats:
    """Each node's information gain times its rows, from counts by node, slot and class."""
    counts = table.clip(0)
    # Shrinking each slot towards its node keeps errors in small counts from looking like purity.
    whole = counts.sum(axis=1, keepdims=True)
    counts = counts + 2 * error * counts.shape[2] * whole / whole.sum(axis=2, keepdims=True).clip(1)
    return np.asarray(_disorder(counts.sum(axis=1)) - _disorder(counts).sum(axis=1))


def _disorder(counts: Floats) -> Floats:
    """Entropy times the number of rows, over the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True).clip(1e-300)
    return np.asarray(-(counts * np.log(np.where(counts > 0, shares, 1))).sum(axis=-1))


def _leaves(nodes: Sequence[Node]) -> list[Node]:
    inner = {node.path[:-1] for node in nodes[1:]}
    return [node for node in nodes if node.path not in inner]


def _rules(nodes: Sequence[Node], target: Variable, features: Sequence[Variable]) -> pl.DataFrame:
    leaves = [leaf for leaf in _leaves(nodes) if leaf.counts.any() or not leaf.path]
    leaves.sort(key=lambda leaf: leaf.path)
    tests = [
        [*(f"{f.name}={label}" for label in f.labels), f"{f.name} is missing"] for f in features
    ]
    return pl.DataFrame(
        {
            "rule": [
                " and ".join(tests[f][slot] for f, slot in n.path) or "always" for n in leaves
            ],
            "predicted": target.labels.gather([n.label for n in leaves]),
            "count": [int(n.counts.sum()) for n in leaves],
            "confidence": [n.counts[n.label] / max(n.counts.sum(), 1) for n in leaves],
        }
    )
