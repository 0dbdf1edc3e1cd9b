"""Which cells are sensitive, and how unsure of each a reader must stay."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError

FEW_PEOPLE_MARGIN = 0.1
DEFAULT_P_PERCENT = 10


class Margins(NamedTuple):
    """How far below and above its value each cell must be able to lie; 0 if it is not sensitive."""

    below: Floats
    above: Floats


@dataclass(frozen=True)
class Rules:
    counts: bool
    min_count: int
    p_percent: float | None = None
    """None stands for the default, and 0 turns the rule off."""
    dominance: tuple[int, float] | None = None

    def __post_init__(self) -> None:
        require_number("min_count", self.min_count, least=2, whole=True)
        if self.p_percent is None:
            object.__setattr__(self, "p_percent", 0 if self.counts else DEFAULT_P_PERCENT)
        elif self.p_percent != 0 or isinstance(self.p_percent, bool):
            require_number("p_percent, unless it is 0,", self.p_percent, least=1, most=100)
        if self.dominance is not None:
            if not isinstance(self.dominance, tuple | list) or len(self.dominance) != 2:
                raise InputError("dominance is two numbers, n and k, such as 2 and 85.")
            require_number("The n of dominance", self.dominance[0], least=1, whole=True)
            require_number(
                "The k of dominance, a percentage,", self.dominance[1], above=1, most=99.9
            )
        if self.counts and (self.p_percent or self.dominance):
            raise InputError("The p% and dominance rules judge amounts. Name a column to sum.")

    def describe(self) -> str:
        tests = [f"fewer than {self.min_count:g} people contribute to it"]
        if self.p_percent:
            tests.append(
                f"its second largest contributor could work out the largest to {self.p_percent:g}%"
            )
        if self.dominance:
            n, k = self.dominance
            tests.append(f"its {n:g} largest contributors hold over {k:g}% of it")
        return f"A cell that is not empty is sensitive if {', or if '.join(tests)}."

    def margins(self, rows: sparse.csr_array, amounts: sparse.csr_array) -> Margins:
        """Judge cells (rows of the matrices) by what each person (a column) has in them."""
        people, values = np.diff(rows.indptr), amounts.sum(axis=1)
        few = (people > 0) & (people < self.min_count)
        if self.counts:
            # Many rows of few people are an amount too.
            room = np.maximum(self.min_count - people, np.ceil(FEW_PEOPLE_MARGIN * values))
            return Margins(np.zeros(len(values)), np.where(few, room, 0.0))
        margin = np.zeros(len(values))
        if self.p_percent:
            largest = _largest(amounts, 1)
            rest = values - _largest(amounts, 2)
            margin = np.maximum(margin, (self.p_percent * largest - 100 * rest) / 100)
        if self.dominance:
            n, k = self.dominance
            margin = np.maximum(margin, (100 * _largest(amounts, int(n)) - k * values) / k)
        sensitive = few | (margin > 0)
        margin = np.where(few & (margin == 0), FEW_PEOPLE_MARGIN * values, margin)
        # An interval narrower than the last decimal place would hold one possible value.
        return Margins(np.minimum(margin, values), np.where(sensitive, np.maximum(margin, 1), 0))


def _largest(amounts: sparse.csr_array, n: int) -> Floats:
    """The sum of each cell's n largest contributions."""
    sizes = np.diff(amounts.indptr)
    filled = np.flatnonzero(sizes)
    starts, left = amounts.indptr[filled], amounts.data.copy()
    sums = np.zeros(len(sizes))
    for _ in range(min(n, sizes.max(initial=0))):
        best = np.maximum.reduceat(left, starts)
        sums[filled] += best
        ties = np.flatnonzero(left == np.repeat(best, sizes[filled]))
        left[ties[np.searchsorted(ties, starts)]] = 0
    return sums
