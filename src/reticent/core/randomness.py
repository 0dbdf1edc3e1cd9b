"""Protective randomness. All of it comes from the operating system, and nothing seeds it."""

import os

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints


def random_words(count: int) -> NDArray[np.uint64]:
    return np.frombuffer(os.urandom(8 * count), np.uint64)


def uniform(count: int) -> Floats:
    """Draws strictly between 0 and 1."""
    return ((random_words(count) >> np.uint64(12)) + 0.5) / 2**52


def permutation(count: int) -> Ints:
    return np.argsort(random_words(count))


def normal(count: int) -> Floats:
    """Standard normal draws, by the Box-Muller transform."""
    return np.asarray(np.sqrt(-2 * np.log(uniform(count))) * np.cos(2 * np.pi * uniform(count)))
