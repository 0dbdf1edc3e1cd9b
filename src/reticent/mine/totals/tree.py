"""ID3, grown a level at a time, with one round of counts for each level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.mine.totals.contingency import class_counts, class_sizes, slots
from reticent.mine.totals.models import TotalsModel
from reticent.mine.totals.records import Records, Variable, require_classes, require_features
from reticent.mine.totals.source import Source

_LEAST_GAIN = 1e-9
# Inexact counts are trusted from this many errors: a leaf's own class, and a node worth splitting.
_ERRORS_TO_LABEL = 3
_ERRORS_TO_SPLIT = 12


@dataclass(frozen=True, eq=False)
class Node:
    path: tuple[tuple[int, int], ...]
    """The feature and slot of each test on the way here."""
    counts: Floats
    label: int


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree(TotalsModel):
    """`table` has a row per leaf that has rows: its `rule`, class, `count` and `confidence`."""

    title = "Decision tree"
    keys = ("rule",)

    nodes: tuple[Node, ...]
    """The root comes first, and a node's children stand together in the order of their slots."""

    def _predict(self, records: Records) -> np.ndarray:
        labels = np.array([node.label for node in self.nodes])
        return np.asarray(labels[_leaves(self.nodes, self.features, records)])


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
    require_features(features, target)
    require_number("max_depth", max_depth, least=1, whole=True)
    require_number("min_count", min_count, least=1, whole=True)
    target = require_classes(target)
    depth = min(int(max_depth), len(features))
    nodes, growing = [Node((), np.zeros(len(target.values)), 0)], [0]
    for level in range(depth):
        tables, error = class_counts(
            source,
            target,
            features,
            name=f"counts of each value by class in the nodes at depth {level}",
            parts=len(growing),
            part_of=partial(_places, tuple(nodes), features, tuple(growing)),
            share=1 / depth,
        )
        if not level:
            sizes = class_sizes(tables)[0]
            nodes[0] = Node((), sizes, int(sizes.argmax()))
        gains = np.stack([_gains(table, error) for table in tables], axis=1)
        least, grown = max(min_count, _ERRORS_TO_SPLIT * error), len(nodes)
        for part, parent in enumerate([nodes[at] for at in growing]):
            gains[part, [feature for feature, _ in parent.path]] = 0
            best = int(np.argmax(gains[part] >= gains[part].max() - _LEAST_GAIN))
            if gains[part, best] > _LEAST_GAIN and parent.counts.sum() >= min_count:
                for slot, counts in enumerate(tables[best][part].clip(0)):
                    sure = counts.sum() > _ERRORS_TO_LABEL * error
                    label = int(counts.argmax()) if sure else parent.label
                    nodes.append(Node((*parent.path, (best, slot)), counts, label))
        growing = [
            at
            for at, node in enumerate(nodes[grown:], grown)
            if node.counts.sum() >= least and node.counts.sum() - node.counts.max() > error
        ]
        if not growing:
            break
    return DecisionTree(_rules(nodes, target, features), target, tuple(features), tuple(nodes))


def _gains(table: Floats, error: float) -> Floats:
    """Each part's information gain times its rows, from counts by part, slot and class."""
    counts = table.clip(0)
    # Shrinking each slot towards its node keeps errors in small counts from looking like purity.
    whole = counts.sum(axis=1, keepdims=True)
    counts = counts + 2 * error * counts.shape[2] * whole / whole.sum(axis=2, keepdims=True).clip(1)
    return np.asarray(_disorder(counts.sum(axis=1)) - _disorder(counts).sum(axis=1))


def _disorder(counts: Floats) -> Floats:
    """Entropy times the number of rows, over the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True).clip(1e-300)
    return np.asarray(-(counts * np.log(np.where(counts > 0, shares, 1))).sum(axis=-1))


def _leaves(nodes: Sequence[Node], features: Sequence[Variable], records: Records) -> Ints:
    """The node in which each row ends."""
    number = {node.path: at for at, node in enumerate(nodes)}
    test, first_child = np.full(len(nodes), -1), np.zeros(len(nodes), np.int64)
    for at, node in enumerate(nodes):
        if node.path and node.path[-1][1] == 0:
            parent = number[node.path[:-1]]
            test[parent], first_child[parent] = node.path[-1][0], at
    cells = {feature: slots(records, features[feature]) for feature in np.unique(test[test >= 0])}
    reached = np.zeros(records.count, np.int64)
    for _ in range(len(nodes[-1].path)):
        asked = test[reached]
        for feature, slot in cells.items():
            rows = np.flatnonzero(asked == feature)
            reached[rows] = first_child[reached[rows]] + slot[rows]
    return reached


def _places(
    nodes: Sequence[Node], features: Sequence[Variable], growing: Sequence[int], records: Records
) -> Ints:
    place = np.full(len(nodes), -1)
    place[list(growing)] = range(len(growing))
    return np.asarray(place[_leaves(nodes, features, records)])


def _rules(nodes: Sequence[Node], target: Variable, features: Sequence[Variable]) -> pl.DataFrame:
    inner = {node.path[:-1] for node in nodes[1:]}
    leaves = [n for n in nodes if n.path not in inner and (n.counts.any() or not n.path)]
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
