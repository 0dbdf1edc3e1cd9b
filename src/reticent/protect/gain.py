"""A bound on what a reader with a stated prior learns about any sensitive value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from reticent.check.claim import Rule
from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.text import as_text, meaning
from reticent.core.unit import People
from reticent.protect.criteria import TOLERANCE, Criterion, Ruling
from reticent.protect.models import Model, Sensitive
from reticent.protect.tally import Tally

_MOST_BITS = 30
_ROUNDING = 0.011


@dataclass(frozen=True)
class MaxGain(Model):
    """No class makes any value more than `2**bits` times as likely as the reader thought.

    `prior` has the share that the reader expects of each value, and is published with the
    guarantee. Without it, they know the whole input's distribution.
    """

    bits: float
    prior: Mapping[Any, float] | None = None

    def __post_init__(self) -> None:
        require_number("max_gain", self.bits, least=0, most=_MOST_BITS)
        if self.prior is None:
            return
        if not isinstance(self.prior, Mapping):
            raise InputError('prior must give a share to each value, as in {"a": 0.9, "b": 0.1}.')
        for value, share in self.prior.items():
            require_number(f"The prior of {value!r}", share, above=0, most=1)
        if abs((total := math.fsum(self.prior.values())) - 1) > _ROUNDING:
            raise InputError(f"The shares in prior must add up to 1; they add up to {total:g}.")
        if meaning(pl.Series(list(self._stated()))).n_unique() < len(self.prior):
            raise InputError("prior lists one value in two spellings. Keep one of them.")

    def _stated(self) -> dict[str, float]:
        prior = self.prior or {}
        total = math.fsum(prior.values())
        return {
            as_text(pl.Series([value]))[0] or "": share / total for value, share in prior.items()
        }

    def _criterion(self, of: Sensitive, people: People) -> Criterion:
        column = of.column.relabel(meaning(of.column.values))
        values = Tally.of_rows(column.codes, people.weights, column.present)
        ceilings = 2**self.bits * self._expected(column, values)

        def rule(_rows: Ints, tallies: Sequence[Tally]) -> Ruling:
            (values,) = tallies
            excess = np.maximum(values.total_variation(ceilings) - TOLERANCE, 0)
            # Parts within the ceilings add up to a whole within them: the excess has to go.
            return Ruling(excess > 0, values.total * excess)

        return Criterion((values,), rule)

    def _expected(self, column: Encoded, values: Tally) -> Floats:
        if self.prior is None:
            return np.bincount(values.items, values.weights) / max(values.weights.sum(), TOLERANCE)
        stated = self._stated()
        shares = dict(zip(meaning(pl.Series(list(stated))), stated.values(), strict=True))
        expected = np.array([shares.get(value, 0.0) for value in column.values.drop_nulls()])
        if not expected.all():
            raise InputError(
                f"{column.where(int(expected.argmin()))} has a value that prior does not list. "
                "Give it a share, or name it in missing."
            )
        return expected

    def _rule(self, of: Sensitive) -> Rule:
        # The bound implies t-closeness to the prior, which counts as a t if that is the input's.
        ratio = 2.0**self.bits
        t = 1 - 1 / ratio if self.prior is None else 1.0
        return Rule(of.column.name, "t", t, c=ratio, distance="gain", shares=self._stated())

    def _promise(self, columns: str) -> str:
        prior = "knows the whole input's distribution"
        if self.prior is not None:
            prior = "expects " + ", ".join(f"{v!r} {p:.4g}" for v, p in self._stated().items())
        return (
            f"A reader who {prior} gains at most {self.bits:g} bits about any value of {columns}: "
            f"in no class is its share over {2**self.bits:.4g} times what they expect."
        )

    def _setting(self) -> str:
        return f"max_gain = {self.bits:g}"

    def _weaker(self, of: Sensitive) -> Iterator[Self]:
        steps = (tenths / 10 for tenths in (*range(1, 40), *range(40, 105, 5)))
        return (replace(self, bits=bits) for bits in steps if bits > self.bits)
