"""Long tables: one row per thing that happened, with its case and its time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import folded_name
from reticent.hierarchies.dates import parse_dates
from reticent.hierarchies.hierarchy import DateOrder
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers

_CASES = ("case:concept:name", "case id", "caseid", "case", "sequence id", "sequence", "session")
_ACTIVITIES = ("concept:name", "activity", "activity name", "item", "event", "action")
_TIMES = ("time:timestamp", "complete timestamp", "timestamp", "time", "datetime", "date")
_CLOCK = (
    r"(?i)(?:T|\s)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?"
    r"\s*(?:(?<sign>[+-])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?"
)


@dataclass(frozen=True)
class LogColumns:
    """Which columns say what. One that is None is found by its usual name."""

    case: str | None = None
    activity: str | None = None
    time: str | None = None
    date_order: DateOrder | None = None
    missing: Sequence[str] = ()
    sheet: str | None = None

    @property
    def named(self) -> list[str]:
        return [name for name in (self.case, self.activity, self.time) if name]

    def load(self, data: TableLike) -> Table:
        return load(data, missing=self.missing, sheet=self.sheet, expect=self.named)


@dataclass(frozen=True, eq=False)
class EventLog:
    table: Table
    cases: Encoded
    activities: Encoded
    times: pl.Series | None
    """Datetimes or plain numbers."""
    order: Ints
    """The rows by case and time. Rows of equal time keep the table's order."""

    @property
    def case_at(self) -> Codes:
        return self.cases.codes[self.order]


def read_log(table: Table, columns: LogColumns, activity_option: str) -> EventLog:
    """Without a column of times, the order of the rows is the order of events."""
    cases = table.column(_required(table, columns.case, _CASES, "case"))
    activities = table.column(_required(table, columns.activity, _ACTIVITIES, activity_option))
    refuse_gaps(cases)
    times, keys = None, pl.DataFrame({"case": cases.codes})
    if time := _named(table, columns.time, _TIMES):
        times = _times(table, time, columns.date_order)
        keys = keys.with_columns(time=times)
    order = keys.select(pl.arg_sort_by(keys.columns, maintain_order=True)).to_series()
    return EventLog(table, cases, activities, times, order.cast(pl.Int64).to_numpy())


def _named(table: Table, given: str | None, usual: Sequence[str]) -> str | None:
    if given is not None:
        return table.resolve(given)
    return next(filter(None, map(table.find, usual)), None)


def _required(table: Table, given: str | None, usual: Sequence[str], option: str) -> str:
    if (name := _named(table, given, usual)) is None:
        raise InputError(
            f"Say which column of {table.origin.name} holds the {option}, with {option}= or "
            f"--{option}. Its columns are {listed(table.frame.columns)}."
        )
    return name


def names_a_case(labels: Sequence[str]) -> bool:
    """Whether a row reads like the header of a long table."""
    return any(folded_name(label) in _CASES for label in labels)


def refuse_gaps(column: Encoded) -> None:
    if column.has_missing:
        raise InputError(
            f"{column.where(len(column.values) - 1)} is empty, so the event has no place. Fill "
            "the cell or remove the row."
        )


def _times(table: Table, name: str, date_order: DateOrder | None) -> pl.Series:
    cells = table.frame[name]
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if not cells.has_nulls():
        if cells.dtype in (pl.Datetime, pl.Date):
            return cells.dt.epoch("us").cast(pl.Datetime("us"))
        if cells.dtype.is_numeric():
            return cells
    column = table.column(name)
    refuse_gaps(column)
    numbers = parse_numbers(column.values)
    if numbers.has_nulls():
        return _moments(column, date_order).gather(column.codes)
    whole = column.values.cast(pl.Int64, strict=False)
    return (numbers if whole.has_nulls() else whole).gather(column.codes)


def _moments(column: Encoded, date_order: DateOrder | None) -> pl.Series:
    """The moment that each value names; in UTC if it states an offset."""
    days = parse_dates(column, date_order)

    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "p"))
    )
    zone = (60 * part("zone_hour") + part("zone_minute")) * pl.when(sign="-").then(-1).otherwise(1)
    clock = column.values.str.extract_groups(_CLOCK).struct.unnest()
    seconds, wrong = clock.select(
        seconds=3600 * hour + 60 * (part("minute") - zone) + part("second"),
        wrong=(part("hour") > 24) | (part("minute") > 59) | (part("second") >= 61),
    )
    wrong |= clock["hour"].is_null() & column.values.str.contains(r":|[0-9][Tt]?[0-9]{6}[Zz]?$")
    if wrong.any():
        raise InputError(
            f"{column.where(int(np.argmax(wrong.to_numpy())))}: the time of day cannot be read. "
            "Write it as in 2024-01-31 14:05:00."
        )
    return (days.dt.epoch("us") + (seconds * 1e6).round().cast(pl.Int64)).cast(pl.Datetime("us"))
