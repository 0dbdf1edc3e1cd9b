"""Counts of each value of each feature by class, from which naive Bayes and trees are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.mine.totals.records import Categorical, Records, Variable
from reticent.mine.totals.source import Request, counting

Path: TypeAlias = tuple[tuple[int, int], ...]
"""The feature and slot of each test on the way to a node."""


def slots(records: Records, feature: Variable) -> Ints:
    """Each row's value or bin. The last slot is for rows that have none."""
    codes = records.codes(feature).astype(np.int64)
    codes[codes < 0] = len(feature.labels)
    return codes


def reached(paths: Sequence[Path], features: Sequence[Variable], records: Records) -> Ints:
    """For each row, the place of the path that it follows, or -1. They are leaves of one tree."""
    number: dict[Path, int] = {(): 0}
    for path in paths:
        for length in range(1, len(path) + 1):
            number.setdefault(path[:length], len(number))
    # A node after the last takes the rows that leave the paths.
    test, place = np.full((2, len(number) + 1), -1)
    place[[number[path] for path in paths]] = range(len(paths))
    first, children = np.zeros(len(test), np.int64), list[int]()
    for path, at in list(number.items())[1:]:
        parent, (feature, slot) = number[path[:-1]], path[-1]
        if test[parent] < 0:
            test[parent], first[parent] = feature, len(children)
            children += [len(number)] * (len(features[feature].labels) + 1)
        children[first[parent] + slot] = at
    cells = {feature: slots(records, features[feature]) for feature in np.unique(test[test >= 0])}
    nodes, child = np.zeros(records.count, np.int64), np.array(children, np.int64)
    for _ in range(max(map(len, paths))):
        asked = test[nodes]
        for feature, slot_of in cells.items():
            rows = np.flatnonzero(asked == feature)
            nodes[rows] = child[first[nodes[rows]] + slot_of[rows]]
    return np.asarray(place[nodes])


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The tally of each feature's slots by class, in the nodes at the ends of some paths."""

    target: Categorical
    features: Sequence[Variable]
    paths: Sequence[Path] = ((),)

    @property
    def sizes(self) -> list[int]:
        each = len(self.paths) * len(self.target.values)
        return [each * (len(feature.labels) + 1) for feature in self.features]

    def __call__(self, records: Records) -> Ints:
        return records.total(self._tally, sum(self.sizes))

    def _tally(self, records: Records) -> Ints:
        classes, records = len(self.target.values), records.complete([self.target])
        # Rows in none of the nodes are counted in one more, which is then dropped.
        own = (reached(self.paths, self.features, records) + 1) * classes
        own += records.codes(self.target)
        each, tables = (len(self.paths) + 1) * classes, []
        for feature in self.features:
            cells = slots(records, feature) * each + own
            counts = np.bincount(cells, minlength=(len(feature.labels) + 1) * each)
            tables.append(counts.reshape(-1, each)[:, classes:])
        return np.concatenate(tables, axis=None)

    def request(self, name: str, share: float = 1.0) -> Request[Records]:
        return counting(name, sum(self.sizes), self, per_row=len(self.features), share=share)

    def tables(self, totals: np.ndarray) -> list[np.ndarray]:
        """For each feature, the totals by node, slot and class."""
        shape = -1, len(self.paths), len(self.target.values)
        tables = np.split(totals, np.cumsum(self.sizes)[:-1])
        return [table.reshape(shape).swapaxes(0, 1) for table in tables]


def class_sizes(tables: Sequence[Floats]) -> Floats:
    """Rows by node and class. Every table tells them; those with fewer slots err less."""
    weights = [1 / table.shape[1] for table in tables]
    sizes = np.average([table.sum(axis=1) for table in tables], axis=0, weights=weights)
    return np.asarray(np.rint(sizes).clip(0))
