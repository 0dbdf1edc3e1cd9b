"""Bloom filters in which every value sets the same number of bits, however long it is.

What is hashed, and how, is part of the stored format: see `encodings.FORMAT_VERSION`.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.bits import Words
from reticent.core.jit import kernel
from reticent.link.fields import Field
from reticent.link.keys import Key

RECORD_BITS, FIELD_BITS = 1024, 256
CHANCE_DICE = 0.4
"""Two unrelated filters share about this much, as half as many bits are drawn as there are."""
_CHARACTER_BITS = 21


def record_filters(fields: Sequence[Field], key: Key, schema: str) -> Words:
    """One filter a row, to which each field gives an equal share."""
    draws = RECORD_BITS // 2 // len(fields)
    filters = np.zeros((len(fields[0].column), RECORD_BITS // 64), np.uint64)
    for place, field in enumerate(fields):
        secret = _secret(key, f"{schema}/record", place, field)
        filters |= _value_filters(field, secret, RECORD_BITS, draws).take(field.column.codes, 0)
    return filters


def field_filters(fields: Sequence[Field], key: Key, schema: str) -> Words:
    """A filter for each field and row, in that order of axes."""
    return np.stack(
        [
            _value_filters(
                field, _secret(key, f"{schema}/field", place, field), FIELD_BITS, FIELD_BITS // 2
            ).take(field.column.codes, 0)
            for place, field in enumerate(fields)
        ]
    )


def _secret(key: Key, purpose: str, place: int, field: Field) -> bytes:
    # Text fields hash alike, so that a name is still found when it was typed in the wrong box.
    return key.derive(f"{purpose}/{'text' if field.kind == 'text' else place}")


def _value_filters(field: Field, secret: bytes, bits: int, draws: int) -> Words:
    values = field.column.values
    filters = np.zeros((len(values), bits // 64), np.uint64)
    if values.count():
        grams, starts = _bigrams(values.drop_nulls(), placed=field.kind != "text")
        distinct, numbers = np.unique(grams, return_inverse=True)
        # SHAKE's output is as good as one independent keyed hash for each bit drawn.
        streams = b"".join(
            hashlib.shake_256(secret + gram.to_bytes(8, "little")).digest(2 * draws)
            for gram in distinct.tolist()
        )
        places = np.frombuffer(streams, "<u2").reshape(-1, draws) % np.uint16(bits)
        _set_bits(filters, starts, numbers, places)
    return filters


def _bigrams(values: pl.Series, *, placed: bool) -> tuple[Ints, Ints]:
    """Every pair of neighbouring characters as a number, and where each value's pairs start.

    A space stands before and after each value. In dates and codes a pair's place counts too.
    """
    text = f" {values.str.join(' ').item()} "
    characters = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
    starts = np.flatnonzero(characters == ord(" "))
    grams = characters[:-1] << _CHARACTER_BITS | characters[1:]
    if placed:
        place = np.arange(len(grams)) - np.repeat(starts[:-1], np.diff(starts))
        grams |= place << 2 * _CHARACTER_BITS
    return grams, starts


@kernel
def _set_bits(filters: Words, starts: Ints, grams: Ints, places: NDArray[np.uint16]) -> None:
    draws = places.shape[1]
    for value in range(len(starts) - 1):
        count = starts[value + 1] - starts[value]
        for gram in range(count):
            for draw in range(max((draws + gram) // count, 1)):
                bit = np.uint64(places[grams[starts[value] + gram], draw])
                filters[value, bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))
