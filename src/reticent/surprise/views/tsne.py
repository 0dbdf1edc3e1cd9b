"""Conditional t-SNE: a map of neighbours in which known labels explain nothing."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TSNE_ROWS
from reticent.io.load import TableLike
from reticent.mine.features import Columns
from reticent.surprise.beliefs import generator
from reticent.surprise.views.descent import descend
from reticent.surprise.views.points import Labels, read_points, several
from reticent.surprise.views.view import View, placed


def conditional_tsne(
    data: TableLike,
    *,
    known: Labels | Sequence[Labels] | None = None,
    columns: Columns = None,
    perplexity: float = 30,
    seed: int = 0,
) -> View:
    """Map rows so that neighbours stay close, leaving out what known labels explain.

    Args:
        data: A table, or its path.
        known: A column, a label for each row, or a list of such. With none this is plain t-SNE.
        columns: By default, all that hold numbers. Rows with a gap in them get no point.
        perplexity: About how many neighbours a row has.
        seed: The same seed gives the same map.
    """
    require_number("perplexity", perplexity, least=2, most=MAX_TSNE_ROWS)
    random, points = generator(seed), read_points(data, columns, labellings := several(known))
    if len(points.rows) > MAX_TSNE_ROWS:
        raise InputError(f"t-SNE takes at most {MAX_TSNE_ROWS:,} rows. Take a sample.")
    codes = [np.zeros(len(points.rows), np.int64), *map(points.codes, labellings)]
    labels = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    start = 1e-4 * random.standard_normal((len(labels), 2))
    coordinates = descend(affinities(points.standard(), labels, perplexity), start)
    analyst = f"an analyst who knows {labels.max() + 1:,} groups" if labellings else "any analyst"
    return View(*placed(points, coordinates), analyst)


def affinities(values: Floats, labels: Ints, perplexity: float) -> csr_array:
    """Each label gets the share of a row's affinity that it has of all rows.

    So affinity says nothing of labels. Labels too small for a few neighbours each are pooled.
    """
    count, sizes, parts = len(values), np.bincount(labels), []
    means = np.array([np.bincount(labels, column) for column in values.T]).T / sizes[:, None]
    # Across labels, plain distances would favour the few rows that face the other label.
    values = values - means[labels]
    if np.abs(values).max() < 1e-9:
        raise InputError("The known labels explain every number. Give fewer, or add columns.")
    pools = np.where(sizes[labels] * perplexity < 2 * count, -1, labels)
    for pool in np.unique(pools):
        inside = pools == pool
        members, share = np.flatnonzero(inside), inside.mean()
        wanted = max(perplexity * share, 1.5)
        search = NearestNeighbors().fit(values[members])
        for rows, own in ((members, True), (np.flatnonzero(~inside), False)):
            if len(rows) and (most := min(int(3 * wanted), len(members) - own)):
                distances, near = search.kneighbors(None if own else values[rows], most)
                weights = share * _calibrated(distances**2, min(wanted, (1 + most) / 2))
                parts.append((weights.ravel(), rows.repeat(most), members[near].ravel()))
    weights, sources, targets = map(np.concatenate, zip(*parts, strict=True))
    one_way = csr_array((weights / (2 * weights.sum()), (sources, targets)), (count, count))
    return csr_array(one_way + one_way.T)


def _calibrated(squares: Floats, perplexity: float) -> Floats:
    """Gaussian weights of each row's neighbours, with a width that gives this perplexity."""
    squares = squares - squares[:, :1]
    squares = (squares / squares[:, -1:].clip(1e-300)).astype(np.float32)
    level = np.zeros(len(squares), np.float32)
    for step in 10 / 2 ** np.arange(15):
        weights = np.exp((-np.exp(level)[:, None] * squares).clip(-60))
        totals = weights.sum(axis=1)
        entropy = np.log(totals) + np.exp(level) * np.vecdot(weights, squares) / totals
        level += np.where(entropy > np.log(perplexity), step, -step)
    return np.asarray(weights / totals[:, None], float)
