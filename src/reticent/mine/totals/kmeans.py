"""k-means by Lloyd's rounds, each of which needs the clusters' sizes and sums."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_CLUSTERS
from reticent.core.result import Result
from reticent.io.load import TableLike
from reticent.mine.features import extended, read_table
from reticent.mine.occurring import require_same_type
from reticent.mine.totals._nearest import nearest_centres
from reticent.mine.totals.records import Numeric, Records, Variable, require_features
from reticent.mine.totals.source import ONE, Source, fixed, summing

_ERRORS_TO_MOVE = 3


@dataclass(frozen=True, eq=False)
class Box:
    """Rows as points between -1 and 1, and the distance between them."""

    features: tuple[Numeric, ...]
    scale: bool

    @property
    def radii(self) -> Floats:
        return np.array([feature.radius for feature in self.features])

    @property
    def middles(self) -> Floats:
        return np.array([feature.middle for feature in self.features])

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.features)) if self.scale else self.radii

    def points(self, records: Records) -> Floats:
        return np.stack([records.scaled(feature) for feature in self.features], axis=1)

    def nearest(self, points: Floats, centres: Floats) -> Ints:
        """A missing number counts for nothing in a distance."""
        arrays = (np.ascontiguousarray(a, np.float64) for a in (points, centres, self.weights))
        return nearest_centres(*arrays)


@dataclass(frozen=True, eq=False, repr=False)
class KMeans(Result):
    """`table` has a row per `cluster`: its `size` in the last round, and its centre."""

    table: pl.DataFrame
    box: Box
    centres: Floats
    """In the columns' own units."""
    rounds: int

    def summary(self) -> str:
        return f"{len(self.centres):,} clusters by k-means, after {self.rounds:,} rounds."

    def assign(self, data: TableLike) -> pl.Series:
        """Each row's cluster."""
        points = self.box.points(Records.read(data, self.box.features))
        return pl.Series("cluster", self.box.nearest(points, self._scaled))

    def extend(self, data: TableLike, *, name: str = "cluster") -> pl.DataFrame:
        """The data with each row's cluster."""
        table = read_table(data, [feature.name for feature in self.box.features])
        return extended(table.frame, self.assign(table).alias(name))

    def filter(
        self, data: TableLike, *, cluster: int | Iterable[int] | None = None
    ) -> pl.DataFrame:
        """The rows of one or several clusters; by default, of all."""
        known = range(len(self.centres))
        wanted = known if cluster is None else cluster
        chosen = list(wanted) if isinstance(wanted, Iterable) else [wanted]
        if unknown := [number for number in chosen if number not in known]:
            raise InputError(f"There is no cluster {listed(unknown)}. Choose from {listed(known)}.")
        table = read_table(data, [feature.name for feature in self.box.features])
        return table.frame.filter(self.assign(table).is_in(chosen))

    def evaluate(self, data: TableLike) -> pl.DataFrame:
        """`inertia`, the sum of squared distances to the centres: as private as the data."""
        points = self.box.points(Records.read(data, self.box.features))
        offsets = points - self._scaled[self.box.nearest(points, self._scaled)]
        inertia = float(np.nansum((offsets * self.box.weights) ** 2))
        return pl.DataFrame({"rows": [len(points)], "inertia": [inertia]})

    def compare(self, other: Self) -> pl.DataFrame:
        """For each cluster, the other result's nearest, and the distance between their centres."""
        require_same_type(self, other)
        if self.box.features != other.box.features:
            raise InputError("These clusters are of different columns, so they cannot be compared.")
        nearest = self.box.nearest(self._scaled, other._scaled)
        offsets = (self._scaled - other._scaled[nearest]) * self.box.weights
        return self.table.select(
            "cluster", cluster_other=nearest, distance=np.linalg.norm(offsets, axis=1)
        )

    @property
    def _scaled(self) -> Floats:
        return (self.centres - self.box.middles) / self.box.radii


def kmeans(
    source: Source[Records],
    *,
    features: Sequence[Variable],
    k: int,
    rounds: int = 100,
    scale: bool = True,
    start: ArrayLike | None = None,
    seed: int = 0,
) -> KMeans:
    """Cluster the rows that have every feature, until nothing moves or the `rounds` are up.

    Args:
        source: Where the totals come from.
        features: Columns of numbers.
        k: The number of clusters.
        rounds: The most rounds of totals.
        scale: Measure each column against its bounds; otherwise in its own unit.
        start: The first centres, one a row. By default they are drawn from `seed` and the bounds.
        seed: It decides only where centres start.
    """
    require_features(features)
    require_number("k", k, least=1, most=MAX_CLUSTERS, whole=True)
    require_number("rounds", rounds, least=1, whole=True)
    require_number("seed", seed, least=0, whole=True)
    numeric = tuple(feature for feature in features if isinstance(feature, Numeric))
    if others := [feature.name for feature in features if feature not in numeric]:
        raise InputError(f"k-means needs numbers with bounds. Leave out {listed(others)}.")
    if taken := {"cluster", "size"} & {feature.name for feature in features}:
        raise InputError(f"The result has its own column {listed(taken)}. Rename the data's.")
    box, k, width = Box(numeric, scale), int(k), len(features)
    centres, random = starting(box, k, start, int(seed))
    for done in range(1, int(rounds) + 1):
        request = summing(
            f"sizes and sums of the clusters in round {done}",
            k * (width + 1),
            partial(_tally, box, centres),
            l1=width + 1,
            l2=math.sqrt(width + 1),
            share=1 / rounds,
        )
        values, error = source.total(request)
        totals = values.reshape(k, -1) / ONE
        sizes, before = totals[:, 0], centres
        held = sizes > _ERRORS_TO_MOVE * error / ONE
        means = (totals[:, 1:] / sizes.clip(1)[:, None]).clip(-1, 1)
        centres = np.where(held[:, None], means, before)
        if done < rounds:
            for empty, large, offset in restarts(sizes, held, random, width):
                centres[empty] = centres[large] + offset
        if np.array_equal(centres, before) and not error:
            break
    centres = centres * box.radii + box.middles
    columns = {feature.name: centres[:, at] for at, feature in enumerate(features)}
    table = pl.DataFrame(
        {"cluster": range(k), "size": np.rint(sizes.clip(0)).astype(np.int64), **columns}
    )
    return KMeans(table, box, centres, done)


def starting(
    box: Box, k: int, start: ArrayLike | None, seed: int
) -> tuple[Floats, np.random.Generator]:
    """The first centres, and the generator for `restarts`."""
    random, shape = np.random.default_rng(seed), (k, len(box.features))
    return random.uniform(-0.5, 0.5, shape) if start is None else _given(start, box, k), random


def restarts(
    sizes: Floats | Ints, held: Mask, random: np.random.Generator, width: int
) -> Iterator[tuple[int, int, Floats]]:
    """An empty cluster starts again at an offset from a large one, to split it."""
    # Joint holders must break ties alike, and the default sort's order depends on the processor.
    largest = np.argsort(-sizes, kind="stable")[: held.sum()]
    for empty, large in zip(np.flatnonzero(~held), largest, strict=False):
        yield int(empty), int(large), random.normal(0, 1e-3, width)


def _given(start: ArrayLike, box: Box, k: int) -> Floats:
    fault = InputError(f"start must be {k} rows of {len(box.features)} numbers.")
    try:
        centres = np.array(start, np.float64)
    except (TypeError, ValueError):
        raise fault from None
    if centres.shape != (k, len(box.features)) or not np.isfinite(centres).all():
        raise fault
    return (centres - box.middles) / box.radii


def _tally(box: Box, centres: Floats, records: Records) -> Ints:
    return records.total(partial(_sums, box, centres), centres.size)


def _sums(box: Box, centres: Floats, records: Records) -> Ints:
    points = records.kept(box, lambda: box.points(records.complete(box.features)))
    nearest = box.nearest(points, centres)
    totals = np.zeros((points.shape[1] + 1, len(centres)), np.int64)
    totals[0] = np.bincount(nearest, minlength=len(centres)) * ONE
    for sums, column in zip(totals[1:], points.T, strict=True):
        np.add.at(sums, nearest, fixed(column))
    return totals.T.ravel()
