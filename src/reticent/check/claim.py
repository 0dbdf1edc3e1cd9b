"""What a release claims, as plain data that can be stored and recounted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import polars as pl

RuleName = Literal["distinct_l", "entropy_l", "probabilistic_l", "recursive_cl", "t"]
Distance = Literal["equal", "ordered", "hierarchy"]
History = Literal["multiset", "set", "person-columns"]
"""What k units must share: all their rows' labels, their distinct ones, or the constant ones."""


@dataclass(frozen=True)
class Rule:
    """One model on one sensitive column."""

    column: str
    name: RuleName
    bound: float
    """The model's l, or its t."""
    c: float = 1.0
    distance: Distance | Literal["gain"] = "equal"
    """With "gain", no value's share of a class may be over `c` times its part of `shares`."""
    ground: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """For t, each input value's rank, or its node on each level below the root."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """For t, the input's distribution, or a reader's stated prior."""

    @property
    def setting(self) -> str:
        """The rule as a recipe states it."""
        if self.distance == "gain":
            return f"max_gain = {math.log2(self.c):g}"
        return f"{self.name} = {self.bound:g}"

    @property
    def stated_prior(self) -> Mapping[str, float]:
        """A gain over the input's own distribution implies a t below 1; over a stated one, none."""
        return self.shares if self.distance == "gain" and self.bound == 1 else {}


@dataclass(frozen=True)
class Claim:
    """What holds for one table."""

    columns: tuple[str, ...]
    quasi: tuple[str, ...]
    k: int
    one_row_per_person: bool
    rules: tuple[Rule, ...] = ()
    keys: Mapping[str, str] = field(default_factory=dict)
    """Each pseudonym column's key. Equal cells under one key join rows, in any tables."""
    history: History | None = None
    """Set where a reader can join rows, or match them across releases."""

    def public(self) -> Self:
        """Without what was learnt from the input, which includes dropped rows."""
        return replace(self, rules=tuple(replace(r, ground={}, shares={}) for r in self.rules))


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table as it was written, with its claim."""

    name: str
    claim: Claim
    frame: pl.DataFrame
    people: pl.DataFrame | None = None
    """Each row's `person` and `weight`; None where every row is a person of its own."""
