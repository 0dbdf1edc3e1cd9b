"""What sequential patterns, motifs and subgraphs share: each occurs in some records."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Codes, Mask
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_FEATURE_CELLS
from reticent.core.result import Result

Data = TypeVar("Data")


class Matches(NamedTuple):
    frame: pl.DataFrame
    records: int
    holders: Iterator[Mask]
    """For each pattern, the records in which it occurs."""
    record_of: Codes | slice = slice(None)
    """Each row's record, where a record has several rows."""


@dataclass(frozen=True, eq=False, repr=False)
class OccurringPatterns(Result, Generic[Data]):
    table: pl.DataFrame
    total: int
    """The number of records that were mined."""

    @abstractmethod
    def names(self) -> pl.Series:
        """Each pattern as a text, which also names its column in `extend`."""

    @abstractmethod
    def _match(self, data: Data) -> Matches: ...

    def extend(self, data: Data) -> pl.DataFrame:
        """The data as a table, with a column per pattern that says whether it occurs."""
        frame, _, holders, record_of = self._match(data)
        if frame.height * self.table.height > MAX_FEATURE_CELLS:
            raise InputError(
                f"{self.table.height:,} patterns for {frame.height:,} rows are more than "
                f'{MAX_FEATURE_CELLS:,} cells. Keep fewer with rank(by="count", top=...).'
            )
        names = self.names()
        if taken := [name for name in names if name in frame.schema]:
            raise InputError(f"The data already has columns named {listed(taken)}. Rename them.")
        columns = (pl.Series(n, held[record_of]) for n, held in zip(names, holders, strict=True))
        return frame.with_columns(*columns)

    def filter(self, data: Data, *, matching: bool = True) -> pl.DataFrame:
        """The rows in which some pattern occurs; with `matching=False`, the others."""
        frame, records, holders, record_of = self._match(data)
        covered = np.zeros(records, np.bool_)
        for held in holders:
            covered |= held
        return frame.filter(covered[record_of] == matching)

    def evaluate(self, data: Data) -> pl.DataFrame:
        """Each pattern's `count` and `support` in this data."""
        _, records, holders, _ = self._match(data)
        counts = pl.Series("count", map(np.count_nonzero, holders), pl.Int64)
        return pl.DataFrame([self.names(), counts, (counts / max(records, 1)).alias("support")])

    def rank(self, *, by: str, top: int | None = None) -> Self:
        """The same result, or its `top` patterns, ordered by a column, highest first."""
        require_choice("by", by, [c.name for c in self.table if c.dtype.is_numeric()])
        ranked = self.table.sort(by, descending=True, nulls_last=True, maintain_order=True)
        if top is not None:
            require_number("top", top, least=1, whole=True)
            ranked = ranked.head(int(top))
        return replace(self, table=ranked)

    def compare(self, other: Self) -> pl.DataFrame:
        """The patterns of either result, with their support in each; null where not reported."""
        require_same_type(self, other)
        ours, theirs = (pl.DataFrame([one.names(), one.table["support"]]) for one in (self, other))
        both = ours.join(
            theirs, "pattern", "full", suffix="_other", coalesce=True, maintain_order="left_right"
        )
        return both.with_columns(difference=pl.col("support") - pl.col("support_other"))


def require_same_type(result: object, other: object) -> None:
    if not isinstance(other, type(result)):
        kind = type(result).__name__
        raise InputError(f"{kind} can be compared with {kind}, not with {type(other).__name__}.")


def least_count(
    total: int, min_count: int | None, min_support: float | None, top: int | None = None
) -> int:
    """The fewest records in which a pattern must occur."""
    if min_count is None and min_support is None and top is None:
        raise InputError("Say how common a pattern must be, such as with min_count=10.")
    if top is not None:
        require_number("top", top, least=1, whole=True)
    if min_count is not None:
        require_number("min_count", min_count, least=1, whole=True)
    if min_support is not None:
        require_number("min_support", min_support, above=0, most=1)
    # As typed: in floating point, 0.28 x 25 is above 7.
    share = Fraction(str(min_support or 0)).limit_denominator(10**9)
    return min(max(int(min_count or 1), ceil(share * total)), total + 1)
