"""Attacks that estimate the true numbers from perturbed ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.report.words import count, percent
from reticent.risk.matrices import MatrixLike, aligned, matrix_of, numbers_in, some_rows


@dataclass(frozen=True, eq=False, repr=False)
class SpectralFiltering(Result):
    """`table` holds the attacker's estimates of the true values."""

    table: pl.DataFrame
    components: int
    """How many principal components stand out from the noise."""
    noise_removed: float
    """The share of the noise's variance that is gone from the estimates."""

    def summary(self) -> str:
        return (
            f"Keeping the {count(self.components, 'component')} that noise alone cannot explain "
            f"removes {percent(self.noise_removed)} of the noise."
        )


def spectral_filter(
    original: MatrixLike, released: MatrixLike, *, sd: float | Sequence[float]
) -> SpectralFiltering:
    """Filter additive noise out of correlated columns, from the release and the noise level alone.

    Components within the Marchenko-Pastur bound of pure noise are dropped, and the others shrunk
    by the noise's share of their variance.

    Args:
        original: The true values. They only score the attack.
        released: The same rows and columns with noise.
        sd: The noise's standard deviation, for all columns or for each.
    """
    before, after = aligned(original, released)
    sds = np.ravel(sd)
    for each in sds:
        require_number("sd", each, above=0)
    if before.frame.width != after.frame.width or len(sds) not in (1, after.frame.width):
        raise InputError("The source, the release and sd must have the same number of columns.")
    true, noisy = matrix_of(before) / sds, matrix_of(after) / sds
    centre = noisy.mean(axis=0)
    centred = noisy - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / len(noisy))
    signal = variances > (1 + np.sqrt(noisy.shape[1] / len(noisy))) ** 2
    kept = axes[:, signal]
    estimate = ((kept * (1 - 1 / variances[signal])) @ kept.T @ centred.T).T + centre
    added = left = 0.0
    for at, name in enumerate(after.frame.columns):
        blank = np.isnan(numbers_in(after, name))
        errors = np.array([noisy[:, at], estimate[:, at]]) - true[:, at]
        errors[:, np.flatnonzero(blank)] = 0
        added, left = np.add((added, left), _squares(errors)).tolist()
    return SpectralFiltering(
        pl.DataFrame(estimate * sds, schema=after.frame.columns, orient="row"),
        int(signal.sum()),
        max(1 - left / added, 0.0) if added else 0.0,
    )


@dataclass(frozen=True, eq=False, repr=False)
class KnownSamples(Result):
    """`table` has each source `column` and the share of its variance that was `recovered`."""

    table: pl.DataFrame
    known: int
    recovered: float
    """The largest share among the columns."""

    def summary(self) -> str:
        worst = self.table.sort("recovered")["column"][-1]
        return (
            f"A reader who knows {count(self.known, 'row')} before and after recovers "
            f"{percent(self.recovered)} of the variance of {worst!r} in all the others."
        )


def known_sample_attack(original: MatrixLike, released: MatrixLike, *, known: int) -> KnownSamples:
    """Undo a random projection, or any linear masking, from a few rows known before and after.

    The reader also knows the population's means and covariances. They learn the map from the
    known rows, in either direction, and take the likeliest source of every other row.

    Args:
        original: The true values.
        released: The same rows as released, in any columns of numbers.
        known: How many rows the reader knows. One more than there are columns fixes a projection.
    """
    before, after = aligned(original, released)
    require_number("known", known, least=1, most=len(before) - 1, whole=True)
    true, shown = standardized(matrix_of(before)), standardized(matrix_of(after))
    rows = some_rows(len(true), int(known))
    forward = np.linalg.lstsq(true[rows], shown[rows])[0]
    inverse = np.linalg.pinv(shown.T @ shown, rtol=1e-10, hermitian=True)
    maps = [inverse @ forward.T @ (true.T @ true), np.linalg.lstsq(shown[rows], true[rows])[0]]
    true[rows], shown[rows] = 0, 0  # Only the other rows are scored.
    left = np.min([_squares(back.T @ shown.T - true.T) for back in maps], axis=0)
    # A column that never varies is known from the start.
    recovered = np.clip(1 - left / np.maximum(_squares(true.T), 1e-12), 0, 1)
    table = pl.DataFrame({"column": before.frame.columns, "recovered": recovered})
    return KnownSamples(table, int(known), float(recovered.max()))


def standardized(matrix: Floats) -> Floats:
    """Each column in its own standard deviations; a constant one as zeros."""
    varies = np.ptp(matrix, axis=0) > 0
    centred: Floats = matrix - matrix.mean(axis=0)
    centred /= np.where(varies, np.sqrt(_squares(centred.T) / len(matrix)), np.inf)
    return centred


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
