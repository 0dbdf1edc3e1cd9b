"""Cells as numbers, dates and people. Each is parsed on its own; a bad one is missing."""

from datetime import date

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats
from reticent.core.columns import factorize, narrow_range
from reticent.core.labels import MISSING, distinct_texts, spread
from reticent.core.unit import key_spelling
from reticent.dp.columns import Bounded
from reticent.dp.schema import ISO_DATE
from reticent.io.numbers import Mark, respell

_PLAIN_DATES = (ISO_DATE, "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y")
_TIME_OF_DAY = r"[T ]\d{1,2}:\d\d.*$"


def in_calendar(cells: pl.Series) -> pl.Series:
    """Days within the years 1 to 9999. Polars fails to spell what databases store as "infinity"."""
    if cells.dtype not in (pl.Date, pl.Datetime) or getattr(cells.dtype, "time_unit", "") == "ns":
        return cells
    first, last = pl.Series([date.min, date.max]).cast(cells.dtype).to_physical()
    return cells.to_physical().clip(first, last).cast(cells.dtype)


def numbers_of(
    cells: pl.Series, column: Bounded, decimal: Mark | None, separator: str | None
) -> Floats:
    """Numbers, or dates as days since 1970, with NaN for what is neither."""
    if column.date_format is None and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        return cells.cast(pl.Float64).to_numpy()
    if column.date_format and cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date().to_physical().cast(pl.Float64).to_numpy()
    rows, texts = distinct_texts(cells)
    if column.date_format:
        values = _days(texts, column.date_format)
    else:
        values = _numbers(texts, decimal, separator)
    return values.cast(pl.Float64).to_numpy().take(rows)


def _days(texts: pl.Series, pattern: str) -> pl.Series:
    """By the schema's format, or else by a spelling that can mean only one day."""
    bare = texts.str.replace(_TIME_OF_DAY, "")
    days = pl.repeat(None, len(texts), dtype=pl.Int32, eager=True)
    for text, spelling in [(texts, pattern), *((bare, s) for s in (pattern, *_PLAIN_DATES))]:
        if days.null_count() > texts.null_count():
            dates = text.str.to_date(spelling, strict=False)
            # %Y also takes the 24 of 01/02/24, for the year 24.
            short = (dates.dt.year() < 1000).fill_null(False)
            days = days.fill_null(dates.to_physical().set(short, None))
    return days


def _numbers(texts: pl.Series, decimal: Mark | None, separator: str | None) -> pl.Series:
    """Either decimal mark is understood. Only for `1,234` and `1.234` must one be preferred."""
    numbers = texts.cast(pl.Float64, strict=False)
    # Outside text files, a number that was stored as one is spelled with a point.
    doubtful = texts.is_not_null() if decimal == "," and separator else numbers.is_null()
    if not len(places := (doubtful & texts.is_not_null()).arg_true()):
        return numbers
    bare = texts.gather(places).str.strip_chars("$€£¥ \u00a0").str.to_lowercase()
    bare = bare.replace({"true": "1", "false": "0"})
    comma_first = decimal == "," or (decimal is None and separator == ";")
    point, comma = (respell(bare, mark).cast(pl.Float64, strict=False) for mark in (".", ","))
    return numbers.scatter(
        places, comma.fill_null(point) if comma_first else point.fill_null(comma)
    )


def labels_of(cells: pl.Series) -> tuple[Codes, pl.Series]:
    """Codes into sorted texts. Case is kept: a spelling chosen among people's would tell on one."""
    rows, texts = distinct_texts(cells)
    return _numbered(rows, texts.str.normalize("NFC"))


def person_codes(cells: pl.Series) -> Codes:
    """Each row's person, as a code of about the size of the table or less."""
    if span := narrow_range(cells):
        codes = cells.cast(pl.Int64) - span.start if span.start else cells
        return codes.cast(pl.Int32).fill_null(MISSING).to_numpy()
    if cells.dtype.is_integer():
        return (cells.rank("dense").cast(pl.Int32) - 1).fill_null(MISSING).to_numpy()
    rows, texts = distinct_texts(cells)
    return _numbered(rows, key_spelling(texts))[0]


def _numbered(rows: np.ndarray, texts: pl.Series) -> tuple[Codes, pl.Series]:
    codes, values = factorize(texts)
    return spread(np.where(codes < values.count(), codes, MISSING), rows), values.drop_nulls()
