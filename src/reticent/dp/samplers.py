"""The only source of noise and of private selection: OpenDP's exact samplers, and coins."""

import math

import numpy as np
from opendp import domains, measurements, measures, metrics
from opendp.mod import enable_features

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.blocks import in_blocks
from reticent.core.randomness import random_words

enable_features("contrib")

_DRAWS_AT_ONCE = 500


def add_noise(totals: Ints, scale: float, *, gaussian: bool) -> Ints:
    """Add discrete Laplace or Gaussian noise to each whole number."""
    if totals.dtype != np.int64:
        raise TypeError("Noise is added to 64-bit whole numbers only: a float's low bits can leak.")
    if not totals.size:
        return totals.copy()
    domain = domains.vector_domain(domains.atom_domain(T="i64"))
    if gaussian:
        mechanism = measurements.make_gaussian(domain, metrics.l2_distance(T="f64"), scale)
    else:
        mechanism = measurements.make_laplace(domain, metrics.l1_distance(T="i64"), scale)
    flat = totals.flatten()
    parts = in_blocks(lambda block: mechanism(flat[block]), len(flat), _DRAWS_AT_ONCE)
    return np.concatenate(parts, dtype=np.int64).reshape(totals.shape)


def noisy_best(scores: Floats, scale: float, *, gumbel: bool) -> Ints:
    """The place of the highest score in each row, after Gumbel or exponential noise.

    The first is the exponential mechanism; the second, permute-and-flip, is never less accurate.
    """
    mechanism = measurements.make_noisy_max(
        domains.vector_domain(domains.atom_domain(T="f64", nan=False)),
        metrics.linf_distance(T="f64"),
        measures.zero_concentrated_divergence() if gumbel else measures.max_divergence(),
        scale,
    )
    return np.array([mechanism(np.array(row, np.float64)) for row in scores], np.int64)


def coins(count: int, chance: float) -> Mask:
    """Independent draws, each true with this chance, rounded towards a half to 64 bits."""
    if chance > 0.5:
        return ~coins(count, 1 - chance)
    return random_words(count) < np.uint64(math.ceil(chance * 2**64))
