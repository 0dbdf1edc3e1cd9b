"""Subgroups of rows whose mean, or spread, is not what the analyst expects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SUBGROUP_BINS, MAX_SUBGROUP_LENGTH, MAX_SURPRISE_TARGETS
from reticent.core.table import Table
from reticent.io.load import TableLike, load
from reticent.mine.conditions import Condition
from reticent.mine.occurring import Matches, OccurringPatterns
from reticent.surprise.drawable import Drawable
from reticent.surprise.ranking import measures, require_beliefs, require_top
from reticent.surprise.subgroup_beam import Bounds, Finding, SubgroupSearch
from reticent.surprise.value_model import Location, Spread, ValueBeliefs
from reticent.surprise.value_priors import gaussian_prior, read_values

if TYPE_CHECKING:
    from reticent.report.figures import Chart

_SPREADS = {"mean": (False,), "spread": (True,), "both": (False, True)}
_SCHEMA = {
    "conditions": pl.List(pl.String),
    "kind": pl.String,
    "count": pl.Int64,
    "mean": pl.List(pl.Float64),
    "direction": pl.List(pl.Float64),
    "variance": pl.Float64,
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SurprisingSubgroups(OccurringPatterns[TableLike], Drawable):
    """`table` has each subgroup's `conditions`, `count`, the targets' `mean`, and its measures.

    A spread is the `variance` along a `direction`, with the targets in standard units.
    """

    beliefs: ValueBeliefs
    """Those of an analyst who has seen all the subgroups."""
    conditions: Mapping[str, Condition]
    values: Floats
    rows: tuple[Ints, ...]
    """Each subgroup's rows of `values`, in the order of `step`."""
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    notes: tuple[str, ...] = ()

    def summary(self) -> str:
        found = (
            f"{self.table.height:,} subgroups of {self.total:,} rows that are surprising in "
            f"{', '.join(self.beliefs.columns)}, for {self.beliefs.prior}."
        )
        return "\n".join([found, *self.notes])

    def plot(self) -> "Chart":
        """The first twelve subgroups' means and standard deviations, beside those of all rows."""
        from reticent.surprise.plotting import subgroups_chart

        return subgroups_chart(self)

    def names(self) -> pl.Series:
        name = pl.format("{} of {}", "kind", pl.col("conditions").list.join(" and "))
        again = pl.format("{} ({})", name, "step")
        return self.table.select(
            pattern=pl.when(name.is_first_distinct()).then(name).otherwise(again)
        ).to_series()

    def _match(self, data: TableLike) -> Matches:
        table = load(data, missing=self.missing, sheet=self.sheet)
        met = {text: one.rows(table.column(one.column)) for text, one in self.conditions.items()}
        lists = self.table["conditions"].to_list()
        holders = (np.logical_and.reduce([met[text] for text in texts]) for texts in lists)
        return Matches(table.frame, len(table), holders)


def subgroups(
    data: TableLike,
    *,
    target: str | Sequence[str],
    top: int = 10,
    kind: Literal["mean", "spread", "both"] = "mean",
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    known: Sequence[str] = (),
    beliefs: ValueBeliefs | None = None,
    max_length: int = 3,
    min_count: int = 10,
    bins: int = 5,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> SurprisingSubgroups:
    """Find the groups of rows that tell the most about some numbers, each given those before it.

    Args:
        data: A table, or its path.
        target: One or more columns of numbers. Rows that lack one are left out.
        top: The most subgroups. There are fewer if nothing else is surprising.
        kind: Whether to look for surprising means, spreads, or both.
        columns: The columns that give conditions. By default, all but the targets.
        ignore: Columns that give none.
        categorical: Columns whose numbers are codes, to be matched and not cut.
        known: Columns whose effect the analyst knows: the mean under each of their conditions.
        beliefs: The `beliefs` of an earlier result, or `value_beliefs`. By default the analyst
            knows the targets' overall means and covariances.
        max_length: The most conditions in a subgroup.
        min_count: The fewest rows in one.
        bins: The number of about equal parts into which a column of numbers is cut.
        missing: Codes that stand for no value, besides the empty cell.
        sheet: The sheet of a workbook.
    """
    top = require_top(top)
    require_choice("kind", kind, _SPREADS)
    missing = names(missing)
    loaded = load(data, missing=missing, sheet=sheet, expect=names(target))
    bounds = Bounds(max_length, min_count, bins)
    table, values, beliefs, search = prepared(
        loaded, target, beliefs, columns, ignore, categorical, bounds
    )
    if told := set(map(table.resolve, names(known))):
        covers = (search.rows([at]) for at, c in enumerate(search.conditions) if c.column in told)
        if not (means := [Location(r, values[r].mean(axis=0)) for r in covers if len(r)]):
            raise InputError("The columns in known give no conditions. Name some that are used.")
        beliefs = beliefs.update_all(list(means))
    found = list(islice(search.findings(beliefs, _SPREADS[kind]), top))
    scores = measures((one.information for one in found), (one.description for one in found))
    used = (search.conditions[at] for one in found for at in one.conditions)
    return SurprisingSubgroups(
        described(found, search).with_columns(support=pl.col("count") / len(table)).hstack(scores),
        len(table),
        beliefs=beliefs.update_all([moment for one in found for moment in one.moments]),
        conditions={str(condition): condition for condition in used},
        values=values,
        rows=tuple(one.moments[0].rows for one in found),
        missing=missing,
        sheet=sheet,
        notes=table.notes,
    )


def prepared(
    table: Table,
    target: str | Sequence[str],
    beliefs: ValueBeliefs | None,
    columns: Sequence[str],
    ignore: Sequence[str],
    categorical: Sequence[str],
    bounds: Bounds,
) -> tuple[Table, Floats, ValueBeliefs, SubgroupSearch]:
    require_number("max_length", bounds.max_length, least=1, most=MAX_SUBGROUP_LENGTH, whole=True)
    require_number("min_count", bounds.min_count, least=2, whole=True)
    require_number("bins", bounds.bins, least=2, most=MAX_SUBGROUP_BINS, whole=True)
    if not 0 < len(names(target)) <= MAX_SURPRISE_TARGETS:
        raise InputError(f"Name from 1 to {MAX_SURPRISE_TARGETS} columns in target.")
    table, targets, values = read_values(table, target)
    if beliefs is None:
        beliefs = gaussian_prior(values, targets)
    require_beliefs(beliefs, ValueBeliefs)
    if (beliefs.columns, len(beliefs.classes)) != (targets, len(values)):
        raise InputError("These beliefs are about other rows or columns. Fit them to these.")
    unused = {*targets, *map(table.resolve, names(ignore))}
    wanted = dict.fromkeys(map(table.resolve, names(columns) or table.frame.columns))
    if not (describing := [name for name in wanted if name not in unused]):
        raise InputError(f"No column of {table.origin.name} is left to describe subgroups.")
    coded = set(map(table.resolve, names(categorical)))
    bounds = Bounds(int(bounds.max_length), int(bounds.min_count), int(bounds.bins))
    return table, values, beliefs, SubgroupSearch(table, describing, coded, values, bounds)


def described(found: Sequence[Finding], search: SubgroupSearch) -> pl.DataFrame:
    def row(finding: Finding) -> tuple[object, ...]:
        texts, last = [str(search.conditions[at]) for at in finding.conditions], finding.moments[-1]
        if isinstance(last, Spread):
            spread = last.direction.tolist(), last.variance
            return texts, "spread", len(last.rows), last.centre.tolist(), *spread
        return texts, "mean", len(last.rows), last.mean.tolist(), None, None

    return pl.DataFrame(list(map(row, found)), _SCHEMA, orient="row")  # type: ignore[arg-type]
