"""Naive Bayes, from one round of counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.mine.totals.contingency import ClassCounts, class_sizes, slots
from reticent.mine.totals.models import TotalsModel
from reticent.mine.totals.records import Records, Variable, require_classes, require_features
from reticent.mine.totals.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class NaiveBayes(TotalsModel):
    """`table` has each class's `count` and `probability`, then each value's within each class."""

    title = "Naive Bayes model"
    keys = ("column", "value", "class")

    prior: Floats
    likelihoods: tuple[Floats, ...]
    """For each feature, the probability by value and class."""

    def _predict(self, records: Records) -> np.ndarray:
        with np.errstate(divide="ignore"):
            scores = np.tile(np.log(self.prior), (records.count, 1))
        for feature, likelihood in zip(self.features, self.likelihoods, strict=True):
            # A missing value is evidence for no class.
            scores += np.pad(np.log(likelihood), ((0, 1), (0, 0)))[slots(records, feature)]
        return np.asarray(scores.argmax(axis=1))


def naive_bayes(
    source: Source[Records], *, target: Variable, features: Sequence[Variable], smoothing: float = 1
) -> NaiveBayes:
    """Learn a class from categories and binned numbers. `smoothing` is added to every count."""
    require_features(features, target)
    require_number("smoothing", smoothing, above=0)
    target = require_classes(target)
    asked = ClassCounts(target, features)
    values, error = source.total(asked.request("counts of each value by class"))
    tables = asked.tables(values.astype(np.float64))
    sizes = class_sizes(tables)[0]
    prior = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
    counts = [table[0, :-1].clip(0) for table in tables]
    smoothed = (count + smoothing + error / 2 for count in counts)
    likelihoods = tuple(count / count.sum(axis=0) for count in smoothed)
    names = [None, *(feature.name for feature in features for _ in range(len(feature.labels)))]
    labels = [pl.Series([None], dtype=pl.String), *(f.labels.cast(pl.String) for f in features)]
    lines, classes = np.divmod(np.arange(len(names) * len(sizes)), len(sizes))
    table = {
        "column": pl.Series(names)[lines],
        "value": pl.concat(labels)[lines],
        "class": target.labels[classes],
        "count": np.concatenate([sizes, *counts], axis=None).astype(np.int64),
        "probability": np.concatenate([prior, *likelihoods], axis=None),
    }
    return NaiveBayes(pl.DataFrame(table), target, tuple(features), prior, likelihoods)
