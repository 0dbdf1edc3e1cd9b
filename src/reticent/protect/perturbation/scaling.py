"""Multiplicative noise and rounding."""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.errors import listed
from reticent.core.randomness import normal, uniform
from reticent.io.load import TableLike
from reticent.protect.perturbation.grids import require_precision, significant
from reticent.protect.perturbation.subject import Perturbed, Subject


def multiplicative_noise(
    data: TableLike,
    *,
    columns: Sequence[str],
    level: float,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Multiply by a log-normal factor with a mean of 1 and the standard deviation `level`.

    Large values move most; signs and zeros survive. Other arguments are as for `noise`.
    """
    require_number("level", level, least=1e-6, most=10)
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    spread = math.sqrt(math.log1p(level**2))
    digits = 2 - math.floor(math.log10(min(level, 0.1)))
    changed = []
    for name in subject.columns:
        factors = np.exp(spread * normal(subject.people.count) - spread**2 / 2)
        noisy = subject.numbers(name) * factors[subject.people.codes]
        changed.append(pl.Series(name, significant(noisy, digits)))
    trial = subject.trial(changed)
    done = (
        f"{listed(subject.columns)} was multiplied by a log-normal factor with a mean of 1 and a "
        f"standard deviation of {level:g}. Signs and zeros are unchanged."
    )
    repeats = (
        "All rows of a person got the same factor, so averaging them does not remove it. Their "
        "ratios survive: who knows one of a person's values learns the others."
    )
    return subject.result(trial, done, [*trial.on_numbers(), *trial.snapping()], repeats)


def rounding(
    data: TableLike,
    *,
    columns: Sequence[str],
    base: float,
    to: str = "nearest",
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Round to multiples of `base`.

    `to` is "nearest" (halves go up), or "random": up or down with the chances that keep sums
    unbiased. Other arguments are as for `noise`.
    """
    require_number("base", base, least=1e-100, most=1e100)
    require_choice("to", to, ("nearest", "random"))
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    decimals = max(-int(Decimal(str(base)).as_tuple().exponent), 0)
    changed = []
    for name in subject.columns:
        require_precision(name, numbers := subject.numbers(name), base)
        push = uniform(subject.people.count)[subject.people.codes] if to == "random" else 0.5
        multiples = np.floor(np.round(numbers / base, 9) + push)
        changed.append(pl.Series(name, np.round(multiples * base, decimals) + 0.0))
    trial = subject.trial(changed)
    how = "up or down at random to a" if to == "random" else "to the nearest"
    done = f"{listed(subject.columns)} was rounded {how} multiple of {base:g}."
    repeats = "Equal values of one person were rounded alike, so averaging them reveals no more."
    return subject.result(trial, done, trial.on_numbers(), repeats)
