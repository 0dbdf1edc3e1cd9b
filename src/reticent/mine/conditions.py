"""The conditions of which subgroups are made."""

import re
from typing import Literal, NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.io.numbers import parse_numbers

_LETTER = re.compile(r"[^\W\d_eE]")


class Condition(NamedTuple):
    """A missing cell meets no condition."""

    column: str
    relation: Literal["=", "<=", ">"]
    value: str | float

    def __str__(self) -> str:
        value = self.value if isinstance(self.value, str) else repr(self.value).removesuffix(".0")
        return f"{self.column} {self.relation} {value}"

    def rows(self, column: Encoded) -> Mask:
        if isinstance(self.value, str):
            met = (column.values == self.value).fill_null(False).to_numpy()
        else:
            numbers = numbers_of(column)
            met = numbers > self.value if self.relation == ">" else numbers <= self.value
        return np.asarray(met[column.codes])


def numbers_of(column: Encoded) -> Floats:
    """Each distinct value as a number, and NaN for a missing one."""
    numbers = parse_numbers(column.values)
    if (odd := numbers.is_null() & column.values.is_not_null()).any():
        raise InputError(
            f"{column.where(odd.arg_true()[0])} is not a number. Correct the cell, or name its "
            "code in missing. If the column holds categories, name it in categorical; if it is "
            "the target, give positive."
        )
    return np.asarray(numbers.to_numpy())


def holds_numbers(column: Encoded) -> bool:
    """Whether nearly all values are numbers, and not codes with leading zeros."""
    values = column.values.drop_nulls()
    if len(values) < 3 or (len(values) < 1000 and all(map(_LETTER.search, values.to_list()))):
        return False
    numeric = parse_numbers(values).is_not_null().sum()
    return bool(numeric > 0.8 * len(values) and not values.str.contains("^0[0-9]+$").any())


def cuts_of(numbers: Floats, column: Encoded, bins: int) -> Floats:
    """Values that divide the rows into about equal parts; with few values, all but the highest."""
    order = np.argsort(numbers)[: column.values.count()]
    rising, below = numbers[order], np.cumsum(column.counts[order])
    if len(rising) > bins:
        places = np.searchsorted(below * bins, np.arange(1, bins) * below[-1])
        # Where the highest value fills a part alone, cut just below it.
        rising = np.append(rising[np.minimum(places, len(rising) - 2)], rising[-1])
    return np.unique(rising)[:-1]
