"""Arrays of fractions that no holder knows, with the usual operators.

They keep 44 bits after the point. Every result must be below 2**38 in size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from reticent.core.arrays import Floats, Ints
from reticent.joint import longs
from reticent.joint.keys import Words
from reticent.joint.longs import Longs
from reticent.joint.shares import Shares, words

BITS = 44
Operand: TypeAlias = "Reals | Floats | float"

_LN_2 = 0.6931471805599453
_SURE, _SQUARINGS = 32, 10


def encoded(numbers: np.ndarray | float) -> Ints:
    """Numbers below 2**19 in size."""
    return np.asarray(np.rint(np.atleast_1d(numbers) * 2.0**BITS), np.int64)


def _public(numbers: Floats | float) -> Longs:
    whole = encoded(numbers)
    return longs.of(words(whole), words(whole >> 63))


@dataclass(frozen=True, eq=False)
class Reals:
    """A public factor must be the same at every holder, to the last bit."""

    shares: Shares
    own: Longs

    __array_ufunc__ = None

    @classmethod
    def known(cls, shares: Shares, numbers: Floats | float) -> "Reals":
        return cls(shares, _public(numbers * shares.party.first))

    @classmethod
    def of(cls, shares: Shares, own: Words) -> "Reals":
        """From shares of `encoded` numbers."""
        return cls(shares, shares.lengthened(own))

    @classmethod
    def whole(cls, shares: Shares, own: Words) -> "Reals":
        """From shares of whole numbers."""
        return cls(shares, longs.times(shares.lengthened(own), _public(1.0)))

    @property
    def short(self) -> Words:
        """Shares of the `encoded` numbers, which must be below 2**19 in size."""
        return np.ascontiguousarray(self.own["low"])

    @property
    def T(self) -> "Reals":  # noqa: N802 - as in NumPy
        return Reals(self.shares, self.own.T)

    def __getitem__(self, places: Any) -> "Reals":
        return Reals(self.shares, self.own[places])

    def __add__(self, other: Operand) -> "Reals":
        return Reals(self.shares, longs.add(self.own, self._shared(other)))

    def __sub__(self, other: Operand) -> "Reals":
        return Reals(self.shares, longs.subtract(self.own, self._shared(other)))

    def __rsub__(self, other: Floats | float) -> "Reals":
        return Reals(self.shares, longs.subtract(self._shared(other), self.own))

    def __mul__(self, other: Operand) -> "Reals":
        if isinstance(other, int):
            return Reals(self.shares, longs.times(self.own, longs.constant(other)))
        if isinstance(other, Reals):
            return self._rounded(self.shares.product("long times", self.own, other.own))
        return self._rounded(longs.times(self.own, _public(other)))

    def __matmul__(self, other: "Reals") -> "Reals":
        return self._rounded(self.shares.product("long matmul", self.own, other.own))

    def negative(self) -> "Reals":
        """1 where a number is below 0, else 0. The numbers must be below 2**19 in size."""
        return Reals.of(self.shares, words(2**BITS) * self.shares.negative(self.short))

    def open(self) -> Floats:
        return self.shares.open_numbers(self.short) / 2.0**BITS

    def _shared(self, other: Operand) -> Longs:
        return (other if isinstance(other, Reals) else Reals.known(self.shares, other)).own

    def _rounded(self, product: Longs) -> "Reals":
        return Reals(self.shares, self.shares.long_shifted(product, BITS))


def polynomial(at: Reals, coefficients: Sequence[float]) -> Reals:
    """The lowest power's coefficient comes first."""
    value = Reals.known(at.shares, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = value * at + coefficient
    return value


def logistic(scores: Reals) -> Reals:
    """1 / (1 + exp(-score)), to ten places."""
    sign = 1 - scores.negative() * 2
    excess = scores * sign - _SURE
    small = (excess * excess.negative() + _SURE) * 0.5**_SQUARINGS
    odds = polynomial(small, [1, -1, 1 / 2, -1 / 6, 1 / 24])
    for _ in range(_SQUARINGS):
        odds = odds * odds
    chance = 1 - odds * 0.5
    for _ in range(4):
        chance = chance * (2 - chance * (odds + 1))
    return (chance - 0.5) * sign + 0.5


def logarithm(shares: Shares, counts: Words, most: int) -> Reals:
    """The natural logarithm of a vector of counts, to eleven places. That of 0 means nothing."""
    powers = np.arange(1, max(2, most.bit_length()))[:, None]
    reached = shares.negative(shares.known(2**powers - 1) - counts)
    scale = shares.known(2**BITS) - (reached << words(BITS - powers)).sum(axis=0)
    # What is left of a count without its power of two lies between 1 and 2.
    rest = Reals.of(shares, shares.times(counts, scale)) * 2 - 3
    series = Chebyshev.interpolate(lambda at: np.log((at + 3) / 2), 15).convert(kind=Polynomial)
    doublings = Reals.of(shares, reached.sum(axis=0) * words(encoded(_LN_2)))
    return polynomial(rest, np.real(series.coef).tolist()) + doublings


def inverse(matrix: Reals, least: float, most: float) -> Reals:
    """Of a symmetric matrix with eigenvalues between these bounds, by Newton and Schulz."""
    unit = np.eye(len(matrix.own))
    guess = Reals.known(
        matrix.shares, unit * (scale := 0.25 ** ((int(most).bit_length() + 2) // 2))
    )
    # Each eigenvalue of matrix @ guess triples until it settles near 2/3, and then goes to 1.
    reached = least * scale
    while reached < 0.6:
        guess, reached = guess @ (unit - matrix @ guess) * 3, 3 * reached * (1 - reached)
    for _ in range(4):
        guess = guess @ (2 * unit - matrix @ guess)
    return guess
