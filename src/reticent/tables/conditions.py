"""Choosing a set of rows by their public columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.errors import InputError, suggestion
from reticent.core.table import Table
from reticent.core.text import as_text, folded
from reticent.io.numbers import parse_numbers
from reticent.tables.dimensions import MISSING

Where: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""Each column with a value, a list of values or a range such as "30..39". A list of such
mappings chooses the rows that fit any of them."""


def chosen(table: Table, where: Where) -> Mask:
    options = [where] if isinstance(where, Mapping) else where
    if not isinstance(options, list | tuple) or not all(isinstance(o, Mapping) for o in options):
        raise InputError('A condition maps columns to values, as in {"sex": "F", "age": "30..39"}.')
    fits_any = np.zeros(len(table), np.bool_)
    for option in options:
        fits = np.ones(len(table), np.bool_)
        for name, wanted in option.items():
            if table.find(str(name)) is None:
                hint = suggestion(str(name), table.frame.columns)
                raise InputError(f"{name!r} is not one of the auditor's public columns. {hint}")
            column = table.column(name)
            several = isinstance(wanted, list | tuple | set | frozenset | range)
            values = np.zeros(len(column.values), np.bool_)
            for value in wanted if several else [wanted]:
                values |= _matching(column.values.fill_null(MISSING), value, column.name)
            fits &= values[column.codes]
        fits_any |= fits
    return fits_any


def _matching(values: pl.Series, value: object, column: str) -> Mask:
    text = as_text(pl.Series(column, [value])).fill_null(MISSING)
    for same in (values == text, folded(values) == folded(text)):
        if same.any():
            return same.to_numpy()
    low, dots, high = text[0].partition("..")
    ends = parse_numbers(pl.Series([low or "-1e308", (high or "1e308") if dots else low]))
    numbers = parse_numbers(values)
    if ends.has_nulls() or not numbers.count():
        raise InputError(
            f"Column {column!r} has no value {text[0]!r}. {suggestion(text[0], values)}"
        )
    return numbers.is_between(*ends).fill_null(False).to_numpy()
