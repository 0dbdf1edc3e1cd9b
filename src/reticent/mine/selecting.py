"""Keeping the columns that tell most."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.estimators import running
from reticent.mine.features import Columns, Features, holds_numbers, read_table
from reticent.mine.predicted import Target
from reticent.mine.scaling import Scaling


@dataclass(frozen=True, eq=False, repr=False)
class SelectedFeatures(Result):
    """`table` is the data without the candidates that lost."""

    table: pl.DataFrame
    columns: tuple[str, ...]
    """The candidates that were kept, best first."""
    scores: pl.DataFrame
    """Every candidate `feature` and its `score`, best first."""

    def summary(self) -> str:
        return f"Kept {len(self.columns):,} of {self.scores.height:,}: {listed(self.columns)}."


def select_features(
    data: TableLike,
    *,
    top: int,
    target: str | None = None,
    columns: Columns = None,
    method: Literal["f", "information", "variance"] | Callable[[pl.Series], float] | None = None,
    seed: int = 0,
) -> SelectedFeatures:
    """Keep the best columns, each judged alone. A category scores as its best value does.

    Judge a model of the chosen columns on rows that had no part in the choice.

    Args:
        data: A table.
        top: How many candidates to keep.
        target: The column that they should tell about.
        columns: The candidates; by default, all other numbers and categories.
        method: The F statistic (the default with a target), mutual information, variance (the
            default without one), or a function from a column to its score.
        seed: Fixes the estimate of mutual information.
    """
    require_number("top", top, least=1, whole=True)
    require_number("seed", seed, least=0, most=2**32 - 1, whole=True)
    method = method or ("variance" if target is None else "f")
    table = read_table(data, target, columns)
    aims = [] if target is None else [table.resolve(target)]
    features = Features.learn(table, columns, besides=aims)
    if callable(method):
        scores = np.array([method(table.frame[name]) for name in features.columns], np.float64)
    else:
        require_choice("method", method, ("f", "information", "variance"))
        if method != "variance" and not aims:
            raise InputError(f"method={method!r} needs a target=, the column to tell about.")
        matrix = features.matrix(table)
        if (gappy := np.isnan(matrix.sum(axis=0))).any():
            Scaling.learn(matrix, gappy, scale=False)(matrix, in_place=True)
        each = (
            matrix.var(axis=0)
            if method == "variance"
            else _told(matrix, table, aims[0], method, seed)
        )
        scores = np.zeros(len(features.columns))
        np.fmax.at(scores, features.owners, each)
    ranked = pl.DataFrame({"feature": features.columns, "score": scores}).fill_nan(None)
    ranked = ranked.sort("score", descending=True, nulls_last=True, maintain_order=True)
    lost = set(ranked["feature"][int(top) :])
    kept = pl.DataFrame([column for column in table.frame if column.name not in lost])
    return SelectedFeatures(kept, tuple(ranked["feature"][: int(top)]), ranked)


def _told(matrix: Floats, table: Table, name: str, method: str, seed: int) -> Floats:
    """How much each column of the matrix tells about the target."""
    few = min(10, len(table) / 2)
    # Spelling out a column of many numbers would take longer than the test.
    many = (
        table.frame[name].dtype.is_numeric() and table.frame[name].head(1000).n_unique() > few + 2
    )
    numeric = many or (holds_numbers(table, name) and table.column(name).values.count() > few)
    truth, known = (Target(name, None) if numeric else Target.of_classes(table, name)).read(table)
    if not known.all():
        matrix, truth = matrix[known], truth[known]
    if method == "f":
        return _f_statistics(matrix, truth, numeric=numeric)
    from sklearn import feature_selection

    binary = np.isin(matrix, (0, 1)).all(axis=0)
    information = (
        feature_selection.mutual_info_regression
        if numeric
        else feature_selection.mutual_info_classif
    )
    with running(feature_selection.SelectKBest()), warnings.catch_warnings(action="ignore"):
        return np.asarray(information(matrix, truth, discrete_features=binary, random_state=seed))


def _f_statistics(matrix: Floats, truth: np.ndarray, *, numeric: bool) -> Floats:
    """As scikit-learn's, without its copy of the rows of each class. The matrix gets centred."""
    varies = matrix.max(axis=0) > matrix.min(axis=0)
    matrix -= matrix.mean(axis=0)
    if numeric:
        centred, groups = truth - truth.mean(), 2
        explained = (centred @ matrix) ** 2 / (centred @ centred)
    else:
        sizes = np.bincount(truth)
        groups = len(sizes)
        explained = np.array([(np.bincount(truth, own) ** 2 / sizes).sum() for own in matrix.T])
    rest = np.maximum(np.einsum("ij,ij->j", matrix, matrix) - explained, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(varies, explained / rest * (len(truth) - groups) / (groups - 1), 0)
