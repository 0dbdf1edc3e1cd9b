"""A frequency attack on a holder's own encodings, as a linker without the key could run it.

The attacker finds groups of records that seem to share a value, and names each group after the
value that is about as frequent. It is given the file's true frequencies, as a census might tell.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Ints, Mask
from reticent.core.bits import Words
from reticent.link.bloom import RECORD_BITS
from reticent.link.encodings import Encodings
from reticent.link.fields import Field

_SAMPLE = 8192
_SEEDS = 96
_LEAST_GROUP = 3


def frequency_attack(share: Encodings, fields: Sequence[Field], source_rows: Ints) -> pl.DataFrame:
    """The share of each field's filled cells that are guessed, by the attack and blindly."""
    if share.level == "record":
        source_rows = source_rows[:_SAMPLE]
    columns = [field.column.take(source_rows) for field in fields]
    counts = [column.counts[: column.values.count()] for column in columns]
    codes = [column.codes.astype(np.int64) for column in columns]
    if share.level == "record":
        groups = _frequent_patterns(share.filters[:_SAMPLE], RECORD_BITS // 2 // len(fields))
        right = _name_groups(groups, codes, counts)
    elif share.level == "exact":
        digests = share.arrays["exact"][:, 0]
        right = [_align(digests[digests != 0])] * len(fields)
    else:
        right = [
            _align(_visible_values(share, place)[column.present])
            for place, column in enumerate(columns)
        ]
    filled = np.array([max(own.sum(), 1) for own in counts])
    return pl.DataFrame(
        {
            "field": [column.name for column in columns],
            "guessed": np.array(right) / filled,
            "commonest": np.array([own.max(initial=0) for own in counts]) / filled,
        }
    )


def _visible_values(share: Encodings, place: int) -> np.ndarray:
    if share.level == "blindfold":
        return share.sublists.values[:, place]
    return np.ascontiguousarray(share.arrays["fields"][place]).view("V32").ravel()


def _align(visible: np.ndarray) -> float:
    """The records guessed by rank. Among t values of one frequency, a guess is right once in t."""
    return float(np.unique(np.unique(visible, return_counts=True)[1]).sum())


def _frequent_patterns(filters: Words, draws: int) -> list[Mask]:
    """From a seed bit, add the bit that keeps most rows, until they are a value's worth."""
    bits = np.unpackbits(filters.view(np.uint8), axis=1, bitorder="little").astype(np.bool_)
    wanted = 0.9 * RECORD_BITS * (1 - np.exp(-draws / RECORD_BITS))
    overall = bits.mean(axis=0)
    everywhere = int((overall == 1).sum())
    columns = np.packbits(np.pad(bits, ((0, -len(bits) % 64), (0, 0))), axis=0)
    columns = np.ascontiguousarray(columns.T).view(np.uint64)
    groups = {}
    for seed in range(_SEEDS):
        rows = columns[seed]
        while (size := int(np.bitwise_count(rows).sum())) >= _LEAST_GROUP:
            held = np.bitwise_count(columns & rows).sum(axis=1)
            if (held == size).sum() - everywhere >= wanted:
                groups[rows.tobytes()] = np.unpackbits(rows.view(np.uint8))[: len(bits)] > 0
                break
            if not (lift := np.where(held < size, held / size - overall, -1)).max() > -1:
                break
            rows = rows & columns[lift.argmax()]
    return sorted(groups.values(), key=lambda group: -group.sum())


def _name_groups(groups: list[Mask], codes: list[Ints], counts: list[Ints]) -> list[float]:
    """The records of each field that are guessed, when a group is named by its size alone."""
    guessed = np.zeros((len(codes), len(codes[0])))
    for group in groups:
        gaps = [np.abs(own - group.sum()) for own in counts]
        least = min(gap.min() for gap in gaps if len(gap))
        names = [np.flatnonzero(gap == least) for gap in gaps]
        for field, values in enumerate(names):
            credit = (group & np.isin(codes[field], values)) / sum(map(len, names))
            guessed[field] = np.maximum(guessed[field], credit)
    return [float(field.sum()) for field in guessed]
