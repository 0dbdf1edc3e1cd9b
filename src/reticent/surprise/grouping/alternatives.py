"""Alternative clusterings: the division of rows that adds most to those that are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.linalg import orth
from scipy.sparse import csc_array
from sklearn.cluster import kmeans_plusplus

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_NODE_KINDS, MAX_SURPRISE_CELLS
from reticent.io.load import TableLike
from reticent.mine.features import Columns
from reticent.surprise.beliefs import BIT, generator
from reticent.surprise.drawable import Drawable
from reticent.surprise.indexing import members_of
from reticent.surprise.value_model import Location, ValueBeliefs
from reticent.surprise.views.points import (
    Labels,
    Points,
    ValuePrior,
    read_points,
    several,
    starting_beliefs,
)

if TYPE_CHECKING:
    from reticent.report.figures import Chart

_STARTS, _TRIAL_ROUNDS, _MOST_ROUNDS, _MOST_SINGLE_MOVES = 10, 10, 100, 2_000
_SEEDING_ROWS = 1_000
"""For each cluster."""


@dataclass(frozen=True, eq=False, repr=False)
class AlternativeClusters(Drawable):
    """`table` is the data with each row's `cluster`; the largest is 0."""

    table: pl.DataFrame
    labels: pl.Series
    information: float
    """What the clusters' means tell, in bits."""
    beliefs: ValueBeliefs
    """Those of an analyst who has seen these clusters too."""
    points: Points
    unexplained: Floats
    """The points along the two main axes of what was not known before."""

    def summary(self) -> str:
        return (
            f"{self.labels.drop_nulls().n_unique()} clusters of {self.points.words()}, which tell "
            f"{self.information:,.0f} bits to {self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The clusters, in the data less what was known."""
        from reticent.surprise.views.scatter import scatter_chart

        axes = ("first axis of what was not known", "second axis")
        return scatter_chart(self.unexplained, self.labels.drop_nulls(), axes)


def alternative_clusters(
    data: TableLike,
    *,
    k: int,
    columns: Columns = None,
    known: Labels | Sequence[Labels] | None = None,
    prior: ValuePrior | None = None,
    beliefs: ValueBeliefs | None = None,
    seed: int = 0,
) -> AlternativeClusters:
    """Divide rows into the clusters whose means tell the most, given the clusters that are known.

    Args:
        data: A table, or its path.
        k: The number of clusters.
        columns: By default, all that hold numbers. Rows with a gap in them get no cluster.
        known: Clusters that the analyst knows: a column, a label for each row, or a list of such.
        prior: Whether they know the columns' "variances", the default, or their "covariances".
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `value_beliefs`.
        seed: For the starts of the search.
    """
    random, points = generator(seed), read_points(data, columns, labellings := several(known))
    require_number("k", k, least=2, most=min(len(points.rows), MAX_NODE_KINDS), whole=True)
    beliefs = starting_beliefs(points, prior, beliefs)
    for labels in labellings:
        beliefs = _told(beliefs, points, points.codes(labels))
    basis, whitened = _disclosed(beliefs), beliefs.whiten(points.values)
    rest = np.ascontiguousarray(whitened - basis @ (basis.T @ whitened))
    if np.abs(rest).max() < 1e-6:
        raise InputError("The known clusters explain every number. Give fewer, or add columns.")
    leading = rest @ np.linalg.eigh(rest.T @ rest)[1][:, ::-1]
    search, some = _Search(rest, basis, int(k)), leading[:, : int(k)]
    seeds = random.integers(2**32, size=_STARTS)
    few = some[random.permutation(len(some))[: _SEEDING_ROWS * int(k)]]
    centres = (kmeans_plusplus(few, int(k), random_state=each)[0] for each in seeds)
    starts = (search.settled(_nearest(some, each), _TRIAL_ROUNDS) for each in centres)
    codes = search.settled(max(map(search.polished, starts), key=search.information), _MOST_ROUNDS)
    codes = np.argsort(np.argsort(-np.bincount(codes), stable=True))[codes]
    table = points.extended(cluster=codes)
    return AlternativeClusters(
        table,
        table.to_series(table.width - 1),
        search.information(codes),
        _told(beliefs, points, codes),
        points,
        np.pad(leading, ((0, 0), (0, 1)))[:, :2],
    )


def _told(beliefs: ValueBeliefs, points: Points, codes: Ints) -> ValueBeliefs:
    groups = filter(len, members_of(codes))
    return beliefs.update_all([Location(rows, points.values[rows].mean(axis=0)) for rows in groups])


def _disclosed(beliefs: ValueBeliefs) -> Floats:
    """An orthonormal basis of the indicators of all rows, and of the sets whose means are known."""
    sets = [p.rows for p in beliefs.known if isinstance(p, Location) and p.direction is None]
    if len(beliefs.classes) * len(sets) > MAX_SURPRISE_CELLS:
        raise InputError(f"Rows times known clusters exceed {MAX_SURPRISE_CELLS:,}. Take a sample.")
    indicators = np.zeros((len(beliefs.classes), len(sets) + 1))
    indicators[:, -1] = 1
    for column, rows in enumerate(sets):
        indicators[rows, column] = 1
    return np.ascontiguousarray(orth(indicators))


@dataclass(frozen=True, eq=False)
class _Search:
    """Maximizes the squared length of `rest` along the clusters' indicators, less the `basis`."""

    rest: Floats
    basis: Floats
    count: int

    def information(self, codes: Ints) -> float:
        return float(_explained(*self._totals(codes))) / (2 * BIT)

    def settled(self, codes: Ints, rounds: int) -> Ints:
        """Fit the known and the new means together, move all rows to their nearest, and repeat."""
        for _ in range(rounds):
            sizes, sums, overlaps = self._totals(codes)
            means = _inverse(sizes, overlaps) @ sums
            targets = self.rest + self.basis @ (overlaps.T @ means)
            moved = _nearest(targets, means)
            if np.count_nonzero(moved != codes) <= len(codes) // 1000:
                return np.asarray(moved)
            codes = moved
        return codes

    def polished(self, codes: Ints) -> Ints:
        """Take the best move of one row while one gains. In a large table none matters."""
        if len(codes) * self.count**2 > _MOST_SINGLE_MOVES:
            return codes
        unit = np.eye(self.count)
        while True:
            sizes, sums, overlaps = self._totals(codes)
            change = unit - unit[codes][:, None]
            scores = _explained(
                sizes + change,
                sums + change[..., None] * self.rest[:, None, None],
                overlaps + change[..., None] * self.basis[:, None, None],
            )
            row, code = np.unravel_index(scores.argmax(), scores.shape)
            if scores[row, code] <= scores[0, codes[0]] * (1 + 1e-9) + 1e-9:
                return codes
            codes[row] = code

    def _totals(self, codes: Ints) -> tuple[Floats, Floats, Floats]:
        ones, starts = np.ones(len(codes)), np.arange(len(codes) + 1)
        members = csc_array((ones, codes, starts), (self.count, len(codes)))
        return members @ ones, members @ self.rest, members @ self.basis


def _nearest(points: Floats, centres: Floats) -> Ints:
    fits = points @ centres.T
    fits -= np.square(centres).sum(axis=1) / 2
    return np.asarray(fits.argmax(axis=1))


def _inverse(sizes: Floats, overlaps: Floats) -> Floats:
    """Of the indicators' products with each other, once the known part is taken out."""
    values, axes = np.linalg.eigh(
        sizes[..., None] * np.eye(sizes.shape[-1]) - overlaps @ overlaps.mT
    )
    kept = (values > 1e-6) / values.clip(1e-6)
    return np.asarray((axes * kept[..., None, :]) @ axes.mT)


def _explained(sizes: Floats, sums: Floats, overlaps: Floats) -> Floats:
    return np.asarray((sums * (_inverse(sizes, overlaps) @ sums)).sum(axis=(-2, -1)))
