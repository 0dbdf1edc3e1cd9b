"""The linear span of answered sets, kept in reduced row echelon form modulo a prime.

Floating point cannot tell a dependent set from a nearly dependent one, and fractions grow without
bound. Modulo a secret random prime the ranks are the true ones, unless it divides a determinant.
"""

import math
import secrets

import numpy as np

from reticent.core.arrays import Ints


def random_prime() -> int:
    """Below 2**31, so that a product fits 64 bits."""
    while True:
        candidate = 2**30 + secrets.randbelow(2**30)
        if is_modulus(candidate):
            return candidate


def is_modulus(number: int) -> bool:
    """Whether it is a prime of 31 bits."""
    return 2**30 <= number < 2**31 and bool((number % np.arange(2, math.isqrt(number) + 1)).all())


def extended(basis: Ints, vector: Ints, prime: int) -> Ints:
    """The basis with a vector added; the same object if the vector is in its span."""
    weights = vector[(basis != 0).argmax(axis=1)]
    used = np.flatnonzero(weights)
    rest = (vector - (weights[used, None] * basis[used] % prime).sum(axis=0)) % prime
    if not rest.any():
        return basis
    pivot = int((rest != 0).argmax())
    rest = rest * pow(int(rest[pivot]), -1, prime) % prime
    return np.vstack([(basis - basis[:, [pivot]] * rest) % prime, rest])


def isolates_someone(basis: Ints, owners: Ints, prime: int) -> bool:
    """Whether the span holds a vector that is 0 outside the columns of a single person.

    `owners` gives the person who alone fills each column, or -1.
    """
    pivot_owners = owners[(basis != 0).argmax(axis=1)]
    for owner in np.unique(pivot_owners[pivot_owners >= 0]):
        # Such a vector can only combine rows whose pivots are that person's.
        outside = basis[pivot_owners == owner] * (owners != owner)
        independent = outside[:0]
        for row in outside:
            independent = extended(independent, row, prime)
        if len(independent) < len(outside):
            return True
    return False
