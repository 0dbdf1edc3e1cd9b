"""What one randomized answer can give away: rho1-to-rho2 breaches and amplification."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.report.words import count, number, percent
from reticent.risk.randomizers import Transition, spelled


@dataclass(frozen=True, eq=False, repr=False)
class Breaches(Result):
    """`table` has each breach: the true `value`, the answer `shown`, `prior` and `posterior`."""

    table: pl.DataFrame
    rho1: float
    rho2: float
    amplification: float
    ruled_out: bool
    """Whether the amplification excludes a breach for every property and every prior."""

    def summary(self) -> str:
        jump = f"from at most {percent(self.rho1)} to at least {percent(self.rho2)}"
        lead = f"An answer changes the odds by a factor of at most {number(self.amplification)}"
        if self.ruled_out:
            return f"{lead}, so no belief can go {jump}, whatever the reader knew."
        found = count(self.table.height, "pair")
        return (
            f"{lead}. For {found} of true and shown value, the belief for or against the value "
            f"goes {jump}; a reader with other knowledge may gain more."
        )


def amplification(transition: Transition) -> float:
    """The largest ratio of two true values' chances of giving the same answer."""
    most, least = transition.matrix.max(axis=0), transition.matrix.min(axis=0)
    with np.errstate(divide="ignore"):
        return float((most[most > 0] / least[most > 0]).max())


def breaches(
    transition: Transition, *, prior: Mapping[Any, float], rho1: float = 0.1, rho2: float = 0.5
) -> Breaches:
    """Find the answers that lift the belief in a value, or against it, from rho1 to rho2.

    Args:
        transition: How answers were randomized.
        prior: Each true value's share or count, as the reader knows them beforehand.
        rho1: A belief up to this is slight.
        rho2: A belief from this up is a breach.
    """
    require_number("rho1", rho1, above=0, most=1)
    require_number("rho2", rho2, above=rho1, most=1)
    for weight in prior.values():
        require_number("A share of the prior", weight, least=0)
    weights = dict(zip(spelled(list(prior)), prior.values(), strict=True))
    if not set(weights) <= set(transition.values) or not sum(weights.values()):
        raise InputError("The prior must give shares to values of the transition, and no others.")
    before = np.array([weights.get(value, 0) for value in transition.values], np.float64)
    before = before[:, None] / before.sum()
    joint = before * transition.matrix
    with np.errstate(invalid="ignore"):
        after = joint / joint.sum(axis=0)
    upward = (before <= rho1) & (after >= rho2)
    downward = (1 - before <= rho1) & (1 - after >= rho2)
    true, shown = np.nonzero(upward | downward)
    values = pl.Series(transition.values)
    table = pl.DataFrame(
        {
            "value": values.gather(true),
            "shown": values.gather(shown),
            "prior": before[true, 0],
            "posterior": after[true, shown],
        }
    )
    factor = amplification(transition)
    return Breaches(table, rho1, rho2, factor, factor * rho1 * (1 - rho2) < rho2 * (1 - rho1))
