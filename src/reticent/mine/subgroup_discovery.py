"""Subgroup discovery: the groups of rows in which a target is unusual."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Floats, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SUBGROUP_BINS, MAX_SUBGROUP_LENGTH, MAX_SUBGROUPS
from reticent.core.table import Table
from reticent.core.threads import mapped
from reticent.io.load import TableLike, load
from reticent.mine.conditions import Condition, holds_numbers, numbers_of
from reticent.mine.occurring import Matches, OccurringPatterns, least_count
from reticent.mine.subgroup_search import Aim, best_subgroups, choices_of
from reticent.mine.targets import chosen_positive, is_positive, usual_positive

_SCHEMA = pl.Schema({"conditions": pl.List(pl.String), "count": pl.Int64(), "mean": pl.Float64()})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Subgroups(OccurringPatterns[TableLike]):
    """`table` has each subgroup's `conditions`, `count`, `support`, target `mean` and `quality`."""

    target: str
    positive: object
    """The class whose share is the mean, or None for a target of numbers."""
    mean: float
    """The target's mean over all rows."""
    direction: Literal["higher", "lower"]
    size_weight: float
    conditions: Mapping[str, Condition]
    """What each text in `table` means."""
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    notes: tuple[str, ...] = ()

    def summary(self) -> str:
        what = f"the mean of {self.target}"
        if self.positive is not None:
            what = f"the share of {self.target} = {self.positive}"
        found = (
            f"{self.table.height:,} subgroups in which {what} is {self.direction} than its "
            f"{self.mean:.4g} over all {self.total:,} rows."
        )
        return "\n".join([found, *self.notes])

    def names(self) -> pl.Series:
        return self.table["conditions"].list.join(" and ").alias("pattern")

    def outcomes(self, data: TableLike) -> Floats:
        """Each row's target as a number, or NaN."""
        return _outcomes(self._load(data).column(self.target), self.positive)

    def evaluate(self, data: TableLike) -> pl.DataFrame:
        """Each subgroup's measures in this data, such as rows that were held out."""
        table = self._load(data)
        outcomes = _outcomes(table.column(self.target), self.positive)
        known = ~np.isnan(outcomes)
        inside = (outcomes[rows & known] for rows in self._covers(table))
        sizes = [(len(own), own.mean() if len(own) else None) for own in inside]
        texts = self.table["conditions"].to_list()
        rows = [(own, *size) for own, size in zip(texts, sizes, strict=True)]
        mean = outcomes[known].mean() if known.any() else 0
        return _measured(rows, int(known.sum()), mean, self.direction, self.size_weight)

    def _load(self, data: TableLike) -> Table:
        return load(data, missing=self.missing, sheet=self.sheet)

    def _covers(self, table: Table) -> Iterator[Mask]:
        @cache
        def meeting(text: str) -> Mask:
            return self.conditions[text].rows(table.column(self.conditions[text].column))

        for texts in self.table["conditions"].to_list():
            yield np.logical_and.reduce([meeting(text) for text in texts])

    def _match(self, data: TableLike) -> Matches:
        table = self._load(data)
        return Matches(table.frame, len(table), self._covers(table))


def subgroups(
    data: TableLike,
    *,
    target: str,
    positive: str | int | bool | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    top: int = 10,
    max_length: int = 3,
    min_count: int = 5,
    min_support: float | None = None,
    direction: Literal["higher", "lower"] = "higher",
    size_weight: float = 0.5,
    bins: int = 5,
    redundant: bool = False,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Subgroups:
    """Find the groups of rows in which a target is most unusual. The search is exact.

    A subgroup's quality is its support to the power `size_weight`, times the distance of its mean
    target from that of all rows.

    Args:
        data: A table, or its path.
        target: A column of numbers or of classes. Rows where it is missing are left out.
        positive: The class whose share is measured. In a column of yes and no, it is yes.
        columns: The columns that give conditions. By default, all but the target.
        ignore: Columns that give none.
        categorical: Columns whose numbers are codes, to be matched and not cut.
        top: The number of subgroups.
        max_length: The most conditions in one.
        min_count: The fewest rows in one.
        min_support: The same as a share of all rows.
        direction: Whether the target should be "higher" or "lower" than usual.
        size_weight: From 0 to 1: how much size counts. 1 gives the weighted relative accuracy.
        bins: The number of about equal parts into which a column of numbers is cut.
        redundant: True also keeps a subgroup that is as good without one of its conditions.
        missing: Codes that stand for no value, besides the empty cell.
        sheet: The sheet of a workbook.
    """
    require_choice("direction", direction, ("higher", "lower"))
    require_number("top", top, least=1, most=MAX_SUBGROUPS, whole=True)
    require_number("max_length", max_length, least=1, most=MAX_SUBGROUP_LENGTH, whole=True)
    require_number("size_weight", size_weight, least=0, most=1)
    require_number("bins", bins, least=2, most=MAX_SUBGROUP_BINS, whole=True)
    columns, ignore, missing = names(columns), names(ignore), names(missing)
    table = load(data, missing=missing, sheet=sheet, expect=[target, *columns, *ignore])
    goal = table.column(target)
    if not goal.values.count():
        raise InputError(f"Column {goal.name!r} holds no values. Choose another target.")
    numeric = table.frame.schema[goal.name].is_numeric() or holds_numbers(goal)
    binary = positive is not None or usual_positive(goal) is not None or not numeric
    chosen = chosen_positive(goal, positive) if binary else None
    outcomes = _outcomes(goal, chosen)
    total, mean = int(goal.present.sum()), float(np.nanmean(outcomes))

    unused = {goal.name, *map(table.resolve, ignore)}
    used = dict.fromkeys(map(table.resolve, columns or table.frame.columns))
    if not used.keys() - unused:
        raise InputError(f"No column of {table.origin.name} is left to describe subgroups.")
    threshold = least_count(total, min_count, min_support)
    coded = set(map(table.resolve, names(categorical)))
    describing = [name for name in used if name not in unused]
    choices = mapped(
        lambda name: choices_of(table.column(name), coded, int(bins), threshold), describing
    )
    aim = Aim(int(top), int(max_length), threshold, size_weight, bool(redundant))
    sign = 1 if direction == "higher" else -1
    varies = np.nanmin(outcomes) < np.nanmax(outcomes)
    best = best_subgroups(choices, sign * outcomes, aim, binary=binary) if varies else []
    rows = [(list(map(str, each.conditions)), each.size, sign * each.mean) for each in best]
    return Subgroups(
        _measured(rows, total, mean, direction, size_weight),
        total,
        target=goal.name,
        positive=chosen,
        mean=mean,
        direction=direction,
        size_weight=size_weight,
        conditions={str(one): one for each in best for one in each.conditions},
        missing=missing,
        sheet=sheet,
        notes=table.notes,
    )


def _outcomes(target: Encoded, positive: object) -> Floats:
    if positive is None:
        return numbers_of(target)[target.codes]
    values = np.where(target.values.is_null().to_numpy(), np.nan, is_positive(target, positive))
    return values[target.codes]


def _measured(
    rows: Sequence[tuple[object, ...]], total: int, mean: float, direction: str, size_weight: float
) -> pl.DataFrame:
    support = pl.col("count") / max(total, 1)
    distance = (pl.col("mean") - mean) * (1 if direction == "higher" else -1)
    return pl.DataFrame(rows, _SCHEMA, orient="row").select(
        "conditions",
        "count",
        support.alias("support"),
        "mean",
        quality=support**size_weight * distance,
    )
