"""Cells as text: the one spelling that every reader and every frame is brought to."""

import unicodedata
from typing import Literal

import polars as pl

from reticent.core.errors import InputError


def as_text(cells: pl.Series) -> pl.Series:
    """Spell cells as a CSV file would, without surrounding spaces; an empty cell is null."""
    dtype = cells.dtype
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        raise InputError(
            f"Column {cells.name!r} holds {dtype.base_type()} values, not single numbers, dates or "
            "texts. Flatten it or leave it out."
        )
    if dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing.
        text = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0").replace("-0", "0")
    elif dtype == pl.Datetime:
        text = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    elif dtype == pl.Duration:
        text = cells.dt.to_string("iso")
    else:
        text = cells.cast(pl.String).str.strip_chars()
    return text.replace("", None) if (text == "").any() else text


def normalized(text: pl.Series, form: Literal["NFC", "NFKC"]) -> pl.Series:
    """One coding of accents. ASCII needs none, and is far quicker to recognise than to recode."""
    is_ascii = (text.str.len_bytes() == text.str.len_chars()).all()
    # Nor has NFC anything to do below the combining accents.
    if is_ascii or (form == "NFC" and not text.str.contains(r"[^\x00-\u02ff]").any()):
        return text
    return text.str.normalize(form)


def folded(text: pl.Series) -> pl.Series:
    """The form in which cells that differ only in case, spacing or accent coding are equal."""
    return normalized(text, "NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")


def folded_name(name: str) -> str:
    """The form in which `Patient ID`, `patient-id` and `patient_id` name the same column."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(plain.replace("_", " ").replace("-", " ").split())


PLACEHOLDERS = ("?", "??", "???", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "\\n", "(blank)")
"""Folded texts that never stand for a real value."""


def meaning(text: pl.Series) -> pl.Series:
    """As `folded`, and with one spelling of numbers (1, 01, 1.0) and codes (B20.1, B201)."""
    return (
        folded(text)
        .str.replace(r"^(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", "${1}${2}${3}")
        .str.replace(r"^([a-z]\d\d)\.([0-9a-z]{1,4})$", "${1}${2}")
    )
