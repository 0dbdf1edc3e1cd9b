"""The `date` hierarchy: ever longer periods of the calendar."""

from dataclasses import replace
from datetime import date
from typing import cast

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.columns import Encoded
from reticent.hierarchies.dates import parse_dates
from reticent.hierarchies.hierarchy import Hierarchy
from reticent.hierarchies.sketch import Sketch, Step, distinct

_YEARS = (5, 10, 20)
_DESCRIPTIONS = {0: "days", 1: "months", 3: "quarters", 12: "years", 120: "decades"}


def periods(column: Encoded, hierarchy: Hierarchy) -> Sketch:
    first_days = as_first_days(column.values)
    if first_days is not None:
        column = replace(column, values=first_days)
    leaves, dates = distinct(parse_dates(column, hierarchy.date_order).drop_nulls())
    lengths = [1, 3, 12, *(12 * int(years) for years in hierarchy.widths or _YEARS)]
    steps = []
    for months in lengths if first_days is not None else [0, *lengths]:
        numbers = _period(dates.to_numpy(), months)
        below, above = numbers.min() - 1, numbers.max() + 1
        if hierarchy.bottom is not None:
            below = _period(np.datetime64(cast(date, hierarchy.bottom)) - 1, months)
        if hierarchy.top is not None:
            above = _period(np.datetime64(cast(date, hierarchy.top)), months)
        if hierarchy.top is not None and hierarchy.bottom is not None and below >= above:
            break
        numbers = np.where(numbers <= below, below, np.minimum(numbers, above))
        held, codes = np.unique(numbers, return_inverse=True)
        labels = _starts(held, months)
        if months > 12:
            labels = labels + " to " + pl.Series((held + 1) * months // 12 - 1).cast(pl.String)
        before, last = _starts(np.array([below + 1, above]), months)
        labels = labels.set(pl.Series(held == below), f"<{before}")
        labels = labels.set(pl.Series(held == above), f"{last}+")
        description = _DESCRIPTIONS.get(months, f"periods of {months // 12} years")
        steps.append(Step(codes[leaves], labels, description))
    return Sketch(leaves, steps)


def as_first_days(text: pl.Series) -> pl.Series | None:
    """If every text is a month, such as 2024-03 or March 2024, the same with a day added."""
    year_first = r"^([0-9]{4}[-/][0-9]{2})$"
    year_last = r"^([0-9]{1,2}|\p{L}{3,10})[-/ ]([0-9]{4})$"
    if not text.str.contains(f"{year_first}|{year_last}").all():
        return None
    return text.str.replace(year_last, "${2}-${1}") + "-01"


def _period(days: np.ndarray | np.datetime64, months: int) -> Ints:
    """Number the periods of so many months; 0 months stands for single days."""
    if not months:
        return cast(Ints, days.astype("datetime64[D]").astype(np.int64))
    return cast(Ints, (days.astype("datetime64[M]").astype(np.int64) + 1970 * 12) // months)


def _starts(numbers: Ints, months: int) -> pl.Series:
    if not months:
        return pl.Series(numbers).cast(pl.Date).cast(pl.String)
    year, month = np.divmod(numbers * months, 12)
    years = pl.Series(year).cast(pl.String)
    # 2024-M03, as statistical offices write it: a spreadsheet would read 2024-03 as 1 March.
    if months == 1:
        return years + "-M" + pl.Series(month + 1).cast(pl.String).str.zfill(2)
    if months == 3:
        return years + "-Q" + pl.Series(month // 3 + 1).cast(pl.String)
    return years
