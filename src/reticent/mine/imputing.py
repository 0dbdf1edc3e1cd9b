"""Filling empty cells."""

from math import isnan
from typing import Any, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen, running
from reticent.mine.features import (
    Columns,
    Features,
    chosen_columns,
    holds_numbers,
    holds_written_dates,
    number_cells,
    read_table,
)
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
    changed: dict[str, pl.Series] = {}
    gappy: list[pl.Series] = []
    for name in chosen_columns(table, columns):
        dtype = table.frame[name].dtype
        divisible = not (dtype.is_temporal() or dtype == pl.Boolean)
        if divisible and holds_numbers(table, name) and not holds_written_dates(table, name):
            cells = number_cells(table, name)
            cells = cells.fill_nan(None) if isnan(cells.sum()) else cells
            if cells.has_nulls() and not _is_empty(cells, columns):
                gappy.append(cells)
        else:
            column = table.column(name)
            if column.has_missing and not _is_empty(column.values.alias(name), columns):
                changed[name] = _with_commonest(table.frame[name], column)
    if imputer is None:
        usual = pl.all().median() if method == "median" else pl.all().mean()
        changed |= pl.DataFrame(gappy).select(pl.all().fill_null(usual)).to_dict()
    elif gappy:
        guesses = _guesses(imputer, Features.learn(table, columns), table)
        changed |= {cells.name: cells.fill_null(guesses[cells.name]) for cells in gappy}
    return pl.DataFrame([changed.get(cells.name, cells) for cells in table.frame])


def _with_commonest(cells: pl.Series, column: Encoded) -> pl.Series:
    """Of values that are equally common, the first in the table wins."""
    counts = column.counts[:-1]
    row = int(np.append(counts == counts.max(), False).take(column.codes).argmax())
    return cells.zip_with(pl.Series(column.present), cells.slice(row, 1))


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
    known = ~np.isnan(matrix).all(axis=0)
    # Distances need columns of one size; any other imputer sees the numbers as they are.
    scaling = Scaling.learn(matrix, features.numeric & isinstance(imputer, KNNImputer))
    guesses = (matrix - scaling.centre) / scaling.spread
    with running(imputer):
        guesses[:, known] = imputer.fit_transform(guesses[:, known])
    guesses = guesses * scaling.spread + scaling.centre
    places = np.flatnonzero(features.numeric)
    return {features.columns[features.owners[at]]: pl.Series(guesses[:, at]) for at in places}
