"""Pseudonyms: random, and derived from nothing about the person."""

import numpy as np
import polars as pl

from reticent.core.randomness import random_words

# No vowels, so no words; and letters only, so that no spreadsheet reads a number.
_LETTERS = np.frombuffer(b"BCDFGHJKLMNPQRST", np.uint8)
_LENGTH = 16


def pseudonyms_for(ids: pl.Series, earlier: pl.DataFrame | None = None) -> pl.DataFrame:
    """Each `id` with its `pseudonym`. Those of an earlier release of the series are kept."""
    while True:
        halves = random_words(len(ids))[:, None] >> np.arange(0, 4 * _LENGTH, 4, dtype=np.uint64)
        letters = _LETTERS[halves & np.uint64(15)].view(f"S{_LENGTH}").ravel()
        table = pl.DataFrame({"id": ids, "pseudonym": pl.Series(letters).cast(pl.String)})
        if earlier is not None:
            table = table.update(earlier.select("id", "pseudonym"), on="id")
        if table["pseudonym"].n_unique() == len(ids):
            return table
