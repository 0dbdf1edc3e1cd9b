"""Projections that show what the analyst has not seen, one after the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.io.load import TableLike
from reticent.mine.features import Columns
from reticent.surprise.beliefs import positions
from reticent.surprise.value_model import Location, Moment, Spread, ValueBeliefs
from reticent.surprise.views.directions import informative
from reticent.surprise.views.points import (
    Labels,
    Points,
    ValuePrior,
    read_points,
    several,
    starting_beliefs,
)
from reticent.surprise.views.view import LinearView, placed

Rows: TypeAlias = pl.Expr | pl.Series | Mask | Ints | Sequence[int]


@dataclass(frozen=True, eq=False, repr=False)
class Projection(LinearView):
    """The most informative view. Each `mark` method gives the next, and leaves this one alone."""

    information: float
    """In bits per row: how far the view is from what was expected. Near 0, nothing is left."""
    beliefs: ValueBeliefs
    """Those for which the view was chosen."""
    method: str
    seed: int

    def summary(self) -> str:
        return f"{super().summary()} It tells {self.information:.2f} bits per row."

    def mark(self, *clusters: Rows) -> "Projection":
        """The next view, for someone who knows the mean and the shape of these sets of rows.

        Each is a condition on `table`, such as `pl.col("view_x") > 0`, a mask, or positions.
        """
        if not clusters:
            raise InputError('Give the rows of a cluster, as in mark(pl.col("view_x") > 0).')
        return self._after(_shapes(self.points, self.beliefs, [*map(self._rows, clusters)]))

    def mark_clusters(self, labels: Labels) -> "Projection":
        """As `mark`, with a cluster for each value of a column, or of a label for each row."""
        return self._after(_shapes(self.points, self.beliefs, self.points.groups(labels)))

    def mark_view(self) -> "Projection":
        """The next view, for someone who has seen this one. No later view repeats any of it."""
        rows, mean = np.arange(len(self.coordinates)), self.points.values.mean(axis=0)
        plane = np.linalg.qr(self.directions)[0]
        axes = plane @ np.linalg.eigh(np.cov((self._standard() @ plane).T))[1]
        variances = (self._standard() @ axes).var(axis=0)
        return self._after(
            [Location(rows, mean, axis) for axis in axes.T]
            + [Spread(rows, mean, *each) for each in zip(axes.T, variances, strict=True)]
        )

    def _standard(self) -> Floats:
        return self.beliefs.standard(self.points.values)

    def _after(self, patterns: list[Moment]) -> "Projection":
        return _view(self.points, self.beliefs.update_all(patterns), self.method, self.seed)

    def _expected(self) -> Floats:
        return self.beliefs.standard(self.beliefs.sample(seed=self.seed)) @ self.directions

    def _rows(self, given: Rows) -> Ints:
        if isinstance(given, pl.Expr):
            try:
                given = self.table.select(given).to_series()
            except pl.exceptions.PolarsError:
                raise InputError(
                    "The condition does not fit the view's table. Check its columns and types."
                ) from None
        if isinstance(given, pl.Series) and given.dtype == pl.Boolean:
            given = given.fill_null(False)
        held = np.isin(self.points.rows, positions("A cluster", given, self.table.height))
        if not held.any():
            raise InputError("None of the cluster's rows is in the view: each lacks a number.")
        return np.flatnonzero(held)


def projection(
    data: TableLike,
    *,
    columns: Columns = None,
    known: Labels | Sequence[Labels] | None = None,
    prior: ValuePrior | None = None,
    beliefs: ValueBeliefs | None = None,
    method: Literal["best", "pca", "ica"] = "best",
    seed: int = 0,
) -> Projection:
    """Project rows on the plane in which they differ most from what the analyst expects.

    Args:
        data: A table, or its path.
        columns: By default, all that hold numbers. Rows with a gap in them get no point.
        known: Clusters that the analyst knows: a column, a label for each row, or a list of such.
        prior: Whether they know the columns' "variances", the default, or their "covariances".
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `value_beliefs`.
        method: "pca" looks for an unexpected spread, "ica" for a shape that is not Gaussian, and
            "best" takes the view of the two that tells more.
        seed: For the search of independent components, and the figure's sample.
    """
    require_choice("method", method, ("best", "pca", "ica"))
    require_number("seed", seed, least=0, most=2**32 - 1, whole=True)
    points = read_points(data, columns, labellings := several(known))
    if len(points.columns) < 2:
        raise InputError("A projection needs at least two columns of numbers that vary.")
    beliefs = starting_beliefs(points, prior, beliefs)
    if clusters := [group for labels in labellings for group in points.groups(labels)]:
        beliefs = beliefs.update_all(_shapes(points, beliefs, clusters))
    return _view(points, beliefs, method, int(seed))


def _shapes(points: Points, beliefs: ValueBeliefs, clusters: list[Ints]) -> list[Moment]:
    """Each cluster's mean, and its variance along each principal axis in which it has any."""
    patterns: list[Moment] = []
    for rows in clusters:
        mean = points.values[rows].mean(axis=0)
        centred = (points.values[rows] - mean) / beliefs.scale
        variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
        patterns.append(Location(rows, mean))
        patterns += [
            Spread(rows, mean, a, v) for a, v in zip(axes.T, variances, strict=True) if v > 1e-9
        ]
    return patterns


def _view(points: Points, beliefs: ValueBeliefs, method: str, seed: int) -> Projection:
    standard = beliefs.standard(points.values)
    viewed = [
        each.direction
        for each in beliefs.known
        if isinstance(each, Location) and each.direction is not None
        if len(each.rows) == len(standard)
    ]
    seen = np.reshape(viewed, (-1, standard.shape[1])).T
    found, bits = informative(beliefs.whiten(points.values), standard @ seen, method, seed)
    if not len(bits):
        raise InputError("Every direction has been seen or is known. Add columns, or mark less.")
    # A whitened direction is read in the data through the rows' average whitening.
    sizes, axes = np.linalg.eigh(beliefs.covariances)
    shares = np.bincount(beliefs.classes, minlength=len(sizes)) / len(standard)
    directions = (
        np.einsum("c,cik,ck,cjk->ij", shares, axes, sizes.clip(1e-12) ** -0.5, axes) @ found
    )
    if len(bits) == 1:
        beside = seen[:, 0] if viewed else np.eye(len(directions))[np.abs(directions).argmin()]
        directions = np.column_stack([directions, beside])
    directions /= np.linalg.norm(directions, axis=0)
    fields = placed(points, standard @ directions)
    return Projection(*fields, repr(beliefs), directions, float(bits.sum()), beliefs, method, seed)
