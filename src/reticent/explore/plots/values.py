"""A column as positions on an axis: numbers, dates, or the bands that a release made of them."""

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.explore.reading import LARGEST
from reticent.hierarchies.dates import looks_like_dates, parse_dates
from reticent.hierarchies.sketch import STAR
from reticent.hierarchies.spans import Spans, parse_spans

_PERIOD = r"^(?<year>\d{4})-(?<unit>[QM])(?<number>\d\d?)$"


def is_dated(table: Table, name: str) -> bool:
    cells = table.frame[name]
    if cells.dtype.is_numeric() or not cells.count():
        return False
    return cells.dtype in (pl.Date, pl.Datetime) or looks_like_dates(table.column(name))


def positions(table: Table, name: str, source: Floats | None = None) -> tuple[Floats, bool]:
    """Each row's position, NaN if it has none, and whether some were drawn from bands.

    A date is its year with a fraction. `source` is the column that the bands were made from.
    """
    cells = table.frame[name]
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        numbers = cells.cast(pl.Float64).to_numpy()
        return np.where(np.abs(numbers) <= LARGEST, numbers, np.nan), False
    column = table.column(name)
    if is_dated(table, name):
        days = parse_dates(column)
        years = days.dt.year() + (days.dt.ordinal_day() - 1) / (
            365 + days.dt.is_leap_year().cast(int)
        )
        return years.to_numpy()[column.codes], False
    spans, blank = _spans(column)
    if len(strays := np.flatnonzero(np.isnan(spans.low) & ~blank)):
        raise InputError(
            f"{column.where(int(strays[0]))}: this is not a number, a date or a band. Count "
            "categories with a histogram, colour by them with `by`, or list the cell in `missing`."
        )
    if not spans.is_band.any():
        return spans.low[column.codes], False
    low, high, whole = _closed(spans, source)
    # Each band's rows take equal steps through it, in an order that no other column shares.
    shuffled = np.random.default_rng(list(name.encode())).permutation(len(table))
    turns = np.empty(len(table))
    turns[shuffled[np.argsort(column.codes[shuffled], kind="stable")]] = np.arange(len(table))
    step = (high - low) / column.counts
    start = low + step * (0.5 + column.counts - np.cumsum(column.counts))
    drawn = start[column.codes] + turns * step[column.codes]
    return np.floor(drawn) if whole else drawn, True


def is_quantity(table: Table, name: str, *, bands: bool) -> bool:
    """Whether the column has positions."""
    cells = table.frame[name]
    if cells.dtype.is_numeric() or is_dated(table, name):
        return True
    spans, blank = _spans(table.column(name))
    return not (np.isnan(spans.low) & ~blank).any() and (bands or not spans.is_band.any())


def _spans(column: Encoded) -> tuple[Spans, np.ndarray]:
    text = column.values.fill_null(STAR)
    spans = parse_spans(text)
    parts = text.str.extract_groups(_PERIOD).struct.unnest()
    if len(at := parts["year"].is_not_null().arg_true().to_numpy()):
        year, unit, number = parts[at].get_columns()
        length = np.where(unit == "Q", 1 / 4, 1 / 12)
        spans.high[at] = year.cast(int).to_numpy() + number.cast(int).to_numpy() * length
        spans.low[at], spans.high_open[at] = spans.high[at] - length, True
    return spans, (text == STAR).to_numpy()


def _closed(spans: Spans, source: Floats | None) -> tuple[Floats, Floats, bool]:
    """Finite ends for every band, and whether the values are whole numbers."""
    low, high = spans.low.copy(), spans.high.copy()
    known = np.zeros(0) if source is None else source[~np.isnan(source)]
    ends = np.concatenate([low, high])
    bounded = spans.is_band & np.isfinite(high - low)
    # `60 to 64` holds 64, so the next band starts one further on.
    counted = not (ends[np.isfinite(ends)] % 1).any() and not spans.high_open[bounded].any()
    if counted:
        low, high = low + spans.low_open, high + ~spans.high_open
    width = np.median((high - low)[bounded]) if bounded.any() else 1.0
    least = np.minimum(known.min(), high - counted) if len(known) else high - width
    most = np.maximum(known.max(), low) + counted if len(known) else low + width
    low, high = np.where(np.isinf(low), least, low), np.where(np.isinf(high), most, high)
    return low, high, bool(counted and not (known % 1).any())
