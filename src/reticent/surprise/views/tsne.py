"""Conditional t-SNE: a map of neighbours in which known labels explain nothing."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import coo_array
from scipy.special import entr, softmax
from sklearn.neighbors import NearestNeighbors

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TSNE_ROWS
from reticent.core.progress import progress
from reticent.io.load import TableLike
from reticent.mine.features import Columns
from reticent.surprise.beliefs import generator
from reticent.surprise.views._repulsion import repel
from reticent.surprise.views.points import Labels, read_points, several
from reticent.surprise.views.view import View, placed

_STEPS, _EARLY, _EXAGGERATION = 500, 150, 12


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
    start = 1e-4 * random.standard_normal((2, len(labels)))
    coordinates = _descend(affinities(points.standard(), labels, perplexity), start).T
    analyst = f"an analyst who knows {labels.max() + 1:,} groups" if labellings else "any analyst"
    return View(*placed(points, coordinates), analyst)


def affinities(values: Floats, labels: Ints, perplexity: float) -> coo_array:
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
    one_way = coo_array((weights / (2 * weights.sum()), (sources, targets)), (count, count))
    return coo_array(one_way + one_way.T)


def _calibrated(squares: Floats, perplexity: float) -> Floats:
    """Gaussian weights of each row's neighbours, with a width that gives this perplexity."""
    squares = squares - squares[:, :1]
    squares /= squares[:, -1:].clip(1e-300)
    level = np.zeros((len(squares), 1))
    for step in 10 / 2 ** np.arange(20):
        entropy = entr(softmax(-np.exp(level) * squares, axis=1)).sum(axis=1, keepdims=True)
        level += np.where(entropy > np.log(perplexity), step, -step)
    return np.asarray(softmax(-np.exp(level) * squares, axis=1))


def gradient(pairs: coo_array, places: Floats, pull: float, threads: ThreadPoolExecutor) -> Floats:
    """Of the divergence, at 2 x n places, with the affinities multiplied by `pull`."""
    count, (sources, targets) = places.shape[1], pairs.coords
    sums = np.zeros((3, count))
    other_half = threads.submit(repel, places[0], places[1], 0, count // 2, sums)
    repel(places[0], places[1], count // 2, count, sums)
    gaps = places.take(sources, axis=1) - places.take(targets, axis=1)
    gaps *= pull * pairs.data / (1 + gaps[0] ** 2 + gaps[1] ** 2)
    attraction = np.array([np.bincount(sources, side, count) for side in gaps])
    other_half.result()
    return np.asarray(4 * (attraction - sums[1:] / (sums[0].sum() - count)))


def _descend(pairs: coo_array, places: Floats) -> Floats:
    velocity, gains = np.zeros_like(places), np.ones_like(places)
    with ThreadPoolExecutor(1) as threads, progress("Mapping") as show:
        for step in range(_STEPS):
            show(f"step {step + 1} of {_STEPS}")
            pull, momentum = (_EXAGGERATION, 0.5) if step < _EARLY else (1, 0.8)
            slope = gradient(pairs, places, pull, threads)
            gains = np.where(slope * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
            velocity = momentum * velocity - places.shape[1] / (4 * pull) * gains * slope
            places = places + velocity
    return places
