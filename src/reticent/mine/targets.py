"""The class of interest in a target column."""

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.text import as_text
from reticent.io.numbers import parse_numbers

_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))


def usual_positive(target: Encoded) -> str | None:
    """The value that says yes, if the column only says yes or no."""
    if target.values.count() > 8:
        return None
    values = {value.casefold() for value in target.values.to_list() if value is not None}
    return next((yes for no, yes in _PAIRS if values == {no, yes}), None)


def is_positive(target: Encoded, positive: object) -> Mask:
    """Which of the column's values are this one, in any letter case unless one matches exactly."""
    wanted = as_text(pl.Series([positive])).item() or ""
    values = [value or "" for value in target.values.to_list()]
    if wanted not in values or usual_positive(target) is not None:
        wanted, values = wanted.casefold(), [value.casefold() for value in values]
    return np.array([value == wanted != "" for value in values], np.bool_)


def _stray(target: Encoded) -> str:
    """Where a column of numbers holds a word, that is the likelier fault."""
    words = parse_numbers(target.values).is_null() & target.values.is_not_null()
    if not 0 < 2 * words.sum() < target.values.count():
        return ""
    place = target.where(words.arg_true()[0])
    return f" Or, if it is to be read as numbers: {place} is none; declare it as missing."


def chosen_positive(target: Encoded, positive: object) -> object:
    """The class of interest, which some rows must be in and some not."""
    positive = usual_positive(target) if positive is None else positive
    if positive is None:
        raise InputError(
            f"Say which value of column {target.name!r} is of interest (positive).{_stray(target)}"
        )
    matches = int(is_positive(target, positive).sum())
    if not 0 < matches < target.values.count():
        raise InputError(
            f"{'Every' if matches else 'No'} row has {positive!r} in column {target.name!r}, so "
            "there are no two classes to compare. Check positive."
        )
    return positive
