"""Numbers as people write them."""

from typing import Literal, TypeAlias

import numpy as np
import polars as pl

Mark: TypeAlias = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")
_GAP = "[ \u00a0\u202f\u2009'’]"
_GROUP = {".": ",", ",": r"\."}


def parse_numbers(text: pl.Series) -> pl.Series:
    """Read a column's distinct values as Float64, with null for what is not a finite number.

    Signs, exponents, decimal commas and grouped thousands are understood. `1,234` and `1.234` are
    read as the other values suggest; without such a hint the first is null and the second 1.234.
    """
    text = text.cast(pl.String).str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        point, comma = (respell(text, mark).cast(pl.Float64, strict=False) for mark in MARKS)
        shown = decimal_marks(text)
        if shown == {","}:
            numbers = comma
        elif shown == {"."}:
            numbers = point
        else:
            doubtful = (point != comma) & numbers.is_null()
            numbers = point.fill_null(comma).set(doubtful.fill_null(False), None)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def is_number(text: pl.Series, mark: Mark) -> pl.Series:
    """Which texts are numbers with this decimal mark."""
    group = _GROUP[mark]
    grouped = f"[1-9][0-9]{{0,2}}(({group}[0-9]{{3}})+|({_GAP}[0-9]{{3}})+)"
    lakhs = f"[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}}" if mark == "." else grouped
    digits = f"([0-9]+|{grouped}|{lakhs})([{mark}][0-9]*)?|[{mark}][0-9]+"
    return text.str.contains(f"^[-+−–]?({digits})([eE][-+−–]?[0-9]+)?$").fill_null(False)


def respell(text: pl.Series, mark: Mark) -> pl.Series:
    """The plain spelling of each text that is a number with this decimal mark, else null."""
    plain, extra = pl.first(), f"{_GROUP[mark]}|{_GAP}"
    if text.str.contains(f"{extra}|[−–]").any():
        plain = plain.str.replace_all("[−–]", "-").str.replace_all(extra, "")
    plain = plain.str.replace(",", ".", literal=True)
    return (
        text.to_frame()
        .select(pl.when(is_number(text, mark)).then(plain).alias(text.name))
        .to_series()
    )


def decimal_marks(text: pl.Series) -> set[Mark]:
    """The decimal marks without which some of these texts would not be numbers."""
    point, comma = (is_number(text, mark) for mark in MARKS)
    only = (point & ~comma, comma & ~point)
    return {mark for mark, needs in zip(MARKS, only, strict=True) if needs.any()}


def held_exactly(floats: pl.Series) -> bool:
    """Whether all are finite, and too small to have been whole numbers that lost digits."""
    return int(np.count_nonzero(np.abs(floats.to_numpy()) < 1e15)) == floats.count()
