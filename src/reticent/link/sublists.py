"""The blindfolded protocol of Churches and Christen: keyed digests of sub-lists of bigrams.

A value with n bigrams has at most 2**n - 1 sub-lists. The longest that two values share is their
common bigrams, so the linker gets exact Dice scores.
"""

import hashlib
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.bits import Words
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SUBLIST_BIGRAMS, MAX_SUBLIST_COMPARISONS, MAX_SUBLIST_DIGESTS
from reticent.core.progress import progress
from reticent.core.randomness import permutation
from reticent.link._search import scan_sublists
from reticent.link.fields import Field
from reticent.link.keys import Key
from reticent.link.neighbours import Nearest, in_parts

_INSTEAD = "Use fewer or shorter fields, or the level record."


class Sublists(NamedTuple):
    """Each distinct value is stored once: equal values would show anyway, by equal digests."""

    values: Codes
    """For each row and field, the number of its value."""
    bigrams: Ints
    """For each value, how many it has; none if it is missing."""
    starts: Ints
    """Where each value's digests start, and where the last one's end."""
    digests: Words
    lengths: Ints
    """For each digest, the number of bigrams in its sub-list."""


def bigrams_of(value: str) -> list[str]:
    """In sorted order. A single letter stands for itself."""
    return sorted(value[at : at + 2] for at in range(max(len(value) - 1, 1))) if value else []


def sublists_of(value: str) -> list[tuple[str, ...]]:
    grams = bigrams_of(value)
    every = (part for size in range(len(grams)) for part in combinations(grams, size + 1))
    return list(dict.fromkeys(every))


def encode_sublists(fields: Sequence[Field], key: Key, schema: str) -> Sublists:
    _require_bounded(fields)
    texts = [
        (key.derive(f"{schema}/sublists/{place}"), text)
        for place, field in enumerate(fields)
        for text in field.column.values.fill_null("")
    ]
    # In sorted order, a value's number would tell the linker its place in the alphabet.
    order = permutation(len(texts))
    digests, lengths = [], []
    with progress("Hashing sub-lists") as show:
        for done, (secret, text) in enumerate(texts[at] for at in order):
            parts = sublists_of(text)
            hashed = b"".join(
                hashlib.blake2b(" ".join(part).encode(), key=secret, digest_size=8).digest()
                for part in parts
            )
            own = np.frombuffer(hashed, "<u8")
            by_digest = np.argsort(own)
            digests.append(own[by_digest])
            lengths.append(np.fromiter(map(len, parts), np.int64)[by_digest])
            show(f"{done / len(texts):.0%}")
    offsets = np.cumsum([0, *(len(field.column.values) for field in fields)])
    codes = np.column_stack([field.column.codes for field in fields]) + offsets[:-1]
    return Sublists(
        np.argsort(order).astype(np.int32)[codes],
        np.array([own.max(initial=0) for own in lengths]),
        np.cumsum([0, *map(len, digests)]),
        np.concatenate(digests),
        np.concatenate(lengths),
    )


def _require_bounded(fields: Sequence[Field]) -> None:
    total = 0
    for _, column in fields:
        bigrams = np.maximum(column.values.drop_nulls().str.len_chars().to_numpy(), 2) - 1
        if bigrams.max(initial=0) > MAX_SUBLIST_BIGRAMS:
            raise InputError(
                f"{column.where(int(bigrams.argmax()))}: the cell has more than "
                f"{MAX_SUBLIST_BIGRAMS} bigrams, and each one doubles its digests. {_INSTEAD}"
            )
        total += int((2 ** bigrams.astype(np.int64) - 1).sum())
    if total > MAX_SUBLIST_DIGESTS:
        raise InputError(
            f"These values need up to {total:,} digests, and the limit is "
            f"{MAX_SUBLIST_DIGESTS:,}. {_INSTEAD}"
        )


def from_sublists(
    queries: Sublists, references: Sublists, most: int, least_score: float = 0
) -> Nearest:
    """Dice scores over the bigrams of all fields together."""
    order = np.argsort(references.digests)
    digests = references.digests[order]
    holders = np.repeat(np.arange(len(references.bigrams)), np.diff(references.starts))[order]
    spans = np.column_stack(
        [np.searchsorted(digests, queries.digests, side) for side in ("left", "right")]
    )
    meetings = np.diff(np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))[queries.starts])
    work = meetings[queries.values].sum() + len(queries.values) * references.values.size
    if work > MAX_SUBLIST_COMPARISONS:
        raise InputError(
            f"The blindfolded protocol would make {work:,} comparisons of these files, and the "
            f"limit is {MAX_SUBLIST_COMPARISONS:,}. {_INSTEAD}"
        )
    # One numbering for both files' values, the references' after the queries'.
    shift = len(queries.bigrams)
    others, holders = references.values + np.int32(shift), holders + shift
    bigrams = np.append(queries.bigrams, references.bigrams)
    nearest = Nearest(len(queries.values), most, least_score)

    def scan(part: slice) -> None:
        values, best = queries.values[part], nearest.entries[part]
        starts, lengths = queries.starts, queries.lengths
        scan_sublists(values, others, bigrams, starts, lengths, spans, holders, best)

    in_parts(len(queries.values), len(others), scan)
    return nearest
