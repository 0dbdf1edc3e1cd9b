"""A fitted model of one column: its predictions, and how good they are."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.io.load import TableLike
from reticent.mine.estimators import running
from reticent.mine.features import (
    Features,
    extended,
    read_table,
)
from reticent.mine.occurring import require_same_type
from reticent.mine.predicted import Target
from reticent.mine.scaling import Scaling


class Fitted(NamedTuple):
    scaling: Scaling
    estimator: Any

    def predict(self, matrix: Floats) -> np.ndarray:
        with running(self.estimator):
            return np.ravel(self.estimator.predict(self.scaling(matrix)))

    def chances(self, matrix: Floats, classes: int) -> Floats | None:
        """Each class's probability, if the estimator gives any."""
        if not hasattr(self.estimator, "predict_proba"):
            return None
        chances = np.zeros((len(matrix), classes))
        with running(self.estimator):
            chances[:, self.estimator.classes_] = self.estimator.predict_proba(self.scaling(matrix))
        return chances


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A predictor of one column. Its `table` is worked out on first use."""

    target: Target = field(repr=False)
    features: Features = field(repr=False)
    fitted: Fitted = field(repr=False)
    training: pl.DataFrame
    """The rows that it learned from: those that have a target."""
    matrix: Floats = field(repr=False)
    truth: np.ndarray = field(repr=False)
    people: People = field(repr=False)
    folds: int
    seed: int

    @cached_property
    def table(self) -> pl.DataFrame:  # type: ignore[override]
        """The measures of `evaluate`, cross-validated: no row is judged by a model that saw it."""
        return self._measures(self.matrix, self.truth, self.held_out)

    @property
    def estimator(self) -> Any:
        return self.fitted.estimator

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features.columns

    @cached_property
    def held_out(self) -> list[tuple[Fitted, Ints]]:
        """For each fold, a model that never saw its people, and its rows."""
        people = self.people
        order = np.random.default_rng(self.seed).permutation(people.count)
        if self.target.classes is not None:
            # Dealing people out in the order of their first row's class balances the folds.
            firsts = self.truth.astype(np.min_scalar_type(len(self.target.classes)))
            if people.column is not None:
                firsts = firsts[np.unique(people.codes, return_index=True)[1]]
            order = order.take(np.argsort(firsts.take(order), kind="stable"))
        dealt = np.empty(people.count, np.int32)
        dealt[order] = np.arange(people.count, dtype=np.int32) % min(self.folds, people.count)
        places = dealt.take(people.codes)

        def fold(number: int) -> tuple[Fitted, Ints]:
            rest = np.flatnonzero(places != number)
            matrix, truth = rows_of(self.matrix, rest), self.truth.take(rest)
            fitted = fit_model(self.estimator, self.features, matrix, truth, in_place=True)
            return fitted, np.flatnonzero(places == number)

        return list(map(fold, range(min(self.folds, people.count))))

    def summary(self) -> str:
        return (
            f"{type(self.estimator).__name__} predicts {self.target.name!r} from "
            f"{len(self.columns):,} columns of {len(self.truth):,} rows. Measures are from "
            f"{self.folds}-fold cross-validation, by {self.people.column or 'row'}."
        )

    def predict(self, data: TableLike) -> pl.Series:
        """Each row's predicted value."""
        table = read_table(data, self.columns)
        matrix = self.features.matrix(table)
        values = self.fitted.predict(matrix) if len(table) else np.zeros(0, np.int64)
        if self.target.classes is None:
            return pl.Series("predicted", values, pl.Float64)
        return self.target.classes.gather(values).alias("predicted")

    def extend(self, data: TableLike, *, name: str = "predicted") -> pl.DataFrame:
        """The data with each row's prediction."""
        table = read_table(data, self.columns)
        return extended(table.frame, self.predict(table).alias(name))

    def filter(
        self, data: TableLike, *, predicted: object = None, wrong: bool = False, within: float = 0
    ) -> pl.DataFrame:
        """The rows that are predicted rightly, or the `wrong` ones, or those `predicted` a value.

        A number is right if it is `within` so much of the truth.
        """
        require_number("within", within, least=0)
        table = judged = read_table(data, self.columns)
        if predicted is not None:
            wanted = pl.Series(self.target.name, [predicted]).new_from_index(0, len(table))
            judged = Table(wanted.to_frame())
        truth, known = self.target.read(judged)
        if not len(table):
            return table.frame
        errors = np.abs(self.fitted.predict(self.features.matrix(table)) - truth)
        right = errors <= (within if self.target.classes is None else 0)
        return table.frame.filter(known & (right != wrong))

    def evaluate(self, data: TableLike) -> pl.DataFrame:
        """One row of measures on this data, which flatter if the model learned from it.

        For classes: `accuracy`, `balanced_accuracy`, `f1` (the mean over classes) and, for two
        classes with probabilities, `auc`. For numbers: `r2`, `rmse` and `mae`.
        """
        table = read_table(data, self.columns)
        truth, known = self.target.read(table)
        if not known.any():
            raise InputError(f"No row has a value of {self.target.name!r} to be judged by.")
        parts = [(self.fitted, np.flatnonzero(known))]
        return self._measures(self.features.matrix(table), truth, parts)

    def compare(self, other: Self) -> pl.DataFrame:
        """The cross-validated measures of two models of one column, side by side."""
        require_same_type(self, other)
        if self.target.name != other.target.name:
            raise InputError("These models predict different columns, so neither is better.")
        ours, theirs = (
            m.table.drop("rows").unpivot(variable_name="measure") for m in (self, other)
        )
        both = ours.join(theirs, "measure", suffix="_other", maintain_order="left")
        return both.with_columns(difference=pl.col("value") - pl.col("value_other"))

    def _measures(
        self, matrix: Floats, truth: np.ndarray, parts: list[tuple[Fitted, Ints]]
    ) -> pl.DataFrame:
        actual = np.concatenate([truth[rows] for _, rows in parts])
        guessed = np.concatenate([fitted.predict(rows_of(matrix, rows)) for fitted, rows in parts])
        if self.target.classes is None:
            measures = {
                "r2": metrics.r2_score(actual, guessed) if len(actual) > 1 else None,
                "rmse": metrics.root_mean_squared_error(actual, guessed),
                "mae": metrics.mean_absolute_error(actual, guessed),
            }
        else:
            seen = np.flatnonzero(np.bincount(actual + 1)) - 1
            measures = {
                "accuracy": np.mean(actual == guessed),
                "balanced_accuracy": np.mean([np.mean(guessed[actual == c] == c) for c in seen]),
                "f1": metrics.f1_score(actual, guessed, average="macro"),
                "auc": None,
            }
            two = len(self.target.classes) == 2 and seen.tolist() == [0, 1]
            if two and hasattr(self.estimator, "predict_proba"):
                chances = [np.asarray(fit.chances(rows_of(matrix, at), 2)) for fit, at in parts]
                measures["auc"] = metrics.roc_auc_score(actual, np.concatenate(chances)[:, 1])
        columns = [pl.Series(name, [value], pl.Float64) for name, value in measures.items()]
        return pl.DataFrame([pl.Series("rows", [len(actual)]), *columns])


class Classifier(Model):
    """A model of a column of classes."""


class Regressor(Model):
    """A model of a column of numbers."""


def rows_of(matrix: Floats, rows: Ints) -> Floats:
    """`matrix[rows]`, several times as quickly, as columns lie end to end."""
    return matrix.T.take(rows, axis=1).T


def fit_model(
    estimator: Any, features: Features, matrix: Floats, truth: np.ndarray, *, in_place: bool = False
) -> Fitted:
    scaling = Scaling.learn(matrix, features.numeric)
    if is_classifier(estimator) and np.ptp(truth) == 0:  # A fold took a rare class's only row.
        estimator = DummyClassifier()
    with running(estimator):
        return Fitted(scaling, clone(estimator).fit(scaling(matrix, in_place=in_place), truth))
