"""Operators on rows as vectors of numbers."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from reticent.algebra.operators import operator
from reticent.algebra.ops.relational import beside, resolved
from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.limits import MAX_FEATURE_CELLS
from reticent.core.protocols import Clustering
from reticent.explore.bins import as_numbers

Metric: TypeAlias = Literal["euclidean", "cityblock", "cosine", "correlation"]
_METRICS = ("euclidean", "cityblock", "cosine", "correlation")
_VECTORS: dict[str, Any] = {"flow": "derives", "data": "vectors"}


def _features(data: pl.DataFrame, columns: Sequence[str] | None) -> list[str]:
    chosen = resolved(data, columns) or [c.name for c in data if c.dtype.is_numeric()]
    if not chosen:
        raise InputError("There is no column of numbers. Name some in `columns`.")
    return chosen


def _matrix(data: pl.DataFrame, columns: Sequence[str]) -> Floats:
    matrix = np.column_stack([as_numbers(data[n]).to_numpy() for n in resolved(data, columns)])
    if len(gaps := np.argwhere(~np.isfinite(matrix))):
        row, column = gaps[0]
        raise InputError(f"Row {row + 1} has no number in {columns[column]!r}. Use impute first.")
    return matrix


@operator(**_VECTORS, task="prepare")
def coarsen(data: pl.DataFrame, *, size: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Extract `size` features from a series or signal: the means of equal runs of its columns."""
    chosen = _features(data, columns)
    require_number("size", size, least=1, most=len(chosen), whole=True)
    runs = np.array_split(_matrix(data, chosen), int(size), axis=1)
    means = [pl.Series(f"mean_{at}_of_{size}", run.mean(axis=1)) for at, run in enumerate(runs, 1)]
    return beside(pl.DataFrame([cells for cells in data if cells.name not in chosen]), means)


@operator(**_VECTORS, task="prepare")
def combine(data: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Two descriptions of the same rows, side by side. Columns that are the same stand once."""
    if data.height != other.height:
        raise InputError("combine needs the same rows on both sides. To match rows, use join.")
    return beside(
        data, [c for c in other if not (c.name in data.schema and c.equals(data[c.name]))]
    )


def _distances(
    data: pl.DataFrame, query: pl.DataFrame, columns: Sequence[str] | None, metric: str
) -> Floats:
    from scipy.spatial.distance import cdist

    require_choice("metric", metric, _METRICS)
    if query.height != 1:
        raise InputError(f"The row to compare with must be a table of 1 row, not {query.height:,}.")
    chosen = _features(query, columns)
    return np.asarray(cdist(_matrix(data, chosen), _matrix(query, chosen), metric))[:, 0]


@operator(**_VECTORS, task="evaluate")
def distance(
    row: pl.DataFrame,
    other: pl.DataFrame,
    *,
    columns: Sequence[str] | None = None,
    metric: Metric = "euclidean",
) -> float:
    """How unlike two rows are."""
    if row.height != 1:
        raise InputError("distance takes two tables of 1 row each. For many rows, use nearest.")
    return float(_distances(row, other, columns, metric)[0])


@operator(**_VECTORS, task="evaluate")
def nearest(
    data: pl.DataFrame,
    to: pl.DataFrame,
    *,
    top: int = 10,
    columns: Sequence[str] | None = None,
    metric: Metric = "euclidean",
) -> pl.DataFrame:
    """The rows that are most like one row, each with its `distance`, nearest first."""
    require_number("top", top, least=1, whole=True)
    distances = _distances(data, to, columns, metric)
    rows = np.argsort(distances, kind="stable")[: int(top)]
    return beside(data[rows], [pl.Series("distance", distances[rows])])


@operator(**_VECTORS, task="evaluate")
def contains(
    data: pl.DataFrame,
    row: pl.DataFrame,
    *,
    within: float = 0,
    columns: Sequence[str] | None = None,
    metric: Metric = "euclidean",
) -> bool:
    """Whether some row is `within` a distance of the given one."""
    require_number("within", within, least=0)
    return bool((_distances(data, row, columns, metric) <= within + 1e-12).any())


@operator(**_VECTORS, task="generate")
def generate(clusters: Clustering, *, rows: int, seed: int = 0) -> pl.DataFrame:
    """Rows drawn from a clustering, read as a mixture of normal laws. It protects nothing."""
    from reticent.mine.clustering import NOISE, Clusters

    if not isinstance(clusters, Clusters):
        raise InputError("generate takes the result of rt.mine.cluster.")
    points, labels, space = clusters.points, clusters.labels.to_numpy(), clusters.space
    require_number("rows", rows, least=1, most=MAX_FEATURE_CELLS // points.shape[1], whole=True)
    require_number("seed", seed, least=0, whole=True)
    if (labels == NOISE).all():
        raise InputError("Every row is noise, so there is no cluster to draw from.")
    generator = np.random.default_rng(int(seed))
    drawn = generator.choice(labels[labels != NOISE], int(rows))
    matrix = np.empty((len(drawn), points.shape[1]))
    for cluster in np.unique(drawn):
        own, places = points[labels == cluster], np.flatnonzero(drawn == cluster)
        spread = np.atleast_2d(np.cov(own, rowvar=False, bias=True))
        normal = generator.multivariate_normal(own.mean(axis=0), spread, len(places), method="eigh")
        # A category is drawn by its share in the cluster, not from a normal law.
        members = own[generator.integers(len(own), size=len(places))]
        matrix[places] = np.where(space.features.numeric, normal, members)
    matrix = matrix * space.scaling.spread + space.scaling.centre
    columns = []
    for at, (name, values) in enumerate(space.features.categories.items()):
        part = matrix[:, space.features.owners == at]
        if values is None:
            columns.append(pl.Series(name, part[:, 0]))
        else:
            chosen = np.column_stack([part, np.full(len(part), 0.5)]).argmax(axis=1)
            columns.append(values.extend_constant(None, 1).gather(chosen).alias(name))
    return beside(pl.DataFrame(columns), [pl.Series("cluster", drawn)])
