"""Operators on rows as vectors of numbers."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import polars as pl

from reticent.algebra.operators import operator
from reticent.algebra.ops.relational import beside, resolved
from reticent.core.arguments import require_choice, require_number
from reticent.core.errors import InputError
from reticent.core.limits import MAX_FEATURE_CELLS
from reticent.core.protocols import Clustering
from reticent.core.table import Table
from reticent.explore.reading import matrix_of, number_columns

Metric: TypeAlias = Literal["euclidean", "manhattan", "maximum", "cosine", "correlation"]
_VECTORS: dict[str, Any] = {"flow": "derives", "data": "vectors"}


@operator(**_VECTORS, task="prepare")
def coarsen(data: pl.DataFrame, *, size: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Extract `size` features from a series or signal: the means of equal runs of its columns."""
    table = Table(data)
    used = number_columns(table, columns)
    require_number("size", size, least=1, most=len(used), whole=True)
    runs = np.array_split(matrix_of(table, used), int(size), axis=1)
    means = [pl.Series(f"mean_{at}_of_{size}", run.mean(axis=1)) for at, run in enumerate(runs, 1)]
    gone = set(used)
    return beside(pl.DataFrame([cells for cells in data if cells.name not in gone]), means)


@operator(**_VECTORS, task="prepare")
def combine(data: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Two descriptions of the same rows, side by side. Columns that are the same stand once."""
    if data.height != other.height:
        raise InputError("combine needs the same rows on both sides. To match rows, use join.")
    ours = data.to_dict()
    return beside(data, [c for c in other if not (c.name in ours and c.equals(ours[c.name]))])


def _nearest(
    data: pl.DataFrame, row: pl.DataFrame, top: int, columns: Sequence[str] | None, metric: str
) -> tuple[pl.Series, pl.Series]:
    """Rows and their distances. By default, all the numbers of `row` are compared."""
    from reticent.explore.searching import index

    require_choice("metric", metric, get_args(Metric))
    if row.height != 1:
        raise InputError(f"The row to compare with must be a table of 1 row, not {row.height:,}.")
    compared = resolved(data, number_columns(Table(row), columns))
    if data.is_empty():
        return pl.Series(dtype=pl.Int64), pl.Series("distance", dtype=pl.Float64)
    found = index(data, columns=compared, metric=metric).nearest(row, top)
    return found["row"], found["distance"]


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
    return float(_nearest(row, other, 1, columns, metric)[1][0])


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
    rows, distances = _nearest(data, to, top, columns, metric)
    return beside(data[rows], [distances])


@operator(**_VECTORS, task="evaluate")
def contains(
    data: pl.DataFrame,
    row: pl.DataFrame,
    *,
    radius: float = 0,
    columns: Sequence[str] | None = None,
    metric: Metric = "euclidean",
) -> bool:
    """Whether some row lies within `radius` of the given one."""
    require_number("radius", radius, least=0)
    return any(apart <= radius + 1e-12 for apart in _nearest(data, row, 1, columns, metric)[1])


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
    numeric, matrix = space.features.numeric, np.empty((points.shape[1], len(drawn)))
    for cluster in np.flatnonzero(np.bincount(drawn)):
        own = points.take(np.flatnonzero(labels == cluster), axis=0).T.copy()
        places, numbers = np.flatnonzero(drawn == cluster), own[numeric]
        centred = numbers - (centre := numbers.mean(axis=1, keepdims=True))
        spread, axes = np.linalg.eigh(centred @ centred.T / own.shape[1])
        normal = generator.standard_normal((len(numbers), len(places)))
        normal = axes * np.sqrt(spread.clip(0)) @ normal + centre
        for feature, line in zip(np.flatnonzero(numeric), normal, strict=True):
            matrix[feature, places] = line
        if not numeric.all():
            # A category is drawn by its share in the cluster, not from a normal law.
            members = generator.integers(own.shape[1], size=len(places))
            matrix[np.ix_(~numeric, places)] = own[np.ix_(~numeric, members)]
    matrix = matrix.T * space.scaling.spread + space.scaling.centre
    columns = []
    for at, (name, values) in enumerate(space.features.categories.items()):
        part = matrix[:, space.features.owners == at]
        if values is None:
            columns.append(pl.Series(name, part[:, 0]))
        else:
            chosen = np.column_stack([part, np.full(len(part), 0.5)]).argmax(axis=1)
            columns.append(values.extend_constant(None, 1).gather(chosen).alias(name))
    return beside(pl.DataFrame(columns), [pl.Series("cluster", drawn)])
