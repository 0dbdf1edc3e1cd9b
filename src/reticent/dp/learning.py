"""Models and clusters, learned from noisy totals.

Each function takes a file or a frame, the `ledger` to charge, the `epsilon` and `delta` of the
whole model, and `where` conditions as `query` does. With a delta the noise is Gaussian, which is
less for many columns or rounds. `columns` are by default all of the schema's that suit.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Generic, TypeVar

from reticent.core.arguments import names
from reticent.core.errors import InputError
from reticent.dp.cost import Cost
from reticent.dp.filters import Where, conditions, passing
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.noisy_totals import NoisyTotals, records_of, variable_of
from reticent.dp.private import Private, receipt
from reticent.dp.reading import read_rows
from reticent.dp.request import Names
from reticent.dp.schema import Schema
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


@dataclass(frozen=True)
class _Method(Generic[Model]):
    name: str
    learn: Callable[..., "DataclassInstance"]
    result: type[Model]
    complete_rows: bool
    """Whether it leaves out the rows that lack a feature."""

    def __call__(
        self,
        data: TableLike,
        ledger: LedgerLike,
        cost: Cost,
        where: Where,
        columns: Names | None,
        target: str | None = None,
        **settings: object,
    ) -> Model:
        ledger = Ledger.open(ledger)
        schema, wanted = ledger.schema, conditions(where, ledger.schema)
        targets = [] if self is _KMEANS else [_variable(schema, target)]
        features = _features(schema, columns, targets)
        used = [variable.name for variable in (*targets, *features)]

        def read() -> Records:
            rows = passing(read_rows(data, schema, [*used, *(c.column for c in wanted)]), wanted)
            return records_of(rows, used if self.complete_rows else used[:1])

        purpose = f"{self.name} on {', '.join(used)}"
        source = NoisyTotals(ledger, cost, purpose, read, schema.most_rows)
        if targets:
            settings["target"] = targets[0]
        model = self.learn(source, features=features, **settings)
        parts = {field.name: getattr(model, field.name) for field in fields(model)}
        return self.result(**parts, **receipt(schema, cost))


_BAYES = _Method("naive Bayes", bayes.naive_bayes, NaiveBayes, False)
_TREE = _Method("decision tree", tree.decision_tree, DecisionTree, False)
_KMEANS = _Method("k-means", lloyd.kmeans, KMeans, True)
_LINEAR = _Method("linear regression", regression.linear_regression, LinearRegression, True)
_LOGISTIC = _Method("logistic regression", regression.logistic_regression, LogisticRegression, True)


def _variable(schema: Schema, name: object) -> Variable:
    if (variable := variable_of(schema, schema.resolve(str(name)))) is None:
        raise InputError(f"Models take listed values and numbers. Leave out {name!r}.")
    return variable


def _features(schema: Schema, columns: Names | None, targets: list[Variable]) -> list[Variable]:
    """By default all that suit. With nothing to predict, those are the numbers."""
    if columns is not None:
        return [_variable(schema, name) for name in names(columns)]
    usable = filter(None, (variable_of(schema, name) for name in schema.columns))
    return [v for v in usable if v not in targets and (targets or isinstance(v, Numeric))]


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
    return _BAYES(data, ledger, Cost.of(epsilon, delta), where, columns, target)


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
    return _TREE(data, ledger, Cost.of(epsilon, delta), where, columns, target, max_depth=max_depth)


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
    return _KMEANS(data, ledger, Cost.of(epsilon, delta), where, columns, k=k, rounds=rounds)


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
    return _LINEAR(data, ledger, Cost.of(epsilon, delta), where, columns, target)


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
    return _LOGISTIC(data, ledger, Cost.of(epsilon, delta), where, columns, target, rounds=rounds)
