"""What a user would call in place of plans and `rt.ops`.

For tables that is Polars. It is also our engine, so its rows show what an operator adds. pandas
takes longer, except to join by keys that are already sorted.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal
from scipy.spatial.distance import cdist, euclidean
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.cases.inputs import NUMBERS, QUASI, Inputs
from benchmarks.peers.peer import Peer

Call = Callable[[], Any]


def _same(ours: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    assert_frame_equal(ours, theirs, check_dtypes=False)
    return True


def _polars(
    job: Callable[..., Any], other: Callable[[Inputs], Any] | None = None, agree: Any = _same
) -> Peer:
    return Peer("polars", lambda d: partial(job, d.table, *([other(d)] if other else [])), agree)


def _aggregated(rows: pl.DataFrame) -> pl.DataFrame:
    groups = rows.group_by("ward", maintain_order=True)
    return groups.agg(count=pl.len(), cost_mean=pl.mean("cost"))


def _each(rows: pl.DataFrame) -> pl.DataFrame:
    parts = rows.group_by("zip", maintain_order=True)
    return pl.DataFrame([(*key, len(part)) for key, part in parts], ["zip", "value"], orient="row")


def _fold(rows: pl.DataFrame) -> pl.DataFrame:
    return rows[next(KFold(5, shuffle=True, random_state=0).split(np.empty(len(rows))))[0]]


def _coarsened(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        mean_1_of_2=pl.mean_horizontal("a", "b"), mean_2_of_2=pl.mean_horizontal("c", "d")
    )


def _distances(d: Inputs) -> np.ndarray:
    return cdist(d.noisy[0].to_numpy(), d.numbers.to_numpy())[0]


def _nearest(d: Inputs) -> pl.DataFrame:
    distances = _distances(d)
    rows = np.argpartition(distances, 10)[:10]
    return d.numbers[rows].with_columns(distance=distances[rows]).sort("distance")


def _ready(job: Callable[[Inputs], Any]) -> Callable[[Inputs], Call]:
    """For jobs whose inputs our side has already made."""
    return lambda d: partial(job, d)


def _validated(d: Inputs) -> float:
    folds = KFold(5, shuffle=True, random_state=0)
    age, cost = d.table[["age"]].to_numpy(), d.table["cost"].to_numpy()
    return cross_val_score(LinearRegression(), age, cost, cv=folds).mean()


def _accuracy(d: Inputs) -> Call:
    rows, ill = d.table["age", "a"], d.table["ill"]
    tree = DecisionTreeClassifier(max_depth=5).fit(rows, ill)
    return partial(tree.score, rows, ill)


def _agreement(d: Inputs) -> Call:
    return partial(adjusted_rand_score, *[d.clusters.labels.to_numpy()] * 2)


def _generated(d: Inputs) -> Call:
    return partial(GaussianMixture(3).fit(d.numbers.head(2_000)).sample, d.size)


_NO_WORK = "It only joins or describes steps, and reads no rows"
_OF_PATTERNS = "Not compared. R's arules has such operators; in Python they are written by hand"
_PLANS: dict[str, Peer | str] = {
    **dict.fromkeys(("source", "col", "operator", "algebra.catalogue"), _NO_WORK),
    "algebra.cross_validated": Peer(
        "scikit-learn",
        _ready(_validated),
        lambda ours, theirs: abs(ours - theirs) < 0.1,
        note="ours also gives standard errors and other measures",
    ),
    "algebra.search": "The suite `plans` has its rival",
}
_OPS: dict[str, Peer | str] = {
    "select": _polars(lambda rows: rows.filter(pl.col("age") > 50)),
    "project": _polars(lambda rows: rows.select(QUASI)),
    "aggregate": _polars(_aggregated),
    "join": _polars(
        partial(pl.DataFrame.join, on="id", maintain_order="left_right"),
        lambda d: d.table[["id", "a"]].reverse(),
    ),
    "union": _polars(lambda *both: pl.concat(both), lambda d: d.table[::2]),
    "difference": _polars(
        lambda a, b: a.join(b, a.columns, "anti", nulls_equal=True, maintain_order="left"),
        lambda d: d.table[::2],
    ),
    "combine": _polars(lambda rows, more: rows[QUASI].hstack(more), lambda d: d.noisy),
    "transpose": _polars(
        lambda rows: rows[NUMBERS].transpose(
            include_header=True, header_name="name", column_names=rows["id"].cast(str)
        )
    ),
    "for_each": replace(_polars(_each), note="a loop over the groups, as any function needs"),
    "fold": Peer("scikit-learn", lambda d: partial(_fold, d.table)),
    "shuffle": _polars(lambda rows: rows.with_columns(pl.col("ill").shuffle(0)), agree=None),
    "score": _polars(lambda rows: rows["cost"].mean(), agree=np.isclose),
    "coarsen": _polars(_coarsened),
    "distance": Peer(
        "scipy", _ready(lambda d: euclidean(d.numbers.row(0), d.numbers.row(1))), np.isclose
    ),
    "nearest": Peer("scipy", _ready(_nearest), _same),
    "contains": Peer("scipy", _ready(lambda d: (_distances(d) == 0).any()), np.equal),
    "accuracy": Peer("scikit-learn", _accuracy, lambda ours, theirs: abs(ours - theirs) < 0.01),
    "agreement": Peer("scikit-learn", _agreement, np.isclose),
    "generate": Peer("scikit-learn", _generated, note="ours also measures each cluster's spread"),
    **dict.fromkeys(
        ("segment", "repeat_until", "to_table", "attribute", "average", "pair"), _NO_WORK
    ),
    **dict.fromkeys(
        ("extend", "reduce", "evaluate", "compare", "rank", "at_least", "select_patterns"),
        _OF_PATTERNS,
    ),
}
PEERS = {f"rt.{name}": peer for name, peer in _PLANS.items()}
PEERS |= {f"rt.ops.{name}": peer for name, peer in _OPS.items()}
