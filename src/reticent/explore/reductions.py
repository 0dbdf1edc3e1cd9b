"""Smaller tables that keep the shape of the data: fewer rows, or fewer columns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_SCALED_ROWS
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.explore.measures import cells_of
from reticent.explore.metrics import MetricLike
from reticent.explore.reading import Columns, chosen, coded, matrix_of, number_columns
from reticent.explore.searching import index
from reticent.io.load import TableLike, load, read_frame
from reticent.report.words import count, percent


def sample(
    data: TableLike,
    *,
    size: int | None = None,
    share: float | None = None,
    by: Columns = (),
    person: str | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Draw rows without replacement, in their order. It protects nobody.

    Args:
        data: A file or a frame.
        size: How many rows to draw, or how many people if `person` is given.
        share: The share to draw, in place of `size`.
        by: Columns whose groups each get their proportion, to within one.
        person: Draw people, each with all their rows. Their first row says their group.
        seed: Fixes the draw.
    """
    if (size is None) == (share is None):
        raise InputError("Give either size or share.")
    require_number("seed", seed, least=0, whole=True)
    table = Table(read_frame(data, expect=names(by)))
    people = people_of(table, person, person is None)
    if share is not None:
        require_number("share", share, above=0, most=1)
        size = round(share * people.count)
    require_number("size", size, least=0, most=people.count, whole=True)
    draw = np.random.default_rng(int(seed))
    order = draw.permutation(people.count)
    if strata := [coded(table, name) for name in chosen(table, by)]:
        ids = cells_of([s.codes for s in strata], [len(s.values) for s in strata], len(table)).ids
        stratum = np.empty(people.count, np.int64)
        stratum[people.codes[::-1]] = ids[::-1]
        order = order[np.argsort(stratum[order], kind="stable")]
    # Equal strides from a random start give everyone the same chance.
    strides = np.arange(size or 0, dtype=np.int64) * people.count + draw.integers(people.count or 1)
    drawn = np.zeros(people.count, np.bool_)
    drawn[order[strides // int(size or 1)]] = True
    return table.frame.filter(drawn[people.codes])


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
        series = kept @ _BASES[self.method](len(self.columns), self.size)
        return pl.DataFrame(dict(zip(self.columns, series.T, strict=True)))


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


def _waves(length: int, size: int) -> Floats:
    order = np.arange(size)[:, None]
    angles = 2 * np.pi * ((order + 1) // 2) * np.arange(length) / length
    return _unit(np.where((order % 2 == 0) & (order > 0), np.sin(angles), np.cos(angles)))


def _steps(length: int, size: int) -> Floats:
    basis, stretches = np.zeros((size, length)), [(0, length)]
    basis[0] = 1
    for row, (start, end) in zip(basis[1:], stretches, strict=False):
        middle = (start + end + 1) // 2
        row[start:middle], row[middle:end] = 1 / (middle - start), -1 / (end - middle)
        stretches += [half for half in ((start, middle), (middle, end)) if half[1] - half[0] > 1]
    return _unit(basis)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


_BASES = {"fourier": _waves, "wavelet": _steps}


def _transformed(
    data: TableLike, size: int, columns: Columns | None, method: Literal["fourier", "wavelet"]
) -> Coefficients:
    table = Table(read_frame(data, expect=names(columns)))
    used = number_columns(table, columns)
    require_number("size", size, least=1, most=len(used), whole=True)
    series = matrix_of(table, used)
    kept = series @ _BASES[method](len(used), int(size)).T
    whole = np.vdot(series, series)
    energy = min(float(np.vdot(kept, kept) / whole), 1.0) if whole else 1.0
    return Coefficients(_beside(table, used, method, kept), method, tuple(used), int(size), energy)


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
) -> Scaling:
    """Multidimensional scaling: place rows as points whose distances are like theirs.

    It starts from the classical solution and lowers the stress from there, so it needs no seed.
    """
    from scipy.linalg import eigh
    from scipy.spatial.distance import cdist
    from sklearn.manifold import smacof

    table = load(data, expect=names(columns))
    if not 2 <= len(table) <= MAX_SCALED_ROWS:
        raise InputError(
            f"Scaling takes 2 to {MAX_SCALED_ROWS:,} rows, not {len(table):,}. For more, draw a "
            "sample or use rt.mine.reduce_dimensions."
        )
    require_number("dimensions", dimensions, least=1, most=len(table), whole=True)
    searched = index(table, columns=columns, metric=metric)
    apart = searched.matrix()
    points, stress = np.zeros((len(table), int(dimensions))), 0.0
    if unit := apart.max():
        apart /= unit
        inner = apart**2 / -2
        inner -= inner.mean(axis=0)
        inner -= inner.mean(axis=1, keepdims=True)
        spread, axes = eigh(inner, subset_by_index=(len(table) - int(dimensions), len(table) - 1))
        start = (axes * np.sqrt(spread.clip(0)))[:, ::-1]
        points = smacof(apart, n_components=int(dimensions), init=start, n_init=1, eps=1e-6)[0]
        stress = float(np.linalg.norm(cdist(points, points) - apart) / np.linalg.norm(apart))
    return Scaling(_beside(table, searched.columns, "component", points * unit), stress)


def _beside(table: Table, used: Columns, stem: str, values: Floats) -> pl.DataFrame:
    made = [pl.Series(f"{stem}_{n}", each) for n, each in enumerate(values.T, start=1)]
    rest = [cells for cells in table.frame if cells.name not in used]
    if clash := {cells.name for cells in rest} & {cells.name for cells in made}:
        raise InputError(f"The result has a column {listed(clash)} of its own. Rename yours.")
    return pl.DataFrame([*rest, *made])
