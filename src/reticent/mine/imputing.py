"""Filling empty cells."""

from typing import Any, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen, running
from reticent.mine.features import Columns, Features, holds_written_dates, numbers, read_table
from reticent.mine.scaling import Scaling


def impute(
    data: TableLike,
    *,
    columns: Columns = None,
    method: Literal["median", "mean", "neighbours", "regression"] | Estimator = "median",
    seed: int = 0,
) -> pl.DataFrame:
    """Fill empty cells. Categories, dates and true-or-false columns get their commonest value.

    Args:
        data: A table. A column of numbers that had gaps comes back as Float64.
        columns: What to fill, and to learn from; by default, all numbers and categories.
        method: How to fill numbers: a name, or any imputer that follows scikit-learn's conventions.
        seed: Fixes the method's random choices.
    """
    alone = isinstance(method, str) and method in ("median", "mean")
    imputer = None if alone else _imputer(method, seed)
    table = read_table(data, columns)
    features = Features.learn(table, columns)
    guesses = {} if imputer is None else _guesses(imputer, features, table)

    def filled(name: str) -> pl.Series:
        cells = table.frame[name]
        indivisible = cells.dtype.is_temporal() or cells.dtype == pl.Boolean
        if features.categories[name] is not None or indivisible or holds_written_dates(table, name):
            column = table.column(name)
            if not column.has_missing or _is_empty(column.values.alias(name), columns):
                return cells
            counts = column.counts[:-1]
            usual = np.append(counts == counts.max(), False).take(column.codes).argmax()
            return cells.gather(pl.Series(np.where(column.present, np.arange(len(table)), usual)))
        known = pl.Series(name, numbers(table, name), nan_to_null=True)
        if not known.has_nulls() or _is_empty(known, columns):
            return cells
        if imputer is not None:
            return known.fill_null(guesses[name])
        return known.fill_null(known.median() if method == "median" else known.mean())

    return pl.DataFrame(
        [filled(c.name) if c.name in features.categories else c for c in table.frame]
    )


def _is_empty(cells: pl.Series, named: Columns) -> bool:
    if not cells.count() and named is not None:
        raise InputError(f"Column {cells.name!r} is empty, so there is nothing to fill it from.")
    return not cells.count()


def _imputer(method: object, seed: int) -> Any:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer, KNNImputer

    if isinstance(method, str):
        require_choice("method", method, ("median", "mean", "neighbours", "regression"))
    named = {"neighbours": KNNImputer, "regression": IterativeImputer}
    return chosen(method, named, seed, "fit_transform")


def _guesses(imputer: Any, features: Features, table: Table) -> dict[str, pl.Series]:
    """Each column of numbers as the imputer fills it, from all the columns."""
    from sklearn.impute import KNNImputer

    matrix = features.matrix(table)
    gaps = np.isnan(matrix)
    known = ~gaps.all(axis=0)
    # Distances need columns of one size; any other imputer sees the numbers as they are.
    scaling = Scaling.learn(matrix, features.numeric & isinstance(imputer, KNNImputer))
    guesses = (matrix - scaling.centre) / scaling.spread
    if gaps[:, known].any():
        with running(imputer):
            guesses[:, known] = imputer.fit_transform(guesses[:, known])
    guesses = guesses * scaling.spread + scaling.centre
    places = np.flatnonzero(features.numeric)
    return {features.columns[features.owners[at]]: pl.Series(guesses[:, at]) for at in places}
