"""Whether the number that a class shows is the mean of its source cells."""

from collections.abc import Sequence

import polars as pl

from reticent.check.classes import number_rows
from reticent.check.release import Truth, listed_in
from reticent.io.numbers import parse_numbers

_SLACK = 1e-9


def are_means(source: pl.Series, released: pl.Series, classes: pl.Series) -> bool:
    """All three go row for row. A blank must stay blank, and a number a number."""
    before, after = pl.col("before"), pl.col("after")
    rows = pl.DataFrame({"before": source, "after": released, "class": classes})
    gap = (before.mean() - after.mean()).abs() - _SLACK * before.abs().max()
    gaps = rows.group_by("class").agg(gap=gap)["gap"]
    return bool((source.is_null() == released.is_null()).all() and (gaps <= 0).all())


def mean_truths(sources: Sequence[pl.Series], labels: Sequence[pl.Series]) -> list[Truth]:
    """From the released rows' cells and labels as text: only a class's mean is true of a cell."""
    classes = number_rows(labels, len(labels[0]))
    truths = []
    for source, label in zip(sources, labels, strict=True):
        right = are_means(parse_numbers(source), label.cast(pl.Float64, strict=False), classes)
        pairs = pl.DataFrame({"value": source, "label": label})
        truths.append(listed_in(pairs if right else pairs.clear()))
    return truths
