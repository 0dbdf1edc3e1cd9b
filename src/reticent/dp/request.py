"""A query as far as it follows from the schema: its groups, its parts and its cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, TypedDict, Unpack, cast

import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.limits import MAX_NOISY_TOTALS, MAX_PRIVATE_BINS
from reticent.dp.columns import Bounded, Listed, Unlisted
from reticent.dp.cost import Cost
from reticent.dp.filters import Condition, Where, conditions
from reticent.dp.mechanisms import Allowance, Noise
from reticent.dp.schema import Schema

Names: TypeAlias = str | Sequence[str]
Kind: TypeAlias = Literal["count", "people", "sum", "mean", "variance", "quantile"]

RANK_UNITS = 10_000
"""Quantiles are given to this many parts, so that their scores are whole numbers."""


class Asked(TypedDict, total=False):
    """The keyword arguments of `query` that say what is wanted."""

    by: Names
    bins: Mapping[str, int] | None
    where: Where
    count: bool
    people: bool
    sum: Names
    mean: Names
    variance: Names
    median: Names
    quantiles: Mapping[str, float | Sequence[float]] | None


class Statistic(NamedTuple):
    kind: Kind
    column: str = ""
    rank: int = 0

    @property
    def name(self) -> str:
        if self.kind != "quantile":
            return f"{self.column}_{self.kind}" if self.column else self.kind
        middle = 2 * self.rank == RANK_UNITS
        return f"{self.column}_{'median' if middle else f'p{100 * self.rank / RANK_UNITS:g}'}"


@dataclass(frozen=True, eq=False)
class Request:
    schema: Schema
    by: tuple[str, ...]
    bins: dict[str, int]
    where: tuple[Condition, ...]
    statistics: tuple[Statistic, ...]
    offered: Cost

    @property
    def columns(self) -> tuple[str, ...]:
        used = [*self.by, *(c.column for c in self.where), *(s.column for s in self.statistics)]
        return tuple(dict.fromkeys(filter(None, used)))

    @cached_property
    def keys(self) -> dict[str, pl.Series]:
        """The groups of each `by` column whose groups are public."""
        columns = {name: self.schema.column(name) for name in self.by}
        return {
            name: column.labels
            if isinstance(column, Listed)
            else column.bin_labels(self.bins.get(name))
            for name, column in columns.items()
            if not isinstance(column, Unlisted)
        }

    @property
    def thresholded(self) -> bool:
        return len(self.keys) < len(self.by)

    @property
    def public_groups(self) -> int:
        return math.prod(map(len, self.keys.values()))

    @property
    def groups_per_person(self) -> int:
        most = self.schema.most_rows
        return most if self.thresholded else min(most, self.public_groups)

    @cached_property
    def shares(self) -> dict[Statistic, float]:
        """What is measured, with its share of the budget for statistics.

        A variance needs the mean, and a mean tells the sum at no further cost. A quantile counts
        twice, since its interval must be paid for.
        """
        means = {s.column for s in self.statistics if s.kind in ("mean", "variance")}
        parts = [s for s in self.statistics if s.kind != "sum" or s.column not in means]
        parts += [Statistic("mean", column) for column in sorted(means)]
        weights = {part: 2 if part.kind == "quantile" else 1 for part in parts}
        return {part: weight / sum(weights.values()) for part, weight in weights.items()}

    @cached_property
    def for_statistics(self) -> Cost:
        if self.thresholded:
            return Cost(self.offered.epsilon / 2)
        # Gaussian noise pays only for many parts. Otherwise the delta stays in the ledger.
        share = min(self.shares.values())
        return min(
            (Cost(self.offered.epsilon), self.offered),
            key=lambda cost: Allowance(cost).noise(share=share, l1=RANK_UNITS).half_width(),
        )

    @property
    def for_groups(self) -> Cost:
        """The epsilon of the noise on each unlisted group's number of people."""
        return Cost(self.offered.epsilon / 2)

    @property
    def cost(self) -> Cost:
        return self.offered if self.thresholded else self.for_statistics

    @property
    def group_noise(self) -> Noise:
        return Allowance(self.for_groups).noise(share=1, l1=self.groups_per_person)

    @property
    def threshold(self) -> int | None:
        """The noisy number of people at which an unlisted group is shown.

        The groups that one person alone makes reach it with a chance of at most delta in all.
        """
        if not self.thresholded:
            return None
        return 1 + self.group_noise.exceeded(float(self.offered.delta) / self.groups_per_person)

    @property
    def headers(self) -> list[str]:
        ends = ("", "_low", "_high")
        return [*self.by, *(part.name + end for part in self.statistics for end in ends)]

    @property
    def blank(self) -> pl.DataFrame:
        """A table with the answer's headers, size and labels, as far as those are public."""
        rows = pl.int_range(0 if self.thresholded else self.public_groups, eager=True)
        labels = {name: keys[rows % len(keys)] for name, keys in self.keys.items()}
        return pl.DataFrame({name: labels.get(name, rows) for name in self.headers})

    def bounds(self, statistic: Statistic) -> Bounded:
        column = self.schema.column(statistic.column)
        if not isinstance(column, Bounded):
            raise InputError(
                f"The {statistic.kind} of {statistic.column!r} needs `bounds` in the schema; it "
                "has `values`. Group by it instead."
            )
        if column.date_format and statistic.kind in ("sum", "variance"):
            raise InputError(f"Dates have no {statistic.kind}. Leave out {statistic.column!r}.")
        return column

    def __str__(self) -> str:
        by = f" by {', '.join(self.by)}" if self.by else ""
        where = f" where {' and '.join(c.text for c in self.where)}" if self.where else ""
        return ", ".join(statistic.name for statistic in self.statistics) + by + where


def request_of(schema: Schema, offered: Cost, **asked: Unpack[Asked]) -> Request:
    """Check a query against the schema, before any row is read."""
    if unknown := asked.keys() - Asked.__optional_keys__:
        raise InputError(f"A query has no argument {listed(unknown)}.")
    by = schema.resolve_all(names(asked.get("by")))
    bins = _bins(schema, by, asked.get("bins") or {})
    where = conditions(() if asked.get("where") is None else asked["where"], schema)
    request = Request(schema, by, bins, where, _statistics(schema, asked), offered)
    for statistic in request.statistics:
        if statistic.column:
            request.bounds(statistic)
    shown = request.headers
    if clashing := {name for name in shown if shown.count(name) > 1}:
        raise InputError(f"The answer would have two columns {listed(clashing)}. Ask for less.")
    if request.thresholded and not offered.delta:
        unlisted = listed(name for name in by if name not in request.keys)
        raise InputError(
            f"The schema does not list the values of {unlisted}. Finding them privately needs a "
            "delta, such as 1e-8, here and in the ledger."
        )
    if (
        not request.thresholded
        and 2 * request.public_groups * len(request.shares) > MAX_NOISY_TOTALS
    ):
        raise InputError(
            f"{request.public_groups:,} groups need more than {MAX_NOISY_TOTALS:,} noisy totals. "
            "Group by fewer columns."
        )
    return request


def _bins(schema: Schema, by: Sequence[str], given: object) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise InputError("bins must map a column to a number of bins, as {'age': 5} does.")
    bins = {}
    for name, number in given.items():
        if not isinstance(number, int | float):
            raise PrivacyError(
                f"The bins of {name!r} must be a number of equal bins. Edges such as quantiles are "
                "real values of the rows; public edges go in the schema, as `bins`."
            )
        require_number("bins", number, least=1, most=MAX_PRIVATE_BINS, whole=True)
        if schema.resolve(name) not in by or not isinstance(schema.column(name), Bounded):
            raise InputError(
                f"Bins are for a column with `bounds` that is grouped by, not {name!r}."
            )
        bins[schema.resolve(name)] = int(number)
    return bins


def _statistics(schema: Schema, asked: Asked) -> tuple[Statistic, ...]:
    found = [Statistic(kind) for kind in ("count", "people") if asked.get(kind)]
    for kind in ("sum", "mean", "variance"):
        columns = cast(Names | None, asked.get(kind))
        found += [Statistic(kind, name) for name in schema.resolve_all(names(columns))]
    quantiles = asked.get("quantiles") or {}
    if not isinstance(quantiles, Mapping):
        raise InputError("quantiles must map a column to shares, as {'cost': [0.1, 0.9]} does.")
    for name, shares in [*((name, 0.5) for name in names(asked.get("median"))), *quantiles.items()]:
        for share in shares if isinstance(shares, Sequence) else [shares]:
            require_number("A quantile", share, least=1 / RANK_UNITS, most=1 - 1 / RANK_UNITS)
            found.append(Statistic("quantile", schema.resolve(name), round(share * RANK_UNITS)))
    if not found:
        raise InputError("Ask for at least one of count, people, sum, mean, variance and median.")
    return tuple(dict.fromkeys(found))
