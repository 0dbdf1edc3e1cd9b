"""Rounding outputs, so that digits finer than the noise cannot carry the true value."""

import math

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.core.errors import InputError


def on_grid(name: str, numbers: Floats, blur: float) -> pl.Series:
    """Round to the power of ten that is 10 to 100 times finer than `blur`."""
    decimals = 1 - math.floor(math.log10(blur))
    require_precision(name, numbers, 10.0**-decimals)
    return pl.Series(name, np.round(numbers, decimals) + 0.0)


def require_precision(name: str, numbers: Floats, step: float) -> None:
    if np.nanmax(np.abs(numbers)) > step * 1e13:
        raise InputError(
            f"The change to column {name!r} is too small for numbers of its size. Ask for more."
        )


def significant(numbers: Floats, digits: int) -> Floats:
    return np.asarray(pl.Series(numbers).round_sig_figs(digits).to_numpy() + 0.0)
