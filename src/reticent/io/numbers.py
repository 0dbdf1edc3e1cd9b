"""Numbers as people write them."""

from typing import Literal, TypeAlias, cast

import polars as pl

Mark: TypeAlias = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")
_GAP = "[ \u00a0\u202f\u2009'’]"
_WHOLE = "-?(?:0|[1-9][0-9]{0,14})"
PLAIN: dict[pl.DataType, str] = {
    pl.Int64(): _WHOLE,
    pl.Float64(): rf"{_WHOLE}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
}
"""Numbers as programs write them."""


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


def respell(text: pl.Series, mark: Mark) -> pl.Series:
    """The plain spelling of each text that is a number with this decimal mark, else null."""
    group = "," if mark == "." else r"\."
    grouped = f"[1-9][0-9]{{0,2}}(({group}[0-9]{{3}})+|({_GAP}[0-9]{{3}})+)"
    lakhs = f"[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}}" if mark == "." else grouped
    digits = f"([0-9]+|{grouped}|{lakhs})([{mark}][0-9]*)?|[{mark}][0-9]+"
    cell = pl.first().str.replace_all("[−–]", "-")
    plain = cell.str.replace_all(f"{group}|{_GAP}", "").str.replace(",", ".", literal=True)
    number = cell.str.contains(f"^[+-]?({digits})([eE][+-]?[0-9]+)?$")
    return text.to_frame().select(pl.when(number).then(plain)).to_series()


def decimal_marks(text: pl.Series) -> set[Mark]:
    """The decimal marks without which some of these texts would not be numbers."""
    text = text.filter(text.str.contains("[.,]"))
    point, comma = (respell(text, mark).is_not_null() for mark in MARKS)
    only = (point & ~comma, comma & ~point)
    return {mark for mark, needs in zip(MARKS, only, strict=True) if needs.any()}


def held_exactly(floats: pl.Series) -> bool:
    """Whether all are finite, and too small to have been whole numbers that lost digits."""
    return all(abs(cast("float", end or 0)) < 1e15 for end in (floats.nan_max(), floats.min()))
