"""Which exact values a released label, such as `60 to 79` or `011**`, stands for."""

import math
import re

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.text import folded
from reticent.io.numbers import parse_numbers

MAX_PAIRS = 50_000_000

_NUMBER = r"-?\d+(?:\.\d+)?"
_BETWEEN = re.compile(
    rf"(?P<open>[\[(]?) ?(?P<low>{_NUMBER}) ?(?:to|-|–|\.\.|, |(?<=\d),(?=.*[\[\])]$))"
    rf" ?(?P<under><|under )?(?P<high>{_NUMBER}) ?(?P<close>[\[\])]?)"
)
_BEYOND = re.compile(rf"(<=|≤|<|under|>=|≥|>|over) ?({_NUMBER})")
_AND_UP = re.compile(rf"({_NUMBER}) ?(?:\+|or more|or older|and over)")
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")
_ZIP_PREFIX = re.compile(r"(?=.{5}$)\d+\*+")


def covered(labels: pl.Series, values: pl.Series) -> pl.DataFrame:
    """The positions of every `label` and `value` that agree.

    They agree when they are equal but for case, spacing or the spelling of a number; when the
    label is a range, a starred prefix or an ISO year or month that holds the value; or when the
    label is `*`. A missing label agrees with a missing value alone.
    """
    labels, values = folded(labels), folded(values)
    spellings = _spellings(labels, "label").join(
        _spellings(values, "value"), on="text", nulls_equal=True
    )
    found = [spellings.drop("text"), _within_ranges(labels, values), _with_prefixes(labels, values)]
    return pl.concat([pairs.cast(pl.Int32) for pairs in found]).unique()


def refuse_beyond_limit(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise InputError(
            f"The labels overlap so much that linking would compare over {MAX_PAIRS:,} pairs. "
            "Link with a part of the second table, such as one region, or on fewer columns."
        )


def _spellings(text: pl.Series, position: str) -> pl.DataFrame:
    # As text, not as floats, which would take long numbers that differ for equal.
    plain = text.str.replace(r"^(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", "${1}${2}${3}")
    return plain.to_frame("text").with_row_index(position)


def _bounds(label: str) -> tuple[float, float] | None:
    """The least and greatest number that a label holds."""
    if match := _BETWEEN.fullmatch(label):
        low, high = float(match["low"]), float(match["high"])
        return (
            math.nextafter(low, math.inf) if match["open"] == "(" else low,
            math.nextafter(high, -math.inf)
            if match["under"] or match["close"] in (")", "[")
            else high,
        )
    if match := _BEYOND.fullmatch(label):
        edge = float(match[2])
        side = -math.inf if match[1] in ("<=", "≤", "<", "under") else math.inf
        edge = edge if match[1] in ("<=", "≤", ">=", "≥") else math.nextafter(edge, side)
        return min(edge, side), max(edge, side)
    if match := _AND_UP.fullmatch(label):
        return float(match[1]), math.inf
    return None


def _within_ranges(labels: pl.Series, values: pl.Series) -> pl.DataFrame:
    ranges = [(at, *ends) for at, label in enumerate(labels) if (ends := _bounds(label or ""))]
    at, low, high = np.array(ranges).reshape(-1, 3).T
    numbers = parse_numbers(values).to_frame("number").with_row_index().drop_nulls().sort("number")
    ordered = numbers["number"].to_numpy()
    start = np.searchsorted(ordered, low, "left")
    lengths = np.maximum(np.searchsorted(ordered, high, "right") - start, 0)
    refuse_beyond_limit(int(lengths.sum()))
    held = np.arange(lengths.sum()) + np.repeat(start - (np.cumsum(lengths) - lengths), lengths)
    return pl.DataFrame({"label": np.repeat(at, lengths), "value": numbers["index"].gather(held)})


def _with_prefixes(labels: pl.Series, values: pl.Series) -> pl.DataFrame:
    prefixes = []
    for at, label in enumerate(labels.fill_null("")):
        if label.endswith("*"):
            prefixes.append((at, label.rstrip("*")))
        elif _YEAR_OR_MONTH.fullmatch(label):
            prefixes.append((at, f"{label}-"))
    starts = pl.DataFrame(prefixes, {"label": pl.Int32, "start": pl.String}, orient="row")
    if any(_ZIP_PREFIX.match(label) for label in labels.drop_nulls()):
        # A spreadsheet saves 01104 as 1104, which is under 011** and not under 110**.
        values = values.str.zfill(5).zip_with(
            values.str.contains(r"^\d{3,4}$").fill_null(False), values
        )
    text = values.fill_null("").to_frame("start").with_row_index("value")
    found = [
        starts.filter(pl.col("start").str.len_chars() == length).join(
            text.with_columns(pl.col("start").str.head(length)), on="start"
        )
        for length in {0, *(len(start) for _, start in prefixes)}
    ]
    return pl.concat(found).drop("start")
