"""Finding cells in a fixed list of labels. What one cell matches never depends on another."""

import numpy as np
import polars as pl

from reticent.core.arrays import Codes
from reticent.core.blocks import in_blocks
from reticent.core.columns import categorized, narrow_range
from reticent.core.text import as_text, folded
from reticent.core.unit import key_spelling

MISSING = -1


def positions(cells: pl.Series, labels: pl.Series) -> Codes:
    """Each cell's place among distinct text labels, or `MISSING`.

    Another case or spacing, leading zeros and a trailing `.0` match where one label alone fits.
    """
    if cells.dtype != pl.String:
        return _matched(cells, labels)
    # Most text is spelled exactly, and looking that up is faster than listing what is there.
    exact = pl.first().cast(pl.Enum(labels), strict=False).to_physical().cast(pl.Int32)
    codes = cells.to_frame("cells").lazy().select(exact).collect(engine="streaming").to_series()
    if codes.null_count() > cells.null_count():
        rest = codes.is_null().arg_true()
        codes = codes.scatter(rest, _matched(cells.gather(rest), labels))
    return codes.fill_null(MISSING).to_numpy()


def _matched(cells: pl.Series, labels: pl.Series) -> Codes:
    rows, texts = distinct_texts(cells)
    found = pl.repeat(None, len(texts), dtype=pl.Int32, eager=True)
    for spell in (lambda text: text, folded, key_spelling):
        keys = spell(labels)
        places = keys.is_unique().arg_true()
        if len(places) and found.null_count() > texts.null_count():
            matched = spell(texts).replace_strict(
                keys.gather(places), places, default=None, return_dtype=pl.Int32
            )
            found = found.fill_null(matched)
    return spread(found.fill_null(MISSING).to_numpy(), rows)


def distinct_texts(cells: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each cell's place in a list of stripped texts, which may repeat and may hold unused ones."""
    if span := narrow_range(cells):
        whole = cells.cast(pl.Int64) - span.start if span.start else cells.cast(pl.Int64)
        texts = pl.int_range(span.start, span.stop, eager=True).cast(pl.String)
        return whole.fill_null(len(span)).to_numpy(), texts.extend_constant(None, 1)
    rows, texts = categorized(cells)
    return rows, as_text(texts)


def spread(codes: Codes, rows: np.ndarray) -> Codes:
    """The code of each row's text."""
    found = np.empty(len(rows), np.int32)
    in_blocks(lambda block: codes.take(rows[block], out=found[block], mode="clip"), len(rows))
    return found
