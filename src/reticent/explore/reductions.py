"""Series in few coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.native_threads import one_native_thread
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.explore.reading import Columns, matrix_blocks, number_columns, only
from reticent.io.load import TableLike, read_frame
from reticent.report.words import count, percent

_FEW = 32
"""Up to so many coefficients, multiplying by the basis is quicker than the transform."""


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Result):
    """`table` has the columns that were not transformed, then the coefficients, coarsest first."""

    table: pl.DataFrame
    method: Literal["fourier", "wavelet"]
    columns: tuple[str, ...]
    size: int
    energy: float
    """The share of the sum of squares that the coefficients keep."""

    def summary(self) -> str:
        return (
            f"{count(len(self.columns), 'column')} as {count(self.size, 'coefficient')} "
            f"({self.method}), keeping {percent(self.energy)} of the energy."
        )

    def restore(self) -> pl.DataFrame:
        """The series as well as the coefficients tell them."""
        kept = self.table[:, -self.size :].to_numpy()
        series = _TRANSFORMS[self.method][1](kept.T, len(self.columns))
        return pl.DataFrame(series.T, list(self.columns), orient="row")


def fourier(data: TableLike, *, size: int, columns: Columns | None = None) -> Coefficients:
    """Replace each row's series by its first `size` Fourier coefficients.

    They are the constant's, then a cosine's and a sine's for each frequency. Euclidean distances
    between them never exceed those between the series.
    """
    return _transformed(data, size, columns, "fourier")


def wavelet(data: TableLike, *, size: int, columns: Columns | None = None) -> Coefficients:
    """Replace each row's series, of any length, by its `size` coarsest Haar coefficients.

    Euclidean distances between them never exceed those between the series.
    """
    return _transformed(data, size, columns, "wavelet")


def _strengths(length: int, size: int) -> Floats:
    """A wave stands for its mirror image too, unless it is the constant or the shortest."""
    frequencies = np.arange(1, size + 1)[:, None] // 2
    strengths = np.where(2 * frequencies % length, 2**0.5, 1)
    strengths[2::2] *= -1
    return strengths


def _to_waves(series: Floats, size: int) -> Floats:
    """Here and below, each column is a series."""
    waves = np.fft.rfft(series, axis=0, norm="ortho")[: size // 2 + 1]
    parts = np.stack([waves.real, waves.imag], axis=1).reshape(2 * len(waves), series.shape[1])
    parts[1] = parts[0]
    return np.asarray(parts[1 : size + 1] * _strengths(len(series), size))


def _from_waves(kept: Floats, length: int) -> Floats:
    parts = np.zeros((len(kept) // 2 * 2 + 2, kept.shape[1]))
    parts[1 : len(kept) + 1] = kept / _strengths(length, len(kept))
    parts[[0, 1]] = parts[[1, 0]]
    return np.fft.irfft(parts[::2] + 1j * parts[1::2], length, axis=0, norm="ortho")


def _halves(length: int, size: int) -> list[tuple[int, int, int]]:
    """The start, middle and end of each step, the widest first."""
    stretches, steps = [(0, length)], []
    for start, end in islice(stretches, size - 1):
        steps.append((start, middle := (start + end + 1) // 2, end))
        stretches += [half for half in ((start, middle), (middle, end)) if half[1] - half[0] > 1]
    return steps


def _to_steps(series: Floats, size: int) -> Floats:
    steps = _halves(len(series), size)
    cuts = sorted([0, len(series), *(middle for _, middle, _ in steps)])
    sums = {a: series[a:b].sum(axis=0) if b - a > 1 else series[a] for a, b in pairwise(cuts)}
    kept = np.empty((size, series.shape[1]))
    for line, (start, middle, end) in zip(kept[:0:-1], reversed(steps), strict=True):
        left, right, ratio = sums[start], sums.pop(middle), (end - middle) / (middle - start)
        line[:] = (left * ratio**0.5 - right / ratio**0.5) / (end - start) ** 0.5
        sums[start] = left + right
    kept[0] = sums[0] / len(series) ** 0.5
    return kept


def _from_steps(kept: Floats, length: int) -> Floats:
    series = np.tile(kept[0] / length**0.5, (length, 1))
    for line, (start, middle, end) in zip(kept[1:], _halves(length, len(kept)), strict=True):
        ratio, height = (end - middle) / (middle - start), line / (end - start) ** 0.5
        series[start:middle] += height * ratio**0.5
        series[middle:end] -= height / ratio**0.5
    return series


_TRANSFORMS = {"fourier": (_to_waves, _from_waves), "wavelet": (_to_steps, _from_steps)}


def _transformed(
    data: TableLike, size: int, columns: Columns | None, method: Literal["fourier", "wavelet"]
) -> Coefficients:
    table = Table(read_frame(data, expect=names(columns)))
    used = number_columns(table, columns)
    require_number("size", size, least=1, most=len(used), whole=True)
    size, (forth, back) = int(size), _TRANSFORMS[method]
    basis = back(np.eye(size), len(used)).T if size <= _FEW else None
    kept, whole = np.empty((size, len(table))), 0.0
    with one_native_thread():  # Waking more costs more than these small products do.
        for rows, series in matrix_blocks(table, used):
            kept[:, rows] = forth(series.T, size) if basis is None else basis @ series.T
            whole += np.einsum("ij,ij", series, series)
    part = np.einsum("ij,ij", kept, kept)
    energy = min(float(part / whole), 1.0) if whole else 1.0
    return Coefficients(in_place_of(table, used, method, kept.T), method, tuple(used), size, energy)


def in_place_of(table: Table, used: Sequence[str], stem: str, values: Floats) -> pl.DataFrame:
    """The table's other columns, then the values' as `stem_1`, `stem_2`, ..."""
    made = [f"{stem}_{n}" for n in range(1, values.shape[1] + 1)]
    gone = set(used)
    rest = [name for name in table.frame.columns if name not in gone]
    if clash := set(rest) & set(made):
        raise InputError(f"The result has a column {listed(clash)} of its own. Rename yours.")
    numbers = pl.DataFrame(values, made, orient="row")
    return only(table, rest).frame.hstack(numbers) if rest else numbers
