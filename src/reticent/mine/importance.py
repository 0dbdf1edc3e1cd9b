"""The columns and the rows that matter most to a predictor."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.mine.features import extended
from reticent.mine.predictor import Fitted, Model, rows_of

_SHUFFLED_ROWS = 1_000
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class ImportantFeatures(Result):
    """`table` has each `feature` and its `importance`, highest first."""

    table: pl.DataFrame
    meaning: str

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.table["feature"])

    def summary(self) -> str:
        return f"{self.table.height:,} columns by importance: {self.meaning}."


@dataclass(frozen=True, eq=False, repr=False)
class ImportantInstances(Result):
    """`table` has rows that the model learned from, with their `importance`, highest first."""

    table: pl.DataFrame

    def summary(self) -> str:
        return f"The {self.table.height:,} rows that a model of the other rows gets most wrong."


def important_features(
    model: Model, *, top: int | None = None, method: Literal["shuffle", "weights"] = "shuffle"
) -> ImportantFeatures:
    """Rank the columns that a predictor uses.

    Args:
        model: The result of `classify` or `regress`.
        top: Keep only so many.
        method: "shuffle" measures how much the error on held-out rows grows when a column is
            shuffled. "weights" is quicker, and reads a tree's or a linear model's own weights.
    """
    require_choice("method", method, ("shuffle", "weights"))
    _require_model(model)
    if method == "weights":
        scores, meaning = _weights(model), "the model's own weights"
    else:
        scores, meaning = _shuffled(model), "the rise in held-out squared error when shuffled"
    table = pl.DataFrame({"feature": model.columns, "importance": scores})
    return ImportantFeatures(_highest(table, top), meaning)


def important_instances(model: Model, *, top: int | None = 10) -> ImportantInstances:
    """Rank the rows that teach a predictor most: those it gets most wrong when they are held out.

    They are the borderline, the unusual and the mislabelled. `importance` is the squared error.
    """
    _require_model(model)
    errors = np.zeros(len(model.truth))
    for fitted, rows in model.held_out:
        errors[rows] = _errors(model, fitted, rows_of(model.matrix, rows), model.truth[rows])
    table = extended(model.training, pl.Series("importance", errors))
    return ImportantInstances(_highest(table, top))


def _require_model(model: object) -> None:
    if not isinstance(model, Model):
        kind = type(model).__name__
        raise InputError(f"The result of classify() or regress() is needed, not {kind}.")


def _highest(table: pl.DataFrame, top: int | None) -> pl.DataFrame:
    if top is not None:
        require_number("top", top, least=1, whole=True)
    scores = table["importance"]
    if top is not None and top < len(table):
        table = table.filter(scores >= scores.top_k(int(top)).min())
    return table[np.argsort(-table["importance"].to_numpy(), kind="stable")[: top and int(top)]]


def _errors(model: Model, fitted: Fitted, matrix: Floats, truth: np.ndarray) -> Floats:
    """Squared errors; for classes, of the probabilities, halved so that a sure miss costs 1."""
    if model.target.classes is None:
        return np.asarray((fitted.predict(matrix) - truth) ** 2)
    chances = fitted.chances(matrix, len(model.target.classes))
    if chances is None:
        return np.asarray(fitted.predict(matrix) != truth, np.float64)
    chances[np.arange(len(truth)), truth] -= 1
    return np.asarray((chances**2).sum(axis=1) / 2)


def _shuffled(model: Model) -> Floats:
    random = np.random.default_rng(model.seed)
    columns, owners = np.arange(len(model.columns)), model.features.owners
    rises = np.zeros(len(columns))
    for fitted, held in model.held_out:
        rows = np.resize(random.permutation(held), min(_SHUFFLED_ROWS, 3 * len(held)))
        matrix, truth = model.matrix[rows], model.truth[rows]
        others = model.matrix[random.integers(len(model.matrix), size=len(rows))]
        rises -= _errors(model, fitted, matrix, truth).mean()
        # One call for many columns, as a forest takes as long for one row as for hundreds.
        batches = min(len(columns), 1 + len(columns) * matrix.size // _BATCH_CELLS)
        for batch in np.array_split(columns, batches):
            copies = np.where(owners == batch[:, None, None], others, matrix)
            errors = _errors(model, fitted, np.concatenate(copies), np.tile(truth, len(batch)))
            rises[batch] += errors.reshape(len(batch), -1).mean(axis=1)
    return rises / len(model.held_out)


def _weights(model: Model) -> Floats:
    estimator = model.estimator
    weights = getattr(estimator, "feature_importances_", getattr(estimator, "coef_", None))
    if weights is None:
        raise InputError(f'{type(estimator).__name__} has no weights. Use method="shuffle".')
    sizes = np.abs(np.atleast_2d(weights)).mean(axis=0)
    return np.asarray(np.bincount(model.features.owners, sizes, len(model.columns)), np.float64)
