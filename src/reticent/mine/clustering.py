"""Clusterings: made, refined, compared and evaluated."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_PAIRWISE_ROWS
from reticent.core.result import Result
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen, running
from reticent.mine.features import Columns, extended, read_table
from reticent.mine.occurring import require_same_type
from reticent.mine.scaling import Space
from reticent.report.words import count

NOISE = -1
_SILHOUETTE_ROWS = 5_000


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Result):
    """`table` has each `cluster` with its `rows` and `share`. Cluster -1 is rows left as noise."""

    table: pl.DataFrame
    labels: pl.Series
    """The cluster of each row that was clustered."""
    estimator: Any
    space: Space = field(repr=False)
    points: Floats = field(repr=False)
    scale: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.space.features.columns

    @property
    def centres(self) -> pl.DataFrame:
        """Each cluster's means in the columns' own units, in the order of `table`."""
        scaling = self.space.scaling
        means = _means(self.points, self.labels.to_numpy())
        means = means * scaling.spread + scaling.centre
        return pl.DataFrame(means, self.space.features.labels, orient="row")

    def summary(self) -> str:
        found = count(int((self.table["cluster"] != NOISE).sum()), "cluster")
        return (
            f"{found} of {len(self.labels):,} rows, by {type(self.estimator).__name__} "
            f"on {listed(self.columns, most=6)}."
        )

    def assign(self, data: TableLike) -> pl.Series:
        """Each row's cluster: by the method's own rule, or else that of the nearest known row."""
        return self._assigned(self.space.read(data)[1])

    def extend(self, data: TableLike, *, name: str = "cluster") -> pl.DataFrame:
        """The data with each row's cluster."""
        table, points = self.space.read(data)
        return extended(table.frame, self._assigned(points).alias(name))

    def filter(
        self, data: TableLike, *, cluster: int | Iterable[int] | None = None
    ) -> pl.DataFrame:
        """The rows of one or several clusters; by default, all rows that are not noise."""
        known = self.table["cluster"].to_list()
        wanted = list(cluster) if isinstance(cluster, Iterable) else [cluster]
        if cluster is None:
            wanted = [number for number in known if number != NOISE]
        if unknown := [number for number in wanted if number not in known]:
            raise InputError(f"There is no cluster {listed(unknown)}. Choose from {listed(known)}.")
        table, points = self.space.read(data)
        return table.frame.filter(self._assigned(points).is_in(wanted))

    def evaluate(self, data: TableLike, *, truth: str | None = None) -> pl.DataFrame:
        """One row of measures, noise left out; with `truth`, also the agreement with a column.

        Higher is better for `silhouette` and `calinski_harabasz`, lower for `davies_bouldin`.
        """
        table, points = self.space.read(data)
        labels = self._assigned(points).to_numpy()
        kept = labels != NOISE
        sample = np.random.default_rng(0).permutation(np.flatnonzero(kept))[:_SILHOUETTE_ROWS]
        scores = {
            "silhouette": (metrics.silhouette_score, sample),
            "calinski_harabasz": (metrics.calinski_harabasz_score, kept),
            "davies_bouldin": (metrics.davies_bouldin_score, kept),
        }
        defined = 1 < len(np.unique(labels[sample])) < len(sample)
        measures = pl.DataFrame({"rows": len(table), "clusters": len(np.unique(labels[kept]))})
        measures = measures.hstack(
            [
                pl.Series(
                    name, [score(points[rows], labels[rows]) if defined else None], pl.Float64
                )
                for name, (score, rows) in scores.items()
            ]
        )
        if truth is None:
            return measures
        classes = table.column(truth)
        if not classes.present.any():
            raise InputError(f"Column {classes.name!r} is empty, so nothing can agree with it.")
        return measures.hstack(_agreement(labels[classes.present], classes.codes[classes.present]))

    def compare(self, other: Self) -> pl.DataFrame:
        """How two clusterings of the same rows agree, whatever columns each was made on.

        `adjusted_rand` and `adjusted_mutual_information` are 1 for the same division and about 0
        for chance. `moved` is the share of rows that differ once clusters are best paired.
        """
        require_same_type(self, other)
        if len(self.labels) != len(other.labels):
            raise InputError(
                f"These clusterings are of {len(self.labels):,} and {len(other.labels):,} rows. "
                "Extend one table with the first, and evaluate the second on it with truth=."
            )
        return _agreement(self.labels.to_numpy(), other.labels.to_numpy())

    def _assigned(self, points: Floats) -> pl.Series:
        if np.array_equal(points, self.points):
            return self.labels
        if not len(points):
            return self.labels.clear()
        if hasattr(self.estimator, "predict"):
            return pl.Series("cluster", self.estimator.predict(points), pl.Int64)
        return self.labels.gather(metrics.pairwise_distances_argmin(points, self.points))


def cluster(
    data: TableLike,
    *,
    k: int | None = None,
    columns: Columns = None,
    method: Literal["kmeans", "ward", "mixture", "density"] | Estimator = "kmeans",
    scale: bool = True,
    seed: int = 0,
) -> Clusters:
    """Divide rows into groups of similar ones.

    Args:
        data: A table.
        k: The number of clusters. "density" finds it, and an estimator brings its own.
        columns: What similarity rests on; by default, all numbers and categories.
        method: k-means, Ward's merging, a Gaussian mixture, HDBSCAN, or any clustering estimator.
        scale: Whether to give every column of numbers the same variance first.
        seed: Fixes the method's random choices.
    """
    named = {
        "kmeans": lambda: KMeans(k, n_init=4),
        "ward": lambda: AgglomerativeClustering(k),
        "mixture": lambda: GaussianMixture(k),
        "density": lambda: HDBSCAN(copy=True),
    }
    table = read_table(data, columns)
    space, points = Space.learn(table, columns, scale)
    if method in ("kmeans", "ward", "mixture"):
        if k is None:
            raise InputError('Say how many clusters, such as k=3, or use method="density".')
        require_number("k", k, least=1, most=len(table), whole=True)
        k = int(k)
    estimator = chosen(method, named, seed, "fit_predict")
    if k is not None and method not in ("kmeans", "ward", "mixture"):
        raise InputError("This method takes no k. Leave k out, or set it on the estimator.")
    if method == "ward" and len(table) > MAX_PAIRWISE_ROWS:
        raise InputError(f'"ward" takes at most {MAX_PAIRWISE_ROWS:,} rows. Use "kmeans".')
    return _fitted(estimator, space, points, scale)


def refine(
    clusters: Clusters, data: TableLike, *, columns: Columns = None, rounds: int = 300
) -> Clusters:
    """Improve a clustering by k-means from where it stands, on more detail or on other rows.

    Args:
        clusters: The start. Its noise joins the nearest cluster.
        data: A table with the columns that were clustered, or else with the same rows in order.
        columns: What similarity now rests on; by default, all numbers and categories.
        rounds: The most times that rows are moved.
    """
    require_number("rounds", rounds, least=1, whole=True)
    table = read_table(data, columns)
    start = labels_for(clusters, table)
    if (start == NOISE).all():
        raise InputError("Every row is noise, so there is no cluster to refine.")
    space, points = Space.learn(table, columns, clusters.scale)
    means = _means(points, start)[int(start.min() == NOISE) :]
    estimator = KMeans(len(means), init=means, n_init=1, max_iter=int(rounds), random_state=0)
    return _fitted(estimator, space, points, clusters.scale)


def labels_for(clusters: Clusters, data: TableLike) -> Ints:
    """Each row's cluster; by position if the table has the same rows but other columns."""
    if not isinstance(clusters, Clusters):
        raise InputError(f"The result of cluster() is needed, not {type(clusters).__name__}.")
    table = read_table(data)
    by_position = len(table) == len(clusters.labels) and not all(map(table.find, clusters.columns))
    return (clusters.labels if by_position else clusters.assign(table)).to_numpy()


def _fitted(estimator: Any, space: Space, points: Floats, scale: bool) -> Clusters:
    with running(estimator):
        labels = np.asarray(estimator.fit_predict(points), np.int64)
    # Not with Polars, whose threads would wait milliseconds for the estimator's to fall idle.
    sizes = np.bincount(labels - labels.min())
    numbers, sizes = np.flatnonzero(sizes) + labels.min(), sizes[sizes > 0]
    table = pl.DataFrame({"cluster": numbers, "rows": sizes, "share": sizes / len(labels)})
    return Clusters(table, pl.Series("cluster", labels), estimator, space, points, scale)


def _means(points: Floats, labels: Ints) -> Floats:
    """The mean of each cluster that has a row, from the lowest number up."""
    places = labels - labels.min()
    sizes = np.bincount(places)
    sums = np.column_stack([np.bincount(places, column) for column in points.T])
    return np.asarray(sums[sizes > 0] / sizes[sizes > 0, None])


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> pl.DataFrame:
    shared = metrics.cluster.contingency_matrix(ours, theirs)
    stayed = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return pl.DataFrame(
        {
            "adjusted_rand": metrics.adjusted_rand_score(ours, theirs),
            "adjusted_mutual_information": metrics.adjusted_mutual_info_score(ours, theirs),
            "moved": float(1 - stayed / len(ours)),
        }
    )
