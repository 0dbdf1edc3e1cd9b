"""Estimating the distribution of true values from noisy ones."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.io.load import TableLike, load
from reticent.protect.perturbation.subject import Perturbed
from reticent.report.words import count
from reticent.risk.matrices import numbers_in
from reticent.risk.noise_measures import checked_bounds
from reticent.risk.randomizers import Noise

METHODS = ("em", "agrawal-srikant")
_CELLS_PER_BIN = 4
_MOST_ROUNDS = 2000
_LEAST_GAIN = 0.01
"""In log-likelihood per round. Later rounds fit the noise, and make the estimate spiky."""


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Result):
    """`table` has each bin's `low` and `high` edge and its estimated `share` of the true values."""

    table: pl.DataFrame
    column: str
    values: int

    def summary(self) -> str:
        return f"The distribution of {self.column!r}, from {count(self.values, 'noisy value')}."


def distribution(
    data: TableLike | Perturbed,
    *,
    column: str,
    noise: Noise | None = None,
    bins: int = 30,
    bounds: tuple[float, float] | None = None,
    method: str = "em",
) -> Distribution:
    """Reconstruct the histogram of a column's true values. Blanks are left out.

    Args:
        data: What an additive method returned, or its table.
        column: The noisy column.
        noise: The noise that was added. A `Perturbed` knows it.
        bins: The number of bins, all equally wide.
        bounds: The range of the true values; by default that of the noisy ones.
        method: "em" weighs each bin as a whole, and climbs to the likeliest histogram.
            "agrawal-srikant" applies Bayes' rule at the bins' midpoints, which is as good only
            where bins are narrow beside the noise.
    """
    require_choice("method", method, METHODS)
    table = mined(data)
    column = table.resolve(column)
    noise = noise or (data.noises.get(column) if isinstance(data, Perturbed) else None)
    if not isinstance(noise, Noise):
        raise InputError(f"Say which noise was added to {column!r}: noise=rt.risk.Noise(sd).")
    seen = numbers_in(table, column)
    seen = seen[~np.isnan(seen)]
    edges = edges_of(column, seen, bins, bounds)
    shares = reconstructed(seen, edges, noise, method)
    frame = pl.DataFrame({"low": edges[:-1], "high": edges[1:], "share": shares})
    return Distribution(frame, column, len(seen))


def mined(data: TableLike | Perturbed) -> Table:
    return load(data.table if isinstance(data, Perturbed) else data)


def edges_of(
    name: str, seen: Floats, bins: int, bounds: tuple[float, float] | None = None
) -> Floats:
    require_number("bins", bins, least=1, most=500, whole=True)
    if np.isnan(seen).all():
        raise InputError(f"Column {name!r} holds no number.")
    low, high = (np.nanmin(seen), np.nanmax(seen)) if bounds is None else checked_bounds(bounds)
    margin = 0.5 if low == high else 0
    return np.linspace(low - margin, high + margin, int(bins) + 1)


def reconstructed(seen: Floats, edges: Floats, noise: Noise, method: str) -> Floats:
    """Each bin's share of the true values."""
    step = (edges[1] - edges[0]) / _CELLS_PER_BIN
    grain = max(step, noise.overall_sd / 20)
    cells, counts = np.unique(np.floor((seen - edges[0]) / grain), return_counts=True)
    starts = edges[0] + cells[:, None] * grain
    if method == "em":
        points = edges[0] + step * (np.arange((len(edges) - 1) * _CELLS_PER_BIN) + 0.5)
    else:
        points = (edges[:-1] + edges[1:]) / 2
    chances = noise.cdf(starts + grain - points) - noise.cdf(starts - points)
    chances = chances.reshape(len(cells), len(edges) - 1, -1).mean(axis=2)
    possible = chances.sum(axis=1) > 0
    if not possible.any():
        raise InputError("This noise cannot lead from within the bounds to any of the values.")
    return likeliest_shares(chances[possible], counts[possible].astype(np.float64))


def likeliest_shares(chances: Floats, counts: Floats) -> Floats:
    """Expectation-maximization; `chances[i, j]` is that of seeing i when the truth is j."""
    shares, fit = np.full(chances.shape[1], 1 / chances.shape[1]), -np.inf
    for _ in range(_MOST_ROUNDS):
        expected = np.maximum(chances @ shares, 1e-300)
        last, fit = fit, counts @ np.log(expected)
        if fit - last < _LEAST_GAIN:
            break
        shares = shares * ((counts / expected) @ chances) / counts.sum()
    return shares
