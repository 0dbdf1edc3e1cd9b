"""What a method of protection is asked, and what it answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from reticent.check.release import Truth
from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.unit import People
from reticent.engine.counted import repeats_of, rows_by
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.hierarchies.ladder import Ladder
from reticent.protect.criteria import Judge, k_people
from reticent.protect.models import Sensitive
from reticent.protect.tally import Census

MEAN_METHODS = ("microaggregation", "tree")
METHODS = ("global", "local", "ranges", *MEAN_METHODS)


def share_of(share: float, rows: int) -> int:
    """Rounded down, through the decimal text: in binary, 0.29 * 100 is 28.999..."""
    return math.floor(Fraction(str(share)) * rows)


@dataclass(frozen=True)
class Standard:
    """The `[privacy]` settings that every method shares."""

    k: int = 11
    max_dropped: float = 0.05
    method: str = "global"
    objective: str = "loss"
    time_limit: float = 60

    def __post_init__(self) -> None:
        require_number("k", self.k, least=1, most=2**31, whole=True)
        require_number("max_dropped (a share: 0.05 is 5%)", self.max_dropped, least=0, most=1)
        require_choice("method", self.method, METHODS)
        require_choice("objective", self.objective, ("loss", "discernibility"))
        require_number("time_limit", self.time_limit, above=0)
        if self.method != "global" and self.objective != "loss":
            raise InputError(
                f'objective = "{self.objective}" is for method = "global" only. Remove one of them.'
            )


@dataclass(frozen=True, eq=False)
class QuasiColumn:
    whole_ladder: Ladder
    importance: float = 1
    min_level: int = 0
    max_level: int | None = None
    hierarchy: HierarchyLike = None
    """As the user gave it: a file also has leaves that no row holds."""

    @property
    def name(self) -> str:
        return self.whole_ladder.column.name

    @cached_property
    def ladder(self) -> Ladder:
        """The levels that may be used; its first is `min_level`."""
        ladder = self.whole_ladder.up_to(self.max_level)
        return replace(ladder, levels=ladder.levels[self.min_level :])


@dataclass(frozen=True, eq=False)
class DropCap:
    """No group, that is no value of the column, may lose more than a share of its rows."""

    groups: Encoded
    share: float


@dataclass(frozen=True, eq=False)
class Problem:
    """One table to protect."""

    people: People
    quasi: tuple[QuasiColumn, ...]
    sensitive: tuple[Sensitive, ...]
    standard: Standard
    caps: tuple[DropCap, ...] = ()
    eligible: Mask | None = None
    """The rows that may be released, if not all. The others count as loss, not as dropped."""
    budget: int | None = None
    """How many rows may be dropped, where that is not the standard's share of the eligible."""

    @property
    def repeats(self) -> Ints | None:
        """Where the table is a frequency set, the rows that each of its lines stands for."""
        return repeats_of(self.people)

    @cached_property
    def rows_in(self) -> int:
        return len(self.people.codes) if self.repeats is None else int(self.repeats.sum())

    def rows_of(self, chosen: Mask) -> int:
        return int(np.count_nonzero(chosen) if self.repeats is None else self.repeats @ chosen)

    @cached_property
    def candidates(self) -> Mask:
        return np.ones(len(self.people.codes), np.bool_) if self.eligible is None else self.eligible

    @cached_property
    def allowance(self) -> int:
        """How many eligible rows may be dropped. An empty table is never a release."""
        rows = self.rows_of(self.candidates)
        if self.budget is not None:
            return min(self.budget, rows)
        return min(share_of(self.standard.max_dropped, rows), max(rows - 1, 0))

    @cached_property
    def judge(self) -> Judge:
        criteria = (each.criterion(self.people) for each in self.sensitive)
        return Judge(
            len(self.people.codes), (k_people(int(self.standard.k), self.people), *criteria)
        )

    def census(self) -> Census:
        """Every row as a group of its own, which is empty unless the row is eligible."""
        everyone = self.judge.census()
        if self.repeats is not None:
            everyone = replace(everyone, rows=self.repeats)
        return everyone if self.eligible is None else everyone.only(self.eligible)

    def tolerates(self, kept: Mask) -> bool:
        """Whether the rows that are dropped stay within `max_dropped` and every group's cap."""
        dropped = self.candidates & ~kept
        for cap in self.caps:
            size = len(cap.groups.values)
            lost = rows_by(cap.groups.codes, size, self.repeats, dropped)
            held = rows_by(cap.groups.codes, size, self.repeats, self.candidates)
            if (lost > cap.share * held + 1e-9).any():
                return False
        return self.rows_of(dropped) <= self.allowance


@dataclass(frozen=True, eq=False)
class Recoded:
    """A method's answer for one table."""

    labels: tuple[Encoded, ...]
    """For each quasi column, a label for every input row, dropped or not."""
    kept: Mask
    levels: Mapping[str, int]
    """Empty where the method has no single level for a column."""
    descriptions: Mapping[str, str]
    """What a reader sees in each quasi column. These are shared, so they name no value."""
    column_losses: Mapping[str, float]
    truths: Mapping[str, Truth]
    """For the checker: how to tell that a label is true of the value that it replaces."""


@dataclass(frozen=True, eq=False)
class Recoding:
    """A method's answer for all tables."""

    tables: tuple[Recoded, ...]
    optimal: bool
