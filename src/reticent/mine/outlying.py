"""Rows that are unlike the rest."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from reticent.core.arguments import require_number
from reticent.core.result import Result
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen, running
from reticent.mine.features import Columns, extended, read_table
from reticent.mine.scaling import Space

_DETECTORS = {"forest": IsolationForest, "neighbours": LocalOutlierFactor}


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Result):
    """`table` is the data with `outlier_score`, higher for a stranger row, and `outlier`."""

    table: pl.DataFrame

    @property
    def flagged(self) -> pl.DataFrame:
        """The outliers, strangest first."""
        return self.table.filter("outlier").sort("outlier_score", descending=True)

    @property
    def inliers(self) -> pl.DataFrame:
        """The data without the outliers."""
        return self.table.filter(~pl.col("outlier")).drop("outlier", "outlier_score")

    def summary(self) -> str:
        return f"{self.table['outlier'].sum():,} of {self.table.height:,} rows are flagged."


def outliers(
    data: TableLike,
    *,
    columns: Columns = None,
    share: float = 0.01,
    method: Literal["forest", "neighbours"] | Estimator = "forest",
    seed: int = 0,
) -> Outliers:
    """Score how unusual each row is, and flag the strangest.

    Args:
        data: A table.
        columns: What to judge by; by default, all numbers and categories.
        share: The share of rows to flag, rounded up. Rows that tie with an unflagged one stay.
        method: An isolation forest, the local outlier factor, or any outlier detector.
        seed: Fixes the method's random choices.
    """
    require_number("share", share, above=0, most=0.5)
    local = method == "neighbours" or (
        isinstance(method, LocalOutlierFactor) and not method.novelty
    )
    detector = chosen(method, _DETECTORS, seed, "fit_predict" if local else "score_samples")
    table = read_table(data, columns)
    _, points = Space.learn(table, columns, scale=True)
    if method == "neighbours":
        detector.set_params(n_neighbors=min(detector.n_neighbors, ceil(len(table) / 2)))
    with running(detector):
        detector.fit(points)
        scores = -(detector.negative_outlier_factor_ if local else detector.score_samples(points))
    flagged = scores > np.sort(scores)[-ceil(round(share * len(table), 9)) - 1]
    added = pl.Series("outlier_score", scores), pl.Series("outlier", flagged)
    return Outliers(extended(table.frame, *added))
