"""Classification and regression, with any estimator."""

from typing import Any, Literal

import numpy as np
import polars as pl
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import is_classifier, is_regressor
from sklearn.naive_bayes import GaussianNB

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen
from reticent.mine.features import (
    Columns,
    Features,
    read_table,
)
from reticent.mine.predicted import Target
from reticent.mine.predictor import Classifier, Fitted, Regressor, fit_model

_CLASSIFIERS = {
    "forest": ensemble.RandomForestClassifier,
    "boosting": ensemble.HistGradientBoostingClassifier,
    "tree": lambda: tree.DecisionTreeClassifier(max_depth=5),
    "linear": lambda: linear_model.LogisticRegression(max_iter=1000),
    "svm": svm.SVC,
    "neighbours": neighbors.KNeighborsClassifier,
    "bayes": GaussianNB,
}
_REGRESSORS = {
    "forest": ensemble.RandomForestRegressor,
    "boosting": ensemble.HistGradientBoostingRegressor,
    "tree": lambda: tree.DecisionTreeRegressor(max_depth=5),
    "linear": linear_model.LinearRegression,
    "svm": svm.SVR,
    "neighbours": neighbors.KNeighborsRegressor,
}


def classify(
    data: TableLike,
    *,
    target: str,
    columns: Columns = None,
    method: Literal["forest", "boosting", "tree", "linear", "svm", "neighbours", "bayes"]
    | Estimator = "forest",
    person: str | None = None,
    folds: int = 5,
    seed: int = 0,
) -> Classifier:
    """Learn to predict a column of classes.

    Args:
        data: A table. Rows without a target are left out.
        target: The column to predict.
        columns: What to predict it from; by default, all other numbers and categories.
        method: A name, or any classifier that follows scikit-learn's conventions.
        person: The column that says whose row it is. A person's rows then share a fold, and
            nothing is learned from the column.
        folds: How many parts cross-validation has.
        seed: Fixes the folds and the method's random choices.
    """
    estimator = chosen(method, _CLASSIFIERS, seed, "predict")
    if not is_classifier(estimator):
        raise InputError(f"{type(estimator).__name__} is not a classifier.")
    table = read_table(data, target, columns, person)
    aim = Target.of_classes(table, table.resolve(target))
    return Classifier(*_learned(table, aim, columns, person, estimator, folds), int(seed))


def regress(
    data: TableLike,
    *,
    target: str,
    columns: Columns = None,
    method: Literal["forest", "boosting", "tree", "linear", "svm", "neighbours"]
    | Estimator = "forest",
    person: str | None = None,
    folds: int = 5,
    seed: int = 0,
) -> Regressor:
    """Learn to predict a column of numbers. The arguments are those of `classify`."""
    estimator = chosen(method, _REGRESSORS, seed, "predict")
    if not is_regressor(estimator):
        raise InputError(f"{type(estimator).__name__} is not a regressor.")
    table = read_table(data, target, columns, person)
    aim = Target(table.resolve(target), None)
    return Regressor(*_learned(table, aim, columns, person, estimator, folds), int(seed))


def _learned(
    table: Table, target: Target, columns: Columns, person: str | None, estimator: Any, folds: int
) -> tuple[Target, Features, Fitted, pl.DataFrame, Floats, np.ndarray, People, int]:
    require_number("folds", folds, least=2, whole=True)
    truth, known = target.read(table)
    if not known.all():
        table, truth = table.take(np.flatnonzero(known)), truth[known]
    people = people_of(table, person, person is None)
    if person is not None and people.count < 2:
        raise InputError(f"Column {person!r} names fewer than 2 people, so none can be held out.")
    features = Features.learn(table, columns, besides=[target.name, *names(people.column)])
    matrix = features.matrix(table)
    fitted = fit_model(estimator, features, matrix, truth)
    return target, features, fitted, table.frame, matrix, truth, people, int(folds)
