"""The l-diversity models: a class must hold varied sensitive values."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from reticent.check.claim import Rule, RuleName
from reticent.core.arguments import require_number
from reticent.core.arrays import Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.text import PLACEHOLDERS, meaning
from reticent.core.unit import People
from reticent.protect._diversity import widest_held
from reticent.protect.criteria import TOLERANCE, Criterion, Ruling, both, repeat_visitors
from reticent.protect.models import Model, Sensitive
from reticent.protect.tally import Tally


class _Diversity(Model):
    key: ClassVar[RuleName]
    l: float

    @abstractmethod
    def _diverse(self, values: Tally) -> Mask: ...

    def _criterion(self, of: Sensitive, people: People) -> Criterion:
        # "HIV" beside "hiv" is no diversity; nor beside a "?" that was not declared as missing.
        column = of.column.relabel(meaning(of.column.values))
        as_given = self._on_values(column, people)
        if not (empty := column.values.is_in(PLACEHOLDERS)).any():
            return as_given
        real = column.relabel(column.values.set(empty.fill_null(False), None))
        return both(as_given, self._on_values(real, people))

    def _on_values(self, column: Encoded, people: People) -> Criterion:
        values = Tally.of_rows(column.codes, people.weights, column.present)
        sharing: tuple[Tally, ...] = ()
        all_share = None
        if not people.one_row_each and self.l > 1:
            sharing, all_share = _shared_value_test(column, people)

        def rule(_rows: Ints, tallies: Sequence[Tally]) -> Ruling:
            values = tallies[0]
            fails = ~self._diverse(values)
            if all_share:
                fails |= all_share(*tallies[1:])
            # Each of these models needs l distinct values, which no part of a class can gain.
            return Ruling(fails & (values.total > 0), values.total * (values.distinct < self.l))

        return Criterion((values, *sharing), rule)

    def _rule(self, of: Sensitive) -> Rule:
        return Rule(of.column.name, self.key, float(self.l))

    def _setting(self) -> str:
        return f"{self.key} = {self.l:g}"

    def _weaker(self, of: Sensitive) -> Iterator[Self]:
        start = min(math.ceil(self.l) - 1, len(of.column.values))
        steps: list[float] = list(range(start, 1, -1))
        if self.key in ("entropy_l", "probabilistic_l"):
            steps += [tenths / 10 for tenths in range(19, 10, -1) if tenths / 10 < self.l]
        for l in steps:
            yield replace(self, l=l)  # type: ignore[type-var]


def _shared_value_test(
    column: Encoded, people: People
) -> tuple[tuple[Tally, ...], Callable[..., Mask]]:
    """Tallies and a test for classes in which everyone has one value, whatever else they have."""
    ones = np.ones(len(column))
    pairs, pair_codes = np.unique(
        column.codes.astype(np.int64) * (people.count + 1)
        + np.where(people.rows.take(people.codes) > 1, people.codes + 1, 0),
        return_inverse=True,
    )
    value_of = (pairs // (people.count + 1)).astype(np.int32)
    # People with one row are pooled as person 0, so there the weight counts people.
    pooled = pairs % (people.count + 1) == 0

    def all_share(holders: Tally, repeats: Tally) -> Mask:
        rows, most = widest_held(
            holders.groups, holders.items, holders.weights, holders.size, value_of, pooled
        )
        return most >= rows - repeats.total + repeats.distinct

    holders = Tally.of_rows(pair_codes.astype(np.int32), ones, column.present)
    return (holders, repeat_visitors(people, column.present)), all_share


@dataclass(frozen=True)
class DistinctL(_Diversity):
    """Every class holds at least `l` different values."""

    key = "distinct_l"
    l: int

    def __post_init__(self) -> None:
        require_number("The l of distinct l-diversity", self.l, least=1, whole=True)

    def _diverse(self, values: Tally) -> Mask:
        return values.distinct >= self.l

    def _promise(self, columns: str) -> str:
        return f"Every class holds at least {self.l:g} different values of {columns}, or none."


@dataclass(frozen=True)
class EntropyL(_Diversity):
    """Every class's values have an entropy of at least ln `l`."""

    key = "entropy_l"
    l: float

    def __post_init__(self) -> None:
        require_number("The l of entropy l-diversity", self.l, least=1)

    def _diverse(self, values: Tally) -> Mask:
        return values.entropy() >= math.log(self.l) - TOLERANCE

    def _promise(self, columns: str) -> str:
        return (
            f"In every class, {columns} is as hard to guess as one of {self.l:g} equally "
            "likely values (entropy l-diversity)."
        )


@dataclass(frozen=True)
class ProbabilisticL(_Diversity):
    """No value has more than 1/`l` of a class."""

    key = "probabilistic_l"
    l: float

    def __post_init__(self) -> None:
        require_number("The l of probabilistic l-diversity", self.l, least=1)

    def _diverse(self, values: Tally) -> Mask:
        return values.largest * self.l <= values.total * (1 + TOLERANCE)

    def _promise(self, columns: str) -> str:
        return f"No value of {columns} has a share above 1/{self.l:g} in any class."


@dataclass(frozen=True)
class RecursiveCL(_Diversity):
    """A class's commonest value is less than `c` times all from the `l`-th commonest down."""

    key = "recursive_cl"
    c: float
    l: int

    def __post_init__(self) -> None:
        require_number("The c of recursive (c, l)-diversity", self.c, above=0)
        require_number("The l of recursive (c, l)-diversity", self.l, least=1, whole=True)

    def _diverse(self, values: Tally) -> Mask:
        tail = values.total - values.heaviest(int(self.l) - 1)
        return (values.distinct >= self.l) & (values.largest * (1 + 10 * TOLERANCE) < self.c * tail)

    def _rule(self, of: Sensitive) -> Rule:
        return replace(super()._rule(of), c=float(self.c))

    def _promise(self, columns: str) -> str:
        return (
            f"In every class, the commonest value of {columns} is less than {self.c:g} times as "
            f"frequent as all values together that are not among the {self.l - 1:g} commonest "
            "(recursive diversity)."
        )

    def _setting(self) -> str:
        return f"recursive_cl = [{self.c:g}, {self.l:g}]"

    def _weaker(self, of: Sensitive) -> Iterator[Self]:
        yield from super()._weaker(of)
        for doublings in range(1, 12):
            yield replace(self, c=self.c * 2**doublings, l=min(self.l, 2))


DEFAULT_MODEL = DistinctL(2)
"""For a sensitive column with no model of its own: no class gives one value away outright."""
