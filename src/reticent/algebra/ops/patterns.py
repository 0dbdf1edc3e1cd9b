"""Operators on what was mined. Data is the bridge from one kind of result to the next."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from inspect import signature
from typing import Any, TypeAlias, TypeVar

import polars as pl

from reticent.algebra.conditions import Condition, required
from reticent.algebra.operators import operator
from reticent.algebra.steps import Step
from reticent.core.arguments import require_number
from reticent.core.errors import SignatureError, suggestion
from reticent.core.protocols import Clustering, LocalPatterns, Mined, Predictor
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.io.load import TableLike

Patterns = TypeVar("Patterns", bound=LocalPatterns)
Data: TypeAlias = TableLike | Iterable[Any]
SUPPORTS = ("min_count", "min_support")


def _offering(method: str) -> Callable[[Step], None]:
    """Checks that the mined result has the method, and that it takes the step's options."""

    def check(step: Step) -> None:
        mined, name = step["mined"], step.operator.name
        kind = mined.gives if isinstance(mined, Step) else type(mined)
        if not hasattr(kind, method):
            raise SignatureError(f"{name} cannot be used with {kind.__name__}.")
        known = list(signature(getattr(kind, method)).parameters)[2:]
        for option in step.arguments.keys() - step.operator.parameters.parameters.keys():
            if option not in known:
                hint = suggestion(option, known) if known else "Leave it out."
                raise SignatureError(f"{name} by {kind.__name__} takes no {option!r}. {hint}")

    return check


_ANY_DATA: dict[str, Any] = {"flow": "derives", "data": "any", "names": ()}


@operator(**_ANY_DATA, task="extend", rows="pooled", check=_offering("extend"))
def extend(data: Data, mined: Mined, **options: Any) -> pl.DataFrame:
    """The data with more columns: one for each pattern, the cluster, or the prediction."""
    return mined.extend(data, **options)


@operator(**_ANY_DATA, task="extend", rows="drops", check=_offering("filter"))
def reduce(data: Data, mined: Mined, **options: Any) -> pl.DataFrame:
    """The rows that patterns cover, that are in some clusters, or that are predicted rightly."""
    return mined.filter(data, **options)


@operator(**_ANY_DATA, task="evaluate", check=_offering("evaluate"))
def evaluate(mined: Mined, data: Data, **options: Any) -> pl.DataFrame:
    """A mined result's measures, on data that need not be what was mined."""
    return mined.evaluate(data, **options)


def _predicts_classes(step: Step) -> None:
    _offering("filter")(step)
    if step.data.gives.__name__ in ("Regressor", "LinearRegression"):
        raise SignatureError("accuracy is for classes. For numbers, use evaluate and score.")


@operator(flow="derives", task="evaluate", check=_predicts_classes)
def accuracy(mined: Predictor, data: pl.DataFrame) -> float:
    """The share of the rows with a class that a classifier gets right. Quicker than `evaluate`."""
    model: Any = mined
    judged = as_text(data[Table(data).resolve(model.target.name)]).count()
    return mined.filter(data).height / judged if judged else float("nan")


def _alike(step: Step) -> None:
    ours, theirs = (x.gives if isinstance(x, Step) else type(x) for x in (step.data, step["other"]))
    if ours is not theirs or not hasattr(ours, "compare"):
        raise SignatureError(f"{ours.__name__} cannot be compared with {theirs.__name__}.")


@operator(**_ANY_DATA, task="evaluate", check=_alike)
def compare(mined: Mined, other: Mined) -> pl.DataFrame:
    """How two results of one type agree and differ."""
    return mined.compare(other)


@operator(flow="derives", task="evaluate", check=_alike)
def agreement(clusters: Clustering, other: Clustering) -> float:
    """The adjusted Rand index of two clusterings: 1 if they are the same, about 0 by chance."""
    from sklearn.metrics import adjusted_rand_score

    from reticent.mine.clustering import Clusters

    # `compare` spends most of its time on other measures.
    if isinstance(clusters, Clusters) and isinstance(other, Clusters):
        ours, theirs = clusters.labels.to_numpy(), other.labels.to_numpy()
        if len(ours) == len(theirs):
            return float(adjusted_rand_score(ours, theirs))
    return float(clusters.compare(other)["adjusted_rand"][0])


def _with(patterns: Any, **changes: Any) -> Any:
    return replace(patterns, **changes)


@operator(**_ANY_DATA, task="refine")
def rank(patterns: Patterns, *, by: str, top: int | None = None) -> Patterns:
    """Patterns, or the `top` ones, by a column, highest first. Equals are in the order of names."""
    ranked: Any = patterns.rank(by=by)
    if top is not None:
        require_number("top", top, least=1, whole=True)
        if ranked.table.height > top and (last := ranked.table[by][int(top) - 1]) is not None:
            ranked = _with(ranked, table=ranked.table.filter(ranked.table[by] >= last))
    # A miner's own order among equals depends on its settings, which the optimizer may change.
    if hasattr(ranked, "names"):
        ranked = _with(ranked, table=ranked.table[ranked.names().arg_sort()])
    best: Patterns = ranked.rank(by=by, top=top)
    return best


@operator(**_ANY_DATA, task="refine")
def select_patterns(patterns: Patterns, where: Condition) -> Patterns:
    """The patterns that meet a condition. A list, such as `items`, compares by its length."""
    table = patterns.table
    chosen: Patterns = _with(patterns, table=table.filter(required(where).holds(Table(table))))
    return chosen


@operator(**_ANY_DATA, task="refine")
def at_least(
    patterns: Patterns, *, min_count: int | None = None, min_support: float | None = None
) -> Patterns:
    """What a miner of frequent patterns would have found with a higher support."""
    from reticent.mine.occurring import least_count

    found: Any = patterns
    if not hasattr(found, "min_count") or getattr(found, "kind", None) == "maximal":
        raise SignatureError("at_least is for frequent or closed patterns. Use select_patterns.")
    least = max(least_count(found.total, min_count, min_support), found.min_count)
    fewer: Patterns = _with(
        found, table=found.table.filter(pl.col("count") >= least), min_count=least
    )
    return fewer
