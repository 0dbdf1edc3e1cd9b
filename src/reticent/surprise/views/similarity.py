"""Components for an analyst who expects certain rows to be alike."""

import math

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_GRAPH_PROJECTION_ROWS
from reticent.io.load import TableLike
from reticent.mine.features import Columns
from reticent.surprise.networks.pairs import Pairs, node_pairs
from reticent.surprise.views.points import Labels, Points, read_points
from reticent.surprise.views.view import LinearView, placed


def graph_projection(
    data: TableLike,
    *,
    similar: Pairs | None = None,
    groups: Labels | None = None,
    columns: Columns = None,
) -> LinearView:
    """Project rows on the plane that tells the most to someone who expects some to be alike.

    Args:
        data: A table, or its path.
        similar: Pairs of rows that are expected to be alike, by their positions from 0.
        groups: Or a column, or a label for each row: rows of one label are expected to be alike.
        columns: By default, all that hold numbers. Rows with a gap in them get no point.
    """
    if (similar is None) == (groups is None):
        raise InputError("Give either similar, as pairs of rows, or groups.")
    points = read_points(data, columns, [groups])
    if len(points.columns) < 2:
        raise InputError("A projection needs at least two columns of numbers that vary.")
    standard = points.standard()
    if groups is None:
        spectrum, rough = _along_pairs(points, standard, () if similar is None else similar)
    else:
        spectrum, rough = _within_groups(standard, points.codes(groups))
    plain = standard.T @ standard
    weight = smoothness(spectrum, np.trace(rough) / np.trace(plain))
    directions = np.linalg.eigh(plain + weight * rough)[1][:, :-3:-1]
    analyst = "an analyst who knows the overall spread, and that between similar rows"
    return LinearView(*placed(points, standard @ directions), analyst, directions)


def smoothness(spectrum: Floats, roughness: float) -> float:
    """The likeliest b / a in the precision a I + b L, given L's eigenvalues and x'Lx / x'x."""
    if (largest := spectrum.max()) <= 0:
        raise InputError("No two rows are said to be alike.")

    values, counts = np.unique_counts(spectrum)

    def loss(level: float) -> float:
        weight = math.expm1(level) / largest
        return float(
            np.log1p(weight * roughness) - np.log1p(weight * values) @ counts / len(spectrum)
        )

    return float(math.expm1(minimize_scalar(loss, bounds=(-15, 25)).x) / largest)


def _along_pairs(points: Points, standard: Floats, similar: Pairs) -> tuple[Floats, Floats]:
    if len(standard) > MAX_GRAPH_PROJECTION_ROWS:
        raise InputError(
            f"similar takes at most {MAX_GRAPH_PROJECTION_ROWS:,} rows. Sample, or use groups."
        )
    ends, count = node_pairs(similar), points.frame.height
    if not ends.dtype.is_integer() or not ends.is_between(0, count - 1).all():
        raise InputError(f"similar must be pairs of positions from 0 to {count - 1:,}.")
    pairs = ends.to_numpy().reshape(-1, 2)
    links = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (count, count))
    matrix = laplacian((links + links.T).sign()[points.rows][:, points.rows])
    return np.linalg.eigvalsh(matrix.toarray()).clip(0), standard.T @ (matrix @ standard)


def _within_groups(standard: Floats, codes: Ints) -> tuple[Floats, Floats]:
    """The Laplacian of a clique of m rows is m times the centring of those rows."""
    sizes = np.bincount(codes)
    means = np.array([np.bincount(codes, column) for column in standard.T]) / sizes
    centred = (standard.T - means.take(codes, axis=1)) * np.sqrt(sizes)[codes]
    return np.append(0 * sizes, sizes.repeat(sizes - 1)).astype(float), centred @ centred.T
