"""The directions in which whitened data looks least like standard normal noise."""

import warnings

import numpy as np
from scipy.linalg import null_space
from scipy.special import ndtri, xlogy
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from reticent.core.arrays import Floats
from reticent.surprise.beliefs import BIT

_FLAT, _BINS, _MOST_ROWS, _MOST_COMPONENTS = 1e-8, 12, 20_000, 30


def informative(whitened: Floats, seen: Floats, method: str, seed: int) -> tuple[Floats, Floats]:
    """Up to two unit directions as columns, and what each tells in bits per row.

    They are uncorrelated with the `seen` coordinates, and the data is not flat along them.
    """
    basis = np.eye(whitened.shape[1])
    if seen.size:
        basis = null_space((seen - seen.mean(axis=0)).T @ whitened, rcond=1e-9)
    rest = whitened @ basis
    variances, axes = np.linalg.eigh(rest.T @ rest / len(rest))
    axes, variances = basis @ axes[:, variances > _FLAT], variances[variances > _FLAT]
    axes = axes[:, np.argsort(-_spread_bits(variances), stable=True)]
    options = [axes[:, :2]] if method != "ica" or axes.shape[1] < 2 else []
    if method != "pca" and axes.shape[1] >= 2:
        options.append(_independent(whitened, axes[:, :_MOST_COMPONENTS], seed))
    best = max(options, key=lambda pair: divergence(whitened @ pair).sum())
    # The sign is arbitrary, so the heaviest weight is made positive.
    best = best * np.sign(best[np.abs(best).argmax(axis=0), np.arange(best.shape[1])])
    return best, divergence(whitened @ best)


def divergence(coordinates: Floats) -> Floats:
    """Each column's divergence from the standard normal: that of its spread, plus its shape's."""
    edges, shapes = ndtri(np.arange(1, _BINS) / _BINS), []
    for column in coordinates.T:
        bins = np.searchsorted(edges * column.std() + column.mean(), column)
        shares = np.bincount(bins) / len(column)
        shapes.append(xlogy(shares, shares * _BINS).sum() / BIT)
    return np.asarray(_spread_bits(np.square(coordinates).mean(axis=0)) + shapes)


def _spread_bits(variances: Floats) -> Floats:
    return np.asarray((variances - np.log(variances) - 1) / (2 * BIT))


def _independent(whitened: Floats, axes: Floats, seed: int) -> Floats:
    some = whitened[:: -(-len(whitened) // _MOST_ROWS)] @ axes
    with warnings.catch_warnings():
        # Components that are Gaussian never settle, and are not the ones that are shown.
        warnings.simplefilter("ignore", ConvergenceWarning)
        components = FastICA(random_state=seed, max_iter=100).fit(some).components_
    directions = axes @ components.T
    directions /= np.linalg.norm(directions, axis=0)
    return np.asarray(directions[:, np.argsort(-divergence(whitened @ directions))[:2]])
