"""The whole check of a release: its guarantee, and that it says only what the source says."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from reticent.check.claim import Sheet
from reticent.check.classes import class_failures, shape_failures
from reticent.check.histories import history_failures
from reticent.core.arrays import Ints
from reticent.core.columns import Encoded, categorized
from reticent.core.errors import PrivacyError
from reticent.core.text import folded

Truth = Callable[[pl.Series, pl.Series], pl.Series]
"""Given source cells and the released cells of the same rows, as text: which pairs are true."""


def guarantee_failures(sheets: Sequence[Sheet], earlier: Sequence[Sheet] = ()) -> list[str]:
    """Every way in which the tables fall short of their claims."""
    if failures := [failure for sheet in sheets for failure in shape_failures(sheet)]:
        return failures
    if not any(sheet.frame.height for sheet in sheets):
        return ["The release has no rows."]
    failures = [failure for sheet in sheets for failure in class_failures(sheet)]
    if sheets[0].claim.history:
        failures += history_failures([*sheets, *earlier])
    return failures


def row_failures(name: str, source_rows: Ints, least: int) -> list[str]:
    """A row released twice would pass for two people."""
    seen = np.count_nonzero(np.bincount(source_rows))
    if seen < len(source_rows):
        return [f"{name}: a source row was released twice."]
    return [f"{name}: more rows were dropped than allowed."] if seen < least else []


def unescaped(text: pl.Series) -> pl.Series:
    """Without the apostrophe that keeps a formula text in a spreadsheet."""
    return text.str.strip_prefix("'")


def cell_failures(
    name: str, source: Encoded, rows: Ints, released: pl.Series, truth: Truth
) -> list[str]:
    """Compare a released column with the source cells of its rows."""
    shown, texts = categorized(released)
    width = len(texts)
    keys = source.codes.take(rows).astype(np.int64) * width + shown
    if len(source.values) * width <= len(keys):
        pairs = np.flatnonzero(np.bincount(keys))
    else:
        pairs = np.unique(keys)
    before, after = source.values[pairs // width], texts[pairs % width]
    true = truth(before, after)
    if true.all() or (true | truth(before, unescaped(after))).all():
        return []
    return [f"{name}: column {released.name!r} does not say what the source says."]


def listed_in(*labellings: pl.DataFrame) -> Truth:
    """True for the pairs of `value` and `label` that a hierarchy lists."""

    def truth(source: pl.Series, released: pl.Series) -> pl.Series:
        allowed = {pair for table in labellings for pair in table.iter_rows()}
        pairs = zip(source.to_list(), released.to_list(), strict=True)
        return pl.Series([pair in allowed for pair in pairs], dtype=pl.Boolean)

    return truth


def renamed(source: pl.Series, released: pl.Series) -> pl.Series:
    """True for a pseudonym that is not the id itself, and is blank only where the id is."""
    differs = (folded(source) != folded(released)).fill_null(True)
    return differs & (source.is_null() == released.is_null())


def require(failures: Sequence[str], headline: str) -> None:
    if failures:
        raise PrivacyError("\n  ".join([headline, *failures]))
