"""The check of a synthetic file: it holds nothing but values that were public beforehand."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl


class Range(NamedTuple):
    """Numbers, or dates as days since 1970."""

    low: float
    high: float
    date_format: str | None = None
    decimal_comma: bool = False


def synthetic_failures(
    written: pl.DataFrame, allowed: Mapping[str, list[str] | Range], rows: int
) -> list[str]:
    if written.columns != list(allowed):
        return ["The file's columns are not those that were drawn."]
    failures = [f"The file has {written.height:,} rows, not {rows:,}."] * (written.height != rows)
    for cells, values in zip(written, allowed.values(), strict=True):
        texts = cells.unique().cast(pl.String).replace("", None).drop_nulls()
        fits = _within(texts, values) if isinstance(values, Range) else texts.is_in(values)
        if not fits.fill_null(False).all():
            failures.append(f"Column {cells.name!r} has a value that the schema does not allow.")
    return failures


def _within(texts: pl.Series, bounds: Range) -> pl.Series:
    if bounds.date_format:
        numbers = texts.str.to_date(bounds.date_format, strict=False).to_physical()
    else:
        texts = texts.str.replace(",", ".") if bounds.decimal_comma else texts
        numbers = texts.cast(pl.Float64, strict=False)
    rounding = 1e-12 * max(-bounds.low, bounds.high)
    return numbers.is_between(bounds.low - rounding, bounds.high + rounding)
