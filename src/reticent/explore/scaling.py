"""Multidimensional scaling. scikit-learn's takes several times as long."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SCALED_ROWS
from reticent.core.native_threads import one_native_thread
from reticent.core.result import Result
from reticent.core.threads import mapped
from reticent.explore.metrics import MetricLike
from reticent.explore.reading import Columns
from reticent.explore.reductions import in_place_of
from reticent.explore.searching import index
from reticent.explore.vectors import Vectors
from reticent.io.load import TableLike, load
from reticent.report.words import count

_JUDGED_ROWS = 1_000
_BLOCK = 2**16
_SETTLED = 1e-6
_STRIDE = 1.8
"""Any step of up to twice Guttman's lowers the stress, and a long one needs fewer rounds."""


@dataclass(frozen=True, eq=False, repr=False)
class Scaling(Result):
    """`table` has the columns that were not compared, then `component_1`, `component_2`, ..."""

    table: pl.DataFrame
    stress: float
    """The root of the squared errors in distance, as a share of the squared distances."""

    def summary(self) -> str:
        return f"{count(len(self.table), 'row')} placed with a stress of {self.stress:.3f}."


def mds(
    data: TableLike,
    *,
    dimensions: int = 2,
    columns: Columns | None = None,
    metric: MetricLike = "euclidean",
    rounds: int = 300,
) -> Scaling:
    """Multidimensional scaling: place rows as points whose distances are like theirs.

    It starts from the classical solution and lowers the stress from there, so it needs no seed.

    Args:
        data: A file or a frame.
        dimensions: How many coordinates a row gets.
        columns: What to compare, as for `index`.
        metric: As for `index`.
        rounds: The most rounds of lowering the stress, each of which looks at all pairs of rows.
            0 gives the classical solution. Under the Euclidean distance that takes any number
            of rows, and its stress is that of at most 1,000.
    """
    require_number("rounds", rounds, least=0, whole=True)
    table = load(data, expect=names(columns))
    if len(table) < 2:
        raise InputError(f"Scaling takes at least 2 rows, and {table.origin.name} has fewer.")
    searched = index(table, columns=columns, metric=metric)
    space, size = searched._space, len(table)
    flat = isinstance(space, Vectors) and space.p == 2 and len(searched.columns) < size
    if size > MAX_SCALED_ROWS and (rounds or not flat):
        raise InputError(
            f"Scaling takes at most {MAX_SCALED_ROWS:,} rows, not {size:,}. For more, draw a "
            "sample, or use rounds=0 with the Euclidean distance."
        )
    require_number("dimensions", dimensions, least=1, most=min(size, MAX_SCALED_ROWS), whole=True)
    judged: Ints | slice = np.s_[:]
    if flat and not rounds and size > _JUDGED_ROWS:
        judged = np.random.default_rng(0).choice(size, _JUDGED_ROWS, replace=False)
    if isinstance(space, Vectors) and flat:
        points = _principal(space.points, space.stretch, int(dimensions))
        apart = Vectors(space.points[judged], 2, space.weights).matrix(space.points[judged])
    else:
        points = _classical(apart := searched.matrix(), int(dimensions))
    stress = 0.0
    if unit := apart.max():
        apart /= unit
        if rounds:
            points = _relaxed(points / unit, apart, int(rounds)) * unit
        errors = _distances(points[judged] / unit) - apart
        stress = float(np.linalg.norm(errors) / np.linalg.norm(apart))
    return Scaling(in_place_of(table, searched.columns, "component", points), stress)


def _distances(points: Floats) -> Floats:
    return Vectors(points, 2, np.ones(points.shape[1])).matrix(points)


def _principal(points: Floats, stretch: Floats, dimensions: int) -> Floats:
    """For Euclidean distances, the classical solution is the leading principal components."""
    centred = points - points.mean(axis=0)
    centred *= stretch
    unit = max(centred.max(), -centred.min()) or 1
    centred /= unit
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dimensions]
    axes = np.pad(axes * unit, ((0, 0), (0, dimensions - axes.shape[1])))
    return np.asarray((axes.T @ centred.T).T)


def _classical(apart: Floats, dimensions: int) -> Floats:
    if not (unit := apart.max()):
        return np.zeros((len(apart), dimensions))
    inner = (apart / unit) ** 2 / -2
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    if len(inner) < 100 * dimensions:
        spread, axes = np.linalg.eigh(inner)
    else:
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).normal(size=len(inner))
        spread, axes = eigsh(inner, dimensions, which="LA", v0=start, tol=1e-10)
    return np.asarray((axes * np.sqrt(spread.clip(0)) * unit)[:, ::-1][:, :dimensions])


def _relaxed(points: Floats, apart: Floats, rounds: int) -> Floats:
    """SMACOF, from points about the origin."""
    size, whole, last = len(points), np.vdot(apart, apart), np.inf
    lines = _BLOCK // size + 1
    blocks = [np.s_[start : start + lines] for start in range(0, size, lines)]
    with one_native_thread():
        for _ in range(rounds):
            pull = partial(_pulled, np.column_stack([points, np.ones(size)]), apart)
            better = np.sum(mapped(pull, blocks, together=len(blocks) > 4), axis=0) / size
            # The sums over all pairs follow from those over the points.
            stress = whole + 2 * size * np.vdot(points, points - 2 * better)
            if last - stress < _SETTLED * whole:
                break
            points, last = points + _STRIDE * (better - points), stress
    return np.asarray(better)


def _pulled(padded: Floats, apart: Floats, rows: slice) -> Floats:
    """What the pairs of these rows with all later ones add to Guttman's transform."""
    from scipy.spatial.distance import cdist

    later, pulls = np.s_[rows.start :], np.zeros_like(padded)
    ratios = cdist(padded[rows, :-1], padded[later, :-1])
    # Points that coincide, or do but for rounding, pull each other nowhere.
    ratios[ratios < 1e-9] = np.inf
    np.divide(apart[rows, later], ratios, out=ratios)
    pulls[rows] = ratios @ padded[later]
    pulls[rows.stop :] = ratios[:, len(ratios) :].T @ padded[rows]
    return pulls[:, -1:] * padded[:, :-1] - pulls[:, :-1]
