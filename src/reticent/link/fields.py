"""The fields to link on, and the one spelling that every holder brings them to.

The spelling is part of the stored format: a change here needs a new `encodings.FORMAT_VERSION`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_LINK_FIELDS, MAX_LINK_VALUE_LENGTH
from reticent.core.table import Table
from reticent.hierarchies.dates import are_dates, parse_dates
from reticent.hierarchies.hierarchy import DateOrder

KINDS = ("text", "date", "code")

# Letters that Unicode does not take apart into a base and an accent.
_LETTERS = dict(zip("ßæœøđðþłħıς", "ss ae oe o d d th l h i σ".split(), strict=True))  # noqa: SIM905
_YEAR_LAST = r"^([0-9]{1,2})[-/. ] ?([0-9]{1,2})[-/. ] ?([0-9]{4})(?:[^0-9].*)?$"
_YEAR_FIRST = r"^([0-9]{4})[-/. ] ?([0-9]{1,2})[-/. ] ?([0-9]{1,2})(?:[^0-9].*)?$"
_SLIPS = 0.05
"""The share of the telling dates that may have day and month the wrong way round."""
_ENOUGH_DATES = 5


class Field(NamedTuple):
    kind: str
    column: Encoded
    """Normalized: nothing but letters and digits, or missing."""


def read_fields(table: Table, fields: Sequence[str], date_order: DateOrder | None) -> list[Field]:
    """Each field is a column's name, alone for text or followed by `:date` or `:code`."""
    if not 1 <= len(fields) <= MAX_LINK_FIELDS:
        raise InputError(f"Name 1 to {MAX_LINK_FIELDS} fields to link on, not {len(fields)}.")
    columns, kinds = zip(*(_column_and_kind(table, field) for field in fields), strict=True)
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f"The column {repeated[0]!r} is among the fields twice. Name it once.")
    return [
        Field(kind, _normalized(column, kind, date_order))
        for column, kind in zip(table.encoded(columns), kinds, strict=True)
    ]


def _column_and_kind(table: Table, field: str) -> tuple[str, str]:
    if not isinstance(field, str) or ":" not in field or table.find(field):
        return table.resolve(field), "text"
    name, _, kind = field.rpartition(":")
    kind = kind.strip().lower()
    require_choice(f"The type of the field {name!r}", kind, KINDS)
    return table.resolve(name), kind


def _normalized(column: Encoded, kind: str, date_order: DateOrder | None) -> Encoded:
    too_long = column.values.str.len_chars() > MAX_LINK_VALUE_LENGTH
    if too_long.any():
        raise InputError(
            f"{column.where(too_long.arg_true()[0])}: the cell has more than "
            f"{MAX_LINK_VALUE_LENGTH} characters. Link on names, dates and codes, not on notes."
        )
    text = _dates(column, date_order) if kind == "date" else column.values
    if kind == "code":
        # A spreadsheet saves 01104 as 1104, or as 1104.0.
        text = _plain(text.str.replace(r"^([0-9]+)\.0+$", "${1}"))
        text = text.str.replace(r"^0+([0-9]+)$", "${1}")
    else:
        text = _plain(text)
    return column.relabel(text.replace("", None))


def _plain(text: pl.Series) -> pl.Series:
    """Lower case, without accents, spaces or punctuation. Other scripts keep their vowel signs."""
    cell = pl.first().str.normalize("NFKD").str.to_lowercase().str.replace_many(_LETTERS)
    unwanted = r"[^\p{L}\p{N}\p{M}]|[\u0300-\u036f\u02b9-\u02bf]"
    return text.to_frame().select(cell.str.replace_all(unwanted, "")).to_series()


def _dates(column: Encoded, order: DateOrder | None) -> pl.Series:
    """Year, month and day as eight digits. What is no real date keeps the digits that it has."""
    typed = column.values.drop_nulls()
    rows = column.counts[: len(typed)]
    real = are_dates(typed)
    if rows.sum() >= _ENOUGH_DATES and 2 * rows[real].sum() < rows.sum():
        raise InputError(
            f"{column.where(int(real.argmin()))}: most cells of the column are not dates. Save "
            "them as 2024-01-31, list codes for 'unknown' as missing, or use the type code."
        )
    first, second, year = typed.str.extract_groups(_YEAR_LAST).struct.unnest()
    order = order or _order(column, first.cast(pl.Int64), second.cast(pl.Int64))
    month, day = (first, second) if order == "mdy" else (second, first)
    digits = _digits(year, month, day)
    digits = digits.fill_null(_digits(*typed.str.extract_groups(_YEAR_FIRST).struct.unnest()))
    spelled = real & (digits.is_null() & ~typed.str.contains("^[0-9]{8}$")).to_numpy()
    if spelled.any():
        holding = np.flatnonzero(np.append(spelled, False)[column.codes])
        others = column.take(holding)
        dates = parse_dates(others, order).dt.to_string("%Y%m%d")
        digits = digits.scatter(np.flatnonzero(spelled), dates)
    digits = digits.fill_null(typed)
    # "unknown" and 0000-00-00 are no dates, and two of them do not agree.
    digits = digits.set(~digits.str.contains("[1-9]"), None)
    return digits.extend_constant(None, column.values.null_count())


def _digits(year: pl.Series, month: pl.Series, day: pl.Series) -> pl.Series:
    return year + month.str.zfill(2) + day.str.zfill(2)


def _order(column: Encoded, first: pl.Series, second: pl.Series) -> DateOrder | None:
    """The order that nearly all telling cells have; one slip must not stop a whole file."""
    a, b = first.fill_null(0).to_numpy(), second.fill_null(0).to_numpy()
    rows = column.counts[: len(a)]
    day_first = rows[(a > 12) & (a <= 31) & (b <= 12)].sum()
    month_first = rows[(b > 12) & (b <= 31) & (a <= 12)].sum()
    if min(day_first, month_first) < _SLIPS * (day_first + month_first):
        return "dmy" if day_first > month_first else "mdy"
    if (unsure := a != b).any():
        raise InputError(
            f"{column.where(int(unsure.argmax()))}: the day or the month may come first, and the "
            'column does not settle which. Set date_order to "dmy" or "mdy" (--date-order).'
        )
    return None
