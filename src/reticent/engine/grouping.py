"""Totals by group: all that ever comes back from a large table."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.limits import MAX_FREQUENCY_LINES
from reticent.core.text import as_text
from reticent.core.unit import key_spelling
from reticent.engine.blocks import Blocks, Routing
from reticent.engine.choosing import NeedsMemoryError

ROWS, PERSON, MARK = "\trows", "\tperson", "\tmark"
"""Columns of our own. No header starts with a tab once it is read."""

FEWER_VALUES = (
    "Name fewer columns, or coarsen the finest ones first (a year for a date, a district for a "
    "postcode)."
)
_CHANCE_EXCESS = 10_000
_SENT_DIRECTLY = 16


def too_many(way_out: str) -> InputError:
    return NeedsMemoryError(
        f"The table has more than {MAX_FREQUENCY_LINES:,} different combinations of these columns, "
        f"too many to bring to one machine. {way_out}"
    )


def totals(blocks: Blocks, keys: Sequence[str], way_out: str = FEWER_VALUES) -> pl.DataFrame:
    """The sums of all other columns by the keys, in their order. With no rows, an empty frame."""

    def added(block: pl.DataFrame) -> pl.DataFrame:
        return block.group_by(keys).sum()

    lines = gathered(blocks.map(added).together(keys).map(added), way_out)
    return lines.sort(keys) if lines.height else lines


def gathered(blocks: Blocks, way_out: str) -> pl.DataFrame:
    """Reduced blocks as one frame. Too many lines are refused before they are sent."""
    most = MAX_FREQUENCY_LINES
    share = 1.5 * most / blocks.count + _CHANCE_EXCESS

    def limited(block: pl.DataFrame) -> pl.DataFrame:
        if block.height > share:
            raise too_many(way_out)
        return block

    found, lines = [], 0
    for block in blocks.map(limited).results():
        if (lines := lines + block.height) > most:
            raise too_many(way_out)
        found.append(block)
    return pl.concat(found, how="vertical_relaxed") if found else pl.DataFrame()


def block_totals(blocks: Blocks, keys: Sequence[str], way_out: str) -> pl.DataFrame:
    """As `totals`, for blocks whose lines may differ from one attempt to the next.

    Each block travels whole. Were it split by key, a retry could mix the lines of two attempts,
    and a person who was capped in each would count twice.
    """

    def added(block: pl.DataFrame) -> pl.DataFrame:
        return block.group_by(keys).sum()

    def limited(block: pl.DataFrame) -> pl.DataFrame:
        if block.height > MAX_FREQUENCY_LINES:
            raise too_many(way_out)
        return block

    if blocks.count > _SENT_DIRECTLY:
        fewer = replace(blocks, count=math.isqrt(blocks.count))
        blocks = fewer.exchanged(lambda block, at: np.full(len(block), at, np.uint64)).map(added)
    lines = pl.DataFrame()
    for block in blocks.map(limited).results():
        lines = limited(added(pl.concat([lines, block])) if lines.height else block)
    return lines.sort(keys) if lines.height else lines


def person_keys(cells: pl.Series) -> pl.Series:
    """Ids in the one spelling that `people_of` gives them."""
    return (cells if cells.dtype.is_integer() else key_spelling(as_text(cells))).alias(PERSON)


def with_people(blocks: Blocks, person: str, source: str) -> Blocks:
    """With the column `PERSON`, which every row must fill."""

    def spelled(block: pl.DataFrame) -> pl.DataFrame:
        if (keys := person_keys(block[person])).has_nulls():
            raise InputError(
                f"{source}, column {person!r}: the person is missing in a row, so people cannot be "
                "counted. Fill the cell in or remove the row."
            )
        return block.with_columns(keys)

    return blocks.map(spelled)


def at_random() -> Routing:
    """Unpredictable, yet the same when a task runs again: a cipher stream keyed by the system."""
    key = os.urandom(32)

    def routing(block: pl.DataFrame, number: int) -> np.ndarray:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        start = number.to_bytes(8, "big") + bytes(8)
        stream = Cipher(algorithms.AES(key), modes.CTR(start)).encryptor()
        return np.frombuffer(stream.update(bytes(8 * block.height)), np.uint64)

    return routing
