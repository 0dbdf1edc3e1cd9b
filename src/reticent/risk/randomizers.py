"""The public description of a randomization: all that a recipient, or an attacker, needs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_RANDOMIZED_VALUES
from reticent.core.text import as_text

_ROOT_2, _ROOT_3 = math.sqrt(2), math.sqrt(3)
_REACH = {"normal": 6.0, "uniform": _ROOT_3, "laplace": 14.0}


@dataclass(frozen=True)
class Noise:
    """Additive noise with a mean of 0.

    Args:
        sd: Its standard deviation.
        distribution: "normal", "uniform" or "laplace".
        levels: Where people chose their own level: each multiple of `sd`, with its share of rows.
    """

    sd: float
    distribution: str = "normal"
    levels: tuple[tuple[float, float], ...] = ((1.0, 1.0),)

    def __post_init__(self) -> None:
        require_number("sd", self.sd, least=1e-100, most=1e100)
        require_choice("distribution", self.distribution, _REACH)

    @classmethod
    def uniform(cls, half_width: float) -> Self:
        """Noise spread evenly from -half_width to half_width."""
        require_number("half_width", half_width, above=0)
        return cls(half_width / _ROOT_3, "uniform")

    @property
    def overall_sd(self) -> float:
        return self.sd * math.sqrt(sum(level**2 * share for level, share in self.levels))

    @property
    def reach(self) -> float:
        """How far the noise moves a value, but for a few in a billion."""
        return _REACH[self.distribution] * self.sd * max(level for level, _ in self.levels)

    def cdf(self, at: Floats) -> Floats:
        total = np.zeros(np.shape(at))
        for level, share in self.levels:
            total += share * (self._unit_cdf(at / (level * self.sd)) if level else at >= 0)
        return total

    def _unit_cdf(self, at: Floats) -> Floats:
        if self.distribution == "uniform":
            return np.clip(0.5 + at / (2 * _ROOT_3), 0, 1)
        if self.distribution == "laplace":
            return np.asarray(0.5 - np.sign(at) * np.expm1(-np.abs(at) * _ROOT_2) / 2)
        from scipy.special import ndtr

        return np.asarray(ndtr(at))


@dataclass(frozen=True, eq=False)
class Transition:
    """`matrix[i, j]` is the chance that the true `values[i]` is shown as `values[j]`."""

    values: tuple[str, ...]
    matrix: Floats

    def __post_init__(self) -> None:
        size = len(self.values)
        require_values(self.values)
        if self.matrix.shape != (size, size) or not (self.matrix >= 0).all():
            raise InputError("A transition needs a chance from 0 to 1 for each pair of values.")
        if not np.allclose(self.matrix.sum(axis=1), 1, atol=1e-9, rtol=0):
            raise InputError("In a transition, the chances of each true value must add up to 1.")

    @classmethod
    def of(cls, chances: Mapping[Any, Mapping[Any, float]]) -> Self:
        """From `{true: {shown: chance}}`. A pair that is left out has no chance."""
        rows = list(chances.values()) if isinstance(chances, Mapping) else [None]
        if not all(
            isinstance(row, Mapping)
            and set(row) <= set(chances)
            and all(isinstance(chance, Real) for chance in row.values())
            for row in rows
        ):
            raise InputError("A matrix reads {true: {shown: chance}}, with a row for every value.")
        matrix = [[row.get(shown, 0) for shown in chances] for row in chances.values()]
        return cls(spelled(list(chances)), np.array(matrix, np.float64))

    @classmethod
    def response(cls, values: Sequence[Any], truth: float, shares: Floats | None = None) -> Self:
        """Tell the truth with the chance `truth`, or else draw a value: evenly, or by `shares`."""
        require_number("truth", truth, least=0, most=1)
        require_values(texts := spelled(values))
        drawn = np.full(len(texts), 1 / len(texts)) if shares is None else shares
        return cls(texts, truth * np.eye(len(texts)) + (1 - truth) * drawn)

    def places(self, column: Encoded) -> Ints:
        """Each cell's position in `values`, and -1 for a blank."""
        known = {value: at for at, value in enumerate(self.values)} | {None: -1}
        found = [known.get(value) for value in column.values]
        if None in found:
            raise InputError(
                f"{column.where(found.index(None))}: this is not among the listed values. Add it "
                "to them, or list it under `missing`."
            )
        return np.array(found, np.int64).take(column.codes)


def spelled(values: Sequence[Any]) -> tuple[str, ...]:
    """Values as a table's cells would spell them."""
    return tuple(
        value.strip() if isinstance(value, str) else as_text(pl.Series([value])).item()
        for value in values
    )


def require_values(values: Sequence[str]) -> None:
    if (
        not 2 <= len(values) <= MAX_RANDOMIZED_VALUES
        or len(set(values)) < len(values)
        or not all(values)
    ):
        raise InputError(
            f"Answers are randomized among 2 to {MAX_RANDOMIZED_VALUES:,} different values, none "
            f"blank; there are {len(values):,}. List the possible ones, or use noise for numbers."
        )
