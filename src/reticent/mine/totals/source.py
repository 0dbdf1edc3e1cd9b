"""What a learner asks, and what it gets back.

A learner's requests follow from its arguments and from earlier answers alone. So parties that each
run it, and get the same answers, make the same requests in the same order.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TOTALS

Data = TypeVar("Data")

ONE = 2**30
"""What 1 reads as in totals of fractions. Each row's terms are rounded before they are added."""


@dataclass(frozen=True)
class Request(Generic[Data]):
    """Totals of a vector of whole numbers that each row has of its own."""

    name: str
    """What is totalled, in words that hold no data."""
    size: int
    tally: Callable[[Data], Ints]
    """The `size` totals over some rows. Tallies of separate rows add up."""
    l1: float
    """No row's vector is longer than this, as a sum of absolute values."""
    l2: float
    """Nor than this, as a Euclidean length."""
    share: float = 1.0
    """This request's part of the learner's work. A learner's shares add up to at most 1."""

    def __post_init__(self) -> None:
        if self.size > MAX_TOTALS:
            raise InputError(
                f"The {self.name} need more than {MAX_TOTALS:,} totals. Use fewer columns or "
                "values, or ask for a smaller result."
            )


class Totals(NamedTuple):
    values: Ints
    error: float = 0.0
    """How far each value typically is from the truth: 0 if they are exact."""


class Source(Protocol[Data]):
    def total(self, request: Request[Data]) -> Totals:
        """The request's tally over all rows, wherever they are."""


@dataclass(frozen=True)
class Exact(Generic[Data]):
    """The source of one holder's own `Records` or `Baskets`."""

    data: Data

    def total(self, request: Request[Data]) -> Totals:
        return Totals(request.tally(self.data))


def counting(
    name: str, size: int, tally: Callable[[Data], Ints], *, per_row: int, share: float = 1.0
) -> Request[Data]:
    """A request for counts, of which a row adds 1 to at most `per_row`."""
    return Request(name, size, tally, per_row, math.sqrt(per_row), share)


def summing(
    name: str, size: int, tally: Callable[[Data], Ints], *, l1: float, l2: float, share: float = 1.0
) -> Request[Data]:
    """A request for sums of `fixed` fractions, whose lengths are given as before rounding."""
    return Request(name, size, tally, l1 * ONE + size, l2 * ONE + math.sqrt(size), share)


def fixed(fractions: Floats) -> Ints:
    return np.rint(fractions * ONE).astype(np.int64)
