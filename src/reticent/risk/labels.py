"""Which exact values a released label, such as `60 to 79` or `011**`, stands for."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_LABEL_PAIRS
from reticent.core.text import folded
from reticent.hierarchies.diagnoses import icd9, icd10
from reticent.hierarchies.hierarchy import Hierarchy
from reticent.hierarchies.periods import periods
from reticent.hierarchies.prefixes import parse_zips
from reticent.hierarchies.spans import parse_spans


def covered(labels: pl.Series, column: Encoded) -> pl.DataFrame:
    """The positions of every `label` and every `value` of the column that agree.

    They agree when they are equal but for case, spacing or the spelling of a number; when the
    label is a band, a starred prefix, a period or a group of diagnoses that holds the value; or
    when the label is `*`. A missing label agrees with a missing value alone.
    """
    labels, values = folded(labels).replace("any value", "*"), folded(column.values)
    found = [
        _equal(_plain_numbers(labels), _plain_numbers(values)),
        _within_bands(labels, values),
        _with_prefixes(labels, values),
    ]
    pairs = pl.concat([pairs.cast(pl.Int32) for pairs in found]).unique()
    explained, reached = _reach(pairs)
    if reached < len(values) and values.count():
        # A level must explain the labels no worse, or exact codes would pass for categories.
        level = max(_levels(labels, column), key=_reach, default=pairs)
        if _reach(level)[0] >= explained and _reach(level)[1] > reached:
            return pl.concat([pairs, level]).unique()
    return pairs


def refuse_beyond_limit(pairs: int) -> None:
    if pairs > MAX_LABEL_PAIRS:
        raise InputError(
            f"The labels overlap so much that linking would try over {MAX_LABEL_PAIRS:,} pairs. "
            "Link with a part of the second table, such as one region, or on fewer columns."
        )


def _reach(pairs: pl.DataFrame) -> tuple[int, int]:
    return pairs["label"].n_unique(), pairs["value"].n_unique()


def _equal(labels: pl.Series, values: pl.Series) -> pl.DataFrame:
    left, right = labels.to_frame("text"), values.to_frame("text")
    pairs = left.with_row_index("label").join(
        right.with_row_index("value"), on="text", nulls_equal=True
    )
    return pairs.drop("text").cast(pl.Int32)


def _plain_numbers(text: pl.Series) -> pl.Series:
    # As text, not as floats, which would take long numbers that differ for equal.
    return text.str.replace(r"^(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", "${1}${2}${3}")


def _levels(labels: pl.Series, column: Encoded) -> Iterator[pl.DataFrame]:
    """The pairs by each level of the hierarchies whose labels follow from a value alone."""
    for sketch in (partial(periods, hierarchy=Hierarchy.builtin("date")), icd9, icd10):
        with suppress(InputError):  # The column is not of this kind.
            for level in sketch(column).steps:
                yield _equal(labels, folded(level.labels).gather(level.codes))


def _ends(text: pl.Series) -> tuple[Floats, Floats]:
    """The least and greatest number that each text holds; NaN for other text."""
    spans = parse_spans(text.fill_null(""))
    return (
        np.where(spans.low_open, np.nextafter(spans.low, np.inf), spans.low),
        np.where(spans.high_open, np.nextafter(spans.high, -np.inf), spans.high),
    )


def _within_bands(labels: pl.Series, values: pl.Series) -> pl.DataFrame:
    """Values, and bands of values, that lie wholly inside a label's band."""
    (low, high), (least, greatest) = _ends(labels), _ends(values)
    bands, order = np.flatnonzero(low < high), np.argsort(least)
    start = np.searchsorted(least[order], low[bands], "left")
    lengths = np.searchsorted(least[order], high[bands], "right") - start
    refuse_beyond_limit(int(lengths.sum()))
    offsets = np.repeat(start - (np.cumsum(lengths) - lengths), lengths)
    label, value = np.repeat(bands, lengths), order[np.arange(len(offsets)) + offsets]
    return pl.DataFrame({"label": label, "value": value}).filter(greatest[value] <= high[label])


def _with_prefixes(labels: pl.Series, values: pl.Series) -> pl.DataFrame:
    starred = labels.to_frame("start").with_row_index("label").filter(labels.str.ends_with("*"))
    starts = starred.with_columns(pl.col("start").str.strip_chars_end("*"))
    if starred["start"].str.contains(r"^\d[\d*]{4}$").any():
        # A spreadsheet saves 01104 as 1104, which is under 011** and not under 110**.
        values = parse_zips(values).fill_null(values)
    text = values.fill_null("").to_frame("start").with_row_index("value")
    lengths = starts["start"].str.len_chars()
    found = [
        starts.filter(lengths == length).join(
            text.with_columns(pl.col("start").str.head(length)), on="start"
        )
        for length in {0, *lengths}
    ]
    return pl.concat(found).drop("start")
