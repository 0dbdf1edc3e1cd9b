"""The class of interest in a target column."""

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.text import as_text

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


def chosen_positive(target: Encoded, positive: object) -> object:
    """The class of interest, which some rows must be in and some not."""
    positive = usual_positive(target) if positive is None else positive
    if positive is None:
        raise InputError(f"Say which value of column {target.name!r} is of interest (positive).")
    matches = int(is_positive(target, positive).sum())
    if not 0 < matches < target.values.count():
        raise InputError(
            f"{'Every' if matches else 'No'} row has {positive!r} in column {target.name!r}, so "
            "there are no two classes to compare. Check positive."
        )
    return positive
