"""Process discovery: the paths that cases take, and which activity directly follows which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Mask
from reticent.core.errors import InputError
from reticent.core.text import folded
from reticent.hierarchies.hierarchy import DateOrder
from reticent.io.load import TableLike
from reticent.mine.event_log import EventLog, LogColumns, read_log, refuse_gaps
from reticent.mine.occurring import Matches, OccurringPatterns, least_count

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class Process(OccurringPatterns[TableLike]):
    """`table` is the directly-follows graph: a row for each step from a `source` to a `target`.

    A step has `occurrences` in `count` cases, their share `support`, and the `median_time`,
    `mean_time` and `max_time` between its two events.
    """

    variants: pl.DataFrame
    """Each path of `activities`, with its `count` of cases, `support` and `median_time`."""
    activities: pl.DataFrame
    """Each `activity`: `occurrences`, `count` of cases, and how many it `starts` and `ends`."""
    unit: Literal["seconds", "numbers"] | None
    """What times are in: seconds, the log's own numbers, or None if it has no times."""
    columns: LogColumns

    def summary(self) -> str:
        return (
            f"{self.total:,} cases with {self.activities['occurrences'].sum():,} events of "
            f"{self.activities.height:,} activities. Listed: {self.variants.height:,} variants and "
            f"{self.table.height:,} steps{', with times in seconds' * (self.unit == 'seconds')}."
        )

    def names(self) -> pl.Series:
        """Each step as a text such as `Triage > Blood test`."""
        return (self.table["source"] + " > " + self.table["target"]).alias("pattern")

    def plot(self, *, top: int = 15) -> "Chart":
        """Draw the `top` commonest steps, and each activity's commonest way in and out."""
        from reticent.mine.process_map import draw_process

        require_number("top", top, least=0, most=100, whole=True)
        return draw_process(self.table, self.activities, self.unit, int(top))

    def _match(self, data: TableLike) -> Matches:
        log = read_log(self.columns.load(data), self.columns, "activity")
        cases = len(log.cases.values)
        ends = ("source", "target")
        steps = _steps(_events(log))
        steps = steps.with_columns(folded(steps[end].cast(pl.String)) for end in ends)
        wanted = pl.DataFrame([folded(self.table[end]) for end in ends])
        found = wanted.join(steps.group_by(ends).agg("case"), ends, "left", maintain_order="left")

        def holders(held: pl.Series | None) -> Mask:
            mask = np.zeros(cases, np.bool_)
            mask[[] if held is None else held.to_numpy()] = True
            return mask

        return Matches(log.table.frame, cases, map(holders, found["case"]), log.cases.codes)


def process(
    log: TableLike,
    *,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    date_order: DateOrder | None = None,
    min_count: int = 1,
    top: int | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Process:
    """Find the variants and the directly-follows graph of an event log, commonest first.

    Events of equal time keep the log's order. Where a `lifecycle:transition` column marks some
    events `complete`, only those count, and those that it leaves unmarked.

    Args:
        log: A table with one row per event. Columns with the usual names need not be named.
        case: The column that says which case an event belongs to.
        activity: The column that says what happened.
        time: The column of dates, times or numbers. Without one, rows are in order of time.
        date_order: Whether 01/02/2024 has the day first ("dmy") or the month ("mdy").
        min_count: The fewest cases that a listed step or variant must have.
        top: List only so many steps, and so many variants.
        missing: Codes that stand for no value, besides the empty cell.
        sheet: The sheet of a workbook.
    """
    columns = LogColumns(case, activity, time, date_order, names(missing), sheet)
    read = read_log(columns.load(log), columns, "activity")
    events = _events(read)
    total = events["case"].n_unique()
    least = least_count(total, min_count, None, top)

    def commonest(counted: pl.DataFrame, *ties: str) -> pl.DataFrame:
        kept = counted.filter(pl.col("count") >= least).cast({"count": pl.Int64})
        kept = kept.sort("count", *ties, descending=[True] + [False] * len(ties))
        return kept[: top and int(top)].with_columns(support=pl.col("count") / total)

    took, cases = pl.col("took"), pl.col("case").n_unique()
    steps = (
        _steps(events)
        .group_by("source", "target")
        .agg(
            occurrences=pl.len().cast(pl.Int64),
            count=cases,
            median_time=took.median(),
            mean_time=took.mean(),
            max_time=took.max(),
        )
        .with_columns(pl.col("source", "target").cast(pl.String))
    )
    variants = (
        events.group_by("case")
        .agg(activities="activity", took=pl.col("time").last() - pl.col("time").first())
        .group_by("activities")
        .agg(count=pl.len(), median_time=took.median())
        .cast({"activities": pl.List(pl.String)})
    )
    activities = (
        events.with_columns(
            starts=pl.col("case").is_first_distinct(), ends=pl.col("case").is_last_distinct()
        )
        .group_by(pl.col("activity").cast(pl.String))
        .agg(pl.len().alias("occurrences"), cases.alias("count"), pl.col("starts", "ends").sum())
        .with_columns(pl.exclude("activity").cast(pl.Int64))
        .sort("count", "activity", descending=[True, False])
    )
    unit: Literal["seconds", "numbers"] | None = None
    if read.times is not None:
        unit = "seconds" if read.times.dtype == pl.Datetime else "numbers"
    steps, variants = commonest(steps, "source", "target"), commonest(variants, "activities")
    return Process(steps, total, variants, activities, unit, columns)


def _events(log: EventLog) -> pl.DataFrame:
    """`case`, `activity` and `time`, in order. Spellings of an activity take the commonest."""
    if not len(log.table):
        raise InputError(f"{log.table.origin.name} has no events.")
    refuse_gaps(log.activities)
    spellings = pl.DataFrame({"name": log.activities.values, "rows": log.activities.counts})
    usual = pl.col("name").get(pl.col("rows").arg_max()).over(folded(log.activities.values))
    names = log.activities.relabel(spellings.select(usual).to_series()).to_enum()
    time = pl.lit(None, pl.Float64)
    if log.times is not None:
        ticks = log.times.to_physical()
        time = pl.lit((ticks - ticks.min()) / (1e6 if log.times.dtype == pl.Datetime else 1))
    events = pl.DataFrame({"case": log.cases.codes, "activity": names}).with_columns(time=time)
    order = log.order
    if name := log.table.find("lifecycle:transition"):
        stage = folded(log.table.column(name).to_text())
        if (stage == "complete").any():
            order = order[(stage == "complete").fill_null(True).to_numpy()[order]]
    return events[order]


def _steps(events: pl.DataFrame) -> pl.DataFrame:
    return events.select(
        "case",
        source=pl.col("activity").shift(),
        target="activity",
        took=pl.col("time").diff(),
    ).filter(pl.col("case") == pl.col("case").shift())
