"""Models and clusters, learned from noisy totals.

Each function takes a file or a frame, the `ledger` to charge, the `epsilon` and `delta` of the
whole model, and `where` conditions as `query` does. With a delta the noise is Gaussian, which is
less for many columns or rounds. `columns` are by default all of the schema's that suit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, TypeVar

from reticent.core.arguments import names
from reticent.core.errors import InputError
from reticent.dp.cost import Cost
from reticent.dp.filters import Where, conditions, passing
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.noisy_totals import NoisyTotals, records_of, variable_of
from reticent.dp.private import Private, receipt
from reticent.dp.reading import read_rows
from reticent.dp.request import Names
from reticent.io.load import TableLike
from reticent.mine.totals import bayes, regression, tree
from reticent.mine.totals import kmeans as lloyd
from reticent.mine.totals.records import Numeric, Records, Variable

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Model = TypeVar("Model", bound=Private)


@dataclass(frozen=True, eq=False, repr=False)
class NaiveBayes(Private, bayes.NaiveBayes):
    """A naive Bayes model that may be shared."""


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree(Private, tree.DecisionTree):
    """A decision tree that may be shared."""


@dataclass(frozen=True, eq=False, repr=False)
class KMeans(Private, lloyd.KMeans):
    """Centres that may be shared. A row's cluster is as private as the row."""


@dataclass(frozen=True, eq=False, repr=False)
class LinearRegression(Private, regression.LinearRegression):
    """Coefficients that may be shared."""


@dataclass(frozen=True, eq=False, repr=False)
class LogisticRegression(Private, regression.LogisticRegression):
    """Coefficients that may be shared."""


class _Study:
    """A learner's data and budget."""

    def __init__(self, data: TableLike, ledger: LedgerLike, cost: Cost, where: Where) -> None:
        self.data, self.ledger, self.cost = data, Ledger.open(ledger), cost
        self.schema = self.ledger.schema
        self.where = conditions(where, self.schema)

    def variable(self, name: str) -> Variable:
        if (variable := variable_of(self.schema, self.schema.resolve(name))) is None:
            raise InputError(f"Models take listed values and numbers. Leave out {name!r}.")
        return variable

    def features(self, columns: Names | None, target: Variable | None = None) -> list[Variable]:
        if columns is not None:
            return list(map(self.variable, names(columns)))
        usable = (variable_of(self.schema, name) for name in self.schema.columns)
        return [variable for variable in usable if variable and variable != target]

    def task(self, target: str, columns: Names | None) -> tuple[Variable, list[Variable]]:
        """What to predict, and from what."""
        predicted = self.variable(target)
        return predicted, self.features(columns, predicted)

    def source(
        self, method: str, needed: Sequence[Variable], others: Sequence[Variable] = ()
    ) -> NoisyTotals[Records]:
        used = [variable.name for variable in (*needed, *others)]

        def read() -> Records:
            rows = read_rows(self.data, self.schema, [*used, *(c.column for c in self.where)])
            return records_of(passing(rows, self.where), used[: len(needed)])

        purpose = f"{method} on {', '.join(used)}"
        return NoisyTotals(self.ledger, self.cost, purpose, read, self.schema.most_rows)

    def result(self, kind: type[Model], model: "DataclassInstance") -> Model:
        parts = {field.name: getattr(model, field.name) for field in fields(model)}
        return kind(**parts, **receipt(self.schema, self.cost))


def naive_bayes(
    data: TableLike,
    *,
    target: str,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    columns: Names | None = None,
    where: Where = (),
) -> NaiveBayes:
    """Learn the class `target` from other columns. Numbers are cut into the schema's bins."""
    study = _Study(data, ledger, Cost.of(epsilon, delta), where)
    predicted, features = study.task(target, columns)
    source = study.source("naive Bayes", [predicted], features)
    model = bayes.naive_bayes(source, target=predicted, features=features)
    return study.result(NaiveBayes, model)


def decision_tree(
    data: TableLike,
    *,
    target: str,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    columns: Names | None = None,
    where: Where = (),
    max_depth: int = 3,
) -> DecisionTree:
    """Learn the class `target` by ID3. Each of the `max_depth` levels takes an equal share."""
    study = _Study(data, ledger, Cost.of(epsilon, delta), where)
    predicted, features = study.task(target, columns)
    source = study.source("decision tree", [predicted], features)
    model = tree.decision_tree(source, target=predicted, features=features, max_depth=max_depth)
    return study.result(DecisionTree, model)


def kmeans(
    data: TableLike,
    *,
    k: int,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    columns: Names | None = None,
    where: Where = (),
    rounds: int = 6,
) -> KMeans:
    """Find `k` centres. Each column is measured against its bounds; each round takes a share."""
    study = _Study(data, ledger, Cost.of(epsilon, delta), where)
    features = [f for f in study.features(columns) if columns is not None or isinstance(f, Numeric)]
    model = lloyd.kmeans(study.source("k-means", features), features=features, k=k, rounds=rounds)
    return study.result(KMeans, model)


def linear_regression(
    data: TableLike,
    *,
    target: str,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    columns: Names | None = None,
    where: Where = (),
) -> LinearRegression:
    """Least squares for the number `target`. Noise shrinks weakly determined coefficients."""
    study = _Study(data, ledger, Cost.of(epsilon, delta), where)
    predicted, features = study.task(target, columns)
    source = study.source("linear regression", [predicted, *features])
    model = regression.linear_regression(source, target=predicted, features=features)
    return study.result(LinearRegression, model)


def logistic_regression(
    data: TableLike,
    *,
    target: str,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    columns: Names | None = None,
    where: Where = (),
    rounds: int = 4,
) -> LogisticRegression:
    """The odds of the second of `target`'s two values. Each of Newton's `rounds` takes a share."""
    study = _Study(data, ledger, Cost.of(epsilon, delta), where)
    predicted, features = study.task(target, columns)
    source = study.source("logistic regression", [predicted, *features])
    model = regression.logistic_regression(
        source, target=predicted, features=features, rounds=rounds
    )
    return study.result(LogisticRegression, model)
