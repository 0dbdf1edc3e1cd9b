"""Filling empty cells."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer

from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen, running
from reticent.mine.features import Columns, Features, Scaling, holds_written_dates, read_table

_IMPUTERS = {
    "median": lambda: SimpleImputer(strategy="median"),
    "mean": SimpleImputer,
    "neighbours": KNNImputer,
    "regression": IterativeImputer,
}


@dataclass(frozen=True, eq=False, repr=False)
class Imputed(Result):
    """`table` is the data with its gaps filled."""

    table: pl.DataFrame
    filled: dict[str, int]
    """The number of cells filled in each column that had gaps."""

    def summary(self) -> str:
        where = f", in {listed(self.filled)}" if self.filled else ""
        return f"{sum(self.filled.values()):,} cells were filled{where}."


def impute(
    data: TableLike,
    *,
    columns: Columns = None,
    method: Literal["median", "mean", "neighbours", "regression"] | Estimator = "median",
    seed: int = 0,
) -> Imputed:
    """Fill empty cells. Categories, dates and true-or-false columns get their commonest value.

    Args:
        data: A table. A column of numbers that had gaps comes back as Float64.
        columns: What to fill, and to learn from; by default, all numbers and categories.
        method: How to fill numbers: a name, or any imputer that follows scikit-learn's conventions.
        seed: Fixes the method's random choices.
    """
    imputer = chosen(method, _IMPUTERS, seed, "fit_transform")
    table = read_table(data, columns)
    features = Features.learn(table, columns)
    matrix = features.matrix(table)
    gaps = np.isnan(matrix)
    known = ~gaps.all(axis=0)
    if method in ("median", "mean"):  # These look at one column at a time.
        known &= features.numeric & gaps.any(axis=0)
    # Distances need columns of one size; any other imputer sees the numbers as they are.
    scaling = Scaling.learn(matrix, features.numeric & isinstance(imputer, KNNImputer))
    guesses: Floats = (matrix - scaling.centre) / scaling.spread
    if gaps[:, known].any():
        with running(imputer):
            guesses[:, known] = imputer.fit_transform(guesses[:, known])
    matrix = np.where(gaps, guesses * scaling.spread + scaling.centre, matrix)

    changed, filled = {}, {}
    for position, (name, values) in enumerate(features.categories.items()):
        at, dtype = np.searchsorted(features.owners, position), table.frame[name].dtype
        indivisible = dtype.is_temporal() or dtype == pl.Boolean or holds_written_dates(table, name)
        if values is None and not indivisible:
            cells, count = pl.Series(name, matrix[:, at]), int(gaps[:, at].sum())
        else:
            cells, count = _with_commonest(table, name)
        if count == len(table) and columns is not None:
            raise InputError(f"Column {name!r} is empty, so there is nothing to fill it from.")
        if 0 < count < len(table):
            changed[name], filled[name] = cells, count
    return Imputed(pl.DataFrame([changed.get(c.name, c) for c in table.frame]), filled)


def _with_commonest(table: Table, name: str) -> tuple[pl.Series, int]:
    column = table.column(name)
    usual = np.argmax(column.counts[column.codes] * column.present)
    rows = np.where(column.present, np.arange(len(table)), usual)
    return table.frame[name].gather(rows), int((~column.present).sum())
